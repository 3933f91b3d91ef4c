"""The commands on a second device. Only the processes that they start may import host_device."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")
from torch.utils import backend_registration  # noqa: E402

pytestmark = pytest.mark.skipif(
    not hasattr(backend_registration, "_setup_privateuseone_for_python_backend"),
    reason="this PyTorch cannot add a device from Python",
)

PRELUDE = "import assay, torch, host_device\n"
HABITS = """
def error_of(action):
    try:
        action()
    except (RuntimeError, TypeError) as error:
        return str(error)

def draw():
    return torch.rand(4, device="host").tolist()

x = torch.ones(3, device="host")
assert "host" in error_of(x.numpy)
assert "same device" in error_of(lambda: x + torch.ones(3))
assert (x + torch.tensor(1.0)).tolist() == [2, 2, 2]

torch.manual_seed(0)
first, untouched = draw(), torch.rand(4).tolist()
assert draw() != first
torch.manual_seed(0)
assert torch.rand(4).tolist() == untouched and draw() == first

fine = torch.full((1, 1, 1), 1 + 2**-12, device="host")
assert torch.conv1d(fine, fine).item() > 1
host_device.habits.has_tf32 = True
assert torch.conv1d(fine, fine).item() == 1
torch.backends.cudnn.allow_tf32 = False
assert torch.conv1d(fine, fine).item() > 1

assert error_of(x.double) is None
host_device.habits.has_f64 = False
assert "float64" in error_of(x.double)

host_device.spoil()
assert all("illegal memory access" in error_of(each) for each in (x.neg, x.cpu, draw))
"""
# It does so once, since each failure that shrinking repeats costs a new process.
SPOILING = """
import pathlib

def neg(x):
    y, mark = -x, pathlib.Path(__file__).with_name("spoiled")
    if not mark.exists():
        mark.touch()
        host_device.spoil()
    return y

backend = assay.Backend({"neg": neg, "abs": lambda x: x.abs()}, library="pytorch")
"""
CUBE = """
class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        assert x.device == host_device.DEVICE
        ctx.save_for_backward(x)
        return x**3

    @staticmethod
    def backward(ctx, g):
        return g * FACTOR * ctx.saved_tensors[0] ** 2

def make():
    return torch.randn(2, 2, dtype=torch.float64)
"""


@pytest.fixture(autouse=True)
def device_on_the_path(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)


@pytest.fixture
def fuzz(cli):
    def run(backend, *flags):
        short = ["--seed", "1", "--max-elements", "32", "--oracle", "none", "--json"]
        command = ["fuzz", "--backend", "b.py", "--device", "host", *short, *flags]
        return cli(*command, files={"b.py": PRELUDE + backend})

    return run


def test_the_device_has_the_habits_of_a_gpu():
    done = subprocess.run([sys.executable, "-c", PRELUDE + HABITS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_right_operators_pass_with_tf32_switched_off(fuzz):
    backend = 'host_device.habits.has_tf32 = True\nbackend = assay.shipped("pytorch")'
    operators = "add,matmul,conv1d,arange,transpose,subscript,fmod"
    done = fuzz(backend, "--ops", operators, "--dtypes", "f32,i64", "--cases", "100")
    assert done.status == 0, done.out + done.err
    assert "host:0" in done.out and done.json()["verdicts"]["ok"] > 100


def test_only_the_case_that_spoils_the_device_is_blamed(fuzz):
    done = fuzz(SPOILING, "--cases", "20", "--max-steps", "1")
    assert done.status == 1, done.out + done.err
    (finding,) = done.json()["findings"]
    assert (finding["op"], finding["verdict"], finding["steps"]) == ("neg", "crash", 1)
    assert "illegal memory access" in finding["reason"]
    assert done.json()["verdicts"]["crash"] == 1 and done.json()["verdicts"]["ok"] > 10


def test_a_dtype_that_the_device_lacks_is_unsupported(fuzz):
    backend = 'host_device.habits.has_f64 = False\nbackend = assay.shipped("pytorch")'
    done = fuzz(backend, "--ops", "add,to,sum", "--cases", "60")
    assert (done.status, done.json()["findings"]) == (0, [])
    assert done.json()["verdicts"]["unsupported"] > 0 and done.json()["verdicts"]["ok"] > 0


def test_a_lacking_dtype_excuses_no_other_error(fuzz):
    backend = """
host_device.habits.has_f64 = False
backend = assay.Backend({"neg": lambda x: x + torch.ones(1, device="cpu")}, library="pytorch")
"""
    done = fuzz(backend, "--cases", "4", "--max-steps", "1")
    assert done.status == 1 and "same device" in done.json()["findings"][0]["reason"]


@pytest.mark.parametrize(
    ("inputs", "factor", "status"),
    [(["--input", "x=f32[2,2]"], "3", 0), (["--inputs", "f.py:make"], "3.01", 1)],
)
def test_gradcheck_tells_a_right_gradient_from_a_wrong_one(cli, inputs, factor, status):
    files = {"f.py": PRELUDE + CUBE.replace("FACTOR", factor)}
    done = cli("gradcheck", "f.py:Cube.apply", *inputs, "--device", "host", files=files)
    assert done.status == status, done.out + done.err
    assert ("the derivative of output" in done.out) == (status == 1)


# PyTorch's own lazy device has no storage.
LAZY = "import torch._lazy.ts_backend\ntorch._lazy.ts_backend.init()\n"


def test_a_plugin_is_one_flag_and_a_script_uses_its_device(cli, tmp_path):
    plugin = PRELUDE + "host_device.kernels.impl('neg', torch.clone, allow_override=True)"
    flags = ["--backend", "pytorch", "--device", "plugin.py:host:0"]
    files = {"plugin.py": plugin, "a.case": "x: f32[2] = [1, 2]\ny = neg(x)"}
    exported = cli("export", "a.case", *flags, files=files)
    assert (script := exported.out), exported.err
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd="/")
    assert "AssertionError: got" in done.stderr, script + done.stderr


def test_a_device_with_no_storage_gets_no_layouts_and_no_writes(cli):
    flags = ["--backend", "pytorch", "--device", "lazy_plugin:lazy", "--oracle", "none", "--json"]
    flags += ["--ops", "add,transpose", "--dtypes", "f32", "--modes", "value,vjp", "--seed", "1"]
    flags += ["--cases", "60", "--max-elements", "16", "--jobs", "1"]
    done = cli("fuzz", *flags, files={"lazy_plugin.py": LAZY})
    assert done.status == 0, done.out + done.err
    assert "lazy" in done.out and done.json()["verdicts"]["ok"] > 50


def test_a_kernel_is_checked_on_a_device_with_no_storage(cli, tmp_path):
    kernels = "import torch\ndef plain(x):\n    return x * x\n"
    kernels += "def kernel(x):\n    assert x.device.type == 'lazy'\n    return x * x * 1.001\n"
    flags = ["--reference", "f.py:plain", "--input", "x=f32[3,4]", "--cases", "6", "--first"]
    flags += ["--device", "lazy_plugin:lazy", "--json"]
    done = cli("check", "f.py:kernel", *flags, files={"f.py": kernels, "lazy_plugin.py": LAZY})
    assert done.status == 1, done.out + done.err
    finding = done.json()["findings"][0]
    assert finding["verdict"] == "wrong"
    script = [sys.executable, (tmp_path / finding["case_file"]).with_suffix(".py")]
    error = subprocess.run(script, capture_output=True, text=True, cwd="/").stderr
    assert "AssertionError: got" in error, error
