"""A launch whose every access to memory is looked at before it is made."""

import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import triton.language as tl
from triton._C.libtriton import ir
from triton.runtime.interpreter import TensorHandle
from triton.runtime.interpreter import interpreter_builder as builder

from assay.triton import junk, lanes, poison
from assay.triton.accesses import Access, Part
from assay.triton.hazards import Hazard, Stopped, kernel_lines, placed
from assay.triton.marks import UNMARKED, Marks, lanes_of, marks_of, undefined_in
from assay.triton.mends import programs
from assay.triton.mends.arithmetic import peek, poke
from assay.triton.mends.launching import Launch
from assay.triton.mends.patches import Patches
from assay.triton.mends.programs import Deadlock, Index, Program, Programs
from assay.triton.ordering import Clock
from assay.triton.races import Races, chosen, program_text
from assay.triton.regions import Region, living_storages, tensors_in
from assay.triton.wraps import exact

Original = Callable[..., Any]
# A second run doubles the cost, and a few programs show what it can.
MOST_REVERSED = 32
ACQUIRING = (ir.MEM_SEMANTIC.ACQUIRE, ir.MEM_SEMANTIC.ACQUIRE_RELEASE)
RELEASING = (ir.MEM_SEMANTIC.RELEASE, ir.MEM_SEMANTIC.ACQUIRE_RELEASE)


@dataclass
class Record:
    """What the launches of one watch share."""

    # Whether undefined lanes are stored as poison, or as the zeros that they were worked out from.
    poisons: bool = True
    # Whether only some programs run, on zeros. That shows no race. No value shows a mask or a loop
    # that has wrapped either, so those are reported.
    is_hollow: bool = False
    hazard: Hazard | None = None
    # By the storage that they went into, the first undefined lanes that were stored.
    suspects: dict[int, tuple[Any, Hazard]] = field(default_factory=dict)
    # Where the storages begin that may hold poison.
    poisoned: set[int] = field(default_factory=set)
    launches: int = 0
    asks_for_tf32: bool = False
    notes: set[str] = field(default_factory=set)


