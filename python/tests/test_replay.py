"""A large replay reuses the memory of its operands, and gives what a small one would."""

import importlib
import math

import pytest

torch = pytest.importorskip("torch")
replay, samples, tapes = (
    importlib.import_module(f"assay.checking.{name}") for name in ("replay", "samples", "tape")
)


def norm(x):
    wide = x.float()
    return (wide * (wide.square().mean(-1, keepdim=True) + 1e-6).rsqrt()).to(x.dtype)


def overlapping(x):
    y = (2 - x).exp()
    return (y + y.T) / (y[:1] * 3).clone() - 2**(-x).T


def masked(x):
    return torch.sub(x * (x > 0), x.flip(0).double(), alpha=3).div(0.3, rounding_mode="floor")


def tape_of(formula, x, cotangent):
    tape = tapes.Tape(math.inf, [x])
    with tape:
        y = formula(x).to(x.dtype)
        (slope,) = torch.autograd.grad(y, x, cotangent)
    tape.mark_directions([cotangent])
    tape.close([y, slope])
    return tape


@pytest.mark.parametrize("formula", [norm, overlapping, masked])
def test_reused_memory_changes_no_result(formula, monkeypatch):
    x, cotangent = torch.randn(2, 8, 8, generator=torch.Generator().manual_seed(0)).bfloat16()
    tape = tape_of(formula, x.clone().requires_grad_(), cotangent.clone())
    truth, terms = samples.Truth(tape).run(), samples.Uncancelled(tape, 1).run()
    monkeypatch.setattr(replay, "LARGE", 2)
    monkeypatch.setattr(samples, "LARGE", 2)
    monkeypatch.setattr(samples, "sample_dtype", lambda _: torch.float64)
    assert any(replay.Replay(tape).room_in(each) for each in tape.operations)
    for _ in range(2):
        assert all(map(torch.equal, samples.Truth(tape).run(), [y.float() for y in truth]))
        assert all(map(torch.equal, samples.Uncancelled(tape, 1).run(), terms))
