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
from assay.wire import Tensor

# A larger array goes into a file beside the script.
MOST_INLINE = 512

COMMON = """
def array(values, dtype, strides, offset, room, poison):
    \"""A view of a storage that holds `poison` wherever the view does not reach.\"""
    values = np.asarray(values)
    flat = np.full(room, poison, values.dtype)
    steps = [step * flat.itemsize for step in strides]
    np.lib.stride_tricks.as_strided(flat[offset:], values.shape, steps)[...] = values
    storage, view = lay(flat, dtype, values.shape, strides, offset)
    storages.append((storage, numbers(storage)))
    return view

def leaves(tree):
    parts = tree.values() if hasattr(tree, "keys") else tree
    if hasattr(tree, "keys") or isinstance(tree, (tuple, list)):
        return [leaf for part in parts for leaf in leaves(part)]
    return [tree] if hasattr(tree, "dtype") or isinstance(tree, float) else []

storages = []
"""
# Each defines lay, numbers, vjp and jvp. The last two take the function of all outputs.
PRELUDES = {
    "pytorch": """import torch
torch.use_deterministic_algorithms(True, warn_only=True)  # It fills fresh memory with NaN.

def lay(flat, dtype, shape, strides, offset):
    storage = torch.tensor(flat).to(DEVICE, getattr(torch, dtype))
    return storage, storage.as_strided(shape, strides, offset).detach()

def numbers(x):
    x = torch.as_tensor(x).detach().cpu().resolve_conj()
    x = torch.view_as_real(x) if x.is_complex() else x
    return (x.double() if x.is_floating_point() else x).numpy().copy()

def vjp(f, xs, gs):
    ys = f(*(x.requires_grad_() for x in xs))
    roots = [(ys[place], g) for place, g in gs.items() if ys[place].requires_grad]
    if not roots:
        return [torch.zeros_like(x) for x in xs]
    return torch.autograd.grad([y for y, _ in roots], xs, [g for _, g in roots], materialize_grads=True)

def jvp(f, xs, ts):
    ad = torch.autograd.forward_ad
    with ad.dual_level():
        return [ad.unpack_dual(y).tangent for y in f(*map(ad.make_dual, xs, ts.values()))]
""",
    "jax": """import jax

def lay(flat, dtype, shape, strides, offset):
    view = np.lib.stride_tricks.as_strided(flat[offset:], shape, [step * flat.itemsize for step in strides])
    x = jax.numpy.asarray(view.astype(getattr(jax.numpy, dtype)))
    return x, x

def numbers(x):
    x = np.asarray(x)
    return np.stack([x.real, x.imag], -1) if x.dtype.kind == "c" else x.astype(x.dtype if x.dtype.kind in "iub" else float)

def vjp(f, xs, gs):
    f(*xs)
    _, pull_back = jax.vjp(lambda *xs: [y for place, y in enumerate(f(*xs, keep=False)) if place in gs], *xs)
    return [d.conj() for d in pull_back([g.conj() for g in gs.values()])]

def jvp(f, xs, ts):
    return jax.jvp(lambda *xs: f(*xs, keep=False), xs, list(ts.values()))[1]
""",
    "mlx": """import mlx.core as mx

def lay(flat, dtype, shape, strides, offset):
    storage = mx.array(flat, getattr(mx, dtype.replace("bool", "bool_")))
    return storage, mx.as_strided(storage, shape, strides, offset)

def numbers(x):
    x = np.array(x.astype(mx.float32) if x.dtype == mx.bfloat16 else x)
    return np.stack([x.real, x.imag], -1) if x.dtype.kind == "c" else x

def vjp(f, xs, gs):
    f(*xs)
    return mx.vjp(lambda *xs: [y for place, y in enumerate(f(*xs, keep=False)) if place in gs], xs, list(gs.values()))[1]

def jvp(f, xs, ts):
    return mx.jvp(lambda *xs: f(*xs, keep=False), xs, list(ts.values()))[1]
""",
    "numpy": """
def lay(flat, dtype, shape, strides, offset):
    storage = flat.astype(dtype)
    return storage, np.lib.stride_tricks.as_strided(storage[offset:], shape, [step * storage.itemsize for step in strides])

def numbers(x):
    x = np.array(x)
    return np.stack([x.real, x.imag], -1) if x.dtype.kind == "c" else x
""",
}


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
        """Defines NAME(), which gives the outputs and the derivatives, on the arrays NAME_inputs."""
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
            derivatives = f"[leaves([backward({cotangents}, {words})])[place] for place in {list(range(len(chosen)))}]"
        self.lines += [
            "}",
            f"def {name}(between=lambda outputs: None):",
            f"    x, outputs = list({name}_inputs), []",
            "    def f(*xs, keep=True):",
            f"        for place, each in zip({chosen}, xs):",
            "            x[place] = each",
            f"        ys = leaves({line})",
            "        if keep:",
            "            outputs[:] = ys",
            "            between(ys)",
            "        return ys",
            *["    f()"] * (mode != "vjp" or self.problem.backward is not None),
            f"    return outputs, {derivatives}",
            "",
        ]

    def add_value_check(self, fault: Fault) -> None:
        assert fault.truth is not None
        misfit, index = fault.misfit, fault.index
        if misfit is None or misfit.test == "each":
            room = misfit.allowance if misfit else 0
            self.lines += [
                f"got, true = got.reshape(-1)[{index}].item(), {fault.true!r}",
                f'assert got == true or abs(got - true) <= {room:.3g}, f"got {{got}}, and it should be {{true}}"',
            ]
            return
        self.lines += [
            f"true = np.array({self.literal(fault.truth)}, float)",
            "errors = np.nan_to_num(got - true, posinf=0, neginf=0)",
        ]
        if misfit.test == "spread":
            measure, limit, words = (
                "np.sqrt(np.mean(errors**2))",
                misfit.spread_limit,
                "the errors' root mean square",
            )
        else:
            measure, limit, words = (
                "abs(np.nansum(errors * true)) / np.nansum(true**2)",
                misfit.bias_limit,
                "the bias",
            )
        self.lines += [
            f"found = {measure}",
            f'assert found <= {limit:.3g}, f"{words} is {{found}}, and rounding explains {limit:.3g}"',
        ]

    def add_check(self, fault: Fault, call: Call, held: list[Held]) -> None:
        key = fault.key or Key("output", 0)
        chosen = [place for place, each in enumerate(call.arguments) if each.has_derivative]
        result = {
            "output": f"outputs[{key.index}]",
            "tangent": f"derivatives[{key.index}]",
            "gradient": f"derivatives[{chosen.index(key.index) if key.index in chosen else 0}]",
        }.get(key.kind, f"this_inputs[{key.index}]")
        if fault.kind == "value":
            self.lines.append(
                f"got = kept[{key.index}]" if key.kind == "output" else f"got = numbers({result})"
            )
            self.add_value_check(fault)
        elif fault.right_type:
            dtype, shape = fault.right_type
            self.lines.append(f'got = str({result}.dtype).split(".")[-1], tuple({result}.shape)')
            self.lines.append(
                f'assert got == {(DTYPES[dtype].spelling, shape)!r}, f"it is {{got}}"'
            )
        elif fault.kind == "changed":
            self.lines.append(
                f"first = {'kept[' + str(key.index) + ']' if key.kind == 'output' else f'numbers({result})'}"
            )
            self.lines += ["later()"] * call.trial.later
            self.lines.append(
                f"assert np.array_equal(numbers({result}), first, equal_nan=True), {fault.reason!r}"
            )
        elif fault.kind in ("write", "stray write"):
            self.lines.append(
                f"storage, before = storages[{key.index + len(held) * (key.kind == 'direction')}]"
            )
            self.lines.append(
                "changed = (numbers(storage) != before) & ~(np.isnan(numbers(storage)) & np.isnan(before))"
            )
            if fault.kind == "stray write" and key.kind == "contents":
                tensor = held[key.index].tensor
                self.lines.append(
                    f"np.lib.stride_tricks.as_strided(changed[{tensor.offset}:], {tensor.shape}, {tensor.strides})[...] = False"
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
