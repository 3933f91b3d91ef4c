"""Users' files, and the names in them."""

import importlib
import importlib.util
import re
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


def import_named(name: str) -> ModuleType:
    """What "FILE.py" or "package.module" names. The latter may lie in the working folder."""
    if name.endswith(".py"):
        return load_module(Path(name).resolve())
    if not all(part.isidentifier() for part in name.split(".")):
        raise BadInput(f"{name!r} names no module: write it as after `import`, or as FILE.py")
    sys.path.append(str(Path.cwd()))
    return importlib.import_module(name)


def import_text(module: ModuleType, alias: str = "") -> str:
    """Python that imports it, with its folder if it is not installed."""
    top = sys.modules.get(module.__name__.partition(".")[0], module)
    folder = Path(getattr(top, "__file__", None) or "").parent
    folder = folder.parent if hasattr(top, "__path__") else folder
    is_installed = "-packages" in str(folder) or not getattr(top, "__file__", None)
    path = "" if is_installed else f"import sys\nsys.path.insert(0, {str(folder)!r})\n"
    if all(part.isidentifier() for part in module.__name__.split(".")):
        return f"{path}import {module.__name__}" + f" as {alias}" * bool(alias)
    return path + f"{alias} = " * bool(alias) + f"__import__({module.__name__!r})"


def split_device(device: str) -> tuple[ModuleType | None, str]:
    """Imports the plugin of "PLUGIN:DEVICE". In "cuda:1" there is none."""
    found = re.fullmatch(r"(.+?):([^\W\d]\w*(?::\d+)?)", device)
    return (import_named(found[1]), found[2]) if found else (None, device)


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
