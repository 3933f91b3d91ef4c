"""Which accesses of one launch are ordered before which.

A program's life is cut into epochs by its releases. An access gets a stamp, which stands for its
program, its epoch and its line. A program knows of an epoch once it has acquired a release that
came after it, directly or through others.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from assay.triton.hazards import Line
from assay.triton.mends.programs import Index


class Release:
    """Most are never acquired, so the set of epochs behind one is worked out only when it is."""

    __slots__ = ("behind", "epoch", "epochs")

    def __init__(self, epoch: int, *behind: "Release | None") -> None:
        self.epoch, self.behind = epoch, [each for each in behind if each is not None]
        # One bit for each.
        self.epochs = 0

    def worked_out(self) -> int:
        open_, seen = [self], {self}
        while open_:
            each = open_.pop()
            self.epochs |= each.epochs | 1 << each.epoch
            news = [other for other in each.behind if other not in seen]
            seen.update(news)
            open_ += news
        self.behind = []
        return self.epochs


class Stamp(NamedTuple):
    program: Index
    epoch: int
    verb: str
    lines: tuple[Line, ...]


@dataclass
class Clock:
    """Of one program."""

    index: Index
    # Its first epoch, which names it.
    number: int
    epoch: int
    # The latest of its own, with all that it has acquired since.
    past: Release | None = None
    known: int = 0
    stamps: dict[Any, int] = field(default_factory=dict)


class Ordering:
    def __init__(self) -> None:
        # Stamp 0 stands for no access.
        self.stamps = [Stamp((0, 0, 0), 0, "", ())]
        self.owners = np.zeros(64, np.int32)
        self.epochs = 0
        self.has_released = self.has_acquired = False

    def new_clock(self, index: Index) -> Clock:
        self.epochs += 1
        return Clock(index, self.epochs, self.epochs)

    def stamp(self, clock: Clock, verb: str, lines: tuple[Line, ...]) -> int:
        stamp = clock.stamps.setdefault((verb, lines), len(self.stamps))
        if stamp == len(self.stamps):
            self.stamps.append(Stamp(clock.index, clock.epoch, verb, lines))
            if stamp == len(self.owners):
                self.owners = np.resize(self.owners, 2 * stamp)
            self.owners[stamp] = clock.number
        return stamp

    def unordered(self, clock: Clock, stamps: Any) -> Any:
        """For each stamp, whether it is another program's, and nothing puts it before now. It is
        None if that is so of none."""
        if (stamps == stamps[0]).all():
            return np.ones(len(stamps), bool) if self.is_unordered(clock, stamps[0]) else None
        others = (stamps != 0) & (self.owners[stamps] != clock.number)
        if clock.known:
            distinct, places = np.unique(stamps, return_inverse=True)
            others &= np.array([self.is_unordered(clock, each) for each in distinct])[places]
        return others if others.any() else None

    def is_unordered(self, clock: Clock, stamp: int) -> bool:
        is_others = stamp != 0 and self.owners[stamp] != clock.number
        return bool(is_others) and not clock.known >> self.stamps[stamp].epoch & 1

    def release(self, clock: Clock, former: list[Release | None]) -> Any:
        """An address keeps its former releases, which later atomics read too. It gives one for
        each, or one for all."""
        own = clock.past = Release(clock.epoch, clock.past)
        self.epochs, self.has_released = self.epochs + 1, True
        clock.epoch, clock.stamps = self.epochs, {}
        joined = {each: Release(0, own, each) for each in set(former)}
        return [joined[each] for each in former] if len(joined) > 1 else joined[former[0]]

    def acquire(self, clock: Clock, releases: frozenset[Release]) -> None:
        for each in releases:
            if (known := clock.known | each.worked_out()) != clock.known:
                clock.known, clock.past = known, Release(0, clock.past, each)
                self.has_acquired = True
