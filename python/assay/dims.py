"""Whether a user's kernel gets `dim=0`, as a case shows it, or `dim=(0,)`.

These parameters take a list of axes. A kernel may be written for either form, and the other one
would be a false alarm, so it is tried once on a small tensor.
"""

import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from assay.dtypes import DTYPES, Numbers
from assay.library import Library
from assay.wire import Tensor

REDUCTIONS = "sum mean nansum nanmean amax amin any all var std vector_norm logsumexp"
PARAMETERS = dict.fromkeys([*REDUCTIONS.split(), "squeeze"], "dim")
PARAMETERS |= dict.fromkeys(["flip", "roll", "permute"], "dims")
SHAPES = {"squeeze": (1, 1, 2), "permute": (2,)}
DEFAULTS = {"dtype": None, "correction": 1, "ord": 2}
RAISES, RUNS, IS_RIGHT = range(3)


def is_right(op: str, x: Numbers, y: Numbers, axis: int, keepdim: bool) -> bool:
    """Enough to tell which axis the kernel took."""
    if PARAMETERS[op] == "dim":
        return y.shape == x.shape[:axis] + (1,) * keepdim + x.shape[axis + 1 :]
    return np.array_equal(y, {"flip": np.flip(x, axis), "roll": np.roll(x, 1, axis)}.get(op, x))


def takes_a_bare_dim(
    op: str, kernel: Callable[..., Any], taken: Collection[str] | None, library: Library, dtype: str
) -> bool:
    """`taken` are the keywords that the kernel names, and None means all."""
    shape = SHAPES.get(op, (2, 3, 4))
    x = np.arange(1, math.prod(shape) + 1).reshape(shape).astype(DTYPES[dtype].carrier)

    def score(axis: int, keepdim: bool, dim: int | tuple[int]) -> int:
        options: dict[str, Any] = {PARAMETERS[op]: dim}
        required = [options.popitem()[1]] if op in ("logsumexp", "flip", "permute") else []
        if op in REDUCTIONS.split():
            options["keepdim"] = keepdim
            options |= {name: DEFAULTS[name] for name in DEFAULTS.keys() & set(taken or ())}
        named = {name: each for name, each in options.items() if taken is None or name in taken}
        try:
            array = library.decode(Tensor.of(dtype, x))
            y = kernel(array, *[(1,)] * (op == "roll"), *required, **named)
            values = library.encode(y[0] if isinstance(y, tuple | list) else y).values()
        except Exception:
            return RAISES
        return IS_RIGHT if is_right(op, x, values, axis, keepdim) else RUNS

    keeps = op in REDUCTIONS.split() and (taken is None or "keepdim" in taken)
    trials = [(axis, keep) for axis in range(min(2, x.ndim)) for keep in (False, True)[: 1 + keeps]]
    bare = sum(score(axis, keep, axis) for axis, keep in trials)
    return bare == IS_RIGHT * len(trials) or bare > sum(
        score(axis, keep, (axis,)) for axis, keep in trials
    )
