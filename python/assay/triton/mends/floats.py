"""The floats that NumPy lacks, which the interpreter holds as their bits."""

import functools
from typing import Any

import numpy as np

# The bits of the fraction, the exponent's bias, the largest finite code, and the code of NaN.
BYTES = {
    "fp8e4nv": (3, 7, 0x7E, 0x7F),
    "fp8e5": (2, 15, 0x7B, 0x7F),
    "fp8e4b8": (3, 8, 0x7F, 0x80),
    "fp8e5b16": (2, 16, 0x7F, 0x80),
    "fp8e4b15": (3, 15, 0x7F, 0x7F),
}
HELD_AS_BITS = {"bf16", *BYTES}
NATIVE = {"fp16": np.float16, "fp32": np.float32, "fp64": np.float64}


@functools.cache
def numbers_of(name: str) -> Any:
    """What each of the 256 codes stands for."""
    fraction, bias, largest, nan = BYTES[name]
    exponent, digits = np.divmod(np.arange(128), 1 << fraction)
    sizes = np.ldexp(digits + (exponent > 0) * 2.0**fraction, exponent.clip(1) - bias - fraction)
    sizes[largest + 1 :] = np.nan
    if name == "fp8e5":
        sizes[largest + 1] = np.inf
    table = np.concatenate([sizes, -sizes]).astype(np.float32)
    if nan > largest:
        table[nan] = np.nan
    return table


def decoded(data: Any, name: str) -> Any:
    if name == "bf16":
        return (data.astype(np.uint32) << 16).view(np.float32)
    return numbers_of(name)[data] if name in BYTES else data


def as_bf16(values: Any, truncates: bool) -> Any:
    values = values.astype(np.float32, copy=False)
    bits = values.view(np.uint32)
    if not truncates:
        bits = bits + (0x7FFF + (bits >> 16 & 1))
    return np.where(np.isnan(values), 0x7FFF, bits >> 16).astype(np.uint16)


def as_byte(values: Any, name: str, truncates: bool) -> Any:
    """A GPU's conversion saturates."""
    _, _, largest, nan = BYTES[name]
    steps = numbers_of(name)[: largest + 1].astype(np.float64)
    sizes = np.fmin(np.abs(values.astype(np.float64)), steps[-1])
    codes = np.searchsorted(steps, sizes, "right") - 1
    if not truncates:
        middle = (steps[codes] + steps[np.minimum(codes + 1, largest)]) / 2
        codes += (codes < largest) & ((sizes > middle) | ((sizes == middle) & (codes % 2 == 1)))
    has_sign = np.signbit(values) & ((codes > 0) | (nan != 0x80))
    return np.where(np.isnan(values), nan, codes | has_sign << 7).astype(np.uint8)


def encoded(values: Any, name: str, truncates: bool = False) -> Any:
    """Rounds to the nearest, with ties to even, unless it truncates."""
    if name == "bf16":
        return as_bf16(values, truncates)
    if name in BYTES:
        return as_byte(values, name, truncates)
    near = values.astype(NATIVE[name])
    if truncates:
        return np.where(np.abs(near) > np.abs(values), np.nextafter(near, near.dtype.type(0)), near)
    return near
