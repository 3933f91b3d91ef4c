"""What a user's back end is given, and what its findings' scripts call."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

QUICK = ["--oracle", "none", "--jobs", "1", "--seed", "1", "--max-elements", "16", "--json"]
FOR_INTEGERS = """
import numpy as np, assay

def one(dim):
    if isinstance(dim, tuple) and len(dim) != 1 or dim is None:
        raise assay.Unsupported("several axes")
    return dim

def squeeze(x, dim):
    return x.squeeze(dim) if x.shape[one(dim)] == 1 else x

OPERATORS = {
    "sum": lambda x, dim, keepdim: x.sum(one(dim) % x.ndim, keepdims=keepdim),
    # A tuple would quietly take the other branch.
    "mean": lambda x, dim: x.mean(dim) if isinstance(one(dim), int) else x.mean(),
    "flip": lambda x, dims: np.flip(x, one(dims) + 0),
    "squeeze": squeeze,
}
"""
FOR_TUPLES = """
import numpy as np, assay

OPERATORS = {
    # 0 would quietly mean every axis.
    "sum": lambda x, dim, keepdim: x.sum(dim or None, keepdims=keepdim),
    "mean": lambda x, dim: x.mean(None if dim is None else tuple(dim)),
    "flip": lambda x, dims: np.flip(x, dims) if dims else x,
    "squeeze": assay.shipped("numpy").operators["squeeze"],
    "roll": lambda *x, **options: assay.shipped("numpy").operators["roll"](*x, **options),
}
"""
RESTRICTED = """
import assay

def total(x, dim):
    assert x.ndim == 2
    return x.sum(dim % 2)

def mean(x, **options):
    assert (options["dim"], options["keepdim"], options["dtype"]) == (-1, True, None)
    return x.mean(-1, keepdims=True)

