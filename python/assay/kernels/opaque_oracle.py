"""The truth and its samples, from a reference whose steps cannot be seen."""

import math
from collections.abc import Callable

import numpy as np

from assay.dtypes import DTYPES, F32, Format, Numbers, bits_of, numbers, widened
from assay.kernels.calls import Key, reference_run, snapshot
from assay.kernels.layouts import dense
from assay.kernels.problem import Call, Problem
from assay.wire import Tensor

Random = np.random.Generator
# As on a tape: functions err by a few roundings, and a sum of n terms by √n.
LEAST_ROUNDINGS = 4.0


def disturbed(x: Numbers, format: Format, count: float, random: Random) -> Numbers:
    """x, plus `count` times the error of rounding it on a grid that is scaled at random."""
    mantissa = np.frexp(x)[0] * 2 ** -random.random()
    grid = format if format.digits <= F32.digits else F32
    error = np.nan_to_num(grid.nearest(mantissa) / mantissa - 1)
    moved: Numbers = x * (1 + error * (count * format.roundoff / grid.roundoff))
    return moved


class OpaqueOracle:
    """A sample has the errors of rounded operands and results, and those that the reference itself
    makes in the kernel's dtypes."""

    def __init__(
        self,
        problem: Problem,
        call: Call,
        directions: dict[int, Tensor],
        keys: list[Key],
        own: dict[Key, Tensor],
        working: Format,
        precision: Format | None,
    ) -> None:
        self.problem, self.call, self.directions, self.keys = problem, call, directions, keys
        self.own, self.working, self.precision = own, working, precision
        longest = max((size for each in call.arguments for size in each.tensor.shape), default=1)
        self.count = max(LEAST_ROUNDINGS, math.sqrt(longest))
        self.has_rounded_factor, self.knows_steps = False, False
        self.known: list[Numbers] = []

    def run(self, change: Callable[[Numbers, Format], Numbers]) -> list[Numbers]:
        def moved(tensor: Tensor) -> Tensor:
            format, dtype = DTYPES[tensor.dtype].format, widened(tensor.dtype)
            if format is None:
                return tensor
            return dense(
                dtype, bits_of(change(numbers(tensor.values(), tensor.dtype), format), dtype)
            )

        call = self.call.with_tensors(moved(each.tensor) for each in self.call.arguments)
        directions = {index: moved(each) for index, each in self.directions.items()}
        library = self.problem.library
        with library.keeping([{"dtype": "f64"}]):
            run = reference_run(self.problem, call, directions, is_wide=True).go()
            found = [
                snapshot(
                    library,
                    run.held[key.index].array if key.kind == "contents" else run.results[key],
                )
                for key in self.keys
            ]
        return [numbers(each.values(), each.dtype) for each in found]

    def truth(self) -> list[Numbers]:
        self.known = self.run(lambda x, _: x)
        return self.known

    def sample(self, seed: int, width: float) -> list[Numbers]:
        random = np.random.default_rng(seed)

        def rounded(x: Numbers, format: Format) -> Numbers:
            # Equal elements may err differently, as a mean does from the elements that it has.
            x = x * (
                1 + random.uniform(-1, 1, x.shape) * (self.count * width * self.working.roundoff)
            )
            is_half = 8 <= format.digits < F32.digits
            if coarse := self.precision or (format if is_half else None):
                return disturbed(x, coarse, width, random)
            return disturbed(x, self.working, width * self.count, random)

        results = self.run(rounded)
        for place, (key, y, true) in enumerate(zip(self.keys, results, self.known, strict=True)):
            if y.dtype.kind == "f" and y.shape == true.shape:
                own = (
                    numbers(self.own[key].values(), self.own[key].dtype) - true
                    if key in self.own
                    else 0
                )
                results[place] = disturbed(
                    y, self.working, width * self.count, random
                ) + own * random.choice([-1, 1])
        return results

    def nudged(self, seed: int) -> list[Numbers]:
        random = np.random.default_rng(seed)

        def nudge(x: Numbers, _: Format) -> Numbers:
            ramp = np.linspace(0.5, 1, x.size).reshape(x.shape)
            pattern = (ramp, -ramp)[seed] if seed < 2 else random.standard_normal(x.shape)
            size = np.nan_to_num(abs(x), posinf=0)
            # MLX works out much of f64 in f32, so a smaller nudge would be lost.
            share = 1e-6 if self.problem.library.name == "mlx" else 1e-10
            return np.asarray(x + share * np.where(size > 0, size, size.mean() or 1) * pattern)

        return self.run(nudge)

    def reordered(self, seed: int) -> list[Numbers] | None:
        """Only integers can be told to come from an ordering, and not from a threshold."""
        if all(true.dtype.kind not in "iu" for true in self.known):
            return None
        pairs = zip(self.nudged(seed), self.known, strict=True)
        return [y if true.dtype.kind in "iu" else true for y, true in pairs]
