"""--backend array-api:MODULE."""

import subprocess
import sys

import pytest

QUICK = ["--oracle", "none", "--jobs", "1", "--seed", "1", "--max-elements", "24", "--json"]
STRICT = "array-api:array_api_strict"
# NumPy's own defects, and the strict library's refusal to cast complex numbers to bool.
DEFECTIVE = {"log1p", "diagonal", "tril", "triu", "to"}
MINE = """
import numpy
from numpy import *
from numpy import __array_api_version__, __array_namespace_info__
"""
# Each of these answers as the standard allows, and not as NumPy does.
ECCENTRIC = """
def add(x, y):
    if ndim(x) and ndim(y) and (x.dtype.kind in "iu") != (y.dtype.kind in "iu"):
        raise TypeError("two kinds")
    return numpy.add(x, y)

def multiply(x, y):
    z = numpy.multiply(x, y)
    if z.dtype.kind not in "iu":
        return z
    exact = numpy.multiply(x, y, dtype=float)
    return where((exact > iinfo(z.dtype).max) | (exact < iinfo(z.dtype).min), 7, z)

def floor_divide(x, y):
    z = numpy.floor_divide(x, y)
    return floor(divide(x, y)) if z.dtype.kind == "f" else where(equal(y, 0), 7, z)

def argmax(x, axis, keepdims):
    x = where(isnan(x), -inf, x) if x.dtype.kind == "f" else x
    return numpy.argmax(x, axis, keepdims=keepdims)

def clip(x, min, max):
    return numpy.clip(numpy.clip(x, None, max), min, None)
"""


@pytest.fixture
def numpy_2():
    pytest.importorskip("numpy", minversion="2.1")


def test_array_api_strict_gets_only_the_standards_calls(cli):
    pytest.importorskip("array_api_strict")
    report = cli("fuzz", "--backend", STRICT, "--cases", "1500", *QUICK).json()
    grave = [each for each in report["findings"] if each["verdict"] != "fragile"]
    assert {each["op"] for each in grave} <= DEFECTIVE, report["text"]
    assert all(each["script_reproduces"] for each in report["findings"]), report["text"]
    assert report["verdicts"]["ok"] > 1400 and len(report["never_decided"]) < 10


def test_what_the_standard_leaves_open_is_no_finding(cli, numpy_2):
    flags = ["--ops", "add,mul,floor_divide,argmax,clamp", "--cases", "600", *QUICK]
    done = cli("fuzz", "--backend", "array-api:mine", *flags, files={"mine.py": MINE + ECCENTRIC})
    assert done.status == 0, done.out + done.err
    assert done.json()["verdicts"]["ok"] > 300
    assert "the standard leaves open the overflow of integers" in done.out


@pytest.mark.parametrize(
    ("op", "fault"),
    [
        ("add", "def add(x, y): return numpy.add(x, y).astype(getattr(x, 'dtype', None))"),
        ("argmax", "def argmax(x, **k): return numpy.argmax(x, **k).astype(int32)"),
        ("var", "def var(x, correction, **k): return numpy.var(x, **k)"),
    ],
)
def test_a_fault_is_found_and_its_script_calls_the_module(cli, tmp_path, numpy_2, op, fault):
    flags = ["--ops", op, "--cases", "60", "--max-steps", "1", *QUICK]
    done = cli("fuzz", "--backend", "array-api:mine.py", *flags, files={"mine.py": MINE + fault})
    finding = next(each for each in done.json()["findings"] if each["verdict"] == "wrong")
    assert (
        subprocess.run(finding["replay"], shell=True, cwd="/", capture_output=True).returncode == 1
    )
    script = [sys.executable, "-IB", (tmp_path / finding["case_file"]).with_suffix(".py")]
    assert b"AssertionError" in subprocess.run(script, cwd="/", capture_output=True).stderr
    (tmp_path / "mine.py").write_text(MINE)
    assert subprocess.run(script, cwd="/", capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("module", "cause"),
    [("json", "has no asarray"), ("a-b", "names no module"), ("absent", "No module named")],
)
def test_a_module_that_will_not_do_is_refused(cli, module, cause):
    done = cli("fuzz", "--backend", f"array-api:{module}", "--cases", "1")
    assert done.status == 2 and cause in done.err
