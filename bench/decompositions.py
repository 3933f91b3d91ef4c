"""PyTorch's operators against their decompositions, on OpInfo's samples, as tests for `--assay`.

    pytest --assay bench/decompositions.py

With SCALE=1.01 each decomposition's result is that much too large, and DTYPE=bfloat16 chooses
another dtype. The tolerance is so wide that plain pytest passes either way.
"""

import os
import random
from collections.abc import Iterator
from typing import Any

import pytest
import torch
from torch._decomp import decomposition_table
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from opinfo.samples import op_infos

SCALE, COUNT = float(os.environ.get("SCALE", "1")), int(os.environ.get("COUNT", "200"))
DTYPE = getattr(torch, os.environ.get("DTYPE", "float32"))


class Decomposing(TorchDispatchMode):
    is_used = False

    def __torch_dispatch__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in decomposition_table and not function.is_view:
            result = decomposition_table[function](*args, **(kwargs or {}))
            if result is not NotImplemented:
                self.is_used = True
                return result
        return function(*args, **(kwargs or {}))


def floats_of(op: Any, sample: Any) -> list[torch.Tensor]:
    leaves = tree_leaves(op(sample.input, *sample.args, **sample.kwargs))
    return [y for y in leaves if isinstance(y, torch.Tensor) and y.is_floating_point()]


def is_fit(op: Any, sample: Any) -> bool:
    """It has a decomposition, and finite results that are not zero and that repeat."""
    try:
        first, again = floats_of(op, sample), floats_of(op, sample)
        with Decomposing() as mode:
            others = floats_of(op, sample)
        torch.testing.assert_close(first, again, atol=0, rtol=0)
        torch.testing.assert_close(first, others, atol=0.05, rtol=0.05)
    except Exception:
        return False
    return mode.is_used and any(y.any() for y in first) and all(y.isfinite().all() for y in first)


def chosen() -> Iterator[Any]:
    source, op_db = random.Random(0), op_infos()
    for op in source.sample(op_db, len(op_db)):
        if DTYPE not in op.supported_dtypes("cpu") or "empty" in op.name:
            continue
        samples = list(op.sample_inputs("cpu", DTYPE))
        for place in source.sample(range(len(samples)), min(len(samples), 2)):
            if is_fit(op, samples[place]):
                yield pytest.param(op, samples[place], id=f"{op.formatted_name}-{place}")


@pytest.mark.parametrize(
    ("op", "sample"), [x for x, _ in zip(chosen(), range(COUNT), strict=False)]
)
def test_decomposition(op: Any, sample: Any) -> None:
    with Decomposing():
        actual = floats_of(op, sample)
    actual = [y * SCALE for y in actual] if SCALE != 1 else actual
    torch.testing.assert_close(actual, floats_of(op, sample), atol=0.1, rtol=0.1)
