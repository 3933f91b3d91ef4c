"""Puts a request's tensor into the library's memory, as the request lays it out."""

import ctypes
from dataclasses import dataclass

import numpy as np

from assay.checking.reserving import is_reserved, reserved
from assay.checking.shared import ALIGNMENT
from assay.dtypes import Numbers
from assay.library import Array, Library
from assay.wire import Message, Tensor

# By the size of an element: the type that holds the bits of its poison.
WORDS = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64, 16: np.uint64}


def laid_out(tensor: Message, bits: Numbers) -> Tensor:
    """Its storage is aligned, as a library's own allocations are."""
    room, size = tensor["room"], bits.itemsize
    raw = np.empty(room * size + ALIGNMENT, np.uint8)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % ALIGNMENT
    np.ndarray(room * max(size // 8, 1), WORDS[size], raw, start).fill(tensor["poison"])
    storage = np.ndarray(room, bits.dtype, raw, start)
    laid = Tensor(tensor["dtype"], storage, bits.shape, tensor["strides"], tensor["offset"])
    laid.values()[...] = bits
    return laid


def are_equal(a: Numbers, b: Numbers) -> bool:
    """Bit for bit."""
    if a.shape != b.shape or a.itemsize != b.itemsize:
        return False
    if a.size < 1 << 16 or a.itemsize > 8:
        return a.tobytes() == b.tobytes()
    return np.array_equal(a.view(WORDS[a.itemsize]), b.view(WORDS[a.itemsize]))


@dataclass
class Held:
    """An array, and what its memory held at first."""

    array: Array
    bits: Numbers
    # If it was laid out: the library's storage, and the request's words for that.
    storage: Array = None
    layout: Message | None = None
    # How a small storage was. A large one is laid out again when that is asked.
    before: Tensor | None = None

    @classmethod
    def of(cls, library: Library, tensor: Message, bits: Numbers, like: Array) -> "Held":
        if "room" not in tensor or not library.has_strides:
            return cls(library.from_bits(tensor["dtype"], bits.copy(), like), bits)
        if is_reserved(tensor):
            room = reserved(tensor["room"], bits.dtype)
            laid = Tensor(tensor["dtype"], room, bits.shape, tensor["strides"], tensor["offset"])
            laid.values()[...] = bits
            return cls(library.view(library.from_bits(laid.dtype, room, like), laid), bits)
        laid = laid_out(tensor, bits)
        storage = library.from_bits(laid.dtype, laid.storage, like)
        before = laid.copy() if laid.storage.size < 1 << 16 else None
        return cls(library.view(storage, laid), bits, storage, tensor, before)

    def move_into(self, used: "Held", library: Library) -> None:
        """Takes over the memory and the very array of one that lies alike."""
        if self.storage is not None and used.storage is not None and library.writes_through_views:
            used.storage[...] = self.storage
            self.array, self.storage = used.array, used.storage

    def writes(self, library: Library, now: Array) -> tuple[bool, bool]:
        """Whether its elements have changed, and whether the memory around them has. `now` is what
        stands in its place."""
        if self.layout is None or not library.writes_through_views:
            return not are_equal(library.bits(now), self.bits), False
        after, before = library.bits(self.storage), self.before or laid_out(self.layout, self.bits)
        if are_equal(after, before.storage):
            return False, False
        inside = not are_equal(library.bits(self.array), self.bits)
        rest = Tensor(before.dtype, after.copy(), before.shape, before.strides, before.offset)
        rest.values()[...] = self.bits
        return inside, not are_equal(rest.storage, before.storage)
