"""Finds the few nodes that a session gets wrong together. A part of the graph reads what the
nodes gave one by one, and shows only what the other nodes read. So it has the fusions of the
whole graph: a value that is shown cannot be fused away, and one that is not shown can."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from assay.models.rulings import Ruling
from assay.models.subgraphs import model_of, read_by
from assay.models.walk import Place, Values
from assay.models.whole import Together, makes_codes
from assay.models.worker import Crashed, Refused

# Nodes in a stretch. Stretches overlap by half, so a fusion of up to half as many is in one.
STRETCH = 24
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
        self.together, self.nodes, self.unsteady = together, nodes, unsteady
        self.values, self.constants = values, constants
        self.reads = {place: read_by([node]) for place, node in nodes}
        self.ends = {y.name for y in together.model.graph.output}
        # The tensors that come from weights alone, and the nodes that read anything else.
        self.fixed, self.moving = set(constants), list[Place]()
        for place, node in nodes:
            if self.fixed.issuperset(self.reads[place]) and self.ends.isdisjoint(node.output):
                self.fixed.update(filter(None, node.output))
            else:
                self.moving.append(place)

    def with_weights(self, places: Sequence[Place]) -> Nodes:
        """An optimiser treats a weight by how it is made, so those nodes stay with its readers."""
        chosen, needed = set(places), set[str]()
        for place, node in reversed(self.nodes):
            if place in chosen or self.fixed.intersection(node.output) & needed:
                chosen.add(place)
                needed.update(self.reads[place])
        return [(place, node) for place, node in self.nodes if place in chosen]

    def tried(self, places: Sequence[Place]) -> Part:
        nodes = self.with_weights(places)
        protos, others = [node for _, node in nodes], self.reads.keys() - dict(nodes).keys()
        shown = (
            self.ends.union(*(self.reads[place] for place in others)) - self.fixed - self.unsteady
        )
        truth = {y: self.values[y] for node in protos for y in node.output if y in shown}
        read = read_by(protos)
        feeds = {name: self.values[name] for name in read if name in self.values}
        constants = {name: self.constants[name] for name in read if name not in feeds}
        model = model_of(self.together.model, protos, feeds, constants, truth)
        if not truth:
            return Part(nodes, model, feeds, Ruling("ok"))
        try:
            results = self.together.worker.run(model.SerializeToString, "graph", feeds)
        except Refused as error:
            return Part(nodes, model, feeds, refusal(error))
        given = dict(zip(truth, results, strict=True))
        return Part(nodes, model, feeds, self.together.rule(given, truth, nodes, feeds, constants))

    def stage(self, last: Place) -> list[Place]:
        """The nodes from the codes before a quantiser to those that decode its own."""
        nodes, places, needed = dict(self.nodes), [last], set(self.reads[last])
        for place in reversed(self.moving[: self.moving.index(last)]):
            if needed.intersection(nodes[place].output) and len(places) < STRETCH:
                places.append(place)
                needed.update(() if makes_codes(nodes[place]) else self.reads[place])
        decoders = (place for place in self.moving if nodes[place].op_type == "DequantizeLinear")
        return places + [place for place in decoders if nodes[last].output[0] in self.reads[place]]

    def stretches(self) -> Iterator[Part]:
        """Between two quantisers no flip leads to another, so each code is held to its own tie."""
        for place, node in self.nodes:
            if makes_codes(node) and place in self.moving:
                yield self.tried(self.stage(place))
        for start in range(0, len(self.moving) - STRETCH // 2, STRETCH // 2):
            yield self.tried(self.moving[start : start + STRETCH])

    def smallest(self, failing: Part) -> Part:
        """Drops runs of nodes, long ones first, while the rest fails in the same way."""
        places = sorted(dict(failing.nodes).keys() & self.moving)
        is_crash, length, has_shrunk = failing.ruling.verdict == "crash", len(places), False
        while length > 1 or has_shrunk:
            length, has_shrunk = (length + 1) // 2, False
            for start in reversed(range(0, len(places), length)):
                rest = places[:start] + places[start + length :]
                if not 0 < len(rest) < len(places):
                    continue
                part = self.tried(rest)
                if part.ruling.is_grave and (part.ruling.verdict == "crash") == is_crash:
                    failing, places, has_shrunk = part, rest, True
        return failing
