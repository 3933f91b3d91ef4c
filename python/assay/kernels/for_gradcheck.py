"""What `assay gradcheck` borrows from the checker of kernels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from assay.dtypes import DTYPES, bits_of, widened
from assay.kernels.drawing import usual_sizes
from assay.kernels.expectation import expect
from assay.kernels.judge import Judge
from assay.kernels.layouts import dense
from assay.kernels.opaque_oracle import OpaqueOracle
from assay.kernels.problem import Call, Problem
from assay.kernels.trial import COTANGENTS, Trial
from assay.wire import Message, Tensor


class RoundingErrors:
    """Samples of the errors that a right kernel makes on one call."""

    def __init__(self, problem: Problem, call: Call, directions: Sequence[Tensor]) -> None:
        places = [place for place, each in enumerate(call.arguments) if each.has_derivative]
        if call.trial.mode == "vjp":
            drawn = expect(problem, replace(call, trial=replace(call.trial, mode="value")))
            places = [key.index for key, true in drawn.truth.items() if true.dtype.kind == "f"]
        self.expected = expect(problem, call, given=dict(zip(places, directions, strict=False)))
        if isinstance(self.expected.oracle, OpaqueOracle):
            # The program counts the reference's own errors itself, where they should count.
            self.expected.oracle.own = {}

    def sample(self, seed: int, folder: str | None) -> Message:
        reply: Message = {"outputs": [], "derivatives": []}
        samples = self.expected.oracle.sample(seed, 1)
        for (key, true), sample in zip(self.expected.truth.items(), samples, strict=True):
            dtype = widened(self.expected.dtypes[key][0])
            if DTYPES[dtype].format and key.kind != "contents":
                errors = dense(
                    dtype, bits_of(np.nan_to_num(sample - true, posinf=0, neginf=0), dtype)
                )
                reply["outputs" if key.kind == "output" else "derivatives"].append(
                    errors.message(folder)
                )
        return reply


def memory_trials(problem: Problem, plain: Trial) -> Iterator[Trial]:
    yield replace(plain, later=True)
    arguments = problem.arguments_of(problem.make(usual_sizes(problem), 0))
    names = [each.name for each in arguments if not each.is_state] + [COTANGENTS]
    for layout in (
        ("row-padded", "transposed", "at an offset") if problem.library.has_strides else ()
    ):
        yield replace(plain, layouts=dict.fromkeys(names, layout))


def memory_check(problem: Problem) -> Message:
    """Holds a function, in each layout and amid poison, to what it gives on dense copies."""
    plain = Trial(1, problem.modes[0], {})
    judge = Judge(problem, plain, checks_slopes=False)
    notes: list[str] = []
    for trial in memory_trials(problem, plain):
        judgement = judge(trial)
        if judgement.fault:
            for simpler in trial.simpler({}):
                if len(simpler.layouts) == 1 and (found := judge(simpler)).fault:
                    trial, judgement = simpler, found
                    break
        where = "; ".join(replace(trial, later=False).needs({}))
        if fault := judgement.fault:
            values = (
                f" is {fault.given:.9g}, and {fault.true:.9g} on dense copies"
                if fault.kind == "value"
                else ""
            )
            lines = [
                f"{fault.subject}{fault.element}{values}: {fault.reason}",
                *[f"where {where}"] * bool(where),
                *fault.hints,
            ]
            return {"failure": "\n".join(lines), "notes": notes}
        if judgement.verdict != "ok":
            notes.append(f"not judged{' where ' + where if where else ''}: {judgement.reason}")
    return {"failure": "", "notes": notes}
