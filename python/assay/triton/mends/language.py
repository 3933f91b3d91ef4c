"""Gives a kernel's Python the meaning that the compiler gives it."""

import ast
import builtins
import functools
import inspect
import sys
import types
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import triton.language as tl
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime import interpreter
from triton.runtime.interpreter import TensorHandle
from triton.runtime.interpreter import interpreter_semantic as semantic

from . import libdevice, programs
from .floats import decoded
from .patches import Lacking, Patches

# By this name the rewritten code knows this module.
SELF = "_as_compiled"
OWN_MODULES = {f"triton.language.{name}" for name in ("semantic", "core", "math")}
RANGE, STATIC_RANGE = tl.range, tl.static_range
rewritten_functions: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


def scalar(value: Any, dtype: Any) -> Any:
    return tl.tensor(
        TensorHandle(np.array([value], interpreter._get_np_dtype(dtype)), dtype), dtype
    )


def number_in(x: Any) -> Any:
    """Of a branch's condition or a loop's bound. From 2.4 on, NumPy has no int() of an array."""
    if x.handle.data.size > 1:
        raise ValueError("a block cannot be a condition or a bound: use tl.where")
    programs.running().decide_by(x.handle)
    return decoded(x.handle.data, x.dtype.name).item()


def assigned(value: Any) -> Any:
    if type(value) is tl.tensor:
        return value
    return semantic.to_tensor(value.value if isinstance(value, tl.constexpr) else value, False)


def unpacked(values: Any) -> Any:
    return [unpacked(x) if isinstance(x, tuple | tl.tuple) else assigned(x) for x in values]


def joined(is_and: bool, *operands: Callable[[], Any]) -> Any:
    """`and` and `or` work on each lane, and only a constant cuts them short."""
    tensors, value = [], None
    for operand in operands:
        if isinstance(value := operand(), tl.tensor):
            tensors.append(semantic.cast(value, tl.int1))
        elif bool(value) != is_and:
            return value
    join = semantic.logical_and if is_and else semantic.logical_or
    return functools.reduce(join, tensors) if tensors else value


def negated(x: Any) -> Any:
    return semantic.not_(semantic.cast(x, tl.int1)) if isinstance(x, tl.tensor) else not x


def turns(start: int, end: int, step: int) -> Iterable[int]:
    return range(start, end, step)


def counted(start: Any, end: Any = None, step: Any = None, *_: Any, **named: Any) -> Iterator[Any]:
    """A loop's counter is a tensor of its bounds' type, and not an integer of any size."""
    end = named.get("arg2", end)
    given = (0, start) if end is None else (start, end)
    bounds = [semantic.to_tensor(each) for each in (*given, 1 if step is None else step)]
    dtype = functools.reduce(semantic.integer_promote_impl, (each.dtype for each in bounds))
    return (scalar(turn, dtype) for turn in turns(*map(number_in, bounds)))


def loop_of(function: Any) -> Any:
    if function is range or function is RANGE:
        return counted
    return tl.static_range if function is STATIC_RANGE else function


def asserted(condition: Any) -> None:
    """Compiled with no debugging, an `assert` does nothing."""


def goes_on(condition: Any) -> bool:
    if holds := bool(condition):
        programs.running().turn(sys._getframe(1))
    return holds


def extreme(plain: Callable[..., Any], name: str, *xs: Any, **named: Any) -> Any:
    if not any(isinstance(x, tl.tensor) for x in xs):
        return plain(*xs)
    return functools.reduce(functools.partial(getattr(tl, name), **named), xs)


def static_assert(condition: Any, msg: str = "") -> None:
    """The autotuner passes over a configuration that raises this."""
    if not condition:
        raise CompileTimeAssertionFailure(None, None, msg)


def of_the_gpu(name: str, *_: Any) -> None:
    """Launches never overlap here, so one has nothing to wait for."""
    if not name.startswith("gdc_"):
        raise Lacking(f"Triton's interpreter has no {name}")


