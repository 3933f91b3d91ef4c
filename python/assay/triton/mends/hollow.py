"""Makes a call of any size cheap, where only its offsets matter. It mends nothing, and lies here
because the script of a finding needs it too.

A large tensor is zeros in memory that is only reserved, and PyTorch works out nothing with one.
Only the corners of a grid run, and only the ends of a loop.
"""

import itertools
import math
import mmap
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from . import language, launching, leaps, programs
from .patches import Patches

# In elements.
LEAST_LARGE = 1 << 21
MAP_NORESERVE = 0x4000
MOST_TURNS = 64


def is_large(x: Any) -> bool:
    return isinstance(x, torch.Tensor) and x.numel() >= LEAST_LARGE


def zeros_like(shape: Any) -> Any:
    size = max(shape.untyped_storage().nbytes(), shape.element_size())
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_NORESERVE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    storage = torch.frombuffer(memory, dtype=torch.uint8).untyped_storage()
    return torch.empty(0, dtype=shape.dtype).set_(storage, 0, shape.shape, shape.stride())


class Hollowing(TorchDispatchMode):
    def __torch_dispatch__(self, operator: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, given = kwargs or {}, {}
        if operator.is_view:
            return operator(*args, **kwargs)

        def shape_of(x: Any) -> Any:
            shape = torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device="meta")
            given[id(shape)] = x
            return shape

        has_large = any(map(is_large, pytree.tree_leaves((args, kwargs))))
        positional, named = pytree.tree_map_only(torch.Tensor, shape_of, (args, kwargs))
        if any(each.name == "device" for each in operator._schema.arguments):
            named["device"] = torch.device("meta")
        try:
            shapes = operator(*positional, **named)
        except (RuntimeError, NotImplementedError):
            if has_large:
                raise RuntimeError(f"{operator} needs the values of a large tensor") from None
            return operator(*args, **kwargs)
        is_fresh = "empty" in operator.__name__
        if not (has_large or is_fresh or any(map(is_large, pytree.tree_leaves(shapes)))):
            return operator(*args, **kwargs)
        return pytree.tree_map_only(
            torch.Tensor, lambda x: given[id(x)] if id(x) in given else zeros_like(x), shapes
        )


def corners(order: Callable[..., Any], launch: Any, *_: Any) -> Any:
    order(launch)
    ends = [sorted({0, size - 1}) for size in [*launch.grid, 1, 1][:3]]
    return itertools.product(*ends) if math.prod(launch.grid) else []


def ends_of(turns: Callable[..., range], *bounds: int) -> list[int]:
    every, count = turns(*bounds), leaps.TURNS_AT_EACH_END
    return [*every[:count], *every[count:][-count:]]


def goes_on(original: Callable[..., bool], condition: Any) -> bool:
    """A program may wait for one that never runs."""
    current = programs.running().current
    current.turns += 1
    return bool(condition) and current.turns < MOST_TURNS


def floats_in(tree: Any) -> Iterator[Any]:
    return (x for x in pytree.tree_leaves(tree) if torch.is_tensor(x) and x.is_floating_point())


def call(kernel: Any, make: Callable[[], Any], keywords: Mapping[str, Any], backward: bool) -> None:
    """Inside `mended`."""
    with Patches() as patches, Hollowing():
        patches.wrap(launching.Launch, "order", corners)
        patches.wrap(language, "turns", ends_of)
        patches.wrap(language, "goes_on", goes_on)
        leaps.leap(patches)
        made = make()
        if backward and not any(x.requires_grad for x in floats_in(made)):
            for x in floats_in(made):
                x.requires_grad_()
        # A copy is no leaf, and so may be written.
        made = pytree.tree_map_only(
            torch.Tensor, lambda x: x.clone() if x.requires_grad else x, made
        )
        if isinstance(made, Mapping):
            results = kernel(**made, **keywords)
        else:
            results = kernel(*made if isinstance(made, tuple | list) else [made], **keywords)
        if backward and (roots := [y for y in floats_in(results) if y.requires_grad]):
            torch.autograd.backward(roots, [torch.zeros_like(y) for y in roots])
