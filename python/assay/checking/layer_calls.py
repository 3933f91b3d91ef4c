"""Keeps what each submodule of a PyTorch model takes and gives in one run."""

import copy
import functools
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from assay import trees
from assay.checking.tape import is_plain
from assay.libraries.pytorch import NAMES

# A module that has this is called through it. A hook could not stand in for the call, and would
# switch off PyTorch's fast paths.
CALL = "_compiled_call_impl"


class Compiler(NamedTuple):
    backend: Any
    dynamic: bool | None


class Layer(NamedTuple):
    module: nn.Module
    # That of the compiled module that it lies in.
    compiler: Compiler | None


class Autocast(NamedTuple):
    device: str
    dtype: torch.dtype


def compiler_of(module: nn.Module) -> Compiler | None:
    """By torch.compile of the module or of its `forward`, or by its own `compile`."""
    for function in (vars(module).get(CALL), vars(module).get("forward")):
        if hasattr(function, "_torchdynamo_orig_callable") and inspect.isfunction(function):
            context = inspect.getclosurevars(function).nonlocals.get("self")
            frames = sys.modules["torch._dynamo"].eval_frame
            innermost = getattr(frames, "innermost_backend", frames.innermost_fn)
            if getattr(context, "callback", None):
                return Compiler(innermost(context.callback), context._dynamic)  # type: ignore[union-attr]
    return None


def layers_of(model: nn.Module, enters_compiled: bool) -> dict[str, Layer]:
    """By qualified name. The model's own is empty."""
    found: dict[int, tuple[str, Layer]] = {}

    def visit(module: nn.Module, name: str, compiler: Compiler | None) -> None:
        found[id(module)] = name, Layer(module, compiler)
        own = compiler_of(module)
        inner = dict(module.named_children()).get("_orig_mod", module)
        for key, child in inner.named_children() if enters_compiled or not own else ():
            if id(child) not in found:
                visit(child, f"{name}.{key}".removeprefix("."), own or compiler)

    visit(model, "", None)
    return dict(found.values())


@contextmanager
def intercepted(modules: Mapping[str, nn.Module], handle: Callable[..., Any]) -> Iterator[None]:
    """A call of one goes to `handle(name, run, args, kwargs)`."""

    def call(name: str, run: Any, /, *args: Any, **kwargs: Any) -> Any:
        if torch.compiler.is_compiling():
            return run(*args, **kwargs)
        return handle(name, run, args, kwargs)

    before = {name: vars(module).get(CALL) for name, module in modules.items()}
    try:
        for name, module in modules.items():
            vars(module)[CALL] = functools.partial(call, name, before[name] or module._call_impl)
        yield
    finally:
        for name, module in modules.items():
            del vars(module)[CALL]
            if before[name]:
                vars(module)[CALL] = before[name]


class SharingTensors(TorchFunctionMode):
    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is Tensor.__deepcopy__:
            return args[0].detach()
        return function(*args, **(kwargs or {}))


def copied(value: Any) -> Any:
    """A call may change an object, as it does a cache of keys and values."""
    if callable(value) or not hasattr(value, "__dict__"):
        return value
    with SharingTensors():
        return copy.deepcopy(value)


def is_leaf(value: object) -> bool:
    return isinstance(value, Seen) or trees.parts_of(value) is None


class Seen:
    """A tensor as it was, and the gradient that came back to it."""

    def __init__(self, x: Tensor, is_copied: bool) -> None:
        self.value = x.detach().clone() if is_copied else x.detach()
        self.strides = () if x.is_contiguous() else x.stride()
        self.requires_grad = x.requires_grad
        self.cotangent: Tensor | None = None

    def keep_cotangent(self, cotangent: Tensor | None) -> None:
        self.cotangent = None if cotangent is None else cotangent.detach().clone()


def tensors_of(tree: Any) -> dict[trees.Keys, Seen]:
    return {keys: leaf for keys, leaf in trees.leaves(tree, is_leaf) if isinstance(leaf, Seen)}


@dataclass(eq=False)
class LayerCall:
    name: str
    # How many calls of that layer began before it.
    number: int
    parent: "LayerCall | None"
    # The positional and the named ones, and the result, with a Seen for each tensor. Both are None
    # if they cannot be kept.
    arguments: Any
    result: Any = None
    # As it was when the call began, and as it was in any call inside it.
    autocast: Autocast | None = None
    inner_autocast: Autocast | None = None


@dataclass
class Run:
    """One run of a model. The kernel's keeps values and cotangents, and the reference's forms."""

    layers: dict[str, Layer]
    device: str
    keeps_values: bool
    # In the order in which they ended.
    calls: list[LayerCall] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    # The innermost call that has not ended.
    current: LayerCall | None = None
    # By a tensor's identity and version. The tensor is held, so that its identity stays its own.
    seen: dict[tuple[int, int], tuple[Tensor, Seen]] = field(default_factory=dict)
    hooks: list[Any] = field(default_factory=list)

    def kept(self, x: Any) -> Any:
        if not isinstance(x, Tensor):
            return copied(x)
        if not is_plain(x) or x.dtype not in NAMES:
            raise TypeError("an unusual tensor")
        key = id(x), 0 if x.is_inference() else x._version
        if key not in self.seen:
            self.seen[key] = x, Seen(x, self.keeps_values)
            if self.keeps_values and x.requires_grad:
                self.hooks.append(x.register_hook(self.seen[key][1].keep_cotangent))
        return self.seen[key][1]

    def snapshot(self, tree: Any) -> Any:
        try:
            return trees.mapped(tree, is_leaf, self.kept)
        except (TypeError, RuntimeError, copy.Error):
            return None

    def handle(self, name: str, run: Any, args: Any, kwargs: Any) -> Any:
        call = LayerCall(name, self.counts[name], self.current, self.snapshot((args, kwargs)))
        if torch.is_autocast_enabled(self.device):
            call.autocast = Autocast(self.device, torch.get_autocast_dtype(self.device))
        self.counts[name] += 1
        self.current = call
        result = run(*args, **kwargs)
        self.current, call.result = call.parent, self.snapshot(result)
        if call.parent is not None:
            call.parent.inner_autocast = (
                call.parent.inner_autocast or call.inner_autocast or call.autocast
            )
        self.calls.append(call)
        return result

    def watching(self) -> Any:
        return intercepted({name: each.module for name, each in self.layers.items()}, self.handle)

    def close(self) -> None:
        for hook in self.hooks:
            hook.remove()
        self.seen, self.hooks = {}, []
