"""Lays an argument out in memory, with poison between and around its elements."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from assay.dtypes import DTYPES, Numbers, bits_of
from assay.wire import Tensor, dense_strides

Shape = tuple[int, ...]
# It keeps the alignment of a fresh allocation.
MARGIN = 64


def permuted(shape: Shape, order: Sequence[int]) -> Shape:
    strides = dense_strides([shape[axis] for axis in order])
    return tuple(strides[list(order).index(axis)] for axis in range(len(shape)))


def transposed(shape: Shape) -> Shape:
    """A vector becomes a column of a matrix."""
    last = len(shape) - 1
    return permuted(shape, [*range(last - 1), last, last - 1]) if last > 0 else (2,) * len(shape)


def row_padded(shape: Shape) -> Shape:
    return dense_strides([*shape[:-1], shape[-1] + 16]) if shape else ()


def outer_axes_swapped(shape: Shape) -> Shape:
    """As heads and positions are in attention."""
    last = len(shape) - 1
    return (
        permuted(shape, [*range(last - 2), last - 1, last - 2, last])
        if last > 1
        else transposed(shape)
    )


def channels_last(shape: Shape) -> Shape:
    return permuted(shape, [0, *range(2, len(shape)), 1]) if len(shape) > 2 else transposed(shape)


def broadcast(shape: Shape) -> Shape:
    """Along the first axis, as a bias is."""
    return (0, *dense_strides(shape[1:])) if shape else ()


# Each gives the strides for a shape.
LAYOUTS: dict[str, Callable[[Shape], Shape]] = {
    "transposed": transposed,
    "row-padded": row_padded,
    "at an offset": dense_strides,
    "broadcast": broadcast,
    "one element with stride 0": lambda shape: (0,) * len(shape),
    "permuted": outer_axes_swapped,
    "channels-last": channels_last,
}
OVERLAPPING = ("broadcast", "one element with stride 0")


def dense(dtype: str, bits: Numbers) -> Tensor:
    """It shares `bits` if it can."""
    return Tensor(
        dtype, np.ascontiguousarray(bits).reshape(-1), bits.shape, dense_strides(bits.shape)
    )


def repeated(tensor: Tensor, layout: str | None) -> Tensor:
    """With the values that an overlapping layout can hold."""
    if layout not in OVERLAPPING or 0 in tensor.shape:
        return tensor
    first = tuple(slice(None if step else 1) for step in LAYOUTS[layout](tensor.shape))
    return dense(tensor.dtype, np.broadcast_to(tensor.values()[first], tensor.shape).copy())


def poison_for(tensor: Tensor, is_finite: bool) -> Numbers:
    """NaN shows any read but a maximum's, and a finite number any write. Integers may be indices,
    so they stay in their own range."""
    facts = DTYPES[tensor.dtype]
    if facts.format is None:
        return np.asarray(tensor.values().max())
    value = 0.777 * min(facts.format.largest, 1e30) if is_finite else np.nan
    return bits_of(np.full(2 if facts.is_complex else (), value), tensor.dtype)


def placed(tensor: Tensor, layout: str | None, poison_is_finite: bool) -> Tensor:
    """Without a layout it keeps its strides, and starts its storage."""
    if 0 in tensor.shape:
        return tensor
    strides = LAYOUTS[layout](tensor.shape) if layout else tensor.strides
    start = 0 if layout is None else MARGIN + (layout == "at an offset")
    span = 1 + sum((size - 1) * step for size, step in zip(tensor.shape, strides, strict=True))
    room = start + span + MARGIN + min(2 * max(strides, default=0), 1 << 14)
    storage = np.full(room, poison_for(tensor, poison_is_finite), tensor.storage.dtype)
    laid = Tensor(tensor.dtype, storage, tensor.shape, strides, start)
    laid.values()[...] = tensor.values()
    return laid


@dataclass(frozen=True)
class Writes:
    inside: bool = False
    outside: bool = False


def writes_into(before: Tensor, after: Numbers) -> Writes:
    """From the storage as it is afterwards."""
    raw = f"u{min(after.itemsize, 8)}"
    differs = before.storage.view(raw) != after.view(raw)
    if not differs.any():
        return Writes()
    flags = replace(before, storage=differs.reshape(len(after), -1).any(axis=1))
    inside = bool(flags.values().any())
    flags.values()[...] = False
    return Writes(inside, bool(flags.storage.any()))
