"""PyTorch's OpInfo entries and their samples."""

import sys
import types
import unittest
from collections.abc import Iterator
from typing import Any

import torch


def op_infos() -> list[Any]:
    """PyTorch's test base class needs `expecttest`, which no sample does."""
    stand_in = types.ModuleType("expecttest")
    vars(stand_in)["TestCase"] = unittest.TestCase
    sys.modules.setdefault("expecttest", stand_in)
    from torch.testing._internal.common_methods_invocations import op_db

    return list(op_db)


def samples_of(
    info: Any, dtype: torch.dtype, most: int, requires_grad: bool = False
) -> Iterator[Any]:
    """Spread evenly over all that the entry has."""
    if dtype not in info.supported_dtypes("cpu"):
        return
    torch.manual_seed(0)
    every = list(info.sample_inputs("cpu", dtype, requires_grad))
    yield from every[:: max(1, -(-len(every) // most))]
