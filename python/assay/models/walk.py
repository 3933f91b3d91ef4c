"""Runs a graph one node at a time. Branches, loops and functions are opened, so that what reaches
the runtime is always one plain node."""

import itertools
from collections import ChainMap
from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import onnx.inliner
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from assay.models.subgraphs import model_of, read_by
from assay.models.translations import translation_of
from assay.models.worker import Refused, Worker, as_value

Values = MutableMapping[str, Any]
# The places of a node and of those around it.
Place = tuple[int, ...]
# With drawn inputs a loop may never end. One that goes on past this is not judged.
MOST_TURNS = 4096


@dataclass
class Site:
    """A node, and what it reads on one visit."""

    model: Any
    proto: Any
    place: Place
    # The turns of the loops around it.
    turns: tuple[int, ...]
    feeds: dict[str, Any]
    constants: dict[str, Any]

    @property
    def operands(self) -> list[Any]:
        return [self.feeds.get(name, self.constants.get(name)) for name in self.proto.input]

    @property
    def outputs(self) -> list[str]:
        return [name for name in self.proto.output if name]

    @cached_property
    def opset(self) -> int:
        own = (each.version for each in self.model.opset_import if each.domain in ("", "ai.onnx"))
        return int(max(own, default=1))

    def alone(self) -> Any:
        return model_of(
            self.model, [self.proto], self.feeds, self.constants, dict.fromkeys(self.outputs)
        )

    def evaluated(self) -> list[Any]:
        """By ONNX's own evaluator."""
        try:
            return [as_value(y) for y in ReferenceEvaluator(self.alone()).run(None, self.feeds)]
        except Exception as error:
            raise Refused(f"ONNX's evaluator fails on it: {error}"[:400]) from error

    def run(self, worker: Worker | None) -> list[Any]:
        if worker is None:
            return self.evaluated()
        kinds = tuple(
            (getattr(x, "dtype", None), getattr(x, "shape", None)) for x in self.feeds.values()
        )
        key = self.place, self.proto.op_type, tuple(self.outputs), kinds
        results = worker.run(lambda: self.alone().SerializeToString(), "node", self.feeds, key)
        if len(results) != len(self.outputs):
            raise Refused(f"it gave {len(results)} results, not {len(self.outputs)}")
        return results


def title_of(proto: Any, place: Place) -> str:
    number = ".".join(str(each + 1) for each in place)
    return f"{proto.op_type} {proto.name or proto.output[0]!r}, number {number}"


def constants_of(graph: Any) -> dict[str, Any]:
    found = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].name != "sparse_value":
            value = helper.get_attribute_value(node.attribute[0])
            dtype = np.float32 if "float" in node.attribute[0].name else None
            is_tensor = node.attribute[0].name == "value"
            found[node.output[0]] = (
                numpy_helper.to_array(value) if is_tensor else np.array(value, dtype)
            )
    return found


def function_body(site: Site) -> Any:
    """The graph that ONNX defines the node by, if it has one and assay has no translation."""
    if translation_of(site.proto) or not onnx.defs.has(site.proto.op_type, site.proto.domain):
        return None
    model, wanted = site.alone(), [(site.proto.domain, site.proto.op_type)]
    given = {each.name for each in site.proto.attribute}
    try:
        # The inliner leaves out an attribute that has its default.
        schema = onnx.defs.get_schema(site.proto.op_type, site.opset, site.proto.domain)
        defaults = [each.default_value for each in schema.attributes.values()]
        model.graph.node[0].attribute.extend(x for x in defaults if x.name and x.name not in given)
        graph = onnx.inliner.inline_selected_functions(model, wanted, False, True).graph
    except (RuntimeError, TypeError, onnx.defs.SchemaError):
        return None
    return None if any(each.op_type == site.proto.op_type for each in graph.node) else graph


