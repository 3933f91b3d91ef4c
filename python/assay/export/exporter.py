"""Answers the protocol's `export` requests for a shipped back end with NumPy's interface."""

import dataclasses
import textwrap
from abc import ABC, abstractmethod
from functools import partial
from typing import Any

from assay.export.dialects import dialect_of
from assay.export.transcript import Raised, Traced, TracedFunctions, Transcript
from assay.interpreter import Interpreter, Values, names_in
from assay.wire import Message, Tensor


def listed(names: list[str]) -> str:
    return f"[{', '.join(names)}]"


def indented(lines: list[str]) -> list[str]:
    return [textwrap.indent(line, "    ") for line in lines]


class Script(ABC):
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.values: Values = {}

    @abstractmethod
    def value_lines(self, step: Message) -> list[str]:
        """They bind the step's results."""

    def bind(self, name: str, value: Traced) -> str:
        self.values[name] = Traced(self.transcript, name, value.array)
        return f"{name} = {value.text}"

    def step_lines(self, steps: list[Message], step: Message, nested: bool = False) -> list[str]:
        if "through" not in step:
            return self.value_lines(step)
        ys, xs, directions = (names_in(step["args"][key]) for key in step["positional"])
        body = [
            line for index in step["through"] for line in self.step_lines(steps, steps[index], True)
        ]
        # The derivative itself is not run, since it may be what crashes.
        for name, like in zip(step["results"], xs if step["op"] == "vjp" else ys, strict=True):
            self.bind(name, self.values[like])
        form = self.transcript.dialect.derivatives[step["op"]]
        call = form.format("f", listed(xs), listed(directions), nested=nested)
        return [
            f"def f({', '.join(xs)}):",
            *indented([*body, f"return {listed(ys)}"]),
            f"{listed(step['results'])} = {call}",
        ]

    def text_of(self, program: Message, compiles: bool) -> str:
        inputs = [
            self.bind(each["name"], self.transcript.decode(Tensor.read(each)))
            for each in program["inputs"]
        ]
        names, results = ", ".join(self.values), listed(program["steps"][-1]["results"])
        lines: list[str] = []
        try:
            for step in program["steps"]:
                lines += self.step_lines(program["steps"], step)
        except Raised as raised:
            lines.append(f"{results[1:-1]} = {raised}")
        if reading := self.transcript.dialect.to_numpy:
            # The check that follows reads the results, or the inputs if one was modified.
            read = [*(each["name"] for each in program["inputs"]), *program["steps"][-1]["results"]]
            lines.append(f"{listed(read)} = [{reading.format('a')} for a in {listed(read)}]")
        if compiles:
            lines = [
                f"@{self.transcript.dialect.compiler}\ndef program({names}):",
                *indented([*lines, f"return {results}"]),
                f"{results} = program({names})",
            ]
        dialect, definitions = self.transcript.dialect, list(self.transcript.definitions.values())
        # Their annotations name assay's types.
        future = ["from __future__ import annotations\n"] * bool(definitions)
        ops = {step["op"] for step in program["steps"]}
        definitions += [text for op, text in dialect.definitions.items() if op in ops]
        eager = [dialect.eager + "\n"] if dialect.eager and not compiles else []
        parts = [*future, dialect.imports + "\n", *eager, *definitions, *inputs, *lines]
        return "\n".join(parts) + "\n"


class LibraryCalls(Script):
    """Runs the back end's own kernels on traced arrays, so it shows the very calls they made."""

    def __init__(self, interpreter: Interpreter) -> None:
        super().__init__(Transcript(interpreter.library, dialect_of(interpreter.library)))
        kernels: Any = interpreter.backend.operators
        real = next(iter(kernels.values())).args[0]
        bridge = real.over(self.transcript, TracedFunctions(self.transcript, real.functions))
        traced = {op: partial(each.func, bridge, *each.args[1:]) for op, each in kernels.items()}
        backend = dataclasses.replace(interpreter.backend, operators=traced)
        self.interpreter = Interpreter(backend, self.transcript)

    def value_lines(self, step: Message) -> list[str]:
        results = self.interpreter.call(step, self.values)
        return [self.bind(*pair) for pair in zip(step["results"], results, strict=True)]


class Exporter(Interpreter):
    def greeting(self) -> Message:
        return {**super().greeting(), "exports": True}

    def script_of(self, program: Message) -> str:
        return LibraryCalls(self).text_of(program, self.fuses)
