"""What a storage held at one time, and the operator that put it there."""

import ctypes
import itertools
import weakref
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import torch
from torch import Tensor

from assay.checking.tape import Place, is_real

COPIES = frozenset(("_to_copy", "clone", "copy", "lift_fresh_copy"))
# Each value and each step has a number, and those tell their order.
clock = itertools.count(1)
# Tensor's own method is replaced while a test is recorded.
address_of = torch._C.TensorBase.data_ptr


class Origin(Enum):
    COMPUTED = auto()
    DRAWN = auto()
    # With one number, as by `zeros`.
    FILLED = auto()
    # Allocated, and not yet written.
    BLANK = auto()
    # By something that is no recorded operator.
    WRITTEN = auto()
    # Memory that PyTorch does not own, such as NumPy's.
    BORROWED = auto()
    # Typed in, loaded, or made before the recording began.
    UNKNOWN = auto()
    TOO_LARGE = auto()


@dataclass(eq=False, slots=True)
class Step:
    function: Any
    name: str
    # With a Place for each tensor, whose `storage` is the number of its value.
    arguments: Any
    keywords: dict[str, Any]
    operands: list[Place]
    parents: list["Value"]
    is_backward: bool
    # In a custom autograd Function.
    is_custom: bool
    number: int = field(default_factory=clock.__next__)
    fresh: list[Place | None] = field(default_factory=list)
    written: list[Place] = field(default_factory=list)
    # By the number of each value that it has overwritten, that of the new one.
    successors: dict[int, int] = field(default_factory=dict)
    drawn: list[Tensor] = field(default_factory=list)


def nothing() -> None:
    return None


class Value:
    def __init__(self, origin: Origin, dtype: torch.dtype, size: int, step: Step | None = None):
        """`size` is in bytes."""
        self.number, self.origin, self.step = next(clock), origin, step
        self.dtype, self.size = dtype, size
        # Gives its bytes, while anything keeps them.
        self.bytes: Callable[[], Tensor | None] = nothing
        self.kept: Tensor | None = None
        # How often its memory was handed to other code than PyTorch's operators.
        self.handovers = 0
        self.is_cotangent = self.was_compared = False
        self.storage: Callable[[], object] = nothing
        self.known_digest: tuple[int, int] | None = None

    def hold(self, data: Tensor) -> None:
        self.bytes = weakref.ref(data)
        if self.step is None:
            self.kept = data

    def keep(self) -> None:
        self.kept = self.bytes()

    @property
    def is_inexact(self) -> bool:
        return bool(is_real(self.dtype) or self.dtype.is_complex)

    @property
    def is_narrow(self) -> bool:
        return bool(self.dtype != torch.bool and self.dtype.itemsize <= 1 + self.is_inexact)

    @property
    def is_quantised(self) -> bool:
        is_a_byte = self.dtype.itemsize == 1 and self.dtype != torch.bool
        return self.step is not None and (is_a_byte or self.step.name == "round")

    @property
    def parents(self) -> list["Value"]:
        return self.step.parents if self.step else []

    @property
    def digest(self) -> tuple[int, int]:
        """Equal contents have equal ones."""
        if self.known_digest is None:
            data = None if self.origin is Origin.BLANK else self.bytes()
            if data is None:
                return -1, self.number
            data = data.cpu()
            memory = (
                (ctypes.c_char * self.size).from_address(address_of(data)) if self.size else b""
            )
            self.known_digest = self.size, zlib.crc32(memory)
        return self.known_digest

    def elements(self, dtype: torch.dtype) -> Tensor | None:
        data = self.bytes()
        return None if data is None else data[: self.size - self.size % dtype.itemsize].view(dtype)

    def original(self) -> "Value | None":
        """The value of which it is a copy or a cast."""
        if self.step is None or self.step.name not in COPIES:
            return None
        is_whole = not self.step.written or self.step.parents[0].origin is Origin.BLANK
        return self.step.parents[-1] if is_whole else None

    def copies(self) -> list["Value"]:
        """Itself first, and last the value that they all stem from."""
        chain = [self]
        while (earlier := chain[-1].original()) is not None:
            chain.append(earlier)
        return chain


def ancestry(roots: Iterable[Value], stops: Callable[[Value], bool] | None = None) -> list[Value]:
    """The roots and all that they were computed from, the oldest first."""
    found = set(roots)
    waiting = list(found)
    while waiting:
        value = waiting.pop()
        for parent in () if stops and stops(value) else value.parents:
            if parent not in found:
                found.add(parent)
                waiting.append(parent)
    return sorted(found, key=lambda value: value.number)


def computes(value: Value) -> bool:
    """Whether its step does more than copy, or repeat one number."""
    is_constant = value.step is None or value.step.name in ("full", "scalar_tensor", "fill")
    return not is_constant and value.original() is None
