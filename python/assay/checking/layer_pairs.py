"""Finds the calls of submodules that two models have in common."""

from dataclasses import dataclass, field
from typing import Any

import torch

from assay import trees
from assay.checking.layer_calls import LayerCall, Run, Seen, is_leaf, tensors_of
from assay.checking.target import parameter_names

# A layer that is called more often, as a recurrent cell is, is judged as part of its caller.
MOST_CALLS = 16

Matches = dict[trees.Keys, trees.Keys]


@dataclass(eq=False)
class Pair:
    """One call of a layer, in the kernel and in the reference."""

    own: LayerCall
    theirs: LayerCall
    # From the kernel's tensors to those that they stand for in the reference.
    inputs: Matches
    outputs: Matches
    # The kernel's other arguments, by where the reference takes them.
    settings: dict[trees.Keys, Any]
    # The nearest pair around it, and those inside that both sides call from here.
    parent: "Pair | None" = None
    children: list["Pair"] = field(default_factory=list)


def are_alike(a: Any, b: Any) -> bool:
    if not isinstance(a, Seen) or not isinstance(b, Seen):
        return type(a) is type(b)
    x, y = a.value, b.value
    are_floats = x.is_floating_point() and y.is_floating_point()
    return bool(x.shape == y.shape and (x.dtype == y.dtype or are_floats))


def is_mask(seen: Seen) -> bool:
    """It holds no rounding errors, so each side may keep its own."""
    x = seen.value
    if not x.is_floating_point():
        return not x.is_complex()
    return not seen.requires_grad and bool(((x == 0) | (x == 1) | (x.float() <= -1e4)).all())


def by_parameter(call: LayerCall, own: list[str], theirs: list[str]) -> dict[trees.Keys, Any]:
    """The keys and the value of each leaf of the arguments. A parameter goes by its name if both
    sides have that, and else by its place."""
    found = {}
    for keys, leaf in trees.leaves(call.arguments, is_leaf):
        name = own[keys[1]] if keys[0] == 0 and keys[1] < len(own) else keys[1]
        root = own.index(name) if name in own and name not in theirs else name
        found[(root, *keys[2:])] = keys, leaf
    return found


def by_output(call: LayerCall) -> dict[trees.Keys, tuple[trees.Keys, Seen]]:
    """A lone tensor is the first of a tuple."""
    return {keys or (0,): (keys, seen) for keys, seen in tensors_of(call.result).items()}


def matches(own: dict[trees.Keys, Any], theirs: dict[trees.Keys, Any]) -> Matches:
    return {
        keys: theirs[path][0]
        for path, (keys, leaf) in own.items()
        if isinstance(leaf, Seen) and path in theirs and are_alike(leaf, theirs[path][1])
    }


def pair_of(own: LayerCall, theirs: LayerCall, modules: list[torch.nn.Module]) -> Pair | None:
    """None if one side takes values that the other does not, or no output has its like."""
    if own.arguments is None or theirs.arguments is None:
        return None
    names = [parameter_names(each) for each in modules]
    given, taken = by_parameter(own, *names), by_parameter(theirs, *reversed(names))
    inputs, outputs = matches(given, taken), matches(by_output(own), by_output(theirs))
    for side, shared in ((given, inputs.keys()), (taken, set(inputs.values()))):
        for keys, leaf in side.values():
            if isinstance(leaf, Seen) and keys not in shared and not is_mask(leaf):
                return None
    is_same_call = given.keys() == taken.keys() and all(
        are_alike(leaf, taken[path][1]) for path, (_, leaf) in given.items()
    )
    settings = {
        taken[path][0]: leaf
        for path, (_, leaf) in (given.items() if is_same_call else ())
        if not isinstance(leaf, Seen) and not callable(leaf)
    }
    return Pair(own, theirs, inputs, outputs, settings) if outputs else None


def pairs_of(kernel: Run, reference: Run) -> list[Pair]:
    """In the order in which the kernel's calls ended. All calls of a layer pair up, or none."""
    theirs = {(each.name, each.number): each for each in reference.calls}
    found = {
        own: pair_of(
            own,
            theirs[own.name, own.number],
            [side.layers[own.name].module for side in (kernel, reference)],
        )
        for own in kernel.calls
        if kernel.counts[own.name] == reference.counts[own.name] <= MOST_CALLS
    }
    unpaired = {own.name for own, pair in found.items() if pair is None}
    pairs = [pair for own, pair in found.items() if pair and own.name not in unpaired]
    by_call = {call: pair for pair in pairs for call in (pair.own, pair.theirs)}

    def around(call: LayerCall | None) -> Pair | None:
        return None if call is None else by_call.get(call) or around(call.parent)

    moved = {
        each.own.name for each in pairs if around(each.own.parent) is not around(each.theirs.parent)
    }
    for pair in pairs:
        pair.parent = around(pair.own.parent)
        if pair.parent is not None and pair.own.name not in moved:
            pair.parent.children.append(pair)
    return pairs
