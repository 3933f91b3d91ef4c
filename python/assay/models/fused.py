"""The nodes that ONNX Runtime's optimisers write in place of several, attention aside."""

from typing import Any

import numpy as np

from assay.models.activations import FORMULAS, silu
from assay.models.arithmetic import gemm
from assay.models.layers import normalised
from assay.models.node import Node, Translation
from assay.models.quantised import scale_of, with_bias
from assay.models.terms import Term, cast, known, only_if, step
from assay.models.windows import convolution


def skip_norm(centres: bool) -> Translation:
    def translate(n: Node) -> list[Any]:
        total = with_bias(n, step("add", n[0], n[1]), 3 + centres)
        shift, eps = n.value(3) if centres else None, n.get("epsilon", 1e-12)
        y = normalised(total, n.shape(), n.rank - 1, n.value(2), shift, eps, centres)[0]
        # The mean and the deviation are for training, and an inference kernel leaves them unset.
        return [y, None, None, total]

    return translate


def mask_lengths(n: Node) -> Term:
    return known((n.value(7) == 1).sum(1) if n.has(7) else np.zeros(n.shape()[0]), np.int32)


def embedded(n: Node) -> list[Any]:
    batch, length = n.shape()
    places = n.value(8, np.arange(length))
    total = step("add", known(n.value(2)[n.value()]), known(n.value(3)[places]))
    if n.has(1):
        total = step("add", total, known(n.value(4)[n.value(1)]))
    shape = [batch, length, n.shape(2)[1]]
    y = normalised(total, shape, 2, n.value(5), n.value(6), n.get("epsilon", 1e-12))[0]
    return [y, mask_lengths(n), total]


def quantised_embedded(n: Node) -> list[Any]:
    """The tables at places 2 to 6 have their scales at 8 to 12, and zero points at 13 to 17."""

    def rows(place: int, index: Any) -> Term:
        codes = n.value(place)[index].astype(np.float32) - n.value(place + 11).item()
        return step("mul", known(codes), scale_of(n, place + 6))

    total = step("add", rows(2, n.value()), rows(3, np.arange(n.shape()[1])))
    if n.has(1):
        total = step("add", total, rows(4, n.value(1)))
    weights = rows(5, ...), rows(6, ...)
    y = step("layer_norm", total, n.shape(5), *weights, eps=n.get("epsilon", 1e-12))
    return [y, mask_lengths(n)]


def product(n: Node) -> Term:
    factors = []
    for place, side in enumerate("AB"):
        order = list(range(len(n.shape(place))))
        if n.get(f"transBatch{side}", 0):
            order = [*order[1:-1], 0, order[-1]]
        if n.get(f"trans{side}", 0):
            order[-2:] = order[-2:][::-1]
        factors.append(step("permute", n[place], order))
    return step("matmul", step("mul", factors[0], n.get("alpha", 1.0)), factors[1])


def activated(n: Node, y: Term) -> Term:
    name = n.get("activation", "")
    given = n.get("activation_params", [])
    if name in ("", "Clip"):
        return step("clamp", y, *given) if name else y
    only_if(name in FORMULAS, f"the activation {name}")
    formula, defaults = FORMULAS[name]
    return formula(n, y, *(given or (n.get(f"activation_{k}", x) for k, x in defaults.items())))


def split_gelu(n: Node) -> Term:
    halves = zip(np.split(n.value(), 2, -1), np.split(n.value(1), 2), strict=True)
    left, right = (step("add", known(x), known(bias)) for x, bias in halves)
    return step("mul", left, step("gelu", right))


def group_norm(n: Node) -> Term:
    is_last = n.get("channels_last", 1)
    x = cast(step("permute", n[0], [0, 3, 1, 2]) if is_last else n[0], n.value(1).dtype)
    y = step("group_norm", x, n.get("groups"), n[1], n[2], n.get("epsilon", 1e-5))
    y = cast(silu(n, y) if n.get("activation") else y, n.dtype)
    return step("permute", y, [0, 2, 3, 1]) if is_last else y


FUSED: dict[str, Translation] = {
    "SkipLayerNormalization": skip_norm(centres=True),
    "SkipSimplifiedLayerNormalization": skip_norm(centres=False),
    "EmbedLayerNormalization": embedded,
    "QEmbedLayerNormalization": quantised_embedded,
    "GroupNorm": group_norm,
    "Gelu": lambda n: step("gelu", n[0]),
    "BiasGelu": lambda n: step("gelu", with_bias(n, n[0], 1)),
    "FastGelu": lambda n: step("gelu", with_bias(n, n[0], 1), "tanh"),
    "GemmFastGelu": lambda n: step("gelu", with_bias(n, step("matmul", n[0], n[1]), 2), "tanh"),
    "QuickGelu": lambda n: silu(n, n[0], n.get("alpha", 1.702)),
    "BiasSplitGelu": split_gelu,
    "BiasAdd": lambda n: with_bias(n, with_bias(n, n[0], 1), 2),
    "FusedMatMul": product,
    "FusedGemm": lambda n: activated(n, gemm(n)),
    "FusedConv": lambda n: activated(n, with_bias(n, convolution(n), 3)),
}
