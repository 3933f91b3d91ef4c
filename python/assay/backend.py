"""A back end: functions by operator name, and what they take."""

import dataclasses
import importlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from assay import dims
from assay.library import ARRAY_API, SHIPPED, ArrayLibrary
from assay.runtimes import Feeds, FunctionRuntime, Runtime
from assay.wire import Message

Kernel = Callable[..., Any]
Restrictions = Mapping[str, Mapping[str, Any]]

# These are conventions of PyTorch that a kernel's author has no reason to follow.
KERNEL_RESTRICTION = {"refusals": False, "numbers": False, "mixed_dtypes": False, "min_rank": 1}


def named_options(kernel: Kernel) -> frozenset[str] | None:
    """The keywords that a kernel takes. None means all."""
    try:
        parameters = inspect.signature(kernel).parameters.values()
    except ValueError:
        return frozenset()
    if inspect.isfunction(kernel) and any(each.kind is each.VAR_KEYWORD for each in parameters):
        return None
    return frozenset(each.name for each in parameters if each.kind is not each.POSITIONAL_ONLY)


def is_shipped(kernel: Kernel) -> bool:
    return str(getattr(getattr(kernel, "func", kernel), "__module__", "")).startswith("assay.")


@dataclasses.dataclass(frozen=True)
class Backend:
    """A kernel gets the required arguments by position, and the options that it names by keyword.

    Options that it does not name keep their defaults. `restrictions` has the protocol's keys, by
    operator or under "*".
    """

    operators: Mapping[str, Kernel]
    library: str | ArrayLibrary = "numpy"
    dtypes: Sequence[str] = ("f32",)
    modes: Sequence[str] = ("value",)
    name: str = "python"
    conventions: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    restrictions: Restrictions = dataclasses.field(default_factory=dict)
    # What holds for every operator unless `restrictions` says otherwise.
    baseline: Mapping[str, Any] = dataclasses.field(default_factory=KERNEL_RESTRICTION.copy)
    # The later parts of the protocol that its kernels understand.
    capabilities: Sequence[str] = ()
    # Reports and baselines show it. By default a file's is a hash of its text.
    version: str | None = None
    # Python that makes a program's inputs and runs its steps, given as the protocol has them.
    script: Callable[[Message], str] | None = None
    # Each program runs inside it, and the process is otherwise left as it was.
    context: Callable[[], AbstractContextManager[object]] = nullcontext
    # With the capability "writes": clone, as_strided, and the in-place kernels such as "mul_".
    writers: Mapping[str, Kernel] = dataclasses.field(default_factory=dict)

    # What runs the nodes, if the library is "onnxruntime". With the capability "onnx" it also gets
    # a model's own.
    runtime: Runtime | None = None

    def extend(
        self,
        operators: Mapping[str, Kernel],
        restrictions: Restrictions | None = None,
        **changes: Any,
    ) -> "Backend":
        """A copy with these kernels added or replaced, and with any other field changed."""
        given = restrictions or {}
        merged = {
            op: {**self.restrictions.get(op, {}), **restriction}
            for op, restriction in given.items()
        }
        for op in operators:
            merged[op] = {**KERNEL_RESTRICTION, **given.get("*", {}), **given.get(op, {})}
        # A step that writes, and a model's own node, would pass the new kernels by.
        lost = {"writes", "onnx"} if operators else set()
        if {"conv1d", "conv2d", "conv3d"} & operators.keys():
            lost.add("same_padding")
        changes.setdefault("capabilities", [c for c in self.capabilities if c not in lost])
        return dataclasses.replace(
            self,
            operators={**self.operators, **operators},
            restrictions={**self.restrictions, **merged},
            **changes,
        )

    def without_storage(self) -> "Backend":
        """For a device on which a tensor has no layout, and no memory that another could share."""
        restrictions = {"*": {}, **self.restrictions}
        return dataclasses.replace(
            self,
            restrictions={op: {**each, "strided": False} for op, each in restrictions.items()},
            capabilities=[each for each in self.capabilities if each != "writes"],
        )

    def declaration(self, version: str, fuses: bool) -> Message:
        restrictions = {op: dict(restriction) for op, restriction in self.restrictions.items()}
        restrictions["*"] = {**self.baseline, **restrictions.get("*", {})}
        restrictions["echo"] = {"min_rank": 0}
        for op, kernel in self.operators.items():
            if (names := named_options(kernel)) is not None:
                own = restrictions.setdefault(op, {})
                own["options"] = {**dict.fromkeys(names, "any"), **own.get("options", {})}
                own["other_options"] = False
            if "options" in restrictions.get(op, {}):
                restrictions[op]["options"] = dims.with_lists(op, restrictions[op]["options"])
        return {
            "name": self.name,
            "version": version,
            "operators": [*self.operators, "echo"],
            "dtypes": list(self.dtypes),
            "modes": list(self.modes),
            "conventions": dict(self.conventions),
            "restrictions": restrictions,
            "fuses": fuses,
            "exports": self.script is not None,
            "capabilities": list(self.capabilities),
        }


def shipped(name: str) -> Backend:
    """The back end for "pytorch", "numpy", "jax", "mlx", "onnxruntime" or "array-api:MODULE"."""
    if name.startswith(ARRAY_API):
        # It imports this module.
        from assay.backends.array_api import backend_for

        return backend_for(name)
    if name not in SHIPPED:
        raise ValueError(
            f"unknown back end {name!r}: use {', '.join(SHIPPED)} or {ARRAY_API}MODULE"
        )
    backend: Backend = importlib.import_module(f"assay.backends.{name}").backend
    return backend


def onnx_backend(
    run: Callable[[bytes, Feeds], Sequence[Any]], name: str = "runtime", **changes: Any
) -> Backend:
    """The back end for any runtime that takes ONNX. `run(model, feeds)` gets a serialised model and
    its inputs by name, and gives its outputs in order. `changes` are fields of a Backend."""
    return shipped("onnxruntime").extend({}, name=name, runtime=FunctionRuntime(run), **changes)
