"""ONNX's convolutions, pools, norms, losses and sampling, as assay's operators."""

from typing import Any

import numpy as np

from assay.models.node import Node, Translation, Word, only_if


class Window:
    """How a kernel moves over the axes after the channels."""

    def __init__(self, n: Node, kernel: list[int]) -> None:
        self.axes, self.kernel = n.rank - 2, kernel
        only_if(1 <= self.axes <= 3, f"a window over {self.axes} axes")
        self.stride = np.array(n.get("strides", [1] * self.axes))
        self.dilation = np.array(n.get("dilations", [1] * self.axes))
        self.reach = self.dilation * (np.array(kernel) - 1) + 1
        self.before, self.after = np.reshape(n.get("pads", [0] * 2 * self.axes), (2, -1))
        self.sizes, self.places = np.array(n.shape()[2:]), np.array(n.result.shape[2:])
        if n.get("auto_pad", "NOTSET").startswith("SAME"):
            needed = (self.places - 1) * self.stride + self.reach - self.sizes
            self.share(n, np.maximum(needed, 0))

    def share(self, n: Node, total: Any) -> None:
        self.before = total // 2 if n.get("auto_pad") == "SAME_UPPER" else total - total // 2
        self.after = total - self.before

    def is_even(self) -> bool:
        return bool(np.all(self.before == self.after))

    def widths(self) -> Any:
        return np.stack([self.before, self.after], 1)[::-1].reshape(-1)


def convolution(n: Node) -> Word:
    w = Window(n, n.shape(1)[2:])
    x, padding = (n[0], w.before) if w.is_even() else (n.step("pad", n[0], w.widths()), 0)
    return n.step(f"conv{w.axes}d", x, n[1], n[2], w.stride, padding, w.dilation, n.get("group", 1))


def transposed_convolution(n: Node) -> Word:
    w = Window(n, n.shape(1)[2:])
    further = np.array(n.get("output_padding", [0] * w.axes))
    whole = (w.sizes - 1) * w.stride + w.reach
    if n.get("output_shape") or n.get("auto_pad", "NOTSET").startswith("SAME"):
        w.share(n, np.maximum(whole + further - w.places, 0))
    op, groups = f"conv_transpose{w.axes}d", n.get("group", 1)
    missing = w.places - (whole - 2 * w.before)
    if np.all((missing >= 0) & (missing < np.maximum(w.stride, w.dilation))):
        return n.step(op, n[0], n[1], n[2], w.stride, w.before, missing, groups, w.dilation)
    y = n.step(op, n[0], n[1], None, w.stride, 0, 0, groups, w.dilation)
    w.before, w.after = -w.before, w.places + w.before - whole
    y = n.step("pad", y, w.widths())
    return n.step("add", y, n.reshaped(n[2], [-1] + [1] * w.axes)) if n.has(2) else y


def pool(n: Node) -> Word | list[Word]:
    w = Window(n, n.get("kernel_shape"))
    options: dict[str, Any] = {"stride": w.stride, "ceil_mode": bool(n.get("ceil_mode", 0))}
    is_plain = w.is_even() and np.all(2 * w.before <= w.kernel)
    if n.proto.op_type == "AveragePool":
        only_if(np.all(w.dilation == 1), "a dilated average")
        op, counts = f"avg_pool{w.axes}d", bool(n.get("count_include_pad", 0))
        if is_plain:
            return n.step(op, n[0], w.kernel, padding=w.before, count_include_pad=counts, **options)
        only_if(not options["ceil_mode"], "uneven padding with ceil_mode")
        y = n.step(op, n.step("pad", n[0], w.widths()), w.kernel, **options)
        inside = n.step("pad", n.constant(np.ones([1, 1, *w.sizes])), w.widths())
        return y if counts else n.step("div", y, n.step(op, inside, w.kernel, **options))
    lowest = -np.inf if n.is_float else np.iinfo(n.value().dtype).min
    x = n[0] if is_plain else n.step("pad", n[0], w.widths(), value=lowest)
    options |= {"padding": w.before if is_plain else 0, "dilation": w.dilation}
    if len(n.proto.output) == 1:
        return n.step(f"max_pool{w.axes}d", x, w.kernel, **options)
    only_if(w.axes == 2 and is_plain, "the indices of this pool")
    y, places = n.steps_of(2, "max_pool2d_with_indices", x, w.kernel, **options)
    if n.get("storage_order", 0):
        rows = n.step("floor_divide", places, w.sizes[1])
        places = n.step("add", rows, n.step("remainder", places, w.sizes[1]), w.sizes[0])
    planes = np.arange(np.prod(n.shape()[:2])).reshape(*n.shape()[:2], 1, 1) * np.prod(w.sizes)
    return [y, n.step("add", places, n.constant(planes, np.int64))]


