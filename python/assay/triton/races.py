"""Finds two programs of one run of a grid that touch an address in no order."""

from typing import Any

import numpy as np

from assay.triton.accesses import Access, Part
from assay.triton.hazards import Stopped, placed
from assay.triton.histories import History, histories_of
from assay.triton.mends.arithmetic import peek, poke
from assay.triton.mends.programs import Index
from assay.triton.ordering import Clock, Ordering, Release
from assay.triton.regions import Region


def program_text(index: Index, rank: int) -> str:
    return f"program {index[0] if rank == 1 else index[:rank]}"


class Races:
    def __init__(self, regions: list[Region], rank: int, can_undo: bool) -> None:
        self.rank, self.ordering, self.can_undo = rank, Ordering(), can_undo
        self.histories = histories_of(regions)
        # Addresses, and what they held before they first changed.
        self.former: list[tuple[Any, Any]] = []

    def history_of(self, region: Region) -> History:
        return self.histories.get(region) or self.histories.setdefault(region, History([region]))

    def touch(self, clock: Clock, access: Access, part: Part, kind: str) -> None:
        if not len(part.lanes):
            return
        history = self.history_of(part.region)
        cells = history.cells(part.addresses, access.width)
        rivals = history.conflict(self.ordering, clock, kind, cells)
        if rivals is not None:
            self.stop(clock, access, part, rivals.reshape(len(part.lanes), -1).max(1))
        stamp = self.ordering.stamp(clock, access.verb, access.lines)
        history.add(self.ordering, clock, kind, cells, stamp)

    def stop(self, clock: Clock, access: Access, part: Part, rivals: Any) -> None:
        first = np.flatnonzero(rivals)[0]
        rival, region = self.ordering.stamps[rivals[first]], part.region
        own, other = (program_text(each, self.rank) for each in (clock.index, rival.program))
        what = (
            f"{own} {access.verb} {region.offset_text(int(part.addresses[first]))}, which {other} "
            f"{rival.verb}, and no atomic or lock orders them"
        )
        hints = placed(f"{other} {rival.verb} it at", rival.lines)
        hazard = access.hazard("race", region.name, what, part.lanes[rivals != 0], *hints)
        hazard.sources += [each.place() for each in rival.lines[:1]]
        raise Stopped(hazard)

    def keep_former(self, access: Access, part: Part, old: Any) -> None:
        if not self.can_undo:
            return
        history = self.history_of(part.region)
        cells = history.cells(part.addresses, access.width)
        changed = history.table(history.stamps, "changed")
        fresh = (changed[cells] == 0).reshape(len(part.lanes), -1).any(1)
        changed[cells] = 1
        self.former.append((part.addresses[fresh].view(np.uint64), old[fresh]))

    def store(self, clock: Clock, access: Access, part: Part, words: Any) -> None:
        """A store that changes nothing relies on the value that is there, as a read does."""
        old = peek(part.addresses.view(np.uint64), words.dtype)
        self.keep_former(access, part, old)
        same = old == words
        if not same.any():
            return self.touch(clock, access, part, "write")
        history = self.history_of(part.region)
        cells = history.cells(part.addresses, access.width).reshape(len(same), -1)
        again = same & history.has_written(cells).all(1)
        if again.any():
            history.write_again(cells[again], self.ordering.stamp(clock, access.verb, access.lines))
        self.touch(clock, access, chosen(part, same & ~again), "read")
        self.touch(clock, access, chosen(part, ~same), "write")

    def update(self, clock: Clock, access: Access, part: Part, old: Any) -> None:
        """After an atomic. Its lanes may share an address, so `old` is from before all of them."""
        self.keep_former(access, part, old)
        changed = peek(part.addresses.view(np.uint64), old.dtype) != old
        if changed.all():
            return self.touch(clock, access, part, "update")
        self.touch(clock, access, chosen(part, changed), "update")
        self.touch(clock, access, chosen(part, ~changed), "poll")

    def releases_at(self, access: Access, part: Part) -> set[Release | None]:
        history = self.history_of(part.region)
        cells = history.cells(part.addresses, access.width)
        return set(history.releases()[cells].tolist())

    def release(self, clock: Clock, access: Access, part: Part) -> None:
        history = self.history_of(part.region)
        cells = history.cells(part.addresses, access.width)
        table = history.releases()
        table[cells] = self.ordering.release(clock, table[cells].tolist())

    def undo(self) -> list[tuple[Any, Any]]:
        """Puts back what memory held before the run, and gives what the run had left."""
        left = [(addresses, peek(addresses, old.dtype)) for addresses, old in self.former]
        for addresses, old in reversed(self.former):
            poke(addresses, old)
        return left


def chosen(part: Part, which: Any) -> Part:
    return Part(part.region, part.lanes[which], part.addresses[which])
