"""Tells which of two compared values is the kernel's, and which the reference's."""

import functools
import math
from enum import IntEnum

from assay.suite.history import History
from assay.suite.operands import NotJudged, Operand
from assay.suite.values import Origin, Step, Value, ancestry, computes

DATA = (Origin.DRAWN, Origin.WRITTEN, Origin.BORROWED, Origin.UNKNOWN)
NO_OPERATORS = "both values stem from other code than PyTorch's operators"
NO_FORMULA = "the expected value is an input, a constant, or older than the test"


class Doubt(IntEnum):
    """That recorded operators give a value from the test's inputs."""

    NONE = 0
    # It stems from other code's results, which may be inputs.
    SOME = 1
    # It stems from what a kernel wrote, and nothing else read.
    KERNEL = 2


class Side:
    def __init__(self, operand: Operand, history: History) -> None:
        self.history = history
        self.operand, self.values = operand, ancestry([operand.value])
        # What it is a copy or a cast of.
        self.core = operand.value.copies()[-1]
        self.sources = [each for each in self.values if each.step is None]

    @functools.cached_property
    def steps(self) -> set[Step]:
        return {each.step for each in self.values if each.step and computes(each)}

    @functools.cached_property
    def floats(self) -> set[Value]:
        """Those whose roundings reach it. A kernel's mask or indices are as good as an input."""
        found = ancestry([self.operand.value], lambda each: not each.is_inexact)
        return {each for each in found if each.is_inexact}

    @property
    def is_custom(self) -> bool:
        return any(each.step is not None and each.step.is_custom for each in self.values)

    def data(self) -> set[tuple[int, int]]:
        return {each.digest for each in self.sources if each.origin in DATA}

    def draws(self) -> set[tuple[int, int]]:
        return {each.digest for each in self.sources if each.origin is Origin.DRAWN}

    def own(self, other: "Side", origin: Origin) -> list[Value]:
        """Its sources of that origin which the other lacks."""
        found = {each for each in self.sources if each.origin is origin} - set(other.sources)
        shared = other.data() if found and origin is not Origin.WRITTEN else ()
        return [each for each in found if each.digest not in shared]

    def unread_arrays(self, other: "Side") -> list[Value]:
        """Floats from NumPy or the like, which no kernel was seen to get."""
        borrowed = self.own(other, Origin.BORROWED)
        return [each for each in borrowed if each.is_inexact and not self.history.was_read(each)]

    def later_arrays(self, other: "Side") -> list[Value]:
        """Those that may have been computed from a tensor."""
        first = min(self.history.handed.values(), default=math.inf)
        return [each for each in self.unread_arrays(other) if each.number > first]

    def doubt(self, other: "Side") -> Doubt:
        written = self.own(other, Origin.WRITTEN)
        if any(each in self.floats and not self.history.was_read(each) for each in written):
            return Doubt.KERNEL
        return Doubt.SOME if written or self.unread_arrays(other) else Doubt.NONE

    def was_left_alone(self, other: "Side") -> bool:
        """A kernel was to update it in place, as the other side updates a copy, and did not."""
        if self.core not in other.values or self.core is other.core or other.doubt(self):
            return False
        is_in_place = bool(other.core.step and other.core.step.written)
        copies = self.operand.value.copies()
        return any(x.handovers and (is_in_place or x not in other.values) for x in copies)

    def is_a_kernels(self, other: "Side") -> bool:
        """Numbers that were typed in, an input and a constant are no kernel's results."""
        if self.doubt(other) > Doubt.NONE or self.own(other, Origin.BORROWED):
            return True
        # The reference may take a mask from it, as of dropout.
        if self.core.origin in (Origin.WRITTEN, Origin.BORROWED):
            return self.core.is_inexact and self.core not in other.floats
        # The kernel got its memory, and may have left it as it was.
        if self.core.origin is Origin.FILLED:
            return self.core.handovers > 0
        is_new = self.core in self.own(other, Origin.UNKNOWN)
        return is_new and any(
            self.history.handed.get(each.digest, self.core.number) < self.core.number
            for each in other.values
            if not each.was_compared
        )


def roles_of(first: Side, second: Side) -> tuple[Side, Side, bool]:
    """The side that is judged, the reference, and whether operators gave both."""
    sides = first, second
    if any(each.origin is Origin.TOO_LARGE for side in sides for each in side.sources):
        raise NotJudged("a tensor has more than 512 MiB")
    for one, other in (sides, sides[::-1]):
        if one.was_left_alone(other) and computes(other.core):
            return one, other, False
    doubts = {first: first.doubt(second), second: second.doubt(first)}
    able = [each for each in sides if doubts[each] < Doubt.KERNEL and computes(each.core)]
    if len(able) == 2 and doubts[first] == doubts[second] == Doubt.NONE:
        if not first.data() & second.data() and first.data() | second.data():
            raise NotJudged("the two values share no input")
        reference = min(second, first, key=lambda each: (each.is_custom, len(each.steps)))
        return first if reference is second else second, reference, True
    if len(able) == 2 and doubts[first] == doubts[second]:
        raise NotJudged(NO_OPERATORS)
    if not able:
        if all(doubts.values()):
            raise NotJudged(NO_OPERATORS)
        raise NotJudged(NO_FORMULA)
    reference = min(able, key=doubts.__getitem__)
    given = first if reference is second else second
    if not given.is_a_kernels(reference):
        raise NotJudged(NO_FORMULA)
    return given, reference, False
