"""One node of a graph, as its translation sees it."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import helper

from assay.wire import CARRIERS

DTYPE_NAMES = {
    np.dtype(CARRIERS[name]): name for name in "bool u8 i8 i16 i32 i64 f16 f32 f64 c64 c128".split()
}


class Lacking(Exception):  # noqa: N818
    """Says what of a node assay has no operator for."""


def only_if(holds: Any, otherwise: str) -> None:
    if not holds:
        raise Lacking(otherwise)


def dtype_name(dtype: Any) -> str:
    only_if(dtype in DTYPE_NAMES, f"tensors of {dtype}")
    return DTYPE_NAMES[dtype]


class Word(str):
    """A name in a program: of a tensor, or of a dtype."""


def text_of(argument: Any) -> str:
    """In the case notation."""
    if isinstance(argument, np.ndarray | np.generic):
        return text_of(argument.tolist())
    if isinstance(argument, list | tuple | range):
        return f"[{', '.join(map(text_of, argument))}]"
    if isinstance(argument, Word):
        return argument
    return f'"{argument}"' if isinstance(argument, str) else repr(argument)


@dataclass
class Tensors:
    """What ONNX's own evaluator gave for each tensor, and what programs call it."""

    values: dict[str, Any] = field(default_factory=dict)
    words: dict[str, Word] = field(default_factory=dict)
    numbers: Iterator[int] = field(default_factory=itertools.count)

    def new_word(self) -> Word:
        return Word(f"t{next(self.numbers)}")

    def word(self, name: str) -> Word:
        if name not in self.words:
            self.words[name] = self.new_word()
        return self.words[name]


class Node:
    def __init__(self, proto: Any, opset: int, tensors: Tensors) -> None:
        self.proto, self.opset, self.tensors = proto, opset, tensors
        self.attributes = {each.name: helper.get_attribute_value(each) for each in proto.attribute}
        # The tensors that its steps read, and those steps.
        self.inputs: dict[Word, NDArray[Any]] = {}
        self.steps: list[tuple[list[Word], str]] = []

    def has(self, place: int) -> bool:
        return place < len(self.proto.input) and self.proto.input[place] != ""

    def value(self, place: int = 0) -> Any:
        return self.tensors.values[self.proto.input[place]]

    def shape(self, place: int = 0) -> list[int]:
        return list(self.value(place).shape)

    @property
    def rank(self) -> int:
        return len(self.shape())

    @property
    def result(self) -> Any:
        """ONNX's own, for its shape and dtype."""
        return self.tensors.values[self.proto.output[0]]

    @property
    def is_float(self) -> bool:
        return bool(self.value().dtype.kind == "f")

    def __getitem__(self, place: int) -> Word | None:
        """An input, as a step's argument."""
        if not self.has(place):
            return None
        only_if(isinstance(self.value(place), np.ndarray), "a sequence or an optional")
        word = self.tensors.word(self.proto.input[place])
        self.inputs[word] = self.value(place)
        return word

    def all(self) -> list[Word | None]:
        return [self[place] for place in range(len(self.proto.input))]

    def get(self, attribute: str, default: Any = None, place: int | None = None) -> Any:
        """An attribute. Later opsets pass some as the input at `place`."""
        if place is not None and self.has(place):
            return self.value(place).tolist()
        found = self.attributes.get(attribute, default)
        return found.decode() if isinstance(found, bytes) else found

    def axis(self, default: int) -> int:
        return int(self.get("axis", default)) % max(self.rank, 1)

    def constant(self, value: Any, dtype: Any = None) -> Word:
        word = self.tensors.new_word()
        self.inputs[word] = np.asarray(value, dtype or self.value().dtype)
        return word

    def positions(self, place: int, size: Any) -> Word:
        """Indices, of which the negative ones count from the end."""
        given = self.value(place)
        return self.constant(np.where(given < 0, given + size, given), np.int64)

    def steps_of(self, count: int, op: str, *arguments: Any, **options: Any) -> list[Word]:
        words = [*map(text_of, arguments), *(f"{k}={text_of(v)}" for k, v in options.items())]
        results = [self.tensors.new_word() for _ in range(count)]
        self.steps.append((results, f"{op}({', '.join(words)})"))
        return results

    def step(self, op: str, *arguments: Any, **options: Any) -> Word:
        return self.steps_of(1, op, *arguments, **options)[0]

    def cast(self, x: Any, dtype: Any) -> Word:
        return self.step("to", x, Word(dtype_name(dtype)))

    def reshaped(self, x: Any, shape: Sequence[int] | None = None) -> Word:
        return self.step("reshape", x, self.result.shape if shape is None else shape)


Translation = Callable[[Node], Word | Sequence[Word]]
