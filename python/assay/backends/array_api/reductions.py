"""The standard's statistical, searching and sorting functions."""

import math
from typing import Any

import numpy as np

from assay.backends.array_api.standard import (
    ALL,
    BOOL,
    FLOATS,
    NUMERIC,
    REAL_FLOATS,
    REALS,
    SIGNED,
    Ints,
    Standard,
    alike,
    bare,
    require_axes,
    require_known_shapes,
    specified,
)
from assay.backends.bridge import INTEGER, category
from assay.library import Array

Dims = int | Ints | None


def reduced(s: Standard, path: str, x: Array, dim: Dims, keepdim: bool, **options: Any) -> Array:
    require_axes(x, dim)
    return s.functions[path](x, axis=bare(dim), keepdims=keepdim, **options)


def plain(s: Standard, path: str, x: Array, /, dim: Dims, keepdim: bool) -> Array:
    return reduced(s, path, x, dim, keepdim)


def total_dtype(s: Standard, x: Array, dtype: Any) -> tuple[str, dict[str, Any]]:
    """That of assay's total, and the option that asks for it where the default is another."""
    own = s.dtype_of(x)
    wanted = s.named(dtype, "i64" if category(own) == INTEGER else own)
    specified(wanted != "bool", "a total in bool")
    s.require_cast(x, wanted)
    # Before 2023, floats were summed in the default float.
    is_default = (
        own in SIGNED and s.default_integer == "i64"
        if category(own) == INTEGER
        else s.revision >= "2023"
    )
    return wanted, {} if dtype is None and is_default else {"dtype": s.dtype(wanted)}


def require_total(s: Standard, path: str, x: Array, dim: Dims, dtype: str) -> None:
    """No partial result may overflow, in any order."""
    require_axes(x, dim)
    if path.endswith("prod"):
        s.require_finite_if_complex(dtype, x)
        s.require_no_overflow(dtype, lambda v: np.maximum(abs(v), 1).prod(dim), x)
    else:
        s.require_no_overflow(dtype, lambda v: abs(v).sum(dim), x)


def total(s: Standard, path: str, x: Array, /, dim: Dims, keepdim: bool, dtype: Any) -> Array:
    wanted, options = total_dtype(s, x, dtype)
    require_total(s, path, x, dim, wanted)
    return reduced(s, path, x, dim, keepdim, **options)


def running_total(s: Standard, path: str, x: Array, dim: int, /, dtype: Any) -> Array:
    wanted, options = total_dtype(s, x, dtype)
    require_total(s, path, x, dim, wanted)
    return s.functions[path](x, axis=dim, **options)


def mean(s: Standard, x: Array, /, dim: Dims, keepdim: bool) -> Array:
    s.require_finite_if_complex(s.dtype_of(x), x)
    return reduced(s, "mean", x, dim, keepdim)


def spread(s: Standard, path: str, x: Array, /, dim: Dims, correction: Any, keepdim: bool) -> Array:
    require_axes(x, dim)
    count = math.prod(np.take(x.shape, dim) if isinstance(dim, tuple) else x.shape)
    alike(0 <= correction < count, "a correction that leaves no degree of freedom")
    return reduced(s, path, x, dim, keepdim, correction=correction)


def position(s: Standard, path: str, x: Array, /, dim: Dims, keepdim: bool) -> Array:
    s.require_order(x)
    return s.positions(reduced(s, path, x, dim, keepdim))


def extreme_and_position(s: Standard, path: str, x: Array, /, dim: Dims, keepdim: bool) -> Any:
    if dim is None:
        return reduced(s, path, x, dim, keepdim)
    places = position(s, f"arg{path}", x, dim=dim, keepdim=keepdim)
    return reduced(s, path, x, dim, keepdim), places


def vector_norm(s: Standard, x: Array, /, ord: float, dim: Dims, keepdim: bool) -> Array:
    s.require_finite_if_complex(s.dtype_of(x), x)
    return reduced(s, "linalg.vector_norm", x, dim, keepdim, ord=ord)


def argsort(s: Standard, x: Array, /, dim: int, descending: bool, stable: bool) -> Array:
    s.require_order(x)
    return s.positions(s.argsort(x, axis=dim, descending=descending, stable=stable))


def sort(s: Standard, x: Array, /, dim: int, descending: bool, stable: bool) -> tuple[Array, Array]:
    places = argsort(s, x, dim=dim, descending=descending, stable=stable)
    return s.sort(x, axis=dim, descending=descending, stable=stable), places


def searchsorted(s: Standard, row: Array, values: Any, /, right: bool, side: str | None) -> Array:
    specified(row.ndim == 1, "a search in several rows")
    s.require_order(row, values)
    return s.positions(s.searchsorted(row, values, side="right" if right else side or "left"))


def nonzero(s: Standard, x: Array, /) -> Array:
    places = s.nonzero(x)
    require_known_shapes(s, places)
    return s.positions(s.stack(places, axis=1))


def add_reductions(s: Standard) -> None:
    for op in ("sum", "prod"):
        s.add(op, op, NUMERIC, total, op)
        s.add(
            f"cum{op}", f"cumulative_{op}", NUMERIC, running_total, f"cumulative_{op}", min_rank=1
        )
    for op in ("max", "min"):
        s.add(f"a{op}", op, REALS, plain, op)
        s.add(f"arg{op}", f"arg{op}", REALS, position, f"arg{op}")
        s.add(op, f"{op} arg{op}", REALS, extreme_and_position, op)
    for op in ("any", "all"):
        # Of u8, assay's give u8.
        s.add(op, op, BOOL + SIGNED + FLOATS, plain, op)
    for op in ("var", "std"):
        s.add(op, op, REAL_FLOATS, spread, op)
    s.add("mean", "mean", FLOATS, mean)
    s.add("vector_norm", "linalg.vector_norm", FLOATS, vector_norm)
    s.add("argsort", "argsort", REALS, argsort, min_rank=1)
    s.add("sort", "sort argsort", REALS, sort, min_rank=1)
    s.add(
        "searchsorted",
        "searchsorted",
        REALS,
        searchsorted,
        mixed_dtypes=False,
        numbers=False,
        min_rank=1,
    )
    if s.capabilities.get("data-dependent shapes"):
        s.add("nonzero", "nonzero stack", ALL, nonzero, min_rank=1)
