"""The user's objects in one check, and the arguments that they take."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from assay import trees
from assay.library import Array, ArrayLibrary, Library, library_among
from assay.loading import load_name


@dataclass
class Target:
    kernel: Any
    reference: Any
    # It takes the sizes by keyword. Without it, the program makes the arguments.
    maker: Callable[..., Any] | None
    # Whether the maker gives the same values whatever the seed.
    is_example: bool = False
    keywords: Mapping[str, Any] = field(default_factory=dict)
    backward: Callable[..., Any] | None = None
    reference_backward: Callable[..., Any] | None = None
    # By default, the library of the kernel and its arguments, and the device that those are on.
    library: str | ArrayLibrary | None = None
    device: str | None = None
    # What else tells this check from others, such as the test that makes it.
    context: str = ""
    # What a report must say of it.
    notes: Sequence[str] = ()
    # By the name of an argument, the function that maps its values into their domain.
    domains: Mapping[str, Callable[[Array], Array]] = field(default_factory=dict)
    # Lines that a script runs once it has the kernel.
    preparation: Sequence[str] = ()
    # Lines that it runs before, to add the device.
    plugin: Sequence[str] = ()


class Hole:
    """Stands for one of a call's arrays. In a script, it prints as that."""

    def __init__(self, place: int) -> None:
        self.place = place

    def __repr__(self) -> str:
        return f"x[{self.place}]"


def is_hole(value: object) -> bool:
    return type(value) is Hole


