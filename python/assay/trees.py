"""Nested tuples, lists and dicts, as a list of leaves and a way back."""

import copy
from collections.abc import Callable, Iterator, Mapping
from typing import Any

IsLeaf = Callable[[Any], bool]


def leaves(tree: Any, path: str, is_leaf: IsLeaf) -> Iterator[tuple[str, Any]]:
    """Each leaf with its path, such as `params['l1']['w']`. Anything else is passed over."""
    if is_leaf(tree):
        yield path, tree
    elif isinstance(tree, Mapping):
        for key, part in tree.items():
            yield from leaves(part, f"{path}[{key!r}]", is_leaf)
    elif isinstance(tree, tuple | list):
        for index, part in enumerate(tree):
            yield from leaves(part, f"{path}[{index}]", is_leaf)


def rebuilt(tree: Any, replacements: Iterator[Any], is_leaf: IsLeaf) -> Any:
    """The same structure, with the next replacement at each leaf."""
    if is_leaf(tree):
        return next(replacements)
    if isinstance(tree, Mapping):
        result = copy.copy(tree) if isinstance(tree, dict) else {}
        result.update({key: rebuilt(part, replacements, is_leaf) for key, part in tree.items()})
        return result
    if isinstance(tree, tuple | list):
        parts = [rebuilt(part, replacements, is_leaf) for part in tree]
        return type(tree)(*parts) if hasattr(tree, "_fields") else type(tree)(parts)
    return tree


def aligned(tree: Any, other: Any, is_leaf: IsLeaf) -> Iterator[Any]:
    """What `other` has at each leaf of `tree`. None stands for a whole subtree."""
    if is_leaf(tree):
        yield other
    elif isinstance(tree, Mapping):
        for key, part in tree.items():
            yield from aligned(part, None if other is None else other.get(key), is_leaf)
    elif isinstance(tree, tuple | list):
        for index, part in enumerate(tree):
            yield from aligned(
                part, other[index] if other is not None and index < len(other) else None, is_leaf
            )