class Walk:
    """It gives each node to the worker. Subclasses judge what comes back, or change it."""

    def __init__(self, model: Any, worker: Worker | None) -> None:
        self.model, self.worker = model, worker

    def plain(self, site: Site) -> Sequence[Any] | None:
        """The node's results. With None, the nodes that read them are skipped."""
        return site.run(self.worker)

    def opened(self, site: Site, results: Sequence[Any]) -> None:
        """Called when the nodes inside a branch, a loop or a function have given these."""

    def not_taken(self, site: Site, branch: Any, number: int) -> None:
        """Called with the other branch of an If."""

    def skipped(self, proto: Any, place: Place) -> None:
        """Called with a node that reads what was not computed."""

    def nodes(
        self,
        nodes: Sequence[tuple[Place, Any]],
        values: Values,
        constants: Values,
        turns: tuple[int, ...] = (),
    ) -> None:
        """Adds their results to `values`."""
        for place, proto in nodes:
            if proto.op_type == "Constant" and proto.output[0] in constants:
                continue
            names = read_by([proto])
            if any(name not in values and name not in constants for name in names):
                self.skipped(proto, place)
                continue
            feeds = {name: values[name] for name in names if name in values}
            fixed = {name: constants[name] for name in names if name not in values}
            site = Site(self.model, proto, place, turns, feeds, fixed)
            if (results := self.visit(site)) is not None:
                values.update(zip(site.outputs, results, strict=True))

    def visit(self, site: Site) -> Sequence[Any] | None:
        flow = {"If": self.branch, "Loop": self.loop, "Scan": self.scan}.get(site.proto.op_type)
        function = None if flow else function_body(site)
        if (flow is None and function is None) or (flow == self.scan and site.opset < 9):
            return self.plain(site)
        try:
            results = flow(site) if flow else self.body(site, function, [], site.turns)
        except KeyError:
            self.skipped(site.proto, site.place)
            return None
        if results is None:
            # A loop of no turns has only the types of its body to go by.
            return self.plain(site)
        if flow:
            results = [y for y, name in zip(results, site.proto.output, strict=False) if name]
        self.opened(site, results)
        return results

    def body(
        self, site: Site, graph: Any, given: Sequence[Any], turns: tuple[int, ...], *more: int
    ) -> list[Any]:
        """Raises KeyError if an output was not computed."""
        values = site.feeds | {x.name: value for x, value in zip(graph.input, given, strict=False)}
        constants = site.constants | constants_of(graph)
        nodes = [((*site.place, *more, i), node) for i, node in enumerate(graph.node)]
        self.nodes(nodes, values, constants, turns)
        return [ChainMap(values, constants)[y.name] for y in graph.output]

    def branch(self, site: Site) -> list[Any]:
        graphs = {each.name: each.g for each in site.proto.attribute}
        branches, taken = (
            [graphs["then_branch"], graphs["else_branch"]],
            int(not site.operands[0].item()),
        )
        self.not_taken(site, branches[1 - taken], 1 - taken)
        return self.body(site, branches[taken], [], site.turns, taken)

    def loop(self, site: Site) -> list[Any] | None:
        graph, (count, condition, *state) = site.proto.attribute[0].g, site.operands
        goes_on = np.array(True) if condition is None else condition
        scanned = []
        for turn in itertools.count() if count is None else range(count.item()):
            if not goes_on.item():
                break
            if turn == MOST_TURNS:
                raise KeyError(turn)
            goes_on, *results = self.body(
                site, graph, [np.array(turn), goes_on, *state], (*site.turns, turn)
            )
            scanned.append(results[len(state) :])
            state = results[: len(state)]
        if not scanned:
            return None
        return [*state, *map(np.stack, zip(*scanned, strict=True))]

    def scan(self, site: Site) -> list[Any] | None:
        given = {each.name: helper.get_attribute_value(each) for each in site.proto.attribute}

        def settings(side: str) -> Any:
            lists = (
                given.get(f"scan_{side}_{key}", itertools.repeat(0))
                for key in ("axes", "directions")
            )
            return zip(*lists, strict=False)

        kept = len(site.operands) - given["num_scan_inputs"]
        state, scanned = site.operands[:kept], []
        rows = [
            np.moveaxis(x, axis, 0)[:: -1 if is_backward else 1]
            for x, (axis, is_backward) in zip(site.operands[kept:], settings("input"), strict=False)
        ]
        for turn, items in enumerate(zip(*rows, strict=True)):
            results = self.body(
                site, given["body"], [*state, *map(np.array, items)], (*site.turns, turn)
            )
            state = results[:kept]
            scanned.append(results[kept:])
        if not scanned:
            return None
        return state + [
            np.stack(ys[:: -1 if is_backward else 1], axis)
            for ys, (axis, is_backward) in zip(
                zip(*scanned, strict=True), settings("output"), strict=False
            )
        ]
