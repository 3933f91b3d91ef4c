"""For each entry of reference/allowances/samples.cpp, a right kernel that needs it.

The inputs have fixed sizes, and the values at which it does."""

import math

import numpy as np
import operators as op
import torch
import torch.nn.functional as F
from subject import Function, Inputs, against, truncated, widened, with_gradient
from torch import Tensor


def in_f64(function: Function) -> Function:
    """Such a reference has no errors of its own that would excuse the kernel's."""
    return widened(function, torch.float64)


def normal(*shape: int, scale: float = 1, offset: float = 0) -> Tensor:
    return torch.randn(shape) * scale + offset


def halves(inputs: Inputs) -> Inputs:
    return {name: x.bfloat16() for name, x in inputs.items()}


def cancelling(share: float) -> Inputs:
    """x·w + b is that share of its terms."""
    x, w = normal(256), normal(256)
    return {"x": x, "w": w, "b": x * w * (share - 1)}


@against(in_f64(lambda x, w, b: x * w + b), lambda *_: cancelling(1e-3))
def unfused_product(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
    return x * w + b


@against(in_f64(lambda x: x.exp()), lambda *_: {"x": normal(256, offset=60)})
def exp_by_exp2(x: Tensor) -> Tensor:
    return (x * math.log2(math.e)).exp2()


@against(widened(lambda x, w, b: x * w + b), lambda *_: halves(cancelling(0.04)))
def product_in_16_bits(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
    return x * w + b


def residual(x: Tensor, w: Tensor) -> tuple[Tensor, Tensor]:
    total = x.float() + w.float()
    return total.to(x.dtype), total.exp().to(x.dtype)


@against(residual, lambda *_: halves({"x": normal(256, offset=20), "w": normal(256)}))
def stored_residual(x: Tensor, w: Tensor) -> tuple[Tensor, Tensor]:
    return x + w, (x + w).exp()


@against(
    widened(lambda x, w: (x @ w.T * 0.3 + 1) * 2),
    lambda *_: halves({"x": normal(16, 64, offset=16), "w": op.centred(normal(16, 64))}),
)
def scaled_operand(x: Tensor, w: Tensor) -> Tensor:
    return (x @ (w * 0.3).T + 1) * 2


@against(op.linear, lambda *_: op.factors(32, 64))
def truncated_to_tf32(x: Tensor, w: Tensor) -> Tensor:
    return truncated(x, 11) @ truncated(w, 11).T


def in_int8(x: Tensor) -> Tensor:
    step = x.abs().max() / 127
    return (x / step).round() * step


@against(op.linear, lambda *_: op.factors(32, 64))
def int8_by_tensor(x: Tensor, w: Tensor) -> Tensor:
    return in_int8(x) @ in_int8(w).T


def in_e2m1(x: Tensor) -> Tensor:
    """The scale is a power of two, so the largest element may be clipped."""
    scale = (x.abs().amax(-1, keepdim=True).log2().floor() - 2).exp2()
    levels = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    nearest = ((x / scale).abs()[..., None] - levels).abs().argmin(-1)
    return levels[nearest] * x.sign() * scale


@against(op.linear, lambda *_: op.factors(32, 64))
def e2m1_by_row(x: Tensor, w: Tensor) -> Tensor:
    return in_e2m1(x) @ in_e2m1(w).T


@against(in_f64(lambda x: F.gelu(x)), lambda *_: {"x": normal(256, scale=0.1, offset=-3.5)})
def gelu_by_erf(x: Tensor) -> Tensor:
    return x * (1 + torch.erf(x * 0.5**0.5)) / 2


@against(op.total, lambda *_: {"x": normal(1, 1 << 16)})
def sequential_sum(x: Tensor) -> Tensor:
    return torch.from_numpy(x.numpy().cumsum(-1)[:, -1].copy())


@against(
    lambda x: F.layer_norm(x, x.shape[-1:]), lambda *_: halves({"x": normal(16, 64, offset=40)})
)
def norm_in_16_bits(x: Tensor) -> Tensor:
    return op.normalised(op.centred(x))


@against(lambda x: x.softmax(-1), lambda *_: {"x": normal(64, 2) + torch.tensor([1000, 1008])})
def softmax_by_logsumexp(x: Tensor) -> Tensor:
    return (x - x.logsumexp(-1, keepdim=True)).exp()


@against(lambda x: x.log_softmax(-1), lambda *_: halves({"x": normal(4, 4096, scale=0.1)}))
def softmax_with_live_maximum(x: Tensor) -> Tensor:
    return op.shifted(x).log_softmax(-1)


def log_of_sum(x: Tensor) -> Tensor:
    top = x.detach().amax(-1, keepdim=True)
    return (x - top).exp().sum(-1, keepdim=True).log() + top


@against(widened(log_of_sum), lambda *_: halves({"x": normal(16, 64, offset=20)}))
def slope_from_logarithms(x: Tensor) -> Tensor:
    y = log_of_sum(x.detach().float()).to(x.dtype)
    return with_gradient(x, y, lambda g: g * (x.detach() - y).exp())


def keys_and_values() -> tuple[Tensor, Tensor]:
    """Their rows have much in common, as those of a deep layer have."""
    noise = torch.randn(4096, 16, generator=torch.Generator().manual_seed(0))
    return (4 + noise).bfloat16(), (4 + noise.flip(1)).bfloat16()


def attend(x: Tensor) -> Tensor:
    keys, values = keys_and_values()
    return (x @ keys.to(x.dtype).T).softmax(-1) @ values.to(x.dtype)


@against(widened(attend), lambda *_: halves({"x": normal(8, 16, scale=0.02)}))
def attention_from_its_output(x: Tensor) -> Tensor:
    keys, values = (each.float() for each in keys_and_values())
    shares = (x.detach().float() @ keys.T).softmax(-1)
    y = (shares @ values).to(x.dtype)

    def backward(g: Tensor) -> Tensor:
        sums = (g.float() * y).sum(-1, keepdim=True)
        return (shares * (g.float() @ values.T - sums) @ keys).to(x.dtype)

    return with_gradient(x, y, backward)


def confident(*_: int) -> Inputs:
    return halves({"x": normal(64, 8) + 6 * (torch.arange(8) == 0)})


@against(widened(lambda x: -x.log_softmax(-1)[:, 0]), confident)
def loss_from_stored_sum(x: Tensor) -> Tensor:
    total = (x.float() - x[:, :1]).exp().sum(-1)
    return total.to(x.dtype).log()


@against(widened(lambda x: 1 / (1 + (-x).exp())), lambda *_: halves({"x": normal(256, offset=3)}))
def slope_from_sigmoid(x: Tensor) -> Tensor:
    y = x.detach().sigmoid()
    return with_gradient(x, y, lambda g: g * y * (1 - y))


@against(
    lambda x, w: torch.sub(*(w + x).chunk(2, -1)),
    lambda *_: halves({"x": normal(16, 1), "w": normal(16, 74)}),
)
def partial_sums_in_16_bits(x: Tensor, w: Tensor) -> Tensor:
    """The gradient of x is 0, and is summed block by block."""
    return torch.sub(*torch.cat([block + x for block in w.split(16, -1)], -1).chunk(2, -1))


@against(lambda x: (-x.cumsum(-1)).exp(), lambda *_: {"x": normal(4, 32, scale=0.1, offset=1)})
def suffix_from_total(x: Tensor) -> Tensor:
    y = (-x.detach().cumsum(-1)).exp()
    return with_gradient(x, y, lambda g: (g * y).cumsum(-1) - g * y - (g * y).sum(-1, True))


def gated(x: Tensor, w: Tensor) -> Tensor:
    """Each step adds the one before it, decayed by its gate x."""
    return w + (-x).exp() * F.pad(w, (0, 0, 1, -1))


@against(gated, lambda *_: {"x": normal(4096, 1, scale=0.01, offset=0.1), "w": normal(4096, 4)})
def gate_from_running_sum(x: Tensor, w: Tensor) -> Tensor:
    y = gated(x.detach(), w)

    def backward(g: Tensor) -> Tensor:
        slopes = g + F.pad(g * (-x).exp(), (0, 0, -1, 1))
        return (w * slopes - g * y).detach().sum(-1, True).flip(0).cumsum(0).flip(0)

    return y + with_gradient(x, torch.zeros_like(y), backward)


def few_opposed(*_: int) -> Inputs:
    w, b = normal(256, offset=4), normal(256, offset=4)
    b[:8] = -0.99 * w[:8]
    return {"x": normal(256), "w": w, "b": b}


@against(lambda x, w, b: x * (w + b), few_opposed)
def distributed_product(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
    return x * w + x * b


@against(widened(lambda x: x * 0.2509), lambda *_: halves({"x": normal(4096)}))
def factor_in_16_bits(x: Tensor) -> Tensor:
    return x * torch.tensor(0.2509, dtype=x.dtype)


def unseen_log(x: Tensor) -> Tensor:
    """In NumPy, whose operators are not recorded."""
    return torch.from_numpy(np.log(1 + x.numpy()))


@against(unseen_log, lambda *_: {"x": normal(256, scale=1e-3)})
def log_of_one_plus(x: Tensor) -> Tensor:
    return (1 + x).log()


@against(
    in_f64(lambda x, w: (x * x + w * w).sqrt()),
    lambda *_: {"x": torch.cat([normal(255), torch.tensor([1e20])]), "w": normal(256)},
)
def hypot_by_squares(x: Tensor, w: Tensor) -> Tensor:
    return (x * x + w * w).sqrt()


@against(
    in_f64(lambda x: x.exp().floor()),
    lambda *_: {"x": torch.cat([normal(255), torch.tensor([-7 * 2.0**-24])])},
)
def floor_of_high_exp(x: Tensor) -> Tensor:
    """Its exp is 4 ulps high."""
    return (x.exp() * (1 + 2.0**-21)).floor()


@against(op.amax, lambda *_: {"x": normal(16, 16).round()})
def first_maximum(x: Tensor) -> Tensor:
    return x.max(-1).values
