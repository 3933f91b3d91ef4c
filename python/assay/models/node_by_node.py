"""Judges each of a model's own nodes, on what the runtime gave for the nodes before it."""

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from assay.models.ledger import Evidence, Ledger, dtype_among
from assay.models.movement import is_random_dropout
from assay.models.node import CANCELS, Node
from assay.models.results import Results
from assay.models.rulings import Ruling
from assay.models.subgraphs import nodes_in
from assay.models.terms import Lacking, is_float, is_integer
from assay.models.translations import translated
from assay.models.walk import Place, Site, Walk, title_of
from assay.models.whole import Radii, Together, ruling_on_refusal
from assay.models.worker import Refused, Worker

RANDOM = ("Random", "Bernoulli", "Multinomial")
# ONNX's evaluator is asked for its answer beside a finding, if the operands are no larger.
MOST_FOR_A_WITNESS = 1 << 14
UNRUN = "it reads a node that was not run"


def has_nan(site: Site) -> bool:
    return any(is_float(x) and np.isnan(x).any() for x in site.feeds.values())


def divides_by_zero(site: Site) -> bool:
    divisor = site.operands[1] if site.proto.op_type in ("Div", "Mod") else None
    return divisor is not None and is_integer(divisor) and not divisor.all()


def node_of(
    site: Site, worker: Worker | None, results: Sequence[Any] | None, **options: Any
) -> Node:
    def show(count: int) -> Sequence[Any]:
        if results is not None and len(list(filter(None, site.proto.output[:count]))) == count:
            return results
        proto = type(site.proto)()
        proto.CopyFrom(site.proto)
        proto.name = f"{proto.name}, opened"
        proto.output[:] = [f"shown {place}" for place in range(count)]
        try:
            return dataclasses.replace(site, proto=proto).run(worker)
        except Refused as error:
            raise Lacking(f"the values inside it ({error})") from error

    return Node(site.proto, site.opset, site.operands, show, **options)


def witnesses(site: Site, ruling: Ruling) -> list[tuple[str, str]]:
    is_small = sum(getattr(x, "size", 0) for x in site.operands) <= MOST_FOR_A_WITNESS
    if is_small and ruling.mismatch and ruling.output in site.outputs:
        with contextlib.suppress(Refused, IndexError):
            return [
                ("onnx", str(site.evaluated()[site.outputs.index(ruling.output)][ruling.index]))
            ]
    return []


class NodeByNode(Walk):
    """One draw of the inputs."""

    def __init__(self, model: Any, worker: Worker, results: Results, ledger: Ledger) -> None:
        super().__init__(model, worker)
        self.results, self.ledger = results, ledger
        self.radii: Radii = {}
        self.together = Together(model, worker, ledger.judge, self.radii)
        # The outermost nodes in which a NaN was read or a random number drawn.
        self.unsteady: set[int] = set()
        # In a branch that is not taken, a node need not work on the operands at hand.
        self.is_spare = False
        self.has_refusal = False

    def held(self, site: Site, results: Sequence[Any]) -> Ruling:
        given = dict(zip(site.outputs, results, strict=True))
        node = node_of(site, self.worker, results)
        ruling, radii = self.results.rule(node, translated(node), given)
        for reading in node.readings if ruling.is_grave else ():
            other = node_of(site, self.worker, results, reading=reading)
            second, second_radii = self.results.rule(other, translated(other), given)
            if second.verdict == "ok":
                excused = ruling.but(
                    verdict="fragile", reason=f"outside the allowance, as if {CANCELS}"
                )
                ruling, radii = excused if reading == CANCELS else second, second_radii
                break
        self.radii[site.place, site.turns] = radii
        return ruling

    def ruling_on(self, site: Site) -> tuple[Ruling, Sequence[Any] | None]:
        if divides_by_zero(site):
            return Ruling("undecided", "undefined: an integer is divided by 0"), None
        try:
            results = site.run(self.worker)
        except Refused as error:
            self.has_refusal |= not self.is_spare
            ruling = ruling_on_refusal(error)
            with contextlib.suppress(Refused):
                return ruling, site.evaluated()
            return ruling, None
        try:
            ruling = self.held(site, results)
        except Lacking as lack:
            return Ruling("undecided", f"assay lacks {lack}"), results
        if ruling.mismatch and has_nan(site):
            return Ruling("undecided", "it differs after a NaN, of which ONNX says little"), results
        if ruling.is_grave and not ruling.mismatch:
            # After a result of the wrong form, later nodes get ONNX's own.
            with contextlib.suppress(Refused):
                return ruling, site.evaluated()
        return ruling, results

    def record(self, site: Site, ruling: Ruling) -> None:
        if self.is_spare and ruling.verdict in ("undecided", "unsupported", "crash"):
            self.left_spare(site.proto, site.place, ruling.reason)
            return
        op, title = site.proto.op_type, title_of(site.proto, site.place)
        dtype = dtype_among(site.operands)
        self.ledger.count(op, dtype, ruling)
        self.ledger.settle(site.proto, site.place, ruling)
        if ruling.is_finding and self.ledger.is_new(op, ruling, title):
            evidence = Evidence(site.alone(), site.feeds, witnesses(site, ruling))
            self.ledger.enter(op, dtype, ruling, "node", title, evidence)

    def plain(self, site: Site) -> Sequence[Any] | None:
        op = site.proto.op_type
        is_random = op.startswith(RANDOM) or (
            op == "Dropout" and is_random_dropout(node_of(site, None, None))
        )
        if (is_random or has_nan(site)) and not self.is_spare:
            self.unsteady.add(site.place[0])
        ruling, results = self.ruling_on(site)
        self.record(site, ruling)
        return results

    def opened(self, site: Site, results: Sequence[Any]) -> None:
        """The runtime's own branch, loop or function, against the nodes inside it."""
        if site.place[0] in self.unsteady:
            self.record(site, Ruling("undecided", "it reads a NaN or draws random numbers"))
        elif self.ledger.has_grave_finding:
            self.ledger.judged.add(site.place)
        else:
            self.record(site, self.together.rule_on_site(site, results))

    def not_taken(self, site: Site, branch: Any, number: int) -> None:
        # A loop in it might never end.
        if any(node.op_type == "Loop" for node in nodes_in(branch.node)):
            for i, node in enumerate(branch.node):
                self.ledger.settle(
                    node, (*site.place, number, i), Ruling("undecided", "no draw took its branch")
                )
            return
        was_spare, self.is_spare = self.is_spare, True
        with contextlib.suppress(KeyError):
            self.body(site, branch, [], site.turns, number)
        self.is_spare = was_spare

    def skipped(self, proto: Any, place: Place) -> None:
        if self.is_spare:
            self.left_spare(proto, place, UNRUN)
        else:
            self.ledger.settle(proto, place, Ruling("undecided", UNRUN))

    def left_spare(self, proto: Any, place: Place, reason: str) -> None:
        """Exporters put a Squeeze that fits only some sizes in a branch. It computes nothing."""
        if proto.op_type not in ("Squeeze", "Identity"):
            doubt = Ruling("undecided", f"its branch was not taken, and {reason}")
            self.ledger.settle(proto, place, doubt)
