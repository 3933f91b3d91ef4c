"""Checks to call from a test. Each raises an AssertionError that holds the report."""

import contextlib
import inspect
import json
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
from assay.functions import FunctionServer, library_of
from assay.interpreter import Interpreter
from assay.keepsake import save_backend
from assay.kernels.drawing import usual_sizes
from assay.kernels.problem import Problem, listed
from assay.kernels.server import KernelServer
from assay.library import library_among, open_library
from assay.loading import BadInput
from assay.program import Server, run_served
from assay.seeding import keeping_generators


@dataclass(frozen=True)
class Report:
    text: str
    # What the command prints with --json.
    data: Mapping[str, Any]

    def __str__(self) -> str:
        return self.text


class Inconclusive(Exception):
    """Nothing failed, but too little was decided for a pass. The message gives advice."""


def conclude(arguments: Sequence[str], server: Server) -> Report:
    __tracebackhide__ = True
    done = run_served(arguments, server)
    if done.returncode not in (0, 1, 3):
        raise RuntimeError(done.stderr.strip() or f"assay ended with status {done.returncode}")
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
    library: str,
    conventions: Mapping[str, Any],
    restriction: Mapping[str, Any],
) -> Backend:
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
    library: str | None = None,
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


def check_function(
    function: Any,
    inputs: Sequence[Any],
    kwargs: Mapping[str, Any] | None,
    wrt: Sequence[int | str] | int | str | None,
    flags: Mapping[str, Any],
    vjp: Callable[..., Any] | None,
    mutates: Sequence[str],
) -> Report:
    __tracebackhide__ = True
    server = FunctionServer(
        library_of(function, (inputs, kwargs)), function, inputs, kwargs or {}, vjp
    )
    server.mutates = mutates
    names = server.subjects["function"].names
    chosen = [wrt] if isinstance(wrt, int | str) else wrt or []
    arguments = [f"--wrt={names[each] if isinstance(each, int) else each}" for each in chosen]
    arguments += [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
    with keeping_generators():
        return conclude(["gradcheck", *arguments], server)


def gradcheck(
    function: Any,
    /,
    *inputs: Any,
    kwargs: Mapping[str, Any] | None = None,
    wrt: Sequence[int | str] | int | str | None = None,
    modes: Sequence[str] | str = ("vjp",),
    seed: int = 0,
    order: int = 1,
    vjp: Callable[..., Any] | None = None,
    budget: int | None = None,
    html: str | None = None,
    mutates: Sequence[str] | str | None = None,
) -> Report:
    """Checks derivatives by finite differences. `wrt` takes positions or paths.

    A NumPy function needs `vjp`, which is called as `vjp(cotangent, *inputs)`.
    With `mutates="cotangents"`, the backward pass may overwrite those.
    """
    __tracebackhide__ = True
    wanted = listed(modes)
    flags = {
        "modes": ",".join(mode for mode in wanted if mode != "vjp.vjp") or "vjp",
        "seed": run_settings.imposed.seed_or(seed),
        "budget": budget,
        "html": html,
    }
    return check_function(
        function,
        inputs,
        kwargs,
        wrt,
        {**flags, "order": 2 if "vjp.vjp" in wanted else order},
        vjp,
        listed(mutates),
    )


def check(
    function: Any,
    /,
    *example: Any,
    reference: Any,
    inputs: Callable[..., Any] | None = None,
    sizes: Mapping[str, Iterable[int]] | None = None,
    kwargs: Mapping[str, Any] | None = None,
    wrt: Sequence[int | str] | int | str | None = None,
    modes: Sequence[str] | str = ("vjp",),
    mutates: Sequence[int | str] | str | None = None,
    keep: Sequence[int | str] | str | None = None,
    precision: str | None = None,
    dtypes: Any = None,
    strict: bool = False,
    time: float | None = None,
    cases: int | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    vjp: Callable[..., Any] | None = None,
    reference_vjp: Callable[..., Any] | None = None,
) -> Report:
    """Fuzzes a kernel against a plain function: its values, gradients, dtypes and use of memory.

    It takes one example of the arguments, or `inputs`, which is called with each of the `sizes`
    by keyword. `mutates` names the arguments that it may write, and `keep` those whose values
    must stay as they were made. `precision` is what it rounds operands to inside.
    """
    __tracebackhide__ = True
    if (inputs is not None and example) or (sizes and inputs is None):
        raise TypeError("give either example arguments, or inputs= with its sizes=")
    seed = run_settings.imposed.seed_or(seed)
    if run_settings.imposed.cases:
        cases, time = run_settings.imposed.cases, None
    try:
        problem = Problem(
            open_library("numpy"),
            function,
            reference,
            inputs or (lambda: example),
            is_example=inputs is None,
            sizes=sizes or {},  # type: ignore[arg-type]
            keywords=kwargs or {},
            modes=[mode for each in listed(modes) for mode in each.split(",")],
            wrt=listed(wrt),
            mutates=listed(mutates),
            keep=listed(keep),
            precision=precision,
            dtypes=dtypes if isinstance(dtypes, list | tuple) else [dtypes] * (dtypes is not None),
            strict=strict,
            backward=vjp,
            reference_backward=reference_vjp,
        )
        with keeping_generators():
            problem.library = open_library(
                library_of(function, problem.make(usual_sizes(problem), seed))
            )
            folder = run_settings.folder_for(problem.name, problem.kernel, list(problem.sizes))
            flags = {"seed": seed, "time": time, "cases": cases, "out": out, "folder": folder}
            arguments = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
            try:
                return conclude(["check", "--first", *arguments], KernelServer(problem, seed))
            finally:
                run_settings.note_test(folder)
    except BadInput as error:
        raise ValueError(str(error)) from None
