"""Checks to call from a test. Each raises an AssertionError that holds the report."""

import inspect
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assay.backend import Backend, Kernel, shipped
from assay.functions import FunctionServer, library_of
from assay.interpreter import Interpreter
from assay.keepsake import save_backend
from assay.library import library_among, open_library
from assay.program import Server, run_served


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
        "cases": cases,
        "seed": seed,
    }
    # Neither assay.toml nor a Slurm job array around the tests has a say.
    flags |= {"max-steps": 1, "oracle": "none", "config": "none", "shard": "0/1"}
    out = Path(tempfile.mkdtemp(prefix="assay-"))
    flags |= {"out": out, "replay-backend": out / "kernel.py", "python": sys.executable}
    arguments = [f"--{flag}={value}" for flag, value in flags.items()]
    try:
        return conclude(
            ["fuzz", *arguments, *["--strict"] * strict],
            Interpreter(backend, open_library(backend.library)),
        )
    finally:
        # The folder stays only for the replay commands of its findings.
        if any(out.glob("*.case")):
            save_backend(out / "kernel.py", parts)
        else:
            shutil.rmtree(out)


def check_function(
    function: Any,
    inputs: Sequence[Any],
    kwargs: Mapping[str, Any] | None,
    wrt: Sequence[int | str] | int | str | None,
    flags: Mapping[str, Any],
    vjp: Callable[..., Any] | None,
    reference: Any = None,
) -> Report:
    __tracebackhide__ = True
    server = FunctionServer(
        library_of(function, (inputs, kwargs)), function, inputs, kwargs or {}, vjp, reference
    )
    names = server.subjects["function"].names
    chosen = [wrt] if isinstance(wrt, int | str) else wrt or []
    arguments = [f"--wrt={names[each] if isinstance(each, int) else each}" for each in chosen]
    arguments += [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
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
) -> Report:
    """Checks derivatives by finite differences. `wrt` takes positions or paths.

    A NumPy function needs `vjp`, which is called as `vjp(cotangent, *inputs)`.
    """
    __tracebackhide__ = True
    listed = [modes] if isinstance(modes, str) else modes
    flags = {
        "modes": ",".join(mode for mode in listed if mode != "vjp.vjp") or "vjp",
        "seed": seed,
        "budget": budget,
        "html": html,
    }
    return check_function(
        function, inputs, kwargs, wrt, {**flags, "order": 2 if "vjp.vjp" in listed else order}, vjp
    )


def check(
    function: Any,
    /,
    *inputs: Any,
    reference: Any,
    kwargs: Mapping[str, Any] | None = None,
    wrt: Sequence[int | str] | int | str | None = None,
    modes: Sequence[str] | str = ("vjp",),
    seed: int = 0,
    vjp: Callable[..., Any] | None = None,
) -> Report:
    """Judges a kernel's outputs and gradients against a plain function that runs in float64."""
    __tracebackhide__ = True
    flags = {
        "reference": "served",
        "modes": modes if isinstance(modes, str) else ",".join(modes),
        "seed": seed,
    }
    return check_function(function, inputs, kwargs, wrt, flags, vjp, reference)
