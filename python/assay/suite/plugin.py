"""The hooks of pytest that record each test, fail it for a finding, and sum up the suite."""

import importlib
import pkgutil
from collections.abc import Generator
from typing import Any

import pytest

from assay.suite.entries import finding_text, is_open_finding
from assay.suite.program import Programs
from assay.wire import Message

Hook = Generator[None, Any, None]


def flags_of(config: pytest.Config) -> list[str]:
    paths = {name: config.getoption(f"assay_{name}") for name in ("baseline", "html")}
    folder = config.invocation_params.dir
    flags = [f"--{name}={folder / path}" for name, path in paths.items() if path]
    return flags + ["--update-baseline"] * config.getoption("assay_update_baseline")


def programs_for(config: pytest.Config) -> Programs:
    try:
        programs = Programs(flags_of(config))
    except (ValueError, FileNotFoundError) as error:
        said = str(error).replace("--update-", "--assay-update-")
        raise pytest.UsageError(said.replace("--baseline", "--assay-baseline")) from None
    config.add_cleanup(programs.close)
    return programs


class Summary:
    """Under xdist, it is in the process that runs no test."""

    def __init__(self, programs: Programs) -> None:
        self.programs, self.text = programs, ""
        # A test that is run again counts once.
        self.entries: dict[tuple[str, str], Message] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for each in getattr(report, "assay_entries", ()):
            self.entries[each["id"], each["reason"] if each["verdict"] == "note" else ""] = each

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.config.getoption("collectonly"):
            return
        entries = [self.entries[key] for key in sorted(self.entries)]
        try:
            self.text = self.programs.get().ask({"kind": "report", "entries": entries})["text"]
        except ValueError as error:
            self.text, session.exitstatus = f"assay: {error}\n", pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.text:
            terminalreporter.section("assay")
            terminalreporter.write(self.text)


class Tests:
    def __init__(self, config: pytest.Config, programs: Programs, chosen: set[str] | None) -> None:
        """With `chosen`, only those tests are recorded, and only for `assay.assert_close`."""
        self.config, self.programs, self.chosen = config, programs, chosen
        try:
            kind = importlib.import_module("assay.suite.session").Session
        except ModuleNotFoundError as error:
            raise pytest.UsageError(f"assay follows PyTorch's operators: {error}") from None
        self.session = kind(programs, config.rootpath, judges_all=chosen is None)
        config.add_cleanup(self.session.close)
        self.only_reports = config.getoption("assay") == "report"
        self.updates = config.getoption("assay_update_baseline")

    def pytest_collection_finish(self) -> None:
        """By now the tests' own modules can be imported."""
        names = self.config.getini("assay_compare") + self.config.getoption("assay_compare")
        if self.chosen is not None:
            return
        helpers = []
        for name in dict.fromkeys(names):
            try:
                helper = pkgutil.resolve_name(name)
            except (ValueError, ImportError, AttributeError) as error:
                raise pytest.UsageError(f"--assay-compare {name}: {error}") from None
            if not callable(helper):
                raise pytest.UsageError(f"--assay-compare {name}: write MODULE:FUNCTION")
            path, _, last = name.rpartition(".")
            if ":" in path and isinstance(owner := pkgutil.resolve_name(path), type):
                self.session.comparisons.follow_method(owner, last)
            else:
                helpers.append(helper)
        self.session.comparisons.follow(*helpers)

    def recorded(self, item: pytest.Item) -> Hook:
        if self.chosen is not None and item.nodeid not in self.chosen:
            yield
            return
        with self.session.recording():
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Hook:
        said: dict[str, str] = {}
        for marker in reversed(list(item.iter_markers("assay"))):
            said.update(marker.kwargs)
        is_accepted = f"{item.nodeid} #memory" in self.programs.get().accepted
        is_gentle = self.only_reports or self.updates or is_accepted
        self.session.begin_test(item.nodeid, said.get("precision", ""), is_gentle)
        if said.get("skip"):
            self.session.excuse = f"the test is marked: {said['skip']}"
        yield from self.recorded(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Hook:
        yield from self.recorded(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Hook:
        history = self.session.recorder.history
        since = history.now()
        yield
        if fixturedef.scope != "function":
            history.let_last(since)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Hook:
        """A test runs to its end, so all its comparisons are judged and it can catch no finding."""
        session = self.session
        if call.when == "teardown":
            session.begin_test("")
        if call.when != "call" and call.excinfo is None:
            yield
            return
        has_failed = call.excinfo is not None or bool(getattr(item, "_excinfo", None))
        file, line, _ = item.location
        place = f"{file}:{(line or 0) + 1}"
        session.note_launches(place, has_failed, self.updates)
        if not has_failed:
            session.note_silence(place)
        entries, session.entries = session.entries, []
        findings = "\n".join(finding_text(each) for each in entries if is_open_finding(each))
        fails = bool(findings) and not has_failed and not self.only_reports
        if fails:
            try:
                pytest.fail(findings, pytrace=False)
            except pytest.fail.Exception:
                call.excinfo = pytest.ExceptionInfo.from_current()
        report = (yield).get_result()
        # Only the last call can have ended the test.
        for each in session.latest if has_failed and report.failed else ():
            each["has_failed"] = each["is_apart"]
        told = [x for x in entries if x.get("has_failed") or (is_open_finding(x) and not fails)]
        if told:
            report.sections.append(("assay", "\n".join(map(finding_text, told))))
        report.assay_entries = entries
