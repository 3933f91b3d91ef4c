"""Checks to call from a test. Each raises an AssertionError that holds the report."""

import contextlib
import inspect
import itertools
import json
import numbers
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assay import run_settings
from assay.backend import Backend, Kernel, shipped
from assay.checking.server import CheckServer
from assay.checking.target import Target, name_of
from assay.interpreter import Interpreter
from assay.library import ArrayLibrary, library_among, open_library
from assay.pickling import save_backend
from assay.program import Server, run_served
from assay.seeding import keeping_generators
from assay.suite.current import unrecorded

Names = Sequence[int | str] | int | str | None


@dataclass(frozen=True)
class Report:
    text: str
    # What the command prints with --json.
    data: Mapping[str, Any]

    def __str__(self) -> str:
        return self.text


class Inconclusive(Exception):
    """Nothing failed, but too little was decided for a pass. The message gives advice."""


class Refused(ValueError, RuntimeError):
    """The check cannot be made as it was described. The message names the cause."""


def conclude(arguments: Sequence[str], server: Server) -> Report:
    __tracebackhide__ = True
    with unrecorded():
        done = run_served(arguments, server)
    if done.returncode not in (0, 1, 3):
        raise Refused(done.stderr.strip() or f"assay ended with status {done.returncode}")
    data = json.loads(done.stdout)
    report = Report(data["text"], data)
    if done.returncode != 0:
        raise (AssertionError if done.returncode == 1 else Inconclusive)(report)
    return report


def library_used_by(kernel: Kernel) -> str:
    if not inspect.isfunction(kernel):
        return library_among([kernel])
    used = inspect.getclosurevars(kernel)
    return library_among([*used.globals.values(), *used.nonlocals.values()])


def backend_of(
    name: str,
    kernel: Kernel,
    library: str | ArrayLibrary,
    conventions: Mapping[str, Any],
    restriction: Mapping[str, Any],
) -> Backend:
    if isinstance(library, ArrayLibrary):
        modes = ["value", *["vjp"] * bool(library.vjp), *["jvp"] * bool(library.jvp)]
        base = Backend({}, library, list(open_library(library).dtypes), modes)
    else:
        base = shipped(library)
    declared = {"promotion": base.conventions.get("promotion", "pytorch"), **conventions}
    return base.extend(
        {name: kernel}, {name: restriction}, name=name, conventions=declared, version="a kernel"
    )


def replay_saved(folder: Path, server: Server, flags: list[str]) -> None:
    """A failure that a test has saved is tried first, whatever the seed, until it passes."""
    __tracebackhide__ = True
    for case in sorted(folder.glob("*.case")):
        with contextlib.suppress(Inconclusive):
            conclude(["run", str(case), *flags], server)
            case.unlink()


def check_op(
    name: str,
    kernel: Kernel,
    *,
    library: str | ArrayLibrary | None = None,
    dtypes: Sequence[str] = ("f32", "f64"),
    modes: Sequence[str] = ("value",),
    cases: int = 300,
    seed: int = 0,
    strict: bool = False,
    conventions: Mapping[str, Any] | None = None,
    **restriction: Any,
) -> Report:
    """Fuzzes one kernel as the operator `name`. Further keywords restrict what it is given.

    The kernel gets the arrays of `library`, which by default is the one that its code names.
    """
    __tracebackhide__ = True
    parts = (name, kernel, library or library_used_by(kernel), conventions or {}, restriction)
    backend = backend_of(*parts)
    flags = {
        "ops": name,
        "dtypes": ",".join(dtypes),
        "modes": ",".join(modes),
        "cases": run_settings.imposed.cases or cases,
        "seed": run_settings.imposed.seed_or(seed),
    }
    # Neither assay.toml nor a Slurm job array around the tests has a say.
    out = Path(tempfile.mkdtemp(prefix="assay-"))
    flags |= {"max-steps": 1, "config": "none", "shard": "0/1", "out": out}
    arguments = [f"--{flag}={value}" for flag, value in flags.items()]
    judging = ["--oracle=none", f"--replay-backend={out}/kernel.py", f"--python={sys.executable}"]
    judging += ["--strict"] * strict
    server = Interpreter(backend, open_library(backend.library))
    saved = run_settings.folder_for(name, kernel, [repr((dtypes, modes, restriction))])
    try:
        replay_saved(saved, server, judging)
        return conclude(["fuzz", *arguments, *judging], server)
    finally:
        # The folder stays only for the replay commands of its findings.
        cases_found = list(out.glob("*.case"))
        if cases_found or any(saved.glob("*.case")):
            save_backend(out / "kernel.py", parts)
        else:
            shutil.rmtree(out)
        for case in cases_found if run_settings.current_test() else []:
            saved.mkdir(parents=True, exist_ok=True)
            shutil.copy(case, saved)
        run_settings.note_test(saved)


def listed(names: Any) -> list[Any]:
    return (
        list(names)
        if isinstance(names, Iterable) and not isinstance(names, str)
        else [names] * (names is not None)
    )


def size_text(name: str, allowed: Iterable[int] | int) -> str:
    given = [] if isinstance(allowed, range) else listed(allowed)
    if not all(isinstance(size, numbers.Integral) for size in given):
        raise ValueError(f"the sizes for {name} must be integers")
    sizes: Sequence[int] = sorted({int(size) for size in given})
    if isinstance(allowed, range):
        sizes = allowed if allowed.step > 0 else allowed[::-1]
    if not sizes:
        raise ValueError(f"no size is allowed for {name}")
    step = sizes[1] - sizes[0] if len(sizes) > 1 else 1
    if isinstance(sizes, range) or all(b - a == step for a, b in itertools.pairwise(sizes)):
        return f"{name}={sizes[0]}..{sizes[-1]}/{step}"
    return f"{name}={','.join(map(str, sizes))}"


