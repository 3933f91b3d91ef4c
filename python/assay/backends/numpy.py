from typing import Any

import numpy as np

from assay.backends.bridge import Bridge
from assay.backends.numpy_like import assemble
from assay.backends.transforms import FACTORISATIONS, FOURIER
from assay.libraries.numpy import Adapter
from assay.library import Array


def update(x: Array, index: tuple[Any, ...], values: Array, how: str) -> Array:
    copy = np.array(x)
    if how == "set":
        copy[index] = values
    else:
        getattr(np, how).at(copy, index, values)
    return copy


def argsort(x: Array, axis: int) -> Array:
    return np.argsort(x, axis=axis, kind="stable")


def contiguous(x: Array) -> Array:
    return np.asarray(x, order="C")


def logcumsumexp(x: Array, axis: int) -> Array:
    return np.logaddexp.accumulate(x, axis=axis)


functions = {
    **vars(np),
    "argsort": argsort,
    "complex": None,
    "contiguous": contiguous,
    "logcumsumexp": logcumsumexp,
    "sliding_window_view": np.lib.stride_tricks.sliding_window_view,
    **{
        name: getattr(np.linalg, name)
        for name in ("det", "inv", "solve", "cholesky", *FACTORISATIONS)
    },
    **{name: getattr(np.fft, name) for name in FOURIER},
    "update": update,
    "vector_norm": getattr(np.linalg, "vector_norm", None),
}

backend = assemble(
    Bridge(Adapter(), functions, numpy_promotion=True),
    modes=["value"],
    # NumPy's manual says that a sum works in the dtype of its result.
    conventions={"accumulates_in_16_bits": True},
    restrictions={},
)
