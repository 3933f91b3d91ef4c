import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from browsing import choose, select, shown, texts, visit
from conftest import OLD_TORCH, ON_KERNELS, ids

HOSTILE = (
    "</pre><img src=x onerror=\"document.title='run'\"> ]]> '''\n```\n# [a](b) $(touch run)\x1b\r\\"
)


def test_the_page_filters_and_keeps_the_states_apart(assay, browser):
    narrowed = ["--ops", "gelu,index_fill,floor_divide,mean,pow", "--max-elements", 16]
    report = assay(
        "fuzz", *OLD_TORCH, *narrowed, "--cases", 2500, "--jobs", 2, "--out", "c", status=1
    )
    assay("report", "c", status=1)
    browser.get(Path("c/report.html").resolve().as_uri())
    assert shown(browser) == ids(report)
    choose(browser, verdict="exception")
    assert shown(browser) == [
        each["id"] for each in report["findings"] if each["symptom"] == "exception"
    ]
    select(browser, "select[name=verdict] option")[0].click()
    select(browser, "input")[0].send_keys("gelu-vjp-wrong-strided")
    assert shown(browser)[0] == "gelu-vjp-wrong-strided"
    finding = select(browser, ".finding:not([hidden])")[0]
    select(finding, "summary")[0].click()
    heads = [each.text for each in select(finding, ".values tr:first-child th")]
    assert heads == ["element", "reference", "allowance", "torch-1.13", "engine"]
    assert select(finding, ".outside")

    colours = set()
    states = "ok failed fragile elsewhere undecided unsupported declined untried inapplicable"
    for state in states.split():
        colours.add(
            select(browser, f".legend td.{state}")[0].value_of_css_property("background-color")
        )
    assert len(colours) == 9
    for place, state in [
        ("gelu f32 vjp,", "failed"),
        ("mean f64 jvp,", "ok"),
        ("abs f32 value", "untried"),
        ("gelu i32 value", "inapplicable"),
        ("floor_divide f64 jvp,", "unsupported"),
    ]:
        assert select(browser, f'#map td[title^="{place}"]')[0].get_attribute("class") == state
    assert "gelu" in select(browser, ".accuracy")[0].text
    assert len(select(browser, "svg circle")) == len(report["findings"])
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.fixture
def night(assay, browser):
    """A campaign's findings, with its page open."""
    narrowed = ["--ops", "gelu,index_fill,ldexp,prod,atan2,pow", "--max-elements", 16]
    assay("fuzz", *OLD_TORCH, *narrowed, "--cases", 4000, "--jobs", 2, "--out", "c", status=1)
    findings = assay("report", "c", status=1)["findings"]
    visit(browser, "c/report.html")
    return findings


def test_a_maintainers_tasks(night, browser):
    assert select(browser, ".lead")[0].text.startswith("Failed: ")
    assert "UTC" in select(browser, "#when")[0].text
    assert all(each.text for each in select(browser, ".cause > .finding .gist"))
    choose(browser, mode="any derivative", dtype="mixed")
    mixed = shown(browser)
    assert mixed and all("jvp" in each or "vjp" in each for each in mixed)
    browser.refresh()
    assert shown(browser) == mixed
    select(browser, "#gravest a")[0].click()
    browser.refresh()
    (finding,) = select(browser, ".finding[open]")
    assert finding.get_attribute("data-id") == night[0]["id"]
    browser.execute_script("navigator.clipboard.writeText = async text => window.copied = text")
    select(finding, "summary")[0].send_keys("\t")
    browser.switch_to.active_element.send_keys("\n")
    assert browser.execute_script("return window.copied") == night[0]["program"]
    browser.back()
    assert shown(browser) == mixed and not select(browser, ".finding[open]")
    choose(browser, mode="", dtype="", sort="error")
    errors = [
        float(each.get_attribute("data-error")) for each in select(browser, ".cause > .finding")
    ]
    assert errors == sorted(errors, reverse=True)


