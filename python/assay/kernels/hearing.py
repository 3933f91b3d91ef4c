"""Judges the values of one call. Samples are dear, so they are drawn only while it misfits."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from assay.dtypes import DTYPES, PRECISIONS, Numbers, numbers
from assay.kernels.allowance import Allowance, Reader
from assay.kernels.calls import Key
from assay.kernels.choices import Choices
from assay.kernels.expectation import Expectation
from assay.kernels.fault import Fault
from assay.kernels.hints import element_name, reason_for, region_hints, value_hints
from assay.kernels.problem import Call, NotJudged, Problem
from assay.wire import Tensor

SAMPLES, QUICK_SAMPLES = 16, 4
# Roundings of this many times their size find the elements that lie near a kink.
WIDTH = 8
# Past this excess a few samples settle it, and no other draw need confirm it.
GROSS = 16
# Truncation has a bias of 0.6 roundoffs or more, and half of that is let be. A rounded constant
# factor, or truncated operands, move all elements alike: twice, with some room.
SHARP_BIAS, SHARED_BIAS = 0.3, 2.5


def reader(tensor: Tensor) -> Reader:
    if DTYPES[tensor.dtype].is_complex:
        return numbers(tensor.storage, tensor.dtype).reshape(-1).__getitem__
    return lambda part: numbers(tensor.storage[part], tensor.dtype)


def growth_of(call: Call) -> float:
    """How much larger than usual the terms of a result may be."""
    factors = [each.growth for each in call.arguments]
    larger = [factor for factor in factors if factor > 2]
    return min(math.prod(larger), max(larger) ** 2) if larger else math.prod(factors)


class Hearing:
    def __init__(
        self,
        problem: Problem,
        call: Call,
        expected: Expectation,
        given: dict[Key, Tensor],
        usual_sizes: Mapping[Key, float],
    ) -> None:
        """`usual_sizes` are the results' root mean squares on the values as they were made."""
        self.problem, self.call, self.expected, self.given = problem, call, expected, given
        self.allowances: dict[Key, Allowance] = {}
        self.choices: dict[Key, Choices] = {}
        for key, tensor in given.items():
            if DTYPES[tensor.dtype].format is None:
                self.choices[key] = Choices(expected.truth[key])
            elif tensor.storage.size:
                self.allowances[key] = self.allowance_for(key, usual_sizes.get(key, 0))
        self.samples = 0
        self.suspects = {
            key: self.excess_of(key, given) for key in [*self.allowances, *self.choices]
        }
        self.retry()
        self.misfitted = list(self.suspects)

    def allowance_for(self, key: Key, usual_size: float) -> Allowance:
        expected, trial = self.expected, self.call.trial
        format = DTYPES[self.given[key].dtype].format
        assert format is not None
        # Where a function saturates, its result is tiny and the terms that cancel in it are not.
        floor = 4 * expected.working.roundoff * usual_size * growth_of(self.call)
        if not expected.oracle.knows_steps and expected.narrow and key.kind != "output":
            floor += expected.narrow.roundoff * usual_size * min(growth_of(self.call), 1) / 2
        precision = PRECISIONS.get(self.problem.precision or "")
        coarsest = max(each.roundoff for each in (format, expected.narrow, precision) if each)
        is_shared = expected.oracle.has_rounded_factor or self.problem.precision == "tf32"
        least_bias = max(
            (SHARED_BIAS if is_shared else SHARP_BIAS) * coarsest, 16 * expected.working.roundoff
        )
        # Among harder values many are equal or nearly so, and all their errors may lean one way.
        if trial.values or trial.makes_ties:
            least_bias = math.inf
        holds_infinities = key.kind == "output" and not trial.values
        return Allowance(expected.truth[key], format, floor, least_bias, holds_infinities)

    def wrong_integers(self, key: Key, results: Mapping[Key, Tensor]) -> Numbers:
        has_choice = len(self.choices[key].samples) > 1
        inputs = [
            numbers(each.tensor.values(), each.tensor.dtype)
            for each in self.call.arguments
            if has_choice and each.is_inexact
        ]
        return self.choices[key].outside(results[key].values(), inputs)

    def excess_of(self, key: Key, results: Mapping[Key, Tensor]) -> float:
        if key in self.allowances:
            return self.allowances[key].measure(reader(results[key])).excess
        if not self.wrong_integers(key, results).any():
            return 0
        # Near a tie, the samples may just have missed the kernel's answer.
        return math.inf if len(self.choices[key].samples) == 1 else GROSS / 2

    def retry(self) -> bool:
        """Forgets the results that fit by now, and says whether any is left."""
        self.suspects = {key: excess for key, excess in self.suspects.items() if excess > 1}
        return bool(self.suspects)

    def measure_again(self) -> bool:
        self.suspects = {key: self.excess_of(key, self.given) for key in self.suspects}
        return self.retry()

    def drawn(
        self, draw: Callable[[], list[Numbers] | None], everyone: bool = False
    ) -> Iterator[tuple[Key, Numbers]]:
        """A rounding may take the reference out of its domain, or change a shape."""
        results = None
        with contextlib.suppress(Exception):
            results = draw()
        for key, sample in zip(self.expected.truth, results or [], strict=False):
            is_wanted = key in self.suspects or (everyone and key in self.allowances)
            if is_wanted and sample.shape == self.expected.truth[key].shape:
                yield key, sample

    def sample_up_to(self, count: int, everyone: bool = False) -> None:
        while self.samples < count:
            self.samples += 1
            for key, sample in self.drawn(
                lambda: self.expected.oracle.sample(self.samples, 1), everyone
            ):
                (self.allowances.get(key) or self.choices[key]).add_sample(sample)

    def allow_kinks(self, seeds: range) -> None:
        for seed in seeds:
            for key, sample in self.drawn(lambda: self.expected.oracle.sample(-seed % 1000, WIDTH)):  # noqa: B023
                if key in self.choices:
                    self.choices[key].add_sample(sample)
                else:
                    self.allowances[key].add_jumps(sample, WIDTH)

    def allow_ties(self, count: int) -> None:
        """At a tie, any derivative nearby is right. If those all have one sum, it must too."""
        oracle = self.expected.oracle
        jumps: dict[Key, list[tuple[float, float]]] = {}
        derives = any(key.kind in ("gradient", "tangent") for key in self.suspects)
        for seed in range(count):
            nearby = self.drawn(lambda: oracle.nudged(seed) if derives else None)  # noqa: B023
            samples = [(key, each) for key, each in nearby if key.kind in ("gradient", "tangent")]
            for key, sample in samples + list(self.drawn(lambda: oracle.reordered(seed))):  # noqa: B023
                if key in self.choices:
                    self.choices[key].add_sample(sample)
                elif jump := self.allowances[key].add_jumps(sample, 1):
                    jumps.setdefault(key, []).append((jump, self.drift(key, sample.reshape(-1))))
        for key, found in jumps.items():
            allowance = self.allowances[key]
            is_conserved = max(drift for _, drift in found) < 1e-3
            if is_conserved and self.drift(key, reader(self.given[key])(slice(None))) > 1:
                allowance.leeway = None
            elif (
                self.call.trial.makes_ties and key.kind != "output" and allowance.leeway is not None
            ):
                # Of many tied elements, the samples favour only a few.
                allowance.leeway[:] = 2 * max(jump for jump, _ in found)

    def drift(self, key: Key, values: Numbers) -> float:
        """How far their sum is from the true one, as a share of the most that rounding gives."""
        allowance = self.allowances[key]
        room = 4 * allowance.unit * float(np.sqrt(allowance.variances(slice(None))).sum())
        return abs(float((values - allowance.truth).sum())) / room

    def settle(self, is_quick: bool) -> None:
        for count in (2, QUICK_SAMPLES):
            if self.suspects:
                self.sample_up_to(count)
                self.measure_again()
        is_gross = any(excess > GROSS for excess in self.suspects.values())
        if self.suspects and not is_quick and not is_gross:
            self.sample_up_to(SAMPLES)
            self.measure_again()
        # Only an element can be at a kink. One that is there hides among few that are wrong.
        is_local = any(
            key in self.choices
            or 0
            < 4 * self.allowances[key].measure(reader(self.given[key])).count
            <= max(self.allowances[key].judged, 4096)
            for key in self.suspects
        )
        count = SAMPLES if is_local and not is_quick else QUICK_SAMPLES // 2
        for seed in range(0, count, 2):
            if self.suspects:
                self.allow_kinks(range(seed + 1, seed + 3))
                self.measure_again()
        if self.suspects:
            self.allow_ties(max(count // 2, 3))
            self.measure_again()

    def require_an_opinion(self) -> None:
        """Raises unless this call says something of the kernel."""
        own = self.expected.own
        for key, excess in list(self.suspects.items()):
            if (
                key in own
                and own[key].dtype == self.given[key].dtype
                and self.excess_of(key, own) >= max(excess / 2, 1)
            ):
                del self.suspects[key]
                if not self.suspects:
                    raise NotJudged(
                        "in the kernel's dtypes, the reference is as far from the truth"
                    )
        vague = {key for key, each in self.allowances.items() if each.says_little()}
        if (
            not self.suspects
            and vague
            and (vague == self.given.keys() or vague & set(self.misfitted))
        ):
            raise NotJudged("rounding could explain nearly any result")

    def sensitivities(self) -> dict[str, float]:
        self.sample_up_to(2 if self.expected.work > 1e8 else 8, everyone=True)
        found = {
            key: each.sensitivity(reader(self.given[key])) for key, each in self.allowances.items()
        }
        return {self.expected.names[key]: each for key, each in found.items() if each is not None}

    def fault(self) -> Fault:
        """Of the first result that is grossly wrong, or else of the worst."""
        key = max(self.suspects, key=lambda key: min(self.suspects[key], GROSS))
        tensor, truth = self.given[key], self.expected.truth[key]
        fault = Fault(
            "value",
            self.expected.names[key],
            "it is not the reference's",
            key,
            self.suspects[key],
            truth=truth,
        )
        if key in self.choices:
            outside = self.wrong_integers(key, self.given)
            fault.index, fault.count = int(outside.argmax()), int(outside.sum())
            fault.hints = region_hints(outside) if outside.size > 1 else []
        else:
            allowance = self.allowances[key]
            fault.misfit = misfit = allowance.measure(reader(tensor))
            fault.index, fault.count, fault.reason = misfit.index, misfit.count, reason_for(misfit)
            fault.hints = value_hints(allowance, reader(tensor), misfit, truth.shape)
        fault.element = element_name(fault.index, truth.shape, DTYPES[tensor.dtype].is_complex)
        fault.given = reader(tensor)(slice(fault.index, fault.index + 1)).item()
        fault.true = truth.reshape(-1)[fault.index].item()
        if key in self.allowances:
            error = abs(fault.given - fault.true) / (max(abs(fault.true), allowance.size) or 1e-300)
            fault.error = error if error < 1 else 1.0
            # As for programs: half of its digits are right.
            fault.verdict = "imprecise" if fault.error**2 < allowance.format.roundoff else "wrong"
        return fault
