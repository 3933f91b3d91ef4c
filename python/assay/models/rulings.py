"""Asks the assay program for verdicts. Tensors travel as files."""

import dataclasses
import itertools
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from assay.wire import Message, say

# In the order of gravity.
FINDINGS = ("fragile", "imprecise", "wrong", "crash")


@dataclass(frozen=True)
class Ruling:
    verdict: str
    reason: str = ""
    # The program's own number for it. There is none if it compared nothing.
    number: int | None = None
    part: int = 0
    mismatch: Message | None = None
    # The output at fault, and the element in it.
    output: str = ""
    index: tuple[int, ...] | None = None
    is_sampled: bool = False

    @property
    def is_finding(self) -> bool:
        return self.verdict in FINDINGS

    @property
    def is_grave(self) -> bool:
        return self.verdict in FINDINGS[1:]

    @property
    def element(self) -> str:
        return self.output + (f"[{','.join(map(str, self.index))}]" if self.index else "")

    def but(self, **changes: Any) -> "Ruling":
        return dataclasses.replace(self, **changes)

    def message(self) -> Message:
        return {"verdict": self.verdict, "reason": self.reason, "number": self.number}


class Judge:
    def __init__(self, folder: Path, requests: IO[str], replies: IO[str]) -> None:
        self.folder, self.requests, self.replies = folder, requests, replies
        self.numbers = itertools.count()

    def new_file(self, suffix: str = ".npy") -> str:
        return f"{next(self.numbers)}{suffix}"

    def save(self, x: Any) -> str:
        file = self.new_file(".bf16.npy" if x.dtype.name == "bfloat16" else ".npy")
        np.save(self.folder / file, np.array(x, order="C", copy=None))
        return file

    def clear(self) -> None:
        for file in self.folder.iterdir():
            file.unlink()

    def tell(self, message: Message) -> Message:
        say(message, self.replies)
        return dict(json.loads(self.requests.readline()))

    def rule(self, request: Message, sample: Callable[[Message], Message] | None = None) -> Ruling:
        reply = self.tell(request)
        while sample and "sample" in reply:
            reply = self.tell(sample(reply))
        return Ruling(**reply)
