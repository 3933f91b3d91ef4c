"""`assay.check` on a second device. Only the processes that are started here may import that."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from test_device_commands import pytestmark  # noqa: F401

CHECKS = """
import json, pathlib, torch, host_device, assay
import torch.nn.functional as F
torch.set_num_threads(1)
texts = {}

def check(name, kernel, reference, device="host", shapes=lambda n: [(3, n)], **habits):
    vars(host_device.habits).update(vars(host_device.Habits(**habits)))
    def make(n):
        return [torch.randn(shape, device=device) for shape in shapes(n)]
    try:
        sizes = {"n": range(3, 40)}
        report = assay.check(kernel, reference=reference, inputs=make, sizes=sizes, cases=12)
        texts[name] = report.text
    except (AssertionError, assay.Inconclusive, ValueError) as error:
        texts[name] = str(error)
    host_device.habits.is_spoiled = False

def spoiling(x):
    y = -x
    if x.shape[1] > 20:
        host_device.spoil()
    return y

class Late(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: -x)
    backward = staticmethod(lambda ctx, g: spoiling(g))

def choosy(x):
    return -x + (not x.is_cpu)

def convolved(x, w):
    return F.conv1d(x, w).tanh()

check("forward", spoiling, torch.neg)
check("backward", Late, torch.neg)
check("on the device", choosy, torch.neg)
before = sorted(pathlib.Path().rglob("*.case"))
check("on the cpu", choosy, torch.neg, "cpu")
texts["kept"] = sorted(pathlib.Path().rglob("*.case")) == before
check("no f64", lambda x: x * x.sigmoid(), F.silu, has_f64=False)
check("wrong with no f64", lambda x: x.tanh() * 1.0001, torch.tanh, has_f64=False)
check("tf32", convolved, convolved, shapes=lambda n: [(2, 8, n), (4, 8, 3)], has_tf32=True)
with torch.device("host"):
    check("default", lambda x: x.softmax(1), lambda x: x.log_softmax(1).exp())
torch.manual_seed(5)
expected = torch.rand(4, device="host").tolist()
torch.manual_seed(5)
check("seeded", torch.neg, torch.neg)
texts["random"] = torch.rand(4, device="host").tolist() == expected
print(json.dumps(texts))
"""
KERNEL = """
import os, torch, host_device

def kernel(x):
    y = -x
    if os.path.exists("bug") and not x.is_cpu and x.shape[0] > 20:
        host_device.spoil()
    return y

def reference(x):
    return -x
"""
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), str(Path(__file__).parents[1])])
}


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """One process makes all the checks, since each start takes seconds."""
    done = subprocess.run(
        [sys.executable, "-c", CHECKS],
        cwd=tmp_path_factory.mktemp("device"),
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", ["forward", "backward"])
def test_a_fault_of_the_device_is_a_finding(texts, name):
    assert "spoiled the device" in texts[name] and ": fail, after" in texts[name]


@pytest.mark.parametrize("name", ["tf32", "default", "on the cpu", "seeded"])
def test_the_habits_of_a_device_raise_no_alarm(texts, name):
    assert ": pass, after" in texts[name]


def test_a_device_without_f64_is_judged_as_sharply(texts):
    assert ": pass, after" in texts["no f64"] and ": fail, after" in texts["wrong with no f64"]


def test_a_pass_on_the_cpu_keeps_the_devices_failure(texts):
    assert ": fail, after" in texts["on the device"] and texts["kept"]


def test_the_devices_generator_is_left_as_it_was(texts):
    assert texts["random"]


def test_a_faults_script_runs_on_the_device(cli, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ENVIRONMENT["PYTHONPATH"])
    flags = ["--input", "x=f32[n]", "--size", "n=21", "--device", "host", "--first"]
    files = {"k.py": KERNEL, "bug": ""}
    done = cli("check", "k.py:kernel", "--reference", "k.py:reference", *flags, files=files)
    assert done.status == 1, done.out + done.err
    command = [sys.executable, next(Path("assay-out").rglob("*.py"))]
    assert "illegal memory access" in subprocess.run(command, capture_output=True, text=True).stderr
    Path("bug").unlink()
    assert subprocess.run(command).returncode == 0
