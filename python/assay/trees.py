"""Nested tuples, lists, dicts and dataclasses, as leaves with the keys that lead to them."""

import copy
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

IsLeaf = Callable[[Any], bool]
Keys = tuple[Any, ...]


def parts_of(tree: Any) -> Iterable[tuple[Any, Any]] | None:
    if isinstance(tree, tuple | list):
        return enumerate(tree)
    if isinstance(tree, Mapping):
        return tree.items()
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        return [(each.name, getattr(tree, each.name)) for each in dataclasses.fields(tree)]
    return vars(tree).items() if isinstance(tree, SimpleNamespace) else None


def leaves(tree: Any, is_leaf: IsLeaf, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Whatever has no parts is a leaf too."""
    parts = None if is_leaf(tree) else parts_of(tree)
    if parts is None:
        yield keys, tree
    for key, part in parts or ():
        yield from leaves(part, is_leaf, (*keys, key))


def path_text(root: str, keys: Keys) -> str:
    """Such as `params['l1']['w']`."""
    return root + "".join([f"[{key!r}]" for key in keys])


def mapped(tree: Any, is_leaf: IsLeaf, change: Callable[[Any], Any]) -> Any:
    """A copy of the structure, in which what `is_leaf` takes is changed."""
    if is_leaf(tree):
        return change(tree)
    if (parts := parts_of(tree)) is None:
        return tree
    changed = {key: mapped(part, is_leaf, change) for key, part in parts}
    if isinstance(tree, tuple | list):
        values = list(changed.values())
        return type(tree)(*values) if hasattr(tree, "_fields") else type(tree)(values)
    if isinstance(tree, Mapping) and not isinstance(tree, dict):
        return changed
    result = copy.copy(tree)
    for key, part in changed.items():
        if isinstance(result, dict):
            result[key] = part
        else:
            object.__setattr__(result, key, part)
    return result


def part_at(tree: Any, keys: Keys) -> Any:
    """None if there is none."""
    for key in keys:
        tree = dict(parts_of(tree) or ()).get(key)
    return tree
