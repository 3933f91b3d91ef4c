"""Answers the requests on a model's layers."""

import dataclasses
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

import torch
from torch import Tensor

from assay import trees
from assay.checking.calls import Call, Function
from assay.checking.layer_calls import Run, Seen, compiler_of, layers_of, tensors_of
from assay.checking.layer_functions import (
    KernelSide,
    LayerState,
    ReferenceSide,
    preparation_of,
    rebuilt,
)
from assay.checking.layer_pairs import Pair, pairs_of
from assay.checking.target import Form, Hole, Target, parameter_names
from assay.libraries.pytorch import NAMES
from assay.wire import Message


@dataclasses.dataclass
class EnteredLayer:
    """While it is entered, calls and scripts are of it, and not of the whole."""

    pair: Pair
    functions: dict[str, Function]
    # With the names of their arguments.
    inputs: list[tuple[str, Seen]]
    outputs: list[Seen]
    state: LayerState
    form: Form

    def description(self, argument: Callable[[Tensor, str], Message]) -> Message:
        own = self.pair.own
        return {
            "arguments": [
                argument(seen.value, name)
                | {"strides": seen.strides, "requires_grad": seen.requires_grad}
                for name, seen in self.inputs
            ],
            "state": [
                [place, entry.name]
                for place, entry in zip(self.state.places, self.state.entries, strict=True)
            ],
            "cotangents": [
                None if seen.cotangent is None else argument(seen.cotangent, "")
                for seen in self.outputs
            ],
            "kind": type(self.state.modules[0]).__name__,
            "autocast": bool(own.autocast or own.inner_autocast),
            "moved_weights": self.state.has_moved_weights,
        }


def run_watched(call: Call, run: Run, is_eager: bool) -> None:
    with torch.compiler.set_stance("force_eager") if is_eager else nullcontext():
        try:
            with run.watching():
                call.forward()
            cotangents = call.request.get("cotangents", ())
            if run.keeps_values and call.request["mode"] == "vjp" and call.takes(cotangents):
                # A layer that raises here does so again when it is judged alone.
                with suppress(Exception):
                    call.backward(call.request)
        finally:
            run.close()
            call.release()


class Layers:
    """One run of each model, and the calls of layers that the two have in common."""

    def __init__(self, functions: dict[str, Function], enters_compiled: bool) -> None:
        self.functions, self.state = functions, functions["kernel"].state
        self.enters_compiled = enters_compiled and hasattr(torch.compiler, "set_stance")
        self.runs = {
            role: Run(layers_of(model, self.enters_compiled), "cpu", role == "kernel")
            for role, model in zip(functions, self.state.modules, strict=True)
        }
        self.compiled = [
            name for name, each in self.runs["kernel"].layers.items() if compiler_of(each.module)
        ]
        self.pairs: list[Pair] = []
        self.shared: dict[int, Any] = {}
        self.others = {
            role: {id(each.tensor): each for each in entries}
            for role, entries in self.state.others.items()
        }

    def capture(self, form: Form, request: Message) -> None:
        """Raises what the models raise."""
        if len(self.runs["kernel"].layers) == 1:
            return
        for role, run in self.runs.items():
            call = Call(self.functions[role], form, request[role], None)
            run.device = next((x.device.type for x in call.arrays if not x.is_cpu), "cpu")
            values = [x.detach() for x in call.arrays[len(form.keys) :]]
            run_watched(call, run, bool(self.compiled) and self.enters_compiled)
        self.shared = {
            id(entry.tensor): (len(form.keys) + place, entry, values[place])
            for place, entry in enumerate(self.state.entries)
        }
        self.pairs = pairs_of(*self.runs.values())

    def autocast(self) -> Any:
        return next((each.autocast for each in self.runs["kernel"].calls if each.autocast), None)

    def listing(self) -> Message:
        places = {pair: place for place, pair in enumerate(self.pairs)}
        cut = {child for pair in self.pairs for child in pair.children}
        around_compiled = {
            name.rsplit(".", cuts)[0]
            for name in self.compiled
            for cuts in range(name.count(".") + 1)
        }
        calls = [
            {"name": each.own.name, "number": each.own.number, "cut_out": each in cut}
            | {"compiled": each.own.name in around_compiled}
            | ({"parent": places[each.parent]} if each.parent else {})
            for each in self.pairs
        ]
        reply: Message = {"calls": calls, "compiled": bool(self.compiled)}
        if autocast := self.autocast():
            reply["autocast"] = autocast.device, NAMES[autocast.dtype]
        if unfinished := self.runs["kernel"].current:
            reply["raised_in"] = unfinished.name
        return reply

    def enter(self, place: int, is_cut: bool, may_narrow: bool) -> EnteredLayer:
        pair = self.pairs[place]
        name, children = pair.own.name, pair.children if is_cut else []
        own, theirs = (run.layers for run in self.runs.values())
        inner = {each.own.name.removeprefix(f"{name}.") for each in children}
        modules = [own[name].module, theirs[name].module]
        state = LayerState(modules, self.shared, self.others, inner)
        sides = KernelSide(pair, own, children), ReferenceSide(pair, theirs, children, may_narrow)
        functions = {
            role: dataclasses.replace(whole, function=side, state=state, backward=None)
            for (role, whole), side in zip(self.functions.items(), sides, strict=True)
        }
        names = parameter_names(modules[0])
        inputs = []
        for (kind, root, *keys), seen in tensors_of(pair.own.arguments).items():
            known = root if kind else names[root] if root < len(names) else f"inputs[{root}]"
            inputs.append((trees.path_text(known, tuple(keys)), seen))
        outputs = [tensors_of(pair.own.result)[keys] for keys in pair.outputs]
        for each in children:
            root = f"output {each.own.number} of {each.own.name}"
            given = tensors_of(each.own.result).items()
            inputs += [(trees.path_text(root, keys), seen) for keys, seen in given]
            outputs += [tensors_of(each.own.arguments)[keys] for keys in each.inputs]
        places = range(len(inputs))
        likes = [None if seen.value.is_cpu else seen.value for _, seen in inputs]
        form = Form(tuple(map(Hole, places)), {}, [(0, each) for each in places], likes)
        return EnteredLayer(pair, functions, inputs, outputs, state, form)

    def for_a_script(self, entered: EnteredLayer, whole: Target) -> tuple[Target, Form]:
        """A script calls the kernel's layer itself, as its parent did."""
        pair, layer = entered.pair, self.runs["kernel"].layers[entered.pair.own.name]
        keys = list(tensors_of(pair.own.arguments))
        holes = {each: Hole(place) for place, each in enumerate(keys)}
        positional, keywords = rebuilt(pair.own.arguments, holes)
        target = dataclasses.replace(
            whole, kernel=layer.module, backward=None, preparation=preparation_of(pair, layer)
        )
        return target, Form(positional, keywords, keys, entered.form.likes)
