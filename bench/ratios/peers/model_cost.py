"""usage: model_cost.py LAYERS WIDTH
Prints the CPU seconds of one trial of a transformer on 128 tokens, and of one pass of it in f64."""

import copy
import os
import sys

import torch
from torch import nn

import assay


def seconds() -> float:
    return sum(os.times()[:4])


layers, width = map(int, sys.argv[1:])
torch.set_num_threads(1)
torch.manual_seed(0)
plain = nn.Sequential(
    *(
        nn.TransformerEncoderLayer(width, width // 64, 4 * width, 0, "gelu", batch_first=True)
        for _ in range(layers)
    )
)
x = torch.randn(1, 128, width)

wide = copy.deepcopy(plain).double()
for _ in range(2):
    start = seconds()
    wide(x.double()).sum().backward()
    one_pass = seconds() - start
del wide

fast = copy.deepcopy(plain)
for layer in fast:
    layer.activation = lambda x: 0.5 * x * torch.erfc(-x * 0.5**0.5)
trials, start = 3, seconds()
assay.check(fast, x, reference=plain, cases=trials)
print((seconds() - start) / trials, one_pass)
