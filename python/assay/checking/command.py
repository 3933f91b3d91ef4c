"""The objects that the flags of `assay check` and `assay gradcheck` name."""

import argparse
import inspect
from typing import Any

from assay.checking.state import is_module
from assay.checking.target import Target
from assay.library import ArrayLibrary, imported_library
from assay.loading import BadInput, load_name
from assay.seeding import seed_libraries
from assay.triton.setting import Switcher


def loaded(name: str | None) -> Any:
    found = load_name(name) if name else None
    if inspect.isclass(found) and not hasattr(found, "backward"):
        seed_libraries()
        return found()
    return found


def load_target(options: argparse.Namespace) -> Target:
    with Switcher():
        return named_target(options)


def named_target(options: argparse.Namespace) -> Target:
    """Where the kernel or the reference is not Python's, the other stands in for it."""
    maker, problem = None, options.reference or ""
    notes: list[str] = []
    has_inputs = options.inputs or options.described
    if problem.endswith(".py") or (problem.endswith(".py:Model") and not has_inputs):
        # It needs PyTorch, and other kernels may not.
        from assay.checking.kernel_bench import kernel_bench

        kernel, reference, maker, notes = kernel_bench(options.target, problem, options.size)
    else:
        kernel, reference = loaded(options.target), loaded(problem)
    maker = loaded(options.inputs) or maker
    if maker is None and not options.described:
        raise BadInput("a kernel needs --inputs FILE.py:MAKER or --input")
    backward = loaded(options.vjp)
    library = options.library
    if ".py:" in (library or ""):
        library = load_name(library)
        if not isinstance(library, ArrayLibrary):
            raise BadInput(f"{options.library} is no assay.ArrayLibrary")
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
        notes=notes,
    )
