"""Whether a user's kernel gets `dim=0`, as a case shows it, or `dim=(0,)`.

These parameters take a list of axes. A kernel may be written for either form, and the other one
would be a false alarm, so it is tried once on a small tensor.
"""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from assay.dtypes import DTYPES, Numbers
from assay.library import Library
from assay.wire import Tensor

REDUCTIONS = "sum mean nansum nanmean amax amin any all var std vector_norm logsumexp"
PARAMETERS = dict.fromkeys([*REDUCTIONS.split(), "squeeze"], "dim")
PARAMETERS |= dict.fromkeys(["flip", "roll", "permute"], "dims")
DEFAULTS = {"dtype": None, "correction": 1, "ord": 2}
RAISES, RUNS, IS_RIGHT = range(3)


def is_right(op: str, x: Numbers, y: Numbers, axis: int, keepdim: bool, shift: int) -> bool:
    """Enough to tell which axis the kernel took."""
    if PARAMETERS[op] == "dim":
        return y.shape == x.shape[:axis] + (1,) * keepdim + x.shape[axis + 1 :]
    return np.array_equal(y, {"flip": np.flip(x, axis), "roll": np.roll(x, shift, axis)}.get(op, x))


def with_lists(op: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """A restriction may name an axis as a case shows it, and the protocol has only lists."""
    allowed = options.get(name := PARAMETERS.get(op, ""), "any")
    if allowed == "any":
        return dict(options)
    return {**options, name: [[each] if isinstance(each, int) else each for each in allowed]}


def trial_shape(op: str, axes: list[int], restriction: Mapping[str, Any]) -> tuple[int, ...]:
    """Each of the axes can be told from the others."""
    rank = max(3, restriction.get("min_rank", 0), *(max(axis + 1, -axis) for axis in axes))
    rank = 1 if op == "permute" else min(rank, restriction.get("max_rank", rank))
    if op == "squeeze":
        return tuple(1 if {axis, axis - rank} & {0, 1, *axes} else 2 for axis in range(rank))
    return tuple(range(2, 2 + rank))


def takes_a_bare_dim(
    op: str,
    kernel: Callable[..., Any],
    keywords: Collection[str],
    restriction: Mapping[str, Any],
    library: Library,
) -> bool:
    """`keywords` are the options that the kernel gets. No trial leaves its `restriction`."""

    def allowed(name: str, usual: list[Any]) -> list[Any]:
        listed = restriction.get("options", {}).get(name, "any")
        return usual if listed == "any" else list(listed)

    name = PARAMETERS[op]
    axes = [each[0] for each in allowed(name, [[0], [1]]) if each and len(each) == 1]
    shape = trial_shape(op, axes, restriction)
    dtype = "f32" if "f32" in restriction["dtypes"] else restriction["dtypes"][0]
    x = np.arange(1, math.prod(shape) + 1).reshape(shape).astype(DTYPES[dtype].carrier)
    others = {key: allowed(key, [DEFAULTS[key]])[0] for key in DEFAULTS if key in keywords}
    shifts = tuple(allowed("shifts", [[1]])[0])

    def score(axis: int, keepdim: bool, dim: int | tuple[int]) -> int:
        options = {name: dim, "keepdim": keepdim, **others}
        required = [shifts] if op == "roll" else [] if name in keywords else [dim]
        try:
            array = library.decode(Tensor.of(dtype, x.copy()))
            y = kernel(array, *required, **{key: options[key] for key in keywords})
            values = library.encode(y[0] if isinstance(y, tuple | list) else y).values()
        except Exception:
            return RAISES
        return IS_RIGHT if is_right(op, x, values, axis % x.ndim, keepdim, shifts[0]) else RUNS

    keeps = allowed("keepdim", [False, True]) if "keepdim" in keywords else [False]
    trials = [(axis, keep) for axis in axes if -x.ndim <= axis < x.ndim for keep in keeps]
    bare = sum(score(axis, keep, axis) for axis, keep in trials)
    return bare == IS_RIGHT * len(trials) or bare > sum(
        score(axis, keep, (axis,)) for axis, keep in trials
    )
