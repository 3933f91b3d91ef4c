"""The operators that move or make elements, in a library with NumPy's interface."""

import math
from itertools import accumulate
from typing import Any

from assay.backends.bridge import FLOATING, Bridge, along, category, with_an_axis, within
from assay.library import Array, Unsupported

Ints = tuple[int, ...]
PAD_MODES = {"replicate": "edge", "circular": "wrap", "reflect": "reflect"}


def squeeze(b: Bridge, x: Array, /, dim: Ints | None) -> Array:
    """PyTorch keeps a named axis whose size is not 1."""
    named = range(x.ndim) if dim is None or x.ndim == 0 else dim
    return b.squeeze(x, axis=tuple(axis for axis in named if x.shape[axis] == 1))


def expand(b: Bridge, x: Array, size: Ints, /) -> Array:
    return b.broadcast_to(
        x, tuple(x.shape[axis - len(size)] if n == -1 else n for axis, n in enumerate(size))
    )


def flatten(b: Bridge, x: Array, /, start_dim: int, end_dim: int) -> Array:
    shape = with_an_axis(x).shape
    first, end = start_dim % len(shape), end_dim % len(shape) + 1
    return x.reshape((*shape[:first], math.prod(shape[first:end]), *shape[end:]))


def narrow(b: Bridge, x: Array, dim: int, start: int, length: int, /) -> Array:
    start += x.shape[dim] if start < 0 else 0
    return x[along(x, dim, slice(start, start + length))]


def diagonal(b: Bridge, x: Array, /, offset: int, dim1: int, dim2: int) -> Array:
    return b.diagonal(x, within(offset, max(x.shape)), dim1, dim2)


def unfold(b: Bridge, x: Array, dim: int, size: int, step: int, /) -> Array:
    line = with_an_axis(x)
    windows = b.sliding_window_view(line, size, dim)[along(line, dim, slice(None, None, step))]
    return windows if x.ndim > 0 else windows[0]


def roll(b: Bridge, x: Array, shifts: Ints, /, dims: Ints | None) -> Array:
    sizes = [x.shape[dim] for dim in dims] if dims else [x.size]
    small = tuple(
        shift if abs(shift) < 1000 else shift % max(size, 1)
        for shift, size in zip(shifts, sizes, strict=True)
    )
    return b.roll(x, small, dims) if dims else b.roll(x, small[0])


def joined(b: Bridge, parts: tuple[Array, ...]) -> list[Array]:
    """Here a tensor of rank 0 promotes like any other."""
    dtype = b.common([with_an_axis(part) for part in parts])
    return [b.cast(part, dtype) for part in parts]


def cat(b: Bridge, parts: tuple[Array, ...], /, dim: int) -> Array:
    """PyTorch skips a part of shape (0,)."""
    promoted = joined(b, parts)
    return b.concatenate(
        [part for part in promoted if tuple(part.shape) != (0,)] or promoted, axis=dim
    )


def split(b: Bridge, x: Array, lengths: int | Ints, /, dim: int) -> list[Array]:
    cuts = (
        range(lengths, x.shape[dim], max(lengths, 1))
        if isinstance(lengths, int)
        else accumulate(lengths[:-1])
    )
    return list(b.split(x, list(cuts) or 1, axis=dim))


def pad(b: Bridge, x: Array, amounts: Ints, /, mode: str, value: Any) -> Array:
    """PyTorch's amounts start at the last axis, and a negative one crops."""
    pairs = [(0, 0)] * (x.ndim - len(amounts) // 2) + list(
        zip(amounts[::2], amounts[1::2], strict=True)
    )[::-1]
    if not pairs:
        return x
    how = (
        {"mode": PAD_MODES[mode]}
        if mode in PAD_MODES
        else {"constant_values": b.cast(0 if value is None else value, b.dtype_of(x))}
    )
    padded = b.pad(x, [(max(before, 0), max(after, 0)) for before, after in pairs], **how)
    kept = (
        slice(max(-before, 0), size + min(after, 0))
        for (before, after), size in zip(pairs, padded.shape, strict=True)
    )
    return padded[tuple(kept)]


def triangle(b: Bridge, function: str, x: Array, /, diagonal: int) -> Array:
    return b.functions[function](x, within(diagonal, max(x.shape)))


def full(b: Bridge, size: Ints, value: Any, /, dtype: Any) -> Array:
    return b.full(size, b.cast(value, b.named(dtype, b.common([value]))))


def arange(b: Bridge, /, start: Any, end: Any, step: Any, dtype: Any) -> Array:
    """NumPy defines the step of a float sequence as (start + step) - start, in its dtype."""
    marks = (0, start, step) if end is None else (start, end, step)
    if any(mark != int(mark) or abs(mark) >= 1 << 31 for mark in marks):
        raise Unsupported("arange between numbers that are not small and whole")
    return b.cast(b.arange(*map(int, marks)), b.named(dtype, b.common([0, *marks])))


def linspace(b: Bridge, start: Any, end: Any, steps: int, /, dtype: Any) -> Array:
    """NumPy rounds an integer sequence down, and PyTorch towards zero."""
    wanted = b.named(dtype, b.common([start, end, 1.0]))
    if category(wanted) != FLOATING:
        raise Unsupported("linspace of numbers that are not real floats")
    return b.linspace(float(start), float(end), steps, dtype=b.library.dtypes[wanted])


def eye(b: Bridge, n: int, /, m: int | None, dtype: Any) -> Array:
    return b.eye(n, n if m is None else m, dtype=b.library.dtypes[b.named(dtype, b.default_float)])


def add_shapes(b: Bridge) -> None:
    b.add("reshape", "reshape", lambda b, x, shape, /: b.reshape(x, shape))
    b.add("permute", "transpose", lambda b, x, dims, /: b.transpose(x, dims))
    b.add(
        "transpose",
        "swapaxes",
        lambda b, x, first, second, /: b.swapaxes(x, first, second) if x.ndim else x,
    )
    b.add("unsqueeze", "expand_dims", lambda b, x, dim, /: b.expand_dims(x, dim))
    b.add("select", "", lambda b, x, dim, index, /: x[along(x, dim, index)])
    b.add("flip", "flip", lambda b, x, dims, /: b.flip(x, dims) if x.ndim else x)
    b.add("repeat", "tile", lambda b, x, repeats, /: b.tile(x, repeats))
    b.add("stack", "stack", lambda b, parts, /, dim: b.stack(joined(b, parts), axis=dim))
    b.add("contiguous", "contiguous", lambda b, x, /: b.contiguous(x))
    b.add("tril", "tril", triangle, "tril")
    b.add("triu", "triu", triangle, "triu")
    b.add("unfold", "sliding_window_view", unfold)
    for kernel in (
        squeeze,
        expand,
        flatten,
        narrow,
        diagonal,
        roll,
        cat,
        split,
        pad,
        full,
        arange,
        linspace,
        eye,
    ):
        b.add(kernel.__name__, "", kernel)
