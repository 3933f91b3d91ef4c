"""The tape of the operators between a test's inputs and one of its values."""

import math
from collections.abc import Callable
from typing import Any

import torch

from assay.checking.tape import Operation, Place, Tape, is_real, mapped
from assay.suite.operands import NotJudged, Operand
from assay.suite.values import Origin, Step, Value, ancestry, clock
from assay.wire import dense_strides


def holds_all_of(wide: torch.dtype, narrow: torch.dtype) -> bool:
    return bool(is_real(wide) and not narrow.is_complex and wide.itemsize > narrow.itemsize)


def unwidened(operand: Operand) -> tuple[Value, Place]:
    """What `.float()` was called on, if the operand is all of that."""
    value, place = operand.value, operand.place
    while (source := value.original()) and (step := value.step) and step.fresh == [place]:
        if source.dtype != value.dtype and not holds_all_of(value.dtype, source.dtype):
            break
        value, place = source, step.operands[-1]
    return value, place


def span_of(place: Place) -> int:
    steps = zip(place.shape, place.strides, strict=True)
    return place.offset + 1 + sum(max(size - 1, 0) * step for size, step in steps)


class Taping:
    """On a tape a storage keeps its key when it is written. Here each value has its own number."""

    def __init__(
        self,
        operand: Operand,
        is_input: Callable[[Value], bool],
        narrowed: Callable[[Value], torch.dtype | None] = lambda _: None,
    ) -> None:
        root, place = unwidened(operand)
        values = ancestry([root], is_input)
        self.inputs = {each.number: each for each in values if is_input(each)}
        self.narrowed, self.tape = narrowed, Tape(math.inf, [])
        self.keys: dict[int, int] = {}
        self.derived: set[int] = set()
        self.cotangents = {each.number for each in values if each.is_cotangent}
        # Of the inputs, as the kernel got them.
        self.dtypes: set[torch.dtype] = set()
        steps = {each.step for each in values if each.step and each.number not in self.inputs}
        self.steps = sorted(steps, key=lambda step: step.number)
        for step in self.steps:
            self.add(step)
        self.result = self.placed(place)

    def constant(self, value: Value, place: Place) -> int:
        tape, key = self.tape, value.number
        if value.origin is Origin.BLANK:
            size = max(value.size // place.dtype.itemsize, span_of(place))
            tape.constants[key] = torch.zeros(size, dtype=place.dtype, device=tape.device)
            tape.dtypes[key] = place.dtype
            return key
        if (x := value.elements(value.dtype)) is None:
            raise NotJudged("an input was not kept")
        tape.constants[key], tape.dtypes[key] = x, value.dtype
        tape.device = tape.device if x.is_cpu else x.device
        whole = Place(key, value.dtype, (x.numel(),), (1,), 0, False, False)
        tape.arguments.append(whole)
        if (narrow := self.narrowed(value)) is not None:
            self.dtypes.add(narrow)
            return self.cast(self.cast(whole, narrow), value.dtype).storage
        self.dtypes.add(value.dtype)
        return key

    def cast(self, place: Place, dtype: torch.dtype) -> Place:
        strides = tuple(dense_strides(place.shape))
        made = Place(next(clock), dtype, place.shape, strides, 0, False, False)
        self.tape.dtypes[made.storage] = dtype
        function = torch.ops.aten._to_copy.default
        self.tape.operations.append(
            Operation(function, [place], {"dtype": dtype}, [place], [made], [])
        )
        return made

    def placed(self, place: Place) -> Place:
        number = place.storage
        if number not in self.keys:
            self.keys[number] = self.constant(self.inputs[number], place)
        key = self.keys[number]
        return place if key == number else place._replace(storage=key)

    def made(self, place: Place) -> Place:
        """One of a step's results may be an input, while another is needed."""
        if place.storage in self.inputs:
            place = place._replace(storage=next(clock))
        self.keys[place.storage], self.tape.dtypes[place.storage] = place.storage, place.dtype
        return place

    def add(self, step: Step) -> None:
        def placed(value: Any) -> Any:
            return mapped(value, Place, self.placed)

        operation = Operation(
            step.function,
            placed(step.arguments),
            {name: placed(each) for name, each in step.keywords.items()},
            placed(step.operands),
            [place and self.made(place) for place in step.fresh],
            placed(step.written),
            step.drawn,
        )
        self.tape.operations.append(operation)
        for earlier, later in step.successors.items():
            if later not in self.inputs:
                self.keys[later] = self.keys[earlier]
        seeds = {
            self.keys[each.storage] for each in step.operands if each.storage in self.cotangents
        }
        if step.is_backward:
            self.tape.directions |= seeds
        if (step.is_backward and seeds) or any(
            x.storage in self.derived for x in operation.operands
        ):
            self.derived.update(place.storage for place in operation.results)

    def closed(self, dtype: torch.dtype) -> Tape:
        """As if the reference ended with a cast to the kernel's dtype."""
        result, tape = self.result, self.tape
        if is_real(dtype) and result.is_inexact and 1 < dtype.itemsize < result.dtype.itemsize:
            result = self.cast(result, dtype)
            if self.result.storage in self.derived:
                self.derived.add(result.storage)
        tape.results = [result]
        tape.keep_what_is_needed()
        tape.derived = self.derived | tape.directions
        return tape

    @property
    def quantises(self) -> bool:
        """Whether it turns floats into codes."""
        return any(
            each.name == "round" or (y.dtype.itemsize == 1 and y.dtype != torch.bool)
            for each in self.tape.operations
            if any(x.is_inexact and x.dtype.itemsize > 1 for x in each.operands)
            for y in each.results
        )

    @property
    def is_derivative(self) -> bool:
        return self.result.storage in self.derived and self.result.is_inexact

    @property
    def has_equal_terms(self) -> bool:
        starts = [
            x[:64] for x in self.tape.constants.values() if is_real(x.dtype) and x.itemsize > 1
        ]
        return any(len(x) > 0 and x[0] != 0 and bool((x == x[0]).all()) for x in starts)
