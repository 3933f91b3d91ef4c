from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

import jax
import jax.numpy as jnp
import numpy as np

from assay.dtypes import DTYPES
from assay.library import Array, ArrayFunction, Arrays, Library
from assay.wire import CARRIERS, Message, Tensor


def conjugates(arrays: Arrays) -> list[Array]:
    return [jnp.conj(x) if jnp.iscomplexobj(x) else x for x in arrays]


class Adapter(Library):
    name = "jax"
    version = jax.__version__
    dtypes = {
        name: np.dtype(getattr(jnp, DTYPES[name].spelling)) for name in CARRIERS if name != "c32"
    }
    limits = (
        "does not accept dtype",
        "boolean indices must be concrete",
        "can't apply forward-mode autodiff",
    )
    mutable = has_strides = writes_through_views = False
    compiles_each_shape = True
    calls_per_program = (32, 128)
    stored_dtypes = {
        name: np.dtype(getattr(jnp, facts.spelling))
        for name, facts in DTYPES.items()
        if name not in CARRIERS and hasattr(jnp, facts.spelling)
    }

    def __init__(self, device: str | None = None) -> None:
        """A device is a platform, such as cuda, and may have a number after a colon."""
        if device is not None:
            platform, _, number = device.partition(":")
            chosen = jax.devices(platform)[int(number or 0)]
            jax.config.update("jax_default_device", chosen)
            self.version = f"{jax.__version__}, {device}"

    def round_as_declared(self, uses_tf32: bool) -> None:
        jax.config.update("jax_default_matmul_precision", None if uses_tf32 else "highest")

    def is_array(self, value: object) -> bool:
        return isinstance(value, jax.Array | np.ndarray)

    def keeping(self, tensors: Sequence[Message]) -> AbstractContextManager[object]:
        is_wide = any(tensor["dtype"] in ("f64", "c128") for tensor in tensors)
        context: AbstractContextManager[object] = jax.enable_x64(True) if is_wide else nullcontext()
        return context

    def decode(self, tensor: Tensor, like: Array = None) -> Array:
        """An array of JAX has no strides."""
        values = np.array(tensor.values(), order="C").view(
            (self.dtypes | self.stored_dtypes)[tensor.dtype]
        )
        return jax.device_put(values, like.sharding if isinstance(like, jax.Array) else None)

    def encode(self, array: Array) -> Tensor:
        dtype = self.dtype_of(array)
        return Tensor.of(dtype, np.asarray(array).view(DTYPES[dtype].carrier))

    def vjp(
        self, function: ArrayFunction, xs: Arrays, gs: Arrays, nested: bool
    ) -> tuple[Arrays, Arrays]:
        """JAX multiplies by the transposed Jacobian, and PyTorch by its conjugate."""
        ys, pull_back = jax.vjp(function, *xs)
        return ys, conjugates(pull_back(conjugates(gs)))

    def jvp(self, function: ArrayFunction, xs: Arrays, ts: Arrays) -> tuple[Arrays, Arrays]:
        ys, tangents = jax.jvp(function, tuple(xs), tuple(ts))
        return ys, tangents

    def run_compiled(self, function: ArrayFunction, xs: Arrays) -> Arrays:
        return list(jax.jit(function)(*xs))

    def compiled(self, function: ArrayFunction) -> Callable[..., Arrays]:
        jitted: Callable[..., Arrays] = jax.jit(function)
        return jitted
