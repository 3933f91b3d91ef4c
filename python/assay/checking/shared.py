"""The memory in which tensors cross to and from the program. It is used as a stack."""

import mmap

import numpy as np

from assay.dtypes import DTYPES, Numbers
from assay.wire import Message

ALIGNMENT = 64


class SharedMemory:
    def __init__(self, path: str) -> None:
        with open(path, "r+b") as file:
            self.memory = mmap.mmap(file.fileno(), 0)
        # The first byte that is free. Each request and each reply says it.
        self.top = 0

    def bits(self, tensor: Message) -> Numbers:
        """A view, in the NumPy type that carries the dtype's bits."""
        carrier = DTYPES[tensor["dtype"]].carrier
        return np.ndarray(tensor["shape"], carrier, self.memory, tensor["at"])

    def put(self, dtype: str, bits: Numbers) -> Message:
        start = -(-self.top // ALIGNMENT) * ALIGNMENT
        if start + bits.nbytes > len(self.memory):
            raise MemoryError("the tensors do not fit in this machine's memory")
        self.top = start + bits.nbytes
        tensor = {"dtype": dtype, "shape": bits.shape, "at": start}
        self.bits(tensor)[...] = bits
        return tensor
