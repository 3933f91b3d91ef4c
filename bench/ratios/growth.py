"""Ten times the work, beside the usual size."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from ratios.processes import Cost, assay
from ratios.row import Row


def judged(*lines: str, command: str = "run --oracle none") -> Cost:
    Path("grown.case").write_text("\n".join(lines))
    return assay(f"{command} grown.case")


def elements(count: int) -> Cost:
    inputs = (f"{name}: f32[{count}]" for name in "xg")
    return judged(*inputs, "y = tanh(x)", "s = sum(y)", "dx = vjp(y, x, g)")


def chain(count: int) -> list[str]:
    steps = (f"x{i + 1} = sin(x{i})" for i in range(count))
    return ["x0: f32[3,4]", "g: f32[3,4]", *steps, f"dx = vjp(x{count}, x0, g)"]


def findings(count: int) -> Cost:
    """A real finding is stored under `count` ids."""
    folder = f"campaign-{count}"
    search = "--backend torch-1.13 --ops gelu --modes vjp --dtypes f32 --cases 500"
    assay(f"fuzz {search} --out {folder}", statuses=(1,))
    with contextlib.closing(sqlite3.connect(f"{folder}/campaign.db")) as store, store:
        role, details = store.execute("SELECT role, details FROM findings").fetchone()
        store.execute("DELETE FROM findings")
        store.executemany(
            "INSERT OR IGNORE INTO findings VALUES (?1, ?2, json_set(?3, '$.id', ?2))",
            ((role, f"copy-{i}", details) for i in range(count)),
        )
    return assay(f"report {folder} --html page.html --json", statuses=(1,))


JOBS: list[tuple[str, int, Callable[[int], Cost]]] = [
    ("elements in `run`", 50_000, elements),
    ("steps in `run`", 1_000, lambda count: judged(*chain(count))),
    ("steps in `typecheck`", 1_000, lambda count: judged(*chain(count), command="typecheck")),
    ("findings in `report`", 200, findings),
]


def rows() -> Iterator[Row]:
    for what, usual, job in JOBS:
        small, large = (
            min((job(count) for _ in range(3)), key=lambda cost: cost.seconds)
            for count in (usual, 10 * usual)
        )
        ours, beside = (f"{c.seconds:.2f} s, {c.mebibytes:.0f} MiB" for c in (large, small))
        ratio = max(large.seconds / small.seconds, large.mebibytes / small.mebibytes)
        yield Row(f"{10 * usual:,} {what}", ours, f"a tenth: {beside}", ratio, "at most", 12)
