from typing import Any

import mlx.core as mx
from mlx import nn

from assay.backends.bridge import Bridge
from assay.backends.numpy_like import assemble
from assay.libraries.mlx import Adapter
from assay.library import Array, Unsupported

# Some of mlx.nn is compiled, by a C++ compiler, on first use. That is left to --compile.
mx.disable_compile()

FLOATS = ["f16", "bf16", "f32", "f64"]


def update(x: Array, index: tuple[Any, ...], values: Array, how: str) -> Array:
    if any(isinstance(item, mx.array) and item.dtype == mx.bool_ for item in index):
        raise Unsupported("a mask in an index, which MLX takes only on its own")
    if how != "set":
        return getattr(x.at[index], how)(values)
    copy = mx.array(x)
    copy[index] = values
    return copy


def floor_divide(a: Array, b: Array) -> Array:
    if not mx.issubdtype(a.dtype, mx.floating):
        raise Unsupported("floor division of integers, which MLX defines as C's division")
    return mx.floor_divide(a, b)


def gelu(x: Array, approximate: bool) -> Array:
    return nn.gelu_approx(x) if approximate else nn.gelu(x)


def std(x: Array, **options: Any) -> Array:
    return mx.real(mx.std(x, **options))


def var(x: Array, **options: Any) -> Array:
    """The variance of complex numbers keeps their dtype in MLX."""
    return mx.real(mx.var(x, **options))


functions = {
    **vars(mx),
    "floor_divide": floor_divide,
    "gelu": gelu,
    "invert": mx.bitwise_invert,
    "relu": nn.relu,
    "std": std,
    "var": var,
    "update": update,
}

backend = assemble(
    Bridge(Adapter(), functions),
    modes=["value", "vjp", "jvp", "vjp.vjp", "vjp.jvp"],
    conventions={"accumulates_in_16_bits": True},
    restrictions={
        "pad": {"options": {"mode": ["constant", "replicate"]}},
        # MLX multiplies matrices of floats only.
        **{op: {"dtypes": [*FLOATS, "c64"]} for op in ("matmul", "dot")},
        # Its alpha and beta are C floats.
        "addmm": {"dtypes": ["f16", "bf16", "f32"]},
        "floor_divide": {"dtypes": FLOATS},
        # It does not say where NaN ranks.
        **{op: {"non_finite": False} for op in ("argmax", "argmin", "max", "min", "sort")},
    },
)
