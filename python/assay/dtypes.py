"""The facts about each dtype, and its bits as numbers."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]


@dataclass(frozen=True)
class Format:
    """Normal numbers have `digits` bits, and start at 2^`least_exponent`."""

    digits: int
    least_exponent: int
    largest: float

    @property
    def roundoff(self) -> float:
        return 2.0**-self.digits

    @property
    def quantum(self) -> float:
        """What underflow may cost. With f32's range or more, hardware may flush subnormals."""
        flushes = self.least_exponent <= -126
        return 2.0 ** (self.least_exponent - (0 if flushes else self.digits - 1))

    def nearest(self, x: Numbers) -> Numbers:
        """Ties go to even. Nothing overflows."""
        step = np.maximum(np.frexp(x)[1], self.least_exponent + 1) - self.digits
        rounded: Numbers = np.ldexp(np.rint(np.ldexp(x, -step)), step)
        return rounded


F16, BF16 = Format(11, -14, 65504.0), Format(8, -126, 2.0**128 * (1 - 2.0**-8))
F32, F64 = Format(24, -126, 2.0**128 * (1 - 2.0**-24)), Format(53, -1022, 1.7976931348623157e308)
E4M3, E5M2 = Format(4, -6, 448.0), Format(3, -14, 57344.0)
PRECISIONS = {
    "tf32": Format(11, -126, F32.largest),
    "bf16": BF16,
    "f16": F16,
    "e4m3": E4M3,
    "e5m2": E5M2,
}


@dataclass(frozen=True)
class DType:
    # NumPy's type for its bits. Where NumPy lacks the dtype, that is an integer of its size.
    carrier: str
    # In PyTorch, JAX and MLX.
    spelling: str
    format: Format | None = None
    is_complex: bool = False


DTYPES = {
    "bool": DType("?", "bool"),
    "u8": DType("u1", "uint8"),
    "u16": DType("u2", "uint16"),
    "u32": DType("u4", "uint32"),
    "u64": DType("u8", "uint64"),
    "i8": DType("i1", "int8"),
    "i16": DType("i2", "int16"),
    "i32": DType("i4", "int32"),
    "i64": DType("i8", "int64"),
    "f8e4m3": DType("u1", "float8_e4m3fn", E4M3),
    "f8e5m2": DType("u1", "float8_e5m2", E5M2),
    "f16": DType("f2", "float16", F16),
    "bf16": DType("i2", "bfloat16", BF16),
    "f32": DType("f4", "float32", F32),
    "f64": DType("f8", "float64", F64),
    "c32": DType("i4", "complex32", F16, True),
    "c64": DType("c8", "complex64", F32, True),
    "c128": DType("c16", "complex128", F64, True),
}


def dtype_named(name: str) -> str:
    """Takes "f32", "float32" and "torch.float32"."""
    short = name.rpartition(".")[2]
    for own, facts in DTYPES.items():
        if short in (own, facts.spelling):
            return own
    raise ValueError(f"unknown dtype {name!r}: use {', '.join(DTYPES)}")


def widened(dtype: str) -> str:
    facts = DTYPES[dtype]
    return dtype if facts.format is None else "c128" if facts.is_complex else "f64"


@cache
def byte_values(dtype: str) -> Numbers:
    """The 256 values of an 8-bit float. e5m2 is the top byte of an f16."""
    codes = np.arange(256, dtype=np.uint16)
    if dtype == "f8e5m2":
        return (codes << 8).view(np.float16).astype(np.float64)
    magnitudes = ((codes & 127) << 7).view(np.float16).astype(np.float64) * 256
    magnitudes[codes & 127 == 127] = np.nan
    return np.where(codes < 128, magnitudes, -magnitudes)


def numbers(bits: Numbers, dtype: str) -> Numbers:
    """As f64, with a last axis for the parts of complex numbers. Integers stay as they are."""
    facts = DTYPES[dtype]
    if facts.format is None:
        return bits
    if facts.is_complex:
        parts = np.ascontiguousarray(bits).reshape(-1).view(f"f{bits.itemsize // 2}")
        return parts.astype(np.float64).reshape(*bits.shape, 2)
    if dtype == "bf16":
        wide = bits.astype(np.int32, order="C")
        wide <<= 16
        return wide.view(np.float32).astype(np.float64)
    if dtype.startswith("f8"):
        return np.asarray(byte_values(dtype)[bits])
    return bits.astype(np.float64, order="C", copy=False)


def bits_of(values: Numbers, dtype: str) -> Numbers:
    """The inverse of `numbers`. What is finite and too large becomes the largest value."""
    facts = DTYPES[dtype]
    if facts.format is None:
        return np.asarray(values).astype(facts.carrier)
    largest = facts.format.largest
    x = np.where(np.isinf(values), values, np.clip(values, -largest, largest))
    if facts.is_complex:
        parts = x.astype(f"f{np.dtype(facts.carrier).itemsize // 2}", order="C")
        return parts.view(facts.carrier)[..., 0]
    if dtype == "bf16":
        wide = x.astype(np.float32).reshape(-1).view(np.uint32)
        return ((wide + 0x7FFF + (wide >> 16 & 1)) >> 16).astype(np.int16).reshape(x.shape)
    if dtype.startswith("f8"):
        ladder = byte_values(dtype)[:128]
        codes = np.searchsorted(ladder[~np.isnan(ladder)], abs(facts.format.nearest(x)))
        return np.asarray(codes + 128 * np.signbit(x)).astype(np.uint8)
    return x.astype(facts.carrier)
