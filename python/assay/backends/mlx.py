from typing import Any

import mlx.core as mx
from mlx import nn

from assay.backends.bridge import Bridge
from assay.backends.numpy_like import assemble
from assay.libraries.mlx import Adapter
from assay.library import Array

# Some of mlx.nn is compiled, by a C++ compiler, on first use. That is left to --compile.
mx.disable_compile()

FLOATS = ["f16", "bf16", "f32", "f64"]


def update(x: Array, index: tuple[Any, ...], values: Array, how: str) -> Array:
    if how != "set":
        return getattr(x.at[index], how)(values)
    copy = mx.array(x)
    copy[index] = values
    return copy


functions = {
    **vars(mx),
    "gelu": lambda x, approximate: nn.gelu_approx(x) if approximate else nn.gelu(x),
    "invert": mx.bitwise_invert,
    "relu": nn.relu,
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
        "addmm": {"dtypes": FLOATS},
    },
)
