"""All that a function returns, as a list of arrays and numbers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from assay import trees
from assay.library import Library

NUMBERS = (bool, int, float, complex)


class Output(NamedTuple):
    # "output", or the argument that it was put into.
    root: str
    keys: trees.Keys
    # One of the library's arrays, or else one of NumPy's that stands for Python's values.
    value: Any
    is_own: bool

    @property
    def label(self) -> str:
        """The keys that are names. Outputs are matched by these, and else by their order."""
        return ".".join([key for key in self.keys if isinstance(key, str)])


def is_list_of_numbers(value: object) -> bool:
    if type(value) not in (list, tuple) or len(value) < 2:  # type: ignore[arg-type]
        return False
    kinds = set(map(type, value))  # type: ignore[call-overload]
    return len(kinds) == 1 and kinds.pop() in NUMBERS


def outputs_in(result: Any, library: Library, notes: list[str]) -> list[Output]:
    """What cannot be compared is named in the notes."""
    if library.is_array(result):
        return [Output("output", (), result, True)]
    found = []
    for keys, leaf in trees.leaves(result, lambda x: library.is_array(x) or is_list_of_numbers(x)):
        if library.is_array(leaf):
            found.append(Output("output", keys, leaf, True))
        elif isinstance(leaf, str):
            found.append(
                Output("output", keys, np.frombuffer(leaf.encode(errors="replace"), "u1"), False)
            )
        elif (values := as_numbers(leaf)) is not None:
            found.append(Output("output", keys, values, False))
        elif leaf is not None:
            path = trees.path_text("output", keys)
            notes.append(f"{path} was not compared: it is of the type {type(leaf).__name__}")
    return found


def as_numbers(value: object) -> Any:
    if not isinstance(value, (*NUMBERS, list, tuple, np.ndarray, np.generic)):
        return None
    array = np.asarray(value)
    return array if array.dtype.kind in "biufc" else None


def in_order_of(outputs: list[Output], labels: Sequence[str]) -> list[Output]:
    """A dict is compared by its keys."""
    own = [each.label for each in outputs]
    if own == labels or sorted(own) != sorted(labels):
        return outputs
    queues = {label: iter([each for each in outputs if each.label == label]) for label in labels}
    return [next(queues[label]) for label in labels]
