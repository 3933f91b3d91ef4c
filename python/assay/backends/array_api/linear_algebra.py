"""The standard's products, and its extensions for linear algebra and Fourier transforms."""

from typing import Any

import numpy as np

from assay.backends.array_api.reductions import total_dtype
from assay.backends.array_api.standard import (
    ALL,
    COMPLEX_FLOATS,
    FLOATS,
    NUMERIC,
    REAL_FLOATS,
    Standard,
    alike,
    specified,
)
from assay.library import Array

ESTIMATES: dict[str, Any] = {"matmul": np.matmul, "linalg.outer": np.outer, "vecdot": np.dot}
# The standard names no special values for these.
ORDINARY: dict[str, Any] = {"non_finite": False, "empty": False}


def product(s: Standard, path: str, x: Array, y: Array, /) -> Array:
    dtype = s.common([x, y])
    s.require_finite_if_complex(dtype, x, y)
    s.require_no_overflow(dtype, lambda a, b: ESTIMATES[path](abs(a), abs(b)), x, y)
    return s.functions[path](x, y)


def trace(s: Standard, x: Array, /) -> Array:
    wanted, options = total_dtype(s, x, None)
    s.require_no_overflow(wanted, lambda v: abs(v).trace(), x)
    return s.functions["linalg.trace"](x, **options)


def diagonal(s: Standard, x: Array, /, offset: int, dim1: int, dim2: int) -> Array:
    alike((dim1 % x.ndim, dim2 % x.ndim) == (x.ndim - 2, x.ndim - 1), "a diagonal of other axes")
    return s.functions["linalg.diagonal"](x, offset=offset)


def require_full_rank(s: Standard, x: Array) -> None:
    values = s.values(x)
    largest = np.maximum(abs(values.real), abs(values.imag)).max((-2, -1), keepdims=True)
    ranks = np.linalg.matrix_rank(np.nan_to_num(values / largest))
    specified(np.all(ranks == x.shape[-1]), "a matrix whose columns are dependent")


def inv(s: Standard, x: Array, /) -> Array:
    require_full_rank(s, x)
    return s.functions["linalg.inv"](x)


def solve(s: Standard, x: Array, right: Array, /) -> Array:
    alike(right.ndim == 1 or tuple(right.shape) != tuple(x.shape[:-1]), "a batch of vectors")
    require_full_rank(s, x)
    return s.functions["linalg.solve"](x, right)


def cholesky(s: Standard, x: Array, /, upper: bool) -> Array:
    values = s.values(x)
    specified((values == values.swapaxes(-1, -2).conj()).all(), "a matrix that is not Hermitian")
    return s.functions["linalg.cholesky"](x, upper=upper)


def qr(s: Standard, x: Array, /, mode: str) -> tuple[Array, ...]:
    require_full_rank(s, x)
    return tuple(s.functions["linalg.qr"](x, mode=mode))


def svd(s: Standard, x: Array, /, full_matrices: bool) -> tuple[Array, ...]:
    return tuple(s.functions["linalg.svd"](x, full_matrices=full_matrices))


def fourier(s: Standard, path: str, x: Array, /, n: int | None, dim: int, norm: Any) -> Array:
    return s.functions[path](x, n=n, axis=dim, norm=norm or "backward")


def add_linear_algebra(s: Standard) -> None:
    s.add("matmul", "matmul", NUMERIC, product, "matmul")
    s.add("bmm", "matmul", NUMERIC, product, "matmul")
    s.add("outer", "linalg.outer", NUMERIC, product, "linalg.outer")
    # Of complex numbers, vecdot conjugates one side.
    s.add("dot", "vecdot", REAL_FLOATS, product, "vecdot")
    s.add("trace", "linalg.trace", NUMERIC, trace)
    s.add("diagonal", "linalg.diagonal", ALL, diagonal)
    s.add("det", "linalg.det", FLOATS, lambda s, x, /: s.functions["linalg.det"](x), **ORDINARY)
    for kernel in (inv, solve, cholesky, svd):
        s.add(kernel.__name__, f"linalg.{kernel.__name__}", FLOATS, kernel, **ORDINARY)
    s.add("qr", "linalg.qr", FLOATS, qr, options={"mode": ["reduced", "complete"]}, **ORDINARY)
    for op in ("fft", "ifft", "rfft", "irfft"):
        dtypes = REAL_FLOATS if op == "rfft" else COMPLEX_FLOATS
        s.add(op, f"fft.{op}", dtypes, fourier, f"fft.{op}", **ORDINARY)
