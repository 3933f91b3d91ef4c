"""The protocol's tensors and messages."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from assay.dtypes import DTYPES, KERNELS_ONLY

VERSION = 1
Message = dict[str, Any]

# The protocol's dtypes, each with the NumPy type that carries its bits.
CARRIERS = {name: facts.carrier for name, facts in DTYPES.items() if name not in KERNELS_ONLY}


def dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclass(frozen=True)
class Tensor:
    dtype: str
    storage: NDArray[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0

    @classmethod
    def read(cls, message: Message) -> "Tensor":
        carrier = DTYPES[message["dtype"]].carrier
        storage = np.frombuffer(bytearray.fromhex(message["data"]), carrier)
        shape, strides = tuple(message["shape"]), tuple(message["strides"])
        return cls(message["dtype"], storage, shape, strides, message["offset"])

    @classmethod
    def of(cls, dtype: str, values: NDArray[Any], strides: Sequence[int] = ()) -> "Tensor":
        """With `strides` it keeps a view's layout, which a shrunk case may need."""
        if values.size == 0 or not strides or min(strides) < 0:
            return cls(dtype, values.flatten(), values.shape, dense_strides(values.shape))
        last = sum((size - 1) * stride for size, stride in zip(values.shape, strides, strict=True))
        tensor = cls(dtype, np.zeros(last + 1, values.dtype), values.shape, tuple(strides))
        tensor.values()[...] = values
        return tensor

    def values(self) -> NDArray[Any]:
        """A view of the storage."""
        if 0 in self.shape:
            return np.empty(self.shape, self.storage.dtype)
        size = self.storage.itemsize
        strides = [stride * size for stride in self.strides]
        return np.ndarray(self.shape, self.storage.dtype, self.storage, self.offset * size, strides)

    def copy(self) -> "Tensor":
        return Tensor(self.dtype, self.storage.copy(), self.shape, self.strides, self.offset)

    def equals(self, other: "Tensor") -> bool:
        return self.shape == other.shape and self.values().tobytes() == other.values().tobytes()

    def message(self) -> Message:
        return {
            "dtype": self.dtype,
            "shape": self.shape,
            "strides": self.strides,
            "offset": self.offset,
            "data": self.storage.tobytes().hex(),
        }


def say(message: Message, replies: IO[str]) -> None:
    """Each message is flushed at once, so that a crash is laid on the right program."""
    print(json.dumps(message), file=replies, flush=True)


def greet(greeting: Message, replies: IO[str]) -> None:
    say({"protocol": VERSION, **greeting}, replies)


def answer_requests(
    answer: Callable[[Message], Iterable[Message]], requests: IO[str], replies: IO[str]
) -> None:
    for line in requests:
        for reply in answer(json.loads(line)):
            say(reply, replies)
