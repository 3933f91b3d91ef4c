"""A KernelBench problem and its solution, at sizes that fit."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from assay import trees
from assay.checking.state import entries_of, matches
from assay.loading import BadInput, load_name, new_module
from assay.seeding import seed_libraries

# In the inputs, the weights and the result together.
MOST_ELEMENTS = 1 << 20
# Smaller numbers are mostly windows, strides and counts of groups or heads.
LEAST_HALVED = 16

# A global, and the position in it if it is a tuple or a list.
Key = tuple[str, int | None]
Sizes = Mapping[Key, int]


class Problem:
    """Its file runs a statement at a time, so that what derives from a size follows that."""

    def __init__(self, path: Path) -> None:
        self.path, self.module = path, new_module(path)
        self.statements = ast.parse(path.read_bytes(), path).body
        # The integers that its globals are set to outright.
        self.written: dict[Key, int] = {}

    def run(self, sizes: Sizes) -> None:
        found = vars(self.module)
        futures = [each for each in self.statements if getattr(each, "module", "") == "__future__"]
        for statement in self.statements:
            exec(compile(ast.Module([*futures, statement], []), self.path, "exec"), found)
            if not isinstance(statement, ast.Assign | ast.AnnAssign):
                continue
            names = [each for each in ast.walk(statement) if isinstance(each, ast.Name)]
            is_outright = all(isinstance(each.ctx, ast.Store) or each.id == "int" for each in names)
            for name in {each.id for each in names if is_outright} & found.keys():
                found[name] = self.resized(name, found[name], sizes)

    def resized(self, name: str, value: Any, sizes: Sizes, position: int | None = None) -> Any:
        if type(value) in (tuple, list) and position is None:
            return type(value)(self.resized(name, x, sizes, at) for at, x in enumerate(value))
        if type(value) is not int:
            return value
        self.written[name, position] = value
        return sizes.get((name, position), value)

    def built(self, kind: Callable[..., Any]) -> Any:
        seed_libraries()
        return kind(*getattr(self.module, "get_init_inputs", list)())

    def elements(self, sizes: Sizes, runs_model: bool) -> int | None:
        """Nothing is allocated. None if the problem does not take these sizes."""
        try:
            import torch

            with torch.device("meta"), torch.no_grad():
                self.run(sizes)
                model, inputs = self.built(self.module.Model), self.module.get_inputs()
                held = [inputs, list(model.state_dict().values()), runs_model and model(*inputs)]
        except Exception:
            return None
        leaves = trees.leaves(held, torch.is_tensor)
        return sum(int(x.numel()) for _, x in leaves if torch.is_tensor(x))


def halvings(sizes: Sizes, free: Sequence[Key]) -> list[Sizes]:
    """The largest first: with all that equal it, and then alone. An odd size stays odd."""
    found: list[Sizes] = []
    for size in sorted({sizes[key] for key in free if sizes[key] >= LEAST_HALVED}, reverse=True):
        equals = [key for key in free if sizes[key] == size]
        groups = [equals, *([key] for key in equals if len(equals) > 1)]
        found += [{**sizes, **dict.fromkeys(keys, size // 2 | size % 2)} for keys in groups]
    return found


def fitted(problem: Problem, declared: Sizes) -> Sizes:
    """Halves sizes while that saves a twentieth, and the model still takes them. Each is counted
    at its least if it is declared."""
    count = problem.elements(declared, False)
    free = [key for key in problem.written if (key[0], None) not in declared]
    if count is None or count <= MOST_ELEMENTS:
        return {}
    sizes: Sizes = {**problem.written, **declared}
    # A model whose steps depend on values does not run on shapes alone.
    with_result = problem.elements(sizes, True)
    count = with_result or count
    while count > MOST_ELEMENTS:
        for smaller in halvings(sizes, free):
            fewer = problem.elements(smaller, with_result is not None)
            if fewer is not None and fewer < 0.95 * count:
                sizes, count = smaller, fewer
                break
        else:
            break
    return {key: sizes[key] for key in free if sizes[key] != problem.written[key]}


def notes_on(problem: Problem, sizes: Sizes) -> list[str]:
    changes = ", ".join(
        f"{name}{'' if position is None else [position]} from {problem.written[name, position]} "
        f"to {size}"
        for (name, position), size in sizes.items()
    )
    note = f"the problem's sizes were scaled down to fit: {changes}. --size keeps or sets one"
    return [note] if sizes else []


def share_weights(kernel: Any, reference: Any) -> None:
    own, theirs = entries_of(kernel), entries_of(reference)
    shared = matches(own, theirs)
    if missing := [name for name, _ in reference.named_parameters() if name not in shared]:
        raise BadInput(
            f"ModelNew has no parameter with the name and shape of Model's {missing[0]}, "
            "nor all of its shapes in order"
        )
    for name, stand_in in shared.items():
        own[stand_in].tensor.data.copy_(theirs[name].tensor)


def kernel_bench(
    solution: str, file: str, flags: Sequence[str]
) -> tuple[Any, Any, Callable[..., Any], list[str]]:
    """ModelNew gets Model's weights. A size replaces the problem's global of its name. `flags` are
    the values of --size."""
    problem = Problem(Path(file.removesuffix(":Model")).resolve())
    least = [found for flag in flags if (found := re.fullmatch(r"(\w+)=(\d+)(.*)", flag))]
    smaller = fitted(problem, {(each[1], None): int(each[2]) for each in least})
    # A size with one value may be one that the models are built with.
    problem.run({**smaller, **{(each[1], None): int(each[2]) for each in least if not each[3]}})
    module = problem.module
    for name in ("Model", "get_inputs"):
        if not hasattr(module, name):
            raise BadInput(
                f"{file} defines no {name}: write --reference FILE.py:FUNCTION, "
                "or give a KernelBench problem"
            )
    kernel = problem.built(load_name(solution if ":" in solution else f"{solution}:ModelNew"))
    reference = problem.built(module.Model)
    share_weights(kernel, reference)

    def maker(**sizes: int) -> Any:
        if unknown := sizes.keys() - vars(module).keys():
            raise BadInput(f"--size: {file} has no global {min(unknown)}")
        vars(module).update(sizes)
        return module.get_inputs()

    return kernel, reference, maker, notes_on(problem, smaller)
