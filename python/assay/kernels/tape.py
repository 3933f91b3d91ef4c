"""Records the operators that a PyTorch function calls, and runs them again in f64.

A tensor is known by its storage, so views need no record and writes in place need no rule."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._python_dispatch import TorchDispatchMode

from assay.kernels.problem import NotJudged

# What one operator costs, beside one for each element.
COST_OF_A_CALL = 8000
BYTES = (torch.float8_e4m3fn, torch.float8_e5m2)


class Place(NamedTuple):
    storage: int
    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    is_conjugate: bool
    is_negated: bool

    @property
    def is_inexact(self) -> bool:
        return bool(self.dtype.is_floating_point or self.dtype.is_complex)


@dataclass
class Operation:
    function: Any
    # With a Place for each tensor.
    arguments: Any
    keywords: dict[str, Any]
    operands: list[Place]
    # For each tensor that it returns: its place if its storage is new, and else None.
    fresh: list[Place | None]
    written: list[Place]
    # The storages that nothing reads after it.
    frees: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name: str = self.function.overloadpacket.__name__.removesuffix("_")
        self.results = [place for place in self.fresh if place] + self.written


def wide(dtype: torch.dtype) -> torch.dtype:
    return (
        torch.complex128
        if dtype.is_complex
        else torch.float64
        if dtype.is_floating_point
        else dtype
    )


def mapped(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, kind):
        return change(value)
    if type(value) in (list, tuple):
        return [mapped(each, kind, change) for each in value]
    return wide(value) if isinstance(value, torch.dtype) else value


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from tensors_in(each)


def whole_storage(x: torch.Tensor) -> torch.Tensor:
    return torch.empty(0, dtype=x.dtype, device=x.device).set_(x.untyped_storage())


class Tape(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise its first use imports the compiler, which takes seconds."""
        return False

    def __init__(self, most_elements: float) -> None:
        super().__init__()
        self.most_elements = most_elements
        self.operations: list[Operation] = []
        # The storages that no operation made, as they were at first.
        self.constants: dict[int, torch.Tensor] = {}
        # The weak reference keeps an address from being used again.
        self.known: dict[int, StorageWeakRef] = {}
        self.dtypes: dict[int, torch.dtype] = {}
        self.results: list[Place] = []
        # False once a value has left the tensors, or a tensor has no plain storage.
        self.is_whole = True
        self.work = 0

    def place_of(self, x: torch.Tensor, is_made: bool = False) -> Place:
        storage = x.untyped_storage()
        key = storage._cdata
        if key not in self.known:
            self.known[key], self.dtypes[key] = StorageWeakRef(storage), x.dtype
            if not is_made:
                self.constants[key] = whole_storage(x)
        return Place(
            key, x.dtype, tuple(x.shape), x.stride(), x.storage_offset(), x.is_conj(), x.is_neg()
        )

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if not self.is_whole or function.is_view or torch.Tag.inplace_view in function.tags:
            return function(*args, **kwargs)
        operands = list(tensors_in([args, list(kwargs.values())]))
        # A custom operator may hide anything, and f64 may be more than it takes.
        if function.namespace != "aten" or not all(map(is_plain, operands)):
            self.is_whole = False
            return function(*args, **kwargs)
        targets = targets_of(function, args, kwargs)
        for x in targets:
            key = self.place_of(x).storage
            if key in self.constants and self.constants[key].untyped_storage()._cdata == key:
                self.constants[key] = self.constants[key].clone()
        result = function(*args, **kwargs)
        self.record(function, args, kwargs, operands, targets, result)
        return result

    def record(
        self,
        function: Any,
        args: Any,
        kwargs: Any,
        operands: list[torch.Tensor],
        targets: list[torch.Tensor],
        result: Any,
    ) -> None:
        made = list(tensors_in(result))
        if isinstance(result, float | complex) or not all(map(is_plain, made)):
            self.is_whole = False
            return
        places = {id(x): self.place_of(x) for x in operands}
        fresh = [
            None if y.untyped_storage()._cdata in self.known else self.place_of(y, True)
            for y in made
        ]
        elements = max((x.numel() for x in made + operands), default=0)
        if elements > self.most_elements:
            raise NotJudged("a tensor inside the reference is too large")
        self.work += COST_OF_A_CALL + elements

        def replaced(value: Any) -> Any:
            return mapped(value, torch.Tensor, lambda x: places[id(x)])

        keywords = {name: replaced(value) for name, value in kwargs.items()}
        written = [places[id(x)] for x in targets]
        self.operations.append(
            Operation(
                function,
                replaced(args),
                keywords,
                [places[id(x)] for x in operands],
                fresh,
                written,
            )
        )

    def close(self, results: Sequence[Any]) -> None:
        """Keeps the operations that the results need."""
        self.is_whole &= all(isinstance(y, torch.Tensor) and is_plain(y) for y in results)
        if not self.is_whole:
            return
        self.results = [self.place_of(y) for y in results]
        needed, kept = {place.storage for place in self.results}, []
        for operation in reversed(self.operations):
            if any(place.storage in needed for place in operation.results):
                touched = {place.storage for place in operation.operands + operation.results}
                operation.frees = list(touched - needed)
                needed |= touched
                kept.append(operation)
        self.operations = kept[::-1]
        self.constants = {key: x for key, x in self.constants.items() if key in needed}


