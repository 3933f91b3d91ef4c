"""How soon a checker finds one wrong element of a gradient. Both start a process and PyTorch."""

import shlex
import sys
from collections.abc import Iterator

from ratios.processes import HERE, assay, cost_of
from ratios.row import Row


def rows() -> Iterator[Row]:
    file = HERE / "peers" / "one_wrong_slope.py"
    theirs = cost_of(sys.executable, file).seconds
    target = [f"{file}:layer", "--inputs", f"{file}:inputs", "--python", sys.executable]
    ours = assay(f"gradcheck {shlex.join(target)}", statuses=(1,)).seconds
    what = "`gradcheck` of 10,000 `f64` elements, one wrong"
    yield Row(what, f"{ours:.1f} s", f"PyTorch's {theirs:.1f} s", theirs / ours, "at least", 10)
