"""The shipped back ends, users' own, and what is said when one will not start."""

from pathlib import Path

import numpy as np
import pytest

import assay
from assay.library import MODULES

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "backends" / "kernels.py")
ORDINARY = [
    "--ops",
    "add,mul,tanh,sum,transpose,matmul,gather",
    "--dtypes",
    "f32",
    "--max-elements",
    "12",
    "--oracle",
    "none",
    "--json",
]


@pytest.fixture(params=MODULES)
def name(request):
    pytest.importorskip(MODULES[request.param])
    return request.param


def test_a_shipped_adapter_is_sound(cli, name):
    done = cli("backend", "check", name)
    assert done.status == 0, done.out + done.err


def test_ordinary_programs_pass(cli, name):
    modes = "value" if name == "numpy" else "value,vjp"
    report = cli("fuzz", "--backend", name, "--modes", modes, "--cases", "40", *ORDINARY).json()
    assert [found["program"] for found in report["findings"] if found["verdict"] != "fragile"] == []
    assert report["verdicts"]["ok"] > 40


def test_jitted_jax_is_judged_on_its_outputs(cli):
    pytest.importorskip("jax")
    case = "x: bf16[3] = [0.5, 1.5, -2]\na = tanh(x)\nb = mul(a, x)\ny = sum(b)\n"
    wrong = "import assay, jax\nbackend = assay.shipped('jax').extend({'tanh': jax.numpy.cos})"
    report = cli(
        "run", "p.case", "--backend", "jax", "--compile", "--json", files={"p.case": case}
    ).json()
    assert report["backend"]["fuses"]
    assert report["verdicts"]["ok"] == 3
    report = cli(
        "run", "p.case", "--backend", "w.py", "--compile", "--json", files={"w.py": wrong}
    ).json()
    assert (report["verdicts"]["wrong"], report["verdicts"]["undecided"]) == (1, 2)


def test_the_example_passes_and_fails_with_its_bug(cli, monkeypatch):
    arguments = ["fuzz", "--backend", EXAMPLE, "--cases", "300", "--oracle", "none", "--json"]
    assert cli(*arguments).status == 0
    monkeypatch.setenv("BUG", "1")
    found = cli(*arguments).json()["findings"][0]
    assert (found["op"], found["steps"], found["elements"]) == ("softmax", 1, 2)


def test_generation_stays_inside_the_declaration_and_print_is_harmless(cli):
    source = """
import os, assay
def add(a, b):
    print("noise"); os.write(1, b"more noise\\n")
    assert a.shape == b.shape and a.ndim == 2 and a.size and a.flags.c_contiguous
    assert (abs(a) < float("inf")).all()
    return a + b
limits = dict.fromkeys(["strided", "broadcasting", "empty", "non_finite"], False)
limits.update(min_rank=2, max_rank=2)
backend = assay.Backend({"add": add}, restrictions={"add": limits})
"""
    done = cli(
        "fuzz",
        "--backend",
        "b.py",
        "--ops",
        "add",
        "--cases",
        "300",
        "--json",
        files={"b.py": source},
    )
    report = done.json()
    assert done.status == 0
    assert report["verdicts"]["ok"] >= 300
    assert report["verdicts"]["unsupported"] == 0
    assert {"broadcasting", "the option alpha", "ranks above 2"} <= set(
        report["backend"]["excluded"]
    )


@pytest.mark.parametrize(
    ("arguments", "source", "cause"),
    [
        (["b.py", "--python", "no-such-python"], "", "cannot run no-such-python"),
        (["gone.py"], "", "there is no Python file"),
        (["b.py"], "import no_such_module", "No module named 'no_such_module'"),
        (["b.py"], "def f():\n    return 1 / 0\nf()", 'b.py", line 2, in f'),
        (["b.py"], "x = 1", "must define `backend"),
        (["exec:echo '{\"protocol\": 7}'"], "", "protocol version 7"),
    ],
)
def test_a_back_end_that_cannot_start_says_why(cli, arguments, source, cause):
    done = cli("fuzz", "--backend", *arguments, files={"b.py": source})
    assert done.status == 2
    assert cause in done.err


def test_backend_check_finds_an_adapter_that_ignores_strides(cli):
    source = """
from assay.libraries.numpy import Adapter
Adapter.decode = lambda self, tensor: tensor.storage[: tensor.values().size].reshape(tensor.shape)
OPERATORS = {"neg": lambda x: -x}
"""
    done = cli("backend", "check", "b.py", files={"b.py": source})
    assert done.status == 1
    assert "strides(1,2)" in done.out


def test_check_op_passes_a_right_kernel_and_shows_a_wrong_one():
    assert assay.check_op("expm1", np.expm1).data["verdicts"]["ok"] > 250
    with pytest.raises(AssertionError, match=r"y = expm1\(x\)"):
        assay.check_op("expm1", lambda x: np.exp(x) - 1)
    with pytest.raises(assay.Inconclusive):
        assay.check_op("bitwise_not", np.invert)


def test_check_op_gives_a_kernel_the_arrays_that_it_names():
    torch = pytest.importorskip("torch")
    assay.check_op("square", lambda x: torch.mul(x, x), modes=["value", "vjp"], cases=60)
    with pytest.raises(AssertionError, match="square-vjp"):
        assay.check_op("square", lambda x: torch.mul(x, x.detach()), modes=["vjp"], cases=60)


@pytest.mark.parametrize("backend", ["engine", "reference", "pytorch"])
@pytest.mark.parametrize("dtype", ["f8e4m3", "f8e5m2"])
def test_8_bit_floats_are_stored_and_cast(cli, backend, dtype):
    if backend == "pytorch":
        pytest.importorskip("torch")
    case = f"x: f32[3] = [0.3, -440, 0.002]\nb = to(x, {dtype})\n"
    case += "r = reshape(b, [3])\ny = to(r, f64)\nreturn y"
    flags = ["--backend", backend, "--oracle", "none", "--json"]
    report = cli("run", "a.case", *flags, files={"a.case": case}).json()
    assert (report["outputs"]["y"]["values"], report["verdicts"]["ok"]) == (
        [0.3125, -448, 2**-9],
        3,
    )
    assert (
        cli("run", "b.case", *flags, files={"b.case": f"x: {dtype}[] = 1\ny = exp(x)"}).status == 3
    )
    assert (
        cli("fuzz", "--ops", "to", "--dtypes", f"f32,bf16,{dtype}", "--cases", "200", *flags).status
        == 0
    )


@pytest.mark.parametrize(("backend", "module"), [("pytorch", "torch"), ("jax", "jax")])
def test_a_forward_derivative_of_a_forward_derivative(cli, backend, module):
    pytest.importorskip(module)
    case = "x: f32[] = 2\nt: f32[] = 1\ny = pow(x, 3)\nd = jvp(y, x, t)\nh = jvp(d, x, t)"
    report = cli("run", "a.case", "--backend", backend, "--json", files={"a.case": case}).json()
    assert (report["verdicts"]["ok"], report["outputs"]["h"]["values"]) == (3, [12])
