"""Who has touched each element in one launch, for the tensors that share a stretch of memory."""

from typing import Any

import numpy as np

from assay.triton.ordering import Clock, Ordering
from assay.triton.regions import Region

# Tensors whose gaps are this many times their elements get cells for the elements alone.
MOST_SPARSE = 16
# An atomic that changes a value is an update, and one that does not is a poll.
CONFLICTS = {
    "read": ("write", "update"),
    "write": ("write", "read", "update", "poll"),
    "update": ("write", "read"),
    "poll": ("write",),
}


class History:
    def __init__(self, regions: list[Region]) -> None:
        self.start = min(each.start for each in regions)
        self.bytes = max(each.end for each in regions) - self.start
        # The bytes in a cell.
        self.unit = min(each.size for each in regions)
        self.starts: Any = None
        self.places: Any = None
        if self.bytes > MOST_SPARSE * sum(each.tensor.numel() * each.size for each in regions):
            self.close_gaps(regions)
        # By the kind of access, a stamp for each cell.
        self.stamps: dict[str, Any] = {}
        # Of an access that was not ordered after the one above, which therefore stays too.
        self.rivals: dict[str, Any] = {}

    def close_gaps(self, regions: list[Region]) -> None:
        starts = np.concatenate([each.start + each.run_starts() for each in regions])
        self.starts = np.unique(starts)
        longest = max(each.run for each in regions)
        lengths = np.minimum(np.diff(self.starts, append=self.starts[-1] + longest), longest)
        self.places, self.bytes = np.cumsum(lengths) - lengths, int(lengths.sum())

    def cells(self, addresses: Any, width: int) -> Any:
        """Those of each address lie side by side."""
        if width < self.unit:
            for table in (self.stamps, self.rivals):
                table |= {kind: each.repeat(self.unit // width) for kind, each in table.items()}
            self.unit = width
        if self.starts is None:
            places = addresses - self.start
        else:
            runs = np.searchsorted(self.starts, addresses, "right") - 1
            places = self.places[runs] + addresses - self.starts[runs]
        cells = places >> self.unit.bit_length() - 1
        return (
            cells
            if width == self.unit
            else (cells[:, None] + np.arange(width // self.unit)).ravel()
        )

    def table(self, tables: dict[str, Any], kind: str) -> Any:
        if kind not in tables:
            tables[kind] = np.zeros(self.bytes // self.unit + 1, np.int32)
        return tables[kind]

    def conflict(self, ordering: Ordering, clock: Clock, kind: str, cells: Any) -> Any:
        """For each cell 0 or an access that races with this one, if any does."""
        for other in CONFLICTS[kind]:
            for tables in (self.stamps, self.rivals):
                if other not in tables:
                    continue
                stamps = tables[other][cells]
                if (unordered := ordering.unordered(clock, stamps)) is not None:
                    return stamps * unordered
        return None

    def add(self, ordering: Ordering, clock: Clock, kind: str, cells: Any, stamp: int) -> None:
        table = self.table(self.stamps, kind)
        if kind != "write" and not ordering.has_released:
            table[cells[table[cells] == 0]] = stamp
        elif kind == "write" or (stays := ordering.unordered(clock, table[cells])) is None:
            table[cells] = stamp
        else:
            table[cells[~stays]] = stamp
            self.table(self.rivals, kind)[cells[stays]] = stamp

    def releases(self) -> Any:
        """For each cell, the latest of an atomic on it."""
        if "releases" not in self.stamps:
            self.stamps["releases"] = np.empty(self.bytes // self.unit + 1, object)
        return self.stamps["releases"]

    def has_written(self, cells: Any) -> Any:
        found = np.zeros(cells.shape, bool)
        return self.stamps["write"][cells] != 0 if "write" in self.stamps else found

    def write_again(self, cells: Any, stamp: int) -> None:
        """With the value that a store of this launch has put there. That store then counts as a
        read: it is harmless until someone writes another value."""
        writes, reads = self.stamps["write"], self.table(self.stamps, "read")
        reads[cells] = np.where(reads[cells] == 0, writes[cells], reads[cells])
        writes[cells] = stamp


def histories_of(regions: list[Region]) -> dict[Region, History]:
    groups: list[list[Region]] = []
    for region in sorted(regions, key=lambda each: each.start):
        if not groups or region.start >= max(each.end for each in groups[-1]):
            groups.append([])
        groups[-1].append(region)
    histories = [History(group) for group in groups]
    return {x: history for group, history in zip(groups, histories, strict=True) for x in group}
