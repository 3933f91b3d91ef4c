"""What the program is told of a check's functions and their arguments."""

from dataclasses import dataclass

from assay import trees
from assay.checking.calls import Function
from assay.checking.shared import SharedMemory
from assay.checking.state import State, is_module
from assay.checking.target import (
    Form,
    Target,
    formula_of,
    identity_of,
    is_hole,
    name_of,
    settings_of,
)
from assay.library import Array, Library
from assay.wire import Message


@dataclass
class Describer:
    memory: SharedMemory
    library: Library
    functions: list[Function]

    def argument(self, array: Array, name: str, role: str = "given") -> Message:
        tensor = self.memory.put(self.library.dtype_of(array), self.library.bits(array))
        tensor.update(name=name, role=role, requires_grad=getattr(array, "requires_grad", False))
        if strides := self.library.strides_of(array):
            tensor["strides"] = strides
        return tensor

    def arguments(self, form: Form, arrays: list[Array]) -> list[Message]:
        """Each goes by the kernel's name for it, by the reference's, and by its place."""
        found = []
        integers = [
            x for _, x in trees.leaves(form[:2], is_hole) if type(x) is int and abs(x) < 1 << 62
        ]
        for (kind, root, *keys), array in zip(form.keys, arrays, strict=True):
            roots = [str(root)]
            if kind == 0:
                known = [
                    each.parameter_names[root]
                    for each in self.functions
                    if root < len(each.parameter_names)
                ]
                roots = [*(known or [f"inputs[{root}]"]), *roots]
            name, *aliases = (trees.path_text(each, tuple(keys)) for each in roots)
            found.append(self.argument(array, name) | {"aliases": aliases})
            if integers and not self.library.is_inexact(array):
                found[-1]["companions"] = integers[:64]
        return found


def facts_of(
    target: Target, library: Library, state: State, form: Form, arrays: list[Array]
) -> Message:
    identity = [
        identity_of(target.kernel),
        identity_of(target.backward),
        formula_of(target.reference),
    ]
    constants = settings_of(target, arrays)
    are_modules = is_module(target.kernel) and is_module(target.reference)
    return {
        "name": name_of(target.kernel),
        "version": f"{library.name} {library.version}".strip(),
        "identity": repr([target.context, identity, constants]),
        "strides": library.has_strides,
        "derivatives": library.has_derivatives or target.backward is not None,
        "compiles_each_shape": library.compiles_each_shape,
        "own_backward": target.backward is not None,
        "borrows_backward": target.backward is not None and target.reference_backward is None,
        # MLX works out much of f64 in f32, so a smaller nudge would be lost.
        "finest_nudge": 1e-6 if library.name == "mlx" else 1e-10,
        "notes": [*target.notes, *state.notes] + form.notes(library),
        "reserves": library.name in ("pytorch", "numpy")
        and target.device in (None, "cpu")
        and all(getattr(each, "is_cpu", True) for each in arrays),
        "no_grad": library.name == "pytorch" and target.backward is None,
        "own_parameters": not are_modules or bool(state.others["kernel"]),
        "modules": are_modules,
        "layers": library.name == "pytorch"
        and all(each is not None and any(True for _ in each.children()) for each in state.modules),
    }
