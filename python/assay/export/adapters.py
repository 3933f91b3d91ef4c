"""Scripts for what assay cannot spell by itself: a user's file, and a device from a plugin."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from assay.backend import Backend, shipped
from assay.export.dialects import adapter_dialect
from assay.export.exporter import Script, listed
from assay.export.transcript import Traced, Transcript
from assay.interpreter import Interpreter
from assay.library import Library
from assay.loading import load_module
from assay.wire import Message

# assay writes the rest of a script that ends so.
STEPS_FOLLOW = "# The steps follow, in PyTorch's words.\n"


def loading_lines(file: Path) -> list[str]:
    """A file that defines `backend` imports assay, which need not be installed."""
    has_backend = isinstance(vars(load_module(file)).get("backend"), Backend)
    return [
        "import runpy, sys",
        f"sys.path.insert(0, {str(file.parent)!r})",
        *[f"sys.path.append({str(Path(__file__).resolve().parents[2])!r})"] * has_backend,
        f"adapter = runpy.run_path({str(file)!r})",
        "kernels = " + ('adapter["backend"].operators' if has_backend else 'adapter["OPERATORS"]'),
    ]


def device_lines(library: Any) -> list[str]:
    if library.name != "pytorch" or library.is_on_host:
        return []
    return ["import torch", f"torch.set_default_device({str(library.device)!r})"]


class KernelCalls(Script):
    """Nothing is run."""

    def __init__(self, interpreter: Interpreter, opening: Sequence[str]) -> None:
        backend, library = interpreter.backend, interpreter.library
        context = ['context = adapter["backend"].context()', "context.__enter__()"]
        lines = [*opening, *context * (backend.context is not nullcontext)]
        super().__init__(Transcript(library, adapter_dialect(library, "\n".join(lines))))
        self.interpreter = interpreter

    def value_lines(self, step: Message) -> list[str]:
        _, required, options = self.interpreter.bind(step, self.values)
        call = self.transcript.call_text(f'kernels["{step["op"]}"]', required, options)
        names = step["results"]
        self.values.update({name: Traced(self.transcript, name, None) for name in names})
        is_list = step["op"] == "split" or len(names) > 1
        return [f"{listed(names) if is_list else names[0]} = {call}"]


def script_writer(
    backend: Backend, library: Library, file: Path | None, plugin: Sequence[str], compiles: bool
) -> Callable[[Message], str] | None:
    """`plugin` imports what adds the device. A script that cannot be written is empty."""
    if backend.runtime is not None or (file is None and not device_lines(library)):
        return None
    opening = [*plugin, *(loading_lines(file) if file else ()), *device_lines(library)]
    interpreter = Interpreter(backend, library)
    replaced = set(interpreter.kernels) - {"echo"}
    if backend.library == "pytorch":
        usual = Interpreter(shipped("pytorch"), library).kernels
        replaced = {op for op in replaced if interpreter.kernels[op] is not usual.get(op)}

    def write(program: Message) -> str:
        ops = [step["op"] + "_" * ("in_place" in step) for step in program["steps"]]
        # A compiled script has the later steps too, which are not shown here.
        if backend.library == "pytorch" and not (replaced if compiles else replaced & set(ops)):
            return "\n".join([*opening, STEPS_FOLLOW])
        nests_dual_levels = backend.library == "pytorch" and ops.count("jvp") > 1
        if "uses_memory" in program or nests_dual_levels:
            return ""
        return KernelCalls(interpreter, opening).text_of(program, compiles)

    return write
