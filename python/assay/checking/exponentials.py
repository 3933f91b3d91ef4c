"""Finds the logarithms of sums of exponentials on a tape, and the logistic quotients.

A reference in steps takes their derivatives from its exponentials. A kernel has seldom kept those,
and takes them from its result, which was rounded."""

from collections.abc import Collection
from typing import NamedTuple

import torch

from assay.checking.roundings import ADDITIONS, HALVES, MOVES
from assay.checking.tape import Operation, Place, Tape

SHIFTS = MOVES | ADDITIONS
# What lies between the logarithm of a share and a loss.
WEIGHINGS = SHIFTS | {"mul", "div", "sum", "mean", "nll_loss_forward"}


class Shares(NamedTuple):
    """Exponentials that are shares once they are divided by their sum along `axes`."""

    place: Place
    # None if they are shares already.
    axes: list[int] | None
    # That of the 16-bit result to which they lead, if any.
    dtype: torch.dtype | None
    # That result, if it is the logarithm of the sum, shifted.
    logarithm: Place | None
    # Whether the scores' maximum is subtracted under differentiation, which makes up for the
    # error of the sum.
    hides_sum: bool = False


class Logistic(NamedTuple):
    """The exponentials e in a divisor e + `addend`."""

    addend: float
    # It has the dtype in which the quotient may be kept.
    kept: Place


def narrow_results(tape: Tape, through: Collection[str]) -> dict[int, Place]:
    """By storage, the 16-bit result to which it leads through those operators and constant
    factors."""
    found = {place.storage: place for place in tape.results if place.dtype in HALVES}
    found = {storage: place for storage, place in found.items() if storage not in tape.derived}
    for operation in reversed(tape.operations):
        result = found.get(operation.results[0].storage)
        is_scaling = operation.name in ("mul", "div") and len(operation.operands) == 1
        if result and (is_scaling or operation.name in through):
            found.update((place.storage, result) for place in operation.operands)
    return found


class Exponentials:
    def __init__(self, tape: Tape, withdrawn: Collection[str]) -> None:
        # By step, the dtype to which the sum under its logarithm may be rounded.
        self.sums: dict[int, torch.dtype] = {}
        # By storage, what a derivative may know less well than the reference does.
        self.shares: dict[int, Shares] = {}
        self.logistics: dict[int, Logistic] = {}
        if not any(each.name in ("exp", "logsumexp", "_log_softmax") for each in tape.operations):
            return
        self.tape, self.withdrawn = tape, withdrawn
        self.makers: dict[int, Operation] = {}
        self.shifted, self.weighed = (narrow_results(tape, each) for each in (SHIFTS, WEIGHINGS))
        for step, operation in enumerate(tape.operations):
            made = operation.results[0]
            if made.storage in tape.derived:
                continue
            if operation.name in ("logsumexp", "_log_softmax") and made.storage in self.weighed:
                self.sums[step] = self.weighed[made.storage].dtype
            elif operation.name == "log":
                self.follow_logarithm(step, operation)
            elif operation.name == "exp":
                self.follow_exponential(operation)
            elif operation.name in ("reciprocal", "div"):
                self.follow_quotient(operation)
            self.makers[made.storage] = operation
        # A fused operator in 16 bits has this among the roundings of its own steps.
        self.sums = {
            step: dtype
            for step, dtype in self.sums.items()
            if tape.operations[step].results[0].dtype not in HALVES
            and "rounded-sum" not in withdrawn
        }
        self.logistics = {} if "logistic-slope" in withdrawn else self.logistics

    def maker(self, operation: Operation | None, position: int, name: str) -> Operation | None:
        """The operation that made its operand there, if it has that name."""
        if operation is None or not operation.operands:
            return None
        found = self.makers.get(operation.operands[position].storage)
        return found if found and found.name == name else None

    def follow_logarithm(self, step: int, logarithm: Operation) -> None:
        total = self.maker(logarithm, 0, "sum")
        exponential = self.maker(total, 0, "exp")
        if not total or not exponential or total.operands[0] != exponential.results[0]:
            return
        place, made = exponential.results[0], logarithm.results[0]
        axes = total.arguments[1] if total.arguments[1:] else None
        if made.storage in self.weighed:
            self.sums[step] = self.weighed[made.storage].dtype
        shares = Shares(
            place,
            axes or list(range(len(place.shape))),
            None if "rounded-output" in self.withdrawn else self.sums.get(step),
            self.shifted.get(made.storage),
            "rounded-steps" not in self.withdrawn and self.has_live_maximum(exponential),
        )
        if shares.dtype or shares.hides_sum:
            self.shares[place.storage] = shares

    def has_live_maximum(self, exponential: Operation) -> bool:
        """Its derivative looks for where the maximum is."""
        difference = self.maker(exponential, 0, "sub")
        top = self.maker(difference, -1, "amax") or self.maker(difference, -1, "max")
        found = {place.storage for place in top.results} if top else set()
        return any(
            each.name not in ADDITIONS and any(place.storage in found for place in each.operands)
            for each in self.tape.operations
        )

    def follow_exponential(self, exponential: Operation) -> None:
        """The derivative of PyTorch's logsumexp is exp(x - logsumexp(x))."""
        fused = self.maker(self.maker(exponential, 0, "sub"), -1, "logsumexp")
        result = self.weighed.get(fused.results[0].storage) if fused else None
        if result and "rounded-output" not in self.withdrawn:
            place = exponential.results[0]
            self.shares[place.storage] = Shares(place, None, result.dtype, None)

    def follow_quotient(self, quotient: Operation) -> None:
        total = self.maker(quotient, -1, "add")
        exponential = self.maker(total, 0, "exp")
        if not total or not exponential or not isinstance(total.arguments[1], int | float):
            return
        place, made = exponential.results[0], quotient.results[0]
        is_logistic = quotient.name == "reciprocal" or quotient.operands[0] == place
        kept = self.shifted.get(made.storage, made) if is_logistic else made
        self.logistics[place.storage] = Logistic(abs(total.arguments[1]), kept)
