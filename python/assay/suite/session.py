"""Records the tests of one process, and judges their comparisons as they are made."""

import importlib
import math
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch

from assay.suite.comparisons import Comparison, Comparisons
from assay.suite.entries import is_wrong
from assay.suite.handovers import Handovers
from assay.suite.judging import Question
from assay.suite.operands import NotJudged, operand_of, pairs_in
from assay.suite.places import line_of
from assay.suite.program import Programs
from assay.suite.recorder import Recorder
from assay.suite.replacing import Replacements
from assay.suite.suggestion import check_call
from assay.triton import setting
from assay.wire import Message

MAY_BE_SCRATCH = "lanes that are undefined were stored, perhaps into scratch memory"


def tolerances_of(comparison: Comparison, *pair: Any) -> dict[str, float]:
    if comparison.tolerances or not comparison.has_defaults:
        return comparison.tolerances
    tensors = [x for x in pair if isinstance(x, torch.Tensor)] or [torch.float64]
    rtol, atol = torch.testing._comparison.default_tolerances(*tensors)
    return {"atol": atol, "rtol": rtol}


def is_apart(first: Any, second: Any, tolerances: dict[str, float]) -> bool:
    """Of one pair among several that were compared in one call."""
    try:
        torch.testing._comparison.assert_close(first, second, **tolerances)
    except (AssertionError, TypeError, ValueError):
        return True
    return False


def number_text(x: float) -> str:
    """1e-2, as tests write it."""
    digits, _, exponent = f"{x:.2e}".partition("e")
    return f"{digits.rstrip('0').rstrip('.')}e{int(exponent)}" if 0 < x < 0.1 else f"{x:g}"


class Session:
    # The one that is recording now.
    current: "Session | None" = None

    def __init__(self, programs: Programs, root: Path, judges_all: bool) -> None:
        """Unless it `judges_all`, it records only for `assay.assert_close`."""
        self.programs, self.root, self.judges_all = programs, root, judges_all
        self.patches = Replacements()
        self.recorder = Recorder(self.allclose)
        self.handovers = Handovers(self.recorder, self.patches)
        self.comparisons = Comparisons(self.patches, self.is_judging, self.judge)
        if judges_all:
            self.comparisons.follow_the_usual()
        self.begin_test("")

    def close(self) -> None:
        self.patches.close()

    def begin_test(self, test: str, precision: str = "", is_gentle: bool = False) -> None:
        self.test, self.precision, self.is_gentle = test, precision, is_gentle
        # Why this test's comparisons are not to be judged, if it says so.
        self.excuse = ""
        self.entries: list[Message] = []
        # Those of the latest call.
        self.latest: list[Message] = []
        self.count = 0
        self.launches: Any = None
        self.recorder.history.begin_test()

    def is_judging(self) -> bool:
        return self.judges_all and not torch.compiler.is_compiling() and self.recorder.is_on()

    def allclose(self, *arguments: Any, **keywords: Any) -> None:
        if self.judges_all:
            self.comparisons.allclose(*arguments, **keywords)

    @contextmanager
    def recording(self) -> Iterator[None]:
        self.handovers.follow_the_compiler()
        with ExitStack() as stack:
            if self.judges_all and setting.is_in_use():
                kind = importlib.import_module("assay.suite.launches").Launches
                self.launches = self.launches or kind(self.recorder, self.is_gentle)
                stack.enter_context(self.launches.on())
            stack.enter_context(Replacements()).set(Session, "current", self)
            with self.recorder:
                yield

    def place_of(self, file: str, line: int) -> str:
        inside = Path(file).is_relative_to(self.root)
        return f"{os.path.relpath(file, self.root) if inside else file}:{line}"

    def judge(self, comparison: Comparison, knows_roles: bool = False) -> list[Message]:
        found, frame = [], comparison.frame
        with self.recorder.aside(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pairs = list(pairs_in(comparison.first, comparison.second))
            for path, first, second in pairs:
                self.count += 1
                tolerances = tolerances_of(comparison, first, second)
                entry: Message = {
                    "id": f"{self.test} #{self.count}",
                    "tolerance": ", ".join(f"{k}={number_text(x)}" for k, x in tolerances.items()),
                    "is_close": comparison.is_close,
                    "is_apart": not comparison.is_close
                    and (len(pairs) == 1 or is_apart(first, second, tolerances)),
                }
                atol, rtol = (min(tolerances.get(name, 0), 1e300) for name in ("atol", "rtol"))
                question = Question(
                    self.programs.get(),
                    self.recorder.history,
                    entry | {"path": path},
                    0 if math.isnan(atol) else atol,
                    0 if math.isnan(rtol) else rtol,
                    self.precision,
                )
                entry |= self.answer(question, first, second, knows_roles)
                line = line_of(frame, (first, second), self.recorder.history)
                entry["place"] = self.place_of(line.f_code.co_filename, line.f_lineno)
                if is_wrong(entry) and len(pairs) == 1:
                    entry["check"] = check_call(frame, entry["is_first"])
                found.append(entry if knows_roles else entry | self.held_to_baseline(entry))
        self.latest = [] if knows_roles else found
        self.entries += self.latest
        return found

    def answer(self, question: Question, first: Any, second: Any, knows_roles: bool) -> Message:
        """Whatever goes wrong here, the test itself must go on."""
        history = self.recorder.history
        try:
            if self.excuse:
                raise NotJudged(self.excuse)
            operands = operand_of(first, history), operand_of(second, history)
            return question.answer(*operands, knows_roles)
        except NotJudged as cause:
            reason = str(cause)
        except Exception as error:
            if os.environ.get("ASSAY_DEBUG"):
                raise
            reason = (
                f"assay met {type(error).__name__}: {str(error).partition(os.linesep)[0][:100]}"
            )
        return {"verdict": "undecided", "reason": reason, "text": f"it was not judged: {reason}"}

    def held_to_baseline(self, entry: Message) -> Message:
        if not is_wrong(entry):
            return entry
        held: Message = self.programs.get().ask({"kind": "hold", "entry": entry})["entry"]
        return held

    def note_silence(self, place: str) -> None:
        """A test may compare in a way that is not followed."""
        if self.judges_all and self.count == 0:
            entry = {"id": self.test, "place": place, "is_comparison": False}
            self.entries.append(entry | {"verdict": "silent", "reason": ""})

    def note_launches(self, place: str, has_failed: bool, takes_suspects: bool) -> None:
        """Scratch memory may hold undefined lanes. In a result their poison fails the test."""
        if (watch := self.launches) is None:
            return
        entry = {"id": f"{self.test} #memory", "place": place, "is_comparison": False}
        hazard, notes = watch.hazard, watch.notes
        if hazard is None and watch.suspects():
            if takes_suspects:
                hazard = watch.first_suspect()
            elif has_failed and not watch.is_gentle:
                hazard = watch.verdict()
            notes += [MAY_BE_SCRATCH] * (hazard is None)
        if hazard is not None:
            finding = {"verdict": "wrong", "reason": hazard.reason(), "text": str(hazard)}
            self.entries.append(self.held_to_baseline(entry | finding | {"is_close": True}))
        elif watch.launches and not notes:
            notes = ["the watch saw no fault in a test's launches"]
        self.entries += [entry | {"verdict": "note", "reason": note} for note in notes]
        self.launches = None

    def assert_close(self, actual: Any, expected: Any, precision: str) -> list[Message]:
        usual, self.precision = self.precision, precision or self.precision
        try:
            return self.judge(Comparison(actual, expected, {}, True, sys._getframe(2)), True)
        finally:
            self.precision = usual
