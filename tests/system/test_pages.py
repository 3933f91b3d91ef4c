"""What a page says of findings: which leads, what is known, and what changed."""

import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import choose, select, shown, texts, visit
from conftest import ON_KERNELS, PROGRAM, ROOT, ids

ON_OWN = ["--backend", "own.py", "--python", sys.executable, "--oracle", "none"]
# The gate writes a page for given cases. It draws one more, of an operator that is right.
ON_CORPUS = ["gate", "--ops", "neg", "--depth", 1, "--corpus"]
SMALL = ["--cases", 8, "--max-steps", 1]


def note_on(browser, name):
    return texts(browser, f".row[data-id='{name}'] small")[0]


def remark(browser, title):
    """Its items, or none if the page lacks it."""
    found = [each for each in select(browser, ".remark") if each.text.startswith(title + "\n")]
    return [item.text for each in found for item in select(each, "li")]


# One finding with two cases, which files switch on: a slight one in f64, and a grave one in f32.
COSINE = """
import os, assay, numpy as np
def cos(x):
    if x.dtype == "f8":
        return np.cos(x) * (1 + 1e-13 * os.path.exists("mild"))
    return np.where((x == 0) & (x.size > 1) & os.path.exists("grave"), np.float32(1e-15), np.cos(x))
backend = assay.Backend({"cos": cos}, dtypes=["f32", "f64"])
"""


@pytest.fixture
def cosine(assay, browser):
    """Runs a campaign with the faults that are named, and opens its page."""
    Path("own.py").write_text(COSINE)

    def run(faults, *more, status=1):
        for fault in faults.split():
            Path(fault).touch()
        flags = ["--ops", "cos", "--cases", 200, "--max-steps", 1, "--max-elements", 4]
        report = assay("fuzz", *ON_OWN, *flags, *more, "--html", "p.html", status=status)
        for fault in faults.split():
            Path(fault).unlink()
        visit(browser, "p.html")
        return report

    return run


def test_the_gravest_case_leads_and_filters_see_the_others(cosine, browser):
    (finding,) = cosine("mild grave")["findings"]
    assert (finding["id"], ids(finding, "related")) == ("cos-wrong", ["cos-wrong-f64"])
    assert "silently wrong at special values" in texts(browser, "#gravest")[0]
    choose(browser, dtype="f32")
    assert (shown(browser), shown(browser, "related")) == (["cos-wrong"], [])
    choose(browser, dtype="", verdict="imprecise")
    (related,) = select(browser, ".related")
    assert related.is_displayed() and "slightly wrong" in related.text
    assert texts(browser, "output") == ["1 of 1 finding"]
    select(browser, "#gravest a")[0].click()
    select(browser, ".finding .note a")[0].click()
    assert related.get_attribute("open") and "cos-wrong-f64.case" in related.text


def test_one_finding_stays_one_when_it_is_accepted_or_fixed(cosine, browser):
    both = ["cos-wrong", "cos-wrong-f64"]
    report = cosine(
        "mild grave", "--out", "c", "--baseline", "a.toml", "--update-baseline", status=0
    )
    assert "0 findings beside 1 accepted" in report["text"]
    assert texts(browser, "output")[0].startswith("0 of 0 findings, beside 1 ")
    assert len(remark(browser, "Accepted by the baseline")) == 1
    assert ids(report, "accepted_findings") == both

    assert ids(cosine("", "--out", "c", status=0), "closed_findings") == both
    assert remark(browser, "Fixed") == shown(browser) == ["cos-wrong"]
    assert not select(browser, "#map td.failed")

    # A fixed case stands apart from one that fails.
    assert ids(cosine("mild", "--out", "c")) == ["cos-wrong-f64"]
    assert remark(browser, "Fixed") == ["cos-wrong"]


@pytest.mark.parametrize(("earlier", "new"), [("mild", ["cos-wrong"]), ("grave", [])])
def test_only_a_case_that_is_as_grave_makes_a_finding_old(assay, cosine, browser, earlier, new):
    def marked():
        assert ("(1 new)" in texts(browser, ".lead")[0]) == bool(new)
        choose(browser, status="new" if new else "still failing")
        return shown(browser)

    cosine(earlier, "--out", "before")
    shutil.copytree("before", "after")
    cosine("mild grave", "--out", "after")
    assert marked() == ["cos-wrong"]
    changes = assay("report", "before", "after", "--html", "p.html", status=1)["changes"]
    visit(browser, "p.html")
    assert marked() == ["cos-wrong"]
    assert (remark(browser, "New"), changes["appeared"], changes["gone"]) == (new, new, [])


