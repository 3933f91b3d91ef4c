"""What a trial showed."""

from dataclasses import dataclass, field

from assay.dtypes import Numbers
from assay.kernels.allowance import Misfit
from assay.kernels.calls import Key


@dataclass
class Fault:
    # value, type, write, stray write, changed, or error.
    kind: str
    # The result or the argument, in words.
    subject: str
    reason: str
    key: Key | None = None
    # How many times its limit the error is, and its size relative to the truth, up to 1.
    excess: float = float("inf")
    error: float = 1.0
    verdict: str = "wrong"
    # The worst element, of a value.
    element: str = ""
    given: float = 0.0
    true: float = 0.0
    index: int = 0
    count: int = 0
    misfit: Misfit | None = None
    hints: list[str] = field(default_factory=list)
    # What a script needs: the true result, or the right dtype and shape.
    truth: Numbers | None = None
    right_type: tuple[str, tuple[int, ...]] | None = None


@dataclass
class Judgement:
    # ok, undecided or unsupported, or the fault's.
    verdict: str
    reason: str = ""
    fault: Fault | None = None
    # For each inexact result, the smallest relative error that would have shown.
    sensitivities: dict[str, float] = field(default_factory=dict)
    # In elements that the reference's operators take or give.
    work: float = 0
