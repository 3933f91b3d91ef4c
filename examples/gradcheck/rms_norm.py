"""A fused bf16 RMSNorm with a residual, written as a kernel would be: f32 inside, rounded once."""

from typing import Any

import torch
from torch import Tensor


def plain(
    x: Tensor, residual: Tensor, weight: Tensor, *, eps: float = 1e-6, bug: str = ""
) -> tuple[Tensor, Tensor]:
    total = x + residual
    return total * torch.rsqrt(total.square().mean(-1, keepdim=True) + eps) * weight, total


def row_means(values: Tensor, bug: str) -> Tensor:
    if bug != "bf16 accumulator":
        return values.mean(-1, keepdim=True)
    running = torch.zeros_like(values[:, :1], dtype=torch.bfloat16)
    for column in values.split(1, dim=-1):
        running = (running + column).bfloat16()
    return running.float() / values.shape[-1]


class FusedRmsNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, residual: Tensor, weight: Tensor, eps: float, bug: str
    ) -> tuple[Tensor, Tensor]:
        total = x.float() + residual.float()
        scale = torch.rsqrt(row_means(total.square(), bug) + (0 if bug == "ignored eps" else eps))
        ctx.save_for_backward(total, scale, weight)
        ctx.bug = bug
        return (total * scale * weight.float()).to(x.dtype), total.to(x.dtype)

    @staticmethod
    def backward(ctx: Any, *cotangents: Tensor) -> tuple[Tensor | None, ...]:
        total, scale, weight = ctx.saved_tensors
        d_normed, d_total = (each.float() for each in cotangents)
        unit, weighted = total * scale, d_normed * weight.float()
        projection = unit * (weighted * unit).mean(-1, keepdim=True)
        d_input = (
            scale * (weighted - (0 if ctx.bug == "dropped projection" else projection)) + d_total
        )
        d_input = (d_input * (1.02 if ctx.bug == "2% scale error" else 1)).to(weight.dtype)
        return d_input, d_input, (d_normed * unit).sum(0).to(weight.dtype), None, None


def fused(x: Tensor, residual: Tensor, weight: Tensor, *, eps: float = 1e-6, bug: str = "") -> Any:
    return FusedRmsNorm.apply(x, residual, weight, eps, bug)