def test_a_plain_call_ranks_before_an_unusual_one(assay, browser):
    cases = {
        "nll_loss": "x: f32[2,2,2,2] strides(1,2,4,8) = 0\nn: i64[2,2,2] = 0\ng: f32[] = 1\n"
        "y = nll_loss(x, n)\nd = vjp(y, x, g)",
        "atan2": "x: f32[] = 0\nn: u8[] = 18\ng: f32[] = 1\ny = atan2(x, n)\nd = vjp(y, x, g)",
        "logical_xor": "x: c64[] = 1\ng: c64[] = 1\ny = logical_xor_(x, 0)\nd = vjp(y, x, g)",
        "scaled_dot_product_attention": "q: f32[1,1,1] = 0\nk: f32[1,2,1] = 0\n"
        "y = scaled_dot_product_attention(q, k, k, is_causal=true, scale=0.0)",
        "mse_loss": "x: f32[2] = 0\nt: f32[] = 1\ng: f32[] = 1\n"
        "y = mse_loss(x, t)\nd = vjp(y, t, g)",
    }
    for op, case in cases.items():
        Path(f"{op}.case").write_text(case)
    flags = ["--backend", "torch", "--oracle", "none", "--html", "p.html"]
    findings = assay(*ON_CORPUS, ".", *flags, status=1)["findings"]
    assert [each["op"] for each in findings] == list(cases)
    assert [each["op"] for each in findings if each["internal"]] == ["mse_loss"]
    visit(browser, "p.html")
    plain, integer, logic, scale, internal = texts(browser, "#gravest li")
    assert plain.endswith("raises an error on ordinary inputs")
    assert integer.endswith("in an unusual call (an integer operand)")
    assert "in an unusual call" in logic and "complex" in logic
    assert scale.endswith("at special values")
    assert internal.endswith("but not through the public function")


def test_ordinary_values_do_not_make_an_odd_call_plain(assay, browser):
    cases = {
        "x: f32[] = 0\nn: i64[] = 0\ng: f32[] = 1\n"
        'y = scatter_reduce(x, 0, n, x, "amin", include_self=false)\nd = vjp(y, x, g)': (
            "at special values"
        ),
        "x: c64[] = 0\ny = pow(0.0, x)": "at special values",
        "x: i8[] = 0\ny = sub(x, x, alpha=-128)": "at extreme values",
        "x: f32[2] = 0\nw: f32[2] = -1\nt: f32[2] = 1\n"
        "y = copy_(x, w)\nz = mul_(y, x)\nd = jvp(x, w, t)": "a write into its own operand",
        "x: f32[] = 1\nn: i64[] = 0\nt: f32[] = 1\n"
        'y = scatter_reduce(x, 0, n, x, "prod")\nd = jvp(y, x, t)': "on ordinary inputs",
        "x: f32[2] = 0\nw: f32[2,2] = 0\no: f32[2] strides(2) = 0\ny = matmul(x, w, out=o)": (
            "wrote to the wrong memory"
        ),
    }
    for place, case in enumerate(cases):
        Path(f"{place}.case").write_text(case)
    Path("right.case").write_text("x: f32[2] = 3\no: f32[2] = 1\ny = normalize(x, dim=0, out=o)")
    flags = ["--backend", "torch", "--oracle", "none", "--html", "p.html"]
    findings = assay(*ON_CORPUS, ".", *flags, status=1)["findings"]
    names = {Path(each["case_file"]).stem: each["id"] for each in findings}
    assert len(names) == len(cases) and "right" not in names
    visit(browser, "p.html")
    for place, words in enumerate(cases.values()):
        assert words in note_on(browser, names[str(place)])


def test_what_its_script_does_not_show_says_so(assay, browser):
    flags = ["--ops", "trace,gelu", "--modes", "vjp", "--dtypes", "f32", "--max-elements", 16]
    flags += ["--backend", "torch-1.13", "--oracle", "none", "--python", "false"]
    assay("fuzz", *flags, "--cases", 300, "--max-steps", 1, "--out", "c", status=1)
    with sqlite3.connect("c/campaign.db") as database:
        database.execute(
            "UPDATE findings SET details = json_set(details, '$.script_reproduces', json('false'))"
        )
    assay("report", "c", "--html", "p.html", status=1)
    visit(browser, "p.html")
    assert "but not through its Python script" in note_on(browser, "trace-vjp-wrong")
    # What depends on the memory's contents may pass a script by luck.
    assert shown(browser)[0] == "gelu-vjp-wrong-strided"
    assert "script" not in note_on(browser, "gelu-vjp-wrong-strided")


def test_known_needs_the_defects_own_evidence(assay, browser):
    Path("own.py").write_text("""
import os, assay, numpy as np
def layer_norm(x, shape):
    mean = x.mean(-1, keepdims=True)
    if os.path.exists("planted"):
        return np.float32(1.05) * (x - mean) / np.sqrt(x.var(-1, keepdims=True) + np.float32(1e-5))
    variance = (x * x).mean(-1, keepdims=True) - mean * mean
    return (x - mean) / np.sqrt(variance + np.float32(1e-5))
backend = assay.Backend({"layer_norm": layer_norm, "neg": np.negative}, name="onnxruntime")
""")
    case = ROOT / "corpus/found/onnxruntime/layer-norm-variance.case"

    def is_known():
        (finding,) = assay(*ON_CORPUS, case, *ON_OWN, "--html", "p.html", status=1)["findings"]
        visit(browser, "p.html")
        assert ("a known defect" in note_on(browser, finding["id"])) == bool(finding["known"])
        return bool(finding["known"])

    assert is_known()
    Path("planted").touch()
    assert not is_known()


