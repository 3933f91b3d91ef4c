"""Mends the operations of the interpreter's builder."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import triton.language as tl
from triton._C.libtriton import interpreter as native
from triton._C.libtriton import ir
from triton.runtime import interpreter
from triton.runtime.interpreter import TensorHandle
from triton.runtime.interpreter import interpreter_builder as builder

from .floats import HELD_AS_BITS, decoded, encoded
from .patches import Lacking, Patches

Original = Callable[..., Any]


def values_of(x: Any) -> Any:
    return decoded(x.data, x.dtype.scalar.name)


def holding(values: Any, dtype: Any, truncates: bool = False) -> Any:
    return TensorHandle(encoded(values, dtype.name, truncates), dtype)


def peek(addresses: Any, dtype: Any) -> Any:
    everywhere = np.ones(addresses.shape, bool)
    return native.load(addresses, everywhere, np.zeros(addresses.shape, dtype), np.dtype(dtype))


def poke(addresses: Any, values: Any) -> None:
    native.store(addresses, values, np.ones(addresses.shape, bool))


def cast(original: Original, x: Any, to: Any) -> Any:
    if to.scalar.name in HELD_AS_BITS:
        return holding(values_of(x), to.scalar)
    if x.dtype.scalar.name in HELD_AS_BITS:
        x = TensorHandle(values_of(x).astype(np.float32), tl.float32)
        return x if to.scalar.is_fp32() else original(x, to)
    return original(x, to)


def convert(x: Any, to: Any, rounding: Any) -> Any:
    return holding(values_of(x), to.scalar, rounding == ir.ROUNDING_MODE.RTZ)


def binary(x: Any, y: Any, operation: Original) -> Any:
    """The interpreter gives a comparison its operands' type, and then spreads it as a number."""
    dtype = x.dtype.scalar
    is_bits = dtype.name in HELD_AS_BITS
    result = operation(values_of(x), values_of(y)) if is_bits else operation(x.data, y.data)
    if result.dtype.kind == "b":
        return TensorHandle(result, tl.int1)
    return TensorHandle(
        encoded(result, dtype.name) if is_bits else result.astype(x.data.dtype, copy=False), dtype
    )


def on_values(operation: Original) -> Original:
    return lambda *xs: holding(operation(*map(values_of, xs)), xs[0].dtype.scalar)


def clamp(x: Any, low: Any, high: Any, nans: Any) -> Any:
    keeps = nans == ir.PROPAGATE_NAN.ALL
    larger, smaller = (np.maximum, np.minimum) if keeps else (np.fmax, np.fmin)
    return on_values(lambda x, low, high: smaller(larger(x, low), high))(x, low, high)


def dot(original: Original, a: Any, b: Any, *rest: Any) -> Any:
    a, b = (
        TensorHandle(values_of(x), tl.float32) if x.dtype.scalar.name in HELD_AS_BITS else x
        for x in (a, b)
    )
    return original(a, b, *rest)


def tree_sum(original: Original, reduction: Any, x: Any) -> Any:
    """A sum of 16-bit floats rounds at each level of its tree."""
    name, axis = x.dtype.name, reduction.axis
    if name not in ("bf16", "fp16"):
        return original(reduction, x)
    data = x.handle.data
    level = data.ravel() if axis is None else np.moveaxis(data, axis, 0)
    while len(level) > 1:
        level = encoded(decoded(level[::2], name) + decoded(level[1::2], name), name)
    shape = np.sum(data, axis, keepdims=reduction.keep_dims).shape
    return reduction.to_tensor(level.reshape(shape)[()], x.dtype)


