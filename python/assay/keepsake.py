"""Saves a kernel that lives in a test, so that its findings replay after the test has ended."""

import base64
import builtins
import importlib
import inspect
import io
import marshal
import pickle
import sys
import types
from pathlib import Path
from typing import Any

LOADER = """\
# The kernel of a failed assay.check_op. One that has a name in a module is imported as it is now,
# and any other is as it was then.
import pathlib, pickle, sys
sys.path += {path!r}
from assay.checks import backend_of
backend = backend_of(*pickle.loads(pathlib.Path(__file__).with_suffix(".pickle").read_bytes()))
"""


def rebuilt(code: bytes, cells: int) -> types.FunctionType:
    closure = tuple(types.CellType() for _ in range(cells))
    return types.FunctionType(marshal.loads(code), {"__builtins__": __builtins__}, closure=closure)


def fill(function: types.FunctionType, state: tuple[Any, ...]) -> None:
    names, cells, function.__defaults__, function.__kwdefaults__ = state
    function.__globals__.update(names)
    for cell, value in zip(function.__closure__ or (), cells, strict=True):
        cell.cell_contents = value


def names_in(code: types.CodeType) -> set[str]:
    inner = (names_in(each) for each in code.co_consts if isinstance(each, types.CodeType))
    return set(code.co_names).union(*inner)


class Saver(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType):
            return importlib.import_module, (value.__name__,)
        if not inspect.isfunction(value):
            return NotImplemented
        if value.__module__ != "__main__" and "<" not in value.__qualname__:
            return NotImplemented
        used = names_in(value.__code__) & value.__globals__.keys()
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        names = {name: value.__globals__[name] for name in used}
        state = (names, cells, value.__defaults__, value.__kwdefaults__)
        return rebuilt, (marshal.dumps(value.__code__), len(cells)), state, None, None, fill


def save_backend(file: Path, arguments: tuple[Any, ...]) -> None:
    """Writes a back end's file, which calls `backend_of` on the arguments or says why it cannot."""
    data = io.BytesIO()
    try:
        Saver(data).dump(arguments)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
        cause = f"The kernel could not be saved ({error}): run its test again."
        file.write_text(f"raise SystemExit({cause!r})\n")
        return
    file.with_suffix(".pickle").write_bytes(data.getvalue())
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


def import_lines(name: str, value: Any) -> list[str]:
    """Python that binds the value to this name without assay, from its own file if it can."""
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
    file, path = names.get("__file__"), path_to(value, names)
    if path and names.get("__package__"):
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
    data = io.BytesIO()
    try:
        Saver(data).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError):
        return [
            f'raise SystemExit("`{name}` could not be saved: define it in place of this line.")'
        ]
    sources = "\n".join(inspect.getsource(each) for each in (rebuilt, fill))
    return [
        *lines,
        f"# `{name}` has no name in any file, so this is a copy of it. Put your own in its place.",
        "import base64, io, marshal, pickle, types",
        "from typing import Any",
        sources,
        "class Loader(pickle.Unpickler):",
        "    def find_class(self, module, name):",
        f"        is_own = module == {__name__!r}",
        "        return globals()[name] if is_own else super().find_class(module, name)",
        f"saved = base64.b64decode({base64.b64encode(data.getvalue()).decode()!r})",
        f"{name} = Loader(io.BytesIO(saved)).load()",
    ]