class WatchedPrograms(Programs):
    def __init__(self, launch: "WatchedLaunch", order: Iterable[Index]) -> None:
        super().__init__(launch.body, order)
        self.launch, self.record, self.rank = launch, launch.record, len(launch.grid)
        self.races = Races(launch.regions, self.rank, math.prod(launch.grid) <= MOST_REVERSED)
        self.is_alone = math.prod(launch.grid) == 1 or self.record.is_hollow
        # For each load that left lanes undefined, from 1 on: its argument, what, and where.
        self.causes: dict[Any, int] = {}
        self.origins: list[tuple[str, str, list[str]]] = []
        # An undefined value that has steered a program. A race may yet explain it.
        self.steered: Hazard | None = None

    def enter(self, program: Program) -> None:
        super().enter(program)
        if program.clock is None:
            program.clock = self.races.ordering.new_clock(program.index)
        self.clock: Clock = program.clock
        self.name = f"{program_text(program.index, self.rank)} of {self.launch.function.__name__}"

    def run(self) -> None:
        try:
            super().run()
        except Exception as error:
            is_race = isinstance(error, Stopped) and error.hazard.kind == "race"
            if is_race or self.steered is None:
                raise
        if self.steered is not None:
            raise Stopped(self.steered)

    def turn(self, frame: Any) -> None:
        try:
            super().turn(frame)
        except Deadlock:
            what = f"{self.name} waits for ever, since no program is left that would end its loop"
            raise Stopped(Hazard("race", "loop", what, placed("at", kernel_lines()))) from None

    def cause(self, access: Access, name: str, what: str, where: Any) -> int:
        number = self.causes.setdefault((access.lines, name, what), len(self.causes) + 1)
        if number > len(self.origins):
            hints = access.hazard("undefined", name, what, where).hints
            self.origins.append((name, what, [f"loaded {hints[0]}", *hints[1:]]))
        return number

    def undefined(self, causes: Any, end: str, hints: list[str]) -> Hazard:
        name, what, origin = self.origins[int(causes.max()) - 1]
        return Hazard("undefined", name, f"{what} reaches {end}", [*origin, *hints])

    def decide_by(self, handle: Any) -> None:
        """An atomic orders nothing until a program acts on what it has read."""
        if (marks := handle.marks) is None:
            return
        self.races.ordering.acquire(self.clock, marks.releases)
        if self.record.is_hollow and marks.lost is not None and handle.data.dtype.kind == "i":
            given, true = handle.data.item(), exact(handle).item()
            what = f"a number wraps in 32 bits, so a loop's bound is {given} for {true}"
            hints = [
                *placed("at", kernel_lines()),
                f"in {self.name}",
                *placed("it wraps at", marks.wrapped_at),
            ]
            raise Stopped(Hazard("overflow", "loop", what, hints, [marks.wrapped_at[0].place()]))
        if marks.undefined is not None and self.steered is None:
            self.steered = self.undefined(
                marks.undefined, "a branch", placed("used at", kernel_lines())
            )

    def begin(self, verb: str, pointers: Any, mask: Any) -> tuple[Access, list[Part]]:
        access = Access(verb, pointers, mask, self.name)
        if pointers.marks is not None or marks_of(mask) is not UNMARKED:
            self.races.ordering.acquire(
                self.clock, marks_of(pointers).releases | marks_of(mask).releases
            )
            self.refuse_steering(access)
        parts = access.parts(self.launch.any_tensor)
        if self.record.is_hollow:
            access.refuse_wrapped_mask()
        return access, parts

    def stays_inside(self, access: Access) -> bool:
        """Whatever the undefined lanes of its addresses and its mask hold."""
        try:
            for each in junk.JUNKS:
                pointers, mask = junk.with_junk(each, access.pointers, access.mask)
                Access(access.verb, pointers, mask, self.name).parts(self.launch.any_tensor)
        except Stopped:
            return False
        return True

    def refuse_steering(self, access: Access) -> None:
        """A load that cannot leave its tensor only leaves its lanes undefined."""
        by_mask = undefined_in(access.mask)
        by_address = access.live(lanes_of(access.pointers, "undefined"))
        if by_mask is None and not by_address.any():
            return
        if access.verb == "reads" and self.stays_inside(access):
            return
        for causes, end in ((by_address, "the address"), (by_mask, "the mask")):
            if causes is not None and causes.any() and self.steered is None:
                hints = placed("used at", access.lines)
                self.steered = self.undefined(
                    causes, f"{end} with which it {access.verb} {access.name}", hints
                )

    def never_written(self, access: Access, part: Part, result: Any, undefined: Any) -> Any:
        """Such a lane reads as zero, so that no loop runs on for long."""
        region = part.region
        if region not in self.launch.poisoned or region.size != access.width:
            return undefined
        words = result.data.reshape(-1).view(f"u{access.width}")
        where = part.lanes[words[part.lanes] == poison.BITS[access.width]]
        if not len(where):
            return undefined
        words[where] = 0
        what = f"memory of {region.name} that was never written"
        if suspect := self.record.suspects.get(self.launch.poisoned[region]):
            what = f"what {region.name} holds of {suspect[1].what.partition(' reaches ')[0]}"
        undefined = np.zeros(access.shape, np.int64) if undefined is None else undefined.copy()
        undefined.flat[where] = self.cause(access, region.name, what, where)
        return undefined

    def load(self, original: Original, pointers: Any, mask: Any, other: Any, *rest: Any) -> Any:
        access, parts = self.begin("reads", pointers, mask)
        is_volatile, releases = rest[-1], set()
        for part in () if self.is_alone else parts:
            self.races.touch(self.clock, access, part, "poll" if is_volatile else "read")
            releases |= self.races.releases_at(access, part) if is_volatile else set()
        result, undefined = original(pointers, mask, other, *rest), undefined_in(mask)
        looked_up = None
        if (by_address := undefined_in(pointers)) is not None:
            undefined = looked_up = np.maximum(by_address * mask.data, lanes_of(mask, "undefined"))
        if len(access.lanes) < result.data.size:
            off = mask.data == 0
            if other is None:
                what = f"a masked lane of {access.name} with no `other`"
                left = off * self.cause(access, access.name, what, np.flatnonzero(off))
            else:
                left = None if other.marks is None else off * lanes_of(other, "undefined")
            if left is not None:
                undefined = left if undefined is None else np.maximum(undefined, left)
        for part in parts:
            undefined = self.never_written(access, part, result, undefined)
        if undefined is not None or releases:
            result.marks = Marks(undefined, releases=frozenset(filter(None, releases)))
        if undefined is looked_up is not None and self.steered is None:
            junk.note_recipe(result, original, (pointers, mask, other, *rest))
        return result

    def suspect(self, access: Access, part: Part, causes: Any) -> None:
        region = part.region
        storage = region.tensor.untyped_storage().data_ptr()
        if storage not in self.record.suspects:
            hints = [*placed(f"it goes into {region.name} at", access.lines)]
            self.record.suspects[storage] = region.tensor, self.undefined(causes, "a result", hints)
        if poison.is_known_again(region.tensor):
            self.record.poisoned.add(storage)
            self.launch.poisoned[region] = storage

    def store(self, original: Original, pointers: Any, x: Any, mask: Any, *rest: Any) -> None:
        access, parts = self.begin("writes", pointers, mask)
        words, undefined = x.data.ravel().view(f"u{access.width}"), undefined_in(x)
        for part in parts:
            if undefined is not None and (causes := undefined.ravel()[part.lanes]).any():
                self.suspect(access, part, causes)
                if self.record.poisons:
                    words = poison.put_into(words, undefined.ravel() > 0, part.region.tensor)
                    x = TensorHandle(words.view(x.data.dtype).reshape(access.shape), x.dtype)
            if not self.is_alone:
                self.races.store(self.clock, access, part, words[part.lanes])
        original(pointers, x, mask, *rest)

    def atomic(
        self, run: Callable[[], Any], pointers: Any, mask: Any, xs: Any, order: Any, kind: Any
    ) -> Any:
        """`kind` is None for a compare-and-swap."""
        access, parts = self.begin("updates", pointers, mask)
        words = np.dtype(f"u{access.width}")
        before = [peek(part.addresses.view(np.uint64), words) for part in parts]
        result, undefined, releases = run(), None, set()
        for part in parts:
            undefined = self.never_written(access, part, result, undefined)
        held = TensorHandle(result.data, result.dtype)
        held.marks = Marks(undefined if kind != ir.ATOMIC_OP.XCHG else None)
        if (stored := undefined_in(held, *xs)) is not None:
            self.spoil(access, parts, stored.ravel())
        semantics, scope = order
        is_shared = scope != ir.MEM_SYNC_SCOPE.CTA
        for part, old in zip(() if self.is_alone else parts, before, strict=False):
            self.races.update(self.clock, access, part, old)
            if is_shared and semantics in ACQUIRING:
                releases |= self.races.releases_at(access, part)
            if kind is None:
                part = chosen(part, old == xs[0].data.ravel().view(words)[part.lanes])
            if is_shared and semantics in RELEASING and len(part.lanes):
                self.races.release(self.clock, access, part)
        if semantics == ir.MEM_SEMANTIC.ACQUIRE:
            # It was asked for by name, as after a relaxed wait.
            self.races.ordering.acquire(self.clock, frozenset(filter(None, releases)))
        if undefined is not None or any(releases):
            result.marks = Marks(undefined, releases=frozenset(filter(None, releases)))
        return result

    def spoil(self, access: Access, parts: list[Part], causes: Any) -> None:
        """What an atomic has made of an undefined value is undefined."""
        for part in (chosen(each, causes[each.lanes] > 0) for each in parts):
            if len(part.lanes):
                self.suspect(access, part, causes[part.lanes])
            if len(part.lanes) and self.record.poisons:
                addresses = part.addresses.view(np.uint64)
                words = peek(addresses, f"u{access.width}")
                poke(addresses, poison.put_into(words, True, part.region.tensor))


