"""One node of a graph, as its translation sees it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import helper

from assay.models.terms import Term, carried, is_float, known, only_if

# A reading that is not the node's definition. What only it admits is a fragile finding.
CANCELS = "a formula whose terms cancel had been used"


class Node:
    def __init__(
        self,
        proto: Any,
        opset: int,
        operands: Sequence[Any],
        show: Callable[[int], Sequence[Any]],
        reading: str = "",
        hidden: Mapping[str, Term] | None = None,
    ) -> None:
        """`show(count)` gives the node's first outputs as they were computed, even those that the
        model leaves out. `hidden` has the operands that earlier steps of one program give."""
        self.proto, self.opset, self.operands, self.show = proto, opset, operands, show
        self.reading, self.hidden = reading, hidden or {}
        self.attributes = {each.name: helper.get_attribute_value(each) for each in proto.attribute}
        self.readings: dict[str, None] = {}
        # By output: the elements that the specification leaves open.
        self.open: dict[int, Any] = {}

    def reads(self, reading: str) -> bool:
        """Whether to read the node in this other way, which is tried where the first fails."""
        self.readings[reading] = None
        return reading == self.reading

    def has(self, place: int) -> bool:
        return place < len(self.proto.input) and self.proto.input[place] != ""

    def gives(self, place: int) -> bool:
        return place < len(self.proto.output) and self.proto.output[place] != ""

    def value(self, place: int = 0, default: Any = None) -> Any:
        return self.operands[place] if self.has(place) else default

    def shape(self, place: int = 0) -> list[int]:
        return list(self.value(place).shape)

    @property
    def rank(self) -> int:
        return len(self.shape())

    @property
    def dtype(self) -> Any:
        return carried(self.value()).dtype

    @property
    def is_float(self) -> bool:
        return is_float(self.value())

    def __getitem__(self, place: int) -> Any:
        """An input as a term, or None."""
        if not self.has(place):
            return None
        value = carried(self.value(place))
        is_whole = self.value(place).dtype != np.uint64 or value.min(initial=0) >= 0
        only_if(is_whole, "integers past 2^63")
        return self.hidden.get(self.proto.input[place]) or known(value)

    def all(self) -> list[Any]:
        return [self[place] for place in range(len(self.proto.input))]

    def get(self, attribute: str, default: Any = None, place: int | None = None) -> Any:
        """An attribute. Later opsets pass some as the input at `place`."""
        if place is not None and self.has(place):
            return self.value(place).tolist()
        found = self.attributes.get(attribute, default)
        if isinstance(found, float):
            return float(np.float32(found))
        return found.decode() if isinstance(found, bytes) else found

    def axis(self, default: int) -> int:
        return int(self.get("axis", default)) % max(self.rank, 1)

    def dtype_in(self, attribute: str, default: Any) -> Any:
        code = self.get(attribute, 0)
        return np.dtype(helper.tensor_dtype_to_np_dtype(code) if code else default)

    def constant(self, value: Any) -> Term:
        return known(value, self.dtype)

    def positions(self, place: int, size: Any) -> Term:
        """Indices, of which the negative ones count from the end."""
        given = self.value(place)
        return known(np.where(given < 0, given + size, given), np.int64)


# It gives a term for each output. An output that is a sequence has a list of them.
Translation = Callable[[Node], Term | Sequence[Any]]
