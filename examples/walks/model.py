"""A small language model, and a faster version of it whose outputs differ."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS, WORDS = 64, 4, 100


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        return self.out(self.attend(q, k, v).transpose(1, 2).flatten(2))

    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        scores = q @ k.mT / q.shape[-1] ** 0.5
        is_ahead = torch.ones_like(scores, dtype=torch.bool).triu(1)
        return scores.masked_fill(is_ahead, -torch.inf).softmax(-1) @ v


class FusedAttention(Attention):
    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        scale = WIDTH**-0.5
        return functional.scaled_dot_product_attention(q, k, v, is_causal=True, scale=scale)


class Block(nn.Module):
    def __init__(self, attention: type[Attention]) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(WIDTH, eps=1e-6)
        self.attention = attention()

    def forward(self, x: Tensor) -> Tensor:
        return x + self.attention(self.norm(x))


class Model(nn.Module):
    def __init__(self, attention: type[Attention]) -> None:
        super().__init__()
        self.embed = nn.Embedding(WORDS, WIDTH)
        self.blocks = nn.Sequential(Block(attention), Block(attention))
        self.head = nn.Linear(WIDTH, WORDS)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.head(self.blocks(self.embed(tokens)))


torch.manual_seed(0)
plain = Model(Attention).bfloat16()
fast = Model(FusedAttention).bfloat16()
fast.load_state_dict(plain.state_dict())

if __name__ == "__main__":
    tokens = torch.randint(WORDS, (2, 16))
    print(f"the outputs differ by {(fast(tokens) - plain(tokens)).abs().max():.2g}")