backend = assay.Backend({"sum": total, "mean": mean}, restrictions={
    "sum": {"min_rank": 2, "max_rank": 2, "options": {"dim": [[0], [1]]}},
    "mean": {"options": {"dim": [-1], "keepdim": [True], "dtype": [None]}},
})
"""
HEADS = {
    "numpy": "import numpy as xp",
    "pytorch": "import torch as xp",
    "jax": "import jax.numpy as xp",
    "mlx": "import mlx.core as xp",
}
SINE = "x: f32[2] = [0.5, 1]\ny = sin(x)\n"
SLOPE = "x: f32[2] = [0, 0]\ng: f32[2] = 1\ny = sin(x)\nd = {}(y, x, g)\n"


def run(script):
    return subprocess.run([sys.executable, "-IB", script], capture_output=True, text=True, cwd="/")


@pytest.mark.parametrize(
    "adapter", [FOR_INTEGERS, FOR_TUPLES, RESTRICTED], ids=["integers", "tuples", "restricted"]
)
def test_a_kernel_gets_one_dim_in_the_form_that_it_is_written_for(cli, adapter):
    done = cli("fuzz", "--backend", "b.py", "--cases", "300", *QUICK, files={"b.py": adapter})
    assert done.status == 0, done.out + done.err
    assert done.json()["verdicts"]["ok"] > 150 and not done.json()["never_decided"]


def test_a_kernel_that_takes_both_gets_what_the_case_shows(cli):
    adapter = "def total(x, dim):\n    open('seen', 'a').write(repr(dim))\n    return x.sum(dim)\n"
    files = {
        "b.py": adapter + "OPERATORS = {'sum': total}",
        "a.case": "x: f32[2] = 1\ny = sum(x, dim=-1)",
    }
    assert cli("run", "a.case", "--backend", "b.py", files=files).status == 0
    assert "-1" in Path("seen").read_text() and "," not in Path("seen").read_text()


@pytest.mark.parametrize(
    ("library", "case"),
    [
        pytest.param("numpy", SINE, id="numpy"),
        pytest.param("pytorch", SLOPE.format("vjp"), id="pytorch"),
        pytest.param("jax", SLOPE.format("jvp"), id="jax"),
        pytest.param("mlx", SLOPE.format("vjp"), id="mlx"),
    ],
)
def test_a_script_calls_the_users_kernel(cli, tmp_path, library, case):
    pytest.importorskip(HEADS[library].split()[1])
    adapter = f"{HEADS[library]}\nimport assay\nbackend = assay.shipped({library!r})"
    adapter += ".extend({'sin': lambda x: xp.sin(x * FACTOR)})"
    files = {"a.case": case, "b.py": "FACTOR = 2\n" + adapter}
    script = tmp_path / "script.py"
    script.write_text(cli("export", "a.case", "--backend", "b.py", files=files).out)
    assert "AssertionError: got" in (error := run(script).stderr), error
    (tmp_path / "b.py").write_text("FACTOR = 1\n" + adapter)
    assert run(script).returncode == 0


@pytest.mark.parametrize(
    ("kernel", "reason"),
    [
        ("lambda x: (-x).astype('f8')", "it gave f64"),
        ("lambda x: (-x).reshape(-1)[:0]", "it gave f32[0]"),
    ],
)
def test_a_wrong_result_outside_the_declaration_is_a_finding(cli, kernel, reason):
    adapter = f"import assay\nbackend = assay.Backend({{'neg': {kernel}, 'abs': abs}}, "
    adapter += "restrictions={'*': {'empty': False}})"
    done = cli("fuzz", "--backend", "b.py", "--cases", "30", *QUICK, files={"b.py": adapter})
    assert done.status == 1 and reason in done.out, done.out + done.err
    assert cli("backend", "check", "b.py").status == 1


def test_a_right_result_outside_the_declaration_is_unsupported(cli):
    files = {
        "b.py": "OPERATORS = {'lt': lambda x, y: x < y}",
        "a.case": "x: f32[2] = 1\ny = lt(x, x)",
    }
    done = cli("run", "a.case", "--backend", "b.py", files=files)
    assert "does not declare the dtype bool" in done.out and done.status != 1


def test_a_kernel_need_not_skip_an_empty_part_as_pytorch_does(cli):
    files = {
        "b.py": "import numpy\nOPERATORS = {'cat': lambda xs, dim: numpy.concatenate(xs, dim)}"
    }
    files["a.case"] = "x: f32[0] = []\nw: f32[1,1] = 0\ny = cat([x, w])"
    done = cli("run", "a.case", "--backend", "b.py", files=files)
    assert "only PyTorch skips" in done.out and done.status != 1


def test_a_script_shows_that_an_input_was_modified(cli, tmp_path):
    adapter = "def neg(x):\n    y = -x\n    x[-1] *= {}\n    return y\nOPERATORS = {{'neg': neg}}"
    files = {"b.py": adapter.format(-1), "a.case": "x: f32[3] = [nan, 0.1, 0]\ny = neg(x)"}
    script = tmp_path / "script.py"
    script.write_text(cli("export", "a.case", "--backend", "b.py", files=files).out)
    assert "AssertionError: x has changed" in run(script).stderr
    (tmp_path / "b.py").write_text(adapter.format(1))
    assert run(script).returncode == 0


def test_a_law_has_a_script_only_if_its_own_program_fails(cli):
    adapter = (
        "import assay\ndef to(x, dtype):\n    assert dtype != {!r}\n    return x.astype(dtype)"
    )
    adapter += "\nbackend = assay.Backend({{'to': to}}, dtypes=['f32', 'f64'])"
    case = "law: roundtrip/widening\nx: f32[1] = 1\ny = to(x, dtype=f64)"
    export = ["export", "a.case", "--backend", "b.py"]
    done = cli(*export, files={"a.case": case, "b.py": adapter.format("float32")})
    assert done.status == 2 and "cannot state its law" in done.err
    assert 'kernels["to"]' in cli(*export, files={"b.py": adapter.format("float64")}).out


def test_a_script_calls_a_kernel_on_the_users_own_arrays(cli, tmp_path):
    adapter = f"import sys\nsys.path.append({str(Path(__file__).parent)!r})\n"
    adapter += "import assay\nfrom own_arrays import library\n"
    adapter += (
        "backend = assay.Backend({'tanh': lambda x: x.tanh(2)}, library, modes=['value', 'vjp'])"
    )
    done = cli("fuzz", "--backend", "b.py", "--cases", "20", *QUICK, files={"b.py": adapter})
    assert {(x["mode"], x["script_reproduces"]) for x in done.json()["findings"]} == {("vjp", True)}
    assert not list(tmp_path.rglob("*.cpp"))


def test_no_script_is_written_where_it_would_call_another_library(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    server = "import sys, assay\nfrom assay import interpreter, library, wire\n"
    server += "backend = assay.Backend({'sin': lambda x: x})\n"
    server += "server = interpreter.Interpreter(backend, library.open_library('numpy'))\n"
    server += "wire.greet(server.greeting(), sys.stdout)\n"
    server += "wire.answer_requests(server.answer, sys.stdin, sys.stdout)\n"
    backend = ["--backend", f"exec:{sys.executable} server.py"]
    files = {"server.py": server, "a.case": SINE}
    assert cli("fuzz", *backend, "--cases", "8", "--out", "out", *QUICK, files=files).status == 1
    kinds = {each.suffix for each in (tmp_path / "out").iterdir()}
    assert ".case" in kinds and not kinds & {".py", ".cpp"}
    assert "has no script" in cli("export", "a.case", *backend).err
    assert "y = sin(x)" in cli("export", "a.case", "--issue", *backend).out
