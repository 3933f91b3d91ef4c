import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import assay

torch = pytest.importorskip("torch")

# Writes each test's outcome and entries, and what the process then holds.
RECORDING = """
import gc, json, sys
seen = {}
def pytest_runtest_logreport(report):
    if report.when == "call":
        seen[report.nodeid.split("::")[-1]] = {
            "outcome": report.outcome,
            "text": report.longreprtext + "".join(text for _, text in report.sections),
            "verdicts": [each["verdict"] for each in getattr(report, "assay_entries", [])],
        }
def pytest_sessionfinish(session):
    if not hasattr(session.config, "workerinput"):
        open("seen.json", "w").write(json.dumps(seen))
"""
KERNELS = """
import os
import numpy as np
import pytest
import torch

def tanh(x, fault=1):
    return torch.from_numpy(np.tanh(x.numpy()) * np.float32(fault))

@pytest.fixture
def x():
    return torch.randn(500, generator=torch.Generator().manual_seed(0))

@pytest.mark.parametrize("name", ['<b>"a\\\\'])
def test_hidden(x, name):
    y = tanh(x, float(os.environ.get("FAULT", 1.001)))
    torch.testing.assert_close(y, torch.tanh(x), atol=1e-2, rtol=0)

def test_too_tight(x):
    assert torch.allclose(tanh(x), 2 * torch.sigmoid(2 * x) - 1, atol=0, rtol=0)

def test_plainly_wrong(x):
    torch.testing.assert_close((tanh(x), tanh(x, 2)), (x.tanh(), x.tanh()))

def same(a, b):
    torch.testing.assert_close(a.double(), b.double(), atol=0.1, rtol=0)

def test_through_a_helper(x):
    same(tanh(x, 1.01), x.tanh())

def test_own_way(x):
    assert (tanh(x, 1.01) - x.tanh()).abs().max() < 0.1

def test_other_dtype(x):
    torch.testing.assert_close(tanh(x).double(), x.tanh())
"""
UNUSUAL = """
import gc, io
import pytest
import torch
import assay
from assay.suite.values import Value

def f(x, scale=2):
    return (x.sin() * scale).softmax(-1)

def test_transforms():
    x = torch.randn(4, 80)
    torch.testing.assert_close(torch.vmap(f)(x), f(x))
    torch.testing.assert_close(torch.jit.trace(f, x)(x), f(x))

def test_other_tensors():
    x = torch.ones(4)
    file = io.BytesIO()
    torch.save(x.to_sparse() * 2, file)
    assert (torch.empty(3, device="meta") + 1).is_meta and repr(x) == "tensor([1., 1., 1., 1.])"
    x.untyped_storage().resize_(0)
    assert torch.zeros_like(x).sum() == 0

def test_compiled():
    x, graphs = torch.randn(4, 80), []
    compiled = torch.compile(f, backend=lambda graph, _: graphs.append(graph) or graph)
    torch.testing.assert_close(compiled(x, 2.01), f(x), atol=0.1, rtol=0)
    assert len(graphs) == 1

def test_check_inside():
    def kernel(x):
        y = torch.empty_like(x)
        y[1:] = -x[1:]
        return y
    with pytest.raises(AssertionError, match="never written"):
        assay.check(kernel, torch.randn(5), reference=torch.neg, modes="value", cases=3)

kept = []

@pytest.mark.parametrize("turn", range(3))
def test_nothing_outlives_a_test(turn):
    gc.collect()
    assert not [each for each in gc.get_objects() if type(each) is Value]
    kept.append(f(kept[-1] if kept else torch.randn(4, 80)))
    torch.testing.assert_close(torch.from_numpy(kept[-1].numpy() * 2), kept[-1] * 2)
"""
TRITON = """
import pytest
import torch
import triton
import triton.language as tl

@triton.jit
def double(X, Y, n, reads, writes, scale):
    at = tl.arange(0, 128)
    tl.store(Y + at, tl.load(X + at, at < reads).to(tl.float32) * scale, at < writes)

def run(reads=100, writes=100, scale=1.7, room=100, dtype=torch.float32):
    torch.manual_seed(0)
    x, y = torch.randn(128, dtype=dtype)[:100], torch.empty(room, dtype=dtype)
    double[(1,)](x, y, 100, reads, writes, scale)
    x = x * (torch.arange(100) < reads)
    torch.testing.assert_close(y[:100], x * 1.7, atol=0.1, rtol=0.1)

def test_right(): run(dtype=torch.bfloat16)
def test_scratch(): run(writes=128, room=128)
def test_scale(): run(scale=1.717)
def test_own_helper():
    x = torch.randn(100)
    triton.testing.assert_close(torch.from_numpy(x.numpy() * 1.701), x * 1.7, atol=0.1)
def test_bounds(): run(reads=101)
def test_undefined(): run(reads=99)
"""


