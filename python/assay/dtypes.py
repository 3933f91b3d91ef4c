"""The facts about each dtype, and its bits as numbers."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]


@dataclass(frozen=True)
class DType:
    # NumPy's type for its bits. Where NumPy lacks the dtype, that is an integer of its size.
    carrier: str
    # In PyTorch, JAX and MLX.
    spelling: str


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
    "f8e4m3": DType("u1", "float8_e4m3fn"),
    "f8e5m2": DType("u1", "float8_e5m2"),
    "e4m3fnuz": DType("u1", "float8_e4m3fnuz"),
    "e5m2fnuz": DType("u1", "float8_e5m2fnuz"),
    "e8m0": DType("u1", "float8_e8m0fnu"),
    "e2m1x2": DType("u1", "float4_e2m1fn_x2"),
    "f16": DType("f2", "float16"),
    "bf16": DType("i2", "bfloat16"),
    "f32": DType("f4", "float32"),
    "f64": DType("f8", "float64"),
    "c32": DType("i4", "complex32"),
    "c64": DType("c8", "complex64"),
    "c128": DType("c16", "complex128"),
}
BYTE_FLOATS = ("f8e4m3", "f8e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0")
# Programs lack these. Packed FP4 has two numbers in a byte, and travels as an integer.
KERNELS_ONLY = ("u16", "u32", "u64", "e4m3fnuz", "e5m2fnuz", "e8m0", "e2m1x2")


def dtype_named(name: str) -> str:
    """Takes "f32", "float32" and "torch.float32"."""
    short = name.rpartition(".")[2]
    for own, facts in DTYPES.items():
        if short in (own, facts.spelling):
            return own
    raise ValueError(f"unknown dtype {name!r}: use {', '.join(DTYPES)}")


@cache
def byte_values(dtype: str) -> Numbers:
    """The 256 values of an 8-bit float. e5m2 is the top byte of an f16."""
    codes = np.arange(256, dtype=np.uint16)
    if dtype == "e8m0":
        return np.where(codes < 255, 2.0 ** (codes - 127.0), np.nan)
    if dtype.endswith("fnuz"):
        digits, bias = (3, 8) if dtype == "e4m3fnuz" else (2, 16)
        exponents, fractions = np.divmod(codes & 127, 2.0**digits)
        sizes = (fractions / 2**digits + (exponents > 0)) * 2 ** (exponents.clip(1) - bias)
        return np.where(codes < 128, sizes, np.where(codes == 128, np.nan, -sizes))
    if dtype == "f8e5m2":
        return (codes << 8).view(np.float16).astype(np.float64)
    magnitudes = ((codes & 127) << 7).view(np.float16).astype(np.float64) * 256
    magnitudes[codes & 127 == 127] = np.nan
    return np.where(codes < 128, magnitudes, -magnitudes)


def numbers(bits: Numbers, dtype: str) -> Numbers:
    """In a dtype that NumPy has."""
    if dtype == "c32":
        return np.ascontiguousarray(bits[..., None]).view("f2").astype("f4").view("c8")[..., 0]
    if dtype == "bf16":
        return np.asarray(bits.astype(np.int32) << 16).view(np.float32)
    return np.asarray(byte_values(dtype)[bits]) if dtype in BYTE_FLOATS else bits
