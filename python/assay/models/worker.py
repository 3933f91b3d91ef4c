"""The runtime has a process of its own, so that a crash or a hang ends one call and not the run."""

import multiprocessing
import signal
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import numpy as np

from assay.runtimes import Feeds, Purpose, Runtime, Session


class Refused(Exception):  # noqa: N818
    """The runtime raised an error."""


class Crashed(Refused):
    """It died, or hung."""


def as_value(x: Any) -> Any:
    return np.asarray(x) if isinstance(x, np.generic) else x


def serve(start: Callable[[], Runtime], pipe: Any) -> None:
    runtime, sessions = start(), dict[Hashable, Session]()
    while True:
        if (request := pipe.recv()) is None:
            sessions.clear()
            continue
        key, model, purpose, feeds = request
        try:
            session = sessions[key] if model is None else runtime.open(model, purpose)
            results = [as_value(each) for each in session(feeds)]
            if key is not None:
                sessions[key] = session
            pipe.send(results)
        except Exception as error:
            pipe.send(Refused(" ".join(str(error).split())[:400] or type(error).__name__))


class Worker:
    def __init__(self, start: Callable[[], Runtime], timeout: float) -> None:
        self.start, self.timeout = start, timeout
        self.process: Any = None
        self.keys: set[Hashable] = set()

    def forget(self) -> None:
        if self.keys:
            self.pipe.send(None)
        self.keys = set()

    def stop(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.join()
        self.process, self.keys = None, set()

    def run(
        self,
        model: Callable[[], bytes | Path],
        purpose: Purpose,
        feeds: Feeds,
        key: Hashable = None,
    ) -> list[Any]:
        """A session with a key is kept, and its model is not made again."""
        if self.process is None:
            context = multiprocessing.get_context("fork")
            self.pipe, other_end = context.Pipe()
            self.process = context.Process(target=serve, args=(self.start, other_end))
            self.process.start()
            other_end.close()
        try:
            self.pipe.send((key, None if key in self.keys else model(), purpose, feeds))
            if not self.pipe.poll(self.timeout):
                self.stop()
                raise Crashed(f"it gave no answer in {self.timeout:g} seconds")
            reply = self.pipe.recv()
        except (EOFError, ConnectionError) as error:
            self.process.join()
            status = self.process.exitcode
            self.stop()
            how = f"was killed by {signal.Signals(-status).name}" if status < 0 else "exited"
            raise Crashed(f"the runtime {how}") from error
        if isinstance(reply, Refused):
            raise reply
        self.keys |= {key} - {None}
        return list(reply)
