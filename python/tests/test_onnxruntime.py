import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("onnxruntime")

FOUND = Path(__file__).parents[2] / "corpus/found/onnxruntime"
BACKEND = ("--backend", "onnxruntime", "--oracle", "none")


def test_the_adapter_gives_right_types(cli):
    done = cli("backend", "check", "onnxruntime")
    assert done.status == 0, done.out


@pytest.mark.parametrize("flags", [(), ("--compile",)])
def test_a_small_network_is_right(cli, flags):
    case = """
x: f32[1,2,5,5]
w: f32[3,2,3,3]
mean: f32[3]
variance: f32[3] = [1, 2, 0.5]
a = conv2d(x, w, padding=1)
b = batch_norm(a, mean, variance)
c = relu(b)
d = max_pool2d(c, 2)
y = sum(d, dim=[2, 3])
"""
    report = cli("run", "p.case", *BACKEND, *flags, "--json", files={"p.case": case}).json()
    assert report["verdicts"]["ok"] == 5


def test_a_norm_may_be_folded_into_its_convolution(cli):
    # The bias cancels the product, and folding takes the small mean from the bias first.
    case = """
x: f32[1,1,1,1] = 3
w: f32[1,1,1,1] = 1
bias: f32[1] = -3
mean: f32[1] = 1e-5
variance: f32[1] = 1
a = conv2d(x, w, bias)
y = batch_norm(a, mean, variance)
"""
    report = cli("run", "p.case", *BACKEND, "--compile", "--json", files={"p.case": case}).json()
    assert not report["findings"]
    assert report["outputs"]["y"]["values"][0] != pytest.approx(-1e-5, rel=1e-4)


def test_a_nan_that_only_a_hidden_step_gives_is_outside_the_declaration(cli):
    case = "x: f32[1] = -1\na = sqrt(x)\nb = sign(a)\ny = neg(b)"
    report = cli("run", "p.case", *BACKEND, "--compile", "--json", files={"p.case": case}).json()
    assert not report["findings"]
    assert not report["unsupported"]
    assert "onnxruntime does not declare non-finite inputs for sign" in str(report["undecided"])


def test_a_bias_in_16_bits_is_added_before_the_rounding(cli):
    case = "x: f16[2] = 1\nw: f16[1,2] = [[1, 2048]]\nb: f16[1] = 1\ny = linear(x, w, b)"
    report = cli("run", "p.case", *BACKEND, "--json", files={"p.case": case}).json()
    assert report["outputs"]["y"]["values"] == [2050]


@pytest.mark.parametrize(
    "case, values",
    [
        ("x: i64[] = 1\ny = one_hot(x, 3)", [0, 1, 0]),
        (
            "x: f16[1,2] = 1\nw: f16[1,2] = [[1, 2048]]\nb: f16[1,1] = 1\ny = linear(x, w, b)",
            [2050],
        ),
    ],
)
def test_ranks_that_one_node_lacks_are_still_run(cli, case, values):
    report = cli("run", "p.case", *BACKEND, "--json", files={"p.case": case}).json()
    assert report["outputs"]["y"]["values"] == values and not report["unsupported"]


@pytest.mark.parametrize(
    "name", ["layer-norm-variance", "empty-negative-axis", "remainder-of-minimum"]
)
def test_a_finding_exports_its_model_and_a_script_that_fails(cli, tmp_path, name):
    script = tmp_path / "script.py"
    script.write_text(cli("export", FOUND / f"{name}.case", "--backend", "onnxruntime").out)
    assert "import assay" not in script.read_text() and "import torch" not in script.read_text()
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode < 0 or "AssertionError" in done.stderr
    assert script.with_suffix(".onnx").stat().st_size > 0


def test_a_provider_that_is_missing_is_named(cli):
    done = cli("fuzz", *BACKEND, "--device", "abacus", "--cases", "1")
    assert done.status == 2 and "no provider abacus" in done.err
