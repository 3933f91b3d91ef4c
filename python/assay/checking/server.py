"""Answers the requests of docs/protocol.md, "Checks in Python"."""

import ctypes
import importlib
import inspect
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from assay import trees
from assay.checking.calls import Call, Function
from assay.checking.errors import ending_of, raised
from assay.checking.reserving import address_space_for
from assay.checking.script import script_for
from assay.checking.shared import SharedMemory
from assay.checking.state import State, is_module
from assay.checking.target import (
    Form,
    Target,
    callable_of,
    defaults_to_none,
    formula_of,
    identity_of,
    is_hole,
    library_of,
    name_of,
    parameter_names,
    reference_by_name,
    settings_of,
)
from assay.checking.weights import arrays_in
from assay.dtypes import Numbers
from assay.library import Array, Library, open_library, traceback_text
from assay.loading import BadInput
from assay.seeding import seed_libraries
from assay.triton import hollow_trials, replies
from assay.wire import Message

MAIN, EARLIER = 0, 1
# A tape reads a larger argument where it lies in shared memory.
LEAST_SHARED = 1 << 18
# Past this many bytes, the C library's heap would double what a trial holds with what it has freed.
LEAST_TRIMMED = 1 << 25
NOT_RECORDED = (
    "the reference's operators could not be followed, since {}, "
    "so rounding was judged by its inputs and results alone"
)


