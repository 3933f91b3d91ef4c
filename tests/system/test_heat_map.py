"""A campaign's map and counts, as a browser shows them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import resize, select, shown, texts, values, visit
from conftest import OLD_TORCH, PROGRAM

FAILING = "#map td.failed, #map td.fragile, #map td.elsewhere"


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    flags = ["--ops", "gelu,index_fill,ldexp,prod,atan2,pow,flip", "--max-elements", "16"]
    command = [PROGRAM, "fuzz", *OLD_TORCH, *flags, "--cases", "3000", "--html", "p.html", "--json"]
    return folder, json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)


@pytest.fixture
def report(campaign, browser):
    """With its page open."""
    resize(browser, 1200, 700)
    visit(browser, campaign[0] / "p.html")
    return campaign[1]


def place(browser):
    script = """const box = document.querySelector('#map').parentElement;
    return [scrollY, box.scrollLeft, box.scrollTop]"""
    return browser.execute_script(script)


def centre(browser, element):
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)


def test_every_place_gives_the_same_counts(report, browser):
    findings, causes = len(report["findings"]), len(report["causes"])
    fragile = sum(each["verdict"] == "fragile" for each in report["findings"])
    known = sum(each["known"] is not None for each in report["causes"])
    assert 0 < fragile < findings
    lead = f"Failed: {findings} findings ({fragile} fragile) with {causes} causes ({known} known)."
    assert texts(browser, ".lead")[0].startswith(lead) and report["text"].startswith(lead)
    assert f"3000 cases, {findings} findings; steps: " in report["text"]
    assert texts(browser, ".tiles div")[:2] == [f"{findings}findings", f"{causes}causes"]
    assert texts(browser, "output") == [f"{findings} of {findings} findings"]
    assert len(select(browser, "svg circle")) == findings
    assert len(select(browser, ".cause")) == causes
    assert not select(browser, ".standing"), "with nothing earlier, nothing is called new"


def test_the_red_cells_are_those_of_the_findings(report, browser):
    wanted = {
        (op, each["dtype"], each["mode"])
        for finding in report["findings"]
        for each in [finding, *finding["related"]]
        if each["verdict"] != "fragile"
        for op in each["op"].split("+")
    }
    red = values(browser, "#map td.failed", "e.title")
    assert {tuple(title.split(",")[0].split()) for title in red} == wanted
    assert "abs: " in texts(browser, "#gaps")[0]


def test_every_failing_cell_leads_to_its_findings(report, browser):
    operators = "[...document.querySelectorAll('.row:not([hidden])')].map(row => row.dataset.op)"
    reached = values(
        browser, FAILING, f"(e.firstChild.click(), [e.className, e.title, {operators}])"
    )
    assert {state for state, _, _ in reached} == {"failed", "fragile", "elsewhere"}
    for state, title, rows in reached:
        assert 0 < len(rows) < len(report["findings"]), title
        assert state == "elsewhere" or any(title.split()[0] in row.split("|") for row in rows)
    # `flip` is right, and fails only in the derivatives that pass through a wrong step too.
    innocent = [rows for _, title, rows in reached if title.startswith("flip ")]
    assert innocent and not any("flip" in rows for rows in innocent)
    select(browser, "#cell")[0].click()
    assert len(shown(browser)) == len(report["findings"])


@pytest.mark.parametrize("width", [1200, 360])
def test_the_headings_stay_beside_a_far_cell(report, browser, width):
    resize(browser, width, 700)
    script = """const cell = arguments[0], box = cell.closest('table').parentElement;
    cell.scrollIntoView({block: 'center', inline: 'center'});
    box.scrollIntoView();
    const {x, y} = cell.getBoundingClientRect(), frame = box.getBoundingClientRect();
    const at = (x, y) => document.elementFromPoint(x, y).textContent;
    return [box.scrollTop, at(frame.x + 20, y + 7),
            at(x + 8, frame.y + 8), at(x + 8, frame.y + 30)]"""
    cell = select(browser, "#map td[title^='softmax f64 vjp.jvp']")[0]
    scrolled, *headings = browser.execute_script(script, cell)
    assert scrolled > 700 and headings == ["softmax", "vjp.jvp", "f64"]
    select(browser, "#gravest a")[0].click()
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def test_the_focus_follows_a_link_and_back_returns_to_it(report, browser):
    def focused():
        return browser.switch_to.active_element

    link = select(browser, "#map td.failed a")[-1]
    centre(browser, link)
    left_at = place(browser)
    link.send_keys("\n")
    assert focused() == select(browser, ".row:not([hidden]) > summary")[0]
    assert place(browser) != left_at
    focused().send_keys("\n")
    assert select(browser, ".row[open]")
    browser.back()
    assert not select(browser, ".row[open]") and len(shown(browser)) < len(report["findings"])
    browser.back()
    assert (focused(), place(browser)) == (link, left_at)
    assert len(shown(browser)) == len(report["findings"])

    select(browser, "#gravest a")[1].send_keys("\n")
    assert focused() == select(browser, ".row[open] > summary")[0]
    link = select(browser, "nav a[href='#coverage']")[0]
    link.send_keys("\n")
    assert focused().get_attribute("id") == "coverage"
    browser.back()
    assert focused() == link and place(browser)[0] < 100


def test_one_refusal_is_not_a_lack(assay, browser):
    Path("shy.py").write_text("""
import assay
def refuses(x):
    raise assay.Unsupported("not this")
backend = assay.Backend({"abs": refuses, "neg": refuses, "square": lambda x: x * x})
""")
    for count, op in enumerate(["abs", *["neg"] * 5]):
        Path(f"{count}.case").write_text(f"x: f32[1] = {count}\ny = {op}(x)")
    flags = ["--backend", "shy.py", "--python", sys.executable, "--oracle", "none"]
    flags += ["--ops", "square", "--depth", 1, "--corpus", "."]
    assay("gate", *flags, "--html", "p.html", status=0)
    visit(browser, "p.html")
    states = {
        op: values(browser, f"#map td[title^='{op} f32 value']", "e.className")[0]
        for op in ("abs", "neg", "exp")
    }
    assert states == {"abs": "declined", "neg": "unsupported", "exp": "unsupported"}
    assert "abs: f32 value" in texts(browser, "#gaps")[0]
