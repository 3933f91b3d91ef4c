"""Gives pytest a seed and a depth for every check, and runs the tests that failed before first."""

import random
from collections.abc import Generator
from typing import Any

import pytest

from assay import run_settings


def seed(text: str) -> int:
    return random.SystemRandom().randrange(2**31) if text == "random" else count(text, least=0)


def count(text: str, least: int = 1) -> int:
    if int(text) < least:
        raise ValueError(text)
    return int(text)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("assay")
    group.addoption("--assay-seed", type=seed, metavar="N|random", help="the seed of every check")
    group.addoption("--assay-depth", type=count, metavar="N", help="the cases of every check")


def pytest_configure(config: pytest.Config) -> None:
    run_settings.imposed = run_settings.Settings(
        config.getoption("assay_seed"), config.getoption("assay_depth")
    )


def pytest_unconfigure() -> None:
    run_settings.imposed = run_settings.Settings()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    """On the report, the notes reach the summary from xdist's workers too."""
    report = (yield).get_result()
    report.assay_left_out = list(dict.fromkeys(run_settings.left_out))
    run_settings.left_out.clear()


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    passed = [
        each
        for each in terminalreporter.stats.get("passed", [])
        if getattr(each, "assay_left_out", None)
    ]
    if passed:
        terminalreporter.section("what assay's passing checks left out")
    for report in passed:
        terminalreporter.write_line("\n  ".join([report.nodeid, *report.assay_left_out]))
    if run_settings.imposed.seed is not None:
        terminalreporter.write_line(f"assay ran with --assay-seed={run_settings.imposed.seed}")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    failed = run_settings.tests_with_saved_failures()
    items.sort(key=lambda item: item.nodeid not in failed)
