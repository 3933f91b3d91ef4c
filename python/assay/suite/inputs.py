"""Where a test's inputs end, and its reference begins.

What the kernel read is an input as it was, however the test made it. To end them too early only
allows more rounding, and to end them too late would be a false alarm. So they end at the earliest
values that the kernel's side is known to have used."""

import functools

import torch

from assay.checking.roundings import HALVES
from assay.suite.history import Digest, History
from assay.suite.sides import Side
from assay.suite.values import COPIES, Origin, Value, ancestry, computes

SCALINGS = COPIES | {"mul", "div", "add", "sub"}


class Inputs:
    def __init__(self, given: Side, reference: Side, history: History) -> None:
        self.history, self.given, self.reference = history, given, reference
        # What the given side has made from each value.
        self.leads: dict[Digest, set[Digest]] = {}
        self.casts: dict[Digest, set[torch.dtype]] = {}
        self.quantised = {each.digest for each in given.values if each.is_quantised}
        # What was computed from a value that the kernel's side has used, and those values.
        self.later: set[Value] = set()
        for each in set(given.values) - set(reference.values):
            for parent in each.parents:
                self.leads.setdefault(parent.digest, set()).add(each.digest)
            for source in each.copies()[1:] if each.step and not each.step.is_custom else ():
                self.casts.setdefault(source.digest, set()).add(each.dtype)
        self.twin = self.twin_of_the_result()
        self.used = self.earliest_used()
        self.values = set(ancestry(self.used + self.drawn_and_cast()))
        self.add_exact_casts()

    @functools.cached_property
    def own(self) -> set[Digest]:
        return {each.digest for each in self.reference.values}

    def twin_of_the_result(self) -> Value | None:
        """The given side may get the reference's bits by itself, and then take a step too many."""
        core, values = self.reference.core, self.given.values
        if not computes(core) or core in values or core.digest in self.history.handed:
            return None
        twins = (each for each in values if each.digest == core.digest)
        return next(twins, None) if self.given.core.digest != core.digest else None

    def is_used(self, value: Value) -> bool:
        """A step that the reference takes too, with the same result, is no use."""
        digest = value.digest
        if self.twin is not None and digest == self.twin.digest:
            return False
        leads = self.history.leads.get(digest, set()) | self.leads.get(digest, set())
        return digest in self.history.handed or any(each not in self.own for each in leads)

    def earliest_used(self) -> list[Value]:
        found = []
        for each in self.reference.values:
            if any(parent in self.later for parent in each.parents):
                self.later.add(each)
                # A kernel that got codes and their scales cannot have rounded them otherwise.
                if each.is_quantised and not each.was_compared and self.is_used(each):
                    found.append(each)
            elif each.step is not None and each.was_compared:
                continue
            elif each.origin is not Origin.BLANK and self.is_used(each):
                found.append(each)
                # Zeros and ones are everywhere, and their use says nothing of what follows.
                if each.origin is not Origin.FILLED:
                    self.later.add(each)
        return found

    def drawn_and_cast(self) -> list[Value]:
        """A C++ extension reads unseen. But `(randn(n) * 2).half()` is an input if nothing is left
        of the wider numbers."""
        gone: set[Value] = set()
        found = []
        for each in self.reference.values:
            is_scaled = bool(each.step and each.step.name in SCALINGS and each.parents)
            if each in self.later or each.was_compared:
                continue
            if each.origin is Origin.DRAWN or (is_scaled and gone.issuperset(each.parents)):
                if each.dtype in HALVES or each.storage() is not None:
                    found.append(each)
                else:
                    gone.add(each)
        return found

    def add_exact_casts(self) -> None:
        """A weight of ones loses nothing in `.half()`."""
        for each in self.reference.values:
            source = each.original()
            if source is None or each.was_compared or each.dtype.itemsize >= source.dtype.itemsize:
                continue
            if self.holds(source) or (not computes(source) and source.original() is None):
                x, y = source.elements(source.dtype), each.elements(each.dtype)
                if x is not None and y is not None and torch.equal(x, y.to(x)):
                    self.values.add(each)

    def holds(self, value: Value) -> bool:
        """A copy in more bits is no input, since its original's dtype says how it may round."""
        if value.step is None or value not in self.values or value.bytes() is None:
            return value.step is None
        narrower = (x for x in value.copies() if x.dtype.itemsize < value.dtype.itemsize)
        return not any(x.dtype in HALVES and self.holds(x) for x in narrower)

    def narrowed(self, value: Value, own_dtypes: set[torch.dtype]) -> torch.dtype | None:
        """The dtype in which the kernel got that input, if the reference had more digits."""
        casts = self.history.casts.get(value.digest, set()) | self.casts.get(value.digest, set())
        if value.digest in self.history.handed:
            casts &= own_dtypes
        # A kernel's reads are not always seen.
        elif not self.used:
            casts |= {each for each in own_dtypes if each.itemsize > 1}
        narrower = [each for each in casts if each.itemsize < value.dtype.itemsize]
        floats = [each for each in narrower if each.is_floating_point and value.is_inexact]
        return max(floats, key=lambda each: torch.finfo(each).eps, default=None)

    def passed_on(self) -> set[torch.dtype]:
        """The narrow dtypes in which a kernel gave what the reference holds in a float of its own.
        Scratch memory has another size."""
        values = self.given.own(self.reference, Origin.WRITTEN)
        values += self.given.own(self.reference, Origin.BORROWED)
        found = {x.digest: x.dtype for x in values if x.is_narrow and x is not self.given.core}
        found |= self.history.passed_on
        if not found:
            return set()
        counts = {x.size // x.dtype.itemsize for x in self.reference.floats}
        return {
            dtype
            for (size, checksum), dtype in found.items()
            if counts & {size // dtype.itemsize, 2 * size} and (size, checksum) not in self.own
        }

    def are_quantised(self) -> bool:
        """Whether the kernel got codes that the test computed from the reference's floats."""
        waiting = [each.digest for each in self.used if each.is_inexact and each.dtype.itemsize > 1]
        reached = set(waiting)
        shared = {each.digest for each in self.used if each.is_quantised}
        while waiting:
            digest = waiting.pop()
            leads = self.history.leads.get(digest, set()) | self.leads.get(digest, set())
            waiting += leads - reached - shared
            reached |= leads
        return bool((reached - self.own) & (self.history.quantised | self.quantised))
