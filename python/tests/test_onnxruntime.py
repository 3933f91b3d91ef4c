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


# A provider that is listed. It has no Erf or, with BROKEN, does not start.
PROVIDER = """
import assay, onnx, onnxruntime

class Session(onnxruntime.InferenceSession):
    def __init__(self, model, options, providers, **keywords):
        graph = (onnx.load_from_string if isinstance(model, bytes) else onnx.load)(model).graph
        try:
            is_strict = options.get_session_config_entry("session.disable_cpu_ep_fallback") == "1"
        except RuntimeError:
            is_strict = False
        if is_strict and any(node.op_type == "Erf" for node in graph.node):
            raise RuntimeError("fallback to CPU EP has been explicitly disabled by the user")
        super().__init__(model, **keywords)

    def get_providers(self):
        return ["AbacusExecutionProvider"] * (not BROKEN) + ["CPUExecutionProvider"]

onnxruntime.InferenceSession = Session
onnxruntime.get_available_providers = lambda: ["AbacusExecutionProvider", "CPUExecutionProvider"]
backend = assay.shipped("onnxruntime")
"""


@pytest.mark.parametrize(
    ("is_broken", "status", "words"),
    [
        (True, 2, "AbacusExecutionProvider did not start"),
        (
            False,
            3,
            "Erf 'y', number 2: the runtime refuses it: AbacusExecutionProvider would leave",
        ),
    ],
)
def test_the_cpu_never_stands_in_for_a_device(cli, is_broken, status, words):
    onnx = pytest.importorskip("onnx")
    graph = "g (float[4] x) => (float[4] y) { a = Neg (x) y = Erf (a) }"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}'), "m.onnx")
    flags = "--backend", "b.py", "--oracle", "none", "--device", "abacus"
    done = cli("run", "m.onnx", *flags, files={"b.py": PROVIDER.replace("BROKEN", str(is_broken))})
    assert done.status == status and words in done.out + done.err


def test_any_runtime_is_a_back_end_for_fuzz(cli):
    source = """
import assay, numpy, onnx, onnx.reference

def run(model, feeds):
    ys = onnx.reference.ReferenceEvaluator(model).run(None, feeds)
    is_tanh = onnx.load_from_string(model).graph.node[0].op_type == "Tanh"
    return [numpy.where(abs(y) == 1, y * numpy.nan, y) if is_tanh else y for y in ys]

backend = assay.onnx_backend(run, dtypes=["f32"])
"""
    flags = "--backend", "b.py", "--oracle", "none", "--ops", "tanh,neg", "--cases", "200", "--json"
    report = cli("fuzz", *flags, files={"b.py": source}).json()
    assert {each["op"] for each in report["findings"]} == {"tanh"}


def test_opencv_is_a_back_end(cli):
    pytest.importorskip("cv2")
    root = Path(__file__).parents[2]
    flags = "--backend", root / "examples/backends/opencv.py", "--oracle", "none", "--json"
    assert cli("fuzz", *flags, "--ops", "add,relu", "--cases", "100").json()["verdicts"]["ok"] > 50
    # OpenCV does not fold the padding into the pool, as ONNX Runtime does.
    done = cli("run", root / "corpus/found/models/pad-then-max-pool.onnx", *flags)
    assert done.status == 0 and "2 nodes were judged alone, and the whole graph" in done.out
