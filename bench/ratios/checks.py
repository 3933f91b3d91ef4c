"""What a trial of `assay.check` costs, beside comparing a value and a gradient with f64 by hand."""

import sys
from collections.abc import Iterator

from ratios.processes import HERE, cost_of
from ratios.row import Row

MOST_BYTES = 40


def figures_of(script: str, *arguments: str) -> list[float]:
    package = f"PYTHONPATH={HERE.parents[1] / 'python'}"
    cost = cost_of("env", package, sys.executable, HERE / "peers" / script, *arguments)
    return [float(each) for each in cost.output.split()]


def rows() -> Iterator[Row]:
    for size, what, target in (("small", "512 `f32`", 5), ("large", "8 million `bf16`", 3)):
        ours, plain, held = figures_of("check_cost.py", size)
        times = f"{1000 * ours:.3g} ms", f"a plain comparison {1000 * plain:.3g} ms"
        yield Row(f"A trial on {what} elements", *times, ours / plain, "at most", target)
    yield Row(
        "Its peak memory for each element",
        f"{held:.0f} bytes",
        f"{MOST_BYTES}",
        held / MOST_BYTES,
        "at most",
        1,
    )
