"""Rows scaled to length 1, with their own backward pass. docs/walks/gradient.md finds its bug."""

from typing import Any

import torch
from torch import Tensor


class Unit(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        length = (x.square().sum(-1, keepdim=True) + 0.01).sqrt()
        ctx.save_for_backward(x / length, length)
        return x / length

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Tensor:
        y, length = ctx.saved_tensors
        return (g - y * (g * y).mean(-1, keepdim=True)) / length


def unit(x: Tensor) -> Any:
    return Unit.apply(x)
