"""Indexing in a library with NumPy's interface.

The library gives `update(x, index, values, how)`: a copy of x, where `how` is "set", "add",
"multiply", "maximum" or "minimum".
"""

from typing import Any

import numpy as np

from assay.backends.bridge import Bridge, along, with_an_axis, within
from assay.library import Array, Unsupported

Index = tuple[Any, ...]
MERGES = {"sum": "add", "prod": "multiply", "amax": "maximum", "amin": "minimum"}


def library_index(b: Bridge, index: Index) -> Index:
    """PyTorch applies integers before index arrays, and NumPy broadcasts them together."""
    items = [b.array(item) if isinstance(item, tuple) else item for item in index]
    selectors = [item for item in items if isinstance(item, int) or b.library.is_array(item)]
    scalars = [item for item in selectors if getattr(item, "ndim", 0) == 0]
    if 0 < len(scalars) < len(selectors):
        raise Unsupported("an integer beside an index array")
    if "bool" in map(b.dtype_of, scalars):
        raise Unsupported("true or false as an index")
    return tuple(small_slice(item) if isinstance(item, slice) else item for item in items)


def small_slice(item: slice) -> slice:
    return slice(
        *(
            None if bound is None else within(bound, 1 << 20)
            for bound in (item.start, item.stop, item.step)
        )
    )


def assign(b: Bridge, x: Array, index: Index, value: Any, /) -> Array:
    """PyTorch drops the value's leading axes of size 1."""
    value = b.cast(value, b.dtype_of(x))
    while value.ndim > 0 and value.shape[0] == 1:
        value = value.reshape(value.shape[1:])
    return b.update(x, library_index(b, index), value, "set")


def index_put(b: Bridge, x: Array, indices: Index, values: Array, /, accumulate: bool) -> Array:
    return b.update(x, library_index(b, indices), values, "add" if accumulate else "set")


def index_select(b: Bridge, x: Array, dim: int, index: Array, /) -> Array:
    taken = b.take(with_an_axis(x), with_an_axis(index), axis=dim)
    return taken if x.ndim > 0 else taken.reshape(())


def leading(x: Array, shape: tuple[int, ...], but: int | None = None) -> Array:
    """PyTorch's index may be smaller than the tensor, where NumPy's would broadcast."""
    return x[tuple(slice(None if axis == but else size) for axis, size in enumerate(shape))]


def gather(b: Bridge, x: Array, dim: int, index: Array, /) -> Array:
    x, places = with_an_axis(x), with_an_axis(index)
    return b.take_along_axis(leading(x, places.shape, dim % x.ndim), places, dim).reshape(
        index.shape
    )


def scatter(b: Bridge, how: str, x: Array, dim: int, index: Array, source: Any, /) -> Array:
    target, places = with_an_axis(x), with_an_axis(index)
    coordinates = [b.array(grid) for grid in np.indices(places.shape, sparse=True)]
    coordinates[dim] = places
    values = (
        leading(with_an_axis(source), places.shape)
        if b.library.is_array(source)
        else b.cast(source, b.dtype_of(x))
    )
    return b.update(target, tuple(coordinates), values, how).reshape(x.shape)


def scatter_reduce(
    b: Bridge, x: Array, dim: int, index: Array, source: Array, reduce: str, /
) -> Array:
    return scatter(b, MERGES[reduce], x, dim, index, source)


def update_along(b: Bridge, how: str, x: Array, dim: int, index: Array, source: Any, /) -> Array:
    target = with_an_axis(x)
    return b.update(
        target, along(target, dim, with_an_axis(index)), b.cast(source, b.dtype_of(x)), how
    ).reshape(x.shape)


def add_indexing(b: Bridge) -> None:
    b.add("subscript", "", lambda b, x, index, /: x[library_index(b, index)])
    b.add("scatter", "update", scatter, "set")
    b.add("scatter_add", "update", scatter, "add")
    b.add("index_fill", "update", update_along, "set")
    b.add("index_add", "update", update_along, "add")
    for kernel in (assign, index_put, index_select, gather, scatter_reduce):
        b.add(kernel.__name__, "update", kernel)
