"""Makers of inputs, from what `assay check --input` and `--size` say."""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from assay.dtypes import DTYPES, bits_of, dtype_named
from assay.kernels.layouts import dense
from assay.kernels.trial import Sizes
from assay.kernels.weights import arrays_in
from assay.library import Library
from assay.loading import BadInput
from assay.subjects import parameter_names
from assay.wire import Tensor

# For a symbol that no --size names. Kernels go wrong past 2^15 rows and 2^16 elements.
USUAL_SIZES = range(1, 70_001)
MOST_ELEMENTS = 1 << 30
TYPE = re.compile(r"([\w.]+)\s*\[([^\]]*)\](?:\s*in\s+(.+?)\.\.(.+))?")
SIGNS: dict[type, Callable[..., int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.USub: operator.neg,
}
Source = Callable[[Sizes], Tensor]


def parse_sizes(texts: Sequence[str]) -> dict[str, Sequence[int]]:
    """Each is such as "n=1..2048" or "d=64,100,4096"."""
    sizes: dict[str, Sequence[int]] = {}
    for text in texts:
        name, _, allowed = (part.strip() for part in text.partition("="))
        try:
            ends = [
                [int(end) for end in part.split("..")] for part in allowed.strip(" ,[]").split(",")
            ]
        except ValueError:
            ends = []
        if (
            not name.isidentifier()
            or not ends
            or any(len(each) > 2 or each[0] > each[-1] for each in ends)
        ):
            raise BadInput(f"--size {text}: write n=1..2048 or d=64,100,4096")
        if name in sizes:
            raise BadInput(f"--size: {name} is given twice")
        if max(abs(end) for each in ends for end in each) > MOST_ELEMENTS:
            raise BadInput(f"--size {text}: the limit is {MOST_ELEMENTS}")
        ranges = [range(each[0], each[-1] + 1) for each in ends]
        sizes[name] = ranges[0] if len(ranges) == 1 else [size for each in ranges for size in each]
    return sizes


def value_of(node: ast.expr, sizes: Sizes) -> int:
    if isinstance(node, ast.Name):
        return sizes[node.id]
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return node.value
    if isinstance(node, ast.UnaryOp) and type(node.op) in SIGNS:
        return SIGNS[type(node.op)](value_of(node.operand, sizes))
    if isinstance(node, ast.BinOp) and type(node.op) in SIGNS:
        return SIGNS[type(node.op)](value_of(node.left, sizes), value_of(node.right, sizes))
    raise ValueError(
        f"a size is made of integers, names, +, -, * and //, and not {ast.unparse(node)}"
    )


def drawn(text: str, symbols: list[str]) -> Source:
    """Floats are normal, and integers 0 or 1, unless `in LOW..HIGH` gives both ends."""
    match = TYPE.fullmatch(text.strip())
    if match is None:
        raise ValueError("write a file, or a type such as f32[n,2*d] or 'i64[n] in 0..d-1'")
    dtype = dtype_named(match[1])
    axes, ends = (
        [ast.parse(each.strip(), mode="eval").body for each in group if each and each.strip()]
        for group in (match[2].split(","), match.groups()[2:])
    )
    own = [node.id for each in axes + ends for node in ast.walk(each) if isinstance(node, ast.Name)]
    symbols += own
    for each in axes + ends:
        value_of(each, dict.fromkeys(own, 1))

    def source(sizes: Sizes) -> Tensor:
        shape = [value_of(each, sizes) for each in axes] + [2] * DTYPES[dtype].is_complex
        if np.prod(shape, dtype=float) > MOST_ELEMENTS:
            raise BadInput(f"--input: {text} is over the limit of {MOST_ELEMENTS} elements")
        low, high = [value_of(each, sizes) for each in ends] or (0, 1)
        if DTYPES[dtype].format is None:
            return dense(dtype, bits_of(np.random.randint(low, high + 1, shape), dtype))
        values = np.random.uniform(low, high, shape) if ends else np.random.standard_normal(shape)
        return dense(dtype, bits_of(np.asarray(values), dtype))

    return source


def sources_in(description: str, symbols: list[str]) -> dict[str, Source]:
    """NAME=TYPE, NAME=FILE, or a FILE whose arrays have names."""
    match = re.match(r"\s*(\w+)\s*[=:](.*)", description, re.DOTALL)
    name, text = (match[1], match[2].strip()) if match else ("", description)
    if Path(text).suffix.lower() not in (".npy", ".npz", ".safetensors", ".pt", ".pth"):
        if not name:
            raise ValueError(
                "write NAME=f32[n,4], NAME=FILE.npy, or a .npz, .safetensors or .pt file"
            )
        return {name: drawn(text, symbols)}
    arrays = arrays_in(Path(text))
    if name and name not in arrays and len(arrays) != 1:
        raise ValueError(f"it holds {', '.join(arrays)}, and no {name}")
    if name:
        arrays = {name: arrays.get(name) or next(iter(arrays.values()))}
    return {key: (lambda _, tensor=tensor: tensor.copy()) for key, tensor in arrays.items()}  # type: ignore[misc]


def described_maker(
    descriptions: Sequence[str], library: Library, function: Any, sizes: dict[str, Sequence[int]]
) -> Callable[..., Any]:
    """Adds the symbols to `sizes`. Arrays go by name if the function has these very parameters, and
    else in their order."""
    symbols: list[str] = []
    sources: dict[str, Source] = {}
    for description in descriptions:
        try:
            found = sources_in(description, symbols)
        except (ValueError, SyntaxError, OSError, ZeroDivisionError) as error:
            raise BadInput(f"--input {description}: {error}") from None
        if twice := sources.keys() & found.keys():
            raise BadInput(f"--input: {min(twice)} is given twice")
        sources |= found
    if unused := sizes.keys() - symbols:
        raise BadInput(f"--size: no --input has the size {min(unused)}")
    sizes |= {symbol: USUAL_SIZES for symbol in symbols if symbol not in sizes}
    wanted = parameter_names(function, len(sources))
    order = wanted if sorted(wanted) == sorted(sources) else list(sources)

    def maker(**drawn_sizes: int) -> list[Any]:
        tensors = [sources[name](drawn_sizes) for name in order]
        with library.keeping([{"dtype": each.dtype} for each in tensors]):
            return [library.decode(each) for each in tensors]

    return maker


def on_device(maker: Callable[..., Any], device: str) -> Callable[..., Any]:
    from torch import Tensor as TorchTensor

    from assay import trees

    def is_array(value: object) -> bool:
        return isinstance(value, TorchTensor)

    def moved(**sizes: Mapping[str, int]) -> Any:
        made = maker(**sizes)
        arrays = (
            x.detach().to(device).requires_grad_(x.requires_grad)
            for _, x in trees.leaves(made, "", is_array)
        )
        return trees.rebuilt(made, arrays, is_array)

    moved.__wrapped__ = maker  # type: ignore[attr-defined]
    return moved
