"""assay's operators as ONNX nodes. Where ONNX's specification says nothing, a step is left out."""

from collections.abc import Sequence
from typing import Any

from assay.backend import KERNEL_RESTRICTION, Backend, Kernel
from assay.backends.onnx_layers import (
    addmm,
    affine,
    average_pool,
    batch_norm,
    class_loss,
    convolution,
    global_pool,
    grid_sample,
    in_a_batch,
    interpolate,
    layer_norm,
    linear,
    max_pool,
    one_hot,
    prelu,
    transposed_convolution,
)
from assay.backends.onnx_nodes import (
    attribute,
    constant,
    node,
    reshape,
    to,
    widened,
)
from assay.libraries.onnxruntime import Adapter, Wire, apply, apply_many
from assay.library import Unsupported

FLOATS = ["f16", "f32", "f64"]
INTEGERS = ["u8", "i8", "i16", "i32", "i64"]
NUMERIC = FLOATS + INTEGERS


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
    capabilities=["onnx"],
    runtime=Adapter.runtime,
    baseline={**KERNEL_RESTRICTION, "strided": False},
)
