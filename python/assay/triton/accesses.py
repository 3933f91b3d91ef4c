"""One load, store or atomic of a program, held to the tensors that its pointers came from."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from assay.triton.hazards import Hazard, Line, Stopped, kernel_lines, lanes_text, placed
from assay.triton.marks import marks_of, width_of
from assay.triton.regions import Region


class Part(NamedTuple):
    """The live lanes that fall in one tensor."""

    region: Region
    # Their places in the flattened block.
    lanes: Any
    addresses: Any


class Access:
    def __init__(self, verb: str, pointers: Any, mask: Any, program: str) -> None:
        self.verb, self.pointers, self.mask, self.program = verb, pointers, mask, program
        self.shape, self.width = pointers.data.shape, width_of(pointers)
        self.lanes = np.arange(pointers.data.size) if mask is None else np.flatnonzero(mask.data)
        self.addresses = self.live(pointers.data).view(np.int64)
        self.lines = kernel_lines()

    def live(self, block: Any) -> Any:
        flat = block.ravel()
        return flat if len(self.lanes) == len(flat) else flat[self.lanes]

    @functools.cached_property
    def name(self) -> str:
        regions = self.pointers.origin
        return " or ".join(each.name for each in regions) if regions else "an address"

    def block_of(self, lanes: Any) -> Any:
        chosen = np.zeros(self.shape, bool)
        chosen.flat[lanes] = True
        return chosen

    def hazard(self, kind: str, name: str, what: str, lanes: Any, *more: str) -> Hazard:
        hints = [
            *placed("at", self.lines),
            f"in {self.program}, {lanes_text(self.block_of(lanes))}",
        ]
        return Hazard(kind, name, what, [*hints, *more], [each.place() for each in self.lines[:1]])

    def refuse_wrapped_offsets(self) -> None:
        marks = marks_of(self.pointers)
        if marks.lost is None or not (lost := self.live(marks.lost)).any():
            return
        first = np.flatnonzero(lost)[0]
        given, true = int(self.addresses[first]), int(self.addresses[first] + lost[first])
        text = self.pointers.origin[0].offset_text if self.pointers.origin else hex
        what = f"an offset wraps in 32 bits, so it {self.verb} {text(given)} for {text(true)}"
        raise Stopped(self.overflow(what, self.lanes[lost != 0], marks.wrapped_at))

    def refuse_wrapped_mask(self) -> None:
        marks = marks_of(self.mask if self.pointers.inside is None else self.pointers.inside)
        if marks.lost is not None:
            what = f"a number wraps in 32 bits, so it {self.verb} {self.name} under a wrong mask"
            raise Stopped(self.overflow(what, np.flatnonzero(marks.lost), marks.wrapped_at))

    def overflow(self, what: str, lanes: Any, wrapped_at: tuple[Line, ...]) -> Hazard:
        hints = placed("it wraps at", wrapped_at)
        hints += [f"{x.name} has {x.layout_text()}" for x in self.pointers.origin or ()]
        hazard = self.hazard("overflow", self.name, what, lanes, *hints)
        hazard.sources = [each.place() for each in wrapped_at[:1]]
        return hazard

    def parts(self, any_tensor: Callable[[Any], list[Region]]) -> list[Part]:
        """Raises Stopped unless each live lane is in a tensor that its pointer may be of."""
        if not len(self.lanes):
            return []
        self.refuse_wrapped_offsets()
        regions = self.pointers.origin or any_tensor(self.addresses)
        if regions and regions[0].holds_all(self.addresses, self.width):
            return [Part(regions[0], self.lanes, self.addresses)]
        parts, lanes, addresses = [], self.lanes, self.addresses
        for region in regions:
            inside = region.holds(addresses, self.width)
            parts += [Part(region, lanes[inside], addresses[inside])] * bool(inside.any())
            lanes, addresses = lanes[~inside], addresses[~inside]
        if len(lanes):
            raise Stopped(self.out_of_bounds(lanes, int(addresses[0])))
        return parts

    def out_of_bounds(self, lanes: Any, address: int) -> Hazard:
        what = f"it {self.verb} an address that is in no tensor"
        if self.pointers.origin:
            near = min(self.pointers.origin, key=lambda each: abs(each.start - address))
            what = (
                f"it {self.verb} {near.offset_text(address)}, {near.miss_text(address)} "
                f"a tensor of {near.layout_text()}"
            )
        if wrapped_at := marks_of(self.pointers).wrapped_at:
            return self.overflow(f"an offset wraps in 32 bits, so {what}", lanes, wrapped_at)
        return self.hazard("bounds", self.name, what, lanes)
