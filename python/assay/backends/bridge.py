"""What the libraries with NumPy's interface share: casts, promotion, and a table of kernels."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from assay.backend import Kernel
from assay.library import Array, Library, Unsupported
from assay.wire import CARRIERS, Tensor

ORDER = list(CARRIERS)
COMPLEX_OF = {"f16": "c32", "bf16": "c64", "f32": "c64", "f64": "c128"}
PART_OF = {"c32": "f16", "c64": "f32", "c128": "f64"}
NUMBER_DTYPES = {bool: "bool", int: "i64", float: "f64", complex: "c128"}
BOOLEAN, INTEGER, FLOATING, COMPLEX = range(4)


def category(dtype: str) -> int:
    if dtype.startswith("f8"):
        return FLOATING
    return sum(ORDER.index(dtype) >= ORDER.index(first) for first in ("u8", "f16", "c32"))


class Bridge:
    """Casts operands, by the declared promotion, before the library sees them.

    `functions` holds the library's own, under NumPy's names. An operator whose function is not
    there is left out.
    """

    def __init__(
        self, library: Library, functions: Mapping[str, Any], numpy_promotion: bool = False
    ) -> None:
        self.library, self.functions, self.numpy_promotion = library, functions, numpy_promotion
        self.default_float = "f64" if numpy_promotion else "f32"
        self.operators: dict[str, Kernel] = {}

    def __getattr__(self, name: str) -> Any:
        return self.functions[name]

    def over(self, library: Library, functions: Mapping[str, Any]) -> "Bridge":
        """The same, for what stands in for the library."""
        return Bridge(library, functions, self.numpy_promotion)

    def add(self, op: str, needs: str, kernel: Callable[..., Any], *bound: Any) -> None:
        """The kernel gets the bridge, then `bound`, then the step's arguments."""
        if all(self.functions.get(name) is not None for name in needs.split()):
            self.operators[op] = partial(kernel, self, *bound)

    def dtype_of(self, x: Any) -> str:
        return NUMBER_DTYPES.get(type(x)) or self.library.dtype_of(x)

    def named(self, dtype: Any, fallback: str) -> str:
        """assay's name for the value of a `dtype` option."""
        return next(
            (
                name
                for name, own in self.library.dtypes.items()
                if dtype is not None and own == dtype
            ),
            fallback,
        )

    def array(self, written: Any, dtype: str | None = None) -> Array:
        """A number or a nested list. Integers wrap, as they do in PyTorch."""
        values = np.asarray(written)
        dtype = dtype or ("bool" if values.dtype == bool else "i64")
        values = values if category(dtype) == COMPLEX or dtype == "bool" else values.real
        carrier = "f32" if dtype == "bf16" or dtype.startswith("f8") else dtype
        return self.cast(
            self.library.decode(Tensor.of(carrier, values.astype(CARRIERS[carrier]))), dtype
        )

    def cast(self, x: Any, dtype: str) -> Array:
        if type(x) in NUMBER_DTYPES:
            return self.array(x, dtype)
        if self.dtype_of(x) == dtype:
            return x
        if category(self.dtype_of(x)) == COMPLEX and category(dtype) != COMPLEX:
            x = x != 0 if dtype == "bool" else self.real(x)
        if dtype not in self.library.dtypes:
            raise Unsupported(f"a result in {dtype}")
        return x.astype(self.library.dtypes[dtype])

    def inexact(self, dtype: str) -> str:
        if category(dtype) >= FLOATING:
            return dtype
        return (
            {"i16": "f32", "i32": "f64", "i64": "f64"}.get(dtype, "f16")
            if self.numpy_promotion
            else "f32"
        )

    def joint(self, a: str, b: str) -> str:
        low, high = sorted((a, b), key=ORDER.index)
        if self.numpy_promotion and category(low) < FLOATING <= category(high):
            return self.joint(self.inexact(low), high)
        if category(high) == COMPLEX:
            return COMPLEX_OF[self.joint(PART_OF.get(low, low), PART_OF[high])]
        return {("u8", "i8"): "i16", ("f16", "bf16"): "f32"}.get((low, high), high)

    def common(self, operands: Sequence[Any]) -> str:
        """Numbers, and in PyTorch tensors of rank 0, count only if their category is higher."""
        defaults = {"f64": self.default_float, "c128": COMPLEX_OF[self.default_float]}
        tiers: tuple[list[str], ...] = ([], [], [])
        for x in operands:
            dtype = self.dtype_of(x)
            if type(x) in NUMBER_DTYPES:
                tiers[0].append(defaults.get(dtype, dtype))
            else:
                tiers[2 if x.ndim > 0 or self.numpy_promotion else 1].append(dtype)
        weak = "bool"
        for strong in (reduce(self.joint, tier) for tier in tiers if tier):
            weak = strong if category(weak) <= category(strong) else COMPLEX_OF.get(strong, weak)
        return weak

    def promoted(self, *operands: Any, inexact: bool = False) -> list[Array]:
        dtype = self.inexact(self.common(operands)) if inexact else self.common(operands)
        return [self.cast(x, dtype) for x in operands]


def with_an_axis(x: Array) -> Array:
    """PyTorch lets a tensor of rank 0 take the dims 0 and -1."""
    return x if x.ndim > 0 else x.reshape((1,))


def along(x: Array, dim: int, item: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * (dim % x.ndim), item)


def within(number: int, bound: int) -> int:
    """An offset past the tensor means the same as one at its edge, and may not fit a C int."""
    return max(-bound, min(number, bound))
