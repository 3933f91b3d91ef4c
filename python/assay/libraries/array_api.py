"""The arrays of a module that follows the array API standard."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from assay.dtypes import DTYPES
from assay.libraries import own
from assay.library import Array, ArrayLibrary, BadLibrary, Unsupported
from assay.loading import import_named
from assay.wire import Tensor

# The ways to NumPy, each as a script writes it. The standard's own, DLPack, is optional.
READINGS: dict[str, Callable[[Array], Any]] = {
    "np.asarray({})": np.asarray,
    'np.from_dlpack({}, device="cpu")': lambda x: np.from_dlpack(x, device="cpu"),
    "np.from_dlpack({})": np.from_dlpack,
    '{0}.todense() if hasattr({0}, "todense") else np.asarray({0})': lambda x: (
        x.todense() if hasattr(x, "todense") else np.asarray(x)
    ),
}


def reading_of(x: Array) -> str | None:
    for text, read in READINGS.items():
        with suppress(Exception):
            if read(x).dtype == np.float32:
                return text
    return None


class Adapter(own.Adapter):
    # With the last, a library lacks an optional package of its own.
    limits = ("not supported", "only support", "not implemented", "No module named")

    def __init__(self, name: str) -> None:
        xp: Any = import_named(name)
        if not hasattr(xp, "asarray"):
            raise BadLibrary(f"{name} has no asarray, so it does not follow the array API standard")
        x = xp.asarray(np.ones(2, np.float32))
        if (reading := reading_of(x)) is None:
            raise BadLibrary(f"NumPy cannot read the arrays of {name}, not even through DLPack")
        self.module, self.reading = xp, reading
        self.revision: str = getattr(xp, "__array_api_version__", "2021.12")
        # A module that adapts a library is at that library's version.
        homes = [xp, __import__(type(x).__module__)]
        versions = [str(each.__version__) for each in homes if hasattr(each, "__version__")]
        super().__init__(
            ArrayLibrary(
                (type(x), np.generic) if isinstance(x, np.ndarray) else type(x),
                xp.asarray,
                READINGS[reading],
                name=xp.__name__,
                version=", ".join([*versions[:1], f"array API {self.revision}"]),
            )
        )

    def dtype_for(self, name: str) -> Any:
        """An array's dtype is equal to the module's object, and need not be the same."""
        if name == "f16":
            raise TypeError("the standard has no f16")
        super().dtype_for(name)
        return getattr(self.module, DTYPES[name].spelling)

    def decode(self, tensor: Tensor, like: Array = None) -> Array:
        """A library that shares NumPy's memory keeps its layout."""
        if tensor.dtype not in self.dtypes and tensor.dtype not in self.stored_dtypes:
            raise Unsupported(f"{self.name} has no {tensor.dtype}")
        return self.own.from_numpy(tensor.values())
