"""Kernels that are not PyTorch's: a program in C, and functions of NumPy, JAX and MLX."""

import shlex
from pathlib import Path

import numpy as np
import pytest

import assay
from assay.program import find_program

FORMULA = Path(__file__).parents[2] / "examples/kernels/row_sum.case"
MATRIX = ["--input", "x=f32[n,d]", "--size", "n=1..4", "--size", "d=1..60", "--cases", "40"]
PLAIN = """
import numpy as np

def row_sum(x):
    return x.sum(-1)

def row_mean(x):
    return x.mean(-1)

def pull(g, x):
    return np.broadcast_to(g[:, None], x.shape).copy()

def scaled(x, gain=1, shift=0):
    return x * gain + shift

def unshifted(x, gain=1, shift=0):
    return x * gain

def reordered(x, shift=0, gain=1):
    return shift + gain * x

def square(x):
    return x * x

def same(x):
    return x.copy()

def pick(x, at):
    return x[at]

def pick_of_two(x, at):
    return x[np.minimum(at, 1)]
"""


@pytest.fixture
def check(cli):
    return lambda *arguments: cli("check", *arguments, files={"k.py": PLAIN})


@pytest.fixture
def row_sum():
    program = Path(find_program()).with_name("row-sum")
    if not program.exists():
        pytest.skip("the examples are not built")
    return shlex.quote(str(program))


@pytest.mark.parametrize("reference", [str(FORMULA), "k.py:row_sum"], ids=["case", "python"])
def test_a_lost_tail_in_c_is_found_and_shrunk(check, row_sum, reference):
    flags = ["--reference", reference, *MATRIX, "--first"]
    right = check(f"exec:{row_sum}", *flags)
    assert right.status == 0, right.out + right.err
    wrong = check(f"exec:BUG=1 {row_sum}", *flags)
    assert wrong.status == 1 and "d = 9\n" in wrong.out, wrong.out + wrong.err


def test_a_program_that_takes_nothing_it_is_given_does_not_pass(check, row_sum):
    done = check(f"exec:{row_sum}", "--reference", "k.py:row_sum", "--input", "x=f32[3]")
    assert done.status == 3 and "it takes one matrix" in done.out


@pytest.mark.parametrize(("kernel", "status"), [("row_sum", 0), ("row_mean", 1)])
def test_a_case_is_the_reference_of_a_python_kernel(check, kernel, status):
    done = check(f"k.py:{kernel}", "--vjp", "k.py:pull", "--reference", str(FORMULA), *MATRIX)
    assert done.status == status, done.out + done.err


@pytest.mark.parametrize(("kernel", "status"), [("scaled", 0), ("reordered", 0), ("unshifted", 1)])
def test_an_input_goes_to_the_parameter_of_its_name(check, kernel, status):
    inputs = ["--input", "shift=f32[5]", "--input", "x=f32[5]", "--cases", "12"]
    done = check(f"k.py:{kernel}", "--reference", "k.py:scaled", *inputs)
    assert done.status == status, done.out + done.err


def test_integers_go_past_one(check):
    assert check("k.py:same", "--reference", "k.py:square", "--input", "x=i64[9]").status == 1


@pytest.mark.parametrize(("kernel", "status"), [("pick", 0), ("pick_of_two", 1)])
def test_indices_go_as_far_as_the_reference_takes_them(check, kernel, status):
    inputs = ["--input", "x=f32[n]", "--input", "at=i64[7]", "--size", "n=1..30", "--cases", "40"]
    done = check(f"k.py:{kernel}", "--reference", "k.py:pick", *inputs)
    assert done.status == status, done.out + done.err


def test_the_memory_limit_counts_the_kernel_and_not_assay(cli):
    source = """
import time
import numpy as np

def lean(x):
    return -x

def greedy(x):
    ballast = np.ones(1 << 25)
    time.sleep(2)
    return -x * ballast[0].astype("f4")
"""
    flags = ["--reference", "m.py:lean", "--memory", "48", "--cases", "3", "--first"]
    done = cli("check", "m.py:lean", *flags, "--input", "x=f32[3000000]", files={"m.py": source})
    assert done.status == 0, done.out + done.err
    done = cli("check", "m.py:greedy", *flags, "--input", "x=f32[6]")
    assert done.status == 1 and "memory" in done.out, done.out + done.err


@pytest.fixture(params=["numpy", "jax.numpy", "mlx.core"])
def xp(request):
    return pytest.importorskip(request.param)


def verdict(xp, kernel, reference, cases=24, dtype="f4"):
    def make(width):
        return (xp.array(np.random.standard_normal((3, width)).astype(dtype)),)

    try:
        sizes = {"width": [1, 7, 33]}
        assay.check(kernel, reference=reference, inputs=make, sizes=sizes, cases=cases)
    except assay.Inconclusive:
        return "inconclusive"
    except AssertionError:
        return "fail"
    return "pass"


def test_each_librarys_exceptions_are_findings_unless_they_refuse(xp):
    def raising(error, width):
        def kernel(x):
            if x.shape[1] == width:
                raise error
            return -x

        return kernel

    assert verdict(xp, raising(ValueError(), 33), lambda x: -x) == "fail"
    assert verdict(xp, raising(assay.Unsupported(), 1), lambda x: -x) == "pass"


def test_each_librarys_results_are_compared_by_key(xp):
    def reference(x):
        return {"low": x.min(1), "high": x.max(1), "rows": len(x)}

    def kernel(rows):
        return lambda x: {"rows": rows, "high": -(-x).min(1), "low": -(-x).max(1)}

    assert verdict(xp, kernel(3), reference) == "pass"
    assert verdict(xp, kernel(4), reference) == "fail"


def test_each_library_may_break_a_tie_otherwise(xp):
    def first(x):
        return xp.where(xp.arange(x.shape[1]) == x.argmax(1)[:, None], x, 0).sum(1)

    assert verdict(xp, first, lambda x: x.max(1), 64) == "pass"


def test_small_results_count_down_to_the_rounding_of_usual_ones(xp):
    """An opaque reference may hide terms of the usual size, so far smaller errors do not show."""
    assert verdict(xp, lambda x: xp.exp(x) * (x > -8), xp.exp, 128) == "fail"


def test_no_library_may_give_zero_for_an_overflow(xp):
    def kernel(x):
        return xp.where(x > 12, 0 * x, xp.exp(x))

    assert verdict(xp, kernel, xp.exp, 128, "f2") == "fail"