def thinned(bits: Numbers, most: int) -> Numbers:
    """Evenly spaced elements, if it has far more than `most` and is real."""
    return (
        bits
        if bits.dtype.kind != "f" or bits.size < 2 * most
        else bits.flat[:: bits.size // most | 1]
    )


class CheckServer:
    """Use it in a `with` block, which leaves the libraries' settings as they were."""

    memory: SharedMemory
    library: Library
    functions: dict[str, Function]
    # Before any autocast was put around the reference.
    as_given: dict[str, Function]
    # That of the usual sizes, for a call whose arguments were not made here.
    usual_form: Form

    def __init__(self, target: Target) -> None:
        self.target = target
        self.forms: dict[int, Form] = {}
        self.calls: dict[tuple[str, int], Call] = {}
        self.settings = ExitStack()
        # Of two models: the latest run of their layers, and the layer that requests are about.
        self.model: Any = None
        self.entered: Any = None

    def __enter__(self) -> "CheckServer":
        self.settings.enter_context(warnings.catch_warnings())
        self.settings.enter_context(np.errstate(all="ignore"))
        warnings.simplefilter("ignore")
        return self

    def __exit__(self, *_: object) -> None:
        self.calls.clear()
        self.model = self.entered = None
        self.settings.close()

    def greeting(self) -> Message:
        maker = self.target.maker
        parameters = inspect.signature(maker).parameters.values() if maker else ()
        defaults = {each.name: each.default for each in parameters if type(each.default) is int}
        return {"example": self.target.is_example, "defaults": defaults}

    def answer(self, request: Message) -> Iterator[Message]:
        if request["kind"] == "map":
            self.memory = SharedMemory(request["file"])
        self.memory.top = request["top"]
        try:
            reply = getattr(self, request["kind"])(request)
        except BadInput as error:
            reply = {"error": str(error)}
        reply["top"] = self.memory.top
        if self.memory.top > LEAST_TRIMMED:
            ctypes.CDLL(None).malloc_trim(0)
        yield reply

    def map(self, _: Message) -> Message:
        return {}

    def load(self, request: Message) -> Message:
        try:
            arrays = arrays_in(Path(request["file"]))
        except (ValueError, OSError) as error:
            raise BadInput(str(error)) from None
        return {
            "arrays": [
                self.memory.put(each.dtype, each.values()) | {"name": name}
                for name, each in arrays.items()
            ]
        }

    def made(self, request: Message) -> Any:
        assert self.target.maker is not None
        seed_libraries(request["seed"])
        return self.target.maker(**request["sizes"])

    def argument(self, array: Array, name: str, role: str = "given") -> Message:
        tensor = self.memory.put(self.library.dtype_of(array), self.library.bits(array))
        tensor.update(name=name, role=role, requires_grad=getattr(array, "requires_grad", False))
        if strides := self.library.strides_of(array):
            tensor["strides"] = strides
        return tensor

    def arguments(self, form: Form, arrays: list[Array]) -> list[Message]:
        """Each goes by the kernel's name for it, by the reference's, and by its place."""
        found = []
        integers = [
            x for _, x in trees.leaves(form[:2], is_hole) if type(x) is int and abs(x) < 1 << 62
        ]
        for (kind, root, *keys), array in zip(form.keys, arrays, strict=True):
            roots = [str(root)]
            if kind == 0:
                known = [
                    each.parameter_names[root]
                    for each in self.functions.values()
                    if root < len(each.parameter_names)
                ]
                roots = [*(known or [f"inputs[{root}]"]), *roots]
            name, *aliases = (trees.path_text(each, tuple(keys)) for each in roots)
            found.append(self.argument(array, name) | {"aliases": aliases})
            if integers and not self.library.is_inexact(array):
                found[-1]["companions"] = integers[:64]
        return found

    def open(self, request: Message) -> Message:
        target = self.target
        try:
            made = None if "names" in request else self.made(request)
        except BadInput:
            raise
        except Exception as error:
            raise BadInput(f"the maker of the inputs failed:\n{traceback_text(error)}") from error
        name = target.library or library_of(target.kernel, (made, target.keywords))
        library = self.library = open_library(name, target.device)
        self.settings.enter_context(library.as_shipped())
        state = State(target.kernel, target.reference)
        self.functions = {
            role: Function(
                role,
                callable_of(function),
                backward,
                library,
                self.memory,
                state,
                parameter_names(function),
            )
            for role, function, backward in (
                ("kernel", target.kernel, target.backward),
                ("reference", target.reference, target.reference_backward or target.backward),
            )
        }
        self.functions["reference"].function = reference_by_name(target, request.get("names", ()))
        self.as_given = dict(self.functions)
        if "autocast" in request:
            self.autocast(request)
        try:
            self.usual_form, arrays = (
                (Form.by_name(request["names"], target), [])
                if "names" in request
                else Form.of(made, target.keywords, library)
            )
            arguments = self.arguments(self.usual_form, arrays) if arrays else []
            for argument, (_, root, *keys) in zip(arguments, self.usual_form.keys, strict=False):
                if not keys and all(
                    defaults_to_none(each, root) for each in (target.kernel, target.reference)
                ):
                    argument["optional"] = True
            arguments += [
                self.argument(each.tensor, each.name, each.role)
                | {"requires_grad": each.requires_grad}
                for each in state.entries
            ]
        except TypeError as error:
            raise BadInput(str(error)) from None
        identity = [
            identity_of(target.kernel),
            identity_of(target.backward),
            formula_of(target.reference),
        ]
        constants = settings_of(target, arrays)
        are_modules = is_module(target.kernel) and is_module(target.reference)
        return {
            "name": name_of(target.kernel),
            "version": f"{library.name} {library.version}",
            "identity": repr([target.context, identity, constants]),
            "strides": library.has_strides,
            "derivatives": library.name != "numpy" or target.backward is not None,
            "compiles_each_shape": library.compiles_each_shape,
            "own_backward": target.backward is not None,
            "borrows_backward": target.backward is not None and target.reference_backward is None,
            # MLX works out much of f64 in f32, so a smaller nudge would be lost.
            "finest_nudge": 1e-6 if library.name == "mlx" else 1e-10,
            "notes": [*target.notes, *state.notes] + self.usual_form.notes(library),
            "arguments": arguments,
            "reserves": library.name in ("pytorch", "numpy")
            and target.device in (None, "cpu")
            and all(getattr(each, "is_cpu", True) for each in arrays),
            "no_grad": library.name == "pytorch" and target.backward is None,
            "own_parameters": not are_modules or bool(state.others["kernel"]),
            "modules": are_modules,
            "layers": library.name == "pytorch"
            and all(
                each is not None and any(True for _ in each.children()) for each in state.modules
            ),
        }

    def make(self, request: Message) -> Message:
        try:
            form, arrays = Form.of(self.made(request), self.target.keywords, self.library)
            self.forms[request["slot"]] = form
            return {"arguments": self.arguments(form, arrays)}
        except Exception as error:
            return {"raised": raised("error", error)}

    def confine(self, request: Message) -> Message:
        tensor, function = request["tensor"], self.target.domains.get(request["name"])
        x = self.library.from_bits(tensor["dtype"], self.memory.bits(tensor).copy(), None)
        try:
            y = function(x)  # type: ignore[misc]
            if (self.library.dtype_of(y), tuple(y.shape)) != (tensor["dtype"], tuple(x.shape)):
                raise ValueError("it must keep the dtype and the shape")
        except Exception as error:
            raise BadInput(
                f"the domain of {request['name']} failed:\n{traceback_text(error)}"
            ) from error
        return {"tensor": self.memory.put(tensor["dtype"], self.library.bits(y))}

    def autocast(self, request: Message) -> Message:
        """Each of the reference's layers is cast only where the kernel's is."""
        (device, dtype), reference = request["autocast"], self.functions["reference"]
        context = sys.modules["torch"].autocast(
            device, self.library.dtypes[dtype], cache_enabled=False
        )
        self.functions["reference"] = replace(reference, function=context(reference.function))
        return {}

    def layers(self, request: Message) -> Message:
        self.calls.clear()
        self.model = self.entered = None
        model = importlib.import_module("assay.checking.layers").Layers(
            self.as_given, request["enters"]
        )
        try:
            with (
                replies.watch_for(request).on(),
                self.library.keeping(request["kernel"]["inputs"]),
                address_space_for(request["kernel"]),
            ):
                model.capture(self.form_of(request["kernel"]), request)
        except Exception as error:
            return {**model.listing(), "raised": raised("error", error)}
        self.model = model
        return dict(model.listing())

    def layer(self, request: Message) -> Message:
        self.calls.clear()
        self.entered = None
        if "call" not in request or self.model is None:
            return {}
        self.entered = self.model.enter(request["call"], request["cut"], request["narrow"])
        return dict(self.entered.description(self.argument))

    def form_of(self, request: Message) -> Form:
        form: Form = (
            self.entered.form if self.entered else self.forms.get(request["made"], self.usual_form)
        )
        return form

    def call(self, request: Message) -> Message:
        role, slot = request["of"], request["slot"]
        if "record" in request:
            self.calls.clear()
        self.calls.pop((role, slot), None)
        like = self.calls.get(("reference", MAIN))
        try:
            with self.library.keeping(request["inputs"]):
                call = Call(
                    (self.entered or self).functions[role], self.form_of(request), request, like
                )
        except Exception as error:
            # No code of the user's has run.
            return {"raised": raised("memory", error)}
        self.calls[role, slot] = call
        for place in request.get("reused", ()):
            call.held[place].move_into(self.calls[role, EARLIER].held[place], self.library)
        if "record" in request and self.library.name == "pytorch":
            tapes = importlib.import_module("assay.checking.tape")
            call.tape = tapes.Tape(request["record"], [each.array for each in call.held])
        return self.go_on(call, request, call.forward)

    def resume(self, request: Message) -> Message:
        call = self.calls[request["of"], request["slot"]]
        call.request["cotangents"] = request.get("cotangents", ())
        return self.go_on(call, request, None)

    def go_on(self, call: Call, request: Message, forward: Callable[[], None] | None) -> Message:
        devices = [each.array for each in call.held if not getattr(each.array, "is_cpu", True)]
        compiled, error, reply = self.library.compilations() + call.watch.compilations, None, {}
        try:
            with (
                call.watch.on(),
                self.library.keeping(call.request["inputs"]),
                address_space_for(call.request),
            ):
                reply = self.passes(call, request, forward)
        except Exception as caught:
            error = caught
        if ending := ending_of(error, call, devices):
            reply = {"raised": ending}
        call.add_launches(reply)
        if count := self.library.compilations() + call.watch.compilations - compiled:
            reply["compilations"] = count
        return reply

    def passes(self, call: Call, request: Message, forward: Callable[[], None] | None) -> Message:
        is_reverse, is_silent = call.request["mode"].startswith("vjp"), "silent" in call.request
        results: list[Message] = []
        if forward is not None:
            forward()
            results = [] if is_silent else call.new_results()
        if is_reverse and not call.takes(request.get("cotangents", ())):
            return {"results": results, "waits": True, "notes": call.notes}
        reply: Message = {"notes": call.notes if forward else []}
        if is_reverse:
            call.backward(request)
            reply["changed"] = call.changed() if call.function.role == "kernel" else []
        if is_silent:
            call.release()
            return {}
        reply["writes"] = call.writes()
        reply["results"] = results + call.new_results()
        if call.tape is not None:
            self.record(call, reply)
        return reply

    def record(self, call: Call, reply: Message) -> None:
        """The tape alone is kept, since the call's own arrays may be large."""
        call.tape.close(list(call.results.values()))
        call.release()
        if call.tape.gap:
            reply["notes"] = [*reply["notes"], NOT_RECORDED.format(call.tape.gap)]
            return
        for each in call.held + call.directions:
            if each.bits.size >= LEAST_SHARED:
                call.tape.replace_constant(
                    each.array,
                    self.library.from_bits(
                        self.library.dtype_of(each.array), each.bits, each.array
                    ),
                )
        call.held, call.arrays, call.directions = [], [], []
        call.tape = importlib.import_module("assay.checking.samples").Samples(call.tape)
        truth = [self.memory.put(*call.bits_of(each)) for each in call.tape.truth()]
        reply["recording"] = call.tape.facts() | {"truth": truth}
        reply["notes"] = [*reply["notes"], *call.tape.notes]

    def hollow(self, request: Message) -> Message:
        return hollow_trials.answer(self.target, request)

    def look(self, _: Message) -> Message:
        return {"changed": self.calls["kernel", MAIN].changed()}

    def sample(self, request: Message) -> Message:
        call = self.calls["reference", MAIN]
        self.calls = {("reference", MAIN): call}
        focus = self.memory.bits(request["focus"]) if "focus" in request else None
        try:
            sample = call.tape.draw(request, focus)
            found = [call.bits_of(each) for each in sample]
            if most := request.get("most"):
                found = [(dtype, thinned(bits, most)) for dtype, bits in found]
            return {"sample": [self.memory.put(*each) for each in found]}
        except Exception as error:
            return {"raised": raised("error", error)}

    def script(self, request: Message) -> Message:
        forms: dict[str, Form] = {
            name: self.form_of(request[name])
            for name in ("this", "earlier", "later")
            if name in request
        }
        reference = self.calls.get(("reference", MAIN))
        request["put"] = [each for each in reference.outputs if each.place] if reference else []
        target, kernel = self.target, (self.entered or self).functions["kernel"]
        if self.entered:
            target, forms["this"] = self.model.for_a_script(self.entered, target)
        return {"script": script_for(target, kernel, forms, request)}
