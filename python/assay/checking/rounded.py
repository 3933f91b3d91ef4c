"""One sample of what a right kernel might give: a replay that rounds wherever a kernel may."""

import math
import random
from typing import NamedTuple

import torch

from assay.checking import roundings as rules
from assay.checking.replay import Replay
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
# From this size on, a sample of results in 16 bits is worked out in f32, with its real errors.
LARGE = 1 << 20


def rounding_error(x: torch.Tensor, format: Format, scale: float) -> torch.Tensor:
    """Of rounding x on a grid that is scaled, so that equal values err alike, as they do in a
    kernel. Underflow is real, and an overflow gives an infinite error."""
    if format not in TYPES:
        # It borrows the errors of f32, which the mantissa shows in any range.
        mantissa = torch.frexp(x.double())[0].mul_(scale)
        error = mantissa.float().double().div_(mantissa).sub_(1)
        return error.mul_(format.roundoff / F32.roundoff).mul_(x).to(x.dtype)
    if format.digits < 8 and x.numel():
        scale *= format.largest / 2 / (float(x.abs().nan_to_num_(0.0, 0.0).max()) or 1)
    y = x * scale
    return y.copy_(y.to(TYPES[format])).div_(scale).sub_(x)


def is_large_and_narrow(tape: Tape) -> bool:
    return (
        any(math.prod(y.shape) >= LARGE for y in tape.results)
        and all(not y.is_inexact or y.dtype in rules.HALVES or not y.shape for y in tape.results)
        and all(not dtype.is_complex and dtype != torch.float64 for dtype in tape.dtypes.values())
    )


class Rounded(Replay):
    def __init__(self, tape: Tape, roundings: list[rules.Rounding], request: Message) -> None:
        super().__init__(tape, torch.float32 if is_large_and_narrow(tape) else torch.float64)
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
        self.source = random.Random(request["seed"] * 64 + int(self.width))
        self.generator = torch.Generator().manual_seed(self.source.getrandbits(32))
        # The current step's operands, before they were moved.
        self.operands: list[torch.Tensor] = []
        self.softmaxes = Softmaxes(bool(tape.directions), self.width > 1, self.withdrawn)

    def moved(self, x: torch.Tensor, format: Format, count: float) -> torch.Tensor:
        """A wide sample overflows early, and any other never."""
        if not count or (format == F32 and self.real == torch.float32 and x.numel() >= LARGE):
            return x
        if x.is_complex():
            return torch.complex(
                self.moved(x.real, format, count), self.moved(x.imag, format, count)
            )
        is_wide = self.width > 1
        error = rounding_error(x, format, 2 ** (is_wide - self.source.random()))
        error.nan_to_num_(0.0, *((math.inf, -math.inf) if is_wide else (0.0, 0.0)))
        return torch.add(x, error, alpha=count * self.width, out=error)

    def shaken(self, x: torch.Tensor, sizes: torch.Tensor | None, roundoff: float) -> torch.Tensor:
        """Each element by a rounding of its own, of a number of that size or else of itself."""
        most = LIKE_A_ROUNDING * roundoff * self.width
        noise = torch.empty(x.shape, dtype=self.real, device="cpu")
        noise = noise.uniform_(-most, most, generator=self.generator).to(x.device)
        if sizes is not None:
            return noise.mul_(sizes).add_(x)
        return x * noise.add_(1) if x.is_complex() else noise.add_(1).mul_(x)

    def to_precision(self, x: torch.Tensor, precision: Format | None) -> torch.Tensor:
        if precision is None or "declared-precision" in self.withdrawn:
            return x
        return self.moved(x, precision, TF32_ROUNDINGS if precision[:2] == TF32[:2] else 1)

    def working_for(self, place: Place) -> Format:
        return self.working if place.dtype in (torch.float64, torch.complex128) else F32

    def constant(self, x: torch.Tensor, storage: int) -> torch.Tensor:
        return x if self.has_products else self.to_precision(x, self.precision)

    def perform(self, step: int, operation: Operation) -> None:
        self.operands = []
        super().perform(step, operation)

    def operand(self, step: int, x: torch.Tensor, place: Place) -> torch.Tensor:
        operation, rounding = self.tape.operations[step], self.roundings[step]
        self.operands.append(x)
        if operation.name in rules.PRODUCTS:
            x = self.to_precision(
                x,
                self.precision or (TF32 if rules.uses_tf32(operation, self.tape.device) else None),
            )
        if rounding.rounds_terms and self.narrow and place == operation.operands[-1]:
            return self.moved(x, self.narrow, 1)
        if rounding.has_narrow_steps:
            return self.shaken(x, None, FORMATS[operation.results[0].dtype].roundoff)
        working = self.working_for(place)
        if rounding.mixes and rounding.operands and self.real == torch.float64:
            x = self.shaken(x, None, rounding.operands * working.roundoff)
        return self.moved(x, working, rounding.operands)

    def term_roundoff(self, step: int, place: Place) -> float:
        if place.dtype in rules.HALVES:
            return FORMATS[place.dtype].roundoff
        if self.narrow and self.roundings[step].narrowed:
            return self.narrow.roundoff
        return rules.WORKING_ROUNDINGS * self.working_for(place).roundoff

    def with_cancelled_terms(self, step: int, y: torch.Tensor, place: Place) -> torch.Tensor:
        """Those of a derivative are as large as the cotangent, and others as x, up to 1. A
        logarithm of shares has the logarithm of a sum near 1."""
        name, x = self.tape.operations[step].name, self.operands[0]
        is_narrow = place.dtype in rules.HALVES and name in rules.CANCELLING
        roundoff = (
            FORMATS[place.dtype].roundoff
            if is_narrow
            else rules.WORKING_ROUNDINGS * self.working_for(place).roundoff
        )
        if x.shape != y.shape:
            return y
        if name == "_log_softmax":
            return self.shaken(y, y.new_ones(()), roundoff)
        return self.shaken(
            y, sizes_of(x) if "backward" in name else sizes_of(x).clamp_(max=1), roundoff
        )

    def with_shifted_scores(self, step: int, y: torch.Tensor, place: Place) -> torch.Tensor:
        roundoffs = self.working_for(place).roundoff, self.term_roundoff(step, place)
        error = self.softmaxes.error_in(self.tape.operations[step], self.operands, y, *roundoffs)
        return y if error is None else self.shaken(y, error, 1)

    def result(self, step: int, y: torch.Tensor, place: Place) -> torch.Tensor:
        rounding = self.roundings[step]
        if self.operands and not y.is_complex():
            y = self.with_shifted_scores(step, y, place)
            y = self.with_cancelled_terms(step, y, place) if rounding.cancels else y
        self.operands = self.operands if len(self.tape.operations[step].results) > 1 else []
        if "rounded-steps" in self.withdrawn:
            return y
        if place.dtype in rules.HALVES:
            return self.moved(y, FORMATS[place.dtype], rounding.narrow)
        if rounding.narrowed and self.narrow:
            return self.moved(y, self.narrow, rounding.narrowed)
        return self.moved(y, self.working_for(place), rounding.result)
