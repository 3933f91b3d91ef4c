"""One sample of what a right kernel might give: a replay that rounds wherever a kernel may."""

import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from assay.checking import roundings as rules
from assay.checking.attentions import size_of_row_sums
from assay.checking.exponentials import Exponentials, Shares
from assay.checking.replay import LARGE, Replay, is_quantised, sample_dtype
from assay.checking.softmaxes import Softmaxes, sizes_of
from assay.checking.tape import Operation, Place, Tape
from assay.wire import Message


class Format(NamedTuple):
    """Normal numbers have `digits` bits, and start at 2^`least_exponent`."""

    digits: int
    least_exponent: int
    largest: float

    @classmethod
    def of(cls, dtype: torch.dtype) -> "Format":
        facts = torch.finfo(dtype)
        return cls(1 - int(math.log2(facts.eps)), int(math.log2(facts.tiny)), facts.max)

    @property
    def roundoff(self) -> float:
        return 2.0**-self.digits

    @property
    def is_scaled(self) -> bool:
        """int8 and e2m1 have no normal number under 1, and are of no use without a scale."""
        return self.least_exponent >= 0

    @property
    def allowance(self) -> str:
        """The entry that lets operands be rounded to it."""
        if not self.is_scaled:
            return "declared-precision"
        return "scaled-to-int8" if self.digits > 2 else "scaled-to-e2m1"

    def nearest(self, x: Tensor) -> Tensor:
        exponents = (torch.frexp(x)[1] - 1).clamp_(min=self.least_exponent)
        steps = torch.exp2(exponents.to(x.dtype) + (1 - self.digits))
        return (x / steps).round_().mul_(steps).clamp_(-self.largest, self.largest)


FORMATS = {
    each: Format.of(each)
    for each in (*rules.HALVES, torch.float32, torch.float8_e4m3fn, torch.float8_e5m2)
}
TYPES = {format: dtype for dtype, format in FORMATS.items()}
F32 = FORMATS[torch.float32]
TF32 = F32._replace(digits=11)
# Hardware truncates to TF32, which errs twice as much as rounding.
TF32_ROUNDINGS = 2
# A uniform error of this half-width is as large as a rounding's, in roundoffs.
LIKE_A_ROUNDING = 0.75
PIECE = 1 << 15


def rounding_error(x: Tensor, format: Format, scale: float) -> Tensor:
    if format not in TYPES:
        # It borrows the errors of f32, which the mantissa shows in any range.
        mantissa = torch.frexp(x.double())[0].mul_(scale)
        error = mantissa.float().double().div_(mantissa).sub_(1)
        return error.mul_(format.roundoff / F32.roundoff).mul_(x)
    y = x * scale
    return y.copy_(y.to(TYPES[format])).div_(scale).sub_(x)


