"""How many cases a campaign judges."""

import json
import sys
from collections.abc import Iterator

from ratios.processes import HERE, assay, cost_of
from ratios.row import Row

ONE_STEP = (
    "--ops exp,tanh,sin,abs,sum,neg --dtypes f32 --modes value --max-steps 1 --max-elements 256"
)


def rows() -> Iterator[Row]:
    theirs = float(cost_of(sys.executable, HERE / "peers" / "hypothesis_cases.py").output)
    run = assay(f"fuzz --backend torch {ONE_STEP} --time 15 --json", statuses=(0, 1))
    ours = json.loads(run.output)["cases"] / run.cpu_seconds
    what = "Cases judged per CPU second on `torch`"
    yield Row(what, f"{ours:,.0f}", f"Hypothesis {theirs:,.0f}", ours / theirs, "at least", 100)

    one, two = (
        assay(f"fuzz --oracle none --cases 60000 --jobs {jobs}", statuses=(0, 1)).seconds
        for jobs in (1, 2)
    )
    what = "60,000 cases on the engine with `--jobs 2`"
    yield Row(what, f"{two:.1f} s", f"`--jobs 1` {one:.1f} s", one / two, "at least", 1.8)
