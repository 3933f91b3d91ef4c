"""Each translation against two other readings of ONNX's specification, and against a fault."""

import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("onnx")

from onnx_cases import FUSED, STANDARD, save_all

ROOT = Path(__file__).parents[2]
EVALUATOR = """
import assay, onnx.reference
backend = assay.onnx_backend(lambda m, x: onnx.reference.ReferenceEvaluator(m).run(None, x))
"""
SPOILED = """
import assay, onnxruntime

def spoiled(y):
    return y * (1.01 if y.itemsize == 2 else 1.001) if y.dtype.kind == "f" else y ^ 1

def run(model, feeds):
    return [spoiled(y) for y in onnxruntime.InferenceSession(model).run(None, feeds)]

backend = assay.onnx_backend(run)
"""
# ONNX Runtime agrees with assay on each.
FAULTS_OF_THE_EVALUATOR = {
    "MaxPool-lower": "it rounds the size down, and SAME_LOWER rounds it up",
    "LpPool-last-in-padding": "it scales a window that has padding",
    "Slice-backward-from-before": "it slices as Python does, and does not clamp the start to 0",
    "Softmax-old": "it does not join the later axes before opset 13",
    "QLinearMatMul": "it wraps around, and does not saturate",
    "LSTM-activations": "it ignores the activations",
}


def outcomes(cli, models, backend, files=None):
    """The cases with a finding that fails the run, and those that were not judged."""
    done = cli(
        "run", *save_all(models), "--backend", backend, "--oracle", "none", "--json", files=files
    )
    report = done.json()
    grave = [each for each in report["findings"] if each["verdict"] != "fragile"]
    found = {each["notes"][0][1].split("'")[1] for each in grave}
    return found, {line.partition(".onnx")[0] for line in report["unjudged_nodes"]}


def test_the_runtime_is_right_on_each(cli):
    assert outcomes(cli, STANDARD | FUSED, "onnxruntime") == (set(), set())


def test_the_evaluator_differs_only_by_its_faults(cli):
    found, unjudged = outcomes(cli, STANDARD, "b.py", {"b.py": EVALUATOR})
    assert found == FAULTS_OF_THE_EVALUATOR.keys()
    # It has no bidirectional recurrence.
    assert unjudged == {"RNN-lengths", "GRU-lengths", "LSTM-lengths", "LSTM-peepholes"}


def test_a_small_fault_in_each_is_found(cli):
    models = STANDARD | FUSED
    assert outcomes(cli, models, "b.py", {"b.py": SPOILED})[0] == models.keys()


def test_node_tests_agree_with_the_published_answers():
    command = [sys.executable, ROOT / "bench/onnx_nodes.py", "--every", "5"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.partition(" agree")[0].split()[-1]) > 200
