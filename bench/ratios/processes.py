"""What a command costs, with every process that it starts."""

import contextlib
import ctypes
import os
import resource
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parents[1] / "build" / "bin"
RELEASED = Path(os.environ.get("RELEASE_749587B", "")) / "bin"
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Cost:
    output: str
    seconds: float
    cpu_seconds: float
    # Of the largest process.
    mebibytes: float


def cpu_seconds_of_children() -> float:
    # Orphans count only once they are reaped.
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost_of(*command: str | Path, statuses: tuple[int, ...] = (0,)) -> Cost:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    # A direct child would start from this interpreter's peak memory.
    weighed = ["/usr/bin/time", "--quiet", "--format=%M", "--output=peak", *command]
    cpu_start, start = cpu_seconds_of_children(), time.perf_counter()
    done = subprocess.run(weighed, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode not in statuses:
        raise SystemExit(f"{command} exited with {done.returncode}:\n{done.stderr}")
    peak = int(Path("peak").read_text()) / 1024
    return Cost(done.stdout, seconds, cpu_seconds_of_children() - cpu_start, peak)


def assay(arguments: str, statuses: tuple[int, ...] = (0,)) -> Cost:
    return cost_of(PROGRAMS / "assay", *shlex.split(arguments), statuses=statuses)