class Run:
    def __init__(self, *flags, text=None):
        Path("conftest.py").write_text(RECORDING)
        Path("seen.json").write_text("{}")
        if text is not None:
            Path("test_own.py").write_text(text)
        command = [sys.executable, "-m", "pytest", "-q", "-p", "assay.pytest_plugin", *flags]
        done = subprocess.run(command, capture_output=True, text=True)
        self.status, self.out = done.returncode, done.stdout + done.stderr
        seen = json.loads(Path("seen.json").read_text())
        self.tests = {name.partition("[<")[0]: each for name, each in seen.items()}
        self.failed = {name for name, each in self.tests.items() if each["outcome"] == "failed"}


def test_each_way_to_write_a_test_gets_its_verdict():
    shutil.copy(Path(__file__).with_name("suite_cases.py"), "test_own.py")
    Path("pytest.ini").write_text(
        "[pytest]\nassay_compare = test_own:nearly test_own:Helpers.flags\n"
    )
    run = Run("--assay", "test_own.py")
    assert len(run.tests) >= 135, run.out
    for name, test in run.tests.items():
        verdicts = set(test["verdicts"])
        if "unjudged" in name:
            assert test["outcome"] == "passed", name
            assert verdicts == {"silent" if "gradcheck" in name else "undecided"}, name
        elif "wrong" in name or re.search(r"[\[-](1\.\d+|0)\]", name):
            assert test["outcome"] == "failed" and "undecided" not in verdicts, name
            assert "lets this through" in test["text"], name
        else:
            assert test["outcome"] == "passed", test["text"]
            assert verdicts == {"ok"} or "meant_to_differ" in name, name


def test_a_report_changes_no_outcome_and_says_what_rounding_explains():
    run = Run("--assay=report", "--assay-html=page.html", text=KERNELS)
    assert run.failed == {"test_too_tight", "test_plainly_wrong", "test_other_dtype"}
    texts = {name: each["text"] for name, each in run.tests.items()}
    assert "test_own.py:17: atol=1e-2, rtol=0 lets this through" in texts["test_hidden"]
    assert 'x, reference=torch.tanh, modes="value")' in texts["test_hidden"]
    assert "rounding explains this difference" in texts["test_too_tight"]
    assert "does not explain this difference" in texts["test_plainly_wrong"]
    assert "the first value[1][" in texts["test_plainly_wrong"]
    assert "too tight" not in texts["test_plainly_wrong"] + texts["test_other_dtype"]
    assert "test_own.py:29: atol=0.1, rtol=0 lets" in texts["test_through_a_helper"]
    assert "5 comparisons: 2 right, 2 wrong, 1 apart" in run.out
    assert "1  test_own.py::test_own_way" in run.out and "1 test made none" in run.out
    page = Path("page.html").read_text()
    assert "lets this through" in page and "&#60;b&#62;" in page and "<b>" not in page


