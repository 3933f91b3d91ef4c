"""Findings come in the order of their harm, grouped by cause, and in few words."""

import os
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
import tomllib
from conftest import OLD_TORCH, ON_KERNELS, PROGRAM, ROOT, ids

FAULTY = """
import os
import numpy as np
import assay

def in_f32(f):
    return lambda x: f(x.astype("f4")).astype(x.dtype)

def refuses(x):
    raise ValueError(f"no kernel for {x.size} elements")

def neg(x):
    if x.shape == (2, 2) and x.flags.f_contiguous:
        return -x.T
    return -x

def square(x):
    return x * x + (os.environ.get("RELEASE", "2") in "23")

operators = {"abs": refuses, "ceil": refuses, "cos": in_f32(np.cos), "sin": in_f32(np.sin)}
operators |= {"neg": neg, "square": square}
operators["atan"] = lambda x: np.where(abs(x) > 1e30, 0, np.arctan(x))
backend = assay.Backend(operators, dtypes=["f32", "f64"], version=os.environ.get("RELEASE", "2"))
"""
ON_FAULTY = ["--backend", "faulty.py", "--python", sys.executable, "--oracle", "none"]
FUZZ = ["fuzz", *ON_FAULTY, "--cases", 3000, "--max-steps", 1, "--max-elements", 8]
FUZZ += ["--ops", "abs,atan,ceil,cos,neg,sin,square"]


@pytest.fixture(autouse=True)
def backend(assay):
    Path("faulty.py").write_text(FAULTY)


def text_of(*arguments):
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True).stdout


def test_causes_come_in_the_order_of_harm(assay):
    report = assay(*FUZZ, status=1)
    findings = {each["id"]: each for each in report["findings"]}
    causes = [sorted({findings[each]["op"] for each in cause["ids"]}) for cause in report["causes"]]
    assert causes[:4] == [["neg"], ["square"], ["abs", "ceil"], ["cos", "sin"]]
    assert ["atan"] in causes[4:]
    assert [each["mistake"] for each in report["causes"][:4]] == [
        "strides are ignored",
        None,
        None,
        "f64 is worked in f32",
    ]
    assert [each for cause in report["causes"] for each in cause["ids"]] == ids(report)
    assert findings["square-wrong"]["ordinary"] == {"failures": 8, "runs": 8}
    assert (findings["abs-crash"]["verdict"], findings["abs-crash"]["symptom"]) == (
        "crash",
        "exception",
    )
    assert "valid step: ValueError: no kernel" in findings["abs-crash"]["reason"]
    assert "times what rounding allows" in report["text"] and "radii" not in report["text"]


def test_a_campaign_prints_each_cause_when_it_is_found(assay):
    def sightings(*flags):
        command = [PROGRAM, "fuzz", *ON_FAULTY, "--out", "c", *map(str, flags)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    with sightings("--ops", "square", "--time", "1h") as running:
        line = running.stderr.readline()
        running.send_signal(signal.SIGINT)
        assert "Interrupted" in running.communicate()[0]
    assert line.startswith("found square-wrong") and "silently wrong on ordinary inputs" in line
    # The folder has that cause already, and the two that raise one error have one cause.
    (line,) = sightings("--ops", "square,abs,ceil", "--cases", 40).communicate()[1].splitlines()
    assert line.endswith("a valid call raises an error on ordinary inputs")
    accepting = ["--ops", "square", "--cases", 40, "--baseline", "a.toml", "--out", "d"]
    assay("fuzz", *ON_FAULTY, *accepting, "--update-baseline", status=0)
    command = [PROGRAM, "fuzz", *ON_FAULTY, *map(str, accepting[:-2])]
    assert subprocess.run(command, capture_output=True).stderr == b""


def test_aborts_share_a_cause_only_if_one_assertion_failed(assay):
    Path("faulty.py").write_text("""
import os, assay
def ends(words):
    return lambda x: (os.write(2, words), os.abort())
aligned, heap = ends(b"k.c:7: Assertion `aligned(x)' failed"), ends(b"free(): invalid pointer")
backend = assay.Backend({"abs": aligned, "ceil": aligned, "cos": heap, "sin": heap})
""")
    for op in ("abs", "ceil", "cos", "sin"):
        Path(f"{op}.case").write_text(f"x: f32[1] = 1\ny = {op}(x)")
    report = assay("run", *Path().glob("*.case"), *ON_FAULTY, status=1)
    assert sorted(len(cause["ids"]) for cause in report["causes"]) == [1, 1, 2]


def test_one_reason_covers_a_cause_and_each_member_is_matched(assay):
    flags = [*FUZZ, "--baseline", "a.toml"]
    assay(*flags, "--update-baseline", status=0)
    text = Path("a.toml").read_text()
    (cause,) = (each for each in tomllib.loads(text)["causes"] if each.startswith(("cos", "sin")))
    Path("a.toml").write_text(
        text.replace(f'"{cause}" = "Not yet explained."', f'"{cause}" = "Fast."')
    )
    accepted = assay(*flags, status=0)["accepted_findings"]
    assert {each["op"] for each in accepted if each["accepted"] == "Fast."} == {"cos", "sin"}
    Path("faulty.py").write_text(FAULTY.replace('"neg": neg', '"neg": in_f32(np.negative)'))
    assert {each["op"] for each in assay(*flags, status=1)["findings"]} == {"neg"}


def test_the_terminal_is_brief_whatever_was_found(assay):
    Path("message").write_text("a long\nmessage\n" * 99)
    assay("fuzz", *ON_KERNELS, "--cases", 20, "--out", "c", status=1)
    with sqlite3.connect("c/campaign.db") as database:
        database.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 400) "
            "INSERT INTO findings (role, id, details) SELECT role, id || i, "
            "json_set(details, '$.id', id || i, '$.op', op || i, '$.reason', 'killed', "
            "'$.program', printf('%.99c', char(10)) || program, "
            "'$.status', iif(i % 9, status, 'fixed')) FROM findings, n"
        )
    brief = text_of("report", "c")
    assert len(brief.splitlines()) < 150 < len(text_of("report", "c", "--all").splitlines())
    assert brief.startswith("Failed: ") and "more causes" in brief


