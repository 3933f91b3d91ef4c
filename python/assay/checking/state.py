"""The parameters and buffers of PyTorch modules, which each call gets as arguments."""

import functools
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from assay.library import Array


@dataclass
class Entry:
    name: str
    tensor: Array
    # parameter, buffer, or lone if the other function shows no module.
    role: str
    is_saved: bool
    # The dicts that hold it, each with its key there.
    slots: list[tuple[dict[str, Array], str]] = field(default_factory=list)
    requires_grad: bool = False

    def present(self, role: str) -> Array:
        """A module may have replaced it. The kernel's slot is the first."""
        held, key = self.slots[0 if role == "kernel" else -1]
        return held[key].data if self.role == "lone" else held[key]


def is_module(value: object) -> bool:
    return not isinstance(value, type) and hasattr(value, "named_parameters")


def modules_of(function: Any) -> list[Any]:
    """The function itself, or else those that it refers to."""
    if is_module(function):
        return [function]
    held: list[Any] = [getattr(function, "__self__", None)]
    if isinstance(function, functools.partial):
        held = [*modules_of(function.func), *function.args, *function.keywords.values()]
    elif inspect.isfunction(function):
        used = inspect.getclosurevars(function)
        held = [*used.nonlocals.values(), *used.globals.values()]
    return list({id(each): each for each in held if is_module(each)}.values())


def entries_of(module: Any) -> dict[str, Entry]:
    """A tensor that is tied to another has one entry."""
    found: dict[int, Entry] = {}
    for role, kind in (("parameter", "_parameters"), ("buffer", "_buffers")):
        for path, owner in module.named_modules() if module is not None else ():
            held = vars(owner).get(kind, {})
            for key, tensor in held.items():
                name = f"{path}.{key}".replace("_orig_mod.", "").removeprefix(".")
                is_saved = key not in owner._non_persistent_buffers_set
                if tensor is not None:
                    entry = found.setdefault(id(tensor), Entry(name, tensor, role, is_saved))
                    entry.slots.append((held, key))
    return {entry.name: entry for entry in found.values()}


def matches(own: dict[str, Entry], theirs: dict[str, Entry]) -> dict[str, str]:
    """For names in the reference's state, the kernel's name that stands in for each: by name, or
    else in order if all parameters have the same shapes."""
    matched = {
        name: name
        for name, entry in theirs.items()
        if name in own
        and own[name].tensor.shape == entry.tensor.shape
        and (entry.is_saved or entry.tensor is own[name].tensor)
    }
    ours, wanted = (
        {name: entry.tensor.shape for name, entry in side.items() if entry.role == "parameter"}
        for side in (own, theirs)
    )
    if list(ours.values()) == list(wanted.values()) and not wanted.keys() <= matched.keys():
        matched |= dict(zip(wanted, ours, strict=True))
    return matched


def are_folded(own: dict[str, Entry], theirs: dict[str, Entry], matched: dict[str, str]) -> bool:
    """Whether the kernel lacks parameters of the reference, and its matrices were made from the
    reference's, as when a norm is folded into them. Unrelated ones agree in half their signs."""
    if all(name in matched for name, entry in theirs.items() if entry.role == "parameter"):
        return False
    pairs = [(own[ours].tensor, theirs[name].tensor) for name, ours in matched.items()]
    signs = [
        (x.flatten()[:4096].float().cpu() > 0) == (y.flatten()[:4096].float().cpu() > 0)
        for x, y in pairs
        if x.ndim > 1 and x.is_floating_point()
    ]
    return bool(4 * sum(int(each.sum()) for each in signs) > 3 * sum(map(len, signs)))


class State:
    def __init__(self, kernel: Any, reference: Any) -> None:
        found = modules_of(kernel), modules_of(reference)
        modules = [each[0] if len(each) == 1 else None for each in found]
        own, theirs = map(entries_of, modules)
        are_modules = is_module(kernel) and is_module(reference)
        # Those that are arguments of each call.
        self.entries: list[Entry] = []
        matched = matches(own, theirs)
        takes_any = are_modules and not are_folded(own, theirs, matched)
        for name, stand_in in matched.items():
            entry, other = own[stand_in], theirs[name]
            # A module that is folded, or only referred to, may have other weights on purpose.
            if takes_any or entry.tensor.equal(other.tensor.to(entry.tensor)):
                entry.slots += theirs.pop(name).slots
                entry.requires_grad = are_modules and entry.tensor.requires_grad
                self.entries.append(own.pop(stand_in))
        if not self.entries and not (own and theirs):
            for side in (own, theirs):
                for entry in [each for each in side.values() if each.role == "parameter"]:
                    entry.role = "lone"
                    self.entries.append(side.pop(entry.name))
        self.others = {"kernel": list(own.values()), "reference": list(theirs.values())}
        self.modules = modules
        # What the check leaves out.
        self.notes: list[str] = []
        if names := [name for name, entry in theirs.items() if entry.is_saved]:
            listed = ", ".join(names[:4]) + f" and {len(names) - 4} more" * (len(names) > 4)
            self.notes.append(
                f"the kernel has no equal of the reference's {listed}: neither drawn nor compared"
            )
        if any(len(each) > 1 for each in found):
            self.notes.append(
                "a function uses several modules, so their parameters were not drawn: "
                "pass one module that holds them"
            )
        elif not are_modules and any(each.role != "buffer" for each in self.entries):
            self.notes.append(
                "the gradients of parameters were not checked: for that, pass two modules"
            )

    def is_empty(self) -> bool:
        return not (self.entries or self.others["kernel"] or self.others["reference"])

    def copies_for(self, role: str, is_wide: bool) -> list[tuple[Entry, Array]]:
        """Of what is no argument. A call may write a buffer, and the module must stay as it is."""
        return [
            (
                entry,
                entry.tensor.double()
                if is_wide and entry.tensor.is_floating_point()
                else entry.tensor.clone(),
            )
            for entry in self.others[role]
            if is_wide or entry.role == "buffer"
        ]


@contextmanager
def installed(pairs: Sequence[tuple[Entry, Array]]) -> Iterator[None]:
    """A lone tensor changes in place, so that a function that holds it sees the change."""
    before = [entry.tensor.data for entry, _ in pairs]
    try:
        for entry, tensor in pairs:
            if entry.role == "lone":
                entry.tensor.data = tensor
            else:
                for held, key in entry.slots:
                    held[key] = tensor
        yield
    finally:
        for (entry, _), data in zip(pairs, before, strict=True):
            if entry.role == "lone":
                entry.tensor.data = data
            for held, key in entry.slots:
                held[key] = entry.tensor
