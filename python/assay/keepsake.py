"""Saves a back end that lives in a test, so that its findings replay after the test has ended."""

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
