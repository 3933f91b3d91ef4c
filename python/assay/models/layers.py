"""ONNX's norms and losses, as assay's operators."""

from typing import Any

import numpy as np

from assay.models.node import Node, Translation
from assay.models.terms import (
    Term,
    cast,
    known,
    only_if,
    reshaped,
    step,
)


def normalised(
    x: Any, shape: list[int], axis: int, scale: Any, shift: Any, eps: float, centres: bool = True
) -> list[Term]:
    """The result, the mean and the inverse deviation. The weights are arrays, or None."""
    axes, row = list(range(axis, len(shape))), shape[axis:]
    weights = [None if each is None else known(each) for each in (scale, shift)]
    op = "layer_norm" if centres else "rms_norm"
    if all(each is None or list(each.shape) == row for each in (scale, shift)):
        y = step(op, x, row, *weights[: 1 + centres], eps=eps)
    else:
        y = step("mul", step(op, x, row, eps=eps), weights[0])
        y = y if shift is None else step("add", y, weights[1])
    spread = (
        step("var", x, dim=axes, correction=0, keepdim=True)
        if centres
        else step("mean", step("square", x), dim=axes, keepdim=True)
    )
    return [y, step("mean", x, dim=axes, keepdim=True), step("rsqrt", step("add", spread, eps))]


def layer_norm(n: Node) -> list[Term]:
    settings = n.shape(), n.axis(-1), n.value(1), n.value(2), n.get("epsilon", 1e-5)
    statistics = normalised(cast(n[0], n.dtype_in("stash_type", np.float32)), *settings)[1:]
    return [normalised(n[0], *settings)[0], *statistics]


def rms_norm(n: Node) -> list[Term]:
    """The result has the dtype of the scale."""
    settings = n.shape(), n.axis(-1), n.value(1), None, n.get("epsilon", 1e-5), False
    x = n[0] if n.dtype == n.value(1).dtype else cast(n[0], n.value(1).dtype)
    stashed = cast(n[0], n.dtype_in("stash_type", np.float32))
    return [normalised(x, *settings)[0], normalised(stashed, *settings)[2]]


def batch_norm(n: Node) -> list[Term]:
    eps = n.get("epsilon", 1e-5)
    if not n.get("training_mode", 0):
        only_if(len(n.proto.output) == 1, "training before opset 14")
        return [step("batch_norm", n[0], n[3], n[4], n[1], n[2], eps=eps)]
    axes = [axis for axis in range(n.rank) if axis != 1]
    statistics = step("mean", n[0], axes), step("var", n[0], axes, 0)
    running = [
        step("lerp", own, n[3 + i], n.get("momentum", 0.9)) for i, own in enumerate(statistics)
    ]
    return [step("batch_norm", n[0], None, None, n[1], n[2], True, eps=eps), *running]


def unit_length(n: Node) -> Term:
    """A row of zeros stays so."""
    is_zero = ~n.value().any(n.axis(-1), keepdims=True)
    y = step(
        "normalize", known(np.where(is_zero, 1, n.value()), n.dtype), n.get("p", 2), n.axis(-1), 0.0
    )
    return step("where", known(is_zero), 0.0, y) if is_zero.any() else y


def standardised(n: Node) -> Term:
    axes = n.get("axes", [0, 2, 3])
    deviation = step("add", step("std", n[0], axes, 0, True), 1e-9)
    return step("div", step("sub", n[0], step("mean", n[0], axes, True)), deviation)


def local_response_norm(n: Node) -> Term:
    size, (batch, channels, *_) = n.get("size"), n.shape()
    squares = step("square", reshaped(n[0], [batch, 1, channels, -1]))
    padded = step("pad", squares, [0, 0, (size - 1) // 2, size // 2])
    mean = reshaped(step("avg_pool2d", padded, [size, 1], 1), n.shape())
    base = step("add", step("mul", mean, n.get("alpha", 1e-4)), n.get("bias", 1.0))
    return step("div", n[0], step("pow", base, n.get("beta", 0.75)))


def loss(op: str) -> Translation:
    def translate(n: Node) -> list[Term]:
        options = {
            "ignore_index": n.get("ignore_index", -100),
            "reduction": n.get("reduction", "mean"),
        }
        y = step(op, n[0], known(n.value(1), np.int64), n[2], **options)
        return [y, *(step("log_softmax", n[0], 1) for _ in n.proto.output[1:])]

    return translate


def group_norm(n: Node) -> Term:
    """Before opset 21 it has weights for each group."""
    groups = n.get("num_groups")
    weights = (known(np.repeat(n.value(i), n.shape()[1] // n.value(i).size)) for i in (1, 2))
    return step("group_norm", n[0], groups, *weights, n.get("epsilon", 1e-5))


LAYERS: dict[str, Translation] = {
    "LayerNormalization": layer_norm,
    "RMSNormalization": rms_norm,
    "SimplifiedLayerNormalization": rms_norm,
    "BatchNormalization": batch_norm,
    "GroupNormalization": group_norm,
    "InstanceNormalization": lambda n: step(
        "instance_norm", n[0], weight=n[1], bias=n[2], eps=n.get("epsilon", 1e-5)
    ),
    "LpNormalization": unit_length,
    "MeanVarianceNormalization": standardised,
    "LRN": local_response_norm,
    "NegativeLogLikelihoodLoss": loss("nll_loss"),
    "SoftmaxCrossEntropyLoss": loss("cross_entropy"),
}
