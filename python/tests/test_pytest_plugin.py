import re
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = """
import os
import numpy as np
import assay

def neg(x):
    return -x * np.float32(1.01 if os.path.exists("broken") else 1)

def test_counts():
    report = assay.check_op("neg", lambda x: np.negative(x), dtypes=["f32"], cases=7, seed=1)
    print("ran", report.data["seed"], report.data["cases"])

def test_operator():
    assay.check_op("neg", neg, dtypes=["f32"], cases=40)

def test_kernel():
    assay.check(neg, np.ones(5, np.float32), reference=np.negative, modes="value", cases=20)
"""
LEAVING = """
import numpy as np
import assay

def check(error, when):
    def kernel(x):
        if when(x):
            raise error
        return -x
    make = lambda n: (np.random.standard_normal(n),)
    sizes = {"n": [1, 3, 4, 5]}
    assay.check(kernel, reference=np.negative, inputs=make, sizes=sizes, modes="value")

def test_size():
    check(assay.Unsupported("no even length"), lambda x: len(x) == 4)

def test_layout():
    check(ValueError(), lambda x: not x.flags.c_contiguous)

def test_whole():
    check(None, lambda x: False)
"""
FATAL = """
import os
import numpy as np
import assay

def kernel(x):
    return os.kill(os.getpid(), 9) if len(x) == 3 else -x

def test_it():
    make = lambda n=5: (np.random.standard_normal(n),)
    assay.check(kernel, reference=np.negative, inputs=make, sizes={"n": [3, 5]}, modes="value")
"""


def pytest_with(*flags):
    Path("test_own.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "-p", "assay.pytest_plugin", "-vs", *flags]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_command_line_replaces_a_tests_seed_and_depth():
    assert "ran 1 7" in pytest_with("-k", "counts").stdout
    assert "ran 0 30" in pytest_with("-k", "counts", "--assay-seed=0", "--assay-depth=30").stdout
    drawn = pytest_with("-k", "counts", "--assay-seed=random").stdout
    assert f"ran {re.search('--assay-seed=([0-9]+)', drawn)[1]} 7" in drawn
    assert "--assay-depth" in pytest_with("--assay-depth=0").stderr


def test_saved_failures_run_first_until_they_pass():
    Path("broken").touch()
    assert "2 failed, 1 passed" in pytest_with().stdout
    saved = list(Path("assay-out").glob("neg-*/*.case"))
    again = pytest_with("--assay-seed=5").stdout
    assert re.findall(r"^test_own.py::test_(\w+)", again, re.M) == ["operator", "kernel", "counts"]
    assert "2 failed" in again
    assert any(case.name in again for case in saved)
    Path("broken").unlink()
    assert "3 passed" in pytest_with().stdout
    assert not [file for file in Path("assay-out").rglob("*") if file.is_file()]


def test_the_summary_shows_what_passing_checks_left_out():
    Path("test_own.py").write_text(LEAVING)
    command = [sys.executable, "-m", "pytest", "-p", "assay.pytest_plugin", "-q"]
    out = subprocess.run(command, capture_output=True, text=True).stdout
    summary = out.partition("passing checks left out")[2]
    assert "no even length" in summary and "refuses x where it is" in summary
    assert "test_whole" not in summary and "3 passed" in summary


def test_saved_failures_lie_under_the_rootdir(monkeypatch):
    Path("pytest.ini").touch()
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    Path("broken").touch()
    assert "1 failed" in pytest_with("-k", "kernel").stdout
    assert list(Path("../assay-out").glob("neg-*/*.case")) and not Path("assay-out").exists()


def test_without_the_flag_nothing_is_recorded_or_imported():
    check = "assert not {'torch', 'assay.suite.session'} & set(sys.modules)"
    Path("test_light.py").write_text(f"import sys, assay\ndef test_light():\n    {check}\n")
    assert "1 passed" in pytest_with("test_light.py").stdout
    assert "--assay-html needs --assay" in pytest_with("--assay-html=page.html").stderr


@pytest.mark.parametrize("workers", [[], ["-n1"]], ids=["alone", "xdist"])
def test_a_kernel_that_kills_the_process_is_named_with_its_saved_call(workers):
    if workers:
        pytest.importorskip("xdist")
    Path("test_fatal.py").write_text(FATAL)
    command = [sys.executable, "-m", "pytest", "-p", "assay.pytest_plugin", "test_fatal.py"]
    done = subprocess.run(command + workers, capture_output=True, text=True)
    words = re.search(r"ended the process of test_fatal.py::test_it .* saved as (\S+)", done.stderr)
    assert done.returncode == (1 if workers else -9) and words, done.stderr
    assert "n = 3" in Path(words[1]).read_text()
