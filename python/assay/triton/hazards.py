"""What the watch reports, and the places in a kernel's source that it names."""

import linecache
import sys
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

TITLES = {
    "bounds": "out of bounds",
    "race": "race",
    "overflow": "overflow",
    "undefined": "undefined",
    "config": "configuration",
}
MOST_LANES_NAMED = 4


class Line(NamedTuple):
    file: str
    number: int
    function: str

    def place(self) -> str:
        return f"{self.file}:{self.number}"

    def __str__(self) -> str:
        return f"{self.place()}: {linecache.getline(self.file, self.number).strip()}"


def kernel_lines(frame: FrameType | None = None) -> tuple[Line, ...]:
    """Where the running program is, the innermost function first."""
    lines, frame = [], frame or sys._getframe(1)
    while frame is not None:
        module = frame.f_globals.get("__name__", "")
        if module.endswith(".mends.programs") and frame.f_code.co_name == "work":
            break
        if not module.startswith(("triton.", "assay.triton.")):
            code = frame.f_code
            if code.co_name != "<lambda>":
                lines.append(Line(code.co_filename, frame.f_lineno, code.co_name))
        frame = frame.f_back
    return tuple(lines)


def placed(word: str, lines: tuple[Line, ...]) -> list[str]:
    return [f"{'called from' if depth else word} {line}" for depth, line in enumerate(lines)]


def index_text(index: Any) -> str:
    return f"[{','.join(str(int(each)) for each in index)}]"


def lanes_text(chosen: Any) -> str:
    """Of the lanes of a block that are true."""
    if chosen.size == 1:
        return "its one lane"
    found = np.argwhere(chosen)
    names = [index_text(each) for each in found[: MOST_LANES_NAMED + 1]]
    if len(found) > MOST_LANES_NAMED:
        names = [*names[:2], "...", index_text(found[-1])]
    return f"{len(found)} of the lanes of a block {index_text(chosen.shape)}: {', '.join(names)}"


@dataclass
class Hazard:
    # One of TITLES.
    kind: str
    # The kernel's parameter.
    argument: str
    what: str
    hints: list[str]
    # For a script: the lines that it happened on, each as FILE:NUMBER.
    sources: list[str] = field(default_factory=list)

    def reason(self) -> str:
        return f"{TITLES[self.kind]}: {self.what}"

    def message(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "subject": self.argument,
            "reason": self.reason(),
            "hints": self.hints,
            "sources": self.sources,
        }

    def __str__(self) -> str:
        return "\n  ".join([self.reason(), *self.hints])


class Stopped(AssertionError):
    """The watch ends a launch with this."""

    def __init__(self, hazard: Hazard) -> None:
        super().__init__(str(hazard))
        self.hazard = hazard
