"""The process that the assay program starts, to serve a back end or a function."""

import argparse
import dataclasses
import hashlib
import importlib
import os
import signal
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import IO, cast

import numpy as np

from assay.backend import Backend, shipped
from assay.checking.command import load_target
from assay.checking.server import CheckServer
from assay.checking.target import domain_functions
from assay.export.adapters import script_writer
from assay.export.dialects import DIALECTS
from assay.export.exporter import Exporter
from assay.interpreter import Interpreter
from assay.library import ARRAY_API, SHIPPED, Library, library_among, open_library, traceback_text
from assay.loading import BadInput, import_text, load_module, split_device
from assay.runtimes import Runtime
from assay.scripts import serve_scripts
from assay.wire import Message, Tensor, answer_requests, greet, say

# The status of a worker that was asked to make room for a fresh one.
RENEWED = 75


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="assay")
    parser.add_argument("kind", choices=["backend", "check", "model", "scripts"])
    parser.add_argument("target")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--compiler")
    parser.add_argument("--described", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--takes-onnx", action="store_true")
    parser.add_argument("--max-work", type=int)
    parser.add_argument("--timeout", type=float)
    for option in ("device", "out", "inputs", "vjp", "reference", "reference-vjp", "library"):
        parser.add_argument(f"--{option}")
    for option in ("input", "size", "domain", "accept", "model"):
        parser.add_argument(f"--{option}", action="append", default=[])
    return parser.parse_args()


def load_backend(target: str) -> Backend:
    if target in SHIPPED or target.startswith(ARRAY_API):
        return shipped(target)
    defined = vars(load_module(Path(target).resolve()))
    backend = defined.get("backend")
    if not isinstance(backend, Backend):
        if not isinstance(operators := defined.get("OPERATORS"), dict):
            raise BadInput(
                f"{target} must define `backend = assay.Backend(...)` or a dict OPERATORS"
            )
        backend = Backend(operators, library_among(defined.values()), name=Path(target).stem)
    digest = hashlib.sha256(Path(target).read_bytes()).hexdigest()[:8]
    version = backend.version or str(defined.get("__version__", f"file {digest}"))
    return dataclasses.replace(backend, version=version)


def open_runtime(arguments: argparse.Namespace) -> Runtime:
    runtime = cast(Runtime, load_backend(arguments.target).runtime)
    runtime.choose(arguments.device)
    return runtime


def try_out(library: Library, compiles: bool) -> None:
    """A compiler or a device that does not work at all would fail every case."""
    x = library.decode(Tensor.of("f32", np.ones(2, np.float32)))
    try:
        (y,) = library.run_compiled(lambda x: [x * x + x], [x]) if compiles else [x * x + x]
        library.encode(y)
    except Exception as error:
        part = "compiler" if compiles else "device"
        raise BadInput(f"the {part} fails on x * x + x: {str(error).strip()[:2000]}") from error


def open_server(arguments: argparse.Namespace) -> Interpreter | CheckServer:
    added, arguments.device = split_device(arguments.device) if arguments.device else (None, None)
    plugin = [import_text(added)] if added else []
    if arguments.kind == "check":
        target = load_target(arguments)
        target.plugin = plugin
        target.domains = domain_functions(arguments.domain)
        return CheckServer(target).__enter__()
    # JAX would take a GPU unasked, and three quarters of its memory in each worker.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    if arguments.target == "jax" and arguments.device is None:
        os.environ["JAX_PLATFORMS"] = "cpu"
    backend = load_backend(arguments.target)
    if arguments.compile and backend.library == "numpy":
        raise BadInput("--compile needs a library with a compiler, and NumPy has none")
    if arguments.compile and backend.library not in SHIPPED:
        raise BadInput("--compile is for PyTorch, JAX, MLX and ONNX Runtime")
    if arguments.compiler and backend.library != "pytorch":
        raise BadInput(f"--compiler is for PyTorch, and not for {backend.library}")
    if backend.runtime is not None:
        importlib.import_module("assay.libraries.onnxruntime").Adapter.runtime = backend.runtime
    library = open_library(backend.library, arguments.device)
    library.round_as_declared(bool(backend.conventions.get("tf32")))
    if backend.library == "pytorch" and not library.has_strides:
        backend = backend.without_storage()
    if backend.script is None:
        is_file = arguments.target not in SHIPPED and not arguments.target.startswith(ARRAY_API)
        file = Path(arguments.target).resolve() if is_file else None
        writer = script_writer(backend, library, file, plugin, arguments.compile)
        backend = dataclasses.replace(backend, script=writer)
    if arguments.compile and backend.library == "pytorch":
        module = importlib.import_module("assay.torch_compile")
        compiler = module.Compiler(backend, library, arguments.compiler or "inductor")
        compiler.try_out()
        return cast(Interpreter, compiler)
    if arguments.target == "mlx":
        # Some of mlx.nn is compiled, by a C++ compiler, on first use. That is left to --compile.
        importlib.import_module("mlx.core").disable_compile()
    if arguments.target == "onnxruntime":
        exporter = importlib.import_module("assay.export.onnx_exporter").OnnxExporter
        return cast(Interpreter, exporter(backend, library, arguments.compile))
    if (arguments.compile or arguments.device) and backend.library != "onnxruntime":
        try_out(library, arguments.compile)
    is_traced = arguments.target in DIALECTS or arguments.target.startswith(ARRAY_API)
    kind = Exporter if is_traced else Interpreter
    return kind(backend, library, arguments.compile)


def become_worker(replies: IO[str]) -> None:
    """Returns in a child, which is replaced after a signal without loading the library again."""
    while (worker := os.fork()) != 0:
        status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
        if status == RENEWED:
            say({"renewed": True}, replies)
            continue
        if status >= 0:
            os._exit(status)
        cause = f"the back end was killed by {signal.Signals(-status).name}"
        say({"stop": {"kind": "died", "message": cause}}, replies)


def main() -> None:
    # The protocol moves to other descriptors, out of the reach of print, input and C's printf.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    try:
        arguments = parse_arguments()
        if arguments.kind == "scripts":
            return serve_scripts(arguments.target, requests, replies)
        if arguments.kind == "model":
            serve_models = importlib.import_module("assay.models.graph").serve_models
            serve_models(arguments, lambda: open_runtime(arguments), requests, replies)
            return None
        server = open_server(arguments)
        greeting = server.greeting()
    except BadInput as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        sys.exit(f"{traceback_text(error)}\nThis is {sys.executable}; --python chooses another.")
    except Exception as error:
        # With a model, this process runs none of the user's code.
        sys.exit(traceback.format_exc() if sys.argv[1] == "model" else traceback_text(error))
    # These have started no thread and opened no device yet, so they are safe to fork.
    is_idle = arguments.device is None and (not arguments.compile or arguments.target == "pytorch")
    forks = arguments.target in ("numpy", "pytorch", "mlx") and is_idle
    if forks:
        greeting["capabilities"].append("renews")
    greet(greeting, replies)
    if forks:
        become_worker(replies)

    def answer(request: Message) -> Iterable[Message]:
        if request["kind"] == "renew":
            os._exit(RENEWED)
        return server.answer(request)

    answer_requests(answer, requests, replies)
