"""The standard's functions that make, move and select elements."""

import math
from typing import Any

from assay.backends.array_api.standard import (
    ALL,
    Ints,
    Standard,
    alike,
    bare,
    is_number,
    require_axes,
    specified,
)
from assay.backends.bridge import FLOATING, INTEGER, NUMBER_DTYPES, category
from assay.library import Array


def permute(s: Standard, x: Array, dims: Ints, /) -> Array:
    """Negative axes came late to this function."""
    return s.permute_dims(x, tuple(dim % x.ndim for dim in dims))


def transpose(s: Standard, x: Array, first: int, second: int, /) -> Array:
    order = list(range(x.ndim))
    order[first], order[second] = order[second], order[first]
    if x.ndim > 1 and order[-2:] == [x.ndim - 1, x.ndim - 2]:
        return s.matrix_transpose(x)
    return s.permute_dims(x, tuple(order))


def flip(s: Standard, x: Array, dims: Ints, /) -> Array:
    specified(dims, "an empty tuple of axes")
    return s.flip(x, axis=bare(dims))


def squeeze(s: Standard, x: Array, /, dim: Ints | None) -> Array:
    axes = tuple(axis for axis in dim or range(x.ndim) if x.shape[axis] == 1)
    alike(axes, "a squeeze that drops no axis")
    return s.squeeze(x, axis=bare(axes))


def expand(s: Standard, x: Array, size: Ints, /) -> Array:
    shape = (x.shape[axis - len(size)] if n == -1 else n for axis, n in enumerate(size))
    return s.broadcast_to(x, tuple(shape))


def flatten(s: Standard, x: Array, /, start_dim: int, end_dim: int) -> Array:
    shape = tuple(x.shape) or (1,)
    first, end = start_dim % len(shape), end_dim % len(shape) + 1
    return s.reshape(x, (*shape[:first], math.prod(shape[first:end]), *shape[end:]))


def roll(s: Standard, x: Array, shifts: Ints, /, dims: Ints | None) -> Array:
    require_axes(x, dims or None)
    specified(not dims or len({dim % x.ndim for dim in dims}) == len(dims), "an axis named twice")
    return s.roll(x, bare(shifts), axis=bare(dims or None))


def joined(s: Standard, path: str, parts: tuple[Array, ...], /, dim: int) -> Array:
    s.common(parts)
    alike(len({part.ndim for part in parts}) == 1, "a part of shape (0,) that is skipped")
    alike(parts[0].ndim > 1 or dim in (0, -1) or path == "stack", "an axis that no part has")
    return s.functions[path](list(parts), axis=dim)


def triangle(s: Standard, path: str, x: Array, /, diagonal: int) -> Array:
    return s.functions[path](x, k=diagonal)


def repeat_interleave(s: Standard, x: Array, counts: Any, /, dim: int | None) -> Array:
    require_axes(x, dim)
    if not is_number(counts):
        specified(s.capabilities.get("data-dependent shapes"), "whether counts may be an array")
        specified(counts.ndim == 1, "counts of rank 0")
    return s.repeat(x, counts, axis=dim)


def require_basic_index(x: Array, index: tuple[Any, ...]) -> None:
    """It has an ellipsis."""
    items = [item for item in index if item is not None]
    at = items.index(...)
    sizes = [*x.shape[:at], 0, *x.shape[x.ndim - (len(items) - at - 1) :]]
    for item, size in zip(items, sizes, strict=True):
        if isinstance(item, slice):
            ends = [end for end in (item.start, item.stop) if end is not None]
            specified(all(-size <= end <= size for end in ends), "a slice past the axis")


def subscript(s: Standard, x: Array, index: tuple[Any, ...], /) -> Array:
    specified(
        not any(isinstance(item, tuple | bool) for item in index), "a list or a bool as an index"
    )
    arrays = [item for item in index if s.library.is_array(item)]
    if not arrays:
        index = index if any(item is ... for item in index) else (*index, ...)
        specified(sum(item is ... for item in index) == 1, "several ellipses")
        require_basic_index(x, index)
        return x[index]
    if len(index) == 1 and s.dtype_of(arrays[0]) == "bool":
        specified(s.capabilities.get("boolean indexing"), "whether a mask may be an index")
        return x[arrays[0]]
    are_whole = all(s.dtype_of(item) == s.default_index for item in arrays)
    is_full = len(index) == x.ndim == len(arrays) + sum(map(is_number, index))
    specified(s.revision >= "2024" and are_whole and is_full, "this mix of indices")
    return x[index]


