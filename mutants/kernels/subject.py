"""A kernel, with its reference and its inputs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

Function = Callable[..., Any]
Inputs = dict[str, Tensor]


class Subject(NamedTuple):
    kernel: Function
    reference: Function
    # It takes the sizes n and d.
    inputs: Callable[[int, int], Inputs]


SUBJECTS: dict[str, Subject] = {}


def against(
    reference: Function, inputs: Callable[[int, int], Inputs]
) -> Callable[[Function], Function]:
    """Makes the function a subject, by its name."""

    def add(kernel: Function) -> Function:
        SUBJECTS[kernel.__name__] = Subject(kernel, reference, inputs)
        return kernel

    return add


def widened(function: Function, dtype: torch.dtype = torch.float32) -> Function:
    """It works in that dtype, and rounds once."""
    return lambda **given: function(**{name: x.to(dtype) for name, x in given.items()}).to(
        given["x"].dtype
    )


def with_gradient(x: Tensor, y: Tensor, backward: Callable[[Tensor], Tensor]) -> Tensor:
    """y, whose cotangent goes to x through `backward`."""

    class Given(torch.autograd.Function):
        @staticmethod
        def forward(_: Any, x: Tensor) -> Tensor:
            return y.detach().clone()

        @staticmethod
        def backward(_: Any, cotangent: Tensor) -> Tensor:
            return backward(cotangent)

    return Given.apply(x)


def truncated(x: Tensor, digits: int) -> Tensor:
    """An f32 with only its first digits. The gradient passes as it is."""
    bits = x.detach().contiguous().view(torch.int32) & -(1 << (24 - digits))
    return with_gradient(x, bits.view(torch.float32), lambda cotangent: cotangent)
