"""Adds a bias to each row. Its values are right, and one of its masks is wrong."""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@triton.jit
def add_to_row(X, BIAS, Y, d, BLOCK: tl.constexpr):
    start, column = tl.program_id(0).to(tl.int64) * d, tl.arange(0, BLOCK)
    x = tl.load(X + start + column, mask=column < d)
    bias = tl.load(BIAS + column, mask=column <= d)
    tl.store(Y + start + column, x + bias, mask=column < d)


def fused(x, bias):
    (n, d), y = x.shape, x.new_empty(x.shape)
    add_to_row[(n,)](x.contiguous(), bias.contiguous(), y, d, triton.next_power_of_2(d))
    return y


def plain(x, bias):
    return x + bias


def make_inputs(n=4, d=100):
    return torch.randn(n, d, device=DEVICE), torch.randn(d, device=DEVICE)
