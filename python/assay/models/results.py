"""Holds the results that a runtime gave for one node to the node's translation."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np

from assay.models.folding import folded
from assay.models.node import Node
from assay.models.rulings import Judge, Ruling
from assay.models.terms import DTYPE_NAMES, Term, carried, case_of, is_float, is_integer, step
from assay.models.tiles import MOST_WORK_OF_A_TILE, Tiling, boxes


class Misshapen(Exception):  # noqa: N818
    """Says what the runtime gave, and what it should have."""


@dataclass
class Result:
    """One tensor that a step must give. Its arrays have the step's layout, which may not be the
    output's. `places` has the number of each element in the output."""

    name: str
    end: Term
    given: Any
    places: Any
    is_open: Any
    # These are of the whole output. The radii are flat, and NaN where no tile was judged.
    shape: tuple[int, ...]
    radii: Any = field(repr=False)

    def viewed(self, end: Term, view: Any) -> "Result":
        given, places, is_open = map(view, (self.given, self.places, self.is_open))
        return dataclasses.replace(self, end=end, given=given, places=places, is_open=is_open)


def require_shape(given: Any, shape: Sequence[int | None]) -> None:
    if given.ndim != len(shape) or any(
        b not in (a, None, -1) for a, b in zip(given.shape, shape, strict=True)
    ):
        wanted = ", ".join("?" if size is None else str(size) for size in shape)
        raise Misshapen(f"it gave {given.dtype}{list(given.shape)}, not {given.dtype}[{wanted}]")


def without_last_moves(result: Result) -> Result:
    """Undoes on the result what the last steps would do to the truth."""
    while result.end.op in ("reshape", "permute"):
        x, setting = result.end.arguments
        if result.end.op == "permute":
            require_shape(result.given, [None] * len(setting))
            result = result.viewed(x, lambda y, order=setting: y.transpose(np.argsort(order)))
            continue
        require_shape(result.given, setting)
        shape = Tiling(x).shape()
        if shape is None or None in shape or math.prod(filter(None, shape)) != result.given.size:
            break
        result = result.viewed(x, lambda y, shape=shape: y.reshape(shape))
    return result


def result_of(name: str, term: Term, given: Any, is_open: Any) -> Result:
    if not isinstance(given, np.ndarray):
        raise Misshapen(f"it gave a {type(given).__name__}, not a tensor")
    values = carried(given)
    if term.op == "coded":
        term, dtype = term.arguments
        if given.dtype != dtype:
            raise Misshapen(
                f"it gave {given.dtype}{list(given.shape)}, not {dtype}{list(given.shape)}"
            )
        values = given.astype(np.float32 if given.itemsize < 4 else np.float64)
    elif is_integer(given) and given.dtype.name not in DTYPE_NAMES and given.itemsize < 8:
        limits = ml_dtypes.iinfo(given.dtype)
        wrapped = step("remainder", step("sub", term, int(limits.min)), 2**limits.bits)
        term = step("add", wrapped, int(limits.min))
    try:
        is_open = np.broadcast_to(is_open, given.shape)
    except ValueError:
        is_open = np.broadcast_to(False, given.shape)
    places, radii = (
        np.arange(given.size).reshape(given.shape),
        np.full(given.size, np.nan, np.float32 if given.itemsize < 8 else np.float64),
    )
    return without_last_moves(
        Result(name, folded(term), values, places, is_open, given.shape, radii)
    )


def suspects(result: Result) -> list[int]:
    """The elements whose tiles are judged in any case."""
    given = result.given
    if not result.end.op:
        raw = (
            np.ascontiguousarray(x).view(np.uint8).reshape(given.size, -1)
            for x in (given, result.end.value)
        )
        is_alike = given.dtype == result.end.value.dtype
        return (
            [int((np.not_equal(*raw).any(1) & ~result.is_open.ravel()).argmax())]
            if is_alike
            else []
        )
    # A NaN counts as the largest.
    return [int(abs(given).argmax())] if is_float(given) else []


