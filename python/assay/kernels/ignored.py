"""Puts NaN into the elements of an argument that the reference provably ignores."""

from dataclasses import replace

import numpy as np

from assay.dtypes import DTYPES, Numbers, bits_of, numbers
from assay.kernels.calls import Key, reference_run, snapshot, with_contents
from assay.kernels.layouts import OVERLAPPING, dense
from assay.kernels.problem import Call, Problem
from assay.kernels.values import IGNORED


def results_of(problem: Problem, call: Call) -> dict[Key, Numbers]:
    run = with_contents(reference_run(problem, call, {}).go())
    found = {key: snapshot(problem.library, y) for key, y in run.results.items()}
    return {key: numbers(each.values(), each.dtype) for key, each in found.items()}


def candidates(problem: Problem, call: Call, place: int) -> list[Numbers]:
    """Those with no gradient. Where there is none to ask, the last slice along each axis."""
    shape = call.arguments[place].tensor.shape
    if problem.library.name == "numpy":
        return [index == size - 1 for index, size in zip(np.indices(shape), shape, strict=True)]
    alone = [
        replace(each, has_derivative=index == place) for index, each in enumerate(call.arguments)
    ]
    return [
        results_of(problem, Call(replace(call.trial, mode="vjp"), call.made, alone))[
            Key("gradient", place)
        ]
        == 0
    ]


def filled(call: Call, place: int, mask: Numbers, value: float) -> Call:
    tensors = [each.tensor for each in call.arguments]
    dtype = tensors[place].dtype
    tensors[place] = dense(
        dtype, np.where(mask, bits_of(np.array(value), dtype), tensors[place].values())
    )
    return call.with_tensors(tensors)


def is_ignored(problem: Problem, call: Call, place: int, mask: Numbers) -> bool:
    """No result changes, whether they are NaN, huge or hugely negative."""
    before = results_of(problem, call)
    for value in (np.nan, 1e30, -1e30):
        after = results_of(problem, filled(call, place, mask, value))
        if not all(np.array_equal(before[key], after.get(key, np.nan)) for key in before):
            return False
    return True


def with_ignored_nan(problem: Problem, call: Call) -> Call:
    for place, each in enumerate(call.arguments):
        is_asked = IGNORED in call.trial.values.get(each.name, ()) and each.can_vary
        if (
            not is_asked
            or DTYPES[each.tensor.dtype].is_complex
            or call.trial.layouts.get(each.name) in OVERLAPPING
        ):
            continue
        try:
            masks = [
                mask
                for mask in candidates(problem, call, place)
                if mask.any() and is_ignored(problem, call, place, mask)
            ]
        except Exception:
            # What the reference refuses is not proved.
            continue
        if masks:
            call = filled(call, place, masks[0], np.nan)
    return call
