"""What the reference says of one call: the results' types, their true values, and who to ask."""

import contextlib
import math
from dataclasses import dataclass
from typing import Any, Protocol

from assay.dtypes import DTYPES, F32, F64, PRECISIONS, Format, Numbers
from assay.kernels.calls import Key, Run, reference_run, snapshot, with_contents
from assay.kernels.opaque_oracle import OpaqueOracle
from assay.kernels.problem import Call, NotJudged, Problem
from assay.wire import Tensor

# Without a tape, a call is taken to have this many operators, each with this fixed cost.
USUAL_OPERATORS, COST_OF_A_CALL = 30, 8000


class Oracle(Protocol):
    """Each method gives all results in f64, in the order of their keys."""

    has_rounded_factor: bool
    knows_steps: bool

    def truth(self) -> list[Numbers]: ...

    def sample(self, seed: int, width: float) -> list[Numbers]:
        """What a right kernel might give, with each rounding `width` times as large."""

    def reordered(self, seed: int) -> list[Numbers] | None:
        """With the ties of its sorts and maxima broken otherwise, if it has any."""

    def nudged(self, seed: int) -> list[Numbers]:
        """At inputs that are nearer than any rounding, and lie on no kink."""


@dataclass
class Expectation:
    names: dict[Key, str]
    truth: dict[Key, Numbers]
    # The dtypes that the kernel may give, the usual one first.
    dtypes: dict[Key, list[str]]
    shapes: dict[Key, tuple[int, ...]]
    # What the reference gives in the kernel's dtypes. It is empty if it takes only f64.
    own: dict[Key, Tensor]
    directions: dict[int, Tensor]
    oracle: Oracle
    working: Format
    # The coarsest of the 16-bit dtypes in use.
    narrow: Format | None
    work: float


def right_dtypes(problem: Problem, call: Call, key: Key, found: str) -> list[str]:
    """A reference that gives f64 for narrower inputs says nothing of the kernel's dtype."""
    given = [each.tensor.dtype for each in call.arguments if each.is_inexact]
    if key.kind in ("gradient", "contents"):
        return [call.arguments[key.index].tensor.dtype]
    if len(problem.dtypes) > 1:
        return list(problem.dtypes[key.index : key.index + 1]) or [found]
    if problem.dtypes and DTYPES[found].format is not None:
        return list(problem.dtypes)
    if found in ("f64", "c128") and found not in given:
        alike = [each for each in given if DTYPES[each].is_complex == DTYPES[found].is_complex]
        return [*alike, "f32" if found == "f64" else "c64", found]
    return [found]


def recorded(run: Run, most_elements: float) -> Any:
    """Runs it, and returns its tape if the library has one."""
    if run.library.name != "pytorch":
        with_contents(run.go())
        return None
    from torch.nn.attention import SDPBackend, sdpa_kernel

    from assay.kernels.tape import Tape

    # The fused kinds of attention have no f64, and hide where they round.
    with sdpa_kernel(SDPBackend.MATH), Tape(most_elements) as tape:
        run.go()
    tape.close(list(with_contents(run).results.values()))
    return tape


def expect(
    problem: Problem,
    call: Call,
    most_elements: float = math.inf,
    given: dict[int, Tensor] | None = None,
) -> Expectation:
    """Raises what the reference raises. The directions that are not `given` are drawn."""
    library, is_native = problem.library, True
    try:
        run = reference_run(problem, call, given or {})
        tape = recorded(run, most_elements)
    except NotJudged:
        raise
    except Exception:
        with library.keeping([{"dtype": "f64"}]):
            run, tape, is_native = (
                with_contents(reference_run(problem, call, given or {}, True).go()),
                None,
                False,
            )
    found = {key: snapshot(library, y) for key, y in run.results.items()}
    dtypes = {key: right_dtypes(problem, call, key, each.dtype) for key, each in found.items()}
    directions = {
        index: call.direction(index, dtypes[Key("output", index)][0], each.shape)
        if call.trial.mode == "vjp" and each.dtype != dtypes[Key("output", index)][0]
        else each
        for index, each in run.directions.items()
    }
    if any(directions[index] is not each for index, each in run.directions.items()) and is_native:
        run = reference_run(problem, call, directions)
        tape = recorded(run, most_elements)
        found = {key: snapshot(library, y) for key, y in run.results.items()}
    in_use = [each.tensor.dtype for each in call.arguments] + [each[0] for each in dtypes.values()]
    formats = {
        format for dtype in in_use if (format := DTYPES[dtype].format) and format.digits >= 8
    }
    working = F64 if formats <= {F64} else F32
    narrow = min(
        (each for each in formats if each.digits < F32.digits),
        key=lambda each: each.digits,
        default=None,
    )
    precision, own = PRECISIONS.get(problem.precision or ""), found if is_native else {}
    tensors = [*found.values(), *(each.tensor for each in call.arguments)]
    elements = max((math.prod(each.shape) for each in tensors), default=0)
    oracle: Oracle = OpaqueOracle(problem, call, directions, list(found), own, working, precision)
    truth, work = None, USUAL_OPERATORS * (COST_OF_A_CALL + elements)
    names = {key: run.name_of(key) for key in found}
    del run
    if tape is not None and tape.is_whole and tape.operations:
        from assay.kernels.tape_oracle import TapeOracle

        # A few operators have no f64 form under the name that 16 bits reach.
        with contextlib.suppress(RuntimeError, ValueError):
            taped = TapeOracle(tape, working, narrow, precision)
            truth, oracle, work = taped.truth(), taped, tape.work
    true = dict(zip(found, oracle.truth() if truth is None else truth, strict=True))
    shapes = {key: each.shape for key, each in found.items()}
    return Expectation(names, true, dtypes, shapes, own, directions, oracle, working, narrow, work)
