"""Arrays that a user describes, by their way from and to NumPy's."""

import warnings
from collections.abc import Sized
from contextlib import suppress
from typing import Any, cast

import numpy as np

from assay.dtypes import DTYPES, KERNELS_ONLY, Numbers, dtype_named
from assay.libraries import numpy
from assay.library import (
    SHIPPED,
    Array,
    ArrayFunction,
    ArrayLibrary,
    Arrays,
    BadLibrary,
    Library,
    Unsupported,
    traceback_text,
)
from assay.wire import Tensor


class Adapter(Library):
    has_strides = writes_through_views = False

    def __init__(self, own: ArrayLibrary) -> None:
        if own.name in SHIPPED and type(self) is Adapter:
            raise BadLibrary(f"{own.name} is the name of a library that assay knows: use another")
        self.own, self.name, self.version = own, own.name, own.version
        self.has_derivatives = bool(own.vjp or own.jvp)
        self.dtypes, self.stored_dtypes = {}, {}
        for name in numpy.Adapter.dtypes | numpy.Adapter.stored_dtypes:
            # A library may refuse a dtype, or quietly narrow it.
            with suppress(Exception), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                known = self.stored_dtypes if name in KERNELS_ONLY else self.dtypes
                known[name] = self.dtype_for(name)
        if not self.dtypes:
            try:
                self.dtype_for("f32")
            except Exception as error:
                raise BadLibrary(
                    f"no array goes from NumPy to {own.name} and back: {traceback_text(error)}"
                ) from error

    def dtype_for(self, name: str) -> Any:
        """The library's own object, if an array of this dtype comes back as it went."""
        values = np.array([[1, 0, 1], [1, 1, 0]], DTYPES[name].carrier)
        array = self.own.from_numpy(values.copy())
        if not self.is_array(array):
            raise TypeError(f"from_numpy gives a {type(array).__name__}, which is no array_type")
        back = self.bits(array)
        if back.dtype != values.dtype or not np.array_equal(back, values):
            raise TypeError(f"{values!r} comes back as {back!r}")
        return getattr(array, "dtype", values.dtype)

    def is_array(self, value: object) -> bool:
        return isinstance(value, self.own.array_type)

    def decode(self, tensor: Tensor, like: Array = None) -> Array:
        if tensor.dtype not in self.dtypes and tensor.dtype not in self.stored_dtypes:
            raise Unsupported(f"{self.name} has no {tensor.dtype}")
        return self.own.from_numpy(np.array(tensor.values(), order="C"))

    def bits(self, array: Array) -> Numbers:
        return np.asarray(self.own.to_numpy(array))

    def encode(self, array: Array) -> Tensor:
        values = self.bits(array)
        return Tensor.of(dtype_named(values.dtype.name), values)

    def dtype_of(self, array: Array) -> str:
        """An array that is being differentiated may have no values, so it is asked first."""
        with suppress(AttributeError, TypeError):
            return super().dtype_of(array)
        return dtype_named(self.bits(array).dtype.name)

    def shape_of(self, array: Array) -> tuple[int, ...]:
        return self.bits(array).shape

    def share_memory(self, x: Array, y: Array) -> bool:
        return x is y or bool(np.may_share_memory(self.bits(x), self.bits(y)))

    def is_alive(self) -> bool:
        try:
            self.dtype_for(next(iter(self.dtypes)))
        except Exception:
            return False
        return True

    def derivatives(self, found: Any, likes: Arrays, rule: str) -> list[Array]:
        if (
            isinstance(found, np.ndarray)
            or not isinstance(found, Sized)
            or len(found) != len(likes)
        ):
            raise TypeError(f"the {rule} of {self.name} must return a list of {len(likes)} arrays")
        return [
            self.own.from_numpy(np.zeros_like(self.bits(like))) if d is None else d
            for d, like in zip(cast(Arrays, found), likes, strict=True)
        ]

    def vjp(
        self, function: ArrayFunction, xs: Arrays, gs: Arrays, nested: bool
    ) -> tuple[Arrays, Arrays]:
        if self.own.vjp is None:
            return super().vjp(function, xs, gs, nested)
        ys = function(*xs)
        return ys, self.derivatives(self.own.vjp(function, list(xs), list(gs)), xs, "vjp")

    def jvp(self, function: ArrayFunction, xs: Arrays, ts: Arrays) -> tuple[Arrays, Arrays]:
        if self.own.jvp is None:
            return super().jvp(function, xs, ts)
        ys = function(*xs)
        return ys, self.derivatives(self.own.jvp(function, list(xs), list(ts)), ys, "jvp")
