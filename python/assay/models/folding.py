"""Steps that only move known elements are done beforehand. They are exact, and what is left of a
program can then be cut into tiles."""

from collections.abc import Callable
from typing import Any

import numpy as np

from assay.models.terms import Term, known, rewritten


def padded(x: Any, widths: Any, value: Any = 0) -> Any:
    pairs = np.reshape([*widths, *[0] * (2 * x.ndim - len(widths))], (-1, 2))[::-1].astype(int)
    y = np.pad(x, np.maximum(pairs, 0), constant_values=value) if x.ndim else x
    cuts = zip(np.maximum(-pairs, 0), y.shape, strict=True)
    return y[tuple(slice(before, size - after) for (before, after), size in cuts)]


def gathered(x: Any, dim: int, index: Any) -> Any:
    places = list(np.indices(index.shape, sparse=True))
    places[dim] = index
    return x[tuple(places)]


MOVES: dict[str, Callable[..., Any]] = {
    "reshape": np.reshape,
    "permute": np.transpose,
    "transpose": np.swapaxes,
    "unsqueeze": np.expand_dims,
    "expand": np.broadcast_to,
    "repeat": np.tile,
    "flip": np.flip,
    "cat": np.concatenate,
    "stack": np.stack,
    "pad": padded,
    "gather": gathered,
    "select": lambda x, dim, index: np.take(x, index, dim),
    "index_select": lambda x, dim, index: np.take(x, index, dim),
    "narrow": lambda x, dim, start, length: np.take(x, np.arange(start, start + length), dim),
}


def fold(_: Term, term: Term) -> Term:
    if term.op in MOVES and not any(each.op for each in term.operands()):
        bare = term.mapped(lambda each: each.value)
        return known(MOVES[term.op](*bare.arguments, **bare.options))
    x = term.arguments[0] if term.arguments else None
    if term.op == "to" and x and not x.op and x.value.dtype == term.arguments[1]:
        return known(x.value)
    if term.op in ("conv1d", "conv2d", "conv3d") and x and not x.op:
        widths = np.broadcast_to(term.options["padding"], x.value.ndim - 2)[::-1].repeat(2)
        arguments = [known(padded(x.value, widths)), *term.arguments[1:]]
        return Term(term.op, arguments, {**term.options, "padding": 0})
    return term


def folded(term: Term) -> Term:
    return rewritten(term, fold)
