"""`library=`, for arrays that assay does not know."""

import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
import own_arrays
import pytest
from own_arrays import Var, gate, library

import assay

FILE = own_arrays.__file__


def example(dtype="f4"):
    return [Var(each) for each in np.random.default_rng(0).normal(size=(2, 3, 4)).astype(dtype)]


def stderr_of(script):
    return subprocess.run([sys.executable, "-I", script], capture_output=True, text=True).stderr


def test_a_right_kernel_passes():
    report = assay.check(own_arrays.commuted, *example(), reference=gate, library=library, cases=30)
    assert "30 judged" in report.text


@pytest.mark.parametrize("name", ["steep", "shifted", "widening", "writing"])
def test_a_wrong_kernel_fails_and_so_does_its_script(name):
    with pytest.raises(AssertionError) as failed:
        kernel = getattr(own_arrays, name)
        assay.check(kernel, *example(), reference=gate, library=library, cases=30)
    case = Path(failed.value.args[0].data["findings"][0]["case_file"])
    assert "AssertionError" in (error := stderr_of(case.with_suffix(".py"))), error


def test_gradcheck_uses_its_autodiff():
    assay.gradcheck(gate, *example("f8"), library=library)
    assay.gradcheck(lambda x, unused: x.tanh(), *example("f8"), library=library)
    with pytest.raises(AssertionError, match="derivative"):
        assay.gradcheck(own_arrays.steep, *example("f8"), library=library)


def test_a_library_with_no_f64_gives_no_verdict_from_narrowed_values():
    def narrowed(values):
        return Var(values.astype("f4") if values.dtype == "f8" else values)

    narrow = dataclasses.replace(library, from_numpy=narrowed)
    with pytest.raises((assay.Inconclusive, ValueError), match="f64"):
        assay.check(own_arrays.shifted, *example(), reference=gate, library=narrow, cases=5)


def test_a_wrong_description_is_refused():
    wrong = dataclasses.replace(library, to_numpy=lambda x: x.values)
    with pytest.raises(ValueError, match=r"no array goes from NumPy to vars and back.*values"):
        assay.gradcheck(gate, *example("f8"), library=wrong)


def test_the_command_takes_it_from_a_file(cli):
    flags = ["--library", f"{FILE}:library", "--input", "x=f64[3]", "--input", "w=f64[3]"]
    assert cli("gradcheck", f"{FILE}:gate", *flags).status == 0
    assert cli("gradcheck", f"{FILE}:steep", *flags).status == 1


def test_check_op_takes_it():
    options = {"library": library, "modes": ["value", "vjp"], "cases": 40}
    assay.check_op("tanh", lambda x: x.tanh(), **options)
    with pytest.raises(AssertionError, match="vjp"):
        assay.check_op("tanh", lambda x: x.tanh(1.01), **options)


def test_array_api_strict_is_a_library_too():
    xp = pytest.importorskip("array_api_strict")
    x = xp.asarray(np.linspace(-1, 1, 12, dtype="f4"))
    options = {"library": "array-api:array_api_strict", "modes": "value", "cases": 20}
    assay.check(lambda x: x * x, x, reference=xp.square, **options)
    with pytest.raises(AssertionError) as failed:
        assay.check(lambda x: x * x * 1.001, x, reference=xp.square, **options)
    case = Path(failed.value.args[0].data["findings"][0]["case_file"])
    assert "AssertionError" in (error := stderr_of(case.with_suffix(".py"))), error
