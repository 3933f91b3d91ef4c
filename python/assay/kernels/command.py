"""The problem that the flags of `assay check` describe."""

import argparse
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from assay.functions import library_of
from assay.kernels.drawing import usual_sizes
from assay.kernels.problem import Problem, as_made
from assay.kernels.server import KernelServer
from assay.kernels.sources import described_maker, on_device, parse_sizes
from assay.library import imported_library, open_library
from assay.loading import BadInput, load_module, load_name
from assay.seeding import seed_libraries
from assay.subjects import state_of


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
    own, theirs = state_of(kernel), state_of(reference)
    shared = Problem(open_library("pytorch"), kernel, reference, list).shared_state()
    if missing := [name for name, _ in reference.named_parameters() if name not in shared]:
        raise BadInput(
            f"ModelNew has no parameter with the name and shape of Model's {missing[0]}, "
            "nor all of its shapes in order"
        )
    for name, stand_in in shared.items():
        own[stand_in].data.copy_(theirs[name])

    def maker(**sizes: int) -> Any:
        if unknown := sizes.keys() - vars(module).keys():
            raise BadInput(f"--size: {problem} has no global {min(unknown)}")
        vars(module).update(sizes)
        return module.get_inputs()

    return kernel, reference, maker


def loaded(name: str) -> Any:
    found = load_name(name)
    if inspect.isclass(found) and not hasattr(found, "backward"):
        seed_libraries()
        return found()
    return found


def load_kernel(options: argparse.Namespace) -> KernelServer:
    sizes, maker = parse_sizes(options.size), None
    if options.reference.endswith((".py", ".py:Model")) and not (
        options.reference.endswith(":Model") and (options.inputs or options.input)
    ):
        kernel, reference, maker = kernel_bench(options.target, options.reference)
    else:
        kernel, reference = loaded(options.target), loaded(options.reference)
    backward, reference_backward = (
        load_name(each) if each else None for each in (options.vjp, options.reference_vjp)
    )
    maker = load_name(options.inputs) if options.inputs else maker
    if maker is None and not options.input:
        raise BadInput("a kernel needs --inputs FILE.py:MAKER or --input")
    name = options.library or ("numpy" if backward else imported_library())
    library = open_library(name, options.device if options.input else None)
    if options.input:
        maker = described_maker(options.input, library, kernel, sizes)
    assert maker is not None
    problem = Problem(
        library,
        kernel,
        reference,
        maker,
        is_example=bool(options.input) and all("[" not in each for each in options.input),
        sizes=sizes,
        modes=options.modes or ["vjp"],
        wrt=options.wrt,
        mutates=options.mutates,
        keep=options.keep,
        precision=options.precision,
        dtypes=options.dtypes,
        strict=options.strict,
        backward=backward,
        reference_backward=reference_backward,
    )
    if not options.input:
        name = options.library or library_of(kernel, as_made(maker(**usual_sizes(problem))))
        problem.library = open_library(name, options.device)
    if options.device:
        problem.maker = on_device(maker, options.device)
        for module in (kernel, reference):
            if state_of(module):
                module.to(options.device)
    return KernelServer(problem, options.seed)
