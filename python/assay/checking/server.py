"""Answers the requests of docs/protocol.md, "Checks in Python"."""

import ctypes
import importlib
import inspect
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from assay.checking.calls import Call, Function
from assay.checking.errors import ending_of, raised
from assay.checking.facts import Describer, facts_of
from assay.checking.input_files import InputFiles
from assay.checking.recordings import close_recording, sample_of
from assay.checking.reserving import address_space_for
from assay.checking.script import script_for
from assay.checking.shared import SharedMemory
from assay.checking.state import State
from assay.checking.target import (
    Form,
    Target,
    callable_of,
    defaults_to_none,
    library_of,
    parameter_names,
    reference_by_name,
)
from assay.library import Library, open_library, traceback_text
from assay.loading import BadInput
from assay.seeding import seed_libraries
from assay.triton import hollow_trials, replies
from assay.wire import Message

MAIN, EARLIER = 0, 1
# Past this many bytes, the C library's heap would double what a trial holds with what it has freed.
LEAST_TRIMMED = 1 << 25


class CheckServer:
    """Use it in a `with` block, which leaves the libraries' settings as they were."""

    memory: SharedMemory
    library: Library
    describer: Describer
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
        self.files = InputFiles()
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
        arrays = self.files.arrays_in(request["file"], request["name"])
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

    def open(self, request: Message) -> Message:
        names = request.get("names", [])
        if request["files"]:
            names, self.target = self.files.placed(request["files"], names, self.target)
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
        self.functions["reference"].function = reference_by_name(target, names)
        self.as_given = dict(self.functions)
        self.describer = Describer(self.memory, library, list(self.functions.values()))
        if "autocast" in request:
            self.autocast(request)
        try:
            self.usual_form, arrays = (
                (Form.by_name(names, target), [])
                if "names" in request
                else Form.of(made, target.keywords, library)
            )
            library.meet(arrays)
            arguments = self.describer.arguments(self.usual_form, arrays) if arrays else []
            for argument, (_, root, *keys) in zip(arguments, self.usual_form.keys, strict=False):
                if not keys and all(
                    defaults_to_none(each, root) for each in (target.kernel, target.reference)
                ):
                    argument["optional"] = True
            arguments += [
                self.describer.argument(each.tensor, each.name, each.role)
                | {"requires_grad": each.requires_grad}
                for each in state.entries
            ]
        except TypeError as error:
            raise BadInput(str(error)) from None
        return facts_of(target, library, state, self.usual_form, arrays) | {"arguments": arguments}

    def make(self, request: Message) -> Message:
        try:
            form, arrays = Form.of(self.made(request), self.target.keywords, self.library)
            self.forms[request["slot"]] = form
            return {"arguments": self.describer.arguments(form, arrays)}
        except Exception as error:
            return {"raised": raised("error", error)}

    def confine(self, request: Message) -> Message:
        tensor, function = request["tensor"], self.target.domains.get(request["name"])
        x = self.library.from_bits(tensor["dtype"], self.memory.bits(tensor).copy(), None)
        try:
            y = function(x)  # type: ignore[misc]
            kind = self.library.dtype_of(y), self.library.shape_of(y)
            if kind != (tensor["dtype"], tuple(tensor["shape"])):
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
        return dict(self.entered.description(self.describer.argument))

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
            close_recording(call, reply)
        return reply

    def hollow(self, request: Message) -> Message:
        return hollow_trials.answer(self.target, request)

    def look(self, _: Message) -> Message:
        return {"changed": self.calls["kernel", MAIN].changed()}

    def sample(self, request: Message) -> Message:
        call = self.calls["reference", MAIN]
        self.calls = {("reference", MAIN): call}
        try:
            return {"sample": sample_of(call, request)}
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
