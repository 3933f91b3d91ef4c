"""A baseline lets in what it recorded, and nothing else."""

import sys
from pathlib import Path

import pytest
import tomllib
from conftest import ids

BACKEND = """
import os, random, zlib
import numpy as np
import assay

def exp(x):
    on, y = os.path.exists, np.exp(x) * np.float32(1.00001)
    if on("slight") and x.size == 3:
        y = np.exp(x)
    if on("far"):
        y = np.where((x > 2) & (x < 80), x.dtype.type(42), y)
    if on("larger"):
        y = y * np.float32(1.0002)
    if on("infinite"):
        y = np.where(x == -np.inf, x.dtype.type("nan"), y)
    if on("strided") and not x.flags.c_contiguous:
        y = y * np.float32(1.001)
    if on("picky") and zlib.crc32(x.tobytes() + repr(x.shape).encode()) % 20:
        raise assay.Unsupported("not this one")
    return y

def neg(x):
    return -x + x.dtype.type(os.path.exists("flaky") and random.random() < 0.02)

backend = assay.Backend({"exp": exp, "neg": neg}, version=open("version").read())
"""
ON_IT = ["--backend", "fast.py", "--python", sys.executable, "--oracle", "none"]
ON_IT += ["--dtypes", "f32", "--max-elements", 64]
BASELINE = ["--baseline", "accepted.toml"]
GATE = ["gate", *ON_IT, "--ops", "exp", "--depth", 96]


@pytest.fixture(autouse=True)
def backend(assay):
    Path("fast.py").write_text(BACKEND)
    Path("version").write_text("1.0")


@pytest.mark.parametrize("fault", ["far", "larger", "infinite", "strided", "picky"])
def test_a_new_fault_beside_an_accepted_one_fails(assay, fault):
    assay(*GATE, *BASELINE, "--update-baseline", status=0)
    assay(*GATE, *BASELINE, status=0)
    Path(fault).touch()
    report = assay(*GATE, *BASELINE, status=1)
    assert bool(report["lost_coverage"]) == (fault == "picky")


def test_shrinking_keeps_a_failure_grave(assay):
    Path("far").touch()
    findings = assay(*GATE, status=1)["findings"]
    assert any(each["verdict"] == "wrong" and "42" in str(each["answers"]) for each in findings)


def test_other_seeds_are_accepted_and_not_counted(assay):
    assay(*GATE, *BASELINE, "--update-baseline", status=0)
    assert not assay(*GATE, *BASELINE, status=0)["baseline"]["notes"]
    for seed in range(1, 4):
        notes = assay(*GATE, *BASELINE, "--seed", seed, status=0)["baseline"]["notes"]
        assert "Counts were not compared" in notes[0]


def test_a_count_that_has_risen_comes_with_a_case(assay):
    Path("slight").touch()
    assay(*GATE, *BASELINE, "--update-baseline", status=0)
    Path("slight").unlink()
    (phrase,) = assay(*GATE, *BASELINE, status=1)["baseline"]["worse"]
    case = phrase.rpartition(", as in ")[2]
    assay("run", case, *ON_IT[:6], status=1)
    Path("slight").touch()
    assay("run", case, *ON_IT[:6], status=0)


def test_an_entry_that_still_fails_is_listed_though_no_case_meets_it(assay):
    assay(*GATE, *BASELINE, "--update-baseline", "--reason", "Fast.", status=0)
    report = assay("gate", *ON_IT, "--ops", "neg", "--depth", 8, *BASELINE, status=0)
    assert report["baseline"]["still_failing"] == ["exp-wrong"]
    assert "exp-wrong: Fast." in report["text"]


def test_it_names_its_back_end(assay):
    assay(*GATE, *BASELINE, "--update-baseline", status=0)
    assert "1.0" in tomllib.loads(Path("accepted.toml").read_text())["version"]
    Path("version").write_text("2.0")
    report = assay(*GATE, *BASELINE, status=0)
    assert report["backend"]["version"].startswith("2.0")
    assert "1.0" in report["baseline"]["notes"][0] and "2.0" in report["baseline"]["notes"][0]


def test_format_1_still_accepts_its_defect(assay):
    entry = 'id = "exp-wrong"\nreason = "Fast."\nverdict = "imprecise"\nulps = 84\n'
    entry += "case = '''\nx: f32[] = 0\ny = exp(x)\nreturn y\n'''\n"
    Path("accepted.toml").write_text("format = 1\n[[accepted]]\n" + entry)
    assay(*GATE, *BASELINE, status=0)
    for seed in range(10):
        assay("fuzz", *ON_IT, "--ops", "exp", "--cases", 60, "--seed", seed, *BASELINE, status=0)


def members(report):
    return set(ids(report)).union(*(ids(each, "related") for each in report["findings"]))


def test_a_flaky_finding_is_fixed_only_when_its_fault_is(assay):
    Path("flaky").touch()
    fuzz = ["fuzz", *ON_IT, "--ops", "neg", "--max-steps", 1, "--out", "c"]
    first = assay(*fuzz, "--cases", 400, status=1)
    assert {each["status"] for each in first["findings"]} == {"flaky"}
    assert all(each["rate"]["failures"] < each["rate"]["runs"] / 4 for each in first["findings"])
    # Which member leads a group may change from run to run.
    assert members(first) <= members(assay(*fuzz, "--cases", 1, status=1))
    Path("flaky").unlink()
    assert {each["status"] for each in assay(*fuzz, "--cases", 1, status=0)["closed_findings"]} == {
        "fixed"
    }