def callee(function: Any) -> Any:
    """The interpreter knows a function of the language only as an attribute of its module."""
    if function is builtins.max or function is builtins.min:
        return functools.partial(extreme, function, f"{function.__name__}imum")
    if type(function) is not types.FunctionType:
        return function
    module, name = function.__module__ or "", function.__name__
    if module.startswith("triton.language.extra"):
        return functools.partial(libdevice.call if "libdevice" in module else of_the_gpu, name)
    if not tl.core.is_builtin(function):
        return function
    own = getattr(tl, name, function)
    return functools.partial(function, _semantic=semantic) if tl.core.is_builtin(own) else own


def calling(name: str, *arguments: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(SELF, ast.Load()), name, ast.Load())
    return ast.copy_location(ast.Call(function, list(arguments), []), arguments[-1])


class Rewriter(ast.NodeTransformer):
    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        is_tuple = isinstance(node.targets[0], ast.Tuple)
        node.value = calling("unpacked" if is_tuple else "assigned", self.visit(node.value))
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.copy_location(ast.Expr(calling("asserted", self.visit(node.test))), node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        none = ast.arguments([], [], None, [], [], None, [])
        later = [ast.copy_location(ast.Lambda(none, self.visit(x)), x) for x in node.values]
        return calling("joined", ast.Constant(isinstance(node.op, ast.And)), *later)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return calling("negated", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.func = calling("callee", node.func)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.iter, ast.Call):
            node.iter.func = calling("loop_of", node.iter.func)
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        self.generic_visit(node)
        node.test = calling("goes_on", node.test)
        return node


def definition_of(function: Any) -> ast.FunctionDef:
    """With its own line numbers, and without all that is evaluated when it is defined."""
    lines, first = inspect.getsourcelines(function)
    is_indented = lines[0][:1].isspace()
    tree: Any = ast.parse("if True:\n" * is_indented + "".join(lines))
    ast.increment_lineno(tree, first - 1 - is_indented)
    definition: ast.FunctionDef = (tree.body[0] if is_indented else tree).body[0]
    definition.decorator_list, definition.returns, definition.args.defaults = [], None, []
    for parameter in definition.args.args:
        parameter.annotation = None
    return definition


def rewritten(function: Any) -> Any:
    """It keeps the variables of the functions around it, which the interpreter drops."""
    if known := rewritten_functions.get(function):
        return known
    try:
        definition = Rewriter().visit(definition_of(function))
    except OSError:
        raise Lacking(f"the source of {function.__name__} cannot be found") from None
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    cells[SELF] = types.CellType(sys.modules[__name__])
    outer: Any = ast.parse(f"def outer({', '.join(cells)}): pass")
    definition.name, outer.body[0].body = f"{definition.name} ", [definition]
    code = compile(ast.fix_missing_locations(outer), function.__code__.co_filename, "exec")
    for _ in range(2):
        (code,) = (each for each in code.co_consts if isinstance(each, types.CodeType))
    made = rewritten_functions[function] = types.FunctionType(
        code.replace(co_name=function.__name__),
        function.__globals__,
        function.__name__,
        function.__defaults__,
        tuple(cells[name] for name in code.co_freevars),
    )
    return made


@functools.cache
def interpreted_names() -> list[tuple[Any, str, Any]]:
    """The interpreter works these out anew for each call of a function, at great cost."""
    scope = interpreter._patch_lang(types.SimpleNamespace(__globals__={0: tl, 1: tl.core}))
    names = [(owner, name, vars(owner)[name]) for owner, name, _ in scope._changes]
    scope.restore()
    return names


def speak(patches: Patches) -> None:
    """For the time of one launch."""
    for owner, name, value in interpreted_names():
        patches.set(owner, name, value)
    for module in (tl, tl.core):
        patches.set(module, "static_assert", static_assert)
        patches.set(module, "range", counted)
    patches.set(tl.tensor, "__index__", lambda x: int(number_in(x)))
    patches.set(tl.tensor, "__bool__", is_true)
    patches.set(tl.tensor, "T", property(lambda x: tl.trans(x)))


def is_true(x: Any) -> bool:
    """Triton's own code asks this of a block, to tell it from None."""
    if sys._getframe(1).f_globals.get("__name__") in OWN_MODULES:
        return True
    return bool(number_in(x))