def test_a_kernels_page_speaks_of_trials_and_excludes_nothing(assay, browser):
    Path("k.py").write_text("def fast(x): return 3 * x\ndef plain(x): return 2 * x")
    flags = ["--reference", "k.py:plain", "--input", "x=f32[n]", "--size", "n=1..8"]
    flags += ["--python", sys.executable, "--cases", 6, "--out", "c", "--html", "p.html"]
    report = assay("check", "k.py:fast", *flags, status=1)
    visit(browser, "p.html")
    page = texts(browser, "body > :not(script, #list)") + texts(browser, ".row > summary")
    again = subprocess.run([PROGRAM, "report", "c", "--all"], capture_output=True, text=True)
    for text in (" ".join(page), again.stdout.replace(".case", "")):
        assert "trial" in text and not any(word in text for word in ("exclude", "case", "steps"))
    tiles = texts(browser, ".tiles div")
    assert tiles[3:5] == [f"{report['cases']}trials", f"{report['cases']}judged"]
    assert report["backend"]["excluded"] == []


def test_a_kernels_page_does_not_call_large_values_ordinary(assay, browser):
    Path("k.py").write_text("""
import numpy as np
def fast(x): return np.exp(x) / np.exp(x).sum()
def plain(x): return fast(x - x.max())
""")
    flags = ["--reference", "k.py:plain", "--input", "x=f32[n]", "--size", "n=2..8", "--cases", 40]
    assay("check", "k.py:fast", *flags, "--python", sys.executable, "--html", "p.html", status=1)
    visit(browser, "p.html")
    harms = texts(browser, "#gravest li")
    assert harms and all(each.endswith("at special values") for each in harms)


def campaign_with(assay, folder, *faults, backend=ON_KERNELS, ops="exp,neg,tanh"):
    for fault in faults:
        Path(fault).touch()
    assay("fuzz", *backend, *SMALL, "--ops", ops, "--out", folder, status=1 if faults else 0)
    for fault in faults:
        Path(fault).unlink()


def test_a_comparison_has_one_count_of_what_is_new(assay, browser):
    campaign_with(assay, "before", "wrong")
    campaign_with(assay, "after", "wrong", "segfault")
    report = assay("report", "before", "after", "--html", "p.html", status=1)
    assert report["changes"]["appeared"] == ["tanh-crash"]
    visit(browser, "p.html")
    lead = "Failed: 2 findings (1 new) with 2 causes."
    assert texts(browser, ".lead")[0].startswith(lead) and report["text"].startswith(lead)
    assert remark(browser, "New") == ["tanh-crash"] and texts(browser, ".standing") == ["new"]
    for status, finding in [("new", "tanh-crash"), ("still failing", "exp-wrong")]:
        choose(browser, status=status)
        assert shown(browser) == [finding]
    select(browser, ".remark a")[0].click()
    assert select(browser, ".finding[open]")[0].get_attribute("data-id") == "tanh-crash"


def test_a_comparison_replays_what_went_away(assay, browser):
    campaign_with(assay, "before", "wrong", "segfault")
    campaign_with(assay, "after", ops="neg")
    Path("wrong").touch()

    def compared():
        changes = assay("report", "before", "after", "--html", "p.html", status=0)["changes"]
        visit(browser, "p.html")
        assert sorted(changes["gone"]) == sorted(changes["fixed"] + changes["not_met"])
        return changes

    changes = compared()
    assert remark(browser, "Fixed") == changes["fixed"] == ["tanh-crash"]
    assert remark(browser, "Not met, though a replay still fails") == ["exp-wrong"]
    assert changes["not_met"] == changes["replay_fails"] == ["exp-wrong"]
    assert "did not meet 1 earlier finding" in texts(browser, ".lead")[0]

    Path("kernels.py").write_text(Path("kernels.py").read_text() + "# Another version.")
    assert (
        compared()["fixed"] == [] and len(remark(browser, "Not met, and no replay could tell")) == 2
    )
    assert "the later campaign ran on" in remark(browser, "Why nothing was replayed")[0]


def test_a_comparison_runs_nothing_that_a_campaign_holds(assay):
    campaign_with(assay, "before", "wrong")
    campaign_with(assay, "after", ops="neg")
    Path("after/held.py").write_text("open('ran', 'w')")
    for backend in ("exec:touch ran", "after/held.py"):
        with sqlite3.connect("after/campaign.db") as database:
            database.execute(
                "UPDATE runs SET details = json_set(details, '$.backend_flags[0][1]', ?)", [backend]
            )
        changes = assay("report", "before", "after", status=0)["changes"]
        assert changes["not_met"] == ["exp-wrong"] and "runs no command" in changes["not_replayed"]
        assert not Path("ran").exists()


def test_what_a_resumed_campaign_saw_fixed_needs_no_back_end(assay):
    campaign_with(assay, "before", "wrong")
    shutil.copytree("before", "again")
    campaign_with(assay, "again")
    Path("kernels.py").unlink()
    changes = assay("report", "before", "again", status=0)["changes"]
    assert (changes["fixed"], changes["not_met"]) == (["exp-wrong"], [])
