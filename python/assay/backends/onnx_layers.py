"""The layers of models, as ONNX nodes."""

import math
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from assay.backend import Kernel
from assay.backends.onnx_nodes import (
    attribute,
    constant,
    node,
    per_axis,
    reshape,
    weights,
)
from assay.libraries.onnxruntime import ABSENT, Wire, apply
from assay.library import Unsupported


def addmm(c: Wire, a: Wire, b: Wire, beta: Any, alpha: Any) -> Wire:
    """ONNX multiplies by a factor of 0, and PyTorch skips its term."""
    if beta == 0 or alpha == 0:
        raise Unsupported("a factor of 0")
    return apply("Gemm", a, b, c, alpha=attribute(alpha, a), beta=attribute(beta, a))


def linear(x: Wire, weight: Wire, bias: Wire | None) -> Wire:
    if bias is not None and x.dtype == np.float16:
        # Two nodes would round to 16 bits twice.
        if x.ndim == 0 or weight.ndim != 2 or bias.ndim > 1:
            wide = (apply("Cast", each, to=TensorProto.FLOAT) for each in (x, weight, bias))
            return apply("Cast", linear(*wide), to=TensorProto.FLOAT16)
        rows = reshape(x, [math.prod(x.shape[:-1]), x.shape[-1]])
        y = apply("Gemm", rows, weights(weight), weights(bias), transB=1)
        return reshape(y, [*x.shape[:-1], weight.shape[0]])
    product = apply("MatMul", x, apply("Transpose", weights(weight)))
    return product if bias is None else apply("Add", product, weights(bias))


def in_a_batch(x: Wire, rank: int, layer: Kernel) -> Wire:
    if x.ndim == rank:
        result: Wire = layer(x)
        return result
    return apply("Squeeze", layer(apply("Unsqueeze", x, constant([0]))), constant([0]))


def convolution(
    x: Wire, weight: Wire, bias: Wire | None, stride: Any, padding: Any, dilation: Any, groups: int
) -> Wire:
    axes = weight.ndim - 2
    operands = [weights(each) for each in (weight, bias) if each is not None]
    options = {
        "strides": per_axis(stride, axes),
        "pads": per_axis(padding, axes) * 2,
        "dilations": per_axis(dilation, axes),
    }
    return in_a_batch(
        x, weight.ndim, lambda x: apply("Conv", x, *operands, group=groups, **options)
    )


def transposed_convolution(
    x: Wire,
    weight: Wire,
    bias: Wire | None,
    stride: Any,
    padding: Any,
    output_padding: Any,
    groups: int,
    dilation: Any,
) -> Wire:
    axes = weight.ndim - 2
    operands = [weights(each) for each in (weight, bias) if each is not None]
    options = {
        "strides": per_axis(stride, axes),
        "pads": per_axis(padding, axes) * 2,
        "dilations": per_axis(dilation, axes),
        "output_padding": per_axis(output_padding, axes),
    }
    return in_a_batch(
        x, weight.ndim, lambda x: apply("ConvTranspose", x, *operands, group=groups, **options)
    )


def pool(op: str, axes: int, x: Wire, size: Any, stride: Any, padding: Any, **options: Any) -> Wire:
    window = {
        "kernel_shape": per_axis(size, axes),
        "strides": per_axis(stride or size, axes),
        "pads": per_axis(padding, axes) * 2,
    }
    return in_a_batch(x, axes + 2, lambda x: apply(op, x, **window, **options))


def average_pool(axes: int) -> Kernel:
    return lambda x, size, stride, padding, count_include_pad: pool(
        "AveragePool", axes, x, size, stride, padding, count_include_pad=int(count_include_pad)
    )


def max_pool(axes: int) -> Kernel:
    return lambda x, size, stride, padding, dilation: pool(
        "MaxPool", axes, x, size, stride, padding, dilations=per_axis(dilation, axes)
    )


def global_pool(op: str, axes: int) -> Kernel:
    return lambda x, _ones: in_a_batch(x, axes + 2, node(op))


def interpolate(x: Wire, size: Any, mode: str, align_corners: bool | None, antialias: bool) -> Wire:
    if size is None:
        raise Unsupported("a scale_factor")
    sizes = per_axis(size, x.ndim - 2)
    if x.dtype != np.float32 and not mode.startswith("nearest"):
        raise Unsupported("Resize outside f32, whose scales ONNX keeps in f32")
    coordinates = (
        "asymmetric" if mode == "nearest" else "align_corners" if align_corners else "half_pixel"
    )
    return apply(
        "Resize",
        x,
        ABSENT,
        ABSENT,
        constant([*x.shape[:2], *sizes]),
        mode="nearest"
        if mode.startswith("nearest")
        else "cubic"
        if mode == "bicubic"
        else "linear",
        coordinate_transformation_mode=coordinates,
        nearest_mode="floor" if mode == "nearest" else "round_prefer_ceil",
        antialias=int(antialias),
        exclude_outside=int(antialias),
        cubic_coeff_a=-0.5 if antialias else -0.75,
    )


def grid_sample(x: Wire, grid: Wire, mode: str, padding_mode: str, align_corners: bool) -> Wire:
    options = {"padding_mode": padding_mode, "align_corners": int(align_corners)}
    return apply("GridSample", x, grid, mode=mode.removeprefix("bi"), **options)


def prelu(x: Wire, slopes: Wire) -> Wire:
    return apply("PRelu", x, reshape(weights(slopes), [-1] + [1] * (x.ndim - 2)))


def one_hot(x: Wire, num_classes: int) -> Wire:
    if num_classes == -1:
        raise Unsupported("classes that are not counted")
    if x.ndim == 0:
        return reshape(one_hot(reshape(x, [1]), num_classes), [num_classes])
    return apply("OneHot", x, constant(num_classes), constant([0, 1]))


def class_loss(op: str) -> Kernel:
    def kernel(
        x: Wire, target: Wire, weight: Wire | None, ignore_index: int, reduction: str
    ) -> Wire:
        if x.ndim < 2 or target.dtype != np.int64:
            raise Unsupported("no batch, or a target of probabilities")
        operands = [x, target, *([] if weight is None else [weight])]
        return apply(op, *operands, ignore_index=ignore_index, reduction=reduction)

    return kernel


def layer_norm(x: Wire, shape: Any, weight: Wire | None, bias: Wire | None, eps: float) -> Wire:
    operands = [weights(weight, np.ones(shape, x.dtype)), *([weights(bias)] if bias else [])]
    # By default the statistics are f32, whatever the input is.
    stash = helper.np_dtype_to_tensor_dtype(np.promote_types(x.dtype, np.float32))
    options = {"axis": -len(shape), "epsilon": attribute(eps, x), "stash_type": stash}
    return apply("LayerNormalization", x, *operands, **options)


def affine(x: Wire, weight: Wire | None, bias: Wire | None) -> list[Wire]:
    ones = np.ones(x.shape[1], x.dtype)
    return [weights(weight, ones), weights(bias, 0 * ones)]


def batch_norm(
    x: Wire, running_mean: Wire, running_var: Wire, weight: Any, bias: Any, eps: float
) -> Wire:
    statistics = weights(running_mean), weights(running_var)
    operands = [*affine(x, weight, bias), *statistics]
    return apply("BatchNormalization", x, *operands, epsilon=attribute(eps, x))


# ONNX defines HardSigmoid and HardSwish by x / 6 + 1 / 2, which cancels where (x + 3) / 6 does not.
