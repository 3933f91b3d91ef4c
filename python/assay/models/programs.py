"""A back end that takes no ONNX runs each node's translation in the node's place."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from assay.models.ledger import Evidence, Ledger
from assay.models.node_by_node import node_of
from assay.models.rulings import Ruling
from assay.models.subgraphs import nodes_in
from assay.models.terms import DTYPE_NAMES, Lacking, Term, case_of, only_if, step
from assay.models.translations import translated
from assay.models.walk import Place, Site, Walk, title_of
from assay.models.worker import Refused

# A compiler fuses a node with those that follow it. Errors widen with each, so a run is short.
MOST_FUSED_NODES, MOST_FUSED_ELEMENTS = 4, 1 << 15


class Programs(Walk):
    """ONNX's evaluator gives the results of the nodes that the back end does not."""

    def __init__(self, model: Any, ledger: Ledger, fuses: bool) -> None:
        super().__init__(model, None)
        self.ledger, self.fuses = ledger, fuses
        self.readers = Counter(x for node in nodes_in(model.graph.node) for x in node.input)
        self.readers.update(y.name for y in model.graph.output)
        # The titles of the latest nodes in a row, and the result of the last as their program.
        self.run: list[str] = []
        self.hidden: dict[str, Term] = {}

    def continues(self, site: Site) -> bool:
        """Whether the node alone reads the run's result, and its operands are small."""
        is_read = any(
            self.readers[name] == list(site.proto.input).count(name) > 0 for name in self.hidden
        )
        is_small = all(np.size(x) <= MOST_FUSED_ELEMENTS for x in site.operands)
        return self.fuses and is_read and len(self.run) < MOST_FUSED_NODES and is_small

    def judged(self, site: Site) -> tuple[Ruling, list[Any]]:
        terms = translated(node_of(site, None, None, hidden=self.hidden))
        has_tensors = all(isinstance(each, Term) for each in terms.values())
        only_if(has_tensors and len(terms) == len(site.outputs), "programs for these outputs")
        for x in site.operands:
            is_plain = isinstance(x, np.ndarray) and x.dtype.name in DTYPE_NAMES
            only_if(x is None or is_plain, "programs on such operands")
        ends = [
            each if each.op else step("reshape", each, each.value.shape) for each in terms.values()
        ]
        judge = self.ledger.judge
        files = [judge.new_file() for _ in ends]
        ruling = judge.rule(
            {"kind": "program", "case": case_of(ends, judge.save), "results": files}
        )
        results = [np.load(judge.folder / file) for file in files if (judge.folder / file).exists()]
        judge.clear()
        self.hidden = (
            {site.outputs[0]: ends[0]} if len(ends) == 1 and ruling.verdict == "ok" else {}
        )
        return ruling, results

    def plain(self, site: Site) -> Sequence[Any] | None:
        if not self.continues(site):
            self.run, self.hidden = [], {}
        self.run.append(title_of(site.proto, site.place))
        try:
            ruling, results = self.judged(site)
        except Lacking as lack:
            ruling, results, self.hidden = Ruling("undecided", f"assay lacks {lack}"), [], {}
        self.ledger.settle(site.proto, site.place, ruling)
        op, title = site.proto.op_type, "; then ".join(self.run)
        if ruling.is_finding and self.ledger.is_new(op, ruling, title):
            self.ledger.enter(op, "", ruling, "node", title, Evidence())
        if len(results) == len(site.outputs):
            return results
        with contextlib.suppress(Refused):
            return site.evaluated()
        return None

    def skipped(self, proto: Any, place: Place) -> None:
        self.ledger.settle(proto, place, Ruling("undecided", "it reads a node that was not run"))
