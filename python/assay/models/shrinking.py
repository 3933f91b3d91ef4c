"""Finds the few nodes that a session gets wrong together. A part of the graph reads what the
nodes gave one by one, and shows only its own ends: a value that is shown cannot be fused away."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from assay.models.rulings import Ruling
from assay.models.subgraphs import model_of, read_by
from assay.models.walk import Place, Values
from assay.models.whole import Together
from assay.models.worker import Crashed, Refused

Nodes = Sequence[tuple[Place, Any]]


def refusal(error: Refused) -> Ruling:
    return Ruling(
        "crash", "it refused a valid graph: " * (not isinstance(error, Crashed)) + str(error)
    )


@dataclass
class Part:
    nodes: Nodes
    model: Any
    feeds: dict[str, Any]
    ruling: Ruling


class Shrinker:
    def __init__(
        self,
        together: Together,
        nodes: Nodes,
        values: Values,
        constants: Values,
        unsteady: set[str],
    ) -> None:
        self.together, self.values, self.unsteady = together, ChainMap(values, constants), unsteady
        # What is computed from weights alone is a weight too, as fusions need it to be.
        self.fixed = {name for name in constants if name not in values}
        for _, node in nodes:
            if self.fixed.issuperset(read_by([node])) and unsteady.isdisjoint(node.output):
                self.fixed.update(
                    name for name in node.output if hasattr(values.get(name), "dtype")
                )
        self.ends = {y.name for y in together.model.graph.output}
        self.used = self.ends | {name for _, node in nodes for name in read_by([node])}

    def tried(self, nodes: Nodes) -> Part:
        protos = [node for _, node in nodes]
        inner = {name for node in protos for name in read_by([node])} - self.ends
        shown = self.used - inner - self.unsteady
        truth = {y: self.values[y] for node in protos for y in node.output if y in shown}
        read = read_by(protos)
        feeds = {name: self.values[name] for name in read if name not in self.fixed}
        constants = {name: self.values[name] for name in read if name in self.fixed}
        model = model_of(self.together.model, protos, feeds, constants, truth)
        if not truth:
            return Part(nodes, model, feeds, Ruling("ok"))
        try:
            results = self.together.worker.run(model.SerializeToString, "graph", feeds)
        except Refused as error:
            return Part(nodes, model, feeds, refusal(error))
        # The sessions of single nodes are kept, and take as inputs what they took before.
        computed = self.values.maps[0]
        inputs = {name: computed[name] for name in read if name in computed}
        ruling = self.together.rule(
            dict(zip(truth, results, strict=True)), truth, nodes, inputs, self.values.maps[1]
        )
        return Part(nodes, model, feeds, ruling)

    def smallest(self, whole: Part) -> Part:
        """Drops stretches of nodes, long ones first, while the rest fails in the same way."""
        best, length, is_crash = whole, len(whole.nodes), whole.ruling.verdict == "crash"
        has_shrunk = False
        while length > 1 or has_shrunk:
            length, has_shrunk = (length + 1) // 2, False
            for start in reversed(range(0, len(best.nodes), length)):
                rest = [*best.nodes[:start], *best.nodes[start + length :]]
                if not 0 < len(rest) < len(best.nodes):
                    continue
                part = self.tried(rest)
                if part.ruling.is_grave and (part.ruling.verdict == "crash") == is_crash:
                    best, has_shrunk = part, True
        return best
