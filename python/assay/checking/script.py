"""Writes a failing trial as a script that needs the kernel, its library and NumPy, and no assay."""

import inspect
import sys
import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from assay import trees
from assay.checking.calls import Function
from assay.checking.outputs import numbers_to_keep
from assay.checking.reserving import is_reserved
from assay.checking.script_parts import (
    ARRAY_API_LIBRARY,
    CALL,
    CHANGES,
    COMMON,
    ELEMENT_CHECK,
    FILLING,
    INSTALLING,
    OWN_ARRAYS,
    PRELUDES,
    SPREAD,
    WHOLE_CHECK,
)
from assay.checking.state import is_module, modules_of
from assay.checking.target import Form, Hole, Target
from assay.dtypes import DTYPES, Numbers, numbers
from assay.libraries import array_api, own
from assay.library import ArrayLibrary
from assay.loading import import_text
from assay.pickling import import_lines, pickled_text
from assay.triton.script_parts import AGAIN, CHECKS, SWITCH_ON, mends_for
from assay.wire import Message, dense_strides

# A larger array goes into a file beside the script.
MOST_INLINE = 512


class Pickled:
    """Prints as Python that gives the value back. An object with arrays in it is built anew."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        parts = trees.parts_of(self.value)
        if parts is None:
            return pickled_text(self.value)
        fields = trees.mapped(dict(parts), has_no_literal, Pickled)
        if isinstance(self.value, tuple):
            return f"{pickled_text(type(self.value))}(*{list(fields.values())!r})"
        return f"{pickled_text(type(self.value))}(**{fields!r})"


def has_no_literal(value: object) -> bool:
    plain = (
        Hole,
        tuple,
        list,
        dict,
        str,
        bytes,
        bool,
        int,
        float,
        complex,
        type(None),
        slice,
        range,
    )
    return type(value) not in plain and type(value).__module__ != "torch"


class Script:
    def __init__(self, target: Target, kernel: Function, request: Message) -> None:
        self.target, self.kernel, self.request = target, kernel, request
        self.data: dict[str, Any] = {}
        self.lines: list[str] = []
        self.devices: set[str] = set()
        self.spreads = False
        # Whether the drawn parameters go into a module that the kernel only refers to.
        module = kernel.state.modules[0]
        self.installs = bool(kernel.state.entries) and module not in (None, target.kernel)

    def numbers(self, tensor: Message) -> Numbers:
        return numbers(self.kernel.memory.bits(tensor), tensor["dtype"])

    def literal(self, values: Numbers) -> str:
        if 0 < values.size <= MOST_INLINE:
            return repr(values.tolist())
        self.data[name := f"a{len(self.data)}"] = values
        return f'data["{name}"]'

    def device_of(self, like: Any) -> str:
        is_torch = self.kernel.library.name == "pytorch"
        device = str(like.device) if is_torch and like is not None else self.target.device or "cpu"
        self.devices.add(device.partition(":")[0])
        return device

    def array(self, tensor: Message, device: str, memory: str = "None") -> str:
        dtype, shape = tensor["dtype"], tensor["shape"]
        if is_reserved(tensor):
            self.spreads = True
            dense = self.array({key: tensor[key] for key in ("dtype", "shape", "at")}, device)
            return f"spread({dense}, {tensor['strides']}, {tensor['offset']}, {tensor['room']})"
        bits = np.array([tensor.get("poison", 0)] * 2, "u8").view(DTYPES[dtype].carrier)[:1]
        layout = (
            list(tensor.get("strides", dense_strides(shape))),
            tensor.get("offset", 0),
            tensor.get("room", int(np.prod(shape))),
            numbers(bits, dtype).item(),
        )
        words = [
            self.literal(self.numbers(tensor)),
            repr(DTYPES[dtype].spelling),
            *map(repr, layout),
            repr(device),
        ]
        return f"array({', '.join(words + [memory] * (memory != 'None'))})"

    def call_text(self, form: Form) -> tuple[str, str]:
        """The arguments, and the call."""
        positional, keywords = (trees.mapped(each, has_no_literal, Pickled) for each in form[:2])
        words = ", ".join(
            [*map(repr, positional), *(f"{key}={value!r}" for key, value in keywords.items())]
        )
        kernel, state = self.target.kernel, self.kernel.state
        holes = {
            each.name: Hole(len(form.keys) + place) for place, each in enumerate(state.entries)
        }
        is_class = inspect.isclass(kernel) and hasattr(kernel, "apply")
        line = f"kernel{'.apply' * is_class}(*arguments[0], **arguments[1])"
        if holes and state.modules[0] is kernel:
            prefix = "_orig_mod." * hasattr(kernel, "_orig_mod")
            named = {prefix + name: hole for name, hole in holes.items()}
            line = f"torch.func.functional_call(kernel, {named!r}, *arguments)"
        elif self.installs:
            line = f"install({holes!r}) or {line}"
        put = [f"{{{each.label!r}: at(arguments, {each.place!r})}}" for each in self.request["put"]]
        return words, f"[{', '.join([line, *put])}]" if put else line

    def add_call(self, name: str, form: Form) -> None:
        """Defines NAME(), which gives the outputs and the derivatives on NAME_inputs."""
        call = self.request[name]
        likes = [*form.likes, *(each.tensor for each in self.kernel.state.entries)]
        devices = list(map(self.device_of, likes))
        usual = next((each for each in devices if each != "cpu"), "cpu")
        self.lines.append(f"{name}_inputs = [")
        for place, (tensor, device) in enumerate(zip(call["inputs"], devices, strict=True)):
            is_reused = place in call.get("reused", ()) and self.kernel.library.writes_through_views
            memory = f"earlier_inputs[{place}]" if is_reused else "None"
            text = (
                "None" if place in call.get("left_out", ()) else self.array(tensor, device, memory)
            )
            self.lines.append(f"    {text},")
        cotangents = {place: each for place, each in enumerate(call.get("cotangents", ())) if each}
        self.lines += ["]", f"{name}_cotangents = {{"]
        self.lines += [
            f"    {place}: {self.array(each, usual)}," for place, each in cotangents.items()
        ]
        self.lines += ["}", f"{name}_tangents = ["]
        self.lines += [f"    {self.array(each, usual)}," for each in call.get("tangents", ())]
        mode, (words, line) = call["mode"], self.call_text(form)
        chosen = f"[x[place] for place in {call['wrt']}]"
        derivatives = {"value": "[]", "jvp": f"jvp(f, {chosen}, {name}_tangents)"}.get(
            mode, f"vjp(f, {chosen}, {name}_cotangents, {name}_tangents)"
        )
        if by_hand := mode == "vjp" and self.target.backward is not None:
            given = f"tuple({name}_cotangents.values())" + "[0]" * (len(cotangents) == 1)
            derivatives = f"leaves([backward({given}, {words})])"
        forward = "    f()\n" * (by_hand or not mode.startswith("vjp"))
        if "no_grad" in call:
            wanting = f"[each if each is None else each.requires_grad_() for each in {chosen}]"
            forward = f"    with torch.no_grad():\n        f(*{wanting})\n"
        self.lines += [
            "]",
            CALL.format(
                name=name,
                words=words,
                chosen=call["wrt"],
                line=line,
                forward=forward,
                derivatives=derivatives,
            ),
        ]

    def value_check(self) -> str:
        request, truth = self.request, self.numbers(self.request["truth"])
        truth = np.stack([truth.real, truth.imag], -1) if truth.dtype.kind == "c" else truth
        allowance, spread, bias = request["limits"]
        if request["test"] == "each":
            index = request["index"]
            return ELEMENT_CHECK.format(
                index=index, true=truth.reshape(-1)[index].item(), room=allowance or 0
            )
        measure, limit, words = {
            "spread": ("np.sqrt(np.mean(errors**2))", spread, "the usual error"),
            "bias": ("abs(np.nansum(errors * true)) / np.nansum(true**2)", bias, "the bias"),
        }[request["test"]]
        return WHOLE_CHECK.format(
            true=self.literal(truth), measure=measure, limit=limit, words=words
        )

    def result_text(self, kind: str, index: int) -> str:
        call = self.request["this"]
        wrt, used = (
            call["wrt"],
            [place for place, each in enumerate(call.get("cotangents", ())) if each],
        )
        if kind in ("gradient", "second"):
            return f"derivatives[{wrt.index(index) + len(wrt) * (kind == 'second')}]"
        if kind == "of cotangent":
            return f"derivatives[{2 * len(wrt) + used.index(index)}]"
        directions = f"[*this_cotangents.values(), *this_tangents][{index}]"
        known = {"output": "outputs", "tangent": "derivatives", "contents": "this_inputs"}
        return f"{known[kind]}[{index}]" if kind in known else directions

    def add_check(self, form: Form) -> None:
        request, (kind, index) = self.request, self.request["key"]
        failure, reason, result = (
            request["failure"],
            request["reason"],
            self.result_text(kind, index),
        )
        if failure == "value" and kind == "contents" and index < len(form.keys):
            # It may have been replaced in its list or dict.
            result = f"at(this_arguments, {form.keys[index]!r})"
        first = f"kept[{index}]" if kind == "output" else f"numbers({result})"
        if failure == "value":
            self.lines += [f"got = {first}", self.value_check()]
        elif failure == "type" and "truth" in request:
            right = DTYPES[request["dtype"]].spelling, tuple(request["truth"]["shape"])
            result = f"plain({result})" if isinstance(self.kernel.library, own.Adapter) else result
            self.lines.append(f'got = str({result}.dtype).split(".")[-1], tuple({result}.shape)')
            self.lines.append(f'assert got == {right!r}, f"it is {{got}}"')
        elif failure == "type":
            self.lines.append(
                f"assert len(outputs) == len(LABELS) and labels == LABELS, {reason!r}"
            )
            for place, x in numbers_to_keep(form[:2], request["put"]).items():
                self.lines.append(f"assert at(this_arguments, {place!r}) == {x!r}, {reason!r}")
        elif failure == "changed":
            self.lines += [f"first = {first}", *["later()"] * ("later" in request)]
            self.lines.append(
                f"assert np.array_equal(numbers({result}), first, equal_nan=True), {reason!r}"
            )
        elif failure in ("write", "stray write"):
            self.lines.append(CHANGES.format(array=result))
            self.lines += ["strided(changed, *layout)[...] = False"] * (failure == "stray write")
            self.lines.append(f"assert not changed.any(), {reason!r}")
        elif failure == "vanished":
            self.lines.append(f"assert not np.isfinite(numbers({result})).all(), {reason!r}")
        elif failure == "bits":
            self.lines += [
                f"first = {first}",
                "for _ in range(20):",
                "    outputs, derivatives = this()",
            ]
            self.lines.append(
                f"    assert numbers({result}).tobytes() == first.tobytes(), {reason!r}"
            )
        elif failure == "batch":
            self.add_call("alone", form)
            row = f"{first}[{request['index']}].tobytes()"
            self.lines.append(f"assert numbers(alone()[0][{index}]).tobytes() == {row}, {reason!r}")
        elif failure == "slope":
            self.lines.append(f"print(outputs, derivatives)  # {reason!r}")

    def prelude(self) -> str:
        library = self.kernel.library
        if isinstance(library, array_api.Adapter):
            described = ARRAY_API_LIBRARY.format(library.reading.format("x"))
            return "\n".join([COMMON + OWN_ARRAYS, import_text(library.module, "xp"), described])
        if isinstance(library, own.Adapter):
            return COMMON + OWN_ARRAYS
        flag = f"STRIDES = {library.has_strides}\n" * (library.name == "pytorch")
        return flag + PRELUDES[library.name] + COMMON

    def head(self) -> list[str]:
        """A device from a plugin exists once its module is imported."""
        library, backward = self.kernel.library.name, self.target.backward
        lines = [
            *[SWITCH_ON] * self.kernel.is_interpreted,
            "import base64, pathlib, pickle",
            "import numpy as np",
            "from numpy import inf, nan",
        ]
        lines += ["infj, nanj = complex(0, inf), complex(0, nan)", self.prelude()]
        lines += [FILLING] * (
            library == "pytorch"
            and self.request["failure"] == "value"
            and "never written" in self.request["reason"]
        )
        lines += [SPREAD] * self.spreads
        lines += self.target.plugin
        is_own = isinstance(self.target.library, ArrayLibrary)
        lines += [*import_lines("kernel", self.target.kernel, is_own), *self.target.preparation]
        lines += import_lines("library", self.target.library, True) if is_own else []
        lines += mends_for(self.request) if self.kernel.is_interpreted else []
        if self.installs:
            lines += ["import functools, inspect", "from typing import Any"]
            lines += [*map(inspect.getsource, (is_module, modules_of)), INSTALLING]
        lines += import_lines("backward", backward, is_own) if backward else []
        for device in sorted(self.devices) if library == "pytorch" else ():
            module = getattr(sys.modules["torch"], device, None)
            owner = module.__name__ if inspect.ismodule(module) else type(module).__module__
            lines += [f"import {owner}"] * (
                owner.partition(".")[0] not in ("torch", "builtins", "__main__")
            )
        if library == "jax" and any(
            each["dtype"] in ("f64", "c128", "i64") for each in self.request["this"]["inputs"]
        ):
            lines.append('jax.config.update("jax_enable_x64", True)')
        return [*lines, f"LABELS = {self.request['labels']!r}"]


def script_for(target: Target, kernel: Function, forms: dict[str, Form], request: Message) -> str:
    """Writes the data file too, if one is needed."""
    script, file = Script(target, kernel, request), Path(request["file"])
    if "earlier" in forms:
        script.add_call("earlier", forms["earlier"])
        script.lines.append("earlier()")
    script.add_call("this", forms["this"])
    script.lines += ["kept = []", "def keep(outputs):", "    kept[:] = map(numbers, outputs)"]
    if "later" in forms:
        script.lines += ["    later()"] * request["this"]["mode"].startswith("vjp")
        script.add_call("later", forms["later"])
    if request["failure"] in CHECKS:
        script.lines += [AGAIN, CHECKS[request["failure"]]]
    else:
        script.lines.append("outputs, derivatives = this(keep)")
        script.lines.append("list(map(numbers, leaves(derivatives)))")
        script.add_check(forms["this"])
    head = script.head()
    if script.data:
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(file, **script.data)
        head.append(f"data = np.load(pathlib.Path(__file__).with_name({file.name!r}))")
    body = textwrap.indent("\n".join(script.lines), "    ")
    return "\n".join([*head, "", "def reproduce():", body, "", "reproduce()", ""])
