"""Prints what a trial of assay.check costs, in plain comparisons with f64, and the memory it holds.

usage: check_cost.py small|large
"""

import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional

import assay


def loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    wide = torch.promote_types(logits.dtype, torch.float32)
    return functional.cross_entropy(logits.to(wide), labels)


def plain_comparison(function: Callable[..., torch.Tensor], x: torch.Tensor, *rest: Any) -> None:
    sides = []
    for leaf in (x.detach().requires_grad_(), x.double().requires_grad_()):
        y = function(leaf, *rest)
        (gradient,) = torch.autograd.grad(y, leaf, torch.ones_like(y))
        sides.append([y.double(), gradient.double()])
    torch.testing.assert_close(*sides, rtol=0.1, atol=0.1)


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def held_bytes() -> int:
    """By this process and its children, with shared memory counted once."""
    processes = ["self", *Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()]
    lines = [
        line
        for each in processes
        for line in Path(f"/proc/{each}/smaps_rollup").read_text().splitlines()
    ]
    return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))


def watch(peaks: list[int]) -> None:
    while True:
        try:
            peaks.append(held_bytes())
        except OSError:
            continue
        time.sleep(0.005)


torch.manual_seed(0)
is_small = sys.argv[1] == "small"
function: Callable[..., torch.Tensor] = functional.silu if is_small else loss
inputs = (
    [torch.randn(8, 64)]
    if is_small
    else [torch.randn(256, 32000).bfloat16(), torch.randint(32000, (256,))]
)
assay.check(functional.silu, torch.randn(4, 4), reference=functional.silu, cases=4)
peaks = [held_bytes()]
start = cpu_seconds()
trials = sum(
    assay.check(function, *inputs, reference=function).data["cases"]
    for _ in range(8 if is_small else 1)
)
middle, repeats = cpu_seconds(), 4000 if is_small else trials
for _ in range(repeats):
    plain_comparison(function, *inputs)
print((middle - start) / trials, (cpu_seconds() - middle) / repeats)
threading.Thread(target=watch, args=(peaks,), daemon=True).start()
assay.check(function, *inputs, reference=function)
print((max(peaks) - peaks[0]) / inputs[0].numel())
