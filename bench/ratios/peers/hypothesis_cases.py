"""Prints how many one-step cases Hypothesis can check in a CPU second, imports not counted."""

import time

import hypothesis
import numpy as np
import torch
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import floats, sampled_from
from numpy.typing import NDArray

TRUTHS = {name: getattr(np, name) for name in ("exp", "tanh", "sin", "abs", "sum", "negative")}
agreements: list[bool] = []


def check(name: str, values: NDArray[np.float32]) -> None:
    answer = getattr(torch, name)(torch.from_numpy(values))
    agreements.append(np.allclose(answer.numpy(), TRUTHS[name](values.astype(float))))


shapes = array_shapes(min_dims=0, max_dims=4, max_side=4)
search = hypothesis.given(
    sampled_from(list(TRUTHS)), arrays(np.float32, shapes, elements=floats(-10, 10, width=32))
)(check)
only_generating = hypothesis.settings(
    phases=[hypothesis.Phase.generate],
    max_examples=3000,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)

torch.set_num_threads(1)
began = time.process_time()
only_generating(search)()
print(len(agreements) / (time.process_time() - began))
