"""Runs the assay program, and serves it from this process."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from assay import run_settings
from assay.wire import Message, answer_requests, greet


class Server(Protocol):
    def greeting(self) -> Message: ...
    def answer(self, request: Message, /) -> Iterable[Message]: ...


def find_program() -> str:
    """$ASSAY; that of the wheel, the checkout or the environment; or the one on the PATH."""
    package = Path(__file__).resolve().parent
    places = [package / "bundle/bin/assay", package.parent.parent / "build/bin/assay"]
    places.append(Path(sys.prefix, "bin/assay"))
    nearest = next((str(place) for place in places if place.exists()), "assay")
    found = shutil.which(os.environ.get("ASSAY") or nearest)
    if found is None:
        raise FileNotFoundError(
            "the assay program is not on the PATH; set ASSAY to its path, or install the package"
            " that brings it, with pip install git+URL and no #subdirectory"
        )
    return found


def become_program() -> None:
    """The wheel's `assay` command. Python back ends run in this interpreter by default."""
    os.environ.setdefault("ASSAY_PYTHON", sys.executable)
    os.execv(Path(__file__).resolve().parent / "bundle/bin/assay", sys.argv)


def run_served(arguments: Sequence[str], server: Server) -> subprocess.CompletedProcess[str]:
    """This process cannot be stopped in the middle of a call, so there is no time limit."""
    program, greeting = find_program(), server.greeting()
    (requests, to_us), (from_us, replies) = os.pipe(), os.pipe()
    command = [
        program,
        *arguments,
        "--json",
        "--timeout",
        "1e6",
        "--backend",
        f"fd:{from_us},{to_us}",
    ]
    passed, settings = [from_us, to_us], None
    if (last_words := run_settings.imposed.last_words) is not None:
        passed.append(last_words)
        settings = os.environ | {"ASSAY_LAST_WORDS": str(last_words)}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(
            command, stdout=out, stderr=errors, pass_fds=passed, env=settings
        ) as child:
            os.close(from_us)
            os.close(to_us)
            with (
                contextlib.suppress(BrokenPipeError),
                open(requests) as reader,
                open(replies, "w") as writer,
            ):
                greet(greeting, writer)
                answer_requests(server.answer, reader, writer)
        out.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(command, child.returncode, out.read(), errors.read())
