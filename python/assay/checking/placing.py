"""Puts a request's tensor into the library's memory, as the request lays it out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from assay.checking.shared import ALIGNMENT
from assay.dtypes import Numbers
from assay.library import Array, Library
from assay.wire import Message, Tensor, dense_strides


def aligned(count: int, carrier: np.dtype[Any]) -> Numbers:
    """As a library's own allocations are."""
    raw = np.empty(count * carrier.itemsize + ALIGNMENT, np.uint8)
    return np.ndarray(count, carrier, raw, -raw.__array_interface__["data"][0] % ALIGNMENT)


def laid_out(tensor: Message, bits: Numbers) -> Tensor:
    if "room" not in tensor:
        return Tensor(tensor["dtype"], bits.flatten(), bits.shape, dense_strides(bits.shape))
    storage = aligned(tensor["room"], bits.dtype)
    storage.view(f"u{min(bits.itemsize, 8)}").fill(tensor["poison"])
    laid = Tensor(tensor["dtype"], storage, bits.shape, tuple(tensor["strides"]), tensor["offset"])
    laid.values()[...] = bits
    return laid


def are_equal(a: Numbers, b: Numbers) -> bool:
    """Bit for bit."""
    return a.shape == b.shape and a.tobytes() == b.tobytes()


@dataclass
class Held:
    """An array, and what its memory held at first."""

    array: Array
    bits: Numbers
    # If it was laid out: the library's storage, and how that was.
    storage: Array = None
    before: Tensor | None = None

    @classmethod
    def of(cls, library: Library, tensor: Message, bits: Numbers, like: Array) -> "Held":
        laid = laid_out(tensor, bits)
        if "room" not in tensor or not library.has_strides:
            return cls(library.decode(laid, like), bits)
        before = laid.copy()
        storage = library.decode(Tensor(laid.dtype, laid.storage, laid.storage.shape, (1,)), like)
        return cls(library.view(storage, laid), bits, storage, before)

    def move_into(self, used: "Held", library: Library) -> None:
        """Takes over the memory and the very array of one that lies alike."""
        if self.storage is not None and used.storage is not None and library.writes_through_views:
            used.storage[...] = self.storage
            self.array, self.storage = used.array, used.storage

    def writes(self, library: Library, now: Array) -> tuple[bool, bool]:
        """Whether its elements have changed, and whether the memory around them has. `now` is what
        stands in its place."""
        if self.before is None or not library.writes_through_views:
            return not are_equal(library.bits(now), self.bits), False
        after = library.bits(self.storage)
        if are_equal(after, self.before.storage):
            return False, False
        inside = not are_equal(library.bits(self.array), self.bits)
        rest = Tensor(
            self.before.dtype,
            after.copy(),
            self.before.shape,
            self.before.strides,
            self.before.offset,
        )
        rest.values()[...] = self.bits
        return inside, not are_equal(rest.storage, self.before.storage)
