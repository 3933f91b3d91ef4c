"""A finding's Python script needs its library alone, and judges as assay does."""

import contextlib
import importlib.util
import io
import re
import subprocess
import sys
from pathlib import Path

import pytest

from assay.program import find_program

ROOT = Path(__file__).resolve().parents[2]
DEFECTS = {
    "pytorch": (ROOT / "corpus/libtorch/logcumsumexp-tangent.case").read_text(),
    "numpy": "x: c64[2] strides(2) = 1e-10+0j\ny = log1p(x)",
    "jax": "x: f64[] = 1000.3\nt: f64[] = 1\ny = exp2(x)\nd = jvp(y, x, t)",
    "mlx": "x: f64[1] offset(1) = 0.3\ng: f64[1] = 1\ny = sin(x)",
}


def need(library):
    if importlib.util.find_spec("torch" if library == "pytorch" else library) is None:
        pytest.skip(f"there is no {library}")


@pytest.mark.parametrize("library", DEFECTS)
def test_a_script_fails_by_its_assertion(cli, tmp_path, library):
    need(library)
    script = cli("export", "a.case", "--backend", library, files={"a.case": DEFECTS[library]}).out
    done = subprocess.run([sys.executable, "-I", "-c", script], capture_output=True, text=True)
    assert re.search(r"AssertionError: got .*, and it should be", done.stderr), script + done.stderr


def test_scripts_of_an_old_libtorchs_defects_pass_on_pytorch():
    need("pytorch")
    mended = [
        case
        for case in (ROOT / "corpus/libtorch").iterdir()
        if "libtorch 2.14.1: right" in case.read_text()
    ]
    exports = [
        subprocess.run(
            [find_program(), "export", case, "--backend", "torch-1.13"],
            capture_output=True,
            text=True,
        )
        for case in mended
    ]
    assert sum(done.returncode == 0 for done in exports) >= 6
    for done in exports:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(done.stdout, {})
