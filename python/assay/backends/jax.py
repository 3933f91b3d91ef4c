import dataclasses
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.scipy import special

from assay.backends.bridge import Bridge
from assay.backends.models import ACTIVATIONS
from assay.backends.numpy_like import assemble
from assay.backends.transforms import FOURIER
from assay.libraries.jax import Adapter
from assay.library import Array, Unsupported


def update(x: Array, index: tuple[Any, ...], values: Array, how: str) -> Array:
    return getattr(x.at[index], {"maximum": "max", "minimum": "min"}.get(how, how))(values)


def convolution(
    x: Array, weight: Array, stride: Any, padding: Any, dilation: Any, groups: int
) -> Array:
    pairs = [(each, each) for each in padding]
    return jax.lax.conv_general_dilated(x, weight, stride, pairs, None, dilation, None, groups)


def transposed_convolution(
    x: Array, weight: Array, before: Any, after: Any, *dilations: Any
) -> Array:
    mirrored = jnp.flip(weight, range(2, weight.ndim))
    pairs = list(zip(before, after, strict=True))
    return jax.lax.conv_general_dilated(x, mirrored, [1] * len(pairs), pairs, *dilations)


def power(base: Array, exponent: Array) -> Array:
    is_whole = jnp.issubdtype(exponent.dtype, jnp.integer)
    if is_whole and (isinstance(exponent, jax.core.Tracer) or (exponent < 0).any()):
        raise Unsupported("an integer exponent that may be negative, which JAX leaves undefined")
    return jnp.power(base, exponent)


def make_complex(real: Array, imaginary: Array) -> Array:
    return jax.lax.complex(*jnp.broadcast_arrays(real, imaginary))


functions = {
    **vars(jnp),
    **{name: getattr(special, name) for name in ("erf", "erfc", "logit", "xlogy", "logsumexp")},
    **{name: getattr(jax.nn, name) for name in ("relu", "gelu", "sigmoid", "softmax")},
    **{name: getattr(jax.nn, name) for name in ACTIVATIONS.split()},
    **{
        name: getattr(jnp.linalg, name) for name in ("det", "inv", "solve", "cholesky", "qr", "svd")
    },
    **{name: getattr(jnp.fft, name) for name in FOURIER},
    **{name: getattr(special, name) for name in ("erfinv", "digamma", "i0")},
    "lgamma": special.gammaln,
    "eigh": partial(jnp.linalg.eigh, symmetrize_input=False),
    "glu": jax.nn.glu,
    "scaled_mm": lambda a, b, s, t: jax.lax.dot(a, b, preferred_element_type=jnp.float32) * s * t,
    "transposed_convolution": transposed_convolution,
    "convolution": convolution,
    "hardsigmoid": jax.nn.hard_sigmoid,
    "hardswish": jax.nn.hard_swish,
    "complex": make_complex,
    "logcumsumexp": jax.lax.cumlogsumexp,
    "power": power,
    "rsqrt": jax.lax.rsqrt,
    "update": update,
    "vector_norm": jnp.linalg.vector_norm,
}

assembled = assemble(
    Bridge(Adapter(), functions),
    modes=["value", "vjp", "jvp", "vjp.vjp", "vjp.jvp", "jvp.jvp"],
    conventions={"flushes_subnormals": True, "accumulates_in_16_bits": True},
    restrictions={
        "*": {"strided": False},
        "complex": {"dtypes": ["f32", "f64"]},
        # Unsymmetrised, its derivative is that of another function.
        "eigh": {"modes": ["value"]},
    },
)
backend = dataclasses.replace(assembled, context=lambda: jax.enable_x64(True))
