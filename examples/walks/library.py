"""A library of three operators. docs/walks/library.md finds its two bugs."""

import numpy as np
from numpy.typing import NDArray

import assay

Floats = NDArray[np.float32]


def softmax(x: Floats, dim: int) -> Floats:
    weights = np.exp(x - x.max(axis=dim, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def log1p(x: Floats) -> Floats:
    return np.log(1 + x)


backend = assay.Backend(
    {"softmax": softmax, "log1p": log1p, "tanh": np.tanh},
    name="mine",
    version="1.0",
    restrictions={"*": {"empty": False}},
)
