"""Holds a hand-written backward function to a reference that has none, by finite differences."""

import numpy as np

from assay.dtypes import DTYPES, Numbers, bits_of, numbers, widened
from assay.kernels.calls import Key, reference_run, snapshot
from assay.kernels.expectation import Expectation
from assay.kernels.fault import Fault
from assay.kernels.layouts import dense
from assay.kernels.problem import Call, Problem, random_for
from assay.kernels.values import size_of


def projected(
    problem: Problem, call: Call, expected: Expectation, place: int, x: Numbers
) -> tuple[float, float]:
    """The reference's outputs times their cotangents, with x as one argument: the sum, and that of
    the magnitudes."""
    tensors = [each.tensor for each in call.arguments]
    dtype = widened(tensors[place].dtype)
    tensors[place] = dense(dtype, bits_of(x, dtype))
    ys = reference_run(problem, call.with_tensors(tensors), {}, is_wide=True).forward()
    total = magnitude = 0.0
    for index, cotangent in expected.directions.items():
        y = snapshot(problem.library, ys[index])
        terms = numbers(y.values(), y.dtype) * numbers(cotangent.values(), cotangent.dtype)
        roundoff = (DTYPES[y.dtype].format or expected.working).roundoff
        total, magnitude = (
            total + float(terms.sum()),
            magnitude + roundoff * float(abs(terms).sum()),
        )
    return total, magnitude


def slope_fault(problem: Problem, call: Call, expected: Expectation) -> Fault | None:
    """The expected gradients are the backward function's own, in f64. Along a random direction they
    must give the reference's slope. Two steps show the truncation, and any kink between them."""
    for key in (key for key in expected.truth if key.kind == "gradient"):
        argument = call.arguments[key.index]
        x = numbers(argument.tensor.values(), argument.tensor.dtype)
        direction = random_for(call.trial.seed, argument.name).standard_normal(x.shape) * (
            size_of(x) or 1
        )
        slopes, noise = [], 0.0
        middle, _ = projected(problem, call, expected, key.index, x)
        for step in (2.0**-22, -(2.0**-22), 2.0**-24, -(2.0**-24)):
            value, rounding = projected(problem, call, expected, key.index, x + step * direction)
            slopes.append((value - middle) / step)
            noise = max(noise, 64 * rounding / abs(step))
        terms = expected.truth[key] * direction
        slope, given = float(np.mean(slopes)), float(terms.sum())
        # The backward function may work in the kernel's dtype, whatever it is given.
        roundoff = (expected.narrow or expected.working).roundoff
        room = 4 * float(np.ptp(slopes)) + noise + 64 * roundoff * float(abs(terms).sum())
        if abs(given - slope) > room:
            reason = (
                f"along a random line its slope is {given:.6g}, and the reference's {slope:.6g}"
            )
            return Fault("slope", expected.names[key], reason, Key("gradient", key.index))
    return None