def test_the_first_command_fits_a_screen():
    lines = text_of("fuzz", "--cases", 6000, "--jobs", 2).splitlines()
    assert len(lines) < 40 and sum(line.startswith("  replay") for line in lines) == 1


def test_known_defects_are_marked_and_still_fail(assay):
    case = ROOT / "corpus/found/torch-1.13/trace-tall-matrix.case"
    (finding,) = assay("run", case, *OLD_TORCH, status=1)["findings"]
    assert finding["known"]["name"] == "torch-1.13/trace-tall-matrix"


@pytest.mark.parametrize(
    ("name", "case"),
    [
        (
            "torch/atan2-integer-operand",
            "x: f32[] = 0\nn: u8[] = 32\nt: f32[] = 1\ny = atan2(x, n)\nd = jvp(y, x, t)",
        ),
        (
            "torch/roll-huge-shift",
            f"x: f32[2] = 1\ny = roll(x, shifts=[{-(2**63)}, 1], dims=[0, 0])",
        ),
    ],
)
def test_a_known_defect_is_marked_under_its_other_symptoms(assay, name, case):
    Path("a.case").write_text(case)
    (finding,) = assay("run", "a.case", "--backend", "torch", status=1)["findings"]
    assert finding["known"]["name"] == name


def test_the_list_of_defects_is_whole_and_current():
    found = ROOT / "corpus/found"
    names = {str(case.relative_to(found).with_suffix("")) for case in found.glob("*/*.case")}
    assert tomllib.loads((found / "known.toml").read_text()).keys() == names
    listed = subprocess.run([ROOT / "scripts/list-findings"], capture_output=True, text=True)
    assert listed.stdout == (ROOT / "docs/findings.md").read_text()


def test_a_bug_report_has_all_its_parts():
    report = text_of(
        "export", ROOT / "corpus/libtorch/gelu-transposed-cotangent.case", "--issue", *OLD_TORCH[:2]
    )
    assert report.startswith("# ` gelu ` in ` vjp `: ")
    assert all(
        part in report
        for part in ("```python\nimport torch", "- Expected: ", "- Got: ", "torch-1.13 1.13")
    )


def test_a_script_writes_the_largest_number_as_pytorch_takes_it():
    Path("a.case").write_text("x: f32[2] strides(0) = 3.4028235e38\ny, n = median(x, dim=0)")
    script = text_of("export", "a.case", "--backend", "torch")
    assert f"torch.tensor([{(2 - 2**-23) * 2**127!r}," in script


def test_bisect_places_a_case_and_a_campaign(assay):
    pythons = []
    for release in "1234":
        Path(release).write_text(f'#!/bin/sh\nRELEASE={release} exec {sys.executable} "$@"\n')
        os.chmod(release, 0o755)
        pythons += ["--python", f"./{release}"]
    Path("a.case").write_text("x: f32[1] = 2\ny = square(x)")
    (row,) = assay("bisect", "a.case", "--backend", "faulty.py", *pythons, status=0)["findings"]
    assert (row["answers"], row["first_bad"][0], row["last_bad"][0]) == (
        ["good", "bad", "bad", "good"],
        "2",
        "3",
    )
    assay(*FUZZ, "--out", "c", status=1)
    assay("bisect", "c", "--backend", "faulty.py", *pythons, status=0)
    placed = {each["op"]: each["first_bad"] for each in assay("report", "c", status=1)["findings"]}
    assert placed["square"].startswith("2") and placed["cos"] is None
    assert "two versions" in assay("bisect", "a.case", *pythons[:2], status=2)
    assert "PACKAGE=" in assay("bisect", "a.case", "--conda", "a=$(touch b)", status=2)
