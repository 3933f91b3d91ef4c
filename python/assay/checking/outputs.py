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
    # How many Nones come before it.
    gaps: int = 0


def label_of(tree: Any, keys: trees.Keys) -> str:
    """The keys that are no mere positions. Beside a None a position counts, as "[1]"."""
    names = []
    for key in keys:
        is_sequence = isinstance(tree, tuple | list)
        if not is_sequence or hasattr(tree, "_fields"):
            names.append(tree._fields[key] if is_sequence else str(key))
        elif any(part is None for part in tree):
            names.append(f"[{key}]")
        tree = tree[key] if is_sequence or isinstance(tree, Mapping) else getattr(tree, key)
    return ".".join(names)


def names_in(label: str) -> list[str]:
    return [part for part in label.split(".") if part and not part.startswith("[")]


def is_list_of_numbers(value: object) -> bool:
    if type(value) not in (list, tuple) or len(value) < 2:  # type: ignore[arg-type]
        return False
    kinds = set(map(type, value))  # type: ignore[call-overload]
    return len(kinds) == 1 and kinds.pop() in NUMBERS


def outputs_in(result: Any, library: Library, notes: list[str]) -> list[Output]:
    """What cannot be compared is named in the notes."""
    if library.is_array(result):
        return [Output("output", (), result, True)]
    found, gaps = [], 0
    for keys, leaf in trees.leaves(result, lambda x: library.is_array(x) or is_list_of_numbers(x)):
        if library.is_array(leaf):
            found.append(Output("output", keys, leaf, True, gaps=gaps))
        elif isinstance(leaf, str):
            text = np.frombuffer(leaf.encode(errors="replace"), "u1")
            found.append(Output("output", keys, text, False, gaps=gaps))
        elif (values := as_numbers(leaf)) is not None:
            found.append(Output("output", keys, values, False, gaps=gaps))
        elif leaf is None:
            gaps += 1
        else:
            path = trees.path_text("output", keys)
            notes.append(f"{path} was not compared: it is of the type {type(leaf).__name__}")
    return [each._replace(label=label_of(result, each.keys)) for each in found]


def root_name(place: trees.Keys, names: Sequence[str]) -> str:
    kind, root = place[:2]
    return names[root] if kind == 0 and root < len(names) else str(root)


def numbers_to_keep(before: Any, outputs: Sequence[Output]) -> dict[trees.Keys, Any]:
    """Those in the arguments' lists and dicts, where the reference puts no output."""
    put = {each.place for each in outputs}
    return {
        place: x
        for place, x in trees.leaves(before, is_hole)
        if len(place) > 2 and isinstance(x, NUMBERS) and x == x and place not in put
    }


def numbers_overwritten(
    before: Any, now: Mapping[trees.Keys, Any], names: Sequence[str], wanted: Sequence[Output]
) -> list[str]:
    """The paths of those that were changed or removed. `now` has the arguments' leaves."""
    return [
        trees.path_text(root_name(place, names), place[2:])
        for place, x in numbers_to_keep(before, wanted).items()
        if not (isinstance(now.get(place), (*NUMBERS, np.generic)) and now[place] == x)
    ]


def outputs_put(
    before: Any, after: Any, library: Library, names: Sequence[str], wanted: Sequence[Output] | None
) -> list[Output]:
    """The arrays and numbers that are new in the arguments' lists and dicts, or else those that
    stand where the `wanted` do."""
    old, found = dict(trees.leaves(before, library.is_array)), {}
    for place, x in trees.leaves(after, library.is_array):
        (kind, root, *keys), is_own = place, library.is_array(x)
        if keys and (is_own or isinstance(x, NUMBERS)):
            name = root_name(place, names)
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


def in_order_of(outputs: list[Output], wanted: Sequence[Output]) -> list[Output]:
    """A dict is compared by its keys. A tuple may stand for it, if its Nones lie alike."""
    own, labels = ([each.label for each in side] for side in (outputs, wanted))
    if own == labels or len(own) != len(labels):
        return outputs
    if sorted(own) == sorted(labels):
        queues = {label: iter([each for each in outputs if each.label == label]) for label in own}
        return [next(queues[label]) for label in labels]
    return [
        each._replace(label=right.label) if stands_for(each, right) else each
        for each, right in zip(outputs, wanted, strict=True)
    ]


def stands_for(output: Output, right: Output) -> bool:
    own, names = names_in(output.label), names_in(right.label)
    return output.gaps == right.gaps and (own == names or not own or not names)