class Form(NamedTuple):
    """The arguments of a call, with a Hole for each array."""

    positional: tuple[Any, ...]
    keywords: dict[str, Any]
    # For each array: the keys that lead to it, and an array on its device unless that is the usual.
    keys: list[trees.Keys]
    likes: list[Array]

    @classmethod
    def of(
        cls, made: Any, keywords: Mapping[str, Any], library: Library
    ) -> tuple["Form", list[Array]]:
        """From what a maker returned."""
        if isinstance(made, Mapping):
            tree: Any = (), {**made, **keywords}
        else:
            tree = tuple(made) if isinstance(made, tuple | list) else (made,), dict(keywords)
        found = [each for each in trees.leaves(tree, library.is_array) if library.is_array(each[1])]
        holes = map(Hole, range(len(found)))
        positional, named = trees.mapped(tree, library.is_array, lambda _: next(holes))
        arrays = [array for _, array in found]
        likes = [None if getattr(array, "is_cpu", False) else array for array in arrays]
        return cls(positional, named, [keys for keys, _ in found], likes), arrays

    @classmethod
    def by_name(cls, names: Sequence[str], target: Target) -> "Form":
        """Each goes to the parameter of its name. The others fill the free places in order.
        Those among the target's keywords are no arrays."""
        arrays = [name for name in names if name not in target.keywords]
        values = {name: Hole(place) for place, name in enumerate(arrays)} | dict(target.keywords)
        own, theirs = parameter_names(target.kernel), parameter_names(target.reference)
        places = {own.index(name): name for name in names if name in own}
        keywords = [name for name in names if name in parameter_names(target.kernel, True)]
        for name in names:
            if name in theirs and name not in own and name not in keywords:
                places.setdefault(theirs.index(name), name)
        for name in names:
            if name not in places.values() and name not in keywords:
                places[min(set(range(len(names))) - places.keys())] = name
        count = min(set(range(len(names) + 1)) - places.keys())
        # After a parameter that keeps its default, the others need their names.
        later = {(own or theirs)[place]: name for place, name in places.items() if place > count}
        named = later | dict(zip(keywords, keywords, strict=True))
        keys = {places[place]: (0, place) for place in range(count)}
        keys |= {name: (1, keyword) for keyword, name in named.items()}  # type: ignore[misc]
        return cls(
            tuple(values[places[place]] for place in range(count)),
            {keyword: values[name] for keyword, name in named.items()},
            [keys[name] for name in arrays],
            [None] * len(arrays),
        )

    def notes(self, library: Library) -> list[str]:
        """Arrays in an object of another kind are passed as they are, the same to both sides."""
        kinds = {
            type(leaf).__name__
            for _, leaf in trees.leaves(self[:2], is_hole)
            for _, held in trees.leaves(getattr(leaf, "__dict__", None), library.is_array)
            if library.is_array(held)
        }
        return [
            f"the arrays in an argument of the type {kind} were neither drawn nor compared: "
            "pass them in a dataclass, a dict or a list"
            for kind in sorted(kinds)
        ]

    def filled(self, arrays: Sequence[Array]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        def fill(hole: Hole) -> Array:
            return arrays[hole.place]

        return (
            tuple([trees.mapped(each, is_hole, fill) for each in self.positional]),
            {name: trees.mapped(each, is_hole, fill) for name, each in self.keywords.items()},
        )


def callable_of(function: Any) -> Any:
    return function.apply if isinstance(function, type) and hasattr(function, "apply") else function


def reference_by_name(target: Target, names: Sequence[str]) -> Any:
    """It is called as the kernel is, though it may have the same parameters in another order."""
    own, theirs = parameter_names(target.kernel), parameter_names(target.reference)
    reference, signature = callable_of(target.reference), signature_of(target.reference)
    are_shared = set(names) <= set(own) & set(theirs)
    if not signature or not are_shared or all(own.index(n) == theirs.index(n) for n in names):
        return reference

    def reordered(*positional: Any, **keywords: Any) -> Any:
        bound = signature.bind(**dict(zip(own, positional, strict=False)), **keywords)
        return reference(*bound.args, **bound.kwargs)

    return reordered


def signature_of(function: Any) -> inspect.Signature | None:
    """Without the context of an autograd.Function."""
    owner = getattr(function, "_orig_mod", None) or function
    if getattr(function, "__name__", "") == "apply":
        owner = getattr(function, "__self__", function)
    try:
        signature = inspect.signature(getattr(owner, "forward", owner))
    except (ValueError, TypeError):
        return None
    parameters = list(signature.parameters.values())
    has_context = isinstance(owner, type) and "setup_context" not in vars(owner)
    return signature.replace(parameters=parameters[has_context:])


def parameter_names(function: Any, only_keywords: bool = False) -> list[str]:
    signature = signature_of(function)
    return [
        each.name
        for each in (signature.parameters.values() if signature else ())
        if (
            each.kind == each.KEYWORD_ONLY
            if only_keywords
            else each.kind <= each.POSITIONAL_OR_KEYWORD
        )
    ]


def defaults_to_none(function: Any, key: int | str) -> bool:
    """Of the parameter at that place, or with that name."""
    signature, names = signature_of(function), parameter_names(function)
    name = names[key] if isinstance(key, int) and key < len(names) else key
    return (
        signature is not None
        and name in signature.parameters
        and signature.parameters[str(name)].default is None
    )


def domain_functions(flags: Sequence[str]) -> dict[str, Any]:
    """Of flags such as "x=FILE.py:FUNCTION"."""
    pairs = [flag.split("=", 1) if "=" in flag else ["", flag] for flag in flags]
    return {name: load_name(value) for name, value in pairs if ".py:" in value}


def name_of(function: Any) -> str:
    name = getattr(function, "__name__", type(function).__name__)
    return "kernel" if name in ("<lambda>", "partial") else str(name)


def plain_values(values: Any) -> list[str]:
    """Those whose text is the same in every run. A list may be a record of calls."""
    found = []
    for each in values:
        if isinstance(each, str | int | float | None | Enum) or type(each).__name__ == "dtype":
            found.append(repr(each))
        elif isinstance(each, tuple):
            found += plain_values(each)
        elif callable(each):
            found.append(getattr(each, "__name__", type(each).__name__))
    return found


def settings_of(target: Target, arrays: Sequence[Array]) -> list[str]:
    """What a loop over checks may vary besides the functions and the dtypes."""
    maker = target.maker
    held = inspect.getclosurevars(maker).nonlocals.values() if inspect.isfunction(maker) else ()
    devices = {str(getattr(each, "device", "")) for each in arrays}
    return plain_values([*target.keywords.values(), *held, target.device, *sorted(devices)])


def identity_of(function: Any) -> list[Any]:
    """Where it is defined, and the constants that it was built with. Editing it changes nothing."""
    if isinstance(function, functools.partial):
        return [
            *identity_of(function.func),
            *plain_values([*function.args, *function.keywords.values()]),
        ]
    if hasattr(function, "_orig_mod"):
        return ["compiled", *identity_of(function._orig_mod)]
    if hasattr(function, "__wrapped__"):
        return ["wrapped", *identity_of(function.__wrapped__)]
    if inspect.ismethod(function):
        return [function.__name__, *identity_of(function.__self__)]
    if not inspect.isfunction(function):
        own = (
            function
            if isinstance(function, type) or inspect.isroutine(function)
            else type(function)
        )
        code = getattr(getattr(own, "forward", own.__call__), "__code__", None)
        settings = (
            [] if own is function else plain_values(getattr(function, "__dict__", {}).values())
        )
        return [code and place_of(code.co_filename), getattr(own, "__qualname__", ""), *settings]
    code, held = function.__code__, inspect.getclosurevars(function).nonlocals.values()
    line = code.co_firstlineno if code.co_name == "<lambda>" else 0
    constants = plain_values([*held, *(function.__defaults__ or ())])
    return [place_of(code.co_filename), function.__qualname__, line, *constants]


def formula_of(reference: Any) -> list[Any]:
    """A reference is not edited to mend a failure, so one with no name is known by what it uses."""
    if getattr(reference, "__name__", "") != "<lambda>":
        return identity_of(reference)
    return [*reference.__code__.co_names, *plain_values(reference.__code__.co_consts)]


def place_of(file: str) -> str:
    """The same in every checkout and environment."""
    return os.path.relpath(file) if "-packages" not in file else file.rpartition("-packages")[2]


def library_of(function: Any, arguments: Any) -> str:
    found = [leaf for _, leaf in trees.leaves(arguments, lambda value: hasattr(value, "dtype"))]
    return library_among([function, *found])
