"""One line of the table."""

from dataclasses import dataclass
from typing import Literal


@dataclass
class Row:
    what: str
    ours: str
    beside: str
    ratio: float
    bound: Literal["at least", "at most"]
    target: float

    def __str__(self) -> str:
        met = self.ratio >= self.target if self.bound == "at least" else self.ratio <= self.target
        cells = [self.what, self.ours, self.beside, f"{self.ratio:.2f}"]
        return f"| {' | '.join(cells)} | {self.bound} {self.target:g} | {'yes' if met else 'no'} |"
