"""The functions of libdevice, which give None in the interpreter. Each is worked out in float64."""

import functools
import math
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter
from triton.runtime.interpreter import TensorHandle
from triton.runtime.interpreter import interpreter_semantic as semantic

from .patches import Lacking


def on_each(function: Callable[..., float]) -> Any:
    """Where Python raises, C gives an infinity or NaN."""

    def total(*xs: float) -> float:
        try:
            return function(*xs)
        except OverflowError:
            return math.inf
        except ValueError:
            return math.nan

    return np.vectorize(total, otypes=[np.float64])


def quantile(p: Any) -> Any:
    inner = on_each(statistics.NormalDist().inv_cdf)(p)
    return np.select([p == 0, p == 1], [-np.inf, np.inf], inner)


def erfinv(x: Any) -> Any:
    """Near 0, forming 1 - x would lose x."""
    series = math.sqrt(math.pi) / 2 * x * (1 + math.pi / 12 * x * x)
    far = -np.sign(x) * quantile((1 - np.abs(x)) / 2) / math.sqrt(2)
    return np.where(np.abs(x) < 1e-4, series, far)


def away_from_zero(x: Any) -> Any:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def norm(*xs: Any) -> Any:
    return functools.reduce(np.hypot, xs)


def on_bits(count: Callable[[int, int], int]) -> Callable[..., Any]:
    each = np.vectorize(count, otypes=[np.int64])
    return lambda x: each(x.view(f"u{x.itemsize}").astype(object), 8 * x.itemsize)


erfc = on_each(math.erfc)
AS_IN_NUMPY = (
    "abs floor ceil trunc rint sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh "
    "tanh hypot fmod copysign ldexp isnan isinf signbit"
)
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in AS_IN_NUMPY.split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in "sin cos tan tan2 sinh cosh tanh".split()},
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "divide": np.divide,
    "rcp": np.reciprocal,
    "pow": np.power,
    "scalbn": np.ldexp,
    "nearbyint": np.rint,
    "llrint": np.rint,
    "float2int": np.rint,
    "round": away_from_zero,
    "llround": away_from_zero,
    "finitef": np.isfinite,
    "isfinited": np.isfinite,
    "cyl_bessel_i0": np.i0,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "rcbrt": lambda x: 1 / np.cbrt(x),
    "rhypot": lambda x, y: 1 / np.hypot(x, y),
    "norm3d": norm,
    "norm4d": norm,
    "exp10": lambda x: 10.0**x,
    "sinpi": lambda x: np.sin(np.pi * (x - np.rint(x))) * (1 - 2 * (np.rint(x) % 2)),
    "cospi": lambda x: np.sin(np.pi * (0.5 - np.abs(x - 2 * np.rint(x / 2)))),
    "fma": lambda x, y, z: x * y + z,
    "fdim": lambda x, y: np.maximum(x - y, 0),
    "saturatef": lambda x: np.fmin(np.fmax(x, 0), 1),
    "remainder": on_each(math.remainder),
    "erf": on_each(math.erf),
    "erfc": erfc,
    "erfinv": erfinv,
    "erfcinv": lambda x: -quantile(x / 2) / math.sqrt(2),
    "normcdf": lambda x: erfc(-x / math.sqrt(2)) / 2,
    "normcdfinv": quantile,
    "lgamma": on_each(lambda x: math.inf if x <= 0 and x % 1 == 0 else math.lgamma(x)),
    "tgamma": on_each(lambda x: math.gamma(x) if x else math.copysign(math.inf, x)),
    "popc": on_bits(lambda x, _: x.bit_count()),
    "clz": on_bits(lambda x, width: width - x.bit_length()),
    "ffs": on_bits(lambda x, _: (x & -x).bit_length()),
}
# The others give their first operand's type.
RESULTS = {
    **dict.fromkeys(("isnan", "isinf", "finitef", "isfinited"), tl.int1),
    **dict.fromkeys(("signbit", "float2int", "popc", "clz", "ffs"), tl.int32),
    **dict.fromkeys(("llrint", "llround"), tl.int64),
}
BIT_CASTS = {
    "float_as_int": tl.int32,
    "float_as_uint": tl.uint32,
    "int_as_float": tl.float32,
    "uint_as_float": tl.float32,
    "double_as_longlong": tl.int64,
    "longlong_as_double": tl.float64,
}


def call(name: str, *operands: Any) -> Any:
    xs = semantic.broadcast_tensors(*map(semantic.to_tensor, operands))
    if name in BIT_CASTS:
        return semantic.bitcast(xs[0], BIT_CASTS[name])
    plain = name[5:-1] if name.startswith("fast_") else name.removesuffix("_rn")
    if plain not in FUNCTIONS:
        raise Lacking(f"Triton's interpreter has no libdevice.{name}")
    if narrow := [x.dtype for x in xs if x.dtype.is_floating() and x.dtype.primitive_bitwidth < 32]:
        raise TypeError(f"libdevice.{name} does not compile for {narrow[0]}")
    dtype = RESULTS.get(plain, xs[0].dtype)

    def function(*handles: Any) -> Any:
        wide = [x.data.astype(float) if x.dtype.is_floating() else x.data for x in handles]
        return TensorHandle(FUNCTIONS[plain](*wide).astype(interpreter._get_np_dtype(dtype)), dtype)

    result = semantic.builder.create_library_call(function, *(x.handle for x in xs))
    return tl.tensor(result, xs[0].type.with_element_ty(dtype) if xs[0].type.is_block() else dtype)
