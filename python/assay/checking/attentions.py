"""Finds the derivatives of attention on a tape.

With O = P·V and dP = dO·Vᵀ, the scores get P·(dP - D), where D is the row's sum of P·dP. A fused
kernel has no whole row of P, and takes D as the sum of dO·O, from the output that it has saved."""

import math

from torch import Tensor

from assay.checking.tape import Place, Tape
from assay.wire import dense_strides


def is_dense(place: Place) -> bool:
    steps = zip(place.shape, place.strides, dense_strides(place.shape), strict=True)
    return all(size == 1 or step == usual for size, step, usual in steps)


def attentions_of(tape: Tape) -> dict[int, int]:
    """For the step of each such softmax's derivative, that of the product which gave dP."""
    products: dict[int, int] = {}
    found = {}
    for step, operation in enumerate(tape.operations):
        made = operation.results[0]
        if operation.name in ("mm", "bmm") and made.storage in tape.derived:
            products[made.storage] = step
        if not operation.operands or (source := operation.operands[0]).storage not in products:
            continue
        product = tape.operations[products[source.storage]].results[0]
        is_whole = math.prod(source.shape) == math.prod(product.shape) > 0
        if not is_whole or not is_dense(source) or source.shape[-1:] != product.shape[-1:]:
            continue
        if operation.name == "_to_copy":
            products[made.storage] = products[source.storage]
        elif (
            operation.name == "_softmax_backward_data"
            and operation.arguments[2] % len(source.shape) == len(source.shape) - 1
        ):
            found[step] = products[source.storage]
    return found


def size_of_row_sums(shares: Tensor, cotangent: Tensor, values: Tensor) -> Tensor:
    """Of the terms of D in each row, whose errors add as squares. `values` is Vᵀ."""
    output = shares.reshape(*cotangent.shape[:-1], -1) @ values.mT
    size: Tensor = output.mul_(cotangent).norm(2, -1).nan_to_num_(0.0, 0.0)
    return size.reshape(*shares.shape[:-1], 1)
