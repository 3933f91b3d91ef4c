"""The engine beside libtorch, on the work of workloads.hpp."""

import json
import statistics
import sys
from collections.abc import Iterator

from ratios.processes import PROGRAMS, cost_of
from ratios.row import Row

Figures = dict[str, float]
SIDES = ("engine_bench", "libtorch_bench")
ROUNDS = 3


def figures_of(program: str, pattern: str, key: str) -> Figures:
    options = [f"filter={pattern}", "format=json", "min_time=0.1", "time_unit=us"]
    output = cost_of(PROGRAMS / program, *(f"--benchmark_{option}" for option in options)).output
    return {
        run["name"].removesuffix("/real_time"): run[key] for run in json.loads(output)["benchmarks"]
    }


def microseconds() -> list[Figures]:
    """Each side's best round. They take turns, so that both meet the same disturbances."""
    rounds = [[figures_of(side, "-memory", "real_time") for side in SIDES] for _ in range(ROUNDS)]
    return [
        {name: min(figures[name] for figures in side) for name in side[0]}
        for side in zip(*rounds, strict=True)
    ]


def rows() -> Iterator[Row]:
    ours, theirs = microseconds()
    slowness = {name: ours[name] / theirs[name] for name in ours}
    for name, ratio in slowness.items():
        print(
            f"{name:32} {ours[name]:9.1f} µs {theirs[name]:9.1f} µs {ratio:6.2f}", file=sys.stderr
        )

    def times(name: str) -> tuple[str, str]:
        return f"{ours[name]:,.1f} µs", f"libtorch {theirs[name]:,.1f} µs"

    what = "Forward and backward of 4 operators on 3x4"
    yield Row(what, *times("small/graph"), 1 / slowness["small/graph"], "at least", 4)

    large = [name for name in ours if name.startswith("large/")]
    ours["mean"], theirs["mean"] = (
        statistics.geometric_mean(side[name] for name in large) for side in (ours, theirs)
    )
    what = f"Large tensors, geometric mean of {len(large)}"
    yield Row(what, *times("mean"), ours["mean"] / theirs["mean"], "at most", 1)
    worst = max(large, key=slowness.__getitem__)
    what = f"The worst of them: {worst.removeprefix('large/')}"
    yield Row(what, *times(worst), slowness[worst], "at most", 3)

    for model, title in (("mlp", "MLP"), ("attention", "Attention")):
        for threads, how in ((1, "one thread"), (2, "two threads")):
            name = f"step/{model}/{threads}"
            yield Row(f"{title} step, {how}", *times(name), slowness[name], "at most", 1)
        for key, what in (("process KiB", "peak memory"), ("KiB", "memory that one step adds")):
            (used,), (peer,) = (figures_of(side, f"memory/{model}", key).values() for side in SIDES)
            cells = f"{used:,.0f} KiB", f"libtorch {peer:,.0f} KiB"
            yield Row(f"{title} step, {what}", *cells, used / peer, "at most", 1)
