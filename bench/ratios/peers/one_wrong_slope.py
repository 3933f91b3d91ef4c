"""A tanh whose gradient is wrong in one element. As a script it runs PyTorch's checker."""

from typing import Any

import torch


class Tanh(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: torch.Tensor) -> torch.Tensor:
        y = x.tanh()
        context.save_for_backward(y)
        return y

    @staticmethod
    def backward(context: Any, cotangent: torch.Tensor) -> torch.Tensor:
        (y,) = context.saved_tensors
        gradient = cotangent * (1 - y * y)
        gradient[6173] *= 1.1
        return gradient


def layer(x: torch.Tensor) -> torch.Tensor:
    return Tanh.apply(x)


def inputs() -> tuple[torch.Tensor]:
    return (torch.linspace(-2, 2, 10_000, dtype=torch.float64, requires_grad=True),)


if __name__ == "__main__" and torch.autograd.gradcheck(layer, inputs(), raise_exception=False):
    raise SystemExit("PyTorch's checker missed the wrong element")
