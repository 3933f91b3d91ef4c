"""How many cases a campaign judges."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ratios.processes import HERE, PROGRAMS, RELEASED, assay, cost_of
from ratios.row import Row

ONE_STEP = (
    "--ops exp,tanh,sin,abs,sum,neg --dtypes f32 --modes value --max-steps 1 --max-elements 256"
)


def decided_steps(report: dict[str, Any]) -> int:
    verdicts: dict[str, int] = report["verdicts"]
    return sum(verdicts.values()) - verdicts["undecided"] - verdicts["unsupported"]


def default_mix(programs: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        flags = f"fuzz --backend torch --time 40 --json --out {folder}".split()
        run = cost_of(programs / "assay", *flags, statuses=(0, 1))
    return decided_steps(json.loads(run.output)) / run.cpu_seconds


def rows() -> Iterator[Row]:
    theirs = float(cost_of(sys.executable, HERE / "peers" / "hypothesis_cases.py").output)
    run = assay(f"fuzz --backend torch {ONE_STEP} --time 15 --json", statuses=(0, 1))
    ours = json.loads(run.output)["cases"] / run.cpu_seconds
    what = "Cases judged per CPU second on `torch`"
    yield Row(what, f"{ours:,.0f}", f"Hypothesis {theirs:,.0f}", ours / theirs, "at least", 60)

    ours, theirs = map(default_mix, (PROGRAMS, RELEASED))
    what = "Steps of the default mix decided per CPU second on `torch`"
    yield Row(what, f"{ours:,.0f}", f"749587b {theirs:,.0f}", ours / theirs, "at least", 2)

    one, two = (
        assay(f"fuzz --oracle none --cases 60000 --jobs {jobs}", statuses=(0, 1)).seconds
        for jobs in (1, 2)
    )
    what = "60,000 cases on the engine with `--jobs 2`"
    yield Row(what, f"{two:.1f} s", f"`--jobs 1` {one:.1f} s", one / two, "at least", 1.8)
