"""All that a function returns, as a list of arrays and numbers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from assay import trees
from assay.checking.target import is_hole
from assay.library import Library

NUMBERS = (bool, int, float, complex)


class Output(NamedTuple):
    # "output", or the argument that it was put into.
    root: str
    keys: trees.Keys
    # One of the library's arrays, or else one of NumPy's that stands for Python's values.
    value: Any
    is_own: bool
    # Outputs are matched by this, and else by their order.
    label: str = ""
    # If it was put into an argument, the keys that lead to it from all of them.
    place: trees.Keys = ()


def label_of(tree: Any, keys: trees.Keys) -> str:
    """The keys that are no mere positions."""
    names = []
    for key in keys:
        is_sequence = isinstance(tree, tuple | list)
        names += [] if is_sequence else [str(key)]
        tree = tree[key] if is_sequence or isinstance(tree, Mapping) else getattr(tree, key)
    return ".".join(names)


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
    return [each._replace(label=label_of(result, each.keys)) for each in found]


def outputs_put(
    before: Any, after: Any, library: Library, names: Sequence[str], wanted: Sequence[Output] | None
) -> list[Output]:
    """The arrays and numbers that are new in the arguments' lists and dicts, or else those that
    stand where the `wanted` do."""
    old, found = dict(trees.leaves(before, library.is_array)), {}
    for place, x in trees.leaves(after, library.is_array):
        (kind, root, *keys), is_own = place, library.is_array(x)
        if keys and (is_own or isinstance(x, NUMBERS)):
            name = names[root] if kind == 0 and root < len(names) else str(root)
            label = label_of(after[kind][root], tuple(keys))
            value = x if is_own else np.asarray(x)
            found[place] = Output(name, tuple(keys), value, is_own, label, place), x
    if wanted is not None:
        return [found[each.place][0] for each in wanted if each.place in found]
    return [
        output
        for place, (output, x) in found.items()
        if not is_hole(old.get(place)) and x is not old.get(place)
    ]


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
