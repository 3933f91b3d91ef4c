"""assay's operators are PyTorch's, so most need no more than their name."""

import json
from importlib import resources
from operator import attrgetter
from typing import Any

import torch
from torch.nn import functional

from assay.backend import Backend, Kernel
from assay.libraries.pytorch import Adapter
from assay.library import Array

# By operator, as `assay ops --json` gives them. scripts/write-spellings keeps the file up to date.
SPELLINGS = json.loads(resources.files(__package__).joinpath("pytorch.json").read_text())


def without_nones(function: Kernel) -> Kernel:
    """An option that is None is left out, since it would choose another overload."""

    def kernel(*arguments: Any, **given: Any) -> Any:
        options = {name: value for name, value in given.items() if value is not None}
        if "keepdim" not in options or "dim" in options or len(arguments) > 1:
            return function(*arguments, **options)
        # The overloads that take no dim take no keepdim.
        keepdim = options.pop("keepdim")
        whole = function(*arguments, **options)
        return whole.reshape([1] * arguments[0].dim()) if keepdim else whole

    return kernel


def named(name: str) -> Kernel | None:
    """The function, if this version of PyTorch has it."""
    try:
        function: Kernel = attrgetter(name.removeprefix("torch."))(torch)
    except AttributeError:
        return None
    return function


def index_of(index: tuple[Any, ...]) -> tuple[Any, ...]:
    """An empty list would become a tensor of floats."""

    def listed(item: tuple[Any, ...]) -> Array:
        tensor = torch.tensor(item)
        return tensor.long() if tensor.numel() == 0 else tensor

    return tuple(listed(item) if isinstance(item, tuple) else item for item in index)


def assign(x: Array, index: tuple[Any, ...], value: Any) -> Array:
    copy = x.clone()
    copy[index_of(index)] = value
    return copy


def assign_(x: Array, index: tuple[Any, ...], value: Any) -> Array:
    x[index_of(index)] = value
    return x


def method(name: str) -> Kernel:
    return lambda x, *arguments, **options: getattr(x, name)(*arguments, **options)


def in_place(op: str) -> Kernel | None:
    name = op + "_"
    return method(name) if hasattr(torch.Tensor, name) else getattr(torch.ops.aten, name, None)


def rounding(function: Kernel) -> Kernel:
    """Integers take the overload without decimals alone."""
    return lambda x, decimals, **out: (
        function(x, decimals=decimals, **out) if decimals else function(x, **out)
    )


def adaptive_pool(function: Kernel) -> Kernel:
    """One size for every axis must be a bare number."""
    return lambda x, sizes: function(x, sizes[0] if len(sizes) == 1 else sizes)


def arange(start: Any, end: Any, step: Any, dtype: Any, **out: Array) -> Array:
    return torch.arange(*((0, start) if end is None else (start, end)), step, dtype=dtype, **out)


operators: dict[str, Kernel] = {
    **{
        op: without_nones(function)
        for op, spelling in SPELLINGS.items()
        if (function := named(spelling["function"]))
    },
    "round": rounding(torch.round),
    "batch_norm": lambda x, **options: functional.batch_norm(x, **options),
    "solve_triangular": lambda a, b, upper, **options: torch.linalg.solve_triangular(
        a, b, upper=upper, **options
    ),
    "subscript": lambda x, index: x[index_of(index)],
    "assign": assign,
    "arange": arange,
    **{op: adaptive_pool(getattr(functional, op)) for op in SPELLINGS if "adaptive" in op},
}
if "scaled_mm" in operators:
    operators["scaled_mm"] = lambda a, b, *scales, out_dtype, **out: torch._scaled_mm(
        a, b, *(scale.contiguous() for scale in scales), out_dtype=out_dtype, **out
    )

writers: dict[str, Kernel] = {
    **{
        op + "_": without_nones(function)
        for op in (*SPELLINGS, "copy", "fill")
        if (function := in_place(op))
    },
    "round_": rounding(method("round_")),
    "assign_": assign_,
    "clone": torch.clone,
    "as_strided": without_nones(torch.as_strided),
}

backend = Backend(
    operators,
    library="pytorch",
    dtypes=list(Adapter.dtypes),
    modes=["value", "vjp", "jvp", "vjp.vjp", "vjp.jvp", *["jvp.jvp"] * hasattr(torch, "func")],
    name="pytorch",
    restrictions={
        op: {"numbers": False} for op, each in SPELLINGS.items() if not each["takes_numbers"]
    },
    baseline={},
    capabilities=["same_padding", "writes"],
    writers=writers,
)
