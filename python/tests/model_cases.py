"""Small models, and what the tests of layers share."""

import copy

import pytest
from kernel_cases import torch

import assay

nn, F = torch.nn, torch.nn.functional
WIDTH = 16


class Feed(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.act, self.down = nn.Linear(WIDTH, 48), nn.GELU(), nn.Linear(48, WIDTH)

    def forward(self, x):
        return self.down(self.act(self.up(x)))


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.feed = nn.LayerNorm(WIDTH), Feed()

    def forward(self, x):
        return x + self.feed(self.norm(x))


class Net(nn.Module):
    def __init__(self, depth=2):
        super().__init__()
        self.blocks = nn.Sequential(*(Block() for _ in range(depth)))
        self.head = nn.Linear(WIDTH, 8)

    def forward(self, x):
        return self.head(self.blocks(x))


def twins(build=Net, dtype=torch.float32):
    torch.manual_seed(0)
    plain = build().to(dtype)
    return copy.deepcopy(plain), plain


def rows(dtype=torch.float32):
    return torch.randn(24, WIDTH, generator=torch.Generator().manual_seed(1)).to(dtype)


def rewrite(module, forward):
    """`forward` takes the module, its former `forward`, and the arguments."""
    former = type(module).forward

    def rewritten(self, *xs):
        return forward(self, former.__get__(self), *xs)

    module.__class__ = type(type(module).__name__, (type(module),), {"forward": rewritten})


def scale(module, factor):
    rewrite(module, lambda _, former, *xs: former(*xs) * factor)


def report_of(fast, plain, *inputs, cases=4, **options):
    return assay.check(fast, *inputs or [rows()], reference=plain, cases=cases, **options)


def failure_of(fast, plain, *inputs, **options):
    """The first finding, and the report's text."""
    with pytest.raises(AssertionError) as caught:
        report_of(fast, plain, *inputs, **options)
    return caught.value.args[0].data["findings"][0], str(caught.value)


def layer_named(fast, plain, *inputs, **options):
    return failure_of(fast, plain, *inputs, **options)[0]["layer"]
