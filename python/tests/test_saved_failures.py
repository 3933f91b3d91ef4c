"""A kernel's failure stays until that check passes it, and its script needs no assay."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import assay

PRELUDE = """
import os
import numpy as np

def bug():
    return os.path.exists("bug")

def reference(x):
    return x * x * x
"""
VECTOR = """
def make(n):
    return (np.random.standard_normal(n).astype("f4"),)
"""
WITH_STATE = """
def make(n):
    x = np.random.standard_normal(n).astype("f4")
    return x, {"old": x + 1, "steps": 3}

def reference(x, state, slip=0):
    state[KEY] = VALUE + slip
    return -x

def kernel(x, state):
    return reference(x, state, bug())
"""
TORCH = """
import torch

def make(n):
    return (torch.randn(n, 6),)

class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x**3

    @staticmethod
    def backward(ctx, g):
        (x,) = ctx.saved_tensors
        return 3 * g * x * (x.detach() if bug() else x)

class Norm(torch.nn.LayerNorm):
    def forward(self, x):
        return torch.nn.functional.layer_norm(x, (6,), None if bug() else self.weight, self.bias)
"""
NUMPY_BUGS = {
    "value": "def kernel(x): return x**3 + (bug() and len(x) > 20)",
    "factor": "def kernel(x): return x**3 * np.float32(1 + 6e-6 * bug())",
    "exception": "def kernel(x): return x**3 if len(x) < 20 or not bug() else x[99]",
    "dtype": "def kernel(x): return (x**3).astype('f2' if bug() else 'f4')",
    "count": "def kernel(x): return (x**3, x) if bug() else x**3",
    "layout": "def kernel(x): return x**3 + (bug() and x.strides != (4,))",
    "write": "def kernel(x): return np.power(x, 3, out=x if bug() else None)",
    "keys": "def reference(x): return x, {0: -x}\ndef kernel(x): return x, {int(bug()): -x}",
    "stale": """
seen = {}
def kernel(x):
    return seen.setdefault(len(x), x**3).copy() if bug() else x**3
""",
    "shared output": """
rooms = {}
def kernel(x):
    return np.power(x, 3, out=rooms.setdefault(len(x), np.empty_like(x)) if bug() else None)
""",
    "flaky": """
calls = []
def kernel(x):
    calls.append(1)
    return x**3 + (bug() and len(calls) % 23 == 0)
""",
    "added": WITH_STATE.replace("KEY", "'new'").replace("VALUE", "2 * x"),
    "replaced": WITH_STATE.replace("KEY", "'old'").replace("VALUE", "2 * x"),
    "counted": WITH_STATE.replace("KEY", "'steps'").replace("VALUE", "4"),
}
TORCH_BUGS = {
    "second order": ("kernel = Cube", "vjp.vjp"),
    "module": ("kernel, reference = Norm(6), torch.nn.LayerNorm(6)", "vjp"),
    "module in a function": (
        "norm, reference = Norm(6), torch.nn.LayerNorm(6)\ndef kernel(x): return norm(x)",
        "vjp",
    ),
    "buffer": (
        "kernel, reference = (torch.nn.BatchNorm1d(6, momentum=m) for m in (0.1 + bug() / 9, 0.1))",
        "value",
    ),
}
JAX = """
import jax

def make(n):
    return (jax.numpy.asarray(np.random.standard_normal(n).astype("f4")),)

def kernel(x):
    return x * x * (jax.lax.stop_gradient(x) if bug() else x)
"""
MLX = """
import mlx.core as mx

def make(n):
    return (mx.random.normal((n,)),)

def kernel(x):
    return x * x * (mx.stop_gradient(x) if bug() else x)