def layer_norm(n: Node) -> list[Word]:
    axis, eps = n.axis(-1), n.get("epsilon", 1e-5)
    shape = n.shape()[axis:]
    weights = [
        n[i] if not n.has(i) or n.shape(i) == shape else n.step("expand", n[i], shape)
        for i in (1, 2)
    ]
    results = [n.step("layer_norm", n[0], shape, *weights, eps)]
    if len(n.proto.output) > 1:
        axes = range(axis, n.rank)
        spread = n.step("add", n.step("var", n[0], axes, 0, True), eps)
        results += [n.step("mean", n[0], axes, True), n.step("rsqrt", spread)]
    return results[: len(n.proto.output)]


def batch_norm(n: Node) -> list[Word]:
    eps = n.get("epsilon", 1e-5)
    if not n.get("training_mode", 0):
        only_if(len(n.proto.output) == 1, "training before opset 14")
        return [n.step("batch_norm", n[0], n[3], n[4], n[1], n[2], eps=eps)]
    axes = [axis for axis in range(n.rank) if axis != 1]
    statistics = n.step("mean", n[0], axes), n.step("var", n[0], axes, 0)
    running = [
        n.step("lerp", own, n[3 + i], n.get("momentum", 0.9)) for i, own in enumerate(statistics)
    ]
    return [n.step("batch_norm", n[0], None, None, n[1], n[2], True, eps=eps), *running]


def standardised(n: Node) -> Word:
    axes = n.get("axes", [0, 2, 3])
    deviation = n.step("add", n.step("std", n[0], axes, 0, True), 1e-9)
    return n.step("div", n.step("sub", n[0], n.step("mean", n[0], axes, True)), deviation)


