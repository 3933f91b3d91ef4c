import sys
from pathlib import Path

import pytest

SPOILED = """
import os
import numpy as np
import assay

def spoiled(y):
    if place := os.environ.get("PLACE"):
        y.reshape(-1)[int(place)] += float(os.environ.get("ERROR", 1))
    return y

backend = assay.Backend(
    {"exp": lambda x: spoiled(np.exp(x)), "matmul": lambda a, b: spoiled(a @ b)},
    dtypes=["f16", "f32"],
)
"""
ON_SPOILED = ["--backend", "spoiled.py", "--python", sys.executable, "--oracle", "none"]


@pytest.fixture(autouse=True)
def back_end(assay):
    Path("spoiled.py").write_text(SPOILED)


def test_one_wrong_element_of_a_large_step_is_named(assay, monkeypatch):
    Path("p.case").write_text("x: f32[700,1000]\ny = exp(x)")
    assert assay("run", "p.case", *ON_SPOILED, status=0)["sampled"] == {}
    monkeypatch.setenv("PLACE", "654321")
    assert "y[654,321]" in assay("run", "p.case", *ON_SPOILED, status=1)["text"]


def test_a_step_past_the_limit_is_sampled_and_says_so(assay, monkeypatch):
    Path("p.case").write_text("a: f32[200,100]\nb: f32[100,200]\ny = matmul(a, b)")
    flags = ["run", "p.case", *ON_SPOILED, "--max-work", "1000000"]
    report = assay(*flags, status=0)
    assert report["sampled"] == {"matmul": 1} and "sample" in report["text"]
    monkeypatch.setenv("PLACE", "-1")
    assert "y[199,199]" in assay(*flags, status=1)["text"]


@pytest.mark.parametrize("error", ["nan", "inf"])
def test_a_sampled_step_is_searched_for_what_is_not_finite(assay, monkeypatch, error):
    Path("p.case").write_text("a: f32[200,100]\nb: f32[100,200]\ny = matmul(a, b)")
    monkeypatch.setenv("PLACE", "12345")
    monkeypatch.setenv("ERROR", error)
    report = assay("run", "p.case", *ON_SPOILED, "--max-work", "1000000", status=1)
    assert "y[61,145]" in report["text"]


def test_every_value_of_16_bits_is_tried(assay, monkeypatch):
    flags = ["fuzz", "--exhaustive", *ON_SPOILED, "--ops", "exp"]
    (right,) = assay(*flags, status=0)["worst_errors"]
    assert right["values"] == 2**16 and 0.49 < right["ulps"] < 1
    monkeypatch.setenv("PLACE", str(0x3C00))
    (wrong,) = assay(*flags, status=1)["worst_errors"]
    assert wrong["at"] == "1" and 511 < wrong["ulps"] < 513
