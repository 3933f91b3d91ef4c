"""Follows what a value came from through the interpreter's operations."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter
from triton.runtime.interpreter import BlockPointerHandle, TensorDescHandle, TensorHandle
from triton.runtime.interpreter import interpreter_builder as builder

from assay.triton.junk import note_recipe, stays_finite
from assay.triton.marks import lanes_of, marked, marks_of, undefined_in
from assay.triton.mends import language
from assay.triton.mends.arithmetic import values_of
from assay.triton.mends.patches import Patches
from assay.triton.wraps import WRAPPING, exact, lost_after, true_block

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
# With an operand that is defined and has this value, the other does not matter.
ABSORBING = {"and": 0, "mul": 0, "or": -1}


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

    def again(place: int, *others: Any) -> Any:
        return original(*others)[place] if type(result) is tuple else original(*others)

    for place, fields in enumerate(zip(move("undefined"), move("lost"), strict=True)):
        note_recipe(marked(results[place], xs, *fields), functools.partial(again, place), operands)
    return result


def undefined_after(name: str, result: Any, xs: list[Any]) -> Any:
    """A float times zero stays undefined if it may be NaN."""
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
    if name == "fmul":
        for x, factor in (xs, xs[::-1]):
            if marks_of(x).recipe and (undefined * ~is_not_zero(factor)).any() and stays_finite(x):
                undefined = undefined * is_not_zero(factor)
    return undefined


def by_lane(name: str, original: Original, *operands: Any) -> Any:
    result = original(*operands)
    for x in operands:
        if type(x) is TensorHandle and x.marks is not None:
            xs = [x for x in operands if type(x) is TensorHandle]
            marked(result, xs, undefined_after(name, result, xs), lost_after(name, result, xs))
            return note_recipe(result, original, operands)
    return result


def on_integers(name: str, original: Original, *operands: Any) -> Any:
    """These may wrap by themselves."""
    result = by_lane(name, original, *operands)
    if result.marks is None and result.data.itemsize == 4:
        x, y = operands[0].data, operands[1]
        true = x if name == "int_cast" else WRAPPING[name](x, y.data, dtype=np.int64)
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


def is_not_zero(x: Any) -> Any:
    return (values_of(x) != 0) | (lanes_of(x, "undefined") > 0)


def dot(original: Original, a: Any, b: Any, total: Any, *rest: Any) -> Any:
    result = original(a, b, total, *rest)
    if a.marks is b.marks is total.marks is None:
        return result
    of_a, of_b = lanes_of(a, "undefined"), lanes_of(b, "undefined")
    rows, columns = of_a.max(-1, keepdims=True), of_b.max(-2, keepdims=True)
    if rows.any() and stays_finite(a):
        rows = rows * ((of_a > 0) @ is_not_zero(b))
    if columns.any() and stays_finite(b):
        columns = columns * (is_not_zero(a) @ (of_b > 0))
    undefined = np.maximum(np.maximum(rows, columns), lanes_of(total, "undefined"))
    return marked(result, (a, b, total), undefined)


def flip(original: Original, x: Any, dim: Any = None) -> Any:
    """Triton flips by sums of bits, in which the other lanes cancel."""
    result = original(x, dim)
    if (undefined := marks_of(x.handle).undefined) is not None:
        result.handle.marks = None
        marked(result.handle, [x.handle], np.flip(undefined, int(dim)))
    return result


def compiled(original: Original, function: Any) -> Any:
    made = original(function)
    return functools.partial(flip, made) if function is tl.flip.fn else made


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
    is_advance = type(operands[0]) is BlockPointerHandle
    terms = [operands[0].offsets, operands[1]] if is_advance else [operands[3]]
    for offset, *xs in zip(block.offsets, *terms, strict=True):
        if any(x.marks is not None for x in xs):
            marked(offset, xs, undefined_in(*xs), sum(map(exact, xs)) - offset.data)
    return block


def spread_block(original: Original, block: Any, given: Any) -> Any:
    """Its mask is a bare array, so the pointers carry a marked one."""
    pointers, mask = original(block, given)
    pointers.origin = block.base.origin
    offsets = getattr(block, "offsets", given)
    xs = parts_of([block.base, block.shape, block.strides, offsets])
    if any(x.marks is not None for x in xs):
        addresses, inside = true_block(original, block, given)
        marked(pointers, xs, undefined_in(*xs), addresses - pointers.data.view(np.int64))
        pointers.inside = marked(TensorHandle(mask, tl.int1), xs, None, inside != mask)
    return pointers, mask


def follow(patches: Patches) -> None:
    for attribute in ("origin", "marks", "inside"):
        patches.set(TensorHandle, attribute, None)
    patches.wrap(language, "rewritten", compiled)
    operations = {name[7:] for name in dir(builder) if name.startswith("create_")}
    for name in operations - set(NOT_BY_LANE.split()):
        wrapper: Original = functools.partial(by_lane, name)
        if name in MOVES.split():
            wrapper = moved
        elif name in WRAPPING:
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
