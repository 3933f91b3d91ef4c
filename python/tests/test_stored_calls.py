"""What an earlier release of `assay check` wrote must go on meaning the same."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from assay.program import find_program

STORED = Path(__file__).resolve().parents[2] / "tests/fixtures/formats/2"
PROBLEM = ["--reference", "kernels.py:plain", "--input", "x=f32[n,d]", "--input", "w=f32[d]"]
SIZES = ["--size", "n=1..8", "--size", "d=1..40"]
BACKWARD = [
    "--vjp",
    "kernels.py:backward_ignores_strides",
    "--reference-vjp",
    "kernels.py:plain_backward",
]
# Each kernel is right on the plainest call, so a replay fails only if it reads what the file says.
KERNEL_OF = {
    "sizes": ["kernels.py:drops_tail"],
    "values-zero": ["kernels.py:skips_zeros"],
    "values-tied": ["kernels.py:skips_zeros"],
    "values-scaled": ["kernels.py:clips"],
    "values-dominated": ["kernels.py:clips"],
    "values-and-layout": ["kernels.py:loses_signs"],
    "layout": ["kernels.py:ignores_strides"],
    "cotangent-layout": ["kernels.py:plain", *BACKWARD],
    "earlier-call": ["kernels.py:caches_by_address"],
    "later-call": ["kernels.py:reuses_its_result"],
}
FINDING = "drops_tail-wrong-long-output"


@pytest.fixture
def check(cli, tmp_path):
    """It works on a copy, since a run may write beside what it reads."""
    shutil.copytree(STORED, tmp_path / "old")
    wrong = (STORED / "kernels.py").read_text()

    def run(*flags, is_mended=False):
        # The lengths differ, or Python could take the other version from its cache.
        text = wrong.replace("IS_WRONG = True", "IS_WRONG = False") if is_mended else wrong
        return cli("check", *flags, *PROBLEM, *SIZES, "--json", files={"kernels.py": text})

    return run


def test_every_saved_call_is_replayed():
    assert {file.stem for file in STORED.glob("*.case")} == KERNEL_OF.keys()


@pytest.mark.parametrize("name", KERNEL_OF)
def test_a_saved_call_fails_until_its_kernel_is_mended(check, name):
    replay = [*KERNEL_OF[name], "--replay", f"old/{name}.case"]
    wrong = check(*replay)
    assert wrong.status == 1, wrong.out + wrong.err
    assert [each["verdict"] for each in wrong.json()["findings"]] == ["wrong"]
    mended = check(*replay, is_mended=True)
    assert mended.status == 0, mended.out + mended.err


def test_a_campaign_opens():
    shutil.copytree(STORED, "old")
    # `cli` adds --python, which this command does not take.
    done = subprocess.run([find_program(), "report", "old", "--json"], capture_output=True)
    report = json.loads(done.stdout)
    assert (done.returncode, report["cases"]) == (1, 32)
    assert [each["id"] for each in report["findings"]] == [FINDING]


def test_a_campaign_goes_on_with_its_finding(check):
    again = ["kernels.py:drops_tail", "--out", "old", "--cases", "1"]
    wrong = check(*again)
    assert wrong.status == 1, wrong.out + wrong.err
    assert [(each["id"], each["status"]) for each in wrong.json()["findings"]] == [
        (FINDING, "still failing")
    ]
    mended = check(*again, is_mended=True)
    assert mended.status == 0, mended.out + mended.err
    assert [(each["id"], each["status"]) for each in mended.json()["closed_findings"]] == [
        (FINDING, "fixed")
    ]


def test_a_baseline_accepts_its_finding(check):
    run = ["kernels.py:drops_tail", "--cases", "32"]
    done = check(*run, "--baseline", "old/baseline.toml")
    assert done.status == 0, done.out + done.err
    (accepted,) = done.json()["accepted_findings"]
    assert accepted["id"] == FINDING and "The tail is never used." in accepted.values()
    assert check(*run).status == 1
