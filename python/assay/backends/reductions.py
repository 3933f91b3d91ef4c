"""The reductions, scans and products of a library with NumPy's interface."""

from typing import Any

from assay.backends.bridge import FLOATING, Bridge, category, with_an_axis
from assay.library import Array

Dims = int | tuple[int, ...] | None


def reduced(b: Bridge, function: str, x: Array, dim: Dims, keepdim: bool, **options: Any) -> Array:
    return b.functions[function](x, axis=dim if x.ndim > 0 else None, keepdims=keepdim, **options)


def total_dtype(b: Bridge, x: Array, dtype: Any = None) -> str:
    return b.named(dtype, b.dtype_of(x) if category(b.dtype_of(x)) >= FLOATING else "i64")


def total(b: Bridge, function: str, x: Array, /, dim: Dims, keepdim: bool, dtype: Any) -> Array:
    """PyTorch casts the input to `dtype` first."""
    wanted = total_dtype(b, x, dtype)
    return reduced(b, function, b.cast(x, wanted), dim, keepdim).astype(b.library.dtypes[wanted])


def extreme(b: Bridge, function: str, x: Array, /, dim: Dims, keepdim: bool) -> Array:
    return reduced(b, function, x, dim, keepdim)


def position(b: Bridge, function: str, x: Array, /, dim: Dims, keepdim: bool) -> Array:
    return reduced(b, function, x, dim, keepdim).astype(b.library.dtypes["i64"])


def extreme_and_position(b: Bridge, function: str, x: Array, /, dim: Dims, keepdim: bool) -> Any:
    values = reduced(b, function, x, dim, keepdim)
    return values if dim is None else (values, position(b, f"arg{function}", x, dim, keepdim))


def quantifier(b: Bridge, function: str, x: Array, /, dim: Dims, keepdim: bool) -> Array:
    return b.cast(
        reduced(b, function, b.cast(x, "bool"), dim, keepdim),
        "u8" if b.dtype_of(x) == "u8" else "bool",
    )


def spread(
    b: Bridge, function: str, x: Array, /, dim: Dims, correction: int, keepdim: bool
) -> Array:
    return reduced(b, function, x, dim, keepdim, ddof=correction)


def vector_norm(b: Bridge, x: Array, /, ord: float, dim: Dims, keepdim: bool) -> Array:
    return reduced(b, "vector_norm", x, dim, keepdim, ord=ord)


def logsumexp(b: Bridge, x: Array, dim: Dims, /, keepdim: bool) -> Array:
    return reduced(b, "logsumexp", b.promoted(x, inexact=True)[0], dim, keepdim)


def scanned(b: Bridge, function: str, x: Array, dim: int, /) -> Array:
    line = with_an_axis(x)
    return b.functions[function](line, axis=dim % line.ndim).reshape(x.shape)


def running_total(b: Bridge, function: str, x: Array, dim: int, /, dtype: Any) -> Array:
    wanted = total_dtype(b, x, dtype)
    return scanned(b, function, b.cast(x, wanted), dim).astype(b.library.dtypes[wanted])


def sort(b: Bridge, x: Array, /, dim: int, stable: bool) -> tuple[Array, Array]:
    """Each library's argsort is stable, which also serves where that is not asked for."""
    return scanned(b, "sort", x, dim), scanned(b, "argsort", x, dim).astype(b.library.dtypes["i64"])


def searchsorted(
    b: Bridge, row: Array, values: Any, /, out_int32: bool, right: bool, side: str | None
) -> Array:
    places = b.searchsorted(*b.promoted(row, values), side="right" if right else side or "left")
    return b.cast(places, "i32" if out_int32 else "i64")


def outer(b: Bridge, x: Array, y: Array, /) -> Array:
    return b.outer(*b.promoted(x, y))


def add_reductions(b: Bridge) -> None:
    for kernel, ops in (
        (total, "sum mean prod nansum nanmean"),
        (position, "argmax argmin"),
        (extreme_and_position, "max min"),
        (quantifier, "any all"),
        (spread, "var std"),
        (running_total, "cumsum cumprod"),
        (scanned, "logcumsumexp softmax"),
    ):
        for op in ops.split():
            b.add(op, op, kernel, op)
    b.add("amax", "max", extreme, "max")
    b.add("amin", "min", extreme, "min")
    b.add("vector_norm", "vector_norm", vector_norm)
    b.add("logsumexp", "logsumexp", logsumexp)
    b.add("sort", "sort argsort", sort)
    b.add("searchsorted", "searchsorted", searchsorted)
    b.add("outer", "outer", outer)
    b.add("matmul", "matmul", lambda b, x, y, /: b.matmul(x, y))
    b.add("dot", "inner", lambda b, x, y, /: b.inner(x, y))
    b.add("trace", "trace", lambda b, x, /: b.trace(b.cast(x, total_dtype(b, x))))
    b.add("addmm", "addmm", lambda b, c, x, y, /, beta, alpha: b.addmm(c, x, y, alpha, beta))
