"""A softmax that reads each row once, in blocks. docs/walks/kernel.md finds its bug."""

import torch
from torch import Tensor


def plain(x: Tensor) -> Tensor:
    return x.softmax(-1)


def online(x: Tensor) -> Tensor:
    # A first block of -inf must not give -inf - -inf.
    peak, total = torch.full((len(x), 1), torch.finfo(x.dtype).min), torch.zeros(len(x), 1)
    for block in x.split(64, -1):
        new_peak = torch.maximum(peak, block.detach().amax(-1, keepdim=True))
        total = total + (block - new_peak).exp().sum(-1, keepdim=True)
        peak = new_peak
    return (x - peak).exp() / total


def make_inputs(n: int, d: int) -> Tensor:
    return torch.randn(n, d)
