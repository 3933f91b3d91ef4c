"""Writes a failing trial as a script that needs the kernel, its library and NumPy, and no assay."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

from assay import trees
from assay.dtypes import DTYPES, Numbers, numbers
from assay.keepsake import import_lines
from assay.kernels.calls import Held, Key, kernel_run
from assay.kernels.fault import Fault
from assay.kernels.problem import Call, Problem
from assay.kernels.script_parts import CALL, CHANGES, COMMON, ELEMENT_CHECK, PRELUDES, WHOLE_CHECK
from assay.wire import Tensor

# A larger array goes into a file beside the script.
MOST_INLINE = 512


class Code(str):
    """It stands in a printed tree without quotes."""

    def __repr__(self) -> str:
        return str(self)


def plain_numbers(bits: Numbers, dtype: str) -> Numbers:
    values = numbers(bits, dtype)
    return values[..., 0] + 1j * values[..., 1] if DTYPES[dtype].is_complex else values


class Script:
    def __init__(self, problem: Problem, data_file: Path) -> None:
        self.problem, self.data_file = problem, data_file
        self.data: dict[str, Any] = {}
        self.lines: list[str] = []

    def literal(self, values: Numbers) -> str:
        if 0 < values.size <= MOST_INLINE:
            return repr(values.tolist())
        is_f32 = values.dtype == np.float64 and np.array_equal(
            values.astype(np.float32), values, equal_nan=True
        )
        self.data[name := f"a{len(self.data)}"] = values.astype(np.float32) if is_f32 else values
        return f'data["{name}"]'

    def array(self, tensor: Tensor) -> str:
        poison = plain_numbers(tensor.storage[-1:], tensor.dtype).tolist() or [0]
        values = self.literal(plain_numbers(tensor.values(), tensor.dtype))
        layout = f"{list(tensor.strides)}, {tensor.offset}, {tensor.storage.size}, {poison[0]!r}"
        return f'array({values}, "{DTYPES[tensor.dtype].spelling}", {layout})'

    def add_call(self, call: Call, directions: dict[int, Tensor], name: str) -> None:
        """Defines NAME(), which gives the outputs and the derivatives on NAME_inputs."""
        run = kernel_run(self.problem, call, directions)
        self.lines += [f"{name}_inputs = ["]
        self.lines += [
            f"    {self.array(held.tensor)},  # {each.name!r}"
            for held, each in zip(run.held, call.arguments, strict=True)
        ]
        self.lines += ["]", f"{name}_directions = {{"]
        self.lines += [
            f"    {index}: {self.array(run.lay(each))}," for index, each in directions.items()
        ]
        places = (Code(f"x[{place}]") for place in range(len(run.held)))
        positional, keywords, state = trees.rebuilt(
            run.subject.tree, places, self.problem.library.is_array
        )
        words = ", ".join(
            [*map(repr, positional), *(f"{key}={value!r}" for key, value in keywords.items())]
        )
        apply = ".apply" * (
            inspect.isclass(self.problem.kernel) and hasattr(self.problem.kernel, "apply")
        )
        line = (
            f"torch.func.functional_call(kernel, {state!r}, {positional!r}, {keywords!r})"
            if state
            else f"kernel{apply}({words})"
        )
        mode, chosen = call.trial.mode, run.chosen
        derivatives = (
            "[]"
            if mode == "value"
            else f"{mode}(f, [x[place] for place in {chosen}], {name}_directions)"
        )
        if mode == "vjp" and self.problem.backward:
            cotangents = (
                f"tuple({name}_directions.values())"
                if len(directions) > 1
                else f"{name}_directions[{next(iter(directions))}]"
            )
            derivatives = f"leaves([backward({cotangents}, {words})])"
        forward = "    f()\n" * (mode != "vjp" or self.problem.backward is not None)
        self.lines += [
            "}",
            CALL.format(
                name=name, chosen=chosen, line=line, forward=forward, derivatives=derivatives
            ),
        ]

    def value_check(self, fault: Fault) -> str:
        assert fault.truth is not None
        misfit = fault.misfit
        if misfit is None or misfit.test == "each":
            return ELEMENT_CHECK.format(
                index=fault.index, true=fault.true, room=misfit.allowance if misfit else 0
            )
        measure, limit, words = {
            "spread": ("np.sqrt(np.mean(errors**2))", misfit.spread_limit, "the usual error"),
            "bias": (
                "abs(np.nansum(errors * true)) / np.nansum(true**2)",
                misfit.bias_limit,
                "the bias",
            ),
        }[misfit.test]
        return WHOLE_CHECK.format(
            true=self.literal(fault.truth), measure=measure, limit=limit, words=words
        )

    def add_check(self, fault: Fault, call: Call, held: list[Held]) -> None:
        key = fault.key or Key("output", 0)
        chosen = [place for place, each in enumerate(call.arguments) if each.has_derivative]
        result = {
            "output": f"outputs[{key.index}]",
            "tangent": f"derivatives[{key.index}]",
            "gradient": f"derivatives[{chosen.index(key.index) if key.index in chosen else 0}]",
        }.get(key.kind, f"this_inputs[{key.index}]")
        first = f"kept[{key.index}]" if key.kind == "output" else f"numbers({result})"
        if fault.kind == "value":
            self.lines += [f"got = {first}", self.value_check(fault)]
        elif fault.right_type:
            dtype, shape = fault.right_type
            self.lines.append(f'got = str({result}.dtype).split(".")[-1], tuple({result}.shape)')
            self.lines.append(
                f'assert got == {(DTYPES[dtype].spelling, shape)!r}, f"it is {{got}}"'
            )
        elif fault.kind == "changed":
            self.lines += [f"first = {first}", *["later()"] * call.trial.later]
            self.lines.append(
                f"assert np.array_equal(numbers({result}), first, equal_nan=True), {fault.reason!r}"
            )
        elif fault.kind in ("write", "stray write"):
            self.lines.append(
                CHANGES.format(place=key.index + len(held) * (key.kind == "direction"))
            )
            if fault.kind == "stray write" and key.kind == "contents":
                own = held[key.index].tensor
                self.lines.append(
                    f"strided(changed, {own.shape}, {own.strides}, {own.offset})[...] = False"
                )
            self.lines.append(f"assert not changed.any(), {fault.reason!r}")
        elif fault.kind != "error":
            self.lines.append(f"print(outputs, derivatives)  # {fault.reason!r}")

    def text(self, call: Call, directions: dict[int, Tensor], fault: Fault) -> str:
        """Writes the data file too, if one is needed."""
        problem, trial = self.problem, call.trial
        self.add_call(call, directions, "this")
        if trial.later:
            self.add_call(problem.other_call(trial, trial.sizes, 2), directions, "later")
        if trial.earlier is not None:
            self.add_call(
                problem.other_call(trial, {**trial.sizes, **trial.earlier}, 1),
                directions,
                "earlier",
            )
            self.lines.append("earlier()")
        self.lines += ["kept = []", "def keep(outputs):", "    kept[:] = map(numbers, outputs)"]
        self.lines += ["    later()"] * (
            trial.later and (fault.kind != "changed" or trial.mode == "vjp")
        )
        self.lines.append("outputs, derivatives = this(keep)")
        self.add_check(fault, call, kernel_run(problem, call, {}).held)
        devices = (
            [str(each.like.device) for each in call.arguments]
            if problem.library.name == "pytorch"
            else []
        )
        head = [
            "import pathlib",
            "import numpy as np",
            "from numpy import inf, nan",
            "infj, nanj = complex(0, inf), complex(0, nan)",
            PRELUDES[problem.library.name].replace("DEVICE", repr(devices[0] if devices else "cpu"))
            + COMMON,
            *import_lines("kernel", problem.kernel),
            *(import_lines("backward", problem.backward) if problem.backward else []),
        ]
        if problem.library.name == "jax" and any(
            each.tensor.dtype in ("f64", "c128", "i64") for each in call.arguments
        ):
            head.append('jax.config.update("jax_enable_x64", True)')
        if self.data:
            self.data_file.parent.mkdir(parents=True, exist_ok=True)
            np.savez(self.data_file, **self.data)
            head.append(
                f"data = np.load(pathlib.Path(__file__).with_name({self.data_file.name!r}))"
            )
        return "\n".join([*head, "", *self.lines, ""])
