"""Runs a tape again, with every float in f64."""

import ctypes
import math
from typing import Any

import torch

from assay.checking.tape import Operation, Place, Tape, is_real, mapped, tensors_in, whole_storage
from assay.libraries.pytorch import has_f64

CPU = torch.device("cpu")
LARGE = 1 << 20
# These can put their result where an operand of its shape was.
IN_PLACE = frozenset(("add", "sub", "mul", "div", "neg", "exp", "pow"))
COPIES = frozenset(("_to_copy", "clone"))


def is_spent(operation: Operation, place: Place) -> bool:
    """Whether that operand is large, and its memory is the operation's to overwrite."""
    return (
        math.prod(place.shape) >= LARGE
        and place.storage in operation.frees
        and is_real(place.dtype)
        and not place.is_negated
        and not operation.written
        and sum(each.storage == place.storage for each in operation.operands) == 1
    )


def is_quantised(tape: Tape) -> bool:
    return any(y.dtype.itemsize == 1 for y in tape.results)


def sample_dtype(tape: Tape) -> torch.dtype:
    """Samples of large results in 16 bits are worked out in f32, whose errors are then real."""
    is_narrow = (
        any(math.prod(y.shape) >= LARGE for y in tape.results)
        and all(not y.is_inexact or y.dtype.itemsize == 2 or not y.shape for y in tape.results)
        and not is_quantised(tape)
        and all(not dtype.is_complex and dtype != torch.float64 for dtype in tape.dtypes.values())
    )
    return torch.float32 if is_narrow else torch.float64


class Replay:
    """One run of a tape. A subclass disturbs it."""

    def __init__(self, tape: Tape, real: torch.dtype = torch.float64) -> None:
        self.tape, self.real = tape, real
        self.live: dict[int, torch.Tensor] = {}
        devices = {x.device for x in tape.constants.values()}
        self.is_on_host = not all(map(has_f64, devices))
        # The operators that have no f64 form.
        self.native: set[str] = set()

    def constant(self, x: torch.Tensor, storage: int) -> torch.Tensor:
        return x

    def operand(self, step: int, x: torch.Tensor, place: Place) -> torch.Tensor:
        return x

    def result(self, step: int, y: torch.Tensor, place: Place) -> torch.Tensor:
        return y

    def reads_back(self, place: Place) -> bool:
        """Whether `result` looks at that operand."""
        return False

    def room_in(self, operation: Operation) -> Place | None:
        """An operand that lies as the result does, and that nothing reads afterwards."""
        made = operation.results[0]
        if math.prod(made.shape) < LARGE:
            return None
        if not is_real(made.dtype) or made.dtype.itemsize == 1 or len(operation.arguments) > 2:
            return None
        for place in operation.operands:
            lies_alike = place[2:] == made[2:] and place in operation.arguments
            if lies_alike and is_spent(operation, place) and not self.reads_back(place):
                return place
        return None

    def wide(self, dtype: torch.dtype) -> torch.dtype:
        return torch.complex128 if dtype.is_complex else self.real if is_real(dtype) else dtype

    def widened(self, x: torch.Tensor) -> torch.Tensor:
        return (x.cpu() if self.is_on_host else x).to(self.wide(x.dtype), copy=True)

    def view(self, place: Place) -> torch.Tensor:
        if place.storage not in self.live:
            x = self.widened(self.tape.constants[place.storage])
            self.live[place.storage] = self.constant(x, place.storage) if is_real(x.dtype) else x
        x, native = self.live[place.storage], self.tape.dtypes[place.storage]
        if native != place.dtype:
            is_paired = native.is_complex or place.dtype.is_complex
            x, wide = whole_storage(x), self.wide(place.dtype)
            x = x.view(wide) if is_paired else x.to(native).view(place.dtype).to(wide)
        x = x.as_strided(place.shape, place.strides, place.offset)
        x = x.conj() if place.is_conjugate else x
        return torch._neg_view(x) if place.is_negated else x

    def finished(self, step: int, y: torch.Tensor, place: Place) -> torch.Tensor:
        """A cast to 8 bits is part of the formula, and no mere rounding."""
        if not place.is_inexact:
            return y
        y = y.to(place.dtype) if place.dtype.itemsize == 1 else y
        wide = self.wide(place.dtype)
        return self.result(step, y if y.dtype == wide else y.to(wide), place)

    def apply(self, step: int, operation: Operation, is_native: bool) -> Any:
        def read(value: Any) -> Any:
            if isinstance(value, torch.dtype):
                return value if is_native else self.wide(value)
            if isinstance(value, torch.device):
                return CPU if self.is_on_host else value
            x = self.view(value)
            if value.is_inexact and value not in operation.written:
                x = self.operand(step, x, value)
            return x.to(value.dtype) if is_native else x

        kinds = (Place, torch.dtype, torch.device)
        arguments = mapped(operation.arguments, kinds, read)
        if not operation.drawn:
            keywords = {
                name: mapped(value, kinds, read) for name, value in operation.keywords.items()
            }
            may_reuse = not is_native and (operation.name in IN_PLACE or operation.name in COPIES)
            if not may_reuse or (room := self.room_in(operation)) is None:
                return operation.function(*arguments, **keywords)
            x = arguments[operation.arguments.index(room)]
            if operation.name in IN_PLACE:
                return getattr(torch, operation.name)(*arguments, **keywords, out=x)
            return x.to(keywords.get("device", x.device))
        drawn = [self.widened(y) for y in operation.drawn]
        if operation.name == "native_dropout":
            x, rate, is_training = arguments
            return x * drawn[1] / (1 - rate if is_training is not False and rate < 1 else 1), drawn[
                1
            ]
        return [
            self.view(place).copy_(y) for place, y in zip(operation.written, drawn, strict=False)
        ] or drawn

    def perform(self, step: int, operation: Operation) -> None:
        try:
            made = self.apply(step, operation, False)
        except (RuntimeError, ValueError):
            if operation.written or all(
                place.dtype.itemsize > 2 for place in operation.operands if place.is_inexact
            ):
                raise
            made = self.apply(step, operation, True)
            self.native.add(operation.name)
        for place, y in zip(operation.fresh, tensors_in(made), strict=True):
            if place is None:
                continue
            if y.shape != place.shape:
                raise ValueError("rounding changes a shape inside the reference")
            y = self.finished(step, y, place)
            if (y.stride(), y.storage_offset()) != (place.strides, place.offset) or y.is_conj():
                span = 1 + sum(
                    max(size - 1, 0) * step
                    for size, step in zip(place.shape, place.strides, strict=True)
                )
                y = (
                    y.new_zeros(place.offset + span)
                    .as_strided(place.shape, place.strides, place.offset)
                    .copy_(y)
                )
            self.live[place.storage] = y
        for place in operation.written:
            x = self.view(place)
            if (y := self.finished(step, x, place)) is not x:
                x.copy_(y)
        for storage in operation.frees:
            self.live.pop(storage, None)

    def run(self) -> list[torch.Tensor]:
        # The C library keeps what the reference's own run has freed, and f64 fits in none of it.
        if any(x.numel() >= LARGE for x in self.tape.constants.values()):
            ctypes.CDLL(None).malloc_trim(0)
        usual = torch.get_default_dtype()
        torch.set_default_dtype(self.real)
        try:
            for step, operation in enumerate(self.tape.operations):
                self.perform(step, operation)
        finally:
            torch.set_default_dtype(usual)
        results = [self.view(place) for place in self.tape.results]
        self.live = {}
        return results