def update(original: Original, kind: Any, pointers: Any, x: Any, mask: Any, *rest: Any) -> Any:
    """Lanes may share an address, so each adds in turn."""
    if kind != ir.ATOMIC_OP.FADD or not x.dtype.scalar.is_bf16():
        return original(kind, pointers, x, mask, *rest)
    live = np.flatnonzero(mask.data)
    addresses, terms = pointers.data.ravel(), values_of(x).ravel()
    old = np.zeros(addresses.size, np.uint16)
    while live.size:
        firsts = np.unique(addresses[live], return_index=True)[1]
        lanes, live = live[firsts], np.delete(live, firsts)
        old[lanes] = peek(addresses[lanes], np.uint16)
        poke(addresses[lanes], encoded(decoded(old[lanes], "bf16") + terms[lanes], "bf16"))
    return TensorHandle(old.reshape(x.data.shape), tl.bfloat16)


def padded(spread: Any, padding: Any) -> Any:
    pointers, mask = spread
    dtype, other = pointers.get_element_ty(), None
    if padding == ir.PADDING_OPTION.PAD_NAN:
        other = holding(np.full(mask.shape, np.nan, np.float32), dtype)
    elif padding is not None:
        other = TensorHandle(np.zeros(mask.shape, interpreter._get_np_dtype(dtype)), dtype)
    return builder.create_masked_load(
        pointers, TensorHandle(mask, tl.int1), other, None, None, False
    )


def load_block(block: Any, checked: Any, padding: Any, *_: Any) -> Any:
    return padded(block.materialize_pointers(checked), padding)


def load_described(descriptor: Any, offsets: Any, *_: Any) -> Any:
    return padded(descriptor.materialize_pointers(offsets), descriptor.padding)


def update_described(kind: Any, descriptor: Any, x: Any, offsets: Any) -> None:
    dtype, name = x.dtype.scalar, kind.name
    if dtype.is_floating() and name != "ADD":
        raise Lacking(f"Triton's interpreter has no atomic_{name.lower()} of described floats")
    is_unsigned = dtype.is_int_unsigned() and name in ("MIN", "MAX")
    operation = getattr(ir.ATOMIC_OP, "F" * dtype.is_floating() + "U" * is_unsigned + name)
    pointers, mask = descriptor.materialize_pointers(offsets)
    order = ir.MEM_SEMANTIC.RELAXED, ir.MEM_SYNC_SCOPE.GPU
    builder.create_atomic_rmw(operation, pointers, x, TensorHandle(mask, tl.int1), *order)


def lacking(what: str) -> Original:
    def refuse(*_: Any) -> None:
        raise Lacking(f"Triton's interpreter has no {what}")

    return refuse


def constant(dtype: Any) -> Original:
    return lambda value: holding(np.array([value], np.float64), dtype)


def mend(patches: Patches) -> None:
    replacements = {
        "create_fp_to_fp": convert,
        "binary_op": binary,
        "create_fma": on_values(lambda x, y, z: x.astype(np.float64) * y + z),
        # Unless it is told otherwise, a GPU takes the operand that is a number.
        "create_maxnumf": lambda x, y: binary(x, y, np.fmax),
        "create_minnumf": lambda x, y: binary(x, y, np.fmin),
        "create_clampf": clamp,
        "create_tensor_pointer_load": load_block,
        "create_descriptor_load": load_described,
        "create_descriptor_reduce": update_described,
        "create_library_call": lambda function, *xs: function(*xs),
        "create_inline_asm": lacking("inline assembly"),
        "create_extern_elementwise": lacking("external functions"),
        "create_dot_scaled": lacking("dot_scaled"),
        "new_block": lacking("map_elementwise"),
        # Its test for overflow takes most of the time of integer arithmetic, and is thrown away.
        "options": dataclasses.replace(builder.options, sanitize_overflow=builder.options.debug),
    }
    for name, replacement in replacements.items():
        patches.set(builder, name, replacement)
    for name in HELD_AS_BITS:
        patches.set(builder, f"get_{name}", constant(tl.dtype(name)))
    patches.wrap(builder, "cast_impl", cast)
    patches.wrap(builder, "create_dot", dot)
    patches.wrap(builder, "create_atomic_rmw", update)
    patches.wrap(interpreter.ReduceOps, "sum", tree_sum)
