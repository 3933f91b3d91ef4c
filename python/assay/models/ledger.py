"""What became of each node over all draws: its findings, and what stayed unjudged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from assay.models.rulings import Judge, Ruling
from assay.models.saving import save_case
from assay.models.subgraphs import short_names, text_of
from assay.models.terms import DTYPE_NAMES
from assay.models.walk import Place, title_of
from assay.wire import Message

# What --accept calls the run of the whole graph.
GRAPH = "graph"
MOST_NAMED = 6


def dtype_among(values: Sequence[Any]) -> str:
    names = (getattr(getattr(each, "dtype", None), "name", "") for each in values)
    return next((DTYPE_NAMES.get(name, name) for name in names if name), "")


def listed(titles: Sequence[str]) -> str:
    rest = len(titles) - MOST_NAMED
    return "; ".join(titles[:MOST_NAMED]) + f"; and {rest} more" * (rest > 0)


@dataclass
class Evidence:
    """The model that shows a finding. A back end that takes no ONNX has a case in its place."""

    model: Any = None
    feeds: Mapping[str, Any] = field(default_factory=dict)
    witnesses: list[tuple[str, str]] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)


class Ledger:
    def __init__(self, judge: Judge, out: Path, first_number: int, provider: str | None) -> None:
        """With a `provider` of ONNX Runtime, each finding gets a script."""
        self.judge, self.out, self.first_number, self.provider = judge, out, first_number, provider
        self.judged: set[Place] = set()
        # The title, the reason, and the names that accept it.
        self.doubts: dict[Place, tuple[str, str, set[str]]] = {}
        # One for each type of node and gravity, with the titles of all the nodes that have it.
        self.findings: dict[tuple[str, bool], tuple[Message, list[str]]] = {}

    @property
    def has_grave_finding(self) -> bool:
        return any(is_grave for _, is_grave in self.findings)

    def count(self, op: str, dtype: str, ruling: Ruling) -> None:
        counted = {"op": op, "dtype": dtype, "sampled": ruling.is_sampled}
        self.judge.tell({"kind": "count", "ruling": ruling.message(), **counted})

    def settle(self, proto: Any, place: Place, ruling: Ruling) -> None:
        """A node is judged if any draw decides it. The whole graph has no `proto`."""
        if ruling.verdict == "ok" or ruling.is_finding:
            self.judged.add(place)
        elif proto is None:
            self.doubts.setdefault(place, ("The whole graph", ruling.reason, {GRAPH}))
        else:
            names = {proto.op_type, proto.name or proto.output[0]}
            self.doubts.setdefault(place, (title_of(proto, place), ruling.reason, names))

    def is_new(self, op: str, ruling: Ruling, title: str) -> bool:
        if (earlier := self.findings.get((op, ruling.is_grave))) and title not in earlier[1]:
            earlier[1].append(title)
        return earlier is None

    def enter(
        self, op: str, dtype: str, ruling: Ruling, label: str, title: str, evidence: Evidence
    ) -> None:
        number = self.first_number + len(self.findings)
        is_first = not (self.has_grave_finding if ruling.is_grave else self.findings)
        notes = [("first node" if is_first and label == "node" else label, title), *evidence.notes]
        message = {"kind": "finding", "number": number, "ruling": ruling.message(), "notes": notes}
        message |= {"op": op, "dtype": dtype, "element": ruling.element or title}
        message |= {"witnesses": evidence.witnesses, "text": "", "nodes": 1, "file": ""}
        if evidence.model is not None:
            folder = self.out / f"{number}-{op}-{ruling.verdict}"[:240]
            file = save_case(folder, evidence.model, evidence.feeds, ruling, self.provider)
            short = short_names(evidence.model)
            message |= {"text": text_of(evidence.model, short), "file": str(file)}
            if ruling.output in short:
                message["element"] = ruling.but(output=short[ruling.output]).element
            message["nodes"] = len(evidence.model.graph.node)
        self.findings[op, ruling.is_grave] = message, [title]

    def report(self, accepted: Sequence[str], prefix: str) -> Message:
        for message, (_, *others) in self.findings.values():
            message["notes"] += [("also", listed(others))] * bool(others)
            self.judge.tell(message)
        left = [each for place, each in sorted(self.doubts.items()) if place not in self.judged]
        lines = [
            f"{prefix}{title}: {reason}" + " (accepted)" * bool(names & {*accepted})
            for title, reason, names in left
        ]
        return {"unjudged": lines, "unaccepted": sum(not names & {*accepted} for *_, names in left)}
