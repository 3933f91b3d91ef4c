"""Textbook formulas, and right kernels for them."""

from typing import Any

import torch
import torch.nn.functional as F
from subject import Inputs, against, widened, with_gradient
from torch import Tensor

EPSILON = 1e-5


def rows(n: int, d: int) -> Inputs:
    return {"x": torch.randn(n, d)}


def weighted(n: int, d: int) -> Inputs:
    return {"x": torch.randn(n, d), "w": 1 + torch.randn(d) / 4}


def factors(n: int, d: int) -> Inputs:
    return {"x": torch.randn(n, d), "w": torch.randn(8, d)}


def updates(n: int, d: int) -> Inputs:
    return {"x": torch.randn(n, d), "g": torch.randn(n, d)}


def centred(x: Tensor) -> Tensor:
    return x - x.mean(-1, keepdim=True)


def normalised(x: Tensor) -> Tensor:
    return x * (x.square().mean(-1, keepdim=True) + EPSILON).rsqrt()


def shifted(x: Tensor) -> Tensor:
    return x - x.amax(-1, keepdim=True)


def shares(x: Tensor) -> Tensor:
    return x / x.sum(-1, keepdim=True)


amax = widened(lambda x: x.amax(-1))
exp = widened(lambda x: x.exp())
gelu = widened(lambda x: x * (1 + torch.erf(x * 0.5**0.5)) / 2)
layer_norm = widened(lambda x, w: normalised(centred(x)) * w)
linear = widened(lambda x, w: x @ w.T)
log_softmax = widened(lambda x: shifted(x) - shifted(x).exp().sum(-1, keepdim=True).log())
rms_norm = widened(lambda x, w: normalised(x) * w)
silu = widened(lambda x: x * x.sigmoid())
softmax = widened(lambda x: shares(shifted(x).exp()))
total = widened(lambda x: x.sum(-1))


def silu_slope(x: Tensor) -> Tensor:
    return (x.sigmoid() * (1 + x * (-x).sigmoid())).detach()


def moments(x: Tensor) -> dict[str, Any]:
    return {"mean": x.mean(-1), "power": x.square().mean(-1), "count": x.shape[-1]}


def step(x: Tensor, g: Tensor) -> None:
    with torch.no_grad():
        x -= 0.01 * g


@against(amax, rows)
def amax_stock(x: Tensor) -> Tensor:
    return x.amax(-1)


@against(amax, rows)
def amax_first(x: Tensor) -> Tensor:
    return x.max(-1).values


@against(exp, rows)
def exp_stock(x: Tensor) -> Tensor:
    return x.exp()


@against(exp, rows)
def exp_own_backward(x: Tensor) -> Tensor:
    y = x.detach().exp()
    return with_gradient(x, y, lambda g: g * y)


@against(gelu, rows)
def gelu_stock(x: Tensor) -> Tensor:
    return F.gelu(x)


@against(layer_norm, weighted)
def layer_norm_stock(x: Tensor, w: Tensor) -> Tensor:
    """In f32, since the backward pass in bf16 is imprecise."""
    return F.layer_norm(x.float(), w.shape, w.float(), eps=EPSILON).to(x.dtype)


@against(linear, factors)
def linear_stock(x: Tensor, w: Tensor) -> Tensor:
    return F.linear(x, w)


@against(log_softmax, rows)
def log_softmax_stock(x: Tensor) -> Tensor:
    return x.log_softmax(-1)


@against(moments, rows)
def moments_stock(x: Tensor) -> dict[str, Any]:
    """With the keys in another order."""
    return {"count": x.shape[-1], "power": (x * x).mean(-1), "mean": x.sum(-1) / x.shape[-1]}


@against(rms_norm, weighted)
def rms_norm_stock(x: Tensor, w: Tensor) -> Tensor:
    return F.rms_norm(x, w.shape, w, EPSILON)


@against(silu, rows)
def silu_stock(x: Tensor) -> Tensor:
    return F.silu(x)


@against(silu, rows)
def silu_own_backward(x: Tensor) -> Tensor:
    return with_gradient(x, F.silu(x), lambda g: g * silu_slope(x))


@against(softmax, rows)
def softmax_stock(x: Tensor) -> Tensor:
    return x.softmax(-1)


@against(step, updates)
def step_stock(x: Tensor, g: Tensor) -> None:
    x.detach().add_(g.detach(), alpha=-0.01)


@against(total, rows)
def sum_stock(x: Tensor) -> Tensor:
    return x.sum(-1)


@against(total, rows)
def sum_in_blocks(x: Tensor) -> Tensor:
    return sum(block.sum(-1) for block in x.split(64, -1))