def pieces(x: Tensor, other: Tensor | None) -> Iterator[tuple[Tensor, Tensor | None]]:
    """Views of up to PIECE elements, of two tensors with one shape."""
    if x.numel() <= PIECE:
        yield x, other
        return
    axis = next(axis for axis, size in enumerate(x.shape) if size > 1)
    step = max(PIECE * x.shape[axis] // x.numel(), 1)
    others = itertools.repeat(None) if other is None else other.split(step, axis)
    for pair in zip(x.split(step, axis), others, strict=False):
        yield from pieces(*pair)


@functools.cache
def noise_table(device: torch.device, dtype: torch.dtype) -> Tensor:
    """Uniform in -1 to 1. A stretch of it is far cheaper than new random numbers."""
    table = torch.empty(4 * PIECE, dtype=dtype, device="cpu")
    return table.uniform_(-1, 1, generator=torch.Generator().manual_seed(0)).to(device)


class Rounded(Replay):
    def __init__(
        self,
        tape: Tape,
        roundings: list[rules.Rounding],
        exponentials: Exponentials,
        attentions: dict[int, int],
        request: Message,
    ) -> None:
        super().__init__(tape, sample_dtype(tape))
        self.exponentials, self.attentions = exponentials, attentions
        # By the step of each product that gives a dP: its factors, once it has run.
        self.factors: dict[int, list[Tensor]] = {step: [] for step in attentions.values()}
        # By storage, what it holds of the errors of shares that came from a rounded result.
        self.share_errors: dict[int, Tensor] = {}
        self.roundings, self.withdrawn, self.width = (
            roundings,
            request["withdrawn"],
            request["width"],
        )
        self.working = Format(*request["working"])
        self.narrow, self.precision = (
            Format(*request[key]) if key in request else None for key in ("narrow", "precision")
        )
        self.has_products = any(each.name in rules.PRODUCTS for each in tape.operations)
        # Of two samples with opposite errors, one crosses any step of a quantiser that is near.
        is_paired, seed = self.width > 1 and is_quantised(tape), request["seed"]
        self.sign = -1 if is_paired and seed % 2 == 0 else 1
        self.source = random.Random((seed - (self.sign < 0)) * 64 + int(self.width))
        # The tensor that nothing else reads.
        self.own: Tensor | None = None
        # The current step's operands, before they were moved.
        self.operands: list[Tensor] = []
        self.softmaxes = Softmaxes(bool(tape.directions), self.width > 1, self.withdrawn)

    def changed(
        self, x: Tensor, change: Callable[[Tensor, Any], Any], sizes: Tensor | None = None
    ) -> Tensor:
        """In place if nothing else reads x, and in pieces, so that a large one needs no room."""
        if 0 in x.stride() or x is not self.own:
            x = self.own = x.resolve_conj().resolve_neg().clone()
        sizes = None if sizes is None else sizes.broadcast_to(x.shape)
        for part in (x.real, x.imag) if x.is_complex() else (x,):
            for piece, its_sizes in pieces(part, sizes):
                change(piece, its_sizes)
        return x

    def moved(self, x: Tensor, format: Format, count: float) -> Tensor:
        """On a grid that is scaled, so that equal values err alike, as they do in a kernel.
        Underflow is real. A wide sample overflows early, and any other never."""
        if not count or (format == F32 and self.real == torch.float32 and x.numel() >= LARGE):
            return x
        is_wide = self.width > 1
        scale, overflow = 2 ** (is_wide - self.source.random()), math.inf if is_wide else 0.0
        if format.digits < 8 and x.numel():
            scale *= format.largest / 2 / (float(sizes_of(x).max()) or 1)

        def move(piece: Tensor, _: None) -> None:
            error = rounding_error(piece, format, scale).nan_to_num_(0.0, overflow, -overflow)
            piece.add_(error, alpha=count * self.width * self.sign)

        return self.changed(x, move)

    def shaken(self, x: Tensor, sizes: Tensor | None, roundoff: float) -> Tensor:
        """Each element by a rounding of its own, of a number of that size or else of itself."""
        table, most = noise_table(x.device, self.real), LIKE_A_ROUNDING * roundoff * self.width

        def shake(piece: Tensor, its_sizes: Tensor | None) -> None:
            start = self.source.randrange(len(table) - piece.numel())
            noise = table[start : start + piece.numel()].view(piece.shape)
            piece.addcmul_(
                sizes_of(piece) if its_sizes is None else its_sizes, noise, value=most * self.sign
            )

        return self.changed(x, shake, sizes)

    def quantised(self, x: Tensor, format: Format, axis: int | None) -> Tensor:
        """The largest element lands in the format's top octave, where it may be clipped, so all
        errors are relative to that one.

        int8 may have one scale for a tensor. e2m1 has at least one for a row along `axis`."""
        if not x.numel():
            return x
        is_whole = axis is None or format.digits > 2
        largest = sizes_of(x).amax(() if is_whole else axis, keepdim=True)
        top = 2 ** (math.frexp(format.largest)[1] - self.source.random())

        def move(piece: Tensor, its_largest: Tensor) -> None:
            error = format.nearest(piece / its_largest * top).mul_(its_largest).div_(top)
            piece.add_(error.sub_(piece).nan_to_num_(0.0, 0.0, 0.0), alpha=self.width * self.sign)

        return self.changed(x, move, largest)

    def to_precision(self, x: Tensor, precision: Format | None, axis: int | None = None) -> Tensor:
        if precision is None or precision.allowance in self.withdrawn:
            return x
        if precision.is_scaled:
            return self.quantised(x, precision, axis)
        return self.moved(x, precision, TF32_ROUNDINGS if precision[:2] == TF32[:2] else 1)

    def working_for(self, place: Place) -> Format:
        return self.working if place.dtype in (torch.float64, torch.complex128) else F32

    def constant(self, x: Tensor, storage: int) -> Tensor:
        self.own = x
        return x if self.has_products else self.to_precision(x, self.precision)

    def reads_back(self, place: Place) -> bool:
        return place.storage in self.exponentials.shares

    def perform(self, step: int, operation: Operation) -> None:
        super().perform(step, operation)
        self.operands, self.own = [], None
        for storage in operation.frees if self.share_errors else ():
            self.share_errors.pop(storage, None)

    def error_of_logarithms(self, e: Tensor, shares: Shares, format: Format) -> Tensor:
        """Relative to each share, which is exp(x - L). That exponent is rounded, and so is L if it
        is the result. The largest x is a 16-bit number too, so L moves no further than to that."""
        total = None if shares.axes is None else e.sum(shares.axes, keepdim=True)
        exponents = (e.abs() if total is None else e.div(total).abs_()).log_()
        error = self.moved(exponents, format, 1).sub_(exponents).expm1_()
        kept = shares.logarithm
        if total is None or not kept or math.prod(kept.shape) != total.numel():
            return error
        logarithm = self.view(kept).reshape(total.shape)
        gap = exponents.amax(shares.axes, keepdim=True).abs_()
        shift = (self.moved(logarithm, format, 1) - logarithm).clamp_(-gap, gap)
        # Few samples would miss the tail of exp(shift), so they follow its chord to the worst case.
        most = gap.minimum(sizes_of(logarithm).mul_(format.roundoff))
        return error.add_((shift * most.expm1() / most).nan_to_num_(0.0))

    def error_of_shares(self, e: Tensor, shares: Shares) -> Tensor:
        """Relative to each. A sum of n terms errs by √n roundings."""
        if shares.dtype:
            return self.error_of_logarithms(e, shares, FORMATS[shares.dtype])
        error = self.own = e.sum(shares.axes, keepdim=True).zero_()
        count = max(rules.WORKING_ROUNDINGS, math.sqrt(e.numel() / error.numel()))
        return self.shaken(error, e.new_ones(()), count * self.working_for(shares.place).roundoff)

    def with_recovered_shares(self, operation: Operation, y: Tensor) -> Tensor:
        """A reference that subtracts a maximum hands it the sum of these errors, which cancels
        them where it is tied. A kernel does not, so they are followed until they are negated."""
        made = operation.results[0].storage
        for place, e in zip(operation.operands, self.operands, strict=False):
            shares = self.exponentials.shares.get(place.storage)
            if operation.name == "mul" and shares and shares.place == place and y.numel():
                error = self.error_of_shares(e, shares)
                self.share_errors[made] = error.mul_(y) if error.shape == y.shape else error * y
                y.add_(self.share_errors[made].nan_to_num_(0.0, 0.0, 0.0))
            elif (carried := self.share_errors.get(place.storage)) is None:
                continue
            elif operation.name == "add" and carried.shape == y.shape:
                self.share_errors[made] = carried
            elif operation.name == "neg" and carried.shape == y.shape:
                y.add_(self.share_errors.pop(place.storage))
        self.own = y
        return y

    def operand(self, step: int, x: Tensor, place: Place) -> Tensor:
        operation, rounding = self.tape.operations[step], self.roundings[step]
        self.operands.append(x)
        self.own = None
        logistic = self.exponentials.logistics.get(place.storage)
        if logistic and operation.results[0].storage in self.tape.derived:
            # From y = 1/(1+e), e comes with a rounding of 1+e.
            sizes = sizes_of(x).add_(logistic.addend)
            x = self.shaken(x, sizes, self.term_roundoff(logistic.kept))
        is_scaled = self.precision is not None and self.precision.is_scaled
        position = len(self.operands) - 1
        if operation.name in rules.PRODUCTS and not (
            is_scaled and rules.is_addend(operation, position)
        ):
            x = self.to_precision(
                x,
                self.precision or (TF32 if rules.uses_tf32(operation, self.tape.device) else None),
                rules.summed_axis(operation, position),
            )
        if rounding.rounds_terms and self.narrow and place == operation.operands[-1]:
            return self.moved(x, self.narrow, 1)
        if rounding.has_narrow_steps:
            return self.shaken(x, None, FORMATS[operation.results[0].dtype].roundoff)
        working = self.working_for(place)
        if rounding.mixes and rounding.operands and self.real == torch.float64:
            x = self.shaken(x, None, rounding.operands * working.roundoff)
        return self.moved(x, working, rounding.operands)

    def term_roundoff(self, place: Place) -> float:
        if place.dtype in rules.HALVES:
            return FORMATS[place.dtype].roundoff
        return rules.WORKING_ROUNDINGS * self.working_for(place).roundoff

    def with_cancelled_terms(self, step: int, y: Tensor, place: Place) -> Tensor:
        """Those of a derivative are as large as the cotangent, and others as x, up to 1. A
        logarithm of shares has the logarithm of a sum near 1."""
        name, x = self.tape.operations[step].name, self.operands[0]
        is_narrow = place.dtype in rules.HALVES and name in rules.CANCELLING
        roundoff = (
            FORMATS[place.dtype].roundoff
            if is_narrow
            else rules.WORKING_ROUNDINGS * self.working_for(place).roundoff
        )
        if name in ("_log_softmax", "logaddexp"):
            return self.shaken(y, y.new_ones(()), roundoff)
        if x.shape != y.shape:
            return y
        return self.shaken(
            y, sizes_of(x) if "backward" in name else sizes_of(x).clamp_(max=1), roundoff
        )

    def with_shifted_scores(self, step: int, y: Tensor, place: Place) -> Tensor:
        roundoffs = self.working_for(place).roundoff, self.term_roundoff(place)
        error = self.softmaxes.error_in(self.tape.operations[step], self.operands, y, *roundoffs)
        return y if error is None else self.shaken(y, error, 1)

    def with_rounded_sum(self, step: int, y: Tensor) -> Tensor:
        """A rounding of a sum moves its logarithm by u, and a whole row of shares alike."""
        operation, format = self.tape.operations[step], FORMATS[self.exponentials.sums[step]]
        shape = list(y.shape)
        if operation.name == "_log_softmax" and shape:
            shape[operation.arguments[1]] = 1
        self.own = y.new_zeros(shape)
        self.own = y.add_(self.shaken(self.own, y.new_ones(()), format.roundoff))
        return y

    def with_sum_from_output(self, step: int, y: Tensor, place: Place) -> Tensor:
        """An error in a row's sum moves the whole row, each element by its share."""
        shares, (cotangent, values) = self.operands[1], self.factors[self.attentions[step]]
        sizes = size_of_row_sums(shares, cotangent, values)
        count = max(rules.WORKING_ROUNDINGS, math.sqrt(sum(values.shape[-2:])))
        roundoff = self.narrow.roundoff if self.narrow else count * self.working_for(place).roundoff
        self.own = torch.zeros_like(sizes)
        self.own = y.addcmul_(shares, self.shaken(self.own, sizes, roundoff))
        return y

    def result(self, step: int, y: Tensor, place: Place) -> Tensor:
        rounding, self.own = self.roundings[step], y
        if step in self.factors:
            self.factors[step] = [x.clone() for x in self.operands]
        if self.operands and not y.is_complex():
            y = self.with_sum_from_output(step, y, place) if step in self.attentions else y
            y = self.with_rounded_sum(step, y) if step in self.exponentials.sums else y
            if self.exponentials.shares and place.storage in self.tape.derived:
                y = self.with_recovered_shares(self.tape.operations[step], y)
            y = self.with_shifted_scores(step, y, place)
            y = self.with_cancelled_terms(step, y, place) if rounding.cancels else y
        if "rounded-steps" in self.withdrawn:
            return y
        if place.dtype in rules.HALVES:
            return self.moved(y, FORMATS[place.dtype], rounding.narrow)
        if rounding.narrowed and self.narrow:
            return self.moved(y, self.narrow, rounding.narrowed)
        return self.moved(y, self.working_for(place), rounding.result)
