"""A test may compare two values that are only meant to be near. Rounding does not bound those."""

from assay.checking.roundings import ADDITIONS, MOVES
from assay.suite.inputs import Inputs
from assay.suite.operands import NotJudged
from assay.suite.sides import DATA, NO_FORMULA, Side
from assay.suite.values import Origin, Step, computes

SCALINGS = ADDITIONS | {"mul", "div"}


def numbers_in(step: Step) -> list[float]:
    return [abs(x) for x in (*step.arguments, *step.keywords.values()) if type(x) is float]


def is_a_constant(reference: Side, inputs: Inputs) -> bool:
    """Numbers that were typed in or worked out in Python, and then only moved or scaled."""
    if any(each.origin in DATA and each.origin is not Origin.UNKNOWN for each in reference.sources):
        return False
    shared = set(reference.sources) & set(inputs.given.sources)
    is_used = any(each.origin is not Origin.FILLED for each in (*inputs.used, *shared))
    return not is_used and all(each.name in MOVES | SCALINGS for each in reference.steps)


def has_floats(side: Side) -> bool:
    return any(each.origin in DATA for each in side.floats)


def is_a_figure_of_an_input(given: Side, reference: Side, inputs: Inputs) -> bool:
    """As the mean of a dropout's result is held to the mean of its input."""
    a, b = given.core, reference.core
    while a.step and b.step and a.step.name == b.step.name and a.parents and b.parents:
        if [x.shape for x in a.step.operands] != [x.shape for x in b.step.operands]:
            break
        a, b = a.parents[0].copies()[-1], b.parents[0].copies()[-1]
        if inputs.holds(b) and a.step is None and a.digest != b.digest:
            return True
    return False


def has_a_finite_difference(side: Side) -> bool:
    """f(x + h) - f(x - h), or f(x + h) - f(x), divided by the distance."""
    moves = {x for step in side.steps if step.name in SCALINGS - {"div"} for x in numbers_in(step)}
    for step in side.steps:
        source = step.parents[0].step if step.name == "div" else None
        if source is None or source.name != "sub" or len(source.parents) != 2:
            continue
        a, b = (each.step for each in source.parents)
        is_a_distance = any(x < 0.5 and moves & {x, x / 2} for x in numbers_in(step))
        if a and b and a.name == b.name and is_a_distance:
            return True
    return False


def require_one_meaning(given: Side, reference: Side, inputs: Inputs) -> None:
    """Raises NotJudged."""
    if computes(given.core) and not reference.data():
        raise NotJudged("it holds a figure of the result to a constant")
    if inputs.holds(reference.core) or reference.core in given.values:
        raise NotJudged(NO_FORMULA)
    if is_a_constant(reference, inputs) or (inputs.is_used(reference.core) and not inputs.used):
        raise NotJudged(NO_FORMULA)
    if is_a_figure_of_an_input(given, reference, inputs):
        raise NotJudged("it holds a figure of the result to that of an input")
    if has_a_finite_difference(reference) or has_a_finite_difference(given):
        raise NotJudged("one value is a finite difference")
    counts = computes(given.core) and given.core.is_inexact and not has_floats(given)
    if counts and has_floats(reference):
        raise NotJudged("it holds a figure of the kernel's integers to other numbers")
