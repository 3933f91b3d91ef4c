"""The objects that the flags of `assay check` and `assay gradcheck` name."""

import argparse
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from assay.checking.state import entries_of, is_module, matches
from assay.checking.target import Target
from assay.library import imported_library
from assay.loading import BadInput, load_module, load_name
from assay.seeding import seed_libraries


def kernel_bench(solution: str, problem: str) -> tuple[Any, Any, Callable[..., Any]]:
    """ModelNew gets Model's weights. A size replaces the problem's global of its name."""
    module = load_module(Path(problem.removesuffix(":Model")).resolve())
    for name in ("Model", "get_inputs"):
        if not hasattr(module, name):
            raise BadInput(
                f"{problem} defines no {name}: write --reference FILE.py:FUNCTION, "
                "or give a KernelBench problem"
            )
    models = []
    for kind in (load_name(solution if ":" in solution else f"{solution}:ModelNew"), module.Model):
        seed_libraries()
        models.append(kind(*getattr(module, "get_init_inputs", list)()))
    kernel, reference = models
    own, theirs = entries_of(kernel), entries_of(reference)
    shared = matches(own, theirs)
    if missing := [name for name, _ in reference.named_parameters() if name not in shared]:
        raise BadInput(
            f"ModelNew has no parameter with the name and shape of Model's {missing[0]}, "
            "nor all of its shapes in order"
        )
    for name, stand_in in shared.items():
        own[stand_in].tensor.data.copy_(theirs[name].tensor)

    def maker(**sizes: int) -> Any:
        if unknown := sizes.keys() - vars(module).keys():
            raise BadInput(f"--size: {problem} has no global {min(unknown)}")
        vars(module).update(sizes)
        return module.get_inputs()

    return kernel, reference, maker


def loaded(name: str | None) -> Any:
    found = load_name(name) if name else None
    if inspect.isclass(found) and not hasattr(found, "backward"):
        seed_libraries()
        return found()
    return found


def load_target(options: argparse.Namespace) -> Target:
    """Where the kernel or the reference is not Python's, the other stands in for it."""
    maker, problem = None, options.reference or ""
    has_inputs = options.inputs or options.described
    if problem.endswith(".py") or (problem.endswith(".py:Model") and not has_inputs):
        kernel, reference, maker = kernel_bench(options.target, problem)
    else:
        kernel, reference = loaded(options.target), loaded(problem)
    maker = loaded(options.inputs) or maker
    if maker is None and not options.described:
        raise BadInput("a kernel needs --inputs FILE.py:MAKER or --input")
    backward = loaded(options.vjp)
    library = options.library
    if options.described and not library:
        library = "numpy" if backward else imported_library()
    for module in (kernel, reference):
        if options.device and is_module(module):
            module.to(options.device)
    return Target(
        reference if kernel is None else kernel,
        kernel if reference is None else reference,
        maker,
        backward=backward,
        reference_backward=loaded(options.reference_vjp),
        library=library,
        device=options.device,
    )
