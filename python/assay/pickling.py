"""Saves a kernel that lives in a test, so that its findings replay after the test has ended."""

import base64
import builtins
import inspect
import pickle
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

LOADER = """\
# The kernel of a failed assay.check_op. One that has a name in a module is imported as it is now,
# and any other is as it was then.
import pathlib, pickle, sys
sys.path += {path!r}
from assay.checks import backend_of
backend = backend_of(*pickle.loads(pathlib.Path(__file__).with_suffix(".pickle").read_bytes()))
"""


UNSAVED = (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError, ImportError)


def pickled(value: Any) -> bytes:
    import cloudpickle

    return bytes(cloudpickle.dumps(value))


def save_backend(file: Path, arguments: tuple[Any, ...]) -> None:
    """Writes a back end's file, which calls `backend_of` on the arguments or says why it cannot."""
    try:
        data = pickled(arguments)
    except UNSAVED as error:
        cause = f"The kernel could not be saved ({error}): run its test again."
        file.write_text(f"raise SystemExit({cause!r})\n")
        return
    file.with_suffix(".pickle").write_bytes(data)
    file.write_text(LOADER.format(path=[str(Path(each).resolve()) for each in sys.path]))


def path_to(value: Any, names: dict[str, Any]) -> str | None:
    """Subscripts that lead from a file's globals to the value."""
    for name, held in names.items():
        if held is value:
            return f"[{name!r}]"
        if inspect.ismethod(value) and held is value.__self__:
            return f"[{name!r}].{value.__name__}"
        entries = (
            held.items()
            if type(held) is dict
            else enumerate(held)
            if type(held) in (list, tuple)
            else ()
        )
        for key, entry in entries:
            if entry is value and isinstance(key, str | int):
                return f"[{name!r}][{key!r}]"
    return None


def own_globals() -> list[dict[str, Any]]:
    """Of the modules that are neither installed nor being run."""
    found = [vars(each) for each in list(sys.modules.values()) if type(each) is ModuleType]
    installed = (sys.prefix, sys.base_prefix)
    return [
        names
        for names in found
        if not (names.get("__file__") or sys.prefix).startswith(installed)
        and names["__name__"] != "__main__"
    ]


def import_lines(name: str, value: Any, once: bool = False) -> list[str]:
    """Python that binds the value to this name without assay, from its own file if it can.
    With `once` that file is imported, so that its classes are the same wherever they are used."""
    folders = [
        str(Path(each).resolve())
        for each in sys.path
        if "site-packages" not in each and Path(each).is_dir()
    ]
    lines = [
        "import sys",
        f"sys.path += {[each for each in folders if not each.startswith(sys.prefix)]!r}",
    ]
    owner = sys.modules.get(getattr(getattr(value, "__self__", value), "__module__", None) or "")
    names = getattr(value, "__globals__", None) or vars(owner or builtins)
    if not path_to(value, names):
        # A library's class or decorator may have made it, in one of the user's files.
        names = next((each for each in own_globals() if path_to(value, each)), names)
    file, path = names.get("__file__"), path_to(value, names)
    if path and (names.get("__package__") or (once and names["__name__"] != "__main__")):
        return [
            *lines,
            "import importlib",
            f"{name} = vars(importlib.import_module({names['__name__']!r})){path}",
        ]
    if path and file and names["__name__"] != "__main__":
        return [
            *lines,
            "import runpy",
            f"{name} = runpy.run_path({str(Path(file).resolve())!r}){path}",
        ]
    comment = (
        f"# `{name}` has no name in any file, so this is a copy of it, which needs cloudpickle."
    )
    return [*lines, comment, f"{name} = {pickled_text(value)}"]


def pickled_text(value: Any) -> str:
    """An expression that gives the value back, where base64, pickle and sys are imported."""
    try:
        return f"pickle.loads(base64.b64decode({base64.b64encode(pickled(value)).decode()!r}))"
    except UNSAVED as error:
        cause = f"A {type(value).__name__} could not be saved ({error}): put it in place of this."
        return f"sys.exit({cause!r})"
