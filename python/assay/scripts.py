"""Runs findings' scripts, each in a process of its own, with their library loaded only once."""

import contextlib
import importlib
import os
import re
import runpy
import sys
from pathlib import Path
from typing import IO

# What a library imports on its first derivative, which takes seconds.
LATE_IMPORTS = {
    "torch": (
        "torch.fx.experimental.symbolic_shapes",
        "torch._decomp.decompositions_for_jvp",
        "torch._dynamo",
    )
}


def outcome_of(script: Path, is_crash: bool) -> int:
    """0 if it reproduces. A crash may end in any error, and other findings in their check."""
    try:
        runpy.run_path(str(script), run_name="__main__")
    except ImportError:
        return 1
    except (AssertionError, SystemExit):
        return 0
    except Exception:
        return 0 if is_crash else 1
    return 1


def reproduces(script: Path) -> bool:
    text = script.read_text()
    is_crash = "\n# crash: " in text
    for module in re.findall(r"^import (torch|numpy|jax|mlx\.core)\b", text, re.MULTILINE):
        with contextlib.suppress(ImportError):
            for each in (module, *LATE_IMPORTS.get(module, ())):
                importlib.import_module(each)
    if (child := os.fork()) == 0:
        os._exit(outcome_of(script, is_crash))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return status == 0 or (status < 0 and is_crash)


def serve_scripts(libtorch: str, requests: IO[str], replies: IO[str]) -> None:
    """Answers each path with a word. A finding in libtorch needs the PyTorch of that version."""
    if libtorch != "any":
        version = importlib.import_module("torch").__version__
        if version.partition("+")[0] != libtorch.partition(",")[0]:
            sys.exit(f"this is PyTorch {version}")
    for line in requests:
        word = "reproduces" if reproduces(Path(line.removesuffix("\n"))) else "passes"
        print(word, file=replies, flush=True)
