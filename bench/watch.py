"""Prints what the watch costs in Triton's interpreter, and how that grows with the programs.

usage: TRITON_INTERPRET=1 PYTHONPATH=python python bench/watch.py
"""

import contextlib
import time
import tracemalloc

import torch
import triton
import triton.language as tl

import assay
from assay.triton.mends import mended


@triton.jit
def add(X, Y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(Y + at, tl.load(X + at, mask=at < n) + 1, mask=at < n)


@triton.jit
def softmax(X, Y, n, BLOCK: tl.constexpr):
    at, live = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), tl.arange(0, BLOCK) < BLOCK - 3
    x = tl.load(X + at, mask=live, other=-float("inf"))
    e = tl.exp(x - tl.max(x, 0))
    tl.store(Y + at, e / tl.sum(e, 0), mask=live)


@triton.jit
def product(X, Y, n, BLOCK: tl.constexpr):
    tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)
    total = tl.zeros((32, 32), tl.float32)
    for k in range(4):
        a = tl.load(X + (tl.program_id(0) + k) * BLOCK % n + tile)
        total = tl.dot(a, tl.load(X + k * BLOCK + tile), total, input_precision="ieee")
    tl.store(Y + tl.program_id(0) * BLOCK + tile, total)


@triton.jit
def atomic_sum(X, Y, n, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.atomic_add(Y + at, tl.load(X + tl.program_id(0) * BLOCK + at))


@triton.jit
def locked_sum(X, Y, n, BLOCK: tl.constexpr):
    at, lock = tl.arange(0, BLOCK), (Y + BLOCK).to(tl.pointer_type(tl.int32))
    x = tl.load(X + tl.program_id(0) * BLOCK + at)
    while tl.atomic_cas(lock, 0, 1) != 0:
        pass
    tl.store(Y + at, tl.load(Y + at) + x)
    tl.atomic_xchg(lock, 0)


def launch(kernel, block, programs, context):
    # A store that by chance changes nothing would add a table of reads in one run and not another.
    x, y = torch.linspace(1, 2, programs * block), torch.zeros(programs * block)
    start = time.process_time()
    with context():
        kernel[(programs,)](x, y, len(x), block)
    return time.process_time() - start


def seconds(*arguments):
    return min(launch(*arguments) for _ in range(3))


def peak(*arguments):
    tracemalloc.start()
    launch(*arguments)
    found = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return found


print("| Kernel | Lanes | Watched, to plain | To mended | Time, at 10 times | Memory |")
print("|---|---|---|---|---|---|")
for kernel, block in [
    (add, 1024),
    (add, 16384),
    (softmax, 1024),
    (product, 1024),
    (atomic_sum, 1024),
    (locked_sum, 1024),
]:
    plain, unwatched, watched = (
        seconds(kernel, block, 100, each) for each in (contextlib.nullcontext, mended, assay.watch)
    )
    growths = [
        measure(kernel, block, 3000, assay.watch) / measure(kernel, block, 300, assay.watch)
        for measure in (seconds, peak)
    ]
    ratios = [f"{each:.1f}" for each in (watched / plain, watched / unwatched, *growths)]
    print(f"| {kernel.fn.__name__} | {block} | {' | '.join(ratios)} |", flush=True)
