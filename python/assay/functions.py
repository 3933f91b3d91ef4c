"""Serves a user's function, and its derivatives, for `assay gradcheck`."""

import argparse
import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from assay.kernels.for_gradcheck import RoundingErrors, memory_check
from assay.kernels.problem import Problem
from assay.kernels.sources import on_device
from assay.kernels.trial import Trial
from assay.library import Array, Arrays, imported_library, library_among, open_library
from assay.loading import load_name
from assay.seeding import seed_libraries
from assay.subjects import Subject, parameter_names, state_of
from assay.trees import leaves, rebuilt
from assay.wire import Message, Tensor


def library_of(function: Any, arguments: Any) -> str:
    found = [leaf for _, leaf in leaves(arguments, "", lambda value: hasattr(value, "dtype"))]
    return library_among([function, *found])


class FunctionServer:
    """Without `arguments`, the requests' inputs are the arguments, and their names say which."""

    def __init__(
        self,
        library: str,
        function: Any,
        arguments: Sequence[Any] | None,
        keywords: Mapping[str, Any],
        backward: Callable[..., Any] | None = None,
        reference: Any = None,
        device: str | None = None,
    ) -> None:
        self.library = open_library(library, device)
        self.functions = {"function": (function, backward), "reference": (reference, None)}
        # For each array that the subjects take, its place among the inputs of a request.
        self.order: Sequence[int] = ()
        self.subjects = self.subjects_of(arguments or (), keywords)
        self.takes_named_inputs = arguments is None
        self.mutates: Sequence[str] = ()
        self.errors: RoundingErrors | None = None

    def subjects_of(
        self, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> dict[str, Subject]:
        return {
            role: Subject(self.library, function, arguments, keywords, backward)
            for role, (function, backward) in self.functions.items()
            if function is not None
        }

    def bind_named(self, inputs: list[Message]) -> None:
        """They go by name if the function has these very parameters, and else in their order."""
        subject = self.subjects["function"]
        names = [each["name"] for each in inputs[: len(inputs) - len(subject.tree[2])]]
        wanted = parameter_names(subject.function, len(names))
        order = (
            [names.index(name) for name in wanted]
            if sorted(names) == sorted(wanted)
            else list(range(len(names)))
        )
        self.subjects = self.subjects_of(
            [self.library.decode(Tensor.read(inputs[index])) for index in order], {}
        )
        self.order = order + list(range(len(names), len(inputs)))
        self.takes_named_inputs = False

    def greeting(self) -> Message:
        """If any argument of PyTorch requires a gradient, only those that do get one."""
        subject = self.subjects["function"]
        given = len(subject.inputs) - len(subject.tree[2])
        flags = [getattr(array, "requires_grad", False) for _, array in subject.inputs]
        chosen = [
            flag or (index < given and not any(flags[:given])) for index, flag in enumerate(flags)
        ]
        inputs = [
            {"name": path, "wrt": wrt, **self.library.encode(array).message()}
            for (path, array), wrt in zip(subject.inputs, chosen, strict=True)
        ]
        name = getattr(self.functions["function"][0], "__name__", type(subject.function).__name__)
        return {
            "name": name,
            "version": f"{self.library.name} {self.library.version}",
            "inputs": inputs,
            "files": True,
            "capabilities": ["roundings", "memory"],
        }

    def derive(
        self, subject: Subject, request: Message, arrays: Arrays, chosen: list[int]
    ) -> tuple[Arrays, Arrays]:
        def decoded(key: str) -> list[Array]:
            return [
                self.library.decode(Tensor.read(each), like=subject.inputs[chosen[0]][1])
                for each in request[key]
            ]

        if request["mode"] == "value":
            return subject(arrays), []
        if request["mode"] == "vjp":
            return subject.vjp(arrays, chosen, decoded("directions"))
        xs = [arrays[index] for index in chosen]
        if request["mode"] == "jvp":
            return self.library.jvp(subject.of_some(arrays, chosen), xs, decoded("directions"))

        def gradients(*points: Array) -> list[Array]:
            replaced = dict(zip(chosen, points, strict=False))
            moved = [replaced.get(index, array) for index, array in enumerate(arrays)]
            return list(subject.vjp(moved, chosen, points[len(chosen) :], nested=True)[1])

        return self.library.vjp(
            gradients, xs + decoded("cotangents"), decoded("directions"), nested=False
        )

    def borrow(self, request: Message, arrays: Arrays, chosen: list[int]) -> Message:
        """Puts the request to the checker of kernels. The samples of one call count from 1."""
        (function, backward), subject = self.functions["function"], self.subjects["function"]
        arguments, keywords, _ = rebuilt(subject.tree, iter(arrays), self.library.is_array)
        plain = self.functions[request["of"]][0]
        problem = Problem(
            self.library,
            function,
            plain,
            lambda: arguments,
            is_example=True,
            keywords=keywords,
            modes=[request["mode"]],
            mutates=self.mutates,
            backward=backward,
        )
        made = problem.make({}, 0)
        names = [name for name, _ in problem.names_of(made)]
        problem.wrt = [names[index] for index in chosen]
        if request["kind"] == "memory":
            return memory_check(problem)
        if request["rounding"] == 1 or self.errors is None:
            call = problem.call_for(Trial(0, request["mode"], {})).with_tensors(
                map(self.library.encode, arrays)
            )
            self.errors = RoundingErrors(
                problem, call, [Tensor.read(each) for each in request["directions"]]
            )
        return self.errors.sample(request["rounding"], request["folder"])

    def call(self, request: Message) -> Message:
        if self.takes_named_inputs:
            self.bind_named(request["inputs"])
        order = self.order or range(len(request["inputs"]))
        subject, given = self.subjects[request["of"]], self.subjects["function"].inputs
        tensors = [Tensor.read(request["inputs"][index]) for index in order]
        arrays = [
            self.library.decode(tensor.copy(), like)
            for tensor, (_, like) in zip(tensors, given, strict=True)
        ]
        chosen = [order.index(index) for index in request["wrt"]]
        if request["kind"] == "memory" or request.get("rounding"):
            return self.borrow(request, arrays, chosen)
        ys, derivatives = self.derive(subject, request, arrays, chosen)
        reply: Message = {
            key: [self.library.encode(array).message(request["folder"]) for array in found]
            for key, found in (("outputs", ys), ("derivatives", derivatives))
        }
        if request["describe"]:
            reply["names"] = [path for path, y in subject.outputs() if self.library.is_inexact(y)]
            # A module may update its own buffers.
            arguments = zip(
                order[: len(order) - len(subject.tree[2])], arrays, tensors, strict=False
            )
            reply["modified_inputs"] = [
                index
                for index, array, tensor in arguments
                if not self.library.encode(array).equals(tensor)
            ]
        return reply

    def answer(self, request: Message) -> Iterator[Message]:
        try:
            with (
                warnings.catch_warnings(),
                np.errstate(all="ignore"),
                self.library.keeping(request["inputs"]),
            ):
                warnings.simplefilter("ignore")
                reply = self.call(request)
        except Exception as error:
            reply = {"stop": self.library.stop_for(error)}
        yield reply


def load_function(options: argparse.Namespace) -> FunctionServer:
    function = load_name(options.target)
    if inspect.isclass(function) and not hasattr(function, "backward"):
        function = function()
    backward, reference = (
        load_name(name) if name else None for name in (options.vjp, options.reference)
    )
    if options.device and state_of(function):
        function.to(options.device)
    if options.device and state_of(reference):
        reference.to(options.device)  # type: ignore[union-attr]
    arguments, library = None, options.library or ("numpy" if backward else imported_library())
    if options.inputs is not None:
        maker = load_name(options.inputs)
        seed_libraries()
        made = (
            on_device(maker, options.device) if options.device and library == "pytorch" else maker
        )()
        arguments = made if isinstance(made, tuple | list) else (made,)
        library = options.library or library_of(function, arguments)
    server = FunctionServer(library, function, arguments, {}, backward, reference, options.device)
    server.mutates = options.mutates
    return server
