"""Transforms, contractions and counting operators, in a library with NumPy's interface."""

from typing import Any

from assay.backends.bridge import Bridge, with_an_axis
from assay.library import Array

FOURIER = ("fft", "ifft", "rfft", "irfft")
FACTORISATIONS = ("qr", "eigh", "svd")


def fourier(b: Bridge, op: str, x: Array, /, n: int | None, dim: int) -> Array:
    return b.functions[op](b.cast(x, b.inexact(b.dtype_of(x))), n=n, axis=dim)


def scaled_fourier(b: Bridge, op: str, x: Array, /, n: int | None, dim: int, norm: Any) -> Array:
    return b.functions[op](b.cast(x, b.inexact(b.dtype_of(x))), n=n, axis=dim, norm=norm)


def argsort(b: Bridge, x: Array, /, dim: int, stable: bool) -> Array:
    return b.argsort(with_an_axis(x), axis=dim).reshape(x.shape).astype(b.library.dtypes["i64"])


def take_along_dim(b: Bridge, x: Array, indices: Array, /, dim: int | None) -> Array:
    return b.take_along_axis(x, indices if dim is not None else indices.reshape((-1,)), axis=dim)


def eigh(b: Bridge, matrix: Array, /, UPLO: str) -> tuple[Array, ...]:  # noqa: N803
    return tuple(b.eigh(matrix, UPLO=UPLO))


def add_transforms(b: Bridge, scales: bool) -> None:
    """`scales` says whether the library's transforms take a norm."""
    for op in FOURIER:
        b.add(op, op, scaled_fourier if scales else fourier, op)
    b.add("qr", "qr", lambda b, matrix, /, mode: tuple(b.qr(matrix, mode=mode)))
    b.add("eigh", "eigh", eigh)
    b.add("svd", "svd", lambda b, a, /, full_matrices: tuple(b.svd(a, full_matrices=full_matrices)))
    b.add("bmm", "matmul", lambda b, x, y, /: b.matmul(x, y))
    b.add("einsum", "einsum", lambda b, equation, operands, /: b.einsum(equation, *operands))
    b.add("argsort", "argsort", argsort)
    b.add("take_along_dim", "take_along_axis", take_along_dim)
    b.add("repeat_interleave", "repeat", lambda b, x, counts, /, dim: b.repeat(x, counts, axis=dim))
    b.add("nonzero", "argwhere", lambda b, x, /: b.cast(b.argwhere(x), "i64"))
    b.add("glu", "glu", lambda b, x, /, dim: b.glu(x, axis=dim))
    b.add(
        "scaled_mm",
        "scaled_mm",
        lambda b, *operands, out_dtype: b.scaled_mm(*operands).astype(out_dtype),
    )
