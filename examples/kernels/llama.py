"""A tiny Llama, whose attention and feed-forward layers each have a fused form."""

import torch
from torch import Tensor, nn
from torch.nn import functional

VOCABULARY, WIDTH, HEADS = 61, 32, 4


def rotated(x: Tensor) -> Tensor:
    positions, half = x.shape[-2], x.shape[-1] // 2
    angles = torch.arange(positions)[:, None] * 10000 ** (-torch.arange(half) / half)
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    first, second = x.chunk(2, -1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


class Layer(nn.Module):
    def __init__(self, uses_sdpa: bool, swaps_gate: bool) -> None:
        super().__init__()
        self.uses_sdpa, self.swaps_gate = uses_sdpa, swaps_gate
        self.norms = nn.ModuleList(nn.RMSNorm(WIDTH, eps=1e-6) for _ in range(2))
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH, False), nn.Linear(WIDTH, WIDTH, False)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH, False), nn.Linear(2 * WIDTH, WIDTH, False)

    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        if self.uses_sdpa:
            return functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        is_later = torch.ones(q.shape[-2], q.shape[-2], dtype=torch.bool).triu(1)
        scores = (q @ k.mT / q.shape[-1] ** 0.5).masked_fill(is_later, -torch.inf)
        return scores.softmax(-1) @ v

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norms[0](x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.out(self.attend(rotated(q), rotated(k), v).transpose(1, 2).flatten(2))
        gate, value = self.up(self.norms[1](x)).chunk(2, -1)
        # The planted bug: the gate's sigmoid is taken of the wrong half.
        return x + self.down(gate * (value if self.swaps_gate else gate).sigmoid() * value)


def llama(uses_sdpa: bool = False, swaps_gate: bool = False) -> nn.Module:
    layers = (Layer(uses_sdpa, swaps_gate) for _ in range(2))
    head = nn.RMSNorm(WIDTH, eps=1e-6), nn.Linear(WIDTH, VOCABULARY, False)
    return nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), *layers, *head)


def make_tokens(batch: int = 2, length: int = 9) -> Tensor:
    return torch.randint(VOCABULARY, (batch, length))
