"""assay's operators as ONNX nodes. Where ONNX's specification says nothing, a step is left out."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import helper

from assay.backend import KERNEL_RESTRICTION, Backend, Kernel
from assay.libraries.onnxruntime import ABSENT, Adapter, Wire, apply, apply_many
from assay.library import Unsupported

FLOATS = ["f16", "f32", "f64"]
INTEGERS = ["u8", "i8", "i16", "i32", "i64"]
NUMERIC = FLOATS + INTEGERS


def constant(value: Any, dtype: Any = np.int64) -> Wire:
    return Wire(np.array(value, dtype), is_constant=True)


def weights(x: Wire | None, otherwise: Any = None) -> Wire:
    """A model keeps its weights as constants, which the optimiser folds and packs."""
    if x is None:
        return Wire(otherwise, is_constant=True)
    return x if x.node is not None else Wire(x.array, is_constant=True)


def attribute(value: Any, x: Wire) -> float:
    """ONNX keeps attributes in f32."""
    kept = float(np.float32(value))
    if not math.isclose(kept, value, rel_tol=0 if x.dtype == np.float64 else 1e-7):
        raise Unsupported("an attribute that f32 does not hold")
    return kept


def per_axis(values: Sequence[int], count: int) -> list[int]:
    return list(values) * (count if len(values) == 1 else 1)


def node(op: str, **attributes: Any) -> Kernel:
    return lambda *operands: apply(op, *operands, **attributes)


def to(x: Wire, dtype: Any) -> Wire:
    return apply("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def widened(x: Wire) -> Wire:
    """Sums and products of integers are i64."""
    return x if x.dtype.kind == "f" or x.dtype == np.int64 else to(x, np.int64)


def reshape(x: Wire, shape: Sequence[int]) -> Wire:
    return apply("Reshape", x, constant(shape), allowzero=1)


def reduce(op: str, x: Wire, dim: Sequence[int] | None, keepdim: bool) -> Wire:
    return apply(op, x, *([constant(dim)] if dim else []), keepdims=int(keepdim))


def reduction(op: str) -> Kernel:
    return lambda x, dim, keepdim: reduce(op, x, dim, keepdim)


def position(op: str) -> Kernel:
    def kernel(x: Wire, dim: int | None, keepdim: bool) -> Wire:
        if dim is not None:
            return apply(op, x, axis=dim, keepdims=int(keepdim))
        return reshape(apply(op, reshape(x, [-1])), [1] * x.ndim * keepdim)

    return kernel


def transpose(x: Wire, first: int, second: int) -> Wire:
    order = list(range(x.ndim))
    order[first], order[second] = order[second], order[first]
    return apply("Transpose", x, perm=order)


def flip(x: Wire, dims: Sequence[int]) -> Wire:
    if not dims:
        return apply("Identity", x)
    bounds = ([-1] * len(dims), [-(2**63)] * len(dims), dims, [-1] * len(dims))
    return apply("Slice", x, *map(constant, bounds))


def narrow(x: Wire, dim: int, start: int, length: int) -> Wire:
    start += x.shape[dim] * (start < 0)
    return apply("Slice", x, constant([start]), constant([start + length]), constant([dim]))


def pad(x: Wire, amounts: Sequence[int], mode: str) -> Wire:
    if min(amounts, default=0) < 0:
        raise Unsupported("negative padding, which ONNX does not order")
    padded = [*amounts, *[0] * (2 * x.ndim - len(amounts))]
    word = {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
    return apply("Pad", x, constant(padded[-2::-2] + padded[::-2]), mode=word)


def scatter(reduction: str, x: Wire, dim: int, index: Wire, source: Wire) -> Wire:
    if index.shape != source.shape:
        raise Unsupported("a source that is larger than its index")
    return apply("ScatterElements", x, index, source, axis=dim, reduction=reduction)


def addmm(c: Wire, a: Wire, b: Wire, beta: Any, alpha: Any) -> Wire:
    """ONNX multiplies by a factor of 0, and PyTorch skips its term."""
    if beta == 0 or alpha == 0:
        raise Unsupported("a factor of 0")
    return apply("Gemm", a, b, c, alpha=attribute(alpha, a), beta=attribute(beta, a))


def linear(x: Wire, weight: Wire, bias: Wire | None) -> Wire:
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
ON_FLOATS: dict[str, Kernel] = {
    **{
        op: node(op.title())
        for op in "reciprocal exp sin cos tan atan sinh cosh tanh asinh erf sigmoid floor ceil "
        "sqrt log asin acos atanh acosh round div pow det mish".split()
    },
    "isnan": node("IsNaN"),
    "isinf": node("IsInf"),
    "softplus": node("Softplus"),
    "gelu": lambda x, approximate: apply("Gelu", x, approximate=approximate),
    "leaky_relu": lambda x, negative_slope: apply(
        "LeakyRelu", x, alpha=attribute(negative_slope, x)
    ),
    "elu": lambda x, alpha: apply("Elu", x, alpha=attribute(alpha, x)),
    "softmax": lambda x, dim: apply("Softmax", x, axis=dim),
    "log_softmax": lambda x, dim: apply("LogSoftmax", x, axis=dim),
    "mean": reduction("ReduceMean"),
    "logsumexp": reduction("ReduceLogSumExp"),
    "vector_norm": lambda x, ord, dim, keepdim: reduce(f"ReduceL{ord}", x, dim, keepdim),
    "addmm": addmm,
    "linear": linear,
    **{f"conv{axes}d": convolution for axes in (1, 2, 3)},
    **{f"conv_transpose{axes}d": transposed_convolution for axes in (1, 2, 3)},
    **{f"avg_pool{axes}d": average_pool(axes) for axes in (1, 2, 3)},
    **{f"adaptive_avg_pool{axes}d": global_pool("GlobalAveragePool", axes) for axes in (1, 2, 3)},
    "adaptive_max_pool2d": global_pool("GlobalMaxPool", 2),
    "interpolate": interpolate,
    "grid_sample": grid_sample,
    "prelu": prelu,
    "nll_loss": class_loss("NegativeLogLikelihoodLoss"),
    "cross_entropy": class_loss("SoftmaxCrossEntropyLoss"),
    "layer_norm": layer_norm,
    "batch_norm": batch_norm,
    "instance_norm": lambda x, weight, bias, eps: apply(
        "InstanceNormalization", x, *affine(x, weight, bias), epsilon=attribute(eps, x)
    ),
}
ON_NUMBERS: dict[str, Kernel] = {
    **{op: node(op.title()) for op in ("abs", "neg", "sign", "add", "sub", "mul", "relu")},
    "lt": node("Less"),
    "le": node("LessOrEqual"),
    "gt": node("Greater"),
    "ge": node("GreaterOrEqual"),
    "maximum": node("Max"),
    "minimum": node("Min"),
    "fmod": node("Mod", fmod=1),
    "matmul": node("MatMul"),
    "sum": lambda x, dim, keepdim: reduce("ReduceSum", widened(x), dim, keepdim),
    "prod": lambda x, dim, keepdim: reduce(
        "ReduceProd", widened(x), None if dim is None else [dim], keepdim
    ),
    "amax": reduction("ReduceMax"),
    "amin": reduction("ReduceMin"),
    "argmax": position("ArgMax"),
    "argmin": position("ArgMin"),
    "cumsum": lambda x, dim: apply("CumSum", widened(x), constant(dim)),
    "topk": lambda x, k, dim, largest: apply_many(
        "TopK", 2, x, constant([k]), axis=dim, largest=int(largest)
    ),
    **{f"max_pool{axes}d": max_pool(axes) for axes in (1, 2, 3)},
    "bmm": node("MatMul"),
    "einsum": lambda equation, operands: apply("Einsum", *operands, equation=equation),
    "scatter_add": lambda x, dim, index, source: scatter("add", x, dim, index, source),
}
ON_INTEGERS: dict[str, Kernel] = {
    **{f"bitwise_{op}": node(f"Bitwise{op.title()}") for op in ("not", "and", "or", "xor")},
    "remainder": node("Mod"),
}
ON_MASKS = {f"logical_{op}": node(op.title()) for op in ("not", "and", "or", "xor")}
ON_ALL: dict[str, Kernel] = {
    "eq": node("Equal"),
    "where": node("Where"),
    "to": to,
    "reshape": reshape,
    "permute": lambda x, dims: apply("Transpose", x, perm=[dim % x.ndim for dim in dims]),
    "transpose": transpose,
    "unsqueeze": lambda x, dim: apply("Unsqueeze", x, constant([dim])),
    "expand": lambda x, size: apply("Expand", x, constant([1 if n < 0 else n for n in size])),
    "flip": flip,
    "narrow": narrow,
    "select": lambda x, dim, index: apply("Gather", x, constant(index), axis=dim),
    "repeat": lambda x, repeats: apply(
        "Tile", reshape(x, [1] * (len(repeats) - x.ndim) + [*x.shape]), constant(repeats)
    ),
    "cat": lambda tensors, dim: apply("Concat", *tensors, axis=dim),
    "pad": pad,
    "tril": lambda x, diagonal: apply("Trilu", x, constant(diagonal), upper=0),
    "triu": lambda x, diagonal: apply("Trilu", x, constant(diagonal), upper=1),
    "index_select": lambda x, dim, index: apply("Gather", x, reshape(index, [-1]), axis=dim),
    "gather": lambda x, dim, index: apply("GatherElements", x, index, axis=dim),
    "scatter": lambda x, dim, index, source: scatter("none", x, dim, index, source),
    "nonzero": lambda x: apply("Transpose", apply("NonZero", x)),
    "one_hot": one_hot,
    "pixel_shuffle": lambda x, factor: in_a_batch(
        x, 4, node("DepthToSpace", blocksize=factor, mode="CRD")
    ),
    "embedding": lambda index, weight: apply("Gather", weight, index),
}

restrictions: dict[str, dict[str, Any]] = {
    op: {"dtypes": dtypes}
    for group, dtypes in (
        (ON_FLOATS, FLOATS),
        (ON_NUMBERS, NUMERIC),
        (ON_INTEGERS, INTEGERS),
        (ON_MASKS, ["bool"]),
    )
    for op in group
}
# The specification says nothing of NaN's place in an order, or of these on no elements.
for op in (
    "sign",
    "amax",
    "amin",
    "argmax",
    "argmin",
    "topk",
    *(op for op in restrictions if "max_pool" in op),
):
    restrictions[op]["non_finite"] = False
for op in restrictions:
    if op.startswith("adaptive"):
        restrictions[op]["options"] = {"output_size": [[1]]}
restrictions["pixel_shuffle"] = {"max_rank": 4}
for op in ("mean", "cat", "gather", "scatter", "scatter_add", "instance_norm", "det"):
    restrictions.setdefault(op, {})["empty"] = False
restrictions["vector_norm"]["options"] = {"ord": [1, 2]}

backend = Backend(
    {**ON_FLOATS, **ON_NUMBERS, **ON_INTEGERS, **ON_MASKS, **ON_ALL},
    library="onnxruntime",
    dtypes=list(Adapter.dtypes),
    name="onnxruntime",
    restrictions=restrictions,
    baseline={**KERNEL_RESTRICTION, "strided": False},
)
