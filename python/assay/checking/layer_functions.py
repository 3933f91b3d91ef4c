"""One layer's call, as a kernel and a reference of their own.

Both take the tensors that the kernel's layer got. A **cut** call runs only the layer's own code:
its children's outputs are further arguments, and what it hands to them are further results."""

import dataclasses
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor

from assay import trees
from assay.checking.layer_calls import (
    Autocast,
    Layer,
    LayerCall,
    Seen,
    compiler_of,
    copied,
    intercepted,
    is_leaf,
    tensors_of,
)
from assay.checking.layer_pairs import Matches, Pair
from assay.checking.state import Entry, State, entries_of
from assay.library import Array
from assay.pickling import pickled_text

Given = dict[trees.Keys, Any]


def rebuilt(tree: Any, given: Given) -> Any:
    """What is not given is a copy of what was there."""
    values = iter(
        [
            given[keys] if keys in given else x.value.clone() if isinstance(x, Seen) else copied(x)
            for keys, x in trees.leaves(tree, is_leaf)
        ]
    )
    return trees.mapped(tree, is_leaf, lambda _: next(values))


def autocasting(autocast: Autocast | None) -> Any:
    return nullcontext() if autocast is None else torch.autocast(*autocast, cache_enabled=False)


class KernelSide:
    def __init__(self, pair: Pair, layers: dict[str, Layer], children: Sequence[Pair]) -> None:
        self.pair, self.layers, self.children = pair, layers, children
        module, compiler = layers[pair.own.name]
        self.module: Any = (
            module if compiler is None else torch.compile(module, **compiler._asdict())
        )
        self.autocast = pair.own.autocast

    def call_of(self, pair: Pair) -> LayerCall:
        return pair.own

    def taken(self, supply: Iterator[Tensor], own: Any, theirs: Any, matches: Matches) -> Given:
        return {keys: next(supply) for keys in tensors_of(own)}

    def given(self, tree: Any, own: Any, theirs: Any, matches: Matches) -> list[Tensor]:
        return [trees.part_at(tree, keys) for keys in matches]

    def settings(self) -> Given:
        return {}

    def __call__(self, *xs: Tensor) -> Tensor | list[Tensor]:
        pair, supply = self.pair, iter(xs)
        given = self.taken(supply, pair.own.arguments, pair.theirs.arguments, pair.inputs)
        args, kwargs = rebuilt(self.call_of(pair).arguments, given | self.settings())
        waiting: dict[str, deque[tuple[Pair, Given]]] = defaultdict(deque)
        for each in self.children:
            outputs = self.taken(supply, each.own.result, each.theirs.result, each.outputs)
            waiting[each.own.name].append((each, outputs))
        handed: dict[Pair, list[Tensor]] = {}

        def stand_in(name: str, _: Any, *arguments: Any) -> Any:
            child, outputs = waiting[name].popleft()
            inputs = self.given(
                arguments, child.own.arguments, child.theirs.arguments, child.inputs
            )
            handed[child] = [x.clone() for x in inputs]
            return rebuilt(self.call_of(child).result, outputs)

        stand_ins = {name: self.layers[name].module for name in waiting}
        with intercepted(stand_ins, stand_in), autocasting(self.autocast):
            result = self.module(*args, **kwargs)
        ys = self.given(result, pair.own.result, pair.theirs.result, pair.outputs)
        ys += [x for each in self.children for x in handed[each]]
        return ys[0] if len(ys) == 1 else ys


