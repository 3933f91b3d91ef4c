"""Users' files, and the names in them."""

import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any


class BadInput(Exception):
    """The message names the cause, and needs no traceback."""


def refuse_lfs_pointer(file: Path) -> None:
    with file.open("rb") as stream:
        if stream.read(23) == b"version https://git-lfs":
            raise BadInput(f"{file} is a Git LFS pointer, and not the file: run `git lfs pull`")


def new_module(path: Path) -> ModuleType:
    """It has not run yet. It can import its neighbours, as a script can."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise BadInput(f"there is no Python file {path}")
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    sys.path.insert(0, str(path.parent))
    return module


@cache
def load_module(path: Path) -> ModuleType:
    known = sys.modules.get(path.stem)
    if known is not None and getattr(known, "__file__", None) == str(path):
        return known
    module = new_module(path)
    assert module.__spec__ is not None and module.__spec__.loader is not None
    module.__spec__.loader.exec_module(module)
    return module


def load_name(target: str) -> Any:
    """What "FILE.py:NAME" names. The name may have dots, as in "Kernel.apply"."""
    file, _, name = target.rpartition(":")
    if not file:
        raise BadInput(f"{target} names no function: write FILE.py:FUNCTION")
    found: Any = load_module(Path(file).resolve())
    for part in name.split("."):
        if not hasattr(found, part):
            raise BadInput(f"{file} defines no {name}")
        found = getattr(found, part)
    return found
