"""ONNX's elementwise nodes, reductions and products, as assay's operators."""

from functools import reduce
from typing import Any

import numpy as np

from assay.models.node import Node, Translation, Word, only_if


def same(op: str) -> Translation:
    return lambda n: n.step(op, *n.all())


def folded(op: str) -> Translation:
    def translate(n: Node) -> Word:
        first, *others = n.all()
        total = n.step(op, first, others[0]) if others else n.reshaped(first)
        return reduce(lambda a, b: n.step(op, a, b), others[1:], total)

    return translate


def power(n: Node) -> Word:
    if n.value(0).dtype == n.value(1).dtype:
        return n.step("pow", n[0], n[1])
    wide = n.value().dtype if n.is_float else np.dtype(np.float64)
    return n.cast(n.step("pow", n.cast(n[0], wide), n.cast(n[1], wide)), n.result.dtype)


def clip(n: Node) -> Word:
    low, high = n.get("min", None, 1), n.get("max", None, 2)
    x = None
    for op, bound in (("maximum", low), ("minimum", high)):
        if bound is not None:
            x = n.step(op, x or n[0], n.constant(np.reshape(bound, [1] * n.rank)))
    return x or n.reshaped(n[0])


def is_infinite(n: Node) -> Word:
    signs = [
        sign for sign, key in ((1, "detect_positive"), (-1, "detect_negative")) if n.get(key, 1)
    ]
    only_if(signs, "IsInf that detects nothing")
    return n.step("isinf", n[0]) if len(signs) == 2 else n.step("eq", n[0], signs[0] * np.inf)


def hard_sigmoid(n: Node) -> Word:
    line = n.step("add", n.step("mul", n[0], n.get("alpha", 0.2)), n.get("beta", 0.5))
    return n.step("clamp", line, 0, 1)


def shrink(n: Node) -> Word:
    limit, bias = n.get("lambd", 0.5), n.get("bias", 0.0)
    moved = n.step("sub", n[0], n.step("mul", n.step("sign", n[0]), bias))
    return n.step("where", n.step("gt", n.step("abs", n[0]), limit), moved, 0.0)


def softmax(op: str) -> Translation:
    def translate(n: Node) -> Word:
        if n.opset >= 13:
            return n.step(op, n[0], n.get("axis", -1))
        return n.reshaped(n.step(op, n.reshaped(n[0], [*n.shape()[: n.axis(1)], -1]), -1))

    return translate


def reduction(
    op: str, before: str | None = None, after: str | None = None, **options: Any
) -> Translation:
    def translate(n: Node) -> Word:
        axes = n.get("axes", None, 1)
        x = n.step(before, n[0]) if before else n[0]
        if not axes and n.get("noop_with_empty_axes", 0):
            return n.reshaped(x)
        keeps = bool(n.get("keepdims", 1))
        if op == "prod":
            for axis in axes or range(n.rank):
                x = n.step(op, x, dim=axis, keepdim=True)
            x = n.reshaped(x)
        else:
            x = n.step(op, x, dim=axes or range(max(n.rank, 1)), keepdim=keeps, **options)
        y = n.step(after, x) if after else x
        return y if n.is_float else n.cast(y, n.result.dtype)

    return translate


def position(op: str) -> Translation:
    def translate(n: Node) -> Word:
        axis, keeps = n.axis(0), bool(n.get("keepdims", 1))
        if not n.get("select_last_index", 0):
            return n.step(op, n[0], axis, keeps)
        from_end = n.step(op, n.step("flip", n[0], [axis]), axis, keeps)
        return n.step("neg", n.step("sub", from_end, n.shape()[axis] - 1))

    return translate


def cumulative_sum(n: Node) -> Word:
    axis = int(np.reshape(n.value(1), -1)[0]) % n.rank
    x = n.step("flip", n[0], [axis]) if n.get("reverse", 0) else n[0]
    if n.get("exclusive", 0):
        x = n.step("pad", x, [0, 0] * (n.rank - 1 - axis) + [1, -1])
    y = n.step("cumsum", x, axis)
    y = n.step("flip", y, [axis]) if n.get("reverse", 0) else y
    return y if n.is_float else n.cast(y, n.result.dtype)


def gemm(n: Node) -> Word:
    a, b = (
        n.step("transpose", n[i], 0, 1) if n.get(key, 0) else n[i]
        for i, key in enumerate(("transA", "transB"))
    )
    added = n[2] or n.constant([[0]])
    return n.step("addmm", added, a, b, beta=n.get("beta", 1.0), alpha=n.get("alpha", 1.0))


def hardmax(n: Node) -> Word:
    only_if(n.opset >= 13, "Hardmax before opset 13")
    axis = n.axis(-1)
    hot = n.step("one_hot", n.step("argmax", n[0], axis, True), n.shape()[axis])
    return n.cast(n.reshaped(n.step("transpose", hot, axis, -1)), n.result.dtype)


