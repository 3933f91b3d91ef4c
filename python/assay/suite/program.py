"""The program that judges for one pytest process, as in docs/protocol.md, "A suite of tests"."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence

from assay.checking.shared import SharedMemory
from assay.program import find_program
from assay.wire import Message


class SuiteProgram:
    def __init__(self, flags: Sequence[str] = ()) -> None:
        """Raises ValueError if it refuses the flags."""
        self.errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.child = subprocess.Popen(
            [find_program(), "suite", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            text=True,
            # Ctrl-C stops the tests, and the summary is still wanted.
            start_new_session=True,
        )
        greeting = self.heard()
        self.memory, self.accepted = SharedMemory(greeting["file"]), set(greeting["accepted"])
        self.is_busy, self.owner = False, os.getpid()

    def heard(self) -> Message:
        assert self.child.stdout is not None
        if line := self.child.stdout.readline():
            message: Message = json.loads(line)
            return message
        self.errors.seek(0)
        said = self.errors.read().strip()
        self.close()
        raise ValueError(said or f"assay ended with status {self.child.returncode}")

    def say(self, message: Message) -> None:
        print(json.dumps(message | {"top": self.memory.top}), file=self.child.stdin, flush=True)

    def ask(self, request: Message, sample: Callable[[Message], Message] | None = None) -> Message:
        """After an interruption it stays busy, and is of no further use."""
        self.is_busy = True
        self.say(request)
        while "sample" in (reply := self.heard()) and sample is not None:
            self.memory.top = reply["top"]
            self.say(sample(reply))
        self.memory.top, self.is_busy = 0, False
        if "error" in reply:
            raise ValueError(reply["error"])
        return reply

    def close(self) -> None:
        """A process that a test has forked may hold its input open."""
        self.child.kill()
        self.child.communicate()
        self.errors.close()


class Programs:
    """Starts the program again if a test's time limit has cut a request short, or after a fork."""

    def __init__(self, flags: Sequence[str] = ()) -> None:
        self.flags, self.latest = flags, SuiteProgram(flags)

    def get(self) -> SuiteProgram:
        if self.latest.is_busy or self.latest.owner != os.getpid():
            self.close()
            self.latest = SuiteProgram(self.flags)
        return self.latest

    def close(self) -> None:
        if not self.latest.errors.closed and self.latest.owner == os.getpid():
            self.latest.close()
