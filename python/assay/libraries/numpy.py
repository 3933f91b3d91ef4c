import numpy as np

from assay.library import Array, Library
from assay.wire import CARRIERS, Tensor


class Adapter(Library):
    name = "numpy"
    version = np.__version__
    dtypes = {
        name: np.dtype(code) for name, code in CARRIERS.items() if name not in ("bf16", "c32")
    }
    limits = ("not supported for the input types", "Integers to negative integer powers")

    def is_array(self, value: object) -> bool:
        return isinstance(value, np.ndarray | np.generic)

    def decode(self, tensor: Tensor, like: Array = None) -> Array:
        if tensor.dtype not in self.dtypes:
            raise TypeError(f"NumPy has no {tensor.dtype}")
        return tensor.values()

    def encode(self, array: Array) -> Tensor:
        array = np.asarray(array)
        strides = (
            () if array.flags.c_contiguous else [step // array.itemsize for step in array.strides]
        )
        return Tensor.of(self.dtype_of(array), array, strides)
