"""Finds a place in the call for what an `--input` file holds besides its arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from assay.checking.target import Target, parameter_names
from assay.checking.weights import Unread, contents_of
from assay.loading import BadInput
from assay.wire import Tensor


class InputFiles:
    def __init__(self) -> None:
        # By file: all that it holds, with Tensor itself in the place of each array.
        self.outlines: dict[str, dict[str, Any]] = {}

    def arrays_in(self, file: str, wanted: str = "") -> dict[str, Tensor]:
        try:
            contents = contents_of(Path(file))
        except (ValueError, OSError) as error:
            raise BadInput(str(error)) from None
        arrays = {name: each for name, each in contents.items() if isinstance(each, Tensor)}
        if wanted in contents.keys() - arrays.keys():
            raise BadInput(f"{wanted} in it is {described(contents[wanted])}")
        if not arrays:
            held = "".join(f"; {name} is {described(each)}" for name, each in contents.items())
            raise BadInput(f"it holds no array{held[:300]}")
        self.outlines[file] = {**contents, **dict.fromkeys(arrays, Tensor)}
        return arrays

    def placed(
        self, files: Sequence[str], names: Sequence[str], target: Target
    ) -> tuple[list[str], Target]:
        """The names of all arguments in order, and the target with those that are no arrays. A
        plain value is one if it is an item of the file's list, or has a parameter's name."""
        parameters = {
            name
            for function in (target.kernel, target.reference)
            for name in parameter_names(function) + parameter_names(function, True)
        }
        order, constants, notes = list(names), {}, list(target.notes)
        for file in files:
            if file not in self.outlines:
                self.arrays_in(file)
            outline: Mapping[str, Any] = self.outlines[file]
            place = min(order.index(name) for name, each in outline.items() if each is Tensor)
            left_out = []
            for number, (name, each) in enumerate(outline.items()):
                is_item = name == f"{Path(file).stem}{number or ''}"
                if each is Tensor:
                    place = order.index(name) + 1
                elif name in order or not (is_item or name in parameters):
                    left_out.append(name)
                elif isinstance(each, Unread):
                    raise BadInput(f"--input {file}: {name} in it is {described(each)}")
                else:
                    order.insert(place, name)
                    place, constants[name] = place + 1, each
            if left_out:
                notes.append(f"of {file}, these were no arguments: {', '.join(left_out)[:200]}")
        return order, replace(target, keywords=constants, notes=notes)


def described(value: Any) -> str:
    return f"not read: {value.reason}" if isinstance(value, Unread) else "no array"