def terms_of(declared: Any) -> Mapping[Any, Any]:
    """What is no mapping is declared for all arguments."""
    return (
        declared if isinstance(declared, Mapping) else {} if declared is None else {"*": declared}
    )


def domain_text(domain: Any) -> str:
    if callable(domain):
        return "function"
    if isinstance(domain, tuple | list) and all(isinstance(end, numbers.Real) for end in domain):
        return "..".join(repr(float(end)) for end in domain)
    return str(domain)


def run_check(command: Sequence[str], flags: Mapping[str, Any], target: Target) -> Report:
    """A flag may have no value, one, or a list of them."""
    __tracebackhide__ = True
    arguments = [f"--{flag}={value}" for flag, values in flags.items() for value in listed(values)]
    with keeping_generators(), CheckServer(target) as server:
        return conclude([*command, *arguments], server)


def gradcheck(
    function: Any,
    /,
    *inputs: Any,
    kwargs: Mapping[str, Any] | None = None,
    wrt: Names = None,
    modes: Sequence[str] | str = ("vjp",),
    seed: int = 0,
    order: int = 1,
    vjp: Callable[..., Any] | None = None,
    budget: int | None = None,
    html: str | None = None,
    mutates: Sequence[str] | str | None = None,
    library: str | ArrayLibrary | None = None,
) -> Report:
    """Checks derivatives by finite differences. `wrt` takes positions or paths.

    A NumPy function needs `vjp`, which is called as `vjp(cotangent, *inputs)`.
    With `mutates="cotangents"`, the backward pass may overwrite those.
    `library` describes arrays of the user's own, and their autodiff.
    """
    __tracebackhide__ = True
    wanted = listed(modes)
    flags = {
        "modes": [mode for mode in wanted if mode != "vjp.vjp"],
        "order": 2 if "vjp.vjp" in wanted else order,
        "wrt": wrt,
        "mutates": mutates,
        "seed": run_settings.imposed.seed_or(seed),
        "budget": budget,
        "html": html,
    }
    target = Target(function, function, lambda: inputs, True, kwargs or {}, vjp, library=library)
    return run_check(["gradcheck"], flags, target)


def check(
    function: Any,
    /,
    *example: Any,
    reference: Any,
    inputs: Callable[..., Any] | None = None,
    sizes: Mapping[str, Iterable[int]] | None = None,
    kwargs: Mapping[str, Any] | None = None,
    wrt: Names = None,
    modes: Sequence[str] | str = ("vjp",),
    mutates: Names = None,
    keep: Names = None,
    domains: Any = None,
    layouts: Mapping[int | str, str] | str | None = None,
    bitwise: Sequence[str] | str | None = None,
    precision: str | None = None,
    dtypes: Any = None,
    strict: bool = False,
    time: float | None = None,
    cases: int | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    vjp: Callable[..., Any] | None = None,
    reference_vjp: Callable[..., Any] | None = None,
    library: str | ArrayLibrary | None = None,
) -> Report:
    """Fuzzes a kernel against a plain function: its values, gradients, dtypes and use of memory.

    It takes one example of the arguments, or `inputs`, which is called with each of the `sizes`
    by keyword. `mutates` names the arguments that it may write, and `keep` those whose values
    must stay as they were made. `precision` is what it rounds operands to inside. `domains`
    and `layouts` say which values and layouts it takes, as in `domains={"g": "negative"}`.
    `library` describes arrays of the user's own, and their autodiff.
    """
    __tracebackhide__ = True
    if (inputs is not None and example) or (sizes and inputs is None):
        raise TypeError("give either example arguments, or inputs= with its sizes=")
    seed = run_settings.imposed.seed_or(seed)
    if run_settings.imposed.cases:
        cases, time = run_settings.imposed.cases, None
    maker, test = inputs or (lambda: example), run_settings.current_test()
    target = Target(
        function, reference, maker, inputs is None, kwargs or {}, vjp, reference_vjp, context=test
    )
    target.library = library
    target.domains = {str(name): each for name, each in terms_of(domains).items() if callable(each)}
    flags = {
        "domain": [f"{name}={domain_text(each)}" for name, each in terms_of(domains).items()],
        "layout": [f"{name}={each}" for name, each in terms_of(layouts).items()],
        "bitwise": bitwise,
        "size": [size_text(*each) for each in (sizes or {}).items()],
        "modes": modes,
        "wrt": wrt,
        "mutates": mutates,
        "keep": keep,
        "precision": precision,
        "dtypes": [getattr(each, "__name__", each) for each in listed(dtypes)],
        "seed": seed,
        "time": time,
        "cases": cases,
        "out": out and os.fspath(out),
        "folder": run_settings.folder_for(name_of(function), function, list(sizes or ())),
    }
    try:
        report = run_check(["check", "--first", *["--strict"] * strict], flags, target)
    except AssertionError as failed:
        for finding in failed.args[0].data["findings"] if out is None else ():
            run_settings.note_test(Path(finding["case_file"]).parent)
        raise
    run_settings.left_out.extend(report.data["checks"][0]["notes"])
    return report
