"""How far one inexact result may be from the truth, as samples of right roundings show it.

An element's deviation is pooled with the whole result's, since a right kernel may group its terms
otherwise, and so err where the reference happens not to."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from assay.dtypes import F32, Format, Numbers

# Gives a part of a flat result, so that a large one is never whole in f64.
Reader = Callable[[slice], Numbers]
PART = 1 << 16
# The root mean square of a rounding's relative error, in roundoffs.
ROUNDING = 0.43
# Each element may be this many deviations out. Student's t with 16 samples passes it once in 4e7.
DEVIATIONS = 10
# All together may have this many times the samples' errors, as nine roundings for each would give.
SPREAD = 3
# As in the judge of programs, fewer elements than this are only tested one by one.
FEWEST_TOGETHER = 32


@dataclass(frozen=True)
class Misfit:
    # The most that any test's limit is exceeded, as a factor, and which: each, spread or bias.
    excess: float
    test: str
    # The worst element, its allowance, and how many are outside theirs.
    index: int
    allowance: float
    count: int
    # The root mean square of the errors, and its limit.
    spread: float
    spread_limit: float
    # The c for which the errors are closest to c times the truth, and its limit.
    bias: float
    bias_limit: float


class Allowance:
    def __init__(
        self,
        truth: Numbers,
        format: Format,
        floor: float,
        least_bias: float,
        holds_infinities: bool,
    ) -> None:
        """Any element may err by `floor`, and all alike by the share `least_bias`."""
        self.truth, self.format, self.least_bias = truth.reshape(-1), format, least_bias
        self.holds_infinities = holds_infinities
        self.top = max(
            (float(abs(self.usable(part)).max(initial=0)) for part in self.parts()), default=0.0
        )
        floor = max(floor, format.quantum / 2)
        # Errors are kept in this unit, so that a large result's squares fit an f32.
        self.kept_as = np.float32 if self.truth.size > 1 << 22 and self.top else np.float64
        self.unit = max(self.top * format.roundoff, floor)
        self.floor = floor / self.unit
        self.rounding = ROUNDING * format.roundoff * (4 if format.digits >= F32.digits else 1)
        self.squares: Numbers | None = None
        self.leeway: Numbers | None = None
        self.spreads: list[float] = []
        self.biases: list[float] = []
        self.pool_deviations()
        self.in_range = self.judged

    def parts(self) -> Iterator[slice]:
        return (slice(start, start + PART) for start in range(0, self.truth.size, PART))

    def is_in_range(self, part: slice) -> Numbers:
        inside: Numbers = abs(self.truth[part]) <= self.format.largest
        return inside

    def usable(self, part: slice) -> Numbers:
        inside = self.is_in_range(part)
        return self.truth[part] if inside.all() else np.where(inside, self.truth[part], 0)

    def variances(self, part: slice) -> Numbers:
        """Infinite for an element that is not judged."""
        variances = np.square(self.truth[part] * (self.rounding / self.unit))
        if self.squares is not None:
            np.maximum(variances, self.squares[part] / len(self.spreads), out=variances)
        variances += self.floor**2
        variances[~self.is_in_range(part)] = np.inf
        return np.asarray(variances)

    def pool_deviations(self) -> None:
        total = weighted = self.power = 0.0
        self.judged = 0
        for part in self.parts():
            variances, true = self.variances(part), self.truth[part] / (self.top or 1)
            if not (known := np.isfinite(variances)).all():
                variances, true = variances[known], true[known]
            true *= true
            self.judged += variances.size
            total += float(variances.sum())
            weighted += float(np.einsum("i,i", variances, true))
            self.power += float(true.sum())
        self.pool = math.sqrt(total / max(self.judged, 1))
        self.size = self.top * math.sqrt(self.power / max(self.judged, 1))
        self.chance_bias = self.as_bias(math.sqrt(weighted))

    def as_bias(self, product: float) -> float:
        return product * self.unit / self.top / self.power if self.power else 0.0

    def deviations_of(self, sample: Numbers, part: slice) -> Numbers:
        deviations = (sample.reshape(-1)[part] - self.truth[part]) / self.unit
        return np.asarray(
            np.nan_to_num(deviations, copy=False, nan=np.inf, posinf=np.inf, neginf=np.inf)
        )

    def add_sample(self, sample: Numbers) -> None:
        """An element that rounding can take out of the domain or the range is not judged."""
        if self.squares is None:
            self.squares = np.zeros(self.truth.size, self.kept_as)
        power = product = 0.0
        for part in self.parts():
            deviations = self.deviations_of(sample, part)
            self.squares[part] += np.square(deviations)
            deviations[np.isinf(self.squares[part]) | ~self.is_in_range(part)] = 0
            power += float(np.einsum("i,i", deviations, deviations))
            product += float(np.einsum("i,i", deviations, self.usable(part))) / (self.top or 1)
        self.spreads.append(math.sqrt(power / max(self.judged, 1)))
        self.biases.append(self.as_bias(product))
        self.pool_deviations()

    def add_jumps(self, sample: Numbers, width: float) -> float:
        """An element that moves far more than `width` roundings explain is at a kink or a tie, and
        may move twice as far. Returns the largest such move."""
        largest = 0.0
        for part in self.parts():
            moves = abs(self.deviations_of(sample, part))
            moves[~(moves > 4 * width * np.sqrt(self.variances(part) + self.pool**2))] = 0
            if moves.any():
                self.leeway = (
                    np.zeros(self.truth.size, self.kept_as) if self.leeway is None else self.leeway
                )
                np.maximum(self.leeway[part], 2 * moves, out=self.leeway[part], casting="unsafe")
                largest = max(largest, float(moves.max()))
        return largest

    def limits(self, part: slice) -> Numbers:
        """For each element, in the unit."""
        return np.asarray(DEVIATIONS * np.sqrt(self.variances(part) + self.pool**2))

    def errors(self, given: Reader, part: slice, limits: Numbers) -> Numbers:
        """In the unit, past any leeway. It is 0 where nothing is judged."""
        values, true = given(part), self.truth[part]
        errors = (values - true) / self.unit
        if not np.isfinite(errors).all():
            errors[~np.isfinite(errors)] = np.inf
            # Within its allowance of the largest value, a result may overflow.
            errors[
                np.isinf(values)
                & (values * true > 0)
                & (abs(true) + limits * self.unit > self.format.largest)
            ] = 0
        if self.leeway is not None:
            errors = np.copysign(np.fmax(abs(errors) - self.leeway[part], 0), errors)
        errors[np.isinf(limits)] = 0
        if self.holds_infinities:
            errors[np.isinf(true) & (values != true)] = np.inf
        return np.asarray(errors)

    def bias_limit(self) -> float:
        shared = math.sqrt(sum(bias**2 for bias in self.biases) / max(len(self.biases), 1))
        return math.hypot(self.least_bias, 4 * max(shared, self.chance_bias))

    def measure(self, given: Reader) -> Misfit:
        worst, index, allowance, count, power, product = -1.0, 0, 0.0, 0, 0.0, 0.0
        for part in self.parts():
            limits = self.limits(part)
            errors = self.errors(given, part, limits)
            ratios = np.nan_to_num(abs(errors) / limits, copy=False, nan=np.inf, posinf=np.inf)
            count += int((ratios > 1).sum())
            if ratios[place := int(ratios.argmax())] > worst:
                worst, index = float(ratios[place]), part.start + place
                allowance = float(limits[place]) * self.unit if np.isfinite(limits[place]) else 0.0
            power += float(np.einsum("i,i", errors, errors))
            product += float(np.einsum("i,i", errors, self.usable(part))) / (self.top or 1)
        spread, bias = math.sqrt(power / max(self.judged, 1)), self.as_bias(product)
        spread_limit = SPREAD * self.pool + 6 * float(np.std(self.spreads or [0]))
        excesses = {"each": max(worst, 0.0)}
        if self.judged >= FEWEST_TOGETHER and math.isfinite(worst):
            excesses |= {"spread": spread / spread_limit, "bias": abs(bias) / self.bias_limit()}
        test = "each" if worst > 1 else max(excesses, key=excesses.__getitem__)
        return Misfit(
            max(excesses.values()),
            test,
            index,
            allowance,
            count,
            spread * self.unit,
            spread_limit * self.unit,
            bias,
            self.bias_limit(),
        )

    def outside(self, given: Reader) -> Numbers:
        """A flag for each element."""
        flags = np.zeros(self.truth.size, bool)
        for part in self.parts():
            limits = self.limits(part)
            errors = abs(self.errors(given, part, limits))
            flags[part] = (errors > limits) | np.isinf(errors)
        return flags

    def is_nil(self) -> bool:
        """Whether the truth is zero, but for the roundings of f64."""
        return self.size <= 1e-4 * self.pool * self.unit

    def says_little(self) -> bool:
        is_vague = self.size < 4 * self.pool * self.unit and not self.is_nil()
        return 2 * self.judged <= self.in_range or is_vague

    def sensitivity(self, given: Reader) -> float | None:
        """The smallest relative error that shows with room to spare, when it is planted in the
        kernel's own result in either direction and rounded."""
        if self.is_nil():
            return math.inf if self.top and not self.judged else None
        least = min(self.bias_limit(), SPREAD * self.pool * self.unit / self.size)
        error = max(least, self.format.roundoff) * (2 if self.truth.size > PART else 1)
        while error < 1:
            if all(self.shows(given, 1 + sign * error) for sign in (1, -1)):
                return error
            error *= 1.3
        return math.inf

    def shows(self, given: Reader, factor: float) -> bool:
        """In a large result, the bias of one element in so many stands for all tests."""
        if self.truth.size <= PART:
            return self.measure(lambda part: self.format.nearest(given(part) * factor)).excess > 1.5
        some = slice(0, None, self.truth.size // PART | 1)
        true = self.usable(some) / self.top
        errors = np.nan_to_num(
            self.format.nearest(given(some) * factor) / self.top - true, posinf=0, neginf=0
        )
        return abs(float(errors @ true)) > 1.5 * self.bias_limit() * float(true @ true)
