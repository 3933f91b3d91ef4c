"""The protocol's tensors and messages."""

import json
import math
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from assay.dtypes import DTYPES

VERSION = 1
Message = dict[str, Any]

# The protocol's dtypes, each with the NumPy type that carries its bits.
CARRIERS = {
    name: facts.carrier for name, facts in DTYPES.items() if name not in ("u16", "u32", "u64")
}
LARGEST_INLINE_BYTES = 1 << 16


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
        if "file" in message:
            storage = np.fromfile(message["file"], carrier)
        else:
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
        strides = [stride * self.storage.itemsize for stride in self.strides]
        return np.lib.stride_tricks.as_strided(self.storage[self.offset :], self.shape, strides)

    def copy(self) -> "Tensor":
        return Tensor(self.dtype, self.storage.copy(), self.shape, self.strides, self.offset)

    def equals(self, other: "Tensor") -> bool:
        return self.shape == other.shape and self.values().tobytes() == other.values().tobytes()

    def message(self, folder: str | None = None) -> Message:
        layout = {
            "dtype": self.dtype,
            "shape": self.shape,
            "strides": self.strides,
            "offset": self.offset,
        }
        if folder is None or self.storage.nbytes <= LARGEST_INLINE_BYTES:
            return {**layout, "data": self.storage.tobytes().hex()}
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(self.storage.tobytes())
        return {**layout, "file": file.name}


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