def fourier(n: Node) -> Word:
    axis = n.get("axis", 1 if n.opset < 20 else -2, 2) % n.rank
    parts = [n.step("select", n[0], -1, part) for part in range(n.shape()[-1])]
    op = "ifft" if n.get("inverse", 0) else "rfft" if n.get("onesided", 0) else "fft"
    y = n.step(
        op,
        n.step("complex", *parts) if len(parts) == 2 else parts[0],
        n=n.get("", None, 1),
        dim=axis,
    )
    return n.step("stack", [n.step("real", y), n.step("imag", y)], -1)


SELU_ALPHA, SELU_GAMMA = 1.67326319217681884765625, 1.05070102214813232421875

ARITHMETIC: dict[str, Translation] = {
    **{
        op: same(op.lower())
        for op in "Abs Acos Acosh Add Asin Asinh Atan Atanh Ceil Cos Cosh Det Erf Exp Floor "
        "IsNaN Log MatMul Mish Mul Neg Reciprocal Relu Round Sigmoid Sign Sin Sinh Softplus Sqrt "
        "Sub Tan Tanh Where HardSwish".split()
    },
    **{op: same(f"logical_{op.lower()}") for op in ("And", "Or", "Xor", "Not")},
    **{f"Bitwise{op}": same(f"bitwise_{op.lower()}") for op in ("And", "Or", "Xor", "Not")},
    "Equal": same("eq"),
    "Less": same("lt"),
    "LessOrEqual": same("le"),
    "Greater": same("gt"),
    "GreaterOrEqual": same("ge"),
    "Max": folded("maximum"),
    "Min": folded("minimum"),
    "Sum": folded("add"),
    "Mean": lambda n: n.step("div", folded("add")(n), n.constant([len(n.proto.input)])),
    "Div": lambda n: n.step("div", n[0], n[1], rounding_mode=None if n.is_float else "trunc"),
    "Mod": lambda n: n.step("fmod" if n.get("fmod", 0) else "remainder", n[0], n[1]),
    "BitShift": lambda n: n.step(f"bitwise_{n.get('direction').lower()}_shift", n[0], n[1]),
    "Pow": power,
    "Clip": clip,
    "IsInf": is_infinite,
    "Cast": lambda n: n.cast(n[0], n.result.dtype),
    "CastLike": lambda n: n.cast(n[0], n.result.dtype),
    "Elu": lambda n: n.step("elu", n[0], n.get("alpha", 1.0)),
    "Celu": lambda n: n.step(
        "mul", n.step("elu", n.step("div", n[0], n.get("alpha", 1.0))), n.get("alpha", 1.0)
    ),
    "Selu": lambda n: n.step(
        "mul", n.step("elu", n[0], n.get("alpha", SELU_ALPHA)), n.get("gamma", SELU_GAMMA)
    ),
    "Gelu": lambda n: n.step("gelu", n[0], n.get("approximate", "none")),
    "LeakyRelu": lambda n: n.step("leaky_relu", n[0], n.get("alpha", 0.01)),
    "PRelu": lambda n: n.step(
        "where", n.step("lt", n[0], n.constant([0])), n.step("mul", n[0], n[1]), n[0]
    ),
    "ThresholdedRelu": lambda n: n.step(
        "where", n.step("gt", n[0], n.get("alpha", 1.0)), n[0], 0.0
    ),
    "HardSigmoid": hard_sigmoid,
    "Softsign": lambda n: n.step("div", n[0], n.step("add", n.step("abs", n[0]), 1)),
    "Shrink": shrink,
    "Softmax": softmax("softmax"),
    "LogSoftmax": softmax("log_softmax"),
    "Hardmax": hardmax,
    "ReduceSum": reduction("sum"),
    "ReduceMean": reduction("mean"),
    "ReduceMax": reduction("amax"),
    "ReduceMin": reduction("amin"),
    "ReduceProd": reduction("prod"),
    "ReduceL1": reduction("vector_norm", ord=1),
    "ReduceL2": reduction("vector_norm", ord=2),
    "ReduceLogSumExp": reduction("logsumexp"),
    "ReduceLogSum": reduction("sum", after="log"),
    "ReduceSumSquare": reduction("sum", before="square"),
    "ArgMax": position("argmax"),
    "ArgMin": position("argmin"),
    "CumSum": cumulative_sum,
    "TopK": lambda n: n.steps_of(
        2, "topk", n[0], n.result.shape[n.axis(-1)], n.axis(-1), bool(n.get("largest", 1))
    ),
    "Gemm": gemm,
    "Einsum": lambda n: n.step("einsum", n.get("equation"), n.all()),
    "DFT": fourier,
}
