"""A green test of a wrong kernel. docs/pytest.md finds its bug."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def fused(x: Tensor) -> Tensor:
    """NumPy stands in for CUDA or Triton."""
    rows = x.numpy()
    variance = rows.var(-1, ddof=1, keepdims=True)
    return torch.from_numpy((rows - rows.mean(-1, keepdims=True)) / np.sqrt(variance + 1e-5))


def plain(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def test_layer_norm():
    torch.manual_seed(0)
    x = torch.randn(8, 512)
    torch.testing.assert_close(fused(x), plain(x), atol=1e-2, rtol=1e-2)
