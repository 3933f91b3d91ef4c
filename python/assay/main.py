"""The process that the assay program starts, to serve a back end or a function."""

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import IO

from assay.backend import Backend, shipped
from assay.export.dialects import DIALECTS
from assay.export.exporter import Exporter
from assay.functions import FunctionServer, load_function
from assay.interpreter import Interpreter
from assay.library import MODULES, library_among, open_library, traceback_text
from assay.loading import BadInput, load_module
from assay.wire import answer_requests, greet, say


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="assay")
    parser.add_argument("kind", choices=["backend", "function"])
    parser.add_argument("target")
    parser.add_argument("--compile", action="store_true")
    for option in ("device", "inputs", "vjp", "reference", "library"):
        parser.add_argument(f"--{option}")
    return parser.parse_args()


def load_backend(target: str) -> Backend:
    if target in MODULES:
        return shipped(target)
    defined = vars(load_module(Path(target).resolve()))
    if isinstance(backend := defined.get("backend"), Backend):
        return backend
    if isinstance(operators := defined.get("OPERATORS"), dict):
        return Backend(operators, library_among(defined.values()), name=Path(target).stem)
    raise BadInput(f"{target} must define `backend = assay.Backend(...)` or a dict OPERATORS")


def open_server(arguments: argparse.Namespace) -> Interpreter | FunctionServer:
    if arguments.kind == "function":
        return load_function(arguments)
    backend = load_backend(arguments.target)
    if arguments.compile and backend.library == "numpy":
        raise BadInput("--compile needs a library with a compiler, and NumPy has none")
    library = open_library(backend.library, arguments.device)
    kind = Exporter if arguments.target in DIALECTS else Interpreter
    return kind(backend, library, arguments.compile)


def become_worker(replies: IO[str]) -> None:
    """Returns in a child, which is replaced after a signal without loading the library again."""
    while (worker := os.fork()) != 0:
        status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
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
        server = open_server(arguments)
        greeting = server.greeting()
    except BadInput as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        sys.exit(f"{traceback_text(error)}\nThis is {sys.executable}; --python chooses another.")
    except Exception as error:
        sys.exit(traceback_text(error))
    greet(greeting, replies)
    # These have started no thread and opened no device yet, so they are safe to fork.
    if arguments.target in ("numpy", "pytorch", "mlx") and arguments.device is None:
        become_worker(replies)
    answer_requests(server.answer, requests, replies)
