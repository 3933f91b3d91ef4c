"""Puts one comparison before the judge."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from assay.checking.roundings import HALVES
from assay.checking.samples import Samples
from assay.checking.tape import is_real
from assay.libraries.pytorch import NAMES, Adapter
from assay.suite.entries import is_wrong
from assay.suite.history import History
from assay.suite.inputs import Inputs
from assay.suite.meanings import require_one_meaning
from assay.suite.operands import NotJudged, Operand
from assay.suite.program import SuiteProgram
from assay.suite.sequel import Sequel, results_in
from assay.suite.sides import NO_FORMULA, NO_OPERATORS, Side, roles_of
from assay.suite.taping import Taping, holds_all_of
from assay.suite.values import Origin, Value, ancestry
from assay.wire import Message

SIDES = ("the first value", "the second value")
EITHER = "\n  hint        PyTorch's operators gave both values, and those of {} were taken as true"
library = Adapter()


def is_same(a: Tensor, b: Tensor) -> bool:
    a, b = (x.cpu().to(torch.complex128 if x.is_complex() else torch.float64) for x in (a, b))
    return bool(((a == b) | (a.isnan() & b.isnan())).all())


def in_own_dtype(side: Side, other: Side) -> Tensor:
    """`out.float()` hides the dtype that the kernel gave, and so does `out.float()[mask]`."""
    x = side.operand.tensor
    dtypes = {each.dtype for each in side.operand.value.copies()}
    dtypes |= {each.dtype for each in side.floats - set(other.values) if each.step is None}
    narrower = [each for each in dtypes if each in NAMES and holds_all_of(x.dtype, each)]
    for dtype in sorted(narrower, key=lambda each: (each.itemsize, NAMES[each])):
        if is_same(x.to(dtype), x):
            return x.to(dtype)
    return x


@dataclass
class Question:
    program: SuiteProgram
    history: History
    # What the judge adds its verdict to.
    entry: Message
    atol: float
    rtol: float
    precision: str

    def answer(self, first: Operand, second: Operand, knows_roles: bool) -> Message:
        """With `knows_roles` the second is the reference. Raises NotJudged."""
        shapes = first.tensor.shape, second.tensor.shape
        sides = Side(first, self.history), Side(second, self.history)
        for each in first.value.copies() + second.value.copies():
            each.was_compared = True
        try:
            if shapes[0].numel() != shapes[1].numel() or (
                first.tensor.squeeze().shape != second.tensor.squeeze().shape
            ):
                raise NotJudged("the two values have different shapes")
            given, reference, are_recorded = roles_of(*sides)
        except NotJudged:
            if self.is_exact(*sides):
                return self.entry | {"verdict": "ok"}
            if sides[0].core.digest == sides[1].core.digest and first.place[1:] == second.place[1:]:
                raise NotJudged("the two values have the same bits, but no reference") from None
            raise
        if knows_roles and are_recorded:
            given, reference = sides
        elif knows_roles and reference is sides[0]:
            raise NotJudged("the expected value does not come from PyTorch's operators")
        return Trial(self, given, reference, given is sides[0]).verdict(are_recorded)

    def is_exact(self, first: Side, second: Side) -> bool:
        """A value that equals an input or a constant leaves nothing to a tolerance."""
        pairs = (first, second), (second, first)
        if all(one.doubt(other) for one, other in pairs):
            return False
        origins = {first.core.origin, second.core.origin}
        if Origin.TOO_LARGE in origins or (
            origins == {Origin.UNKNOWN} and first.core != second.core
        ):
            return False
        a, b = first.operand.tensor, second.operand.tensor
        return (a.shape == b.shape or 1 in (a.numel(), b.numel())) and is_same(a, b)


class Trial:
    def __init__(self, question: Question, given: Side, reference: Side, is_first: bool) -> None:
        self.question, self.given, self.reference = question, given, reference
        self.is_first, self.history = is_first, question.history
        self.memory, self.precision = question.program.memory, question.precision
        self.sequel: Sequel | None = None
        self.answer = in_own_dtype(given, reference).reshape(reference.operand.tensor.shape)
        self.inputs = Inputs(given, reference, self.history)
        if not self.inputs.used and (
            reference.own(given, Origin.WRITTEN) or reference.later_arrays(given)
        ):
            raise NotJudged(NO_OPERATORS)
        self.own_dtypes = {each.dtype for each in given.operand.value.copies()}
        self.own_dtypes |= {each.dtype for each in given.own(reference, Origin.WRITTEN)}
        self.taping = Taping(
            reference.operand,
            self.inputs.holds,
            lambda value: self.inputs.narrowed(value, self.own_dtypes),
        )
        if is_real(self.taping.result.dtype) != is_real(self.answer.dtype):
            self.answer = self.in_kind_of(self.answer, self.taping.result.dtype)
        self.samples = Samples(self.taping.closed(self.answer.dtype))
        try:
            self.truth = self.in_kind_of(self.samples.truth()[0], self.answer.dtype)
        except (RuntimeError, ValueError, IndexError) as error:
            first_line = str(error).partition("\n")[0][:100]
            raise NotJudged(f"the reference does not run in f64: {first_line}") from error

    def in_kind_of(self, x: Tensor, dtype: torch.dtype) -> Tensor:
        """Integers may be compared with floats."""
        if dtype.is_complex != x.is_complex():
            raise NotJudged("it compares complex numbers with real ones")
        if x.is_complex() or (is_real(dtype) and is_real(x.dtype)):
            return x
        if is_real(dtype):
            return x.double()
        if not is_same(x.to(dtype), x):
            raise NotJudged("it compares integers with other numbers")
        return x.to(dtype)

    def put(self, x: Tensor) -> Message:
        return self.memory.put(NAMES[x.dtype], library.bits(x))

    def sample(self, request: Message) -> Message:
        """A tape does not say whose gradient it gives. The first input of its size stands in."""
        focus = self.memory.bits(request["focus"]) if "focus" in request else None
        if focus is not None:
            tape = self.samples.tape
            fitting = [
                place
                for place, each in enumerate(tape.arguments)
                if each.shape == (focus.size,) and each.storage not in tape.directions
            ]
            if not fitting:
                return {"sample": []}
            request["argument"] = fitting[0]
        try:
            drawn = self.samples.draw(request, focus)
            if self.sequel is not None and request["sample"] in ("rounded", "wide"):
                error = self.sequel.error(request["seed"], request["width"])
                drawn = [x + error.reshape(x.shape).to(x.device) for x in drawn]
            return {"sample": [self.put(self.in_kind_of(x, self.answer.dtype)) for x in drawn]}
        except (RuntimeError, ValueError, IndexError, MemoryError, NotJudged) as error:
            return {"undecided": f"a sample of right roundings raised {type(error).__name__}"}

    def loose_numbers(self) -> list[str]:
        """The dtypes of what the reference may have computed outside its operators."""
        values = set(self.reference.values)
        found = self.reference.later_arrays(self.given)
        for each in self.history.numbers:
            is_used = any(
                step.number > each.number and any(type(x) is float for x in step.arguments)
                for step in self.taping.steps
            )
            if is_used:
                sources = {x for x in ancestry([each]) if x.step is None}
                found += [each] if sources & values and sources <= values else []
        names = {NAMES[each.dtype] for each in found}
        # Python works in f64, on numbers that PyTorch may have rounded.
        has_pythons = any(
            each.origin is Origin.UNKNOWN and each.is_inexact and not self.inputs.is_used(each)
            for each in self.reference.sources
            if each.number > self.history.first_float
        )
        return sorted(names | ({"f32"} if has_pythons else set()))

    def ask(self, x: Tensor, own: Tensor | None, is_first: bool) -> Message:
        question, taping = self.question, self.taping
        self.memory.top = 0
        request = self.samples.facts() | {
            "kind": "compare",
            "entry": question.entry | {"dtype": NAMES[self.answer.dtype]},
            "name": SIDES[not is_first] + question.entry["path"],
            "given": self.put(x),
            "truth": self.put(self.truth),
            "derivative": taping.is_derivative,
            "equal_terms": taping.has_equal_terms,
            "dtypes": [
                NAMES[each] for each in {x.dtype, *taping.dtypes, *self.own_dtypes} & {*NAMES}
            ],
            "loose": self.loose_numbers(),
            "precision": self.precision,
            "atol": question.atol,
            "rtol": question.rtol,
        }
        if own is not None:
            request["own"] = self.put(own.to(x.dtype))
        entry: Message = question.program.ask(request, self.sample)["entry"]
        return entry | {"is_first": is_first}

    def verdict(self, are_recorded: bool) -> Message:
        entry = self.ask(self.answer, self.reference.operand.tensor, self.is_first)
        if is_wrong(entry):
            require_one_meaning(self.given, self.reference, self.inputs)
            self.require_the_same_digits()
            if self.inputs.twin is not None:
                self.require_more_than_a_round_trip(self.inputs.twin)
            if are_recorded:
                self.require_a_fault()
                entry["text"] += EITHER.format(SIDES[self.is_first])
        elif are_recorded and entry["verdict"] == "ok" and not self.is_first:
            # The plainer side gave the truth, and it is the one under test.
            own = self.ask(in_own_dtype(self.reference, self.given), self.answer, True)
            return own if is_wrong(own) else entry
        return entry

    def require_the_same_digits(self) -> None:
        """Outside the kernel, the test may round its side in ways that the reference does not."""
        question, passed_on = self.question, self.inputs.passed_on()
        if not question.precision and not self.taping.quantises:
            if any(each.itemsize == 1 for each in passed_on):
                raise NotJudged("the kernel's side was quantised, and the reference was not")
            if self.inputs.are_quantised():
                raise NotJudged("the kernel got quantised inputs, and the reference did not")
        halves = [each for each in HALVES if each in passed_on]
        if (
            halves
            and not question.precision
            and not {*HALVES} & {*self.samples.tape.dtypes.values()}
        ):
            self.precision = NAMES[halves[-1]]
        if self.answer.is_floating_point() and (results := results_in(self.given, self.reference)):
            self.sequel = Sequel(self.given, results)
        if self.sequel is None and self.precision == question.precision:
            return
        if not is_wrong(self.ask(self.answer, self.reference.operand.tensor, self.is_first)):
            raise NotJudged(
                "the test computes on from a kernel's result, and magnifies its rounding"
            )

    def require_a_fault(self) -> None:
        """Of two sides with one formula, the one that rounds more may be the test's reference."""
        given, reference = self.given, self.reference
        if given.draws() != reference.draws():
            raise NotJudged("the two values stem from different random numbers")
        if given.is_custom != reference.is_custom or self.is_first:
            return
        if not self.is_wrong_in_f64(Inputs(reference, given, self.history).holds):
            raise NotJudged(
                "both have one formula, and the expected value rounds more than it must"
            )

    def require_more_than_a_round_trip(self, twin: Value) -> None:
        """Steps that lead back to where they began, or that quantise or add noise, are meant."""
        later = set(self.given.values) - set(ancestry([twin]))
        is_lossy = any(each.is_quantised or each.origin is Origin.DRAWN for each in later)
        if is_lossy or not self.is_wrong_in_f64(lambda each: each is twin or each.step is None):
            raise NotJudged(NO_FORMULA)

    def is_wrong_in_f64(self, is_input: Callable[[Value], bool]) -> bool:
        """Whether the given side's own operators are wrong when they do not round."""
        tape = Taping(self.given.operand, is_input).closed(self.answer.dtype)
        formula = Samples(tape).truth()[0].to(self.answer.dtype).reshape(self.answer.shape)
        return is_wrong(self.ask(formula, None, self.is_first))
