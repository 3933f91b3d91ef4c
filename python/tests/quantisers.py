"""Quantised kernels, right and wrong. A script imports them, so they need no assay."""

import torch

FP4 = [0, 0.5, 1, 1.5, 2, 3, 4, 6]


def peak_of(x):
    return x.abs().amax(-1, keepdim=True).clamp(min=1e-10)


def blocks_of(x):
    return x.float().reshape(len(x), -1, 32)


def int8_rows(x, fault=None):
    """With no fault it is the reference, and with "" a right kernel."""
    x = x.float()
    peak = peak_of(x)
    scale = peak / (128 if fault == "scale" else 127)
    y = x / scale if fault is None else x * ((126 if fault == "limit" else 127) / peak)
    q = y if fault == "truncation" else y.round()
    return q.to(torch.int8), scale


def fp8_blocks(x, fault=None, dtype=torch.float8_e4m3fn):
    x, top = blocks_of(x), torch.finfo(dtype).max
    peak = peak_of(x)
    y = x / (peak / top) if fault is None else x * (top * (0.9 if fault == "limit" else 1) / peak)
    if fault == "truncation":
        y = (y.view(torch.int32) & -(1 << 20)).view(torch.float32)
    return y.to(dtype), peak / top * (1.05 if fault == "scale" else 1)


def static_fnuz(x, fault=None):
    y = x.float() / 0.013 if fault is None else x.float() * (1 / 0.013)
    return (y if fault == "no clamp" else y.clamp(-240, 240)).to(torch.float8_e4m3fnuz)


def mxfp4(x, fault=None):
    x = blocks_of(x)
    exponent = peak_of(x).log2().floor() if fault is None else torch.frexp(peak_of(x))[1] - 1.0
    exponent = exponent.where(peak_of(x).isfinite(), peak_of(x))
    scale = torch.exp2(exponent - (1 if fault == "scale" else 2))
    y, grid = x / scale, torch.tensor(FP4)
    edges = grid[1:] if fault == "truncation" else (grid[1:] + grid[:-1]) / 2
    sizes = y.abs()[..., None]
    codes = (sizes > edges if fault is None else sizes >= edges).sum(-1)
    codes = codes.clamp(max=6 if fault == "limit" else 7)
    codes = (codes + 8 * ((y < 0) if fault is None else (y < 0) & (codes > 0))).to(torch.uint8)
    low, high = codes[..., ::2], codes[..., 1::2]
    packed = high | low << 4 if fault == "order" else low | high << 4
    return packed.view(torch.float4_e2m1fn_x2), scale.to(torch.float8_e8m0fnu)


def int4_pairs(x, fault=None):
    x = blocks_of(x)
    peak = peak_of(x)
    y = x / (peak / 7) if fault is None else x * (7 / peak)
    q = (y if fault == "truncation" else y.round()).to(torch.int8) & 15
    return (q[..., ::2] | q[..., 1::2] << 4).view(torch.uint8), peak / 7


def on_grid(x, precision, truncates=False):
    """By rows in int8, and by blocks of 32 with a power of two as their scale in e2m1."""
    if precision == "int8":
        scale = peak_of(x) / 127
        return ((x / scale).trunc() if truncates else (x / scale).round()) * scale
    blocks, grid = blocks_of(x), torch.tensor(FP4)
    scale = torch.exp2(peak_of(blocks).log2().floor() - 2)
    edges = grid[1:] if truncates else (grid[1:] + grid[:-1]) / 2
    sizes = grid[((blocks / scale).abs()[..., None] >= edges).sum(-1)]
    return (sizes * blocks.sign() * scale).reshape(x.shape)


def linear(x, w, precision=None, fault=""):
    if precision:
        x, w = (on_grid(each, precision, fault == "truncation") for each in (x, w))
    if fault == "last block" and x.shape[1] > 32:
        x, w = x[:, :-32], w[:, :-32]
    return x @ w.T * (0.5 if fault == "scale" else 1)


def dequantised(packed, scale, gain, fault=False):
    pairs = packed.view(torch.uint8).long()
    codes = torch.stack([pairs & 15, pairs >> 4], -1).flatten(-2)
    table = torch.tensor(FP4 + [-each for each in FP4])
    return table[codes & 7 if fault else codes] * scale.float() * gain.float()


def unsigned(packed, scale, gain):
    return dequantised(packed, scale, gain, True)


def swapped(x):
    return mxfp4(x, "order")
