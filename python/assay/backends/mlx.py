from typing import Any

import mlx.core as mx
from mlx import nn

from assay.backends.bridge import Bridge
from assay.backends.models import ACTIVATIONS
from assay.backends.numpy_like import assemble
from assay.backends.transforms import FOURIER
from assay.libraries.mlx import Adapter
from assay.library import Array, Unsupported

FLOATS = ["f16", "bf16", "f32", "f64"]


def update(x: Array, index: tuple[Any, ...], values: Array, how: str) -> Array:
    if any(isinstance(item, mx.array) and item.dtype == mx.bool_ for item in index):
        raise Unsupported("a mask in an index, which MLX takes only on its own")
    if how != "set":
        return getattr(x.at[index], how)(values)
    copy = mx.array(x)
    copy[index] = values
    return copy


def convolution(
    x: Array, weight: Array, stride: Any, padding: Any, dilation: Any, groups: int
) -> Array:
    """MLX has the channels last."""
    if groups > 1 and len(stride) > 1:
        raise Unsupported("groups in two dimensions, which MLX has on the GPU")
    y = mx.conv_general(
        mx.moveaxis(x, 1, -1), mx.moveaxis(weight, 1, -1), stride, padding, dilation, 1, groups
    )
    return mx.moveaxis(y, -1, 1)


def gelu(x: Array, approximate: bool) -> Array:
    return nn.gelu_approx(x) if approximate else nn.gelu(x)


def leaky_relu(x: Array, slope: float) -> Array:
    if slope > 1:
        raise Unsupported("a slope over 1, since MLX defines it as max(slope * x, x)")
    return nn.leaky_relu(x, slope)


def std(x: Array, **options: Any) -> Array:
    return mx.real(mx.std(x, **options))


def var(x: Array, **options: Any) -> Array:
    """The variance of complex numbers keeps their dtype in MLX."""
    return mx.real(mx.var(x, **options))


functions = {
    **vars(mx),
    **{name: getattr(nn, name) for name in (*ACTIVATIONS.split(), "hardswish", "softshrink")},
    "leaky_relu": leaky_relu,
    **{name: getattr(mx.linalg, name) for name in ("inv", "solve", "cholesky")},
    **{name: getattr(mx.fast, name) for name in ("layer_norm", "rms_norm")},
    "convolution": convolution,
    **{name: getattr(mx.fft, name) for name in FOURIER},
    "eigh": mx.linalg.eigh,
    "glu": nn.glu,
    "gelu": gelu,
    "invert": mx.bitwise_invert,
    "relu": nn.relu,
    "std": std,
    "var": var,
    "update": update,
}

backend = assemble(
    Bridge(Adapter(), functions),
    modes=["value", "vjp", "jvp", "vjp.vjp", "vjp.jvp", "jvp.jvp"],
    conventions={"accumulates_in_16_bits": True},
    restrictions={
        "pad": {"options": {"mode": ["constant", "replicate"]}},
        # MLX multiplies matrices of floats only.
        **{op: {"dtypes": [*FLOATS, "c64"]} for op in ("matmul", "dot", "bmm", "einsum")},
        **{op: {"dtypes": ["f32", "c64"]} for op in (*FOURIER, "eigh")},
        "repeat_interleave": {"options": {"repeats": [0, 1, 2, 3]}},
        **{
            op: {"dtypes": FLOATS[:3]}
            for op in ("conv1d", "conv2d", "conv3d", "layer_norm", "rms_norm")
        },
        **{op: {"dtypes": FLOATS[2:]} for op in ("inv", "solve", "cholesky")},
        # Its alpha and beta are C floats.
        "addmm": {"dtypes": ["f16", "bf16", "f32"]},
        # It does not say where NaN ranks.
        **{
            op: {"non_finite": False}
            for op in ("argmax", "argmin", "max", "min", "sort", "argsort")
        },
    },
)
