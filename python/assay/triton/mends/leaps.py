"""Where a hollow call leaves out the middle of a loop, this moves its running integers on.

One is running if the loop sets it only by `x += step`, in every turn, and its first two steps are
equal. So a counter that some turn resets is left alone.
"""

import ast
import sys
from typing import Any

import numpy as np
import triton.language as tl

from . import language
from .patches import Patches

TURNS_AT_EACH_END = 2


def is_integer(x: Any) -> bool:
    return isinstance(x, tl.tensor) and x.dtype.is_int()


def numbers(x: Any) -> Any:
    return np.asarray(x.handle.data if isinstance(x, tl.tensor) else getattr(x, "value", x))


class Leap:
    """Of one run of a loop. It is told where each turn begins, and leaps as the third does."""

    def __init__(self) -> None:
        self.places: list[list[Any]] = []
        self.values: dict[str, list[Any]] = {}
        self.skipped = 0

    def count(self, counter: Any) -> None:
        """A `for` loop has leapt by itself."""
        self.places.append([numbers(counter).item()] if is_integer(counter) else [])
        self.skipped = 0
        for first, second, third in self.three_places():
            self.skipped = (third - second) // (second - first) - 1

    def compare(self, *sides: tuple[Any, Any]) -> None:
        """A `while` loop goes on at least until the sides of some comparison meet."""
        self.places.append([numbers(x).item() - numbers(y).item() for x, y in sides])
        left = [
            int(third // (first - second))
            for first, second, third in self.three_places()
            if first - second == second - third != 0
        ]
        self.skipped = min((x for x in left if x >= 0), default=0) - TURNS_AT_EACH_END

    def three_places(self) -> Any:
        return zip(*self.places, strict=True) if len(self.places) == 3 else ()

    def moved(self, name: str, x: Any) -> Any:
        seen = self.values.setdefault(name, [])
        seen += [x][: 3 - len(seen)]
        if self.skipped <= 0 or not all(map(is_integer, seen)):
            return x
        first, second, third = (each.to(tl.int64) for each in seen)
        if (numbers(second - first) != numbers(third - second)).any():
            return x
        return (third + (third - second) * self.skipped).to(x.dtype)


def stepped_by(statement: ast.stmt) -> str | None:
    match statement:
        case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub()):
            return name
        case ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(same), ast.Add() | ast.Sub())):
            return name if name == same else None
    return None


def names_in(node: ast.AST, context: type) -> list[str]:
    return [x.id for x in ast.walk(node) if isinstance(x, ast.Name) and isinstance(x.ctx, context)]


def sides_of(test: ast.expr) -> list[str] | None:
    """None unless it is made of comparisons that touch no memory."""
    match test:
        case ast.BoolOp(ast.And()) | ast.BinOp(_, ast.BitAnd()):
            parts = test.values if isinstance(test, ast.BoolOp) else [test.left, test.right]
            sides: list[Any] = [sides_of(each) for each in parts]
            return None if None in sides else sum(sides, [])
        case ast.Compare(left, [_], [right]):
            called = [ast.unparse(x.func) for x in ast.walk(test) if isinstance(x, ast.Call)]
            if all(each.endswith(("cdiv", "num_programs")) for each in called):
                return [f"({ast.unparse(left)}, {ast.unparse(right)})"]
    return None


def statement(source: str, beside: ast.stmt) -> ast.stmt:
    made = ast.parse(source).body[0]
    for each in ast.walk(made):
        ast.copy_location(each, beside)
    return made


class Leaper(ast.NodeTransformer):
    def visit_For(self, loop: ast.For | ast.While) -> Any:
        self.generic_visit(loop)
        own, set_ = f"_leap_{loop.lineno}", names_in(loop, ast.Store)
        running = {x: y for y in loop.body if (x := stepped_by(y)) and set_.count(x) == 1}
        if isinstance(loop, ast.For):
            told = isinstance(loop.target, ast.Name) and f"count({loop.target.id})"
        else:
            sides = sides_of(loop.test) or []
            is_steady = set(names_in(loop.test, ast.Load)) & set(set_) <= set(running)
            told = is_steady and bool(sides) and f"compare({', '.join(sides)})"
        if not running or not told:
            return loop
        moves = [statement(f"{x} = {own}.moved({x!r}, {x})", y) for x, y in running.items()]
        loop.body[:0] = [statement(f"{own}.{told}", loop), *moves]
        return [statement(f"{own} = {language.SELF}.leaps.Leap()", loop), loop]

    def visit_While(self, loop: ast.While) -> Any:
        return self.visit_For(loop)


def leap(patches: Patches) -> None:
    patches.set(language, "leaps", sys.modules[__name__])
    patches.set(language, "rewritten_functions", {})
    patches.wrap(language, "definition_of", lambda parse, function: Leaper().visit(parse(function)))
