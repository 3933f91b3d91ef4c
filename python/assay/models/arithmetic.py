"""ONNX's elementwise nodes, reductions and products, as assay's operators."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from assay.models.node import Node, Translation
from assay.models.terms import (
    Term,
    carried,
    cast,
    is_integer,
    known,
    only_if,
    reshaped,
    step,
    steps,
)


def same(op: str) -> Translation:
    return lambda n: step(op, *n.all())


def folded(op: str) -> Callable[[Node], Term]:
    return lambda n: reduce(lambda a, b: step(op, a, b), n.all())


def power(n: Node) -> Term:
    if n.value(0).dtype == n.value(1).dtype:
        return step("pow", n[0], n[1])
    wide = n.dtype if n.is_float else np.float64
    return cast(step("pow", cast(n[0], wide), cast(n[1], wide)), n.dtype)


def clip(n: Node) -> Any:
    x = n[0]
    for op, bound in (("maximum", n.get("min", None, 1)), ("minimum", n.get("max", None, 2))):
        if bound is not None:
            x = step(op, x, n.constant(np.reshape(bound, [1] * n.rank)))
    return x


def converted(n: Node, dtype: Any) -> Term:
    like = np.empty(0, dtype)
    only_if(is_integer(like) or carried(like) is like, f"a cast to {dtype}")
    return cast(n[0], carried(like).dtype)


def is_infinite(n: Node) -> Term:
    signs = [
        sign for sign, key in ((1, "detect_positive"), (-1, "detect_negative")) if n.get(key, 1)
    ]
    only_if(signs, "IsInf that detects nothing")
    return step("isinf", n[0]) if len(signs) == 2 else step("eq", n[0], signs[0] * np.inf)


def shrink(n: Node) -> Term:
    limit, bias = n.get("lambd", 0.5), n.get("bias", 0.0)
    moved = step("sub", n[0], step("mul", step("sign", n[0]), bias))
    return step("where", step("gt", step("abs", n[0]), limit), moved, 0.0)


def along_axis(formula: Callable[[Node, Any, int], Term]) -> Translation:
    """Before opset 13, the axes from `axis` on count as one."""

    def translate(n: Node) -> Term:
        if n.opset >= 13:
            return formula(n, n[0], n.axis(-1))
        return reshaped(
            formula(n, reshaped(n[0], [*n.shape()[: n.axis(1)], -1]), n.axis(1)), n.shape()
        )

    return translate


def hardmax(n: Node, x: Any, axis: int) -> Term:
    sizes = n.shape()[axis : axis + 1 if n.opset >= 13 else None]
    places = np.arange(np.prod(sizes)).reshape([-1] + [1] * (n.rank - axis - len(sizes)))
    return cast(step("eq", step("argmax", x, axis, True), known(places)), n.dtype)


def reduction(
    op: str, before: str | None = None, after: str | None = None, **options: Any
) -> Translation:
    def translate(n: Node) -> Any:
        axes = [axis % max(n.rank, 1) for axis in np.ravel(n.get("axes", [], 1)).tolist()]
        x = step(before, n[0]) if before else n[0]
        keeps = bool(n.get("keepdims", 1))
        if not axes and (n.get("noop_with_empty_axes", 0) or n.rank == 0):
            # Each element is reduced by itself.
            x, axes, keeps = step("unsqueeze", x, 0), [0], False
        axes = sorted(set(axes or range(n.rank)))
        if op == "prod":
            for axis in reversed(axes):
                x = step(op, x, dim=axis, keepdim=keeps)
        elif op == "mean" and not n.is_float:
            count = int(np.prod([n.shape()[axis] for axis in axes]))
            x = step("div", step("sum", x, dim=axes, keepdim=keeps), count, rounding_mode="trunc")
        else:
            x = step(op, x, dim=axes, keepdim=keeps, **options)
        y = step(after, x) if after else x
        return y if n.is_float else cast(y, n.dtype)

    return translate


def position(op: str) -> Translation:
    def translate(n: Node) -> Term:
        axis, keeps = n.axis(0), bool(n.get("keepdims", 1))
        if not n.get("select_last_index", 0):
            return step(op, n[0], axis, keeps)
        from_end = step(op, step("flip", n[0], [axis]), axis, keeps)
        return step("neg", step("sub", from_end, n.shape()[axis] - 1))

    return translate


def cumulative(n: Node) -> Term:
    op = n.proto.op_type.lower()
    axis = int(np.reshape(n.value(1), -1)[0]) % n.rank
    x = step("flip", n[0], [axis]) if n.get("reverse", 0) else n[0]
    if n.get("exclusive", 0):
        x = step("pad", x, [0, 0] * (n.rank - 1 - axis) + [1, -1], value=int(op == "cumprod"))
    y = step(op, x, axis)
    y = step("flip", y, [axis]) if n.get("reverse", 0) else y
    return y if n.is_float else cast(y, n.dtype)


def top(n: Node) -> list[Term]:
    only_if(n.get("sorted", 1), "a TopK in no order")
    count = int(np.ravel(n.get("k", None, 1))[0])
    return steps(2, "topk", n[0], count, n.axis(-1), bool(n.get("largest", 1)))


def gemm(n: Node) -> Term:
    a, b = (
        step("transpose", n[i], 0, 1) if n.get(key, 0) else n[i]
        for i, key in enumerate(("transA", "transB"))
    )
    added = n[2] or n.constant([[0]])
    return step("addmm", added, a, b, beta=n.get("beta", 1.0), alpha=n.get("alpha", 1.0))


def fourier(n: Node) -> Term:
    axis = n.get("axis", 1 if n.opset < 20 else -2, 2) % n.rank
    parts = [step("select", n[0], -1, part) for part in range(n.shape()[-1])]
    only_if(not (n.get("inverse", 0) and n.get("onesided", 0)), "the inverse of half a spectrum")
    op = "ifft" if n.get("inverse", 0) else "rfft" if n.get("onesided", 0) else "fft"
    y = step(
        op,
        step("complex", *parts) if len(parts) == 2 else parts[0],
        n=n.get("", None, 1),
        dim=axis,
    )
    return step("stack", [step("real", y), step("imag", y)], -1)


def short_fourier(n: Node) -> Term:
    stride, length = n.value(1).item(), n.value(3).item() if n.has(3) else n.shape(2)[0]
    starts = np.arange(0, n.shape()[1] - length + 1, stride)
    frames = n.value().reshape(*n.shape()[:2], -1)[:, starts[:, None] + np.arange(length)]
    parts = [known(part) for part in np.moveaxis(frames, -1, 0)]
    parts = [step("mul", part, n[2]) if n.has(2) else part for part in parts]
    only_if(len(parts) == 1 or not n.get("onesided", 1), "half the spectrum of a complex signal")
    y = step(
        "rfft" if n.get("onesided", 1) else "fft",
        step("complex", *parts) if parts[1:] else parts[0],
    )
    return step("stack", [step("real", y), step("imag", y)], -1)


ARITHMETIC: dict[str, Translation] = {
    **{
        op: same(op.lower())
        for op in "Abs Acos Acosh Add Asin Asinh Atan Atanh Ceil Cos Cosh Det Erf Exp Floor "
        "IsNaN Log MatMul Mul Neg Reciprocal Round Sign Sin Sinh Sqrt "
        "Sub Tan Where".split()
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
    "Mean": lambda n: step("div", folded("add")(n), len(n.proto.input)),
    "Div": lambda n: step("div", n[0], n[1], rounding_mode=None if n.is_float else "trunc"),
    "Mod": lambda n: step("fmod" if n.get("fmod", 0) else "remainder", n[0], n[1]),
    "BitShift": lambda n: step(f"bitwise_{n.get('direction').lower()}_shift", n[0], n[1]),
    "Pow": power,
    "Clip": clip,
    "IsInf": is_infinite,
    "Cast": lambda n: converted(n, n.dtype_in("to", None)),
    "CastLike": lambda n: converted(n, n.value(1).dtype),
    "Shrink": shrink,
    "Softmax": along_axis(lambda n, x, axis: step("softmax", x, axis)),
    "LogSoftmax": along_axis(lambda n, x, axis: step("log_softmax", x, axis)),
    "Hardmax": along_axis(hardmax),
    "ReduceSum": reduction("sum"),
    "ReduceMean": reduction("mean"),
    "ReduceMax": reduction("amax"),
    "ReduceMin": reduction("amin"),
    "ReduceProd": reduction("prod"),
    "ReduceL1": reduction("sum", before="abs"),
    "ReduceL2": reduction("vector_norm", ord=2),
    "ReduceLogSumExp": reduction("logsumexp"),
    "ReduceLogSum": reduction("sum", after="log"),
    "ReduceSumSquare": reduction("sum", before="square"),
    "ArgMax": position("argmax"),
    "ArgMin": position("argmin"),
    "CumSum": cumulative,
    "CumProd": cumulative,
    "TopK": top,
    "Gemm": gemm,
    "Einsum": lambda n: step("einsum", n.get("equation"), n.all()),
    "DFT": fourier,
    "STFT": short_fourier,
}
