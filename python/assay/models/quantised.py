"""Quantised nodes. Codes less their zero points are whole numbers, which f32 holds exactly."""

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

from assay.models.activations import sigmoid
from assay.models.node import Node, Translation
from assay.models.terms import Term, cast, coded, is_integer, known, only_if, reshaped, step
from assay.models.windows import averaged, convolved


def spread(x: Any, shape: list[int], axis: int, block: int = 0) -> Any:
    """A scale or a zero point, for the whole tensor, each place on an axis or each block."""
    if np.size(x) == 1:
        return np.reshape(x, ())
    if block:
        return np.take(x, np.arange(shape[axis]) // block, axis)
    return x if x.ndim > 1 else x.reshape([-1] + [1] * (len(shape) - 1 - axis % len(shape)))


def centred(n: Node, place: int, zero: int, axis: int = -1, dtype: Any = np.float32) -> Any:
    point = spread(n.value(zero, 0), n.shape(place), axis, n.get("block_size", 0))
    return np.asarray(n.value(place).astype(dtype) - point.astype(dtype))


def scale_of(n: Node, place: int, shape: list[int] | None = None, axis: int = -1) -> Term:
    return known(spread(n.value(place), shape or [0], axis, n.get("block_size", 0)), np.float32)


def decoded(n: Node, place: int) -> Term:
    """The codes at `place`, whose scale and zero point follow them."""
    return step("mul", known(centred(n, place, place + 2)), scale_of(n, place + 1))


def saturated(whole: Term, dtype: Any) -> Term:
    limits = ml_dtypes.iinfo(dtype)
    return coded(step("clamp", whole, int(limits.min), int(limits.max)), dtype)


def encoded(n: Node, y: Term, scale: int, dtype: Any = None) -> Term:
    """Nothing says whether a tie goes to even before or after the zero point is added."""
    ratio = step("div", y, scale_of(n, scale))
    zero = known(np.reshape(n.value(scale + 1, 0), ()), np.float32)
    if n.reads("the zero point first"):
        whole = step("round", step("add", ratio, zero))
    else:
        whole = step("add", step("round", ratio), zero)
    return saturated(whole, dtype or n.value(scale + 1, n.value()).dtype)


def quantise(n: Node) -> Term:
    dtype = n.value(2).dtype if n.has(2) else n.dtype_in("output_dtype", np.uint8)
    only_if(is_integer(np.empty(0, dtype)), f"codes of {dtype}")
    scale, zero = (
        spread(n.value(i, 0), n.shape(), n.get("axis", 1), n.get("block_size", 0)) for i in (1, 2)
    )
    worked = n.dtype_in("precision", scale.dtype)
    whole = step("round", step("div", cast(n[0], worked), cast(known(scale), worked)))
    return saturated(step("add", cast(whole, np.float32), known(zero, np.float32)), dtype)


def dequantise(n: Node) -> Term:
    axis = n.get("axis", 1)
    if n.value().dtype == np.int32:
        whole = cast(known(centred(n, 0, 2, axis, np.int64)), np.float32)
    else:
        whole = known(centred(n, 0, 2, axis))
    y = step("mul", whole, scale_of(n, 1, n.shape(), axis))
    dtype = n.dtype_in("output_dtype", n.value(1).dtype)
    return y if dtype == np.float32 else cast(y, dtype)


def range_of(x: Any) -> tuple[Term, Term]:
    """The scale and the zero point that fit u8 to a range that includes 0."""
    low, high = x.min(initial=0), x.max(initial=0)
    only_if(low < high, "a scale for a range of no width")
    scale = step("div", step("sub", known(high), known(low)), 255)
    return scale, step("clamp", step("round", step("div", known(-low), scale)), 0, 255)


def quantise_dynamically(n: Node) -> list[Term]:
    """The codes are judged by the scale and the zero point that come with them."""
    scale, zero = range_of(n.value())
    _, own_scale, own_zero = n.show(3)
    whole = step("round", step("div", n[0], known(own_scale)))
    codes = saturated(step("add", whole, known(own_zero, np.float32)), np.uint8)
    return [codes, scale, coded(zero, np.uint8)]


def with_bias(n: Node, y: Term, place: int) -> Term:
    return step("add", y, n[place]) if n.has(place) else y


def scaled(n: Node, whole: Term, left: Term, right: int) -> Term:
    return step("mul", whole, step("mul", left, scale_of(n, right)))


def product(n: Node) -> Term:
    whole = step("matmul", known(centred(n, 0, 2, -2)), known(centred(n, 3, 5)))
    return encoded(n, scaled(n, whole, scale_of(n, 1, n.shape(), -2), 4), 6)


def integer_product(n: Node) -> Term:
    a, b = centred(n, 0, 2, -2, np.int32), centred(n, 1, 3, -1, np.int32)
    return step("matmul", known(a), known(b))


def product_to_float(n: Node) -> Term:
    whole = step("matmul", known(centred(n, 0, 4, -2)), known(centred(n, 1, 5)))
    y = scaled(n, whole, scale_of(n, 2, n.shape(), -2), 3)
    return with_bias(n, cast(y, n.value(2).dtype), 6)


def dynamic_product(n: Node) -> Term:
    scale, zero = range_of(n.value())
    low = step("neg", zero)
    codes = step("maximum", step("round", step("div", n[0], scale)), low)
    whole = step("matmul", step("minimum", codes, step("add", low, 255)), known(centred(n, 1, 3)))
    return with_bias(n, scaled(n, whole, scale, 2), 4)


def gemm(n: Node) -> Term:
    a, b = centred(n, 0, 2), centred(n, 3, 5, 0 if n.get("transB", 0) else 1)
    a, b = (x.T if n.get(key, 0) else x for x, key in ((a, "transA"), (b, "transB")))
    whole = step("matmul", known(a), known(b))
    whole = step("add", whole, cast(n[6], np.float32)) if n.has(6) else whole
    y = scaled(n, whole, step("mul", scale_of(n, 1), n.get("alpha", 1.0)), 4)
    return encoded(n, y, 7) if n.has(7) else y


def convolution(n: Node) -> Term:
    bias = cast(n[8], np.float32) if n.has(8) else None
    whole = convolved(n, known(centred(n, 0, 2)), known(centred(n, 3, 5, 0)), bias, n.shape(3))
    scale = step("mul", scale_of(n, 1), scale_of(n, 4, n.shape(), 1))
    return encoded(n, step("mul", whole, scale), 6)


def integer_convolution(n: Node) -> Term:
    x, w = centred(n, 0, 2, -1, np.float64), centred(n, 1, 3, 0, np.float64)
    return coded(convolved(n, known(x), known(w), None, n.shape(1)), np.int32)


def added(n: Node) -> Term:
    """Each of the four codes has its own factor, so they may be added in any order."""
    parts = []
    for place in (0, 3):
        ratio = step("div", scale_of(n, place + 1), scale_of(n, 6))
        codes, zero = (known(n.value(i, 0), np.float32) for i in (place, place + 2))
        parts.append(step("sub", step("mul", codes, ratio), step("mul", zero, ratio)))
    total, zero = step("add", *parts), known(n.value(7, 0), np.float32)
    if n.reads("the zero point last"):
        return saturated(step("add", step("round", total), zero), n.dtype)
    return saturated(step("round", step("add", total, zero)), n.dtype)


def between_codes(formula: Callable[[Node, Term], Term]) -> Translation:
    return lambda n: encoded(n, formula(n, decoded(n, 0)), 3)


def softmax(n: Node, x: Term) -> Term:
    if n.get("opset") >= 13:
        return step("softmax", x, n.axis(-1))
    return reshaped(step("softmax", reshaped(x, [*n.shape()[: n.axis(-1)], -1]), -1), n.shape())


def average_pool(n: Node, x: Term) -> Term:
    if not n.get("channels_last", 0):
        return averaged(n, x, n.shape(), np.float32)
    order = [0, n.rank - 1, *range(1, n.rank - 1)]
    y = averaged(n, step("permute", x, order), [n.shape()[i] for i in order], np.float32)
    return step("permute", y, np.argsort(order))


def global_average(n: Node, x: Term) -> Term:
    axes = range(1, n.rank - 1) if n.get("channels_last", 0) else range(2, n.rank)
    return step("mean", x, dim=axes, keepdim=True)


def joined(n: Node) -> Term:
    parts = [decoded(n, place) for place in range(2, len(n.proto.input), 3)]
    return encoded(n, step("cat", parts, n.get("axis")), 0)


def unpacked(octets: Any, bits: int) -> Any:
    """Along the last axis, the low bits first."""
    codes = (octets[..., None] >> np.arange(0, 8, bits, dtype=np.uint8)) & (2**bits - 1)
    return codes.reshape(*octets.shape[:-1], -1)


def in_8_bits(x: Any, block: int) -> Term:
    """Each block of a row as codes from -127 to 127, times its scale."""
    blocks = np.maximum.reduceat(abs(x), np.arange(0, x.shape[-1], block), -1)
    largest = np.take(np.where(blocks > 0, blocks, 1), np.arange(x.shape[-1]) // block, -1)
    scale = step("div", known(largest, np.float32), 127)
    return step("mul", step("round", step("div", known(x, np.float32), scale)), scale)


def product_by_blocks(n: Node) -> Term:
    """`accuracy_level` lets a runtime round the left factor, to f16, bf16 or 8 bits."""
    depth, columns, bits, block = n.get("K"), n.get("N"), n.get("bits", 4), n.get("block_size")
    only_if(bits in (2, 4, 8), f"codes of {bits} bits")
    groups = n.value(4, np.arange(depth) // block)[:depth]
    zeros = n.value(3, np.full((columns, groups.max() + 1), 2.0 ** (bits - 1))).reshape(columns, -1)
    zeros = unpacked(zeros, bits) if zeros.dtype == np.uint8 else zeros
    codes = unpacked(n.value(1).reshape(columns, -1), bits)[:, :depth]
    whole = step("sub", known(codes.T, n.dtype), known(zeros[:, groups].T, n.dtype))
    weight = step("mul", whole, known(n.value(2).reshape(columns, -1)[:, groups].T))
    x, level = n[0], n.get("accuracy_level", 0)
    if level > 1 and n.reads("its accuracy_level"):
        narrow = np.float16 if level == 2 else ml_dtypes.bfloat16
        x = cast(in_8_bits(n.value(), block) if level == 4 else cast(x, narrow), n.dtype)
    return with_bias(n, step("matmul", x, weight), 5)


def gather_blocks(n: Node) -> Term:
    codes, scales, zeros, bits = n.value(), n.value(2), n.value(3), n.get("bits", 4)
    if is_packed := codes.dtype == np.uint8:
        codes, zeros = (x if x is None else unpacked(x, bits) for x in (codes, zeros))
    zeros = np.full(scales.shape, 2 ** (bits - 1) * is_packed) if zeros is None else zeros
    axis, blocked = n.get("gather_axis", 0) % n.rank, n.get("quantize_axis", 1) % n.rank
    groups = np.arange(codes.shape[blocked]) // n.get("block_size", 128)
    scales, zeros = (np.take(x, groups, blocked) for x in (scales, zeros))
    codes, scales, zeros = (
        np.take(x, n.value(1), axis).astype(np.float32) for x in (codes, scales, zeros)
    )
    return cast(step("mul", known(codes - zeros), known(scales)), n.value(2).dtype)


QUANTISED: dict[str, Translation] = {
    "QuantizeLinear": quantise,
    "DequantizeLinear": dequantise,
    "DynamicQuantizeLinear": quantise_dynamically,
    "QLinearMatMul": product,
    "QLinearConv": convolution,
    "MatMulInteger": integer_product,
    "ConvInteger": integer_convolution,
}
QUANTISED_CONTRIB: dict[str, Translation] = {
    "QuantizeLinear": quantise,
    "DequantizeLinear": dequantise,
    "MatMulIntegerToFloat": product_to_float,
    "DynamicQuantizeMatMul": dynamic_product,
    "QGemm": gemm,
    "QLinearAdd": added,
    "QLinearMul": lambda n: encoded(n, step("mul", decoded(n, 0), decoded(n, 3)), 6),
    "QLinearWhere": lambda n: encoded(n, step("where", n[0], decoded(n, 1), decoded(n, 4)), 7),
    "QLinearSigmoid": between_codes(sigmoid),
    "QLinearLeakyRelu": between_codes(lambda n, x: step("leaky_relu", x, n.get("alpha", 0.01))),
    "QLinearSoftmax": between_codes(softmax),
    "QLinearAveragePool": between_codes(average_pool),
    "QLinearGlobalAveragePool": between_codes(global_average),
    "QLinearConcat": joined,
    "MatMulNBits": product_by_blocks,
    "GatherBlockQuantized": gather_blocks,
}