def test_each_kind_of_night_has_its_page(assay, browser):
    def page_after(*flags, status):
        assay("fuzz", *flags, "--html", "p.html", status=status)
        visit(browser, "p.html")
        return select(browser, "body")[0].text

    campaign = [*ON_KERNELS, "--cases", 60, "--max-steps", 1, "--out", "c"]
    assert "No finding." in page_after(*campaign, status=0)
    assert select(browser, ".lead.status0") and texts(browser, ".tiles div")[0] == "0findings"
    assert select(browser, "#map td.ok") and not select(browser, "#map a")
    for fault in ("wrong", "flaky", "even"):
        Path(fault).touch()
    page_after(*campaign, status=1)
    choose(browser, status="flaky")
    assert shown(browser)[0].startswith("neg")
    assert "flaky" in texts(browser, ".finding:not([hidden]) .standing")
    Path("flaky").unlink()
    assert "Accepted by the baseline" in page_after(
        *campaign, "--baseline", "a.toml", "--update-baseline", status=0
    )
    for status, op in (("fixed", "neg"), ("accepted", "exp")):
        choose(browser, status=status)
        assert {each[:3] for each in shown(browser)} == {op}
        assert set(texts(browser, ".finding:not([hidden]) .standing")) == {status}
        assert texts(browser, "output")[0].startswith(
            f"0 of 0 findings, beside {len(shown(browser))} "
        )
    assert texts(browser, ".tiles div")[0] == "0findings"
    page_after(*OLD_TORCH, "--laws", "refusal", "--cases", 4000, status=1)
    assert select(browser, ".laws td.failed a")
    assert "in the oracle" in page_after(
        "--ops", "gelu", "--oracle", "torch-1.13", "--cases", 600, status=0
    )


def test_gradchecks_page_names_elements_and_axes(assay, browser):
    Path("g.py").write_text("def f(x): return x * x\ndef back(g, x): return 3 * g * x")
    flags = ["--vjp", "g.py:back", "--input", "x=f64[2,3]", "--python", sys.executable]
    assay("gradcheck", "g.py:f", *flags, "--html", "g.html", status=1)
    visit(browser, "g.html")
    titles = [each.get_attribute("textContent") for each in select(browser, "rect title")]
    assert titles[-1].startswith("x[1,2], output element 5: the difference is ")
    assert {"Step size", "Outputs"} <= {each.text for each in select(browser, "svg text")}


def test_a_back_ends_text_stays_text(assay, browser):
    Path("message").write_text(HOSTILE, newline="")
    files = [
        "--junit",
        "j.xml",
        "--markdown",
        "m.md",
        "--html",
        "p.html",
        "--out",
        "it's $(touch run)",
    ]
    (finding,) = assay("fuzz", *ON_KERNELS, "--cases", 20, *files, status=1)["findings"]

    browser.get(Path("p.html").resolve().as_uri())
    assert not select(browser, "img") and browser.title.startswith("assay")
    assert "<img src=x" in select(browser, ".finding dl")[0].get_attribute("textContent")

    suite = ElementTree.parse("j.xml").find("testsuite")
    assert suite.get("failures") == "1" and "]]>" in suite.find("testcase/failure").text

    lines = Path("m.md").read_text().split("\n")
    opening, closing = (number for number, line in enumerate(lines) if line.startswith("```"))
    assert lines[closing] == "````" and not any(
        "<img" in line for line in lines[:opening] + lines[closing:]
    )

    script = Path(finding["case_file"]).with_suffix(".py")
    assert "onerror" in script.read_text()
    assert all(
        line.startswith("#") for line in script.read_text().split("import runpy")[0].splitlines()
    )
    subprocess.run([sys.executable, "-m", "py_compile", script], check=True)
    assert subprocess.run(finding["replay"], shell=True, capture_output=True).returncode == 1
    assert not Path("run").exists()


def test_junit_never_passes_what_was_not_decided(assay):
    Path("unsupported").touch()
    assay("gate", *ON_KERNELS, "--depth", 4, "--junit", "j.xml", status=0)
    results = {
        case.get("name"): [part.tag for part in case]
        for case in ElementTree.parse("j.xml").iter("testcase")
    }
    assert results == {"exp": [], "neg": ["skipped"], "tanh": []}
    assay("gate", *ON_KERNELS, "--ops", "neg", "--junit", "j.xml", status=3)
    assert ElementTree.parse("j.xml").find("testsuite").get("errors") == "1"