"""


def saved():
    return sorted(Path("assay-out").rglob("*.case"))


@pytest.fixture
def script_errors(monkeypatch):
    """Gives what the failure's script raises with the bug, and then without it."""

    def outcome(script):
        monkeypatch.delitem(sys.modules, "k", raising=False)
        with monkeypatch.context() as patch:
            patch.setitem(sys.modules, "assay", None)
            patch.setattr(sys, "path", list(sys.path))
            try:
                runpy.run_path(str(script), run_name="__main__")
            except (AssertionError, IndexError) as error:
                return error
        return None

    def run(source, modes):
        Path("k.py").write_text(PRELUDE + source)
        Path("bug").touch()
        monkeypatch.syspath_prepend(Path.cwd())
        monkeypatch.delitem(sys.modules, "k", raising=False)
        k = __import__("k")
        with pytest.raises(AssertionError):
            sizes = {"n": range(2, 41)}
            assay.check(k.kernel, reference=k.reference, inputs=k.make, sizes=sizes, modes=modes)
        script = saved()[0].with_suffix(".py")
        with_bug = outcome(script)
        Path("bug").unlink()
        return with_bug, outcome(script)

    return run


@pytest.mark.parametrize("name", NUMPY_BUGS)
def test_a_script_fails_until_the_kernel_is_mended(script_errors, name):
    before, after = script_errors(VECTOR + NUMPY_BUGS[name], "value")
    assert before is not None and after is None


@pytest.mark.parametrize("name", TORCH_BUGS)
def test_so_does_that_of_a_pytorch_kernel(script_errors, name):
    pytest.importorskip("torch")
    source, modes = TORCH_BUGS[name]
    before, after = script_errors(TORCH + source, modes)
    assert before is not None and after is None


@pytest.mark.parametrize("modes", ["vjp", "jvp", "vjp.vjp"])
@pytest.mark.parametrize("library", ["jax", "mlx"])
def test_so_does_that_of_a_derivative(script_errors, library, modes):
    pytest.importorskip(library)
    before, after = script_errors({"jax": JAX, "mlx": MLX}[library], modes)
    assert before is not None and after is None


def check_negation(wrong, dtype="f4", flag=False, helper=np.abs, option=0):
    def kernel(x, *_, **__):
        return -x + wrong[0] * np.isfinite(helper(x)).astype(x.dtype)

    def make(n):
        return np.random.standard_normal(n).astype(dtype), flag

    return assay.check(
        kernel,
        reference=lambda x, *_, **__: -x,
        inputs=make,
        sizes={"n": range(1, 9)},
        kwargs={"option": option},
        cases=4,
    )


@pytest.mark.parametrize(
    "other", [{"dtype": "f2"}, {"flag": True}, {"helper": np.sign}, {"option": (1, 2)}]
)
def test_only_the_check_that_failed_clears_a_failure(other):
    with pytest.raises(AssertionError):
        check_negation([1])
    files = saved()
    check_negation([0], **other)
    assert files and saved() == files
    check_negation([0])
    assert not saved()


COMMAND = ["--reference", "k.py:reference", "--inputs", "k.py:make", "--size", "n=1..40"]


def test_a_namesake_in_another_file_clears_nothing(cli):
    files = {"k.py": PRELUDE + VECTOR + NUMPY_BUGS["value"], "bug": ""}
    assert cli("check", "k.py:kernel", *COMMAND, "--first", files=files).status == 1
    files, before = {"other.py": "def kernel(x): return x**3"}, saved()
    assert cli("check", "other.py:kernel", *COMMAND, "--cases", "8", files=files).status == 0
    assert before and saved() == before


def test_a_flaky_failure_is_tried_often_before_it_goes(cli):
    files = {"k.py": PRELUDE + VECTOR + NUMPY_BUGS["flaky"], "bug": ""}
    assert cli("check", "k.py:kernel", *COMMAND, "--first", files=files).status == 1
    assert cli("check", "k.py:kernel", *COMMAND, "--cases", "4").status == 1 and saved()
    Path("bug").unlink()
    assert cli("check", "k.py:kernel", *COMMAND, "--cases", "4").status == 0 and not saved()