def is_plain(x: torch.Tensor) -> bool:
    is_dense = x.layout == torch.strided and not x.is_nested and not x.is_quantized
    return type(x) in (torch.Tensor, torch.nn.Parameter) and is_dense and not x._is_zerotensor()


def targets_of(function: Any, args: Any, kwargs: Any) -> list[torch.Tensor]:
    """Batch normalisation writes its statistics, though its schema does not say so."""
    if function is torch.ops.aten.native_batch_norm.default and args[5]:
        return list(tensors_in(args[3:5]))
    if not function._schema.is_mutable:
        return []
    given = [
        args[place] if place < len(args) else kwargs.get(each.name)
        for place, each in enumerate(function._schema.arguments)
        if each.alias_info and each.alias_info.is_write
    ]
    return list(tensors_in(given))


class Replay:
    """One run of a tape. A subclass disturbs it."""

    def __init__(self, tape: Tape) -> None:
        self.tape = tape
        self.live: dict[int, torch.Tensor] = {}

    def constant(self, x: torch.Tensor, native: torch.dtype) -> torch.Tensor:
        return x

    def operand(self, step: int, x: torch.Tensor, place: Place) -> torch.Tensor:
        return x

    def result(self, step: int, y: torch.Tensor, place: Place) -> torch.Tensor:
        return y

    def view(self, place: Place) -> torch.Tensor:
        if place.storage not in self.live:
            x = self.tape.constants[place.storage]
            self.live[place.storage] = self.constant(x.to(wide(x.dtype), copy=True), x.dtype)
        x, native = self.live[place.storage], self.tape.dtypes[place.storage]
        if native != place.dtype:
            is_paired = native.is_complex or place.dtype.is_complex
            x = whole_storage(x)
            x = (
                x.view(wide(place.dtype))
                if is_paired
                else x.to(native).view(place.dtype).to(wide(place.dtype))
            )
        x = x.as_strided(place.shape, place.strides, place.offset)
        x = x.conj() if place.is_conjugate else x
        return torch._neg_view(x) if place.is_negated else x

    def finished(self, step: int, y: torch.Tensor, place: Place) -> torch.Tensor:
        """A cast to 8 bits is part of the formula, and no mere rounding."""
        y = y.to(place.dtype).double() if place.dtype in BYTES else y.to(wide(place.dtype))
        return self.result(step, y, place) if place.is_inexact else y

    def perform(self, step: int, operation: Operation) -> None:
        def read(place: Place) -> torch.Tensor:
            x = self.view(place)
            return (
                x
                if place in operation.written or not place.is_inexact
                else self.operand(step, x, place)
            )

        keywords = {name: mapped(value, Place, read) for name, value in operation.keywords.items()}
        made = tensors_in(operation.function(*mapped(operation.arguments, Place, read), **keywords))
        for place, y in zip(operation.fresh, made, strict=True):
            if place is None:
                continue
            if tuple(y.shape) != place.shape:
                raise NotJudged("rounding changes a shape inside the reference")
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
        usual = torch.get_default_dtype()
        torch.set_default_dtype(torch.float64)
        try:
            for step, operation in enumerate(self.tape.operations):
                self.perform(step, operation)
        finally:
            torch.set_default_dtype(usual)
        results = [self.view(place) for place in self.tape.results]
        self.live = {}
        return results
