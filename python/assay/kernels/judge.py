"""Runs one trial, and decides what it shows."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import numpy as np

from assay.dtypes import numbers
from assay.kernels.calls import Key
from assay.kernels.conduct import Conduct, Refusal
from assay.kernels.directional import slope_fault
from assay.kernels.expectation import Expectation, expect
from assay.kernels.fault import Fault, Judgement
from assay.kernels.hearing import GROSS, Hearing
from assay.kernels.ignored import with_ignored_nan
from assay.kernels.problem import Call, NotJudged, Problem
from assay.kernels.trial import Trial
from assay.kernels.values import size_of
from assay.library import traceback_text
from assay.loading import BadInput
from assay.seeding import generators_state
from assay.wire import Tensor

# A tensor inside the reference may have this many elements, or 4 times the first trial's work.
MOST_ELEMENTS = 1 << 26
# The first trial found that the kernel cannot be judged at all.
RANDOM = "the function is random: seed it, or pass its random numbers as an argument"


def first_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:160]}".removesuffix(
        ": "
    )


def require_domain(call: Call, expected: Expectation) -> None:
    """On the values as they were made, only the elements that are not finite go unjudged."""
    if not call.trial.values:
        return
    has_masks = None
    for key, true in expected.truth.items():
        if true.dtype.kind != "f" or np.isfinite(true).all():
            continue
        if has_masks is None:
            has_masks = any(
                np.isinf(numbers(each.tensor.values(), each.tensor.dtype)).any()
                for each in call.arguments
            )
        if key.kind in ("gradient", "tangent"):
            true[...] = np.nan
        elif np.isnan(true).any() or not has_masks:
            raise NotJudged("the values are outside the reference's domain")


class Judge:
    def __init__(
        self,
        problem: Problem,
        plain: Trial,
        watch: Callable[[], AbstractContextManager[object]] = nullcontext,
        checks_slopes: bool = True,
    ) -> None:
        """Each call of the kernel is made inside `watch`."""
        self.problem, self.plain, self.watch = problem, plain, watch
        self.checks_slopes = checks_slopes and problem.backward and not problem.reference_backward
        self.usual_sizes: dict[Key, float] = {}
        self.most_elements = math.inf

    def prepare(self, trial: Trial) -> tuple[Call, Expectation]:
        if not self.usual_sizes and trial != self.plain and math.isinf(self.most_elements):
            self.prepare(self.plain)
        culprit = "the maker of the inputs"
        try:
            call = self.problem.call_for(trial)
            culprit = "the reference"
            call = with_ignored_nan(self.problem, call)
            expected = expect(self.problem, call, self.most_elements)
        except NotJudged:
            raise
        except Exception as error:
            if trial == self.plain:
                raise BadInput(f"{culprit} failed:\n{traceback_text(error)}") from error
            raise NotJudged(f"{culprit} raised {type(error).__name__}") from error
        if trial == self.plain:
            self.usual_sizes = {
                key: size_of(true) for key, true in expected.truth.items() if true.dtype.kind == "f"
            }
            self.most_elements = max(MOST_ELEMENTS, 4 * expected.work)
        require_domain(call, expected)
        return call, expected

    def observe(
        self, call: Call, expected: Expectation, fresh_memory: float = math.nan
    ) -> tuple[Fault | None, dict[Key, Tensor]]:
        with self.watch():
            conduct = Conduct(self.problem, call, expected, fresh_memory)
        fault = conduct.first_fault()
        return fault, {} if fault else conduct.values()

    def refused(self, trial: Trial, refusal: Refusal) -> Judgement:
        stop = self.problem.library.stop_for(refusal.error)
        place = "the backward pass" if refusal.is_backward else "the kernel"
        is_lacking = stop["kind"] == "unsupported"
        if trial == self.plain and not refusal.is_backward and not is_lacking:
            raise BadInput(f"the kernel failed:\n{stop['message']}")
        if self.problem.strict or (trial == self.plain and not is_lacking):
            fault = Fault(
                "error", place, f"{place} raised {first_line(refusal.error)}", verdict="crash"
            )
            fault.hints = [traceback_text(refusal.error)[-2000:]]
            return Judgement("crash", fault.reason, fault)
        return Judgement("unsupported", first_line(refusal.error))

    def is_random(self, call: Call, expected: Expectation, given: dict[Key, Tensor]) -> bool:
        """A generator moved, or two calls differ grossly. Sums in another order do not."""
        before = generators_state()
        _, again = self.observe(call, expected)
        own = expect(self.problem, call).own
        if generators_state() != before:
            return True
        for first, second in ((given, again), (expected.own, own)):
            for key in first.keys() & second.keys():
                a, b = (
                    numbers(each[key].values(), each[key].dtype).astype(np.float64)
                    for each in (first, second)
                )
                if np.mean(a != b) > 0.2 and np.isfinite(a - b).all():
                    return True
        return False

    def repeats(self, trial: Trial, key: Key) -> bool:
        """By chance a few terms may cancel in the reference and not in the kernel. That does not
        happen again on two of three other draws, and a defect does."""
        found = 0
        for turn in range(1, 4):
            try:
                call, expected = self.prepare(replace(trial, seed=trial.seed + 1000 * turn))
                fault, given = self.observe(call, expected)
            except (NotJudged, Refusal):
                continue
            hearing = Hearing(self.problem, call, expected, given, self.usual_sizes)
            hearing.settle(is_quick=True)
            found += fault is not None or key in hearing.suspects
            if found == 2 or found < turn - 1:
                break
        return found == 2

    def add_cause(self, fault: Fault, call: Call, expected: Expectation) -> None:
        """Fresh memory holds NaN. If that NaN goes when it holds a number, it was never written."""
        if fault.key is None or not math.isnan(fault.given):
            return
        _, again = self.observe(call, expected, fresh_memory=0.5)
        if (tensor := again.get(fault.key)) and not np.isnan(
            numbers(tensor.values(), tensor.dtype).reshape(-1)[fault.index]
        ):
            fault.reason = "it comes from memory that was never written"

    def decide(
        self, call: Call, expected: Expectation, is_quick: bool, measures: bool
    ) -> Judgement:
        trial, problem = call.trial, self.problem
        fault, given = self.observe(call, expected)
        if not fault and self.checks_slopes:
            fault = slope_fault(problem, call, expected)
        if fault:
            return Judgement(fault.verdict, fault.reason, fault)
        hearing = Hearing(problem, call, expected, given, self.usual_sizes)
        if hearing.suspects and trial == self.plain and self.is_random(call, expected, given):
            hearing.sample_up_to(2)
            if hearing.measure_again():
                raise NotJudged(RANDOM)
        hearing.settle(is_quick)
        hearing.require_an_opinion()
        if not hearing.suspects:
            return Judgement("ok", sensitivities=hearing.sensitivities() if measures else {})
        fault = hearing.fault()
        del hearing, given
        if (
            not is_quick
            and fault.key
            and fault.excess <= GROSS
            and not self.repeats(trial, fault.key)
        ):
            raise NotJudged("a small misfit did not come again on other draws")
        if not is_quick:
            self.add_cause(fault, call, expected)
        return Judgement(fault.verdict, fault.reason, fault)

    def __call__(self, trial: Trial, is_quick: bool = False, measures: bool = False) -> Judgement:
        """A quick judgement takes fewer samples, and is for shrinking."""
        work = 0.0
        try:
            call, expected = self.prepare(trial)
            work = expected.work
            judgement = self.decide(call, expected, is_quick, measures)
        except NotJudged as cause:
            judgement = Judgement("undecided", str(cause))
        except Refusal as refusal:
            judgement = self.refused(trial, refusal)
        judgement.work = work
        return judgement
