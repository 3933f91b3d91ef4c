"""Gives pytest `--assay`, and a seed and a depth for every check. Earlier failures run first."""

import functools
import importlib
import linecache
import os
import random
import sys
from collections.abc import Generator
from types import ModuleType
from typing import Any

import pytest

import assay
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
    # An optional value would take the path in `pytest --assay tests`, so each has its own flag.
    for flag, mode, told in (
        ("--assay", "fail", "judge each comparison by what rounding allows, not by its tolerance"),
        ("--assay=report", "report", "as --assay, but change no test's outcome"),
    ):
        group.addoption(flag, action="store_const", const=mode, dest="assay", help=told)
    helper = "a project's own function that compares two tensors"
    group.addoption(
        "--assay-compare", action="append", default=[], metavar="MODULE:FUNCTION", help=helper
    )
    parser.addini("assay_compare", helper, type="args", default=[])
    group.addoption("--assay-baseline", metavar="FILE", help="the findings that are accepted")
    group.addoption(
        "--assay-update-baseline", action="store_true", help="accept this run's findings"
    )
    group.addoption("--assay-html", metavar="FILE", help="write a page on the suite")


def suite_hooks() -> Any:
    return importlib.import_module("assay.suite.plugin")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "assay(precision=FORMAT, skip=REASON): how assay judges this test's comparisons"
    )
    worker = getattr(config, "workerinput", None)
    # While pytest is configured, descriptor 2 is the real one.
    last_words = os.dup(2)
    config.add_cleanup(functools.partial(os.close, last_words))
    run_settings.imposed = run_settings.Settings(
        config.getoption("assay_seed") if worker is None else worker.get("assay_seed"),
        config.getoption("assay_depth"),
        config.rootpath,
        last_words,
    )
    if config.getoption("assay") is None:
        for name in ("baseline", "update_baseline", "html"):
            if config.getoption(f"assay_{name}"):
                raise pytest.UsageError(f"--assay-{name.replace('_', '-')} needs --assay")
        return
    hooks = suite_hooks()
    programs = hooks.programs_for(config)
    if worker is None:
        config.pluginmanager.register(hooks.Summary(programs))
    if worker is not None or not config.getoption("tx", None):
        config.pluginmanager.register(hooks.Tests(config, programs, None))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Each of xdist's workers would draw a seed of its own."""
    node.workerinput["assay_seed"] = run_settings.imposed.seed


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


def asserts_with_assay(module: ModuleType | None) -> bool:
    """Whether it has `assay.assert_close` under a name, or its source says that."""
    values = list(vars(module).values()) if module else []
    if any(each is assay.assert_close for each in values):
        return True
    names = [name for name, each in vars(module).items() if each is assay] if values else []
    source = "".join(linecache.getlines(getattr(module, "__file__", None) or "")) if names else ""
    return any(f"{name}.assert_close" in source for name in names)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    failed = run_settings.tests_with_saved_failures()
    items.sort(key=lambda item: item.nodeid not in failed)
    if config.getoption("assay") is not None:
        return
    asks = functools.cache(asserts_with_assay)
    chosen = {
        item.nodeid
        for item in items
        if asks(getattr(item, "module", None)) or item.get_closest_marker("assay")
    }
    if chosen and "torch" in sys.modules:
        hooks = suite_hooks()
        config.pluginmanager.register(hooks.Tests(config, hooks.programs_for(config), chosen))