class WatchedLaunch(Launch):
    def __init__(self, record: Record, function: Any, given: dict[str, Any], grid: Any) -> None:
        super().__init__(function, given, grid)
        self.record = record
        self.regions = [
            x for name in given for x in self.adopt(name, given[name], self.arguments[name])
        ]
        self.others: list[Region] | None = None
        self.poisoned: dict[Region, int] = {}
        self.note_poison(self.regions)

    def adopt(self, name: str, value: Any, argument: Any) -> list[Region]:
        if isinstance(value, tuple):
            pairs = enumerate(zip(value, argument, strict=True))
            return [x for place, pair in pairs for x in self.adopt(f"{name}[{place}]", *pair)]
        regions = [Region(*each) for each in tensors_in(name, value)]
        if regions and hasattr(argument, "handle"):
            getattr(argument.handle, "base", argument.handle).origin = tuple(regions)
        return regions

    def note_poison(self, regions: list[Region]) -> None:
        for region in regions:
            storage = region.tensor.untyped_storage().data_ptr()
            if storage in self.record.poisoned and poison.is_known_again(region.tensor):
                self.poisoned[region] = storage

    def any_tensor(self, addresses: Any) -> list[Region]:
        """For pointers that were made from numbers."""
        low, high = int(addresses.min()), int(addresses.max())
        near = [each for each in self.regions if each.start <= high and low < each.end]
        if any(each.holds_all(addresses, 1) for each in near):
            return near
        if self.others is None:
            self.others = living_storages()
            self.note_poison(self.others)
        return near + [each for each in self.others if each.start <= high and low < each.end]

    def run(self) -> None:
        self.record.launches += 1
        try:
            first = WatchedPrograms(self, self.order())
            first.run()
            if first.races.ordering.has_acquired:
                self.run_in_reverse(first)
        except Stopped as stopped:
            self.record.hazard = self.record.hazard or stopped.hazard
            raise Stopped(stopped.hazard) from None

    def run_in_reverse(self, first: WatchedPrograms) -> None:
        """A lock orders the programs as they happen to take it, which may hide a race."""
        if math.prod(self.grid) > MOST_REVERSED:
            self.record.notes.add(
                f"a launch of over {MOST_REVERSED} programs that order themselves "
                "ran in one order only"
            )
            return
        left, suspects = first.races.undo(), dict(self.record.suspects)
        second = WatchedPrograms(self, self.order(is_reversed=True))
        try:
            second.run()
        except Stopped as stopped:
            stopped.hazard.hints.append("that is with the programs in reverse order")
            raise
        second.races.undo()
        for addresses, words in left:
            poke(addresses, words)
        self.record.suspects = suspects


def running() -> WatchedPrograms:
    found = programs.running()
    assert isinstance(found, WatchedPrograms)
    return found


def update(original: Original, *operands: Any) -> Any:
    kind, pointers, x, mask, *order = operands
    return running().atomic(
        functools.partial(original, *operands), pointers, mask, [x], order, kind
    )


def swap(original: Original, *operands: Any) -> Any:
    pointers, expected, x, *order = operands
    return running().atomic(
        functools.partial(original, *operands), pointers, None, [expected, x], order, None
    )


def dot(original: Original, a: Any, b: Any, total: Any, precision: Any, *rest: Any) -> Any:
    if precision == ir.INPUT_PRECISION.TF32 and a.dtype == tl.float32:
        running().record.asks_for_tf32 = True
    return original(a, b, total, precision, *rest)


def watch_memory(patches: Patches) -> None:
    """On top of the mends."""
    lanes.follow(patches)
    patches.wrap(builder, "create_masked_load", lambda *xs: running().load(*xs))
    patches.wrap(builder, "create_masked_store", lambda *xs: running().store(*xs))
    patches.wrap(builder, "create_atomic_rmw", update)
    patches.wrap(builder, "create_atomic_cas", swap)
    patches.wrap(builder, "create_dot", dot)
