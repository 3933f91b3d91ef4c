"""Runs the protocol's programs on a back end."""

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from assay import dims
from assay.backend import Backend, Kernel, is_shipped, named_options
from assay.library import Array, Arrays, Library, Unsupported
from assay.memory import REFUSED_DERIVATIVES, Memory
from assay.wire import CARRIERS, Message, Tensor

Values = dict[str, Array]


def names_in(argument: Any) -> list[str]:
    if isinstance(argument, list):
        return [name for item in argument for name in names_in(item)]
    return [argument["tensor"]] if isinstance(argument, dict) and "tensor" in argument else []


def operands(step: Message) -> list[str]:
    return names_in(list(step["args"].values()))


def writes(program: Message) -> bool:
    return any("in_place" in step or "out" in step for step in program["steps"])


def updates_statistics(program: Message) -> bool:
    return any(
        args.get("running_mean") and (args.get("training") or args.get("use_input_stats"))
        for args in (step["args"] for step in program["steps"])
    )


def skips_a_part(parts: Arrays, dim: int) -> bool:
    """Whether a cat is valid only because PyTorch passes over a part of shape (0,)."""
    shapes = [tuple(getattr(part, "shape", ())) for part in parts]
    return (0,) in shapes and (dim not in (0, -1) or any(len(each) != 1 for each in shapes))


def outline(program: Message) -> str:
    """All that a compiler sees of a program: everything but the values."""
    calls = [*program.get("earlier_calls", []), program["inputs"]]
    types = [[{**each, "data": None} for each in call] for call in calls]
    return json.dumps([program["steps"], program["outputs"], types])


def with_further_outs(kernel: Kernel) -> Kernel:
    """`out` is for the first result. Each of the others gets a tensor of its own, full of zeros."""

    def call(*arguments: Any, out: Array, **options: Any) -> Any:
        others = [y.new_zeros(y.shape) for y in kernel(*arguments, **options)[1:]]
        return kernel(*arguments, **options, out=(out, *others))

    return call


