"""Follows what a value came from through the interpreter's operations.

A handle gets two attributes. `origin` has the regions that a pointer may be of. `marks` is None for
nearly every value, so most operations cost only a look at that.
"""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter
from triton.runtime.interpreter import BlockPointerHandle, TensorDescHandle, TensorHandle
from triton.runtime.interpreter import interpreter_builder as builder

from assay.triton.hazards import Line, kernel_lines
from assay.triton.mends.patches import Patches

Original = Callable[..., Any]
# These move lanes, and change none.
MOVES = "splat unsplat broadcast expand_dims reshape trans cat join split"
# The others among the builder's operations work lane by lane.
NOT_BY_LANE = (
    "load store masked_load masked_store atomic_cas atomic_rmw tensor_pointer_load "
    "tensor_pointer_store descriptor_load descriptor_store descriptor_gather descriptor_scatter "
    "descriptor_reduce make_block_ptr advance make_tensor_descriptor get_program_id "
    "get_num_programs make_range print assert assume barrier dot gather histogram"
)
EXACT: dict[str, Original] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "shl": np.left_shift,
}
# With an operand that is defined and has this value, the other does not matter.
ABSORBING = {"and": 0, "mul": 0, "or": -1}


@dataclass
class Marks:
    # For each lane, 0 or the number of the load that left it undefined.
    undefined: Any = None
    # For each lane, what 32-bit arithmetic has lost of its true value, and where that began.
    lost: Any = None
    wrapped_at: tuple[Line, ...] = ()
    # The releases that the atomics which it came from have read.
    releases: frozenset[Any] = frozenset()


UNMARKED = Marks()


def marks_of(x: Any) -> Marks:
    return getattr(x, "marks", None) or UNMARKED


def marked(result: Any, sources: Iterable[Any], undefined: Any = None, lost: Any = None) -> Any:
    marks = [each for each in map(marks_of, sources) if each is not UNMARKED]
    undefined, lost = (
        np.broadcast_to(x, result.data.shape) if x is not None and x.any() else None
        for x in (undefined, lost)
    )
    releases = frozenset().union(*(each.releases for each in marks))
    if undefined is not None or lost is not None or releases:
        lines = next((each.wrapped_at for each in marks if each.lost is not None), ())
        wrapped_at = () if lost is None else lines or kernel_lines()
        result.marks = Marks(undefined, lost, wrapped_at, releases)
    return result


def undefined_in(*xs: Any) -> Any:
    found = [marks.undefined for marks in map(marks_of, xs) if marks.undefined is not None]
    return functools.reduce(np.maximum, found) if found else None


def lanes_of(x: Any, field: str) -> Any:
    found = getattr(marks_of(x), field)
    return np.zeros(x.data.shape, np.int64) if found is None else found


def exact(x: Any) -> Any:
    wide = x.data.astype(np.int64)
    return wide if x.marks is None or x.marks.lost is None else wide + x.marks.lost


def origin_of(xs: Iterable[Any]) -> Any:
    """None stands for any tensor."""
    origins = [x.origin for x in xs]
    return None if None in origins else tuple(dict.fromkeys(sum(origins, ())))


def moved(original: Original, *operands: Any) -> Any:
    result = original(*operands)
    xs = [x for x in operands if type(x) is TensorHandle]
    results = result if type(result) is tuple else (result,)
    if xs[0].origin is not None:
        for each in results:
            each.origin = origin_of(xs) if xs[1:] else xs[0].origin
    if xs[0].marks is None and xs[-1].marks is None:
        return result

    def move(field: str) -> list[Any]:
        if all(getattr(marks_of(x), field) is None for x in xs):
            return [None] * len(results)
        held = [
            TensorHandle(lanes_of(x, field), tl.int64) if type(x) is TensorHandle else x
            for x in operands
        ]
        parts = original(*held)
        return [part.data for part in (parts if type(parts) is tuple else (parts,))]

    for each, undefined, lost in zip(results, move("undefined"), move("lost"), strict=True):
        marked(each, xs, undefined, lost)
    return result


def undefined_after(name: str, result: Any, xs: list[Any]) -> Any:
    """A float times zero stays undefined, since it may be NaN."""
    if (undefined := undefined_in(*xs)) is None:
        return None
    if name == "select":
        condition, first, second = (lanes_of(x, "undefined") for x in xs)
        matters = (xs[1].data != xs[2].data) | (first + second > 0)
        return np.maximum(np.where(xs[0].data, first, second), condition * matters)
    if name in ABSORBING:
        value = np.array(ABSORBING[name]).astype(result.data.dtype)
        for x in xs:
            undefined = undefined * ((x.data != value) | (lanes_of(x, "undefined") > 0))
    return undefined


def lost_after(name: str, result: Any, xs: list[Any]) -> Any:
    """What a hash loses is dropped by its remainder or its mask, and reaches no address."""
    if (name in EXACT or name == "int_cast") and result.data.itemsize >= 4:
        return EXACT.get(name, np.positive)(*map(exact, xs)) - result.data.astype(np.int64)
    if all(marks_of(x).lost is None for x in xs):
        return None
    if name == "select":
        return np.where(xs[0].data, lanes_of(xs[1], "lost"), lanes_of(xs[2], "lost"))
    if name == "addptr":
        return lanes_of(xs[0], "lost") + lanes_of(xs[1], "lost") * width_of(xs[0])
    return lanes_of(xs[0], "lost") if name in ("bitcast", "int_to_ptr", "ptr_to_int") else None


