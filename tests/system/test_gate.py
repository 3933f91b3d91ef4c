import re
import sys
from pathlib import Path

import pytest
from conftest import OLD_TORCH, ON_KERNELS, ROOT, ids

BASELINE = ["--baseline", "accepted.toml"]
GATE = ["gate", *ON_KERNELS, "--depth", 24]


def edit(pattern, replacement):
    file = Path("accepted.toml")
    file.write_text(re.sub(pattern, replacement, file.read_text(), count=1, flags=re.DOTALL))


def test_old_libtorch_fails_until_its_findings_are_accepted(assay):
    gate = ["gate", *OLD_TORCH, "--ops", "gelu,clamp,remainder,index_fill", "--max-elements", 70]
    failed = assay(*gate, "--jobs", 1, status=1)
    assay(*gate, *BASELINE, "--update-baseline", status=0)
    written = Path("accepted.toml").read_text()
    passed = assay(*gate, *BASELINE, "--jobs", 3, status=0)
    assert passed["verdicts"] == failed["verdicts"]
    assay(*gate, *BASELINE, "--update-baseline", status=0)
    assert Path("accepted.toml").read_text() == written
    edit(r'\[\[accepted\]\]\nid = "gelu-vjp-wrong-strided".*?\n\n', "")
    again = assay(*gate, *BASELINE, status=1)
    assert [each["id"] for each in again["findings"] if each["verdict"] != "fragile"] == [
        "gelu-vjp-wrong-strided"
    ]


def test_an_entry_matches_by_its_traits_and_keeps_its_reason(assay):
    Path("slight").touch()
    reason = 'it\'s "fast" \\ é'
    assay(*GATE, *BASELINE, "--update-baseline", "--reason", reason, status=0)
    edit(r'id = ".*?"', 'id = "what-an-older-release-called-it"')
    assay(*GATE, *BASELINE, "--update-baseline", status=0)
    for command in (GATE, ["fuzz", *ON_KERNELS, "--cases", 50, "--seed", 9]):
        report = assay(*command, *BASELINE, status=0)
        assert [each["accepted"] for each in report["accepted_findings"]] == [reason]


@pytest.mark.parametrize(("fault", "words"), [("imprecise", "ulps off"), ("wrong", "is now wrong")])
def test_a_markedly_worse_entry_fails(assay, fault, words):
    Path("slight").touch()
    assay(*GATE, *BASELINE, "--update-baseline", status=0)
    Path("slight").rename(fault)
    assert words in assay(*GATE, *BASELINE, status=1)["baseline"]["worse"][0]
    assay(*GATE, *BASELINE, "--update-baseline", status=0)
    assay(*GATE, *BASELINE, status=0)


def test_fixed_entries_are_listed_and_lost_coverage_fails(assay):
    Path("wrong").touch()
    assay(*GATE, *BASELINE, "--update-baseline", status=0)
    assay("fuzz", *ON_KERNELS, "--cases", 50, "--out", "c", status=1)
    assert ids(assay("merge", "c", "--out", "m", *BASELINE, status=0), "accepted_findings") == [
        "exp-wrong"
    ]
    Path("wrong").unlink()
    assert assay(*GATE, *BASELINE, status=0)["baseline"]["fixed"] == ["exp-wrong"]
    Path("unsupported").touch()
    assert "neg became unsupported" in assay(*GATE, *BASELINE, status=1)["lost_coverage"][0]
    assay(*GATE, *BASELINE, "--ops", "exp", status=0)
    assay(*GATE, "--ops", "neg", status=3)
    kept = Path("accepted.toml").read_text()
    assay(*GATE, *BASELINE, "--update-baseline", "--ops", "neg", status=1)
    assert Path("accepted.toml").read_text() == kept


def test_the_corpus_is_replayed(assay):
    corpus = ["--corpus", ROOT / "corpus/libtorch", "--depth", 0]
    assert assay("gate", *corpus, status=0)["cases"] == len(
        list((ROOT / "corpus/libtorch").iterdir())
    )
    found = assay("gate", *OLD_TORCH, *corpus, status=1)["findings"]
    assert any(each["case_file"].endswith("gelu-transposed-cotangent.case") for each in found)
    assay("gate", *OLD_TORCH, *corpus, *BASELINE, "--update-baseline", status=0)
    assay("gate", *OLD_TORCH, *corpus, *BASELINE, status=0)
    assert "no .case file" in assay("gate", "--corpus", ROOT / "docs", status=2)


def test_options_come_from_assay_toml(assay):
    settings = f'backend = "kernels.py"\npython = "{sys.executable}"\noracle = "none"\n'
    settings += 'seed = 1\ntime = "8h"\n'
    settings += (
        '[gate]\nseed = 2\ndepth = 4\nops = ["exp", "neg"]\nmax_elements = 4\nstrict = true\n'
    )
    Path("assay.toml").write_bytes(b"\xef\xbb\xbf" + settings.replace("\n", "\r\n").encode())
    report = assay("gate", status=0)
    assert (report["backend"]["name"], report["seed"], report["cases"]) == ("kernels", 2, 8)
    assert assay("gate", "--seed", 3, "--ops", "exp", status=0)["cases"] == 4
    for text, words in [
        ("jbos = 2", ":1: no command has"),
        ("\njobs = 0", ":2: --jobs"),
        ("jobs = ", ":1:"),
    ]:
        Path("assay.toml").write_text(text)
        assert "assay.toml" + words in assay("gate", status=2)
    assay("gate", "--config", "none", "--depth", 1, "--ops", "neg", status=0)


@pytest.mark.parametrize(
    ("pattern", "replacement", "words"),
    [
        ("format = 2", "format = 3", "newer"),
        (r'reason = ".*?"', 'reason = ""', "needs a `reason`"),
        ("reason =", "raeson =", "unknown key"),
        (r"exp\(x\)", "epx(x)", "line 2 of this case"),
        (r"\[\[accepted\]\]", "<<<<<<< HEAD", "accepted.toml:6"),
    ],
)
def test_a_bad_baseline_is_named_and_kept(assay, pattern, replacement, words):
    Path("wrong").touch()
    assay(*GATE, *BASELINE, "--update-baseline", status=0)
    edit(pattern, replacement)
    text = Path("accepted.toml").read_text()
    assert words in assay(*GATE, *BASELINE, "--update-baseline", status=2)
    assert Path("accepted.toml").read_text() == text
