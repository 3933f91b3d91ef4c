"""What it costs to draw and to judge cases, beside the first release."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from ratios.growth import judged
from ratios.processes import PROGRAMS, Cost, cost_of
from ratios.row import Row

CASES = 20_000
# Linux limits the length of a command line.
FILES_IN_A_RUN = 5_000


def beside_the_first_release() -> Iterator[Row]:
    first = Path(os.environ["FIRST_RELEASE"]) / "build" / "bin"
    listed = json.loads(cost_of(first / "assay", "ops", "--json").output)["operators"]
    draw = (str(CASES), ",".join(op["name"] for op in listed))
    Path("cases").mkdir()
    cost_of(first / "draw_cases", *draw, "cases")
    files = sorted(Path("cases").iterdir())

    def run(programs: Path) -> float:
        command = (programs / "assay", "run", "--oracle", "none")
        parts = (files[i : i + FILES_IN_A_RUN] for i in range(0, CASES, FILES_IN_A_RUN))
        return sum(cost_of(*command, *part, statuses=(0, 1)).cpu_seconds for part in parts)

    def drawing(programs: Path) -> float:
        return cost_of(programs / "draw_cases", *draw).cpu_seconds

    for what, job, target in (("`run` on", run, 5), ("drawing", drawing, 3)):
        ours, theirs = job(PROGRAMS), job(first)
        title = f"CPU time of {what} {CASES:,} cases"
        yield Row(
            title, f"{ours:.1f} s", f"0abea5d {theirs:.1f} s", theirs / ours, "at least", target
        )


def matmul(rows: int) -> Cost:
    return judged(f"a: f32[{rows},512]", "b: f32[512,512]", "y = matmul(a, b)")


def exp(elements: int) -> Cost:
    return judged(f"x: f32[{elements}]", "y = exp(x)")


def large_steps() -> Iterator[Row]:
    for what, job, size, limit in (
        ("a 512 by 512 `matmul`", matmul, 512, 1000),
        ("`exp` on 2^24 elements", exp, 2**24, 2000),
    ):
        large, small = job(size), job(size // 10)
        megabytes = large.mebibytes * 2**20 / 1e6
        yield Row(
            f"Memory of {what}",
            f"{megabytes:.0f} MB",
            f"{limit} MB",
            megabytes / limit,
            "at most",
            1,
        )
        ours, beside = f"{large.cpu_seconds:.2f} s", f"a tenth: {small.cpu_seconds:.2f} s"
        yield Row(
            f"CPU time of {what}",
            ours,
            beside,
            large.cpu_seconds / small.cpu_seconds,
            "at most",
            12,
        )


def rows() -> Iterator[Row]:
    yield from beside_the_first_release()
    yield from large_steps()
