"""Three NumPy kernels under assay. With BUG=1, softmax sums along the wrong axis."""

import os

import numpy as np
from numpy.typing import NDArray

import assay

Floats = NDArray[np.float32]


def softmax(x: Floats, dim: int) -> Floats:
    weights = np.exp(x - x.max(axis=dim, keepdims=True))
    axis = -1 if os.environ.get("BUG") else dim  # The marked bug.
    return np.asarray(weights / weights.sum(axis=axis, keepdims=True))


backend = assay.Backend(
    {"softmax": softmax, "add": np.add, "tanh": np.tanh},
    name="kernels",
    restrictions={"softmax": {"empty": False}},
)
