"""Tensors whose rows lie gigabytes apart, in memory that is reserved and never touched."""

import mmap
import resource
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from assay.dtypes import DTYPES, Numbers
from assay.wire import Message

# In elements.
LEAST_RESERVED = 1 << 31
MAP_NORESERVE = 0x4000
# What a kernel may allocate beside such a tensor, in bytes. It is less than a copy of its storage.
MOST_ALLOCATED = 5 << 30


def is_reserved(tensor: Message | None) -> bool:
    return tensor is not None and tensor.get("room", 0) >= LEAST_RESERVED


def reserves(request: Message) -> bool:
    return any(map(is_reserved, (*request["inputs"], *request.get("cotangents", ()))))


def reserved(room: int, dtype: Any) -> Numbers:
    """It reads as zeros."""
    memory = mmap.mmap(
        -1, room * dtype.itemsize, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_NORESERVE
    )
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(memory, dtype)


@contextmanager
def limited_address_space(more: int) -> Iterator[None]:
    limits = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
    if limits[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (used + more, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


def address_space_for(request: Message) -> AbstractContextManager[None]:
    """A kernel that copies a whole reserved storage gets an error, and does not fill the machine.
    The cotangents are still to be reserved."""
    if not reserves(request):
        return nullcontext()
    cotangents = filter(is_reserved, request.get("cotangents", ()))
    return limited_address_space(
        MOST_ALLOCATED
        + sum(
            each["room"] * np.dtype(DTYPES[each["dtype"]].carrier).itemsize for each in cotangents
        )
    )
