from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from assay.dtypes import Numbers
from assay.library import Array, Library
from assay.wire import CARRIERS, Tensor


class Adapter(Library):
    name = "numpy"
    version = np.__version__
    has_derivatives = False
    dtypes = {
        name: np.dtype(code)
        for name, code in CARRIERS.items()
        if name not in ("bf16", "c32", "f8e4m3", "f8e5m2")
    }
    stored_dtypes = {"u16": np.dtype("u2"), "u32": np.dtype("u4"), "u64": np.dtype("u8")}
    limits = ("not supported for the input types", "Integers to negative integer powers")

    def is_array(self, value: object) -> bool:
        return isinstance(value, np.ndarray | np.generic)

    def decode(self, tensor: Tensor, like: Array = None) -> Array:
        if tensor.dtype not in self.dtypes | self.stored_dtypes:
            raise TypeError(f"NumPy has no {tensor.dtype}")
        return tensor.values()

    def view(self, storage: Array, layout: Tensor) -> Array:
        return replace(layout, storage=storage).values()

    def share_memory(self, x: Array, y: Array) -> bool:
        return bool(np.may_share_memory(x, y))

    @contextmanager
    def filling_fresh_memory(self, value: float) -> Iterator[None]:
        def filling(allocate: Callable[..., Any]) -> Callable[..., Any]:
            def filled(*arguments: Any, **keywords: Any) -> Any:
                array = allocate(*arguments, **keywords)
                if array.dtype.kind in "fc":
                    array[...] = value
                return array

            return filled

        usual = {name: getattr(np, name) for name in ("empty", "empty_like")}
        vars(np).update({name: filling(each) for name, each in usual.items()})
        try:
            yield
        finally:
            vars(np).update(usual)

    def bits(self, array: Array) -> Numbers:
        return np.asarray(array)

    def strides_of(self, array: Array) -> Sequence[int]:
        is_odd = any(step < 0 or step % array.itemsize for step in array.strides)
        return (
            ()
            if array.flags.c_contiguous or is_odd
            else [step // array.itemsize for step in array.strides]
        )

    def encode(self, array: Array) -> Tensor:
        array = np.asarray(array)
        return Tensor.of(self.dtype_of(array), array, self.strides_of(array))