def width_of(pointers: Any) -> int:
    return max(int(pointers.get_element_ty().primitive_bitwidth) // 8, 1)


def by_lane(name: str, original: Original, *operands: Any) -> Any:
    result = original(*operands)
    for x in operands:
        if type(x) is TensorHandle and x.marks is not None:
            xs = [x for x in operands if type(x) is TensorHandle]
            return marked(
                result, xs, undefined_after(name, result, xs), lost_after(name, result, xs)
            )
    return result


def on_integers(name: str, original: Original, *operands: Any) -> Any:
    """These may wrap by themselves."""
    result = by_lane(name, original, *operands)
    if result.marks is None and result.data.itemsize == 4:
        x, y = operands[0].data, operands[1]
        true = x if name == "int_cast" else EXACT[name](x, y.data, dtype=np.int64)
        if (true != result.data).any():
            marked(result, (), None, true.astype(np.int64) - result.data)
    return result


def on_pointers(name: str, original: Original, *operands: Any) -> Any:
    result = by_lane(name, original, *operands)
    if name != "select":
        result.origin = operands[0].origin
    elif operands[1].origin is not None:
        condition, *pointers = operands
        uses = condition.data.any(), not condition.data.all()
        result.origin = origin_of(x for x, is_used in zip(pointers, uses, strict=True) if is_used)
    return result


def dot(original: Original, a: Any, b: Any, total: Any, *rest: Any) -> Any:
    result = original(a, b, total, *rest)
    if a.marks is b.marks is total.marks is None:
        return result
    rows = lanes_of(a, "undefined").max(-1, keepdims=True)
    columns = lanes_of(b, "undefined").max(-2, keepdims=True)
    undefined = np.maximum(np.maximum(rows, columns), lanes_of(total, "undefined"))
    return marked(result, (a, b, total), undefined)


def gather(original: Original, x: Any, indices: Any, axis: int) -> Any:
    taken = np.take_along_axis(lanes_of(x, "undefined"), indices.data, axis)
    result = original(x, indices, axis)
    result.origin = x.origin
    return marked(result, (x, indices), np.maximum(taken, lanes_of(indices, "undefined")))


def histogram(original: Original, x: Any, bins: int, mask: Any) -> Any:
    undefined = lanes_of(x, "undefined")
    if mask is not None:
        undefined = np.maximum(undefined * mask.data, lanes_of(mask, "undefined"))
    return marked(original(x, bins, mask), (x, mask), undefined.max(keepdims=True).ravel())


def along_an_axis(original: Original, operation: Any, tensors: Any) -> Any:
    """A reduction or a scan. The interpreter makes their results with no builder."""
    results, xs = original(operation, tensors), [each.handle for each in tensors]
    if all(x.marks is None for x in xs):
        return results
    undefined, axis = undefined_in(*xs), operation.axis
    if undefined is not None and isinstance(operation, interpreter.ReduceOps):
        undefined = np.atleast_1d(undefined.max(axis, keepdims=operation.keep_dims))
    elif undefined is not None:
        turn = functools.partial(np.flip, axis=axis) if operation.reverse else np.asarray
        undefined = turn(np.maximum.accumulate(turn(undefined), axis))
    for each in results if isinstance(results, list | tuple) else [results]:
        marked(each.handle, xs, undefined)
    return results


def parts_of(operands: Iterable[Any]) -> list[Any]:
    """The scalars that place a block pointer or a descriptor."""
    lists = (x if isinstance(x, list | tuple) else [x] for x in operands)
    return [x for each in lists for x in each if type(x) is TensorHandle]


def placed_block(original: Original, *operands: Any) -> Any:
    """The interpreter copies its offsets without their marks."""
    block = original(*operands)
    earlier = operands[0].offsets if type(operands[0]) is BlockPointerHandle else []
    xs = parts_of([earlier, *operands[1:]])
    if any(x.marks is not None for x in xs):
        marked(block.offsets[0], xs, undefined_in(*xs))
    return block


def spread_block(original: Original, block: Any, given: Any) -> Any:
    pointers, mask = original(block, given)
    pointers.origin = block.base.origin
    offsets = getattr(block, "offsets", given)
    xs = parts_of([block.base, block.shape, block.strides, offsets])
    if any(x.marks is not None for x in xs):
        marked(pointers, xs, undefined_in(*xs), marks_of(block.base).lost)
    return pointers, mask


def follow(patches: Patches) -> None:
    patches.set(TensorHandle, "origin", None)
    patches.set(TensorHandle, "marks", None)
    operations = {name[7:] for name in dir(builder) if name.startswith("create_")}
    for name in operations - set(NOT_BY_LANE.split()):
        wrapper: Original = functools.partial(by_lane, name)
        if name in MOVES.split():
            wrapper = moved
        elif name in EXACT or name == "int_cast":
            wrapper = functools.partial(on_integers, name)
        elif name in ("addptr", "bitcast", "select"):
            wrapper = functools.partial(on_pointers, name)
        patches.wrap(builder, f"create_{name}", wrapper)
    patches.wrap(builder, "create_dot", dot)
    patches.wrap(builder, "create_gather", gather)
    patches.wrap(builder, "create_histogram", histogram)
    patches.wrap(builder, "create_make_block_ptr", placed_block)
    patches.wrap(builder, "create_advance", placed_block)
    for owner in (BlockPointerHandle, TensorDescHandle):
        patches.wrap(owner, "materialize_pointers", spread_block)
    for owner in (interpreter.ReduceOps, interpreter.ScanOps):
        patches.wrap(owner, "apply_impl", along_an_axis)
