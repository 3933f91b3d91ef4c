"""A softmax that works in blocks of 64 columns, as a GPU kernel does, and its plain twin.

BUG=1 makes it forget the columns after the last whole block.
"""

import os

import torch
from torch import Tensor

BLOCK = 64


def plain(x: Tensor) -> Tensor:
    return x.softmax(-1)


def blocked(x: Tensor) -> Tensor:
    weights = (x.float() - x.amax(-1, keepdim=True)).exp()
    blocks = weights.split(BLOCK, -1)
    if os.environ.get("BUG") and blocks[-1].shape[-1] < BLOCK:
        blocks = blocks[:-1] or blocks
    return (weights / sum(block.sum(-1, keepdim=True) for block in blocks)).to(x.dtype)


def make_inputs(n: int, d: int) -> Tensor:
    return torch.randn(n, d, dtype=torch.bfloat16)
