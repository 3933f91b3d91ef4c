"""`assay mutants --kernels`: the judge of kernels, measured."""

from pathlib import Path

import pytest

pytest.importorskip("torch")

TABLE = Path(__file__).parents[2] / ".ci/kernel-sweep.tsv"


def test_each_allowance_is_needed_and_tight(cli):
    proofs = cli("mutants", "--kernels", "--allowances", "--json").json()["allowances"]
    assert proofs and [each["name"] for each in proofs if not each["holds"]] == []


def test_faults_are_caught_and_right_kernels_pass(cli):
    scores = cli("mutants", "--kernels", "--json").json()
    assert scores["faults"] and scores["variants"]
    assert [each["name"] for each in scores["faults"] if not each["caught"]] == []
    assert [each["name"] for each in scores["variants"] if each["false_alarm"]] == []


def test_the_sweep_is_no_worse_than_its_table(cli):
    done = cli("mutants", "--kernels", "--sweep", "--only", "softmax", "--against", str(TABLE))
    assert done.status == 0, done.out + done.err


def test_the_sweep_fails_against_a_better_table(cli):
    files = {"better.tsv": "exp\toutput\tf32\tall\t1e-12\n"}
    flags = ("--only", "exp", "--against", "better.tsv")
    done = cli("mutants", "--kernels", "--sweep", *flags, files=files)
    assert done.status == 1 and "and it was 9.1e-13" in done.out
