"""What a trial of `assay.check` costs, beside comparing a value and a gradient with f64 by hand."""

import sys
from collections.abc import Iterator

from ratios.processes import HERE, cost_of
from ratios.row import Row

MOST_BYTES = 40


def rows() -> Iterator[Row]:
    command = [
        "env",
        f"PYTHONPATH={HERE.parents[1] / 'python'}",
        sys.executable,
        HERE / "peers" / "check_cost.py",
    ]
    for size, what, target in (("small", "512 `f32`", 5), ("large", "8 million `bf16`", 3)):
        ours, plain, held = map(float, cost_of(*command, size).output.split())  # type: ignore[arg-type]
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
