"""assay leaves its caller's process as it was, and agrees with each library's own docs."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import assay


def test_check_op_leaves_jax_in_32_bits():
    jax = pytest.importorskip("jax")
    assay.check_op("neg", jax.numpy.negative, library="jax", dtypes=["f64"], cases=5)
    assert jax.numpy.ones(1).dtype == "float32"


def test_check_op_judges_an_mlx_kernel_as_compiled():
    mx = pytest.importorskip("mlx.core")
    assay.check_op("neg", mx.negative, library="mlx", dtypes=["f32"], cases=5)
    traces = []
    compiled = mx.compile(lambda x: traces.append(1) or x)
    compiled(mx.ones(2)), compiled(mx.ones(2))
    assert len(traces) == 1


def test_a_replay_command_outlives_check_op():
    with pytest.raises(AssertionError) as caught:
        assay.check_op("expm1", lambda x: np.exp(x) - 1)
    replay = caught.value.args[0].data["findings"][0]["replay"]
    assert subprocess.run(replay, shell=True, cwd="/", capture_output=True).returncode == 1


@pytest.mark.parametrize(
    ("backend", "case", "verdict"),
    [
        ("numpy", "x: i8[2] = [1, 3]\ny = sinc(x)", "ok"),
        ("jax", "x: i32[2] = [1, 2]\ne: i32[2] = [-1, -3]\ny = pow(x, e)", "unsupported"),
        ("mlx", "x: i32[] = -7\nd: i32[] = 2\ny = floor_divide(x, d)", "wrong"),
    ],
)
def test_what_a_library_documents_decides(cli, backend, case, verdict):
    pytest.importorskip(backend)
    done = cli("run", "a.case", "--backend", backend, "--json", files={"a.case": case})
    assert done.json()["verdicts"][verdict] == 1


def test_relu_may_follow_ieee(cli):
    pytest.importorskip("mlx")
    flags = ["--laws", "autograd/relu-blocks", "--cases", "20", "--oracle", "none"]
    assert cli("fuzz", "--backend", "mlx", *flags).status == 0


def test_a_jvp_sees_a_primal_with_gaps():
    torch = pytest.importorskip("torch")
    from assay.libraries.pytorch import Adapter

    x, seen = torch.ones(6)[::2], []
    Adapter().jvp(lambda x: seen.append(x.stride()) or [x], [x], [torch.ones(3)])
    assert seen == [(2,)]


def test_a_broken_compiler_is_named_at_the_start(cli, monkeypatch):
    pytest.importorskip("torch")
    broken = "import assay, torch\ntorch.compile = None\nbackend = assay.shipped('pytorch')"
    done = cli("fuzz", "--backend", "b.py", "--compile", files={"b.py": broken})
    assert done.status == 2 and "the compiler fails" in done.err


@pytest.mark.parametrize(
    "case",
    [
        "x: f32[3] strides(2) = [1, 2, 3]\ny = median(x)",
        "x: f32[2] = [1, 2]\nt: f32[1] = 3\ny = mse_loss(x, t)",
    ],
)
def test_a_script_makes_the_call_on_the_memory_that_assay_made(cli, case):
    wrong = "import assay\nfrom assay.export.adapters import STEPS_FOLLOW\n"
    wrong += "backend = assay.Backend({'median': lambda x: x[0] * 9,"
    wrong += "'mse_loss': lambda x, target: target * 9}, script=lambda _: STEPS_FOLLOW)"
    done = cli("export", "a.case", "--backend", "w.py", files={"a.case": case, "w.py": wrong})
    assert re.search(r"nan|aten\.mse_loss|_nn\.mse_loss", done.out), done.out + done.err


def test_the_workflows_use_actions_on_node_24():
    least = {"checkout": 5, "upload-artifact": 6, "download-artifact": 7, "cache": 5}
    for file in (Path(__file__).parents[2] / "ci/github").glob("*.yml"):
        for action, version in re.findall(r"actions/([\w-]+)[/\w]*@v(\d+)", file.read_text()):
            assert int(version) >= least.get(action, 6), action
