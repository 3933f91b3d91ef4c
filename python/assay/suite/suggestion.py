"""The call of `assay.check` that would fuzz a comparison's kernel, from the test's source."""

import ast
import inspect
import textwrap
from types import FrameType

import torch

# They change nothing that a check needs.
DRESSINGS = frozenset("float double cpu detach numpy contiguous clone item".split())


def bare(node: ast.expr) -> ast.expr:
    while (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in DRESSINGS
    ):
        node = node.func.value
    return node


def assignments(function: ast.AST, line: int) -> dict[str, ast.expr | None]:
    """What each name was given above that line. None if that is not one expression."""
    found: dict[str, ast.expr | None] = {}
    plain: dict[ast.expr, ast.expr] = {}
    for node in ast.walk(function):
        if isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            plain[target] = value
            if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
                plain.update(zip(target.elts, value.elts, strict=False))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.lineno < line:
            found[node.id] = None if node.id in found else plain.get(node)
    return found


def compared(frame: FrameType) -> list[ast.expr]:
    """The two expressions of the comparison that the frame is making, or none."""
    lines, first = inspect.getsourcelines(frame.f_code)
    function, line = ast.parse(textwrap.dedent("".join(lines))), frame.f_lineno - first + 1
    for node in ast.walk(function):
        if not isinstance(node, ast.Call) or not node.lineno <= line <= (node.end_lineno or 0):
            continue
        if "close" in ast.unparse(node.func).rpartition(".")[2] and len(node.args) > 1:
            known = assignments(function, node.lineno)
            pair = [bare(each) for each in node.args[:2]]
            return [bare(known.get(x.id) or x) if isinstance(x, ast.Name) else x for x in pair]
    return []


def tensors_named(node: ast.expr, frame: FrameType) -> list[str]:
    names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
    names.sort(key=lambda each: (each.lineno, each.col_offset))
    found = (x.id for x in names if isinstance(frame.f_locals.get(x.id), torch.Tensor))
    return list(dict.fromkeys(found))


def function_text(node: ast.expr, parameters: list[str]) -> str:
    is_direct = isinstance(node, ast.Call) and not node.keywords
    if isinstance(node, ast.Call) and is_direct and list(map(ast.unparse, node.args)) == parameters:
        return ast.unparse(node.func)
    return f"lambda {', '.join(parameters)}: {ast.unparse(node)}"


def check_call(frame: FrameType, is_first: bool) -> str:
    """Empty unless each side is one expression of the same tensors, or of equal ones."""
    try:
        pair = compared(frame)
    except (OSError, SyntaxError):
        return ""
    if not pair or not all(isinstance(each, ast.Call | ast.BinOp) for each in pair):
        return ""
    kernel, reference = pair if is_first else pair[::-1]
    names, others = tensors_named(kernel, frame), tensors_named(reference, frame)
    twins = []
    for name in names:
        x = frame.f_locals[name]
        equal = [
            each
            for each in others
            if each not in twins and x.device == (y := frame.f_locals[each]).device
            if x.dtype == y.dtype and torch.equal(x, y)
        ]
        twins += [name] if name in equal else equal[:1]
    if not names or not len(names) == len(twins) == len(others):
        return ""
    has_gradients = any(frame.f_locals[name].requires_grad for name in names)
    modes = "" if has_gradients else ', modes="value"'
    return (
        f"assay.check({function_text(kernel, names)}, {', '.join(names)}, "
        f"reference={function_text(reference, twins)}{modes})"
    )
