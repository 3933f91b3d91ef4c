"""Works a value out again with other numbers in the undefined integers that it came from.

Undefined lanes hold zeros while a program runs. This shows whether an address stays in its tensor
whatever they hold, as `TABLE + (code & 15)` does, and whether a float stays finite.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from triton.runtime.interpreter import TensorHandle

from assay.triton.marks import Recipe, marks_of
from assay.triton.mends.arithmetic import values_of

# A loop must not keep all its turns alive. Past this depth, an integer may hold anything again.
DEEPEST = 48
JUNKS = ("least", "most", "all ones")


def is_from_integers(x: Any) -> bool:
    return marks_of(x).recipe is not None or not x.dtype.scalar.is_floating()


def note_recipe(result: Any, operation: Callable[..., Any], operands: tuple[Any, ...]) -> Any:
    sources = [x for x in operands if marks_of(x).undefined is not None]
    if marks_of(result).undefined is not None and all(map(is_from_integers, sources)):
        depth = 1 + max((x.marks.recipe.depth for x in sources if x.marks.recipe), default=0)
        result.marks.recipe = Recipe(operation, operands, depth) if depth <= DEEPEST else None
    return result


def number(junk: str, dtype: Any) -> Any:
    if dtype.kind == "b":
        return junk != "least"
    limits = np.iinfo(dtype)
    return {"least": dtype.type(limits.min), "most": dtype.type(limits.max)}.get(
        junk, ~dtype.type()
    )


def with_junk(junk: str, *xs: Any) -> list[Any]:
    """Each of `xs` is from integers."""
    known: dict[int, Any] = {}

    def again(x: Any) -> Any:
        if (marks := marks_of(x)).undefined is None:
            return x
        if id(x) not in known:
            if marks.recipe is None:
                data = np.where(marks.undefined, number(junk, x.data.dtype), x.data)
            else:
                data = marks.recipe.operation(*map(again, marks.recipe.operands)).data
            known[id(x)] = TensorHandle(data, x.dtype)
            known[id(x)].origin = x.origin
        return known[id(x)]

    return [again(x) for x in xs]


def stays_finite(x: Any) -> bool:
    """Then a zero drops its undefined lanes from a product."""
    if not x.dtype.scalar.is_floating():
        return True
    return is_from_integers(x) and all(
        np.isfinite(values_of(*with_junk(junk, x)))[marks_of(x).undefined > 0].all()
        for junk in JUNKS
    )
