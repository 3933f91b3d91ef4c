"""What the watch knows of a value besides its lanes.

A handle gets three attributes. `origin` has the regions that a pointer may be of, and `inside` the
mask of a block pointer. `marks` is None for nearly every value, so most operations cost only a look
at that.
"""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from assay.triton.hazards import Line, kernel_lines


class Recipe(NamedTuple):
    operation: Callable[..., Any]
    operands: tuple[Any, ...]
    # The longest chain of recipes that ends in it.
    depth: int


@dataclass
class Marks:
    # For each lane, 0 or the number of the load that left it undefined.
    undefined: Any = None
    # For each lane, what 32-bit arithmetic has lost of its true value.
    lost: Any = None
    # Where that began. It stays where the true value is no longer known, as after a remainder.
    wrapped_at: tuple[Line, ...] = ()
    # The releases that the atomics which it came from have read.
    releases: frozenset[Any] = frozenset()
    # How it was worked out from undefined integers.
    recipe: Recipe | None = None


UNMARKED = Marks()


def marks_of(x: Any) -> Marks:
    return getattr(x, "marks", None) or UNMARKED


def marked(result: Any, sources: Iterable[Any], undefined: Any = None, lost: Any = None) -> Any:
    marks = [each for each in map(marks_of, sources) if each is not UNMARKED]
    undefined, lost = (
        np.broadcast_to(x, result.data.shape) if x is not None and x.any() else None
        for x in (undefined, lost)
    )
    releases = frozenset().union(*(each.releases for each in marks))
    wrapped_at = next((each.wrapped_at for each in marks if each.wrapped_at), ())
    if lost is not None:
        wrapped_at = wrapped_at or kernel_lines()
    elif result.data.dtype.kind != "i" and not result.dtype.scalar.is_ptr():
        wrapped_at = ()
    if undefined is not None or wrapped_at or releases:
        result.marks = Marks(undefined, lost, wrapped_at, releases)
    return result


def undefined_in(*xs: Any) -> Any:
    found = [marks.undefined for marks in map(marks_of, xs) if marks.undefined is not None]
    return functools.reduce(np.maximum, found) if found else None


def lanes_of(x: Any, field: str) -> Any:
    found = getattr(marks_of(x), field)
    return np.zeros(x.data.shape, np.int64) if found is None else found


def width_of(pointers: Any) -> int:
    return max(int(pointers.get_element_ty().primitive_bitwidth) // 8, 1)
