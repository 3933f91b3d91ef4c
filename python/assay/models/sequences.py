"""ONNX's sequences and optionals, which hold tensors and compute nothing."""

from typing import Any

import numpy as np

from assay.models.node import Node, Translation
from assay.models.terms import Term, carried, known, step


def items(n: Node) -> list[Term]:
    return [known(carried(each)) for each in n.value()]


def itself(n: Node) -> list[Any]:
    return [items(n) if isinstance(n.value(), list) else n[0]]


def inserted(n: Node) -> list[list[Term]]:
    terms = items(n)
    terms.insert(n.get("", len(terms), 2), n[1])
    return [terms]


def erased(n: Node) -> list[list[Term]]:
    terms = items(n)
    del terms[n.get("", -1, 1)]
    return [terms]


def split(n: Node) -> list[list[Term]]:
    axis, sizes = n.axis(0), n.get("", 1, 1)
    size = n.shape()[axis]
    if not n.has(1) and not n.get("keepdims", 1):
        return [[step("select", n[0], axis, place) for place in range(size)]]
    starts = np.cumsum([0, *sizes]) if isinstance(sizes, list) else np.r_[0:size:sizes, size]
    return [
        [step("narrow", n[0], axis, a, b - a) for a, b in zip(starts, starts[1:], strict=False)]
    ]


SEQUENCES: dict[str, Translation] = {
    "Identity": itself,
    "Optional": itself,
    "OptionalGetElement": itself,
    "OptionalHasElement": lambda n: known(n.value() is not None),
    "SequenceEmpty": lambda n: [[]],
    "SequenceConstruct": lambda n: [n.all()],
    "SequenceLength": lambda n: known(len(n.value()), np.int64),
    "SequenceAt": lambda n: known(carried(n.value()[n.value(1).item()])),
    "SequenceInsert": inserted,
    "SequenceErase": erased,
    "SplitToSequence": split,
    "ConcatFromSequence": lambda n: step(
        "stack" if n.get("new_axis", 0) else "cat", items(n), n.get("axis")
    ),
}