class Interpreter:
    def __init__(self, backend: Backend, library: Library, fuses: bool = False) -> None:
        self.backend, self.library, self.fuses = backend, library, fuses
        self.kernels = {**backend.operators, **backend.writers, "echo": lambda x: x}
        self.options = {op: named_options(kernel) for op, kernel in self.kernels.items()}
        # The outline of the latest compiled program, that program, and the results that it shows.
        self.latest: tuple[str, Callable[..., Arrays], list[str]] | None = None
        self.dtype_limits: list[str] | None = None
        self.bare_dims: dict[str, bool] = {}

    def greeting(self) -> Message:
        version = self.library.version + ", compiled" * self.fuses
        if self.backend.version is not None:
            version = f"{self.backend.version}, on {self.library.name} {version}".strip()
        declaration = self.backend.declaration(version, self.fuses)
        if self.fuses:
            declaration["capabilities"].append("hides_steps")
        if (calls := self.library.calls_per_program[self.fuses]) > 1:
            declaration["calls_per_program"] = calls
        return declaration

    def script_of(self, program: Message) -> str:
        return self.backend.script(program) if self.backend.script else ""

    @contextmanager
    def setting(self, program: Message) -> Iterator[None]:
        with (
            warnings.catch_warnings(),
            np.errstate(all="ignore"),
            self.backend.context(),
            self.library.keeping(program["inputs"]),
        ):
            warnings.simplefilter("ignore")
            yield

    def answer(self, request: Message) -> Iterator[Message]:
        for program in request["programs"]:
            with self.setting(program):
                if request["kind"] == "export":
                    reply: Message = {"script": self.script_of(program)}
                else:
                    reply = self.run_fused(program) if self.fuses else self.run(program)
                if "stop" in reply and not self.library.is_alive():
                    reply["spoiled"] = True
            yield {"id": program["id"], **reply}
            if "spoiled" in reply:
                return

    def argument(self, given: Any, values: Values) -> Any:
        if isinstance(given, list):
            return tuple(self.argument(item, values) for item in given)
        if not isinstance(given, dict):
            return given
        match given:
            case {"tensor": name}:
                return values[name]
            case {"float": text}:
                return float(text)
            case {"complex": [real, imaginary]}:
                return complex(float(real), float(imaginary))
            case {"dtype": name}:
                return self.library.dtypes[name]
            case {"slice": bounds}:
                return slice(*bounds)
        return Ellipsis

    def keywords(self, step: Message) -> list[str]:
        """The options that the step's kernel names."""
        taken = self.options[step["op"] + "_" * ("in_place" in step)]
        options = [name for name in step["args"] if name not in step["positional"]]
        return [name for name in options if taken is None or name in taken]

    def gets_a_bare_dim(self, step: Message) -> bool:
        """The shipped kernels take lists."""
        op, listed = step["op"], step["args"].get(dims.PARAMETERS.get(step["op"], ""))
        if not isinstance(listed, list) or len(listed) != 1 or is_shipped(self.kernels[op]):
            return False
        if op not in self.bare_dims:
            declared = self.backend.declaration("", self.fuses)["restrictions"]
            restriction = {"dtypes": self.backend.dtypes, **declared["*"], **declared.get(op, {})}
            self.bare_dims[op] = dims.takes_a_bare_dim(
                op, self.kernels[op], self.keywords(step), restriction, self.library
            )
        return self.bare_dims[op]

    def bind(self, step: Message, values: Values) -> tuple[Kernel, list[Any], dict[str, Any]]:
        """A step's kernel, what that gets by position, and what by keyword."""
        given = {name: self.argument(value, values) for name, value in step["args"].items()}
        if self.library.name != "pytorch" and step["args"].get("dim") == []:
            raise Unsupported("an empty list of dims, which libraries read in different ways")
        if self.gets_a_bare_dim(step):
            (given[dims.PARAMETERS[step["op"]]],) = given[dims.PARAMETERS[step["op"]]]
        required = [given[name] for name in step["positional"]]
        op = step["op"] + "_" * ("in_place" in step)
        options = {name: given[name] for name in self.keywords(step)}
        if "out" in step:
            options["out"] = values[step["out"]]
            if len(step["results"]) > 1:
                return with_further_outs(self.kernels[op]), required, options
        return self.kernels[op], required, options

    def call(self, step: Message, values: Values) -> list[Array]:
        kernel, required, options = self.bind(step, values)
        try:
            results = kernel(*required, **options)
        except Exception as error:
            if isinstance(error, TypeError) and ("out" in step or "in_place" in step):
                raise Unsupported(f"this call of {step['op']} has no form that writes") from error
            is_foreign = self.library.name != "pytorch" and not is_shipped(kernel)
            if (
                step["op"] == "cat"
                and is_foreign
                and skips_a_part(required[0], step["args"]["dim"])
            ):
                raise Unsupported("a part of shape (0,), which only PyTorch skips") from error
            raise
        if results is None:
            raise TypeError(f"the kernel of {step['op']} returned None")
        return list(results) if isinstance(results, tuple | list) else [results]

    def differentiate(
        self, program: Message, step: Message, values: Values, outer: str
    ) -> list[Array]:
        """A program that writes is run again, from its inputs as they were."""
        xs, ys = names_in(step["args"]["x"]), names_in(step["args"]["y"])
        is_rerun = writes(program)

        def start() -> Values:
            return Memory(self.library, program["inputs"]).inputs if is_rerun else dict(values)

        def function(*arrays: Array) -> list[Array]:
            scope = start()
            for name, array in zip(xs, arrays, strict=True):
                scope[name] = self.library.refilled(scope[name], array) if is_rerun else array
            for index in step["through"]:
                self.advance(program, program["steps"][index], scope, outer=step["op"])
            return [scope[name] for name in ys]

        points = list(map(start().__getitem__, xs))
        if step["op"] == "jvp":
            tangents = self.argument(step["args"]["t"], values)
            others = [outer, *(program["steps"][index]["op"] for index in step["through"])]
            jvp = self.library.nested_jvp if "jvp" in others else self.library.jvp
            return list(jvp(function, points, tangents)[1])
        cotangents = self.argument(step["args"]["g"], values)
        return list(self.library.vjp(function, points, cotangents, bool(outer))[1])

    def advance(
        self, program: Message, step: Message, values: Values, outer: str = ""
    ) -> list[Array]:
        """`outer` is the derivative that is being taken of this step, if any."""
        results = (
            self.differentiate(program, step, values, outer)
            if "through" in step
            else self.call(step, values)
        )
        if len(results) != len(step["results"]):
            raise TypeError(f"{step['op']} gave {len(results)} results, not {len(step['results'])}")
        values.update(zip(step["results"], results, strict=True))
        return results

    def limits_on_dtypes(self) -> list[str]:
        """The words in which the device refuses to hold a dtype, as Apple's GPUs do for f64."""
        # A spoiled device refuses every dtype, and that is no excuse.
        if self.dtype_limits is None and self.library.is_alive():
            self.dtype_limits = []
            for dtype in CARRIERS.keys() & self.library.dtypes.keys():
                try:
                    self.library.decode(Tensor.of(dtype, np.zeros(1, CARRIERS[dtype])))
                except Exception as error:
                    self.dtype_limits += filter(None, str(error).splitlines()[:1])
        return self.dtype_limits or []

    def stop_for(self, error: Exception, program: Message) -> Message:
        limits = [*self.limits_on_dtypes(), *(REFUSED_DERIVATIVES if writes(program) else ())]
        return self.library.stop_for(error, limits)

    def run_in_memory(self, program: Message) -> Message:
        reply: Message = {"results": []}
        made: Values = {}
        try:
            memory = Memory(self.library, program["inputs"])
            values = dict(memory.inputs)
            for step in program["steps"]:
                results = self.advance(program, step, values)
                reply["results"].append([self.library.encode(each).message() for each in results])
                if "through" not in step:
                    made.update(zip(step["results"], results, strict=True))
        except Exception as error:
            return {**reply, "stop": self.stop_for(error, program)}
        return {**reply, **memory.final_state(made, with_results=True)}

    def run(self, program: Message) -> Message:
        if "uses_memory" in program and "writes" in self.backend.capabilities:
            return self.run_in_memory(program)
        inputs = {each["name"]: Tensor.read(each) for each in program["inputs"]}
        reply: Message = {"results": []}
        try:
            values = {name: self.library.decode(tensor.copy()) for name, tensor in inputs.items()}
            for step in program["steps"]:
                results = self.advance(program, step, values)
                reply["results"].append([self.library.encode(each).message() for each in results])
        except Exception as error:
            return {**reply, "stop": self.library.stop_for(error, self.limits_on_dtypes())}
        if self.library.mutable:
            reply["modified_inputs"] = [
                name
                for name, tensor in inputs.items()
                if not self.library.encode(values[name]).equals(tensor)
            ]
            # Other libraries' norms are pure functions, unless they show otherwise.
            if updates_statistics(program) and (
                self.library.name == "pytorch" or reply["modified_inputs"]
            ):
                finals = {name: self.storage_of(values[name], x) for name, x in inputs.items()}
                reply.update(aliases={}, finals=finals)
        return reply

    def storage_of(self, array: Array, given: Tensor) -> Message:
        """The storage that an input came with, holding what its array now does."""
        left, now = given.copy(), self.library.encode(array)
        if now.shape == left.shape:
            left.values()[...] = now.values()
        return Tensor.of(left.dtype, left.storage).message()

    def is_fusible(
        self, step: Message, steps: list[Message], outputs: list[str], values: Values
    ) -> bool:
        """The judge needs every mask and index, and the values that they come from."""
        readers = [later for later in steps if set(operands(later)) & set(step["results"])]
        involved = [values[name] for each in (step, *readers) for name in each["results"]]
        is_output = bool(set(step["results"]) & set(outputs))
        return bool(readers) and not is_output and all(map(self.library.is_inexact, involved))

    def run_compiled(self, program: Message, steps: list[Message]) -> list[list[Message]]:
        inputs = {
            each["name"]: self.library.decode(Tensor.read(each)) for each in program["inputs"]
        }
        shown: list[str] = []
        # That tries the kernels, which cannot be done while they are traced.
        for step in steps:
            self.gets_a_bare_dim(step)

        def function(*arrays: Array) -> list[Array]:
            values = dict(zip(inputs, arrays, strict=True))
            for step in steps:
                self.advance(program, step, values)
            kept = [
                step
                for step in steps
                if not self.is_fusible(step, steps, program["outputs"], values)
            ]
            shown[:] = [name for step in kept for name in step["results"]]
            return [values[name] for name in shown]

        key = outline({**program, "steps": steps})
        if self.latest is None or self.latest[0] != key:
            self.latest = key, self.library.compiled(function), shown
        arrays = self.latest[1](*inputs.values())
        results = {
            name: self.library.encode(array).message()
            for name, array in zip(self.latest[2], arrays, strict=True)
        }
        return [[results[name] for name in step["results"] if name in results] for step in steps]

    def run_fused(self, program: Message) -> Message:
        """After an error, the longest prefix that runs ends before the step at fault."""
        reply: Message = {"results": []}
        for count in range(len(program["steps"]), 0, -1):
            try:
                return {**reply, "results": self.run_compiled(program, program["steps"][:count])}
            except Exception as error:
                reply["stop"] = self.library.stop_for(error, self.limits_on_dtypes())
        return reply
