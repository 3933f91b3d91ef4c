"""Kernels with one fault each. score.cpp gives their kinds."""

from typing import Any

import operators as op
import torch
import torch.nn.functional as F
from subject import against, truncated, with_gradient
from torch import Tensor

transposes: dict[tuple[int, torch.Size], Tensor] = {}
buffers: dict[torch.Size, Tensor] = {}
noise = torch.Generator().manual_seed(0)


def as_if_dense(x: Tensor) -> Tensor:
    """Where the storage is long enough, so that it raises nothing."""
    fits = (x.storage_offset() + x.numel()) * x.element_size() <= x.untyped_storage().nbytes()
    return x.as_strided(x.shape, (x.shape[1], 1)) if fits else x


@against(op.total, op.rows)
def sum_drops_tail(x: Tensor) -> Tensor:
    d = x.shape[-1]
    return x[:, : d if d < 128 else d - d % 128].sum(-1)


@against(op.softmax, op.rows)
def softmax_pads_with_zeros(x: Tensor) -> Tensor:
    return F.pad(x, (0, x.shape[-1] % 8 == 7)).softmax(-1)[:, : x.shape[-1]]


@against(op.silu, op.rows)
def silu_ignores_strides(x: Tensor) -> Tensor:
    return with_gradient(x, F.silu(as_if_dense(x)), lambda g: g * op.silu_slope(x))


@against(op.silu, op.rows)
def silu_dense_cotangent(x: Tensor) -> Tensor:
    return with_gradient(x, F.silu(x), lambda g: as_if_dense(g) * op.silu_slope(x))


@against(op.rms_norm, op.weighted)
def rms_norm_epsilon_outside(x: Tensor, w: Tensor) -> Tensor:
    return x / (x.norm(dim=-1, keepdim=True) / len(w) ** 0.5 + op.EPSILON) * w


@against(op.layer_norm, op.weighted)
def layer_norm_unbiased(x: Tensor, w: Tensor) -> Tensor:
    variance = op.centred(x).square().sum(-1, keepdim=True) / max(len(w) - 1, 1)
    return op.centred(x) * (variance + op.EPSILON).rsqrt() * w


@against(op.gelu, op.rows)
def gelu_by_tanh(x: Tensor) -> Tensor:
    return F.gelu(x, approximate="tanh")


@against(op.softmax, op.rows)
def softmax_unshifted(x: Tensor) -> Tensor:
    return op.shares(x.exp())


@against(op.total, op.rows)
def sum_narrow_accumulator(x: Tensor) -> Tensor:
    return sum(x.unbind(-1))


@against(op.layer_norm, op.weighted)
def layer_norm_one_pass(x: Tensor, w: Tensor) -> Tensor:
    variance = x.square().mean(-1, keepdim=True) - x.mean(-1, keepdim=True).square()
    return op.centred(x) * (variance.clamp(min=0) + op.EPSILON).rsqrt() * w


@against(op.linear, op.factors)
def linear_undeclared_tf32(x: Tensor, w: Tensor) -> Tensor:
    return truncated(x, 11) @ truncated(w, 11).T


@against(op.silu, op.rows)
def silu_truncates(x: Tensor) -> Tensor:
    return truncated(F.silu(x.float()), 8).to(x.dtype)


@against(op.rms_norm, op.weighted)
def rms_norm_backward_lacks_weight(x: Tensor, w: Tensor) -> Tensor:
    y = op.normalised(x)
    return y.detach() * w + (y - y.detach())


@against(op.layer_norm, op.weighted)
def layer_norm_detached_mean(x: Tensor, w: Tensor) -> Tensor:
    return op.normalised(x - x.mean(-1, keepdim=True).detach()) * w


@against(op.linear, op.factors)
def linear_stale_cache(x: Tensor, w: Tensor) -> Tensor:
    kept = transposes.setdefault((w.data_ptr(), w.shape), w.detach().T.clone())
    return x @ (kept + (w - w.detach()).T)


@against(op.silu, op.rows)
def silu_shared_buffer(x: Tensor) -> Tensor:
    slope = buffers.setdefault(x.shape, torch.empty(x.shape)).copy_(op.silu_slope(x))
    return with_gradient(x, F.silu(x), lambda g: g * slope)


@against(op.silu, op.rows)
def silu_noisy(x: Tensor) -> Tensor:
    """In one call of ten."""
    return F.silu(x) * (1 + 1e-4 * (torch.rand((), generator=noise) < 0.1))


@against(op.total, op.rows)
def sum_raises_on_odd_rows(x: Tensor) -> Tensor:
    return x.reshape(-1, 2, x.shape[-1]).sum(-1).flatten()


@against(op.silu, op.rows)
def silu_backward_raises(x: Tensor) -> Tensor:
    """A view needs a dense cotangent."""
    return with_gradient(x, F.silu(x), lambda g: g.view(-1).view(x.shape) * op.silu_slope(x))


@against(op.step, op.updates)
def step_does_nothing(x: Tensor, g: Tensor) -> None:
    x.detach().add(g.detach(), alpha=-0.01)


@against(op.silu, op.rows)
def silu_overwrites_input(x: Tensor) -> Tensor:
    """Where no gradient is asked for."""
    return F.silu(x, inplace=not x.requires_grad and x.is_contiguous())


@against(op.moments, op.rows)
def moments_swaps_keys(x: Tensor) -> dict[str, Any]:
    return dict(zip(("power", "mean", "count"), op.moments(x).values(), strict=True))


@against(op.moments, op.rows)
def moments_wrong_count(x: Tensor) -> dict[str, Any]:
    return op.moments(x) | {"count": x.shape[-1] % 256}


@against(op.amax, op.rows)
def amax_full_gradient_at_ties(x: Tensor) -> Tensor:
    return with_gradient(x, x.amax(-1), lambda g: g[:, None] * (op.shifted(x) == 0))


@against(op.exp, op.rows)
def exp_overflows_to_zero(x: Tensor) -> Tensor:
    y = x.detach().exp()
    return with_gradient(x, y.nan_to_num(posinf=0.0), lambda g: g * y)


@against(op.exp, op.rows)
def exp_flushes_small(x: Tensor) -> Tensor:
    """Beside a huge element."""
    y = x.detach().exp()
    is_small = (y < 1e-9 * y.nan_to_num(posinf=0.0).max()) & (y > 1e-3)
    return with_gradient(x, y.masked_fill(is_small, 0), lambda g: g * y)
