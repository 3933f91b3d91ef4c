"""What a trial of two models costs, beside a forward and backward pass of one in f64."""

from collections.abc import Iterator

from ratios.checks import figures_of
from ratios.row import Row


def rows() -> Iterator[Row]:
    trial, one_pass = figures_of("model_cost.py", "12", "768")
    times = f"{trial:.3g} s", f"a pass in `f64` {one_pass:.3g} s"
    yield Row("A trial of 12 layers of width 768", *times, trial / one_pass, "at most", 15)
    few, many = (figures_of("model_cost.py", layers, "256")[0] for layers in ("4", "40"))
    times = f"{many:.3g} s", f"4 layers {few:.3g} s"
    yield Row("A trial of 40 layers of width 256", *times, many / few, "at most", 12)
