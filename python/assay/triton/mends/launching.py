"""Launches a kernel with the arguments and the grid that the compiled one would get."""

import functools
import inspect
import itertools
import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter, jit
from triton.runtime.interpreter import InterpretedFunction
from triton.runtime.interpreter import interpreter_builder as builder

from . import language, programs
from .arithmetic import holding, peek
from .patches import Patches
from .programs import Index, Programs


@functools.lru_cache(256)
def parameters_of(function: Any) -> tuple[inspect.Signature, dict[str, Any]]:
    signature = inspect.signature(function)
    return signature, {
        name: jit.KernelParam(place, each, False, False)
        for place, (name, each) in enumerate(signature.parameters.items())
    }


def passed(value: Any, annotation: str = "") -> Any:
    """The interpreter leaves a float as Python's, and takes an integer from 2^31 up as unsigned."""
    if isinstance(value, tuple):
        return interpreter._tuple_create(value, map(passed, value))
    if not isinstance(value, int | float):
        return interpreter._implicit_cvt(value)
    dtype = tl.str_to_ty(annotation or jit.mangle_type(value), None)
    if dtype.is_floating():
        return tl.tensor(holding(np.array([value], float), dtype), dtype)
    return language.scalar(np.array(value).astype(interpreter._get_np_dtype(dtype)), dtype)


class Launch:
    def __init__(self, function: Any, given: dict[str, Any], grid: Iterable[Any]) -> None:
        self.function, self.given = function, given
        self.grid = [int(size) for size in grid]
        if not 1 <= len(self.grid) <= 3:
            raise ValueError(f"a grid has one to three axes, and this one is {self.grid}")
        _, parameters = parameters_of(function)
        self.arguments = {
            name: value
            if parameters[name].is_constexpr
            else passed(value, parameters[name].annotation_type)
            for name, value in given.items()
        }
        self.body = functools.partial(language.rewritten(function), **self.arguments)

    def order(self, is_reversed: bool = False) -> Iterable[Index]:
        x, y, z = [*self.grid, 1, 1][:3]
        builder.set_grid_dim(x, y, z)
        step = -1 if is_reversed else 1
        return itertools.product(range(x)[::step], range(y)[::step], range(z)[::step])

    def run(self) -> None:
        Programs(self.body, self.order()).run()


def is_on_a_device(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(is_on_a_device, value))
    tensor = value if hasattr(value, "device") else getattr(value, "base", None)
    return bool(getattr(getattr(tensor, "device", None), "type", "cpu") != "cpu")


def launch(
    kind: Callable[..., Launch],
    kernel: Any,
    /,
    *positional: Any,
    grid: Any,
    warmup: bool,
    **named: Any,
) -> None:
    if warmup:
        return
    signature, parameters = parameters_of(kernel.fn)
    bound = signature.bind(*positional, **{key: named[key] for key in named if key in parameters})
    bound.apply_defaults()
    given = on_host = dict(bound.arguments)
    for hook in kernel.pre_run_hooks:
        hook(*positional, **named)
    copier = None
    if any(map(is_on_a_device, given.values())):
        copier = interpreter.GridExecutor(kernel.fn, kernel.arg_names, grid)
        _, on_host = copier._init_args_hst((), given)
    sizes = grid(dict(given)) if callable(grid) else grid
    with Patches() as patches, np.errstate(all="ignore"):
        language.speak(patches)
        kind(kernel.fn, on_host, sizes).run()
    if copier is not None:
        copier._restore_args_dev((), (), given, on_host)


def atomic(place: int, original: Callable[..., Any], *operands: Any) -> Any:
    """One that changes nothing may be a program's way to wait. `place` is that of the pointers."""
    old = original(*operands)
    live = operands[3].data.astype(bool) if place else ...
    now = peek(operands[place].data[live], old.data.dtype)
    if now.tobytes() == old.data[live].tobytes():
        programs.running().current.has_polled = True
    else:
        programs.running().writes += 1
    return old


def load(original: Callable[..., Any], *operands: Any) -> Any:
    *_, is_volatile = operands
    programs.running().current.has_polled |= bool(is_volatile)
    return original(*operands)


def combine(original: Callable[..., Any], reduction: Any, xs: Any) -> Any:
    """A reduction calls its function as that was written, and not as it is compiled."""
    reduction.combine_fn = types.SimpleNamespace(fn=language.rewritten(reduction.combine_fn.fn))
    return original(reduction, xs)


def store(original: Callable[..., Any], *operands: Any) -> Any:
    programs.running().writes += 1
    return original(*operands)


def mend(patches: Patches, kind: Callable[..., Launch]) -> None:
    def call(function: Any, /, *xs: Any, **named: Any) -> Any:
        if not programs.launches:
            raise RuntimeError(f"{function.fn.__name__} is called outside a kernel, with no grid")
        return language.rewritten(function.fn)(*xs, **named)

    patches.set(InterpretedFunction, "run", lambda *xs, **named: launch(kind, *xs, **named))
    patches.set(InterpretedFunction, "__call__", call)
    # Triton's own functions are such, if the interpreter was switched on after its import.
    patches.set(jit.JITFunction, "__call__", call)
    patches.set(
        jit.JITFunction, "__get__", lambda f, x, _: f if x is None else types.MethodType(f, x)
    )
    patches.wrap(interpreter.ReduceOps, "generic_reduce", combine)
    patches.wrap(interpreter.ScanOps, "generic_scan", combine)
    patches.wrap(builder, "create_atomic_rmw", functools.partial(atomic, 1))
    patches.wrap(builder, "create_atomic_cas", functools.partial(atomic, 0))
    patches.wrap(builder, "create_masked_load", load)
    patches.wrap(builder, "create_masked_store", store)