class Results:
    def __init__(
        self, judge: Judge, work: float, random: Any, suspect: dict[str, list[int]]
    ) -> None:
        """`work` is for one result, in scalars of the reference."""
        self.judge, self.work, self.random = judge, work, random
        self.suspect = suspect

    def tiles(self, result: Result) -> list[Result]:
        tiling = Tiling(result.end)
        if (shape := tiling.shape()) is None or tiling.work({}) <= MOST_WORK_OF_A_TILE:
            return [result]
        require_shape(result.given, shape)
        if result.given.size == 0 or result.given.ndim == 0:
            return [result]
        extents = tiling.extents()
        # Moved elements are exact, so the tile of the first that differs tells all.
        count = max(int(self.work / tiling.work(extents)), 2) if result.end.op else 1
        wanted = suspects(result)
        if index := self.suspect.get(result.name):
            with contextlib.suppress(ValueError):
                wanted += np.flatnonzero(
                    result.places == np.ravel_multi_index(index, result.shape)
                ).tolist()
        chosen = boxes(result.given.shape, extents, count, wanted, self.random)
        return [result.viewed(tiling.part(box), lambda y, box=box: y[box]) for box in chosen]

    def parts(self, results: list[Result], terms: list[Term]) -> Iterator[list[Result]]:
        """A step with two results is judged whole, since its indices must fit its values."""
        if len(terms) == 2 and all(each.op == "result" for each in terms):
            yield results
            return
        for result in results:
            yield from ([tile] for tile in self.tiles(result))

    def message(self, part: list[Result]) -> dict[str, Any]:
        end = part[0].end
        end = end if end.op else step("contiguous", end)
        files = [
            {"given": self.judge.save(each.given), "radii": self.judge.new_file(".radii")}
            | ({"open": self.judge.save(each.is_open)} if each.is_open.any() else {})
            for each in part
        ]
        if end.op == "result" and len(part) == 1:
            end = step("contiguous", end)
        return {"output": part[0].name, "case": case_of([end], self.judge.save), "results": files}

    def rule(
        self, node: Node, terms: dict[int, Any], given: dict[str, Any]
    ) -> tuple[Ruling, dict[str, Any]]:
        """The verdict, and the radii of each output's elements."""
        tensors = []
        for place, term in terms.items():
            name = node.proto.output[place]
            if not isinstance(term, list):
                tensors.append((name, term, given[name], node.open.get(place, False)))
            elif isinstance(given[name], list) and len(given[name]) == len(term):
                tensors += [
                    (f"{name}[{i}]", *pair, False)
                    for i, pair in enumerate(zip(term, given[name], strict=True))
                ]
            else:
                return Ruling("wrong", f"it gave no sequence of {len(term)}", output=name), {}
        try:
            results = [result_of(*each) for each in tensors]
            parts = list(self.parts(results, [each[1] for each in tensors]))
        except Misshapen as error:
            return Ruling("wrong", str(error), output=tensors[0][0]), {}
        messages = list(map(self.message, parts))
        ruling = self.judge.rule({"kind": "node", "parts": messages})
        for part, message in zip(parts, messages, strict=True):
            for tile, files in zip(part, message["results"], strict=True):
                file = self.judge.folder / files["radii"]
                if file.exists() and (own := np.fromfile(file)).size == tile.places.size:
                    tile.radii[tile.places.ravel()] = np.where(np.isfinite(own), own, 0)
        self.judge.clear()
        if ruling.is_finding:
            tile = parts[ruling.part][ruling.mismatch["result"] if ruling.mismatch else 0]
            output = next(each[2] for each in tensors if each[0] == tile.name)
            if ruling.verdict == "imprecise" and is_integer(output):
                ruling = ruling.but(verdict="wrong", reason="outside the allowance")
            index = ruling.mismatch and np.unravel_index(
                tile.places.flat[ruling.mismatch["element"]], tile.shape
            )
            ruling = ruling.but(output=tile.name, index=index and tuple(map(int, index)))
        is_sampled = any(each.end.op and np.isnan(each.radii).any() for each in results)
        radii = {
            each.name: completed(each, given[each.name]) for each in results if each.name in given
        }
        return ruling.but(is_sampled=is_sampled), radii


def completed(result: Result, given: Any) -> Any:
    """Outside the tiles that were judged, a radius is the usual share of its element. That of an
    element which the specification leaves open is infinite."""
    radii, is_unseen = result.radii, np.isnan(result.radii)
    if is_unseen.any():
        sizes = abs(carried(given).astype(radii.dtype)).ravel()
        is_telling = ~is_unseen & (sizes > 0) & np.isfinite(sizes) & is_float(given)
        share = np.median(radii[is_telling] / sizes[is_telling]) if is_telling.any() else 0
        radii = np.where(is_unseen, share * np.where(np.isfinite(sizes), sizes, 0), radii)
    radii[result.places[result.is_open]] = np.inf
    return radii.reshape(given.shape) if radii.any() else None
