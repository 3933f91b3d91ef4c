"""The standard's elementwise functions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from assay.backends.array_api.standard import (
    ALL,
    BOOL,
    COMPLEX_FLOATS,
    FLOATS,
    INTEGERS,
    NUMERIC,
    REAL_FLOATS,
    REALS,
    Standard,
    alike,
    is_number,
    specified,
)
from assay.backends.bridge import FLOATING, INTEGER, category
from assay.dtypes import DTYPES
from assay.library import Array

NAMES = {
    "neg": "negative",
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "bitwise_not": "bitwise_invert",
    "sub": "subtract",
    "mul": "multiply",
    "div": "divide",
}
# The operators that take each kind of dtype.
KINDS = {
    ALL: "eq ne",
    NUMERIC: "abs neg square isnan isinf isfinite add sub mul pow",
    FLOATS: """reciprocal sqrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh
        tanh asinh acosh atanh div""",
    REALS: "sign floor ceil trunc round lt le gt ge maximum minimum floor_divide remainder",
    REAL_FLOATS: "atan2 hypot copysign logaddexp",
    COMPLEX_FLOATS: "real imag conj",
    BOOL: "logical_not logical_and logical_or logical_xor",
    BOOL + INTEGERS: "bitwise_not bitwise_and bitwise_or bitwise_xor",
    INTEGERS: "bitwise_left_shift bitwise_right_shift",
}
# In floats, for those whose integers may overflow.
ESTIMATES: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "neg": np.negative,
    "square": np.square,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "pow": np.power,
    "floor_divide": np.floor_divide,
    "bitwise_left_shift": lambda x, count: x * 2**count,
}


def require_specified(s: Standard, op: str, dtype: str, operands: tuple[Any, ...]) -> None:
    def values() -> list[Any]:
        return [s.values(x).astype(DTYPES[dtype].carrier) for x in operands]

    kind = category(dtype)
    if op in ("mul", "div", "pow", "square", "reciprocal"):
        s.require_finite_if_complex(dtype, *operands)
    if op in ("floor_divide", "remainder") and kind == INTEGER:
        specified(values()[1].all(), "the division of an integer by zero")
    elif op == "floor_divide":
        x, y = values()
        agree = np.array_equal(np.floor(x / y), x // y, equal_nan=True)
        specified(agree, "whether floor_divide is floor(x / y) or Python's //")
    elif op == "pow" and kind == INTEGER:
        specified((values()[1] >= 0).all(), "a negative power of an integer")
    elif op == "pow" and kind == FLOATING:
        x, y = values()
        specified(not ((x == 1) & np.isnan(y)).any(), "1 to the power of NaN")
    elif op == "pow":
        specified(values()[0].all(), "a complex power of zero")
    elif op.endswith("shift"):
        count = values()[1]
        specified(((count >= 0) & (count < 8 * count.itemsize)).all(), "a shift past the width")
    elif op == "sign":
        alike(not np.isnan(values()[0]).any(), "a sign of NaN that is 0")
    if op in ESTIMATES:
        s.require_no_overflow(dtype, ESTIMATES[op], *operands)


def elementwise(s: Standard, op: str, /, *operands: Any) -> Array:
    dtype, passed = s.operands(*operands)
    specified(dtype in s.restrictions[op]["dtypes"], f"{op} in {dtype}")
    require_specified(s, op, dtype, operands)
    return s.functions[NAMES.get(op, op)](*passed)


def clamp(s: Standard, x: Array, low: Any, high: Any, /) -> Array:
    bounds = [each for each in (low, high) if each is not None]
    specified(not is_number(x), "a call with numbers alone")
    dtype = s.dtype_of(x)
    are_alike = all(is_number(each) or s.dtype_of(each) == dtype for each in bounds)
    specified(are_alike and s.common([x, *bounds]) == dtype, "bounds of another dtype")
    if len(bounds) == 2:
        specified(not (s.values(low) > s.values(high)).any(), "a min above the max")
    return s.clip(x, min=low, max=high)


def where(s: Standard, mask: Array, x: Any, y: Any, /) -> Array:
    specified(s.dtype_of(mask) == "bool", "a condition that is not bool")
    return s.where(mask, *s.operands(x, y)[1])


def to(s: Standard, x: Array, dtype: Any, /) -> Array:
    s.require_cast(x, s.named(dtype, ""))
    return s.astype(x, dtype)


def add_elementwise(s: Standard) -> None:
    for dtypes, ops in KINDS.items():
        for op in ops.split():
            s.add(op, NAMES.get(op, op), dtypes, elementwise, op)
    s.add("clamp", "clip", REALS, clamp)
    s.add("where", "where", ALL, where)
    s.add("to", "astype", ALL, to)
