"""The elementwise operators of a library with NumPy's interface."""

from typing import Any

from assay.backends.bridge import BOOLEAN, FLOATING, Bridge, category
from assay.library import Array, Unsupported

NUMPY_NAMES = {
    "neg": "negative",
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "asinh": "arcsinh",
    "acosh": "arccosh",
    "atanh": "arctanh",
    "atan2": "arctan2",
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "bitwise_not": "invert",
    "bitwise_left_shift": "left_shift",
    "bitwise_right_shift": "right_shift",
    "sub": "subtract",
    "mul": "multiply",
    "pow": "power",
}
KEEP_DTYPE = """
    abs neg isnan isinf isfinite logical_not bitwise_not real imag relu eq ne lt le gt ge
    logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor bitwise_left_shift
    bitwise_right_shift add sub mul floor_divide remainder fmod pow maximum minimum fmax fmin
    logaddexp
"""
GIVE_FLOATS = """
    reciprocal sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh
    tanh asinh acosh atanh erf erfc erfinv lgamma digamma i0 sigmoid logit
    atan2 hypot xlogy copysign
"""


def promoting(b: Bridge, function: str, inexact: bool, /, *operands: Any) -> Array:
    return b.functions[function](*b.promoted(*operands, inexact=inexact))


def keeping_whole_numbers(b: Bridge, function: str, x: Array, /) -> Array:
    return x if category(b.dtype_of(x)) < FLOATING else b.functions[function](x)


def sign(b: Bridge, x: Array, /) -> Array:
    """PyTorch's sign of NaN is 0."""
    return x if b.dtype_of(x) == "bool" else b.where(b.isnan(x), b.zeros_like(x), b.sign(x))


def square(b: Bridge, x: Array, /) -> Array:
    return b.square(b.cast(x, "i64") if b.dtype_of(x) == "bool" else x)


def sinc(b: Bridge, x: Array, /) -> Array:
    """The library chooses the float for an integer. Ours may be f16, in which pi * x is far off."""
    (z,) = b.promoted(x, inexact=True)
    return b.cast(b.sinc(x if b.numpy_promotion else z), b.dtype_of(z))


def angle(b: Bridge, x: Array, /) -> Array:
    """NumPy's angle of -0.0 is pi, and PyTorch's is 0."""
    (z,) = b.promoted(x, inexact=True)
    if category(b.dtype_of(z)) != FLOATING:
        return b.angle(z)
    return b.cast(b.angle(b.where(z == 0, b.zeros_like(z), z)), b.dtype_of(z))


def div(b: Bridge, x: Any, y: Any, /, rounding_mode: str | None) -> Array:
    dtype = b.common((x, y))
    if rounding_mode is not None:
        return b.floor_divide(*b.promoted(x, y))
    dtype = dtype if category(dtype) >= FLOATING else b.default_float
    return b.divide(b.cast(x, dtype), b.cast(y, dtype))


def clamp(b: Bridge, x: Array, low: Any, high: Any, /) -> Array:
    dtype = b.common([each for each in (x, low, high) if each is not None])
    return b.clip(*(None if each is None else b.cast(each, dtype) for each in (x, low, high)))


def where(b: Bridge, mask: Array, x: Any, y: Any, /) -> Array:
    if category(b.dtype_of(mask)) != BOOLEAN:
        raise Unsupported("a mask that is not bool")
    return b.where(mask, *b.promoted(x, y))


def add_elementwise(b: Bridge) -> None:
    for ops, inexact in ((KEEP_DTYPE, False), (GIVE_FLOATS, True)):
        for op in ops.split():
            b.add(op, NUMPY_NAMES.get(op, op), promoting, NUMPY_NAMES.get(op, op), inexact)
    for op in ("floor", "ceil", "trunc", "round", "conj"):
        b.add(op, op, keeping_whole_numbers, op)
    b.add("sign", "sign", sign)
    b.add("sinc", "sinc", sinc)
    b.add("square", "square", square)
    b.add("angle", "angle", angle)
    b.add("div", "divide", div)
    b.add("clamp", "clip", clamp)
    b.add("where", "where", where)
    b.add(
        "masked_fill",
        "where",
        lambda b, x, mask, value, /: where(b, mask, b.cast(value, b.dtype_of(x)), x),
    )
    b.add("to", "", lambda b, x, dtype, /: b.cast(x, b.named(dtype, "")))
    b.add("complex", "complex", lambda b, real, imaginary, /: b.complex(real, imaginary))
    b.add("gelu", "gelu", lambda b, x, /, approximate: b.gelu(x, approximate == "tanh"))
