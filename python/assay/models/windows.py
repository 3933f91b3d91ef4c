"""ONNX's convolutions and pools, as assay's operators."""

from typing import Any

import numpy as np

from assay.models.node import Node, Translation
from assay.models.terms import Term, known, only_if, reshaped, step, steps


class Window:
    """How a kernel moves over the axes after the channels."""

    def __init__(self, n: Node, shape: list[int], kernel: list[int]) -> None:
        self.axes, self.kernel, self.sizes = len(shape) - 2, kernel, np.array(shape[2:])
        only_if(1 <= self.axes <= 3, f"a window over {self.axes} axes")
        self.stride = np.array(n.get("strides", [1] * self.axes))
        self.dilation = np.array(n.get("dilations", [1] * self.axes))
        self.reach = self.dilation * (np.array(kernel) - 1) + 1
        self.before, self.after = np.reshape(n.get("pads", [0] * 2 * self.axes), (2, -1))
        self.mode = n.get("auto_pad", "NOTSET")
        if self.mode.startswith("SAME"):
            self.share((-(-self.sizes // self.stride) - 1) * self.stride + self.reach - self.sizes)
        room = self.sizes + self.before + self.after - self.reach
        self.places = room // self.stride + 1
        if n.get("ceil_mode", 0) and self.mode == "NOTSET":
            # A window that would start in the padding at the end is left out.
            self.places = -(-room // self.stride) + 1
            self.places -= (self.places - 1) * self.stride >= self.sizes + self.before

    def share(self, total: Any) -> None:
        total = np.maximum(total, 0)
        self.before = total // 2 if self.mode == "SAME_UPPER" else total - total // 2
        self.after = total - self.before

    def is_plain(self) -> bool:
        """Whether PyTorch's pools take this padding, and give these places with no `ceil_mode`."""
        is_even = np.all((self.before == self.after) & (2 * self.before <= self.kernel))
        return bool(is_even and np.all(self.needed() <= self.after))

    def needed(self) -> Any:
        """The padding at the end that the last window reaches into."""
        return (self.places - 1) * self.stride + self.reach - self.sizes - self.before

    def padded(self, x: Any, **options: Any) -> Term:
        return step("pad", x, widths(self.before, np.maximum(self.needed(), 0)), **options)

    def sums(self, x: Any, channels: int, dtype: Any) -> Term:
        ones = known(np.ones([channels, 1, *self.kernel]), dtype)
        settings = {"stride": self.stride, "dilation": self.dilation, "groups": channels}
        return step(f"conv{self.axes}d", self.padded(x), ones, None, padding=0, **settings)

    def counts(self, with_padding: bool) -> Any:
        """How many elements each window holds."""
        counts = np.ones(())
        for axis in range(self.axes):
            starts = np.arange(self.places[axis])[:, None] * self.stride[axis] - self.before[axis]
            taps = starts + np.arange(0, self.reach[axis], self.dilation[axis])
            low = -self.before[axis] * with_padding
            high = self.sizes[axis] + self.after[axis] * with_padding
            counts = np.multiply.outer(counts, ((taps >= low) & (taps < high)).sum(1))
        return counts


def widths(before: Any, after: Any) -> Any:
    return np.stack([before, after], 1)[::-1].reshape(-1)


def convolved(n: Node, x: Any, weight: Any, bias: Any, weight_shape: list[int]) -> Term:
    w = Window(n, n.shape(), weight_shape[2:])
    x, padding = (x, w.before) if np.all(w.before == w.after) else (w.padded(x), 0)
    settings = {"stride": w.stride, "dilation": w.dilation, "groups": n.get("group", 1)}
    return step(f"conv{w.axes}d", x, weight, bias, padding=padding, **settings)


def convolution(n: Node) -> Term:
    return convolved(n, n[0], n[1], n[2], n.shape(1))


def transposed_convolution(n: Node) -> Term:
    w = Window(n, n.shape(), n.shape(1)[2:])
    further = np.array(n.get("output_padding", [0] * w.axes))
    whole = (w.sizes - 1) * w.stride + w.reach
    places = whole + further - w.before - w.after
    if n.get("output_shape") or w.mode.startswith("SAME"):
        places = np.array(n.get("output_shape", w.sizes * w.stride))[-w.axes :]
        w.share(whole + further - places)
    op = f"conv_transpose{w.axes}d"
    settings = {"stride": w.stride, "dilation": w.dilation, "groups": n.get("group", 1)}
    missing = places - (whole - 2 * w.before)
    if np.all((missing >= 0) & (missing < np.maximum(w.stride, w.dilation))):
        return step(op, n[0], n[1], n[2], padding=w.before, output_padding=missing, **settings)
    y = step(op, n[0], n[1], None, **settings)
    y = step("pad", y, widths(-w.before, places + w.before - whole))
    return step("add", y, reshaped(n[2], [-1] + [1] * w.axes)) if n.has(2) else y


def averaged(n: Node, x: Any, shape: list[int], dtype: Any) -> Term:
    w, with_padding = Window(n, shape, n.get("kernel_shape")), bool(n.get("count_include_pad", 0))
    if w.is_plain() and np.all(w.dilation == 1):
        op = f"avg_pool{w.axes}d"
        return step(op, x, w.kernel, w.stride, w.before, count_include_pad=with_padding)
    return step("div", w.sums(x, shape[1], dtype), known(w.counts(with_padding), dtype))


def norm_pool(n: Node) -> Term:
    w, p = Window(n, n.shape(), n.get("kernel_shape", n.shape()[2:])), n.get("p", 2)
    return step("pow", w.sums(step("pow", step("abs", n[0]), p), n.shape()[1], n.dtype), 1 / p)


def max_pool(n: Node) -> Term | list[Term]:
    w = Window(n, n.shape(), n.get("kernel_shape"))
    n.open[0] = n.open[1] = w.counts(with_padding=False) == 0
    lowest = -np.inf if n.is_float else np.iinfo(n.dtype).min
    x, padding = (n[0], w.before) if w.is_plain() else (w.padded(n[0], value=lowest), 0)
    if not n.gives(1):
        return step(f"max_pool{w.axes}d", x, w.kernel, w.stride, padding, w.dilation)
    only_if(w.axes == 2, "the indices of this pool")
    y, places = steps(2, "max_pool2d_with_indices", x, w.kernel, w.stride, padding, w.dilation)
    (height, width), (top, left) = w.sizes, (0, 0) if w.is_plain() else w.before
    row_length = width if w.is_plain() else left + width + max(w.needed()[1], 0)
    rows = step("sub", step("floor_divide", places, row_length), top)
    columns = step("sub", step("remainder", places, row_length), left)
    minor, major, length = (
        (rows, columns, height) if n.get("storage_order", 0) else (columns, rows, width)
    )
    planes = np.arange(np.prod(n.shape()[:2])).reshape(*n.shape()[:2], 1, 1) * height * width
    return [y, step("add", step("add", minor, major, alpha=length), known(planes, np.int64))]


def unpooled(n: Node) -> Term:
    only_if(not n.has(2), "an output_shape, which runtimes read in different ways")
    w = Window(n, n.shape(), n.get("kernel_shape"))
    shape = [*n.shape()[:2], *((w.sizes - 1) * w.stride + w.reach - w.before - w.after)]
    places, sources = n.value(1).ravel(), np.full(np.prod(shape), n.value().size)
    sources[places] = np.arange(places.size)
    n.open[0] = np.bincount(places, minlength=sources.size).reshape(shape) > 1
    values = step("pad", reshaped(n[0], [-1]), [0, 1])
    return reshaped(step("index_select", values, 0, known(sources)), shape)


WINDOWS: dict[str, Translation] = {
    "Conv": convolution,
    "ConvTranspose": transposed_convolution,
    "AveragePool": lambda n: averaged(n, n[0], n.shape(), n.dtype),
    "MaxPool": max_pool,
    "MaxUnpool": unpooled,
    "LpPool": norm_pool,
    "GlobalLpPool": norm_pool,
    "GlobalAveragePool": lambda n: step("mean", n[0], dim=range(2, n.rank), keepdim=True),
    "GlobalMaxPool": lambda n: step("amax", n[0], dim=range(2, n.rank), keepdim=True),
}