def test_a_baseline_accepts_a_finding_until_it_grows(monkeypatch):
    flags = "--assay", "--assay-baseline=known.toml", "-k", "hidden"
    assert "--assay-update-baseline writes one" in Run(*flags, text=KERNELS).out
    assert "now accepts 1 finding" in Run(*flags, "--assay-update-baseline").out
    accepted = Run(*flags)
    assert accepted.status == 0 and "Accepted by the baseline" in accepted.out
    monkeypatch.setenv("FAULT", "1.005")
    assert "it accepts an error of" in Run(*flags).tests["test_hidden"]["text"]
    monkeypatch.setenv("FAULT", "1")
    assert "now accepts 0 findings" in Run(*flags, "--assay-update-baseline").out


def test_xdist_gives_one_summary_and_one_seed():
    pytest.importorskip("xdist")
    seeds = "".join(
        f"def test_seed_{name}():\n    assert 0, assay.run_settings.imposed\n" for name in "ab"
    )
    run = Run("--assay", "-n2", "--assay-seed=random", text=f"import assay\n{KERNELS}\n{seeds}")
    assert "test_hidden" in run.failed and "5 comparisons: 2 right, 2 wrong" in run.out
    seed = re.search(r"--assay-seed=(\d+)", run.out)[1]
    assert all(f"seed={seed}," in run.tests[f"test_seed_{name}"]["text"] for name in "ab")


def test_the_recording_disturbs_nothing_and_keeps_nothing():
    run = Run("--assay", text=UNUSUAL)
    assert len(run.tests) == 7 and run.failed == {"test_compiled"}, run.out
    assert "lets this through" in run.tests["test_compiled"]["text"]
    assert run.tests["test_transforms"]["verdicts"] == ["ok", "ok"]


def test_tritons_launches_are_watched():
    pytest.importorskip("triton")
    run = Run("--assay", text=TRITON)
    assert run.failed == {"test_scale", "test_own_helper", "test_bounds", "test_undefined"}, run.out
    assert "out of bounds: it reads X + 100" in run.tests["test_bounds"]["text"]
    assert "a masked lane of X with no `other`" in run.tests["test_undefined"]["text"]
    report = Run("--assay=report")
    assert report.status == 0 and "out of bounds" in report.out, report.out
    assert "6 comparisons: 4 right, 2 wrong" in report.out
    Run("--assay", "--assay-baseline=known.toml", "--assay-update-baseline")
    assert Run("--assay", "--assay-baseline=known.toml").status == 0


def test_assert_close_needs_no_flag():
    calls = "".join(
        f"def test_{name}(x):\n    assay.assert_close(tanh(x, {fault}), x.tanh())\n"
        for name, fault in (("new_right", 1), ("new_wrong", 1.0001))
    )
    run = Run("-k", "new or hidden", text=f"import assay\n{KERNELS}\n{calls}")
    assert len(run.tests) == 3 and run.failed == {"test_new_wrong"}, run.out
    assert "times what rounding allows" in run.tests["test_new_wrong"]["text"]


def test_assert_close_passes_only_what_it_has_judged():
    x = torch.linspace(-3, 3, 200)
    with pytest.raises(assay.Inconclusive, match="not recorded"):
        assay.assert_close(x.exp(), x.exp())
    usual = torch.Tensor.numpy
    with assay.recording():
        y = torch.from_numpy(x.numpy() ** 3)
        assay.assert_close({"y": y}, {"y": x * x * x})
        with pytest.raises(AssertionError, match=r"the shape is \[200\], and \[1, 200\]"):
            assay.assert_close(y, x[None] ** 3)
        with pytest.raises(assay.Inconclusive, match="other code"):
            assay.assert_close(y, torch.from_numpy(x.numpy() ** 3 * 2))
        narrow = torch.from_numpy(x.numpy().astype("f2").astype("f4") ** 3)
        with pytest.raises(AssertionError, match="what rounding allows"):
            assay.assert_close(narrow, x**3)
        assay.assert_close(narrow, x**3, precision="f16")
    assert torch.Tensor.numpy is usual