def local_response_norm(n: Node) -> Word:
    size, (batch, channels, *_) = n.get("size"), n.shape()
    squares = n.reshaped(n.step("square", n[0]), [batch, 1, channels, -1])
    padded = n.step("pad", squares, [0, 0, (size - 1) // 2, size // 2])
    mean = n.reshaped(n.step("avg_pool2d", padded, [size, 1], 1))
    base = n.step("add", n.step("mul", mean, n.get("alpha", 1e-4)), n.get("bias", 1.0))
    return n.step("div", n[0], n.step("pow", base, n.get("beta", 0.75)))


def loss(op: str) -> Translation:
    def translate(n: Node) -> list[Word]:
        options = {
            "ignore_index": n.get("ignore_index", -100),
            "reduction": n.get("reduction", "mean"),
        }
        y = n.step(op, n[0], n.constant(n.value(1), np.int64), n[2], **options)
        return [y, *(n.step("log_softmax", n[0], 1) for _ in n.proto.output[1:])]

    return translate


def resize(n: Node) -> Word:
    """Only the coordinates and the filters that PyTorch's `interpolate` has too."""
    mode, sizes = n.get("mode", "nearest"), list(n.result.shape)
    only_if(
        sizes[:2] == n.shape()[:2] and 3 <= n.rank <= 5, "a Resize of the batch or the channels"
    )
    is_old = n.proto.op_type == "Upsample" or n.opset < 11
    coordinates = "asymmetric" if is_old else n.get("coordinate_transformation_mode", "half_pixel")
    scales = n.get("scales", [], 1 if is_old else 2)
    is_whole = all(
        a * scale == b
        for a, b, scale in zip(n.shape()[::-1], sizes[::-1], scales[::-1], strict=False)
    )
    only_if(is_whole or len(set(scales[2:])) == 1, "scales that differ, and round the sizes")
    options: dict[str, Any] = {"size": sizes[2:]} if is_whole else {"scale_factor": scales[-1]}
    if coordinates == "pytorch_half_pixel" and min(sizes[2:]) > 1:
        coordinates = "half_pixel"
    if mode == "nearest":
        rule = coordinates, "floor" if is_old else n.get("nearest_mode", "round_prefer_floor")
        names = {
            ("asymmetric", "floor"): "nearest",
            ("half_pixel", "round_prefer_ceil"): "nearest-exact",
        }
        only_if(rule in names, f"the nearest element by {' and '.join(rule)}")
        return n.step("interpolate", n[0], mode=names[rule], **options)
    smooths = bool(n.get("antialias", 0))
    has_corners = coordinates == "align_corners"
    only_if(
        coordinates == "half_pixel" or (has_corners and is_whole),
        f"these {coordinates} coordinates",
    )
    only_if(smooths == bool(n.get("exclude_outside", 0)), "this treatment of the edges")
    only_if(
        mode == "linear" or n.get("cubic_coeff_a", -0.75) == (-0.5 if smooths else -0.75),
        "this cubic",
    )
    name = "bicubic" if mode == "cubic" else ("linear", "bilinear", "trilinear")[n.rank - 3]
    return n.step(
        "interpolate", n[0], mode=name, align_corners=has_corners, antialias=smooths, **options
    )


def grid_sample(n: Node) -> Word:
    mode = n.get("mode", "linear")
    name = {"linear": "bilinear", "cubic": "bicubic"}.get(mode, mode)
    return n.step(
        "grid_sample",
        n[0],
        n[1],
        name,
        n.get("padding_mode", "zeros"),
        bool(n.get("align_corners", 0)),
    )


def group_norm(n: Node) -> Word:
    only_if(n.opset >= 21, "weights for each group")
    return n.step("group_norm", n[0], n.get("num_groups"), n[1], n[2], n.get("epsilon", 1e-5))


LAYERS: dict[str, Translation] = {
    "Conv": convolution,
    "ConvTranspose": transposed_convolution,
    "AveragePool": pool,
    "MaxPool": pool,
    "GlobalAveragePool": lambda n: n.step(f"adaptive_avg_pool{n.rank - 2}d", n[0], 1),
    "GlobalMaxPool": lambda n: n.step("amax", n[0], range(2, n.rank), True),
    "LayerNormalization": layer_norm,
    "RMSNormalization": lambda n: n.step(
        "rms_norm", n[0], n.shape()[n.axis(-1) :], n[1], n.get("epsilon", 1e-5)
    ),
    "BatchNormalization": batch_norm,
    "GroupNormalization": group_norm,
    "InstanceNormalization": lambda n: n.step(
        "instance_norm", n[0], weight=n[1], bias=n[2], eps=n.get("epsilon", 1e-5)
    ),
    "LpNormalization": lambda n: n.step("normalize", n[0], n.get("p", 2), n.axis(-1), 0.0),
    "MeanVarianceNormalization": standardised,
    "LRN": local_response_norm,
    "NegativeLogLikelihoodLoss": loss("nll_loss"),
    "SoftmaxCrossEntropyLoss": loss("cross_entropy"),
    "Resize": resize,
    "Upsample": resize,
    "GridSample": grid_sample,
}
