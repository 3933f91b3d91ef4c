"""Answers the program's requests for trials. It holds the search, the store and the reports."""

import contextlib
import warnings
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from assay.dtypes import DTYPES, PRECISIONS
from assay.kernels.drawing import Drawing, usual_sizes
from assay.kernels.fault import Fault, Judgement
from assay.kernels.judge import RANDOM, Judge
from assay.kernels.problem import NotJudged, Problem
from assay.kernels.script import Script
from assay.kernels.trial import Sizes, Trial
from assay.loading import BadInput
from assay.wire import Message


class KernelServer:
    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem = problem
        # It tells the program when the kernel runs, so that only that is held to the limits.
        self.say: Callable[[Message], None] = lambda _: None
        made = problem.make(usual_sizes(problem), seed)
        problem.refuse_unknown_names(made)
        self.drawing = Drawing(problem, seed, problem.arguments_of(made))
        self.judge = Judge(problem, self.drawing.trial(0), self.watching)
        self.latest: tuple[Trial, Fault] | None = None
        # The first sizes that the kernel met, by those of them that shape its arguments.
        self.first_sizes: dict[tuple[int, ...], Sizes] = {}

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        self.say({"calling": True})
        try:
            yield
        finally:
            self.say({"calling": False})

    def greeting(self) -> Message:
        problem, plain = self.problem, self.drawing.plain
        formats = [DTYPES[each.tensor.dtype].format for each in plain] + [
            PRECISIONS.get(problem.precision or "")
        ]
        notes = [f"it may round operands to {problem.precision}"] * bool(problem.precision)
        if self.judge.plain.mode == "value" and list(problem.modes) != ["value"]:
            notes.append("no argument has a derivative, so only values were judged")
        return {
            "name": problem.name,
            "version": f"{problem.library.name} {problem.library.version}",
            "dtype": next((each.tensor.dtype for each in plain if each.is_inexact), ""),
            "modes": list(problem.modes),
            "notes": notes,
            "roundoff": max((each.roundoff for each in formats if each), default=0),
        }

    def parsed(self, request: Message) -> Trial:
        trial = Trial.parse(request["case"])
        if trial.sizes.keys() != self.problem.sizes.keys():
            raise NotJudged("the trial has other sizes than this check")
        return trial

    def text(self, trial: Trial) -> str:
        return trial.text(self.problem.name)

    def with_first_call(self, trial: Trial) -> Trial | None:
        """A cache may have been filled by the first call that had these shapes."""
        shaping = tuple(size for name, size in trial.sizes.items() if self.drawing.powers[name])
        if shaping not in self.first_sizes:
            self.first_sizes[shaping] = trial.earlier or trial.sizes
            return None
        return replace(trial, earlier=self.first_sizes[shaping])

    def judgement_message(self, trial: Trial, judgement: Judgement) -> Message:
        message: Message = {
            "verdict": judgement.verdict,
            "reason": judgement.reason,
            "work": judgement.work,
            "sensitivities": {
                name: min(each, 1e300) for name, each in judgement.sensitivities.items()
            },
            "is_final": judgement.reason == RANDOM,
        }
        recalled = self.with_first_call(trial)
        if judgement.verdict == "unsupported" and trial.layouts:
            message["fallback"] = self.text(replace(trial, layouts={}))
        if fault := judgement.fault:
            self.latest = (trial, fault)
            message["with_first_call"] = self.text(recalled) if recalled else ""
            message["fault"] = {
                "kind": fault.kind,
                "subject": fault.subject,
                "excess": min(fault.excess, 1e300),
                "error": fault.error,
                "element": fault.element,
                "count": fault.count,
                "given": str(fault.given),
                "true": str(fault.true),
                "allowance": min(fault.misfit.allowance, 1e300) if fault.misfit else 0,
                "hints": fault.hints,
            }
        return message

    def script(self, trial: Trial, folder: Path) -> str:
        """After a crash this is another process, and the script only makes the call."""
        fault = (
            self.latest[1] if self.latest and self.latest[0] == trial else Fault("error", "", "")
        )
        recalled = self.with_first_call(trial)
        if recalled and trial.earlier is None and recalled.earlier != trial.sizes:
            trial = recalled
        call, expected = self.judge.prepare(trial)
        data_file = folder / f"data-{zlib.crc32(self.text(trial).encode()):08x}.npz"
        return Script(self.problem, data_file).text(call, expected.directions, fault)

    def reply(self, request: Message) -> Message:
        if request["kind"] == "draw":
            number = request["number"]
            trial = self.drawing.trial(number)
            return {
                "case": self.text(trial),
                "is_large": self.drawing.is_large(number),
                "is_as_made": not trial.values,
            }
        trial, allowed = self.parsed(request), self.problem.sizes
        if request["kind"] == "try":
            return self.judgement_message(
                trial, self.judge(trial, request["is_quick"], request["measures"])
            )
        if request["kind"] == "simpler":
            return {"cases": [self.text(each) for each in trial.simpler(allowed) if each != trial]}
        if request["kind"] == "script":
            return {"script": self.script(trial, Path(request["folder"]))}
        is_long = any(size != allowed[name][0] for name, size in trial.sizes.items())
        return {
            "mode": trial.mode,
            "needs": trial.needs(allowed),
            "features": sorted(trial.features() | ({"long"} if is_long else set())),
        }

    def answer(self, request: Message) -> Iterator[Message]:
        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                reply = self.reply(request)
        except NotJudged as cause:
            reply = {"verdict": "undecided", "reason": str(cause)}
        except BadInput as error:
            reply = {"error": str(error)}
        yield reply