class ReferenceSide(KernelSide):
    """It works in its own dtypes, unless it is run in f64 or under the kernel's autocast."""

    def __init__(
        self, pair: Pair, layers: dict[str, Layer], children: Sequence[Pair], may_narrow: bool
    ) -> None:
        super().__init__(pair, layers, children)
        self.autocast = pair.own.autocast or pair.own.inner_autocast
        # Whether a result of the kernel may have fewer bits than the reference's.
        self.may_narrow = may_narrow

    def call_of(self, pair: Pair) -> LayerCall:
        return pair.theirs

    def taken(self, supply: Iterator[Tensor], own: Any, theirs: Any, matches: Matches) -> Given:
        ours, wanted = tensors_of(own), tensors_of(theirs)
        xs = dict(zip(ours, supply, strict=False))
        is_wide = any(x.dtype != ours[keys].value.dtype for keys, x in xs.items())
        found = {keys: seen.value for keys, seen in wanted.items()}
        for keys, their_keys in matches.items():
            x = xs[keys]
            found[their_keys] = x if is_wide or self.autocast else x.to(found[their_keys].dtype)
        return {
            keys: x.double() if is_wide and x.is_floating_point() and x.itemsize < 8 else x.clone()
            for keys, x in found.items()
        }

    def given(self, tree: Any, own: Any, theirs: Any, matches: Matches) -> list[Tensor]:
        ours, usual, found = tensors_of(own), tensors_of(theirs), []
        for keys, their_keys in matches.items():
            y, dtype = trees.part_at(tree, their_keys), ours[keys].value.dtype
            is_wide = y.dtype == torch.float64 != usual[their_keys].value.dtype
            is_free = self.may_narrow or dtype.itemsize >= y.dtype.itemsize
            found.append(y.to(dtype) if is_free and not is_wide else y)
        return found

    def settings(self) -> Given:
        return {keys: copied(value) for keys, value in self.pair.settings.items()}


class LayerState(State):
    """The part of two models' state that lies in one layer. That of its children is no argument,
    and has the values of the trial, in case the layer's own code reads it."""

    def __init__(
        self,
        modules: list[Any],
        shared: dict[int, tuple[int, Entry, Array]],
        others: dict[str, dict[int, Entry]],
        children: set[str],
    ) -> None:
        """Both maps go by the identity of a module's own tensor."""
        self.modules, self.entries, self.notes = modules, [], []
        # Those of the entries among the whole model's.
        self.places: list[int] = []
        self.fixed: list[tuple[Entry, Array]] = []
        own, theirs = map(entries_of, modules)
        for name, found in own.items():
            if id(found.tensor) not in shared:
                continue
            place, entry, value = shared[id(found.tensor)]
            if any(name[:end] in children for end, char in enumerate(name) if char == "."):
                self.fixed.append((entry, value))
            else:
                self.entries.append(dataclasses.replace(entry, name=name))
                self.places.append(place)
        unshared = {
            role: {
                name: others[role][id(each.tensor)]
                for name, each in side.items()
                if id(each.tensor) in others[role]
            }
            for role, side in (("kernel", own), ("reference", theirs))
        }
        self.others = {role: list(each.values()) for role, each in unshared.items()}
        # Whether weights were moved into it or out of it, as in folding a norm.
        self.has_moved_weights = bool(own) != bool(theirs) or any(
            each.is_saved and name in unshared["kernel"]
            for name, each in unshared["reference"].items()
        )

    def is_empty(self) -> bool:
        return not self.fixed and super().is_empty()

    def copies_for(self, role: str, is_wide: bool) -> list[tuple[Entry, Array]]:
        return super().copies_for(role, is_wide) + [
            (entry, x.double() if is_wide and x.is_floating_point() else x)
            for entry, x in self.fixed
        ]


def preparation_of(pair: Pair, layer: Layer) -> list[str]:
    """Lines of a script that make its `kernel` run as the layer did, and give what is compared."""
    lines = []
    compiler = layer.compiler or compiler_of(layer.module)
    if compiler and not hasattr(layer.module, "_orig_mod"):
        options = f"backend={pickled_text(compiler.backend)}, dynamic={compiler.dynamic}"
        lines.append(f"kernel.forward = torch.compile(kernel.forward, {options})")
    if autocast := pair.own.autocast:
        lines.append(f"kernel.forward = torch.autocast(*{tuple(autocast)!r})(kernel.forward)")
    if not isinstance(pair.own.result, Seen):
        picked = f"[at(y, keys) for keys in {list(pair.outputs)!r}]"
        lines.append(f"kernel.register_forward_hook(lambda _, xs, y: {picked})")
    return lines
