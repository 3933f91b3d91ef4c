"""The truth and its samples, from the tape of a PyTorch reference."""

import random
from typing import Any

import torch

from assay.dtypes import BF16, F16, F32, PRECISIONS, Format, Numbers
from assay.kernels.roundings import HALVES, ORDERINGS, PRODUCTS, has_rounded_factor, roundings_of
from assay.kernels.tape import Place, Replay, Tape

TYPES = {
    BF16: torch.bfloat16,
    F16: torch.float16,
    F32: torch.float32,
    PRECISIONS["e4m3"]: torch.float8_e4m3fn,
    PRECISIONS["e5m2"]: torch.float8_e5m2,
}
# Hardware truncates to TF32, which errs twice as much as rounding.
TF32_ROUNDINGS = 2


def disturbed(x: torch.Tensor, format: Format, count: float, source: random.Random) -> torch.Tensor:
    """x, plus `count` times the error of rounding it on a grid that is scaled at random.

    So equal values err alike, as they do in a kernel, and underflow and overflow are real."""
    if x.is_complex():
        return torch.complex(*(disturbed(part, format, count, source) for part in (x.real, x.imag)))
    scale = 2 ** -source.random()
    if format not in TYPES:
        # It borrows the errors of f32, which the mantissa shows in any range.
        mantissa = torch.frexp(x)[0].mul_(scale)
        error = mantissa.float().double().div_(mantissa).sub_(1).nan_to_num_(0.0)
        return error.mul_(count * format.roundoff / F32.roundoff).add_(1).mul_(x)
    if format.digits < BF16.digits and x.numel():
        scale *= format.largest / (float(x.abs().nan_to_num_(0.0, 0.0).max()) or 1)
    y = x * scale
    y.copy_(y.to(TYPES[format]))
    # As a weighted sum, an infinite x would give NaN.
    if count == 1:
        return y.div_(scale)
    return y.div_(scale).sub_(x).nan_to_num_(0.0, torch.inf, -torch.inf).mul_(count).add_(x)


class Rounded(Replay):
    def __init__(self, oracle: "TapeOracle", seed: int, width: float) -> None:
        super().__init__(oracle.tape)
        self.oracle, self.source, self.width = oracle, random.Random(seed), width
        self.generator = torch.Generator().manual_seed(seed)

    def moved(self, x: torch.Tensor, format: Format, count: float) -> torch.Tensor:
        return disturbed(x, format, count * self.width, self.source) if count else x

    def to_precision(self, x: torch.Tensor) -> torch.Tensor:
        precision = self.oracle.precision
        if precision is None:
            return x
        return self.moved(x, precision, TF32_ROUNDINGS if precision == PRECISIONS["tf32"] else 1)

    def working(self, place: Place) -> Format:
        is_wide = place.dtype in (torch.float64, torch.complex128)
        return self.oracle.working if is_wide else F32

    def constant(self, x: torch.Tensor, native: torch.dtype) -> torch.Tensor:
        has_products = self.oracle.has_products
        return self.to_precision(x) if native.is_floating_point and not has_products else x

    def operand(self, step: int, x: torch.Tensor, place: Place) -> torch.Tensor:
        if self.tape.operations[step].name in PRODUCTS:
            x = self.to_precision(x)
        rounding = self.oracle.roundings[step]
        if (
            rounding.rounds_terms
            and self.oracle.narrow
            and place == self.tape.operations[step].operands[-1]
        ):
            return self.moved(x, self.oracle.narrow, 1)
        x = self.moved(x, self.working(place), rounding.operands)
        if not rounding.mixes:
            return x
        most = rounding.operands * self.width * self.working(place).roundoff
        factors = torch.empty(x.shape, dtype=torch.float64).uniform_(
            1 - most, 1 + most, generator=self.generator
        )
        return x * factors.to(x.device)

    def result(self, step: int, y: torch.Tensor, place: Place) -> torch.Tensor:
        rounding, narrow = self.oracle.roundings[step], self.oracle.narrow
        if place.dtype in HALVES:
            return self.moved(y, F16 if place.dtype == torch.float16 else BF16, rounding.narrow)
        if rounding.narrowed and narrow:
            return self.moved(y, narrow, rounding.narrowed)
        return self.moved(y, self.working(place), rounding.result)


class Untied(Replay):
    """Breaks ties by far less than any rounding: by a ramp up, a ramp down, or at random."""

    def __init__(self, tape: Tape, seed: int, in_inputs: bool) -> None:
        super().__init__(tape)
        self.seed, self.in_inputs = seed, in_inputs
        self.generator = torch.Generator().manual_seed(seed)

    def nudged(self, x: torch.Tensor) -> torch.Tensor:
        if x.is_complex() or not x.numel():
            return x
        ramp = torch.linspace(0.5, 1, x.numel()).reshape(x.shape)
        pattern = (
            (ramp, -ramp)[self.seed]
            if self.seed < 2
            else torch.randn(x.shape, generator=self.generator)
        )
        size = x.abs().nan_to_num_(0.0, 0.0)
        return x + 1e-10 * torch.where(size > 0, size, float(size.mean()) or 1) * pattern.to(
            x.device
        )

    def constant(self, x: torch.Tensor, native: torch.dtype) -> torch.Tensor:
        return self.nudged(x) if self.in_inputs and native.is_floating_point else x

    def operand(self, step: int, x: torch.Tensor, place: Place) -> torch.Tensor:
        operation = self.tape.operations[step]
        is_open = operation.name in ORDERINGS and not operation.keywords.get("stable")
        return self.nudged(x) if is_open and not self.in_inputs else x


def as_numbers(results: list[Any]) -> list[Numbers]:
    plain = [y.resolve_conj().resolve_neg().contiguous().cpu() for y in results]
    return [(torch.view_as_real(y) if y.is_complex() else y).numpy() for y in plain]


class TapeOracle:
    def __init__(
        self, tape: Tape, working: Format, narrow: Format | None, precision: Format | None
    ) -> None:
        self.tape, self.working, self.narrow, self.precision = tape, working, narrow, precision
        self.roundings = roundings_of(tape)
        self.has_products = any(each.name in PRODUCTS for each in tape.operations)
        self.has_rounded_factor = has_rounded_factor(tape, self.roundings)
        self.knows_steps = True

    def truth(self) -> list[Numbers]:
        return as_numbers(Replay(self.tape).run())

    def sample(self, seed: int, width: float) -> list[Numbers]:
        return as_numbers(Rounded(self, seed, width).run())

    def reordered(self, seed: int) -> list[Numbers] | None:
        if not any(each.name in ORDERINGS for each in self.tape.operations):
            return None
        return as_numbers(Untied(self.tape, seed, in_inputs=False).run())

    def nudged(self, seed: int) -> list[Numbers]:
        return as_numbers(Untied(self.tape, seed, in_inputs=True).run())
