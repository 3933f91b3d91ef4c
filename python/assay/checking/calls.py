"""One call of the kernel or the reference: forward, and then backward."""

import math
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from assay import trees
from assay.checking.outputs import Output, in_order_of, numbers_overwritten, outputs_in, outputs_put
from assay.checking.placing import Held, are_equal
from assay.checking.shared import SharedMemory
from assay.checking.state import State, installed
from assay.checking.target import Form
from assay.dtypes import dtype_named
from assay.library import Array, Arrays, Library, Unsupported
from assay.triton import replies
from assay.wire import Message

Key = tuple[str, int]


@dataclass
class Function:
    """The kernel or the reference, with all that its calls share."""

    role: str
    function: Any
    backward: Any
    library: Library
    memory: SharedMemory
    state: State
    parameter_names: Sequence[str]
    is_interpreted: bool = False


class Call:
    def __init__(
        self, function: Function, form: Form, request: Message, like: "Call | None"
    ) -> None:
        """Its outputs are put in the order of those of `like`."""
        self.function, self.form, self.request, self.like = function, form, request, like
        self.library, self.memory = function.library, function.memory
        self.wrt: list[int] = request["wrt"]
        dtypes = [each["dtype"] for each in request["inputs"]]
        self.is_wide = "f64" in dtypes or "c128" in dtypes
        entries = function.state.entries
        likes = [*form.likes, *(entry.tensor for entry in entries)]
        if function.role == "reference":
            likes = [self.library.place_for_reference(like, self.is_wide) for like in likes]
        self.held = [self.hold(*pair) for pair in zip(request["inputs"], likes, strict=True)]
        for entry, held in zip(entries, self.held[len(form.keys) :], strict=True):
            if entry.role == "parameter" and type(entry.tensor).__name__ == "Parameter":
                held.array = type(entry.tensor)(held.array, requires_grad=False)
        # What stands in each argument's place.
        self.arrays = [each.array for each in self.held]
        is_widened = self.is_wide and function.role == "reference" and "record" not in request
        self.own_state = function.state.copies_for(function.role, is_widened)
        self.directions: list[Held] = []
        self.outputs: list[Output] = []
        # The paths of the numbers in its arguments that only the kernel has changed.
        self.overwritten: list[str] = []
        self.results: dict[Key, Any] = {}
        self.sent: dict[Key, Message] = {}
        self.notes: list[str] = []
        self.returned: Any = None
        self.is_deriving = False
        self.pull: Any = None
        # The tape of its operators, if they are recorded.
        self.tape: Any = None
        self.watch = replies.watch_for(request)

    def hold(self, tensor: Message, like: Array) -> Held:
        return Held.of(self.library, tensor, self.memory.bits(tensor), like)

    def direction(self, tensor: Message, like: Array) -> Array:
        self.directions.append(self.hold(tensor, like))
        return self.directions[-1].array

    def with_state(self, arrays: Arrays) -> AbstractContextManager[object]:
        state = self.function.state
        if state.is_empty():
            return nullcontext()
        pairs = zip(state.entries, arrays[len(self.form.keys) :], strict=True)
        return installed([*pairs, *self.own_state])

    def filled(self, arrays: Arrays) -> tuple[tuple[Any, ...], dict[str, Any]]:
        left_out = self.request.get("left_out", ())
        return self.form.filled(
            [None if place in left_out else x for place, x in enumerate(arrays)]
        )

    def run(self, *xs: Array) -> list[Array]:
        """The library's arrays among the outputs, as a function of the arguments of `wrt`."""
        arrays = [each.array for each in self.held]
        for place, x in zip(self.wrt, xs, strict=False):
            arrays[place] = x
        arguments = self.filled(arrays)
        with self.with_state(arrays), self.watched() if self.pull is None else nullcontext():
            self.returned = self.function.function(*arguments[0], **arguments[1])
            state = [entry.present(self.function.role) for entry in self.function.state.entries]
        self.notes = []
        outputs = outputs_in(self.returned, self.library, self.notes)
        # JAX and MLX run it again under differentiation, on arrays that hold no values.
        if self.pull is None:
            self.arrays = arrays[: len(self.form.keys)] + state
            if any(len(keys) > 2 for keys in self.form.keys) or len(self.form.keys) < sum(
                map(len, arguments)
            ):
                outputs += self.read_containers(arguments)
        if self.like is not None:
            outputs = in_order_of(outputs, self.like.outputs)
        if self.pull is None:
            self.outputs = outputs
        return [each.value for each in outputs if each.is_own]

    def read_containers(self, arguments: Any) -> list[Output]:
        """An array or a number may be put into a list or a dict among the arguments. Where the
        reference puts a new one, that is an output."""
        now = dict(trees.leaves(arguments, self.library.is_array))
        for place, keys in enumerate(self.form.keys):
            if self.library.is_array(now.get(keys)):
                self.arrays[place] = now[keys]
        wanted = None if self.like is None else self.like.outputs
        names = self.function.parameter_names
        if wanted is not None and self.function.role == "kernel":
            self.overwritten = numbers_overwritten(self.form[:2], now, names, wanted)
        return outputs_put(self.form[:2], arguments, self.library, names, wanted)

    def inexact_places(self) -> list[int]:
        return [
            place
            for place, each in enumerate(self.outputs)
            if each.is_own and self.library.is_inexact(each.value)
        ]

    def forward(self) -> None:
        mode, xs = self.request["mode"], [self.held[place].array for place in self.wrt]
        if mode.startswith("vjp") and self.function.backward is None:
            self.pull = self.library.pullback(self.run, xs)
        elif "no_grad" in self.request:
            with sys.modules["torch"].no_grad():
                self.run(*[x.requires_grad_() for x in xs])
        else:
            self.run()
            self.pull = self.pull_by_hand
        self.results = {("output", place): each.value for place, each in enumerate(self.outputs)}
        if mode == "jvp":
            self.is_deriving = True
            tangents = list(map(self.direction, self.request["tangents"], xs))
            if self.tape is not None:
                self.tape.mark_directions(tangents)
            with self.watched():
                _, found = self.library.jvp(
                    lambda *xs: [y for y in self.run(*xs) if self.library.is_inexact(y)],
                    xs,
                    tangents,
                )
            places = self.inexact_places()
            self.results |= {("tangent", place): d for place, d in zip(places, found, strict=True)}

    def takes(self, cotangents: Sequence[Message | None]) -> bool:
        return len(cotangents) == len(self.outputs) and all(
            given is None
            or not each.is_own
            or (given["dtype"], tuple(given["shape"]))
            == (self.library.dtype_of(each.value), self.library.shape_of(each.value))
            for given, each in zip(cotangents, self.outputs, strict=True)
        )

    def pull_by_hand(self, cotangents: Arrays, tangents: Arrays) -> tuple[Arrays, Arrays]:
        """The user's function gives one gradient for each argument."""
        if tangents:
            raise Unsupported("a backward function has no derivative of its own")
        is_array, own = self.library.is_array, [each for each in self.outputs if each.is_own]
        given = {id(each.value): g for each, g in zip(own, cotangents, strict=True)}
        positional, keywords = self.filled([each.array for each in self.held])
        tree = trees.mapped(self.returned, is_array, lambda y: given[id(y)])
        found = self.function.backward(tree, *positional, **keywords)
        is_bare = not isinstance(found, tuple | list) or (len(positional) == 1 and len(found) != 1)
        gradients = [
            trees.part_at(((found,) if is_bare else found,), self.form.keys[place])
            for place in self.wrt
        ]
        return [
            np.zeros_like(self.held[place].array) if d is None else d
            for place, d in zip(self.wrt, gradients, strict=True)
        ], []

    def backward(self, request: Message) -> None:
        self.is_deriving = True
        given = dict(enumerate(request.get("cotangents", ())))
        places = [place for place, each in enumerate(self.outputs) if each.is_own]
        cotangents = [
            self.direction(given[place], self.outputs[place].value) if given[place] else None
            for place in places
        ]
        xs = [self.held[place].array for place in self.wrt]
        tangents = list(map(self.direction, request.get("tangents", ()), xs))
        if self.tape is not None:
            self.tape.mark_directions([each.array for each in self.directions])
        # A checkpoint runs the forward pass again.
        with self.with_state(self.arrays), self.watched():
            gradients, seconds = self.pull(cotangents, tangents)
        self.results |= {
            ("gradient", place): d for place, d in zip(self.wrt, gradients, strict=True)
        }
        keys = [("second", place) for place in self.wrt]
        keys += [("of cotangent", place) for place in places if given[place]]
        self.results |= zip(keys, seconds, strict=False)

    def release(self) -> None:
        """Lets go of its results and its graph."""
        self.results, self.sent, self.returned, self.pull = {}, {}, None, None
        self.outputs = [each._replace(value=None) for each in self.outputs]

    def bits_of(self, value: Any) -> tuple[str, Any]:
        if self.library.is_array(value):
            return self.library.dtype_of(value), self.library.bits(value)
        array = np.asarray(value)
        return dtype_named(array.dtype.name), array

    def new_results(self) -> list[Message]:
        found = []
        for key, value in self.results.items():
            if key in self.sent:
                continue
            tensor = self.sent[key] = self.memory.put(*self.bits_of(value))
            tensor["key"] = key
            found.append(tensor)
            if key[0] != "output":
                continue
            output = self.outputs[key[1]]
            tensor["path"] = trees.path_text(output.root, output.keys)
            if output.keys:
                tensor["label"] = output.label
            if not output.is_own:
                tensor["number"] = True
            if not output.is_own or not getattr(value, "requires_grad", True):
                tensor["tracked"] = False
        return found

    def changed(self) -> list[Key]:
        """An output that is an argument's memory changes with it."""
        library = self.library
        return [
            key
            for key, tensor in self.sent.items()
            if library.mutable
            and key[0] != "contents"
            and library.is_array(y := self.results[key])
            and not are_equal(library.bits(y), self.memory.bits(tensor))
            and not any(library.share_memory(y, each.array) for each in self.held)
        ]

    def writes(self) -> list[Message]:
        """Of what was laid out. What a plain copy has become is a result."""
        found: list[Message] = [
            {"key": ("contents", 0), "outside": False, "number": path} for path in self.overwritten
        ]
        watched = [
            (("contents", place), *pair)
            for place, pair in enumerate(zip(self.held, self.arrays, strict=True))
        ]
        if self.function.role == "kernel":
            watched += [
                (("direction", place), each, each.array)
                for place, each in enumerate(self.directions)
            ]
        for key, held, now in watched:
            inside, outside = (
                held.writes(self.library, now) if self.library.mutable else (False, False)
            )
            is_result = key[0] == "contents" and (
                key[1] in self.request.get("contents", ())
                or (inside and self.function.role == "reference")
            )
            if is_result:
                self.results[key] = now
            if outside or (inside and not is_result):
                found.append({"key": key, "outside": outside})
        return found

    def add_launches(self, reply: Message) -> None:
        """Of Triton's kernels."""
        replies.add_to(reply, self.watch, self.results.values())
        self.function.is_interpreted |= self.watch.launches > 0

    def watched(self) -> AbstractContextManager[object]:
        """For the user's own code."""
        if "fresh" not in self.request:
            return self.tape or nullcontext()
        value = self.request["fresh"]
        if self.library.name == "pytorch" and self.watch.record is not None:
            return self.watch.filling()
        return self.library.filling_fresh_memory(math.nan if value is None else value)
