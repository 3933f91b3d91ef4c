import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")

ROOT = Path(__file__).parents[2]
MODELS = ROOT / "examples/models"
BACKEND = ("--backend", "onnxruntime", "--oracle", "none", "--json")
PLANTED = """
import assay
right = assay.shipped("onnxruntime")
backend = right.extend({"sigmoid": lambda x: right.operators["sigmoid"](x) * 1.001})
"""


def save_model(*nodes):
    x, y = (onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, ["n", 3]) for n in "xy")
    graph = onnx.helper.make_graph([onnx.helper.make_node(*each) for each in nodes], "g", [x], [y])
    onnx.save(
        onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)]), "m.onnx"
    )


@pytest.mark.parametrize("flags", [(), ("--compile",)])
@pytest.mark.parametrize(("model", "steps"), [("cnn", 16), ("transformer", 58)])
def test_an_exported_model_is_right(cli, model, steps, flags):
    done = cli("run", MODELS / f"{model}.onnx", *BACKEND, *flags)
    assert done.status == 0 and done.json()["verdicts"]["ok"] >= steps


def test_a_fault_in_one_node_is_named(cli):
    done = cli("run", MODELS / "cnn.onnx", "--backend", "planted.py", files={"planted.py": PLANTED})
    assert done.status == 1 and "first node  Sigmoid '/5/Sigmoid'" in done.out
    assert ", 1 finding" in done.out


def test_nodes_after_one_that_assay_lacks_are_judged(cli):
    save_model(("Unique", ["x"], ["a"]), ("Exp", ["a"], ["y"]))
    np.save("x.npy", np.float32([[1, 3, 2]]))
    report = cli("run", "m.onnx", "--input", "x=x.npy", *BACKEND).json()
    assert report["unjudged_nodes"] == ["Unique 'a', number 1: assay lacks this operator"]
    assert report["outputs"]["y"]["values"] == pytest.approx(np.exp([1, 2, 3]))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--size", "batch=3"], "no size batch"),
        (["--input", "z=x.npy"], "the model has x"),
        (["--input", "x=x.npy"], "x is float64[2], and the model takes float32"),
    ],
)
def test_a_bad_input_is_named(cli, flags, cause):
    save_model(("Exp", ["x"], ["y"]))
    np.save("x.npy", np.zeros(2))
    done = cli("run", "m.onnx", *flags, *BACKEND)
    assert done.status == 2 and cause in done.err


def test_a_file_that_is_no_model_is_refused(cli):
    done = cli("run", "m.onnx", *BACKEND, files={"m.onnx": "x: f32[2]"})
    assert done.status == 2 and "m.onnx is no ONNX model" in done.err


def test_node_tests_give_the_published_answers():
    command = [sys.executable, ROOT / "bench/onnx_nodes.py", "--every", "23"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "gives the published answer" in done.stdout, done.stdout
