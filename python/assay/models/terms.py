"""A program as a graph of terms, and its text in the case notation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from assay.dtypes import DTYPES
from assay.wire import CARRIERS

DTYPE_NAMES = {DTYPES[name].spelling: name for name in CARRIERS if not name.startswith("f8")}


class Lacking(Exception):  # noqa: N818
    """Says what of a node assay has no operator for."""


def only_if(holds: Any, otherwise: str) -> None:
    if not holds:
        raise Lacking(otherwise)


def dtype_name(dtype: Any) -> str:
    only_if(np.dtype(dtype).name in DTYPE_NAMES, f"tensors of {np.dtype(dtype)}")
    return DTYPE_NAMES[np.dtype(dtype).name]


def is_float(x: Any) -> bool:
    return isinstance(x, np.ndarray) and "float" in x.dtype.name


def is_integer(x: Any) -> bool:
    return isinstance(x, np.ndarray) and "int" in x.dtype.name


def carried(x: Any) -> Any:
    """In a dtype that programs have: i64 for the other integers, and f32 for the other floats."""
    only_if(isinstance(x, np.ndarray), "a sequence, a map or an optional")
    if x.dtype.name not in DTYPE_NAMES and (is_integer(x) or is_float(x)):
        return x.astype(np.int64 if is_integer(x) else np.float32)
    dtype_name(x.dtype)
    return x


@dataclass(eq=False)
class Term:
    """A known tensor, or a step. The `op` "result" takes one of a step's several results, and
    "coded" says that whole numbers are stored in an integer dtype."""

    op: str = ""
    arguments: Sequence[Any] = ()
    options: dict[str, Any] = field(default_factory=dict)
    value: Any = None
    count: int = 1

    def operands(self) -> list["Term"]:
        return list(terms_in([*self.arguments, *self.options.values()]))

    def mapped(self, change: Callable[["Term"], Any]) -> "Term":
        def of(x: Any) -> Any:
            if isinstance(x, list):
                return list(map(of, x))
            return change(x) if isinstance(x, Term) else x

        options = {key: of(x) for key, x in self.options.items()}
        return Term(self.op, list(map(of, self.arguments)), options, self.value, self.count)


def known(value: Any, dtype: Any = None) -> Term:
    return Term(value=np.asarray(value, dtype))


def step(op: str, *arguments: Any, **options: Any) -> Term:
    return Term(op, arguments, options)


def steps(count: int, op: str, *arguments: Any, **options: Any) -> list[Term]:
    whole = Term(op, arguments, options, count=count)
    return [step("result", whole, place) for place in range(count)]


def cast(x: Any, dtype: Any) -> Term:
    return step("to", x, np.dtype(dtype))


def coded(x: Term, dtype: Any) -> Term:
    return step("coded", x, np.dtype(dtype))


def reshaped(x: Any, shape: Sequence[int]) -> Term:
    return step("reshape", x, [int(size) for size in shape])


def terms_in(argument: Any) -> Iterator[Term]:
    if isinstance(argument, Term):
        yield argument
    if isinstance(argument, list):
        for each in argument:
            yield from terms_in(each)


def in_order(ends: Sequence[Term]) -> list[Term]:
    """Each after its operands. A recurrence is too deep for recursion."""
    done: dict[Term, None] = {}
    stack = [(term, False) for term in reversed(ends)]
    while stack:
        term, is_ready = stack.pop()
        if is_ready:
            done[term] = None
        elif term not in done:
            stack += [(term, True), *((each, False) for each in reversed(term.operands()))]
    return list(done)


def rewritten(end: Term, change: Callable[[Term, Term], Term]) -> Term:
    """`change` gets each term, and a copy of it whose operands are already rewritten."""
    new: dict[Term, Term] = {}
    for term in in_order([end]):
        new[term] = change(term, term.mapped(new.__getitem__))
    return new[end]


def text_of(argument: Any, names: dict[Term, str]) -> str:
    if isinstance(argument, Term):
        return names[argument]
    if isinstance(argument, np.dtype):
        return dtype_name(argument)
    if isinstance(argument, np.ndarray | np.generic):
        return text_of(argument.tolist(), names)
    if isinstance(argument, list | tuple | range):
        return f"[{', '.join(text_of(each, names) for each in argument)}]"
    return f'"{argument}"' if isinstance(argument, str) else repr(argument)


def case_of(ends: Sequence[Term], save: Callable[[Any], str]) -> str:
    """`save` writes a tensor to a file, and gives its name."""
    names: dict[Term, str] = {}
    inputs, lines = [], []
    for number, term in enumerate(in_order(ends)):
        names[term] = name = f"t{number}"
        if not term.op:
            kind = f"{dtype_name(term.value.dtype)}{list(term.value.shape)}"
            inputs.append(f'{name}: {kind} = load("{save(term.value)}")')
        elif term.op == "result":
            names[term] = f"{names[term.arguments[0]]}_{term.arguments[1]}"
        else:
            results = [name] if term.count == 1 else [f"{name}_{i}" for i in range(term.count)]
            words = [text_of(each, names) for each in term.arguments]
            words += [f"{key}={text_of(each, names)}" for key, each in term.options.items()]
            op = "to" if term.op == "coded" else term.op
            lines.append(f"{', '.join(results)} = {op}({', '.join(words)})")
    shown = [names[end] if end.count == 1 else f"{names[end]}_0" for end in ends]
    return "\n".join([*inputs, *lines, f"return {', '.join(shown)}"])
