"""Keeps what 32-bit arithmetic loses of an offset, a mask or a loop's bound."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime.interpreter import BlockPointerHandle, TensorHandle

from assay.triton.marks import lanes_of, marks_of, width_of

Operation = Callable[..., Any]
# These may wrap by themselves.
WRAPPING: dict[str, Operation] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "shl": np.left_shift,
    "int_cast": np.positive,
}
# Unsigned ones are left out: `(i - low).to(tl.uint32) < n` wraps on purpose.
SIGNED: dict[str, Operation] = {
    "sdiv": lambda x, y: (x - np.fmod(x, y)) // y,
    "icmpSLT": np.less,
    "icmpSLE": np.less_equal,
    "icmpSGT": np.greater,
    "icmpSGE": np.greater_equal,
}
ON_MASKS: dict[str, Operation] = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}


def exact(x: Any) -> Any:
    wide = x.data.astype(np.int64)
    return wide if x.marks is None or x.marks.lost is None else wide + x.marks.lost


def lost_after(name: str, result: Any, xs: list[Any]) -> Any:
    """What a hash loses is dropped by its remainder or its bits, and reaches no address."""

    def lost_by(operation: Operation) -> Any:
        return operation(*map(exact, xs)) - result.data.astype(np.int64)

    if name in WRAPPING and result.data.itemsize >= 4:
        # A hash may add a comparison's answer to mend its own sign.
        return None if xs[0].data.dtype.kind == "b" else lost_by(WRAPPING[name])
    if all(marks_of(x).lost is None for x in xs):
        return None
    if name in SIGNED:
        return lost_by(SIGNED[name])
    if name in ON_MASKS and result.data.dtype.kind == "b":
        return lost_by(ON_MASKS[name])
    if name == "select":
        return np.where(xs[0].data, lanes_of(xs[1], "lost"), lanes_of(xs[2], "lost"))
    if name == "addptr":
        return lanes_of(xs[0], "lost") + lanes_of(xs[1], "lost") * width_of(xs[0])
    return lanes_of(xs[0], "lost") if name in ("bitcast", "int_to_ptr", "ptr_to_int") else None


def unwrapped(xs: list[Any]) -> list[Any]:
    return [TensorHandle(exact(x), tl.int64) for x in xs]


def true_block(spread: Operation, block: Any, given: Any) -> tuple[Any, Any]:
    """The addresses and the mask of a block pointer or a descriptor, had nothing wrapped."""
    true = copy.copy(block)
    true.base = TensorHandle(exact(block.base).view(np.uint64), block.base.dtype)
    true.shape, true.strides = unwrapped(block.shape), unwrapped(block.strides)
    if type(block) is BlockPointerHandle:
        true.offsets = unwrapped(block.offsets)
    else:
        given = unwrapped(given)
    pointers, mask = spread(true, given)
    return pointers.data.view(np.int64), mask