def along(s: Standard, x: Array, dim: int, item: int | slice) -> Array:
    return subscript(s, x, (*[slice(None)] * (dim % x.ndim), item))


def narrow(s: Standard, x: Array, dim: int, start: int, length: int, /) -> Array:
    start += x.shape[dim] if start < 0 else 0
    return along(s, x, dim, slice(start, start + length))


def index_select(s: Standard, x: Array, dim: int, index: Array, /) -> Array:
    specified(index.ndim == 1, "indices of rank 0")
    return s.take(x, index, axis=dim)


def gather(s: Standard, x: Array, dim: int, index: Array, /) -> Array:
    alike(index.ndim == x.ndim, "indices of another rank")
    others = [axis for axis in range(x.ndim) if axis != dim % x.ndim]
    alike(all(index.shape[axis] == x.shape[axis] for axis in others), "a gather from a part")
    return take_along_dim(s, x, index, dim=dim)


def take_along_dim(s: Standard, x: Array, indices: Array, /, dim: int | None) -> Array:
    alike(dim is not None, "take_along_dim with no dim")
    specified(s.dtype_of(indices) == s.default_index, "indices of another dtype")
    return s.take_along_axis(x, indices, axis=dim)


def full(s: Standard, size: Ints, value: Any, /, dtype: Any) -> Array:
    wanted = s.named(dtype, NUMBER_DTYPES[type(value)])
    specified(s.with_number(wanted, value) == wanted, "a complex value in a real array")
    return s.full(size, value, dtype=s.dtype(wanted))


def arange(s: Standard, /, start: Any, end: Any, step: Any, dtype: Any) -> Array:
    marks = (0, start, step) if end is None else (start, end, step)
    are_small = all(type(mark) in (int, float) and abs(mark) <= 1 << 24 for mark in marks)
    specified(are_small and all(mark == int(mark) for mark in marks), "a range that is rounded")
    wanted = s.named(dtype, "i64" if all(type(mark) is int for mark in marks) else "f64")
    specified(category(wanted) in (INTEGER, FLOATING), f"a range in {wanted}")
    for mark in marks:
        s.with_number(wanted, mark)
    return s.arange(*marks, dtype=s.dtype(wanted))


def linspace(s: Standard, start: Any, end: Any, steps: int, /, dtype: Any) -> Array:
    wanted = s.named(dtype, "f64")
    specified(category(wanted) == FLOATING, f"a linspace in {wanted}")
    are_small = all(type(mark) in (int, float) and abs(mark) <= 1 << 24 for mark in (start, end))
    specified(are_small, "ends past the largest safe integer")
    return s.linspace(start, end, steps, dtype=s.dtype(wanted))


def eye(s: Standard, n: int, /, m: int | None, dtype: Any) -> Array:
    return s.eye(n, m, dtype=s.dtype(s.named(dtype, "f64")))


def add_shapes(s: Standard) -> None:
    s.add("reshape", "reshape", ALL, lambda s, x, shape, /: s.reshape(x, shape))
    s.add("unsqueeze", "expand_dims", ALL, lambda s, x, dim, /: s.expand_dims(x, axis=dim))
    s.add("repeat", "tile", ALL, lambda s, x, repeats, /: s.tile(x, repeats))
    s.add("select", "", ALL, lambda s, x, dim, index, /: along(s, x, dim, index))
    s.add("cat", "concat", ALL, joined, "concat")
    s.add("stack", "stack", ALL, joined, "stack")
    s.add("tril", "tril", ALL, triangle, "tril")
    s.add("triu", "triu", ALL, triangle, "triu")
    for kernel, needs, min_rank in (
        (permute, "permute_dims", 0),
        (transpose, "permute_dims matrix_transpose", 1),
        (flip, "flip", 1),
        (squeeze, "squeeze", 1),
        (expand, "broadcast_to", 0),
        (flatten, "reshape", 0),
        (roll, "roll", 0),
        (repeat_interleave, "repeat", 0),
        (subscript, "", 0),
        (narrow, "", 1),
        (index_select, "take", 1),
        (gather, "take_along_axis", 1),
        (take_along_dim, "take_along_axis", 1),
        (full, "full", 0),
        (arange, "arange", 0),
        (linspace, "linspace", 0),
        (eye, "eye", 0),
    ):
        s.add(kernel.__name__, needs, ALL, kernel, min_rank=min_rank)
