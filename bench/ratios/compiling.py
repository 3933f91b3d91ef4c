"""How many steps a campaign has Inductor compile, beside the release before."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ratios.campaigns import decided_steps
from ratios.processes import PROGRAMS, RELEASED, cost_of
from ratios.row import Row

# That release calls each program so often, and counts every call's steps.
EARLIER_CALLS = 128


def steps_per_second(programs: Path, cases: int) -> float:
    """Distinct steps that were decided, from an empty cache of kernels. Shrinking is left out."""
    with tempfile.TemporaryDirectory() as folder:
        cache = ("env", f"TORCHINDUCTOR_CACHE_DIR={folder}/cache", "OMP_NUM_THREADS=1")
        flags = f"fuzz --backend pytorch --compile --oracle none --cases {cases} --json".split()
        places = ("--python", sys.executable, "--out", f"{folder}/out")
        run = cost_of(*cache, programs / "assay", *flags, *places, statuses=(0, 1))
    report = json.loads(run.output)
    steps = report.get("compiled_steps", decided_steps(report) / EARLIER_CALLS)
    searching = run.cpu_seconds * (1 - report["seconds_shrinking"] / run.seconds)
    print(
        f"{programs}: {steps:.0f} steps, {searching:.0f} s, {run.cpu_seconds:.0f} s with shrinking",
        file=sys.stderr,
    )
    return float(steps / searching)


def rows() -> Iterator[Row]:
    # Inductor's precompiled header is made once for a machine, and neither side should pay for it.
    steps_per_second(PROGRAMS, 1)
    ours = steps_per_second(PROGRAMS, 1024)
    theirs = steps_per_second(RELEASED, 32 * EARLIER_CALLS)
    what = "Distinct steps that Inductor compiles per CPU second"
    yield Row(what, f"{ours:.1f}", f"749587b {theirs:.2f}", ours / theirs, "at least", 10)
