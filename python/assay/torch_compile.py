"""Runs programs through torch.compile, as a user would: one function, called many times."""

import contextlib
import ctypes
import dataclasses
import gc
import itertools
import math
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import torch._dynamo
import torch._functorch.config
import torch._inductor.config

from assay.backend import Backend
from assay.interpreter import Interpreter, Values, names_in, outline, writes
from assay.libraries.pytorch import Adapter, is_expanded
from assay.library import Array, Unsupported
from assay.loading import BadInput
from assay.memory import Memory
from assay.torch_kernels import Unbuilt, Workshop
from assay.wire import Message

# About what one compilation costs, in calls that are judged.
INDUCTOR_CALLS, OTHER_CALLS = 128, 16
# AOTAutograd declines these writes on purpose, and says so.
DECLINED = ("a mutation on a view chain", "functionalization encountered a tensor being mutated")
CPP_ERROR = re.compile(r"C\+\+ compile error[\s\S]*?:\d+:\d+: +(?:fatal )?error: (.*\n.*)")
FUNCTIONS_BETWEEN_RESETS = 200
# All that comes before Inductor's own passes. It answers `sketch` requests.
QUICK_STAGE = "aot_eager_decomp_partition"


def load_sleef() -> None:
    """conda-forge keeps Sleef apart, and without it Inductor silently emits scalar code."""
    for library in Path(sys.prefix, "lib").glob("libsleef.so.[0-9]"):
        ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
        torch._inductor.config.cpp.vec_isa_ok = True


def has_vector_code() -> bool:
    from torch._inductor.cpu_vec_isa import pick_vec_isa

    return bool(pick_vec_isa())


def compiling_both_passes() -> Any:
    """Then one run of the C++ compiler builds the kernels of both. Older PyTorch cannot."""
    config, option = torch._functorch.config, "force_non_lazy_backward_lowering"
    return config.patch({option: True} if hasattr(config, option) else {})


class Variable(str):
    """A tensor, by its name in the source."""


def source_of(value: Any) -> str:
    """Numbers are written out, or Dynamo would take them for inputs that may change."""
    match value:
        case Variable():
            return value
        case tuple():
            return f"({''.join(source_of(item) + ', ' for item in value)})"
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case complex():
            return f"complex({source_of(value.real)}, {source_of(value.imag)})"
    return repr(value)


@dataclasses.dataclass
class Function:
    call: Callable[..., tuple[bool, list[Array]]]
    returned: list[str]
    # Its earlier calls and one more have run to their ends, so nothing is left to compile.
    has_run: bool = False


def is_traced(program: Message) -> bool:
    """Forward mode and higher derivatives have no compiled form."""
    derivatives = [step["op"] for step in program["steps"] if "through" in step]
    return bool(derivatives) and (derivatives != ["vjp"] or "through" not in program["steps"][-1])


