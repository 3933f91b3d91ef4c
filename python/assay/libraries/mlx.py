import mlx.core as mx
import numpy as np

from assay.library import Array, ArrayFunction, Arrays, Library, Unsupported
from assay.wire import Tensor, dense_strides


def require_real(arrays: Arrays) -> None:
    if any(x.dtype == mx.complex64 for x in arrays):
        raise Unsupported("MLX states no convention for complex derivatives")


class Adapter(Library):
    name = "mlx"
    version = mx.__version__
    dtypes = {
        "bool": mx.bool_,
        "u8": mx.uint8,
        "i8": mx.int8,
        "i16": mx.int16,
        "i32": mx.int32,
        "i64": mx.int64,
        "f16": mx.float16,
        "bf16": mx.bfloat16,
        "f32": mx.float32,
        "f64": mx.float64,
        "c64": mx.complex64,
    }
    stored_dtypes = {"u16": mx.uint16, "u32": mx.uint32, "u64": mx.uint64}
    writes_through_views = False
    limits = (
        "ot implemented",
        "ot yet implemented",
        "ot supported",
        "ot yet supported",
        "NYI",
        "nly support",
        "Only inexact types",
        "zero size array",
        "must be positive integers",
        "are too large for array",
    )

    def is_array(self, value: object) -> bool:
        return isinstance(value, mx.array)

    def decode(self, tensor: Tensor, like: Array = None) -> Array:
        """The bits go in as bytes, since MLX narrows NumPy's float64."""
        dtype = (self.dtypes | self.stored_dtypes)[tensor.dtype]
        if 0 in tensor.shape:
            return mx.zeros(tensor.shape, dtype)
        storage = mx.array(tensor.storage.view(np.uint8)).view(dtype)
        if tensor.offset == 0 and tensor.strides == dense_strides(tensor.shape):
            return storage.reshape(tensor.shape)
        return mx.as_strided(storage, tensor.shape, tensor.strides, tensor.offset)

    def view(self, storage: Array, layout: Tensor) -> Array:
        return mx.as_strided(storage, layout.shape, layout.strides, layout.offset)

    def encode(self, array: Array) -> Tensor:
        bits = array.view(mx.int16) if array.dtype == mx.bfloat16 else array
        # An error inside the buffer protocol would end the process.
        mx.eval(bits)
        return Tensor.of(self.dtype_of(array), np.array(bits))

    def vjp(
        self, function: ArrayFunction, xs: Arrays, gs: Arrays, nested: bool
    ) -> tuple[Arrays, Arrays]:
        require_real([*xs, *gs])
        ys, gradients = mx.vjp(function, list(xs), list(gs))
        return ys, gradients

    def jvp(self, function: ArrayFunction, xs: Arrays, ts: Arrays) -> tuple[Arrays, Arrays]:
        require_real(xs)
        ys, tangents = mx.jvp(function, list(xs), list(ts))
        return ys, tangents

    def run_compiled(self, function: ArrayFunction, xs: Arrays) -> Arrays:
        mx.enable_compile()
        return list(mx.compile(function)(*xs))
