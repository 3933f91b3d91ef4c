import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import OLD_TORCH, ON_KERNELS, ids

HOSTILE = (
    "</pre><img src=x onerror=\"document.title='run'\"> ]]> '''\n```\n# [a](b) $(touch run)\x1b\r\\"
)


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not shutil.which("chromedriver"):
        pytest.skip("there is no chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync disable-dev-shm-usage" + " no-sandbox" * (
        os.geteuid() == 0
    )
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver


def select(browser, query):
    return browser.find_elements("css selector", query)


def shown(browser):
    return [each.text for each in select(browser, ".finding:not([hidden]) summary code")]


def test_the_page_filters_and_keeps_the_states_apart(assay, browser):
    narrowed = ["--ops", "gelu,index_fill,floor_divide,mean,pow", "--max-elements", 16]
    report = assay(
        "fuzz", *OLD_TORCH, *narrowed, "--cases", 2500, "--jobs", 2, "--out", "c", status=1
    )
    assay("report", "c", status=1)
    browser.get(Path("c/report.html").resolve().as_uri())
    assert sorted(shown(browser)) == ids(report)
    select(browser, "select[name=verdict] option[value=crash]")[0].click()
    assert sorted(shown(browser)) == [
        each["id"] for each in report["findings"] if each["verdict"] == "crash"
    ]
    select(browser, "select[name=verdict] option")[0].click()
    select(browser, "input")[0].send_keys("gelu-vjp-wrong-strided")
    assert shown(browser)[0] == "gelu-vjp-wrong-strided"
    finding = select(browser, ".finding:not([hidden])")[0]
    finding.click()
    heads = [each.text for each in select(finding, ".values tr:first-child th")]
    assert heads == ["element", "reference", "allowance", "torch-1.13", "engine"]
    assert select(finding, ".outside")

    colours = set()
    for state in ("ok", "failed", "fragile", "undecided", "unsupported", "untried"):
        colours.add(
            select(browser, f".legend td.{state}")[0].value_of_css_property("background-color")
        )
    assert len(colours) == 6
    for place, state in [
        ("gelu f32 vjp,", "failed"),
        ("mean f64 jvp,", "ok"),
        ("abs f32 value", "untried"),
        ("floor_divide f64 jvp,", "unsupported"),
    ]:
        assert select(browser, f'#map td[title^="{place}"]')[0].get_attribute("class") == state
    assert "gelu" in select(browser, ".accuracy")[0].text
    assert len(select(browser, "svg circle")) == len(report["findings"])
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_two_campaigns_show_what_changed(assay, browser):
    for fault, folder in [("wrong", "before"), ("segfault", "after")]:
        Path(fault).touch()
        assay("fuzz", *ON_KERNELS, "--cases", 8, "--max-steps", 1, "--out", folder, status=1)
        Path(fault).unlink()
    changes = assay("report", "before", "after", "--html", "page.html", status=1)["changes"]
    assert (changes["appeared"], changes["gone"]) == (["tanh-crash"], ["exp-wrong"])
    browser.get(Path("page.html").resolve().as_uri())
    assert "earlier campaign alone (1)\nexp-wrong" in select(browser, "body")[0].text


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
        line.startswith("#") for line in script.read_text().split("import torch")[0].splitlines()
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