class Compiler(Interpreter):
    def __init__(self, backend: Backend, library: Adapter, compiler: str) -> None:
        super().__init__(backend, library, fuses=True)
        if compiler not in (names := torch._dynamo.list_backends(exclude_tags=())):
            raise BadInput(f"--compiler: PyTorch has no {compiler!r}; use {', '.join(names)}")
        self.compiler = library.compiler = compiler
        # What the request in hand is compiled with.
        self.stage = compiler
        # By stage and outline. One that did not compile has the reason, and is not tried again.
        self.functions: dict[tuple[str, str], Function | Exception] = {}
        self.workshop = Workshop()
        self.numbers = itertools.count(1)
        words = [compiler]
        if compiler == "inductor" and library.device.type == "cpu":
            load_sleef()
            words.append("vector code" if has_vector_code() else "scalar code")
        library.version = ", ".join([library.version, *words])
        torch._inductor.config.compile_threads = 1
        # What these keep on disk would make a result depend on earlier cases.
        if hasattr(torch._dynamo.config, "automatic_dynamic_local_pgo"):
            torch._dynamo.config.automatic_dynamic_local_pgo = False
        torch._functorch.config.enable_autograd_cache = False
        torch._inductor.config.fx_graph_cache = False

    def greeting(self) -> Message:
        greeting = super().greeting()
        if self.compiler != "inductor":
            return {**greeting, "calls_per_program": OTHER_CALLS}
        greeting["capabilities"] += ["prepares", "sketches"]
        return {**greeting, "calls_per_program": INDUCTOR_CALLS}

    def try_out(self) -> None:
        graphs = torch._dynamo.utils.counters["stats"]["unique_graphs"]
        x = torch.ones(2, device=getattr(self.library, "device", None))
        try:
            torch.compile(lambda x: x * x + x, backend=self.compiler, fullgraph=True)(x)
        except Exception as error:
            cause = str(error).strip()[:2000]
            raise BadInput(f"the compiler fails on x * x + x: {cause}") from error
        if torch._dynamo.utils.counters["stats"]["unique_graphs"] == graphs:
            raise BadInput("torch.compile compiled nothing: is TORCHDYNAMO_DISABLE set?")
        if self.compiler == "inductor":
            self.warm_up(x)
        # The compiler's modules are here to stay, and collecting garbage need not walk them.
        gc.freeze()

    def warm_up(self, x: Array) -> None:
        """A fresh process is a fork of this one, and should not load the backward passes again."""
        for stage in (QUICK_STAGE, self.compiler):
            with self.workshop.collecting(), contextlib.suppress(Unbuilt):
                torch.compile(lambda x: (x * x).sum(), backend=stage)(x.detach().requires_grad_())

    def answer(self, request: Message) -> Iterator[Message]:
        programs = request["programs"]
        self.stage = QUICK_STAGE if request["kind"] == "sketch" else self.compiler
        if len(self.functions) >= FUNCTIONS_BETWEEN_RESETS and (
            request["kind"] == "prepare"
            or not any((self.compiler, outline(each)) in self.functions for each in programs)
        ):
            self.functions.clear()
            self.workshop.forget()
            self.latest = None
            torch._dynamo.reset()
        if request["kind"] == "prepare":
            self.compile_ahead([program for program in programs if not is_traced(program)])
            yield {"prepared": True}
        else:
            yield from super().answer(request)

    def compile_ahead(self, programs: list[Message]) -> None:
        """Each runs as far as its first unbuilt kernel, and again when all of those are built."""
        while programs:
            unfinished = []
            with self.workshop.collecting(), compiling_both_passes():
                for program in programs:
                    try:
                        with self.setting(program):
                            self.run_fused(program)
                    except Unbuilt:
                        unfinished.append(program)
            programs = unfinished

    def define(self, program: Message) -> Function:
        """The function says whether the call went through the compiler."""
        steps, last = (
            [step for step in program["steps"] if "through" not in step],
            program["steps"][-1],
        )
        wanted = {*program["outputs"], *(names_in(last["args"]["y"]) if "through" in last else [])}
        made = [name for step in steps for name in step["results"]]
        inputs = [each["name"] for each in program["inputs"]]
        variables = {name: Variable(f"v{i}") for i, name in enumerate(inputs + made)}
        scope: dict[str, Any] = {"torch": torch}
        lines = [f"def program({', '.join(variables[name] for name in inputs)}):"]
        for i, step in enumerate(steps):
            scope[f"kernel{i}"], required, options = self.bind(step, variables)
            words = [
                *map(source_of, required),
                *(f"{k}={source_of(v)}" for k, v in options.items()),
            ]
            results = ", ".join(variables[name] for name in step["results"])
            comma = "," * (step["op"] == "split")
            lines.append(f"    {results}{comma} = kernel{i}({', '.join(words)})")
        shown = [step for step in steps if wanted & set(step["results"])]
        returned = [name for step in shown for name in step["results"]]
        listed = ", ".join(variables[name] for name in returned)
        lines.append(f"    return torch.compiler.is_compiling(), [{listed}]")
        # Dynamo remembers which sizes changed by the file's name.
        exec(compile("\n".join(lines), f"<program {next(self.numbers)}>", "exec"), scope)
        return Function(
            torch.compile(scope["program"], backend=self.stage, fullgraph=True), returned
        )

    def prepare(
        self, program: Message, inputs: list[Message]
    ) -> tuple[Memory, Values, list[Array]]:
        """The storages, the function's arguments, and the leaves that gradients are taken by."""
        memory = Memory(self.library, inputs)
        arguments, leaves = dict(memory.inputs), []
        last = program["steps"][-1]
        for name in names_in(last["args"]["x"]) if "through" in last else []:
            x = arguments[name]
            is_copied = writes(program) and not is_expanded(x)
            leaves.append((x.clone() if is_copied else x.detach()).requires_grad_())
            arguments[name] = x.copy_(leaves[-1]) if is_copied else leaves[-1]
        return memory, arguments, leaves

    def call_compiled(self, function: Function, program: Message, arguments: Values) -> Values:
        """As in a fresh process: the earlier calls, and then this one."""
        if function.has_run:
            try:
                with torch._dynamo.config.patch(error_on_recompile=True):
                    was_compiled, results = function.call(*arguments.values())
            except torch._dynamo.exc.RecompileError as error:
                raise Unsupported("new values alone would compile it again") from error
        else:
            waits = False
            for inputs in program.get("earlier_calls", []):
                try:
                    function.call(*self.prepare(program, inputs)[1].values())
                except Unbuilt:
                    waits = True
                except Exception as error:
                    raise Unsupported("an earlier call failed") from error
            was_compiled, results = function.call(*arguments.values())
            if waits:
                raise Unbuilt
            function.has_run = True
        if not was_compiled:
            raise Unsupported("Dynamo ran it without compiling")
        return dict(zip(function.returned, results, strict=True))

    def run_whole(self, function: Function, program: Message) -> Message:
        memory, arguments, leaves = self.prepare(program, program["inputs"])
        shown = self.call_compiled(function, program, arguments)
        final_state = memory.final_state(shown, with_results=False)
        encoded = {name: self.library.encode(array).message() for name, array in shown.items()}
        if "through" in (last := program["steps"][-1]):
            values = {**arguments, **shown}
            ys, gs = (self.argument(last["args"][key], values) for key in ("y", "g"))
            roots = [(y, g) for y, g in zip(ys, gs, strict=True) if y.requires_grad]
            gradients = [torch.zeros_like(x) for x in leaves]
            if roots:
                ys, gs = zip(*roots, strict=True)
                gradients = list(torch.autograd.grad(ys, leaves, gs, materialize_grads=True))
            for name, gradient in zip(last["results"], gradients, strict=True):
                encoded[name] = self.library.encode(gradient).message()
        results = [
            [encoded[name] for name in step["results"] if name in encoded]
            for step in program["steps"]
        ]
        return {"results": results, **final_state}

    def stop_for(self, error: Exception, program: Message) -> Message:
        """The C++ compiler's first error lies among a hundred kilobytes of flags and warnings."""
        if found := CPP_ERROR.search(str(error)):
            return {"kind": "refused", "message": f"Inductor's C++ does not compile: {found[1]}"}
        return super().stop_for(error, program)

    def stop_at(self, error: Exception, program: Message) -> Message:
        """A compiler does not say which step it refused. If the eager library stops, that does."""
        eager = self.run(program)
        stop = self.stop_for(error, program)
        if "stop" in eager:
            stop = eager["stop"]
        elif isinstance(error, torch._dynamo.exc.Unsupported | torch._dynamo.exc.UserError) or any(
            words in str(error) for words in DECLINED
        ):
            stop = self.stop_for(Unsupported(f"fullgraph refuses it: {error}"), program)
        reached = len(eager["results"]) if "stop" in eager else len(program["steps"]) - 1
        return {"results": [[]] * (0 if stop["kind"] == "unsupported" else reached), "stop": stop}

    def run_fused(self, program: Message) -> Message:
        if is_traced(program):
            if "uses_memory" in program:
                refusal = Unsupported("this derivative of a compiled program that writes")
                return {"results": [], "stop": self.stop_for(refusal, program)}
            return super().run_fused(program)
        key = self.stage, outline(program)
        function = self.functions.get(key)
        if isinstance(function, Exception):
            return self.stop_at(function, program)
        try:
            function = self.functions[key] = function or self.define(program)
            return self.run_whole(function, program)
        except Exception as error:
            if isinstance(error, torch._dynamo.exc.TorchDynamoException | Unsupported):
                self.functions[key] = error
            return self.stop_at(error, program)
