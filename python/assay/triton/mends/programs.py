"""Runs the programs of a launch one at a time, and lets one that waits for another stand aside."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime.interpreter import interpreter_builder as builder

Index = tuple[int, int, int]
TURNS_BETWEEN_LOOKS = 4
# The innermost is last. The interpreter has one builder, so it runs one launch at a time.
launches: list["Programs"] = []


class Deadlock(RuntimeError):
    """Every program that is left waits, and none changes memory."""


class Abandoned(BaseException):
    """Ends a program that waits, once another has raised."""


@dataclass
class Program:
    index: Index
    turns: int = 0
    has_polled: bool = False
    # At the last look: its variables, and how many writes the launch had made.
    seen: Any = None
    # For whoever watches it.
    clock: Any = None
    resumed: threading.Lock = field(default_factory=threading.Lock)


def state_of(frame: FrameType) -> list[Any]:
    tensors = [each for each in frame.f_locals.values() if isinstance(each, tl.tensor)]
    blocks = [getattr(each.handle, "offsets", [each.handle]) for each in tensors]
    return [frame.f_lineno, *(part.data.tobytes() for parts in blocks for part in parts)]


class Programs:
    """A program that stands aside keeps its thread. Only one thread runs at any time."""

    current: Program

    def __init__(self, body: Callable[[], object], order: Iterable[Index]) -> None:
        self.body, self.fresh = body, iter(order)
        self.waiting: deque[Program] = deque()
        self.writes = self.idle_looks = 0
        self.error: BaseException | None = None
        self.done = threading.Event()

    def run(self) -> None:
        launches.append(self)
        try:
            self.work(next(self.fresh, None))
            self.done.wait()
        finally:
            launches.pop()
        if self.error is not None:
            raise self.error

    def enter(self, program: Program) -> None:
        self.current = program
        builder.set_grid_idx(*program.index)

    def decide_by(self, handle: Any) -> None:
        """The current program branches on this value."""

    def work(self, index: Index | None) -> None:
        try:
            with np.errstate(all="ignore"):
                while index is not None:
                    self.enter(Program(index))
                    self.body()
                    index, self.idle_looks = next(self.fresh, None), 0
        except BaseException as error:
            self.error = self.error or error
        if self.waiting:
            self.waiting.popleft().resumed.release()
        else:
            self.done.set()

    def stand_aside(self) -> None:
        own, index = self.current, next(self.fresh, None)
        if index is None and not self.waiting:
            return
        own.resumed.acquire(blocking=False)
        self.waiting.append(own)
        if index is None:
            self.waiting.popleft().resumed.release()
        else:
            self.idle_looks = 0
            threading.Thread(target=self.work, args=(index,), daemon=True).start()
        own.resumed.acquire()
        if self.error is not None:
            raise Abandoned
        self.enter(own)

    def turn(self, frame: FrameType) -> None:
        """A `while` loop goes round once more."""
        own = self.current
        own.turns += 1
        if own.turns % TURNS_BETWEEN_LOOKS:
            return
        before, own.seen = own.seen, (state_of(frame), self.writes)
        has_polled, own.has_polled = own.has_polled, False
        self.idle_looks = self.idle_looks + 1 if own.seen == before else 0
        if self.idle_looks > 2 * len(self.waiting) + 2:
            raise Deadlock(f"program {own.index} waits for ever")
        if has_polled or (before is not None and before[0] == own.seen[0]):
            self.stand_aside()


def running() -> Programs:
    return launches[-1]
