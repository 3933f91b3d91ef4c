"""What the user asked to have checked, and the arguments that it gives for a trial."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from assay import trees
from assay.dtypes import DTYPES, PRECISIONS, bits_of, dtype_named, numbers
from assay.kernels.layouts import dense, repeated
from assay.kernels.trial import COTANGENTS, Sizes, Trial
from assay.kernels.values import changed
from assay.library import Library
from assay.loading import BadInput
from assay.seeding import seed_libraries
from assay.subjects import Subject, parameter_names, state_of
from assay.wire import Tensor

Made = tuple[Sequence[Any], Mapping[str, Any]]


class NotJudged(Exception):
    """The message says why, in words that many trials share."""


def random_for(seed: int, name: str) -> np.random.Generator:
    """An argument's values do not change when another's are shrunk."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def as_made(made: Any) -> Made:
    if isinstance(made, Mapping):
        return (), made
    return (made if isinstance(made, tuple | list) else (made,)), {}


def listed(names: Any) -> list[Any]:
    return [] if names is None else [names] if isinstance(names, str | int) else list(names)


def lies_under(path: str, root: str) -> bool:
    return path == root or path.startswith((f"{root}[", f"{root}."))


def sorted_sizes(name: str, allowed: Iterable[int] | int) -> Sequence[int]:
    if isinstance(allowed, range):
        ordered: Sequence[int] = allowed if allowed.step > 0 else allowed[::-1]
    else:
        given = list(allowed) if isinstance(allowed, Iterable) else [allowed]
        if not all(isinstance(size, int | np.integer) for size in given):
            raise BadInput(f"the sizes for {name} must be integers")
        ordered = sorted({int(size) for size in given})
    if not ordered:
        raise BadInput(f"no size is allowed for {name}")
    return ordered


@dataclass(frozen=True)
class Argument:
    """One array among the arguments, or in a module's state."""

    name: str
    tensor: Tensor
    # As it was made, which tells the device.
    like: Any
    is_state: bool
    is_kept: bool
    may_be_written: bool
    has_derivative: bool
    growth: float = 1.0

    @property
    def is_inexact(self) -> bool:
        return DTYPES[self.tensor.dtype].format is not None

    @property
    def can_vary(self) -> bool:
        return self.is_inexact and not self.is_kept and 0 not in self.tensor.shape


@dataclass(frozen=True)
class Call:
    trial: Trial
    made: Made
    arguments: list[Argument]

    def with_tensors(self, tensors: Iterable[Tensor]) -> "Call":
        pairs = zip(self.arguments, tensors, strict=True)
        return replace(self, arguments=[replace(each, tensor=tensor) for each, tensor in pairs])

    def direction(self, index: int, dtype: str, shape: tuple[int, ...]) -> Tensor:
        """A cotangent or a tangent. Its values fit every dtype, so that all runs get the same."""
        random = random_for(self.trial.seed, f"{COTANGENTS} {index}")
        values = random.standard_normal((*shape, *[2] * DTYPES[dtype].is_complex), np.float32)
        if (kinds := self.trial.values.get(COTANGENTS)) and values.size:
            values = changed(values, kinds, random)[0]
        tensor = dense(dtype, bits_of(values, dtype))
        return repeated(tensor, self.trial.layouts.get(COTANGENTS))


@dataclass
class Problem:
    library: Library
    kernel: Any
    reference: Any
    # It takes the sizes by keyword.
    maker: Callable[..., Any]
    # Whether the maker gives the same values whatever the seed.
    is_example: bool = False
    sizes: Mapping[str, Sequence[int]] = field(default_factory=dict)
    keywords: Mapping[str, Any] = field(default_factory=dict)
    modes: Sequence[str] = ("vjp",)
    wrt: Sequence[int | str] = ()
    mutates: Sequence[int | str] = ()
    keep: Sequence[int | str] = ()
    precision: str | None = None
    # Of the outputs, in place of the reference's. One stands for all that are inexact.
    dtypes: Sequence[str] = ()
    strict: bool = False
    backward: Callable[..., Any] | None = None
    reference_backward: Callable[..., Any] | None = None

    def __post_init__(self) -> None:
        self.sizes = {name: sorted_sizes(name, each) for name, each in self.sizes.items()}
        self.dtypes = [dtype_named(str(each)) for each in self.dtypes]
        if self.precision not in (None, *PRECISIONS):
            raise BadInput(f"unknown precision {self.precision!r}: use {', '.join(PRECISIONS)}")
        if not self.modes or not set(self.modes) <= {"value", "vjp", "jvp"}:
            raise BadInput("the modes are value, vjp and jvp")

    @property
    def name(self) -> str:
        name = getattr(self.kernel, "__name__", type(self.kernel).__name__)
        return "kernel" if name in ("<lambda>", "partial") else str(name)

    def subject(self, made: Made, is_reference: bool = False) -> Subject:
        function = self.reference if is_reference else self.kernel
        backward = (self.reference_backward if is_reference else None) or self.backward
        return Subject(self.library, function, made[0], made[1], backward)

    def make(self, sizes: Sizes, seed: int) -> Made:
        seed_libraries(seed)
        with self.library.keeping(()):
            positional, keywords = as_made(self.maker(**sizes))
        return positional, {**keywords, **self.keywords}

    def names_of(self, made: Made) -> list[tuple[str, list[str]]]:
        """Each array's name, and all that it goes by: the kernel's, the reference's, its place."""
        positional, keywords = made
        theirs = parameter_names(self.reference, len(positional))
        found = []
        for place, (own, tree) in enumerate(zip(self.subject(made).names, positional, strict=True)):
            roots = [theirs[place] if own.startswith("inputs[") else own, theirs[place], str(place)]
            for path, _ in trees.leaves(tree, "", self.library.is_array):
                found.append((roots[0] + path, [root + path for root in roots]))
        for name, tree in [*keywords.items(), *state_of(self.kernel).items()]:
            for path, _ in trees.leaves(
                tree, name.removeprefix("_orig_mod."), self.library.is_array
            ):
                found.append((path, [path]))
        return found

    def refuse_unknown_names(self, made: Made) -> None:
        names = self.names_of(made)
        for option in ("wrt", "mutates", "keep"):
            for root in getattr(self, option):
                is_known = any(lies_under(each, str(root)) for _, own in names for each in own)
                if not is_known and (option, root) != ("mutates", COTANGENTS):
                    known = ", ".join(name for name, _ in names[:20])
                    raise BadInput(f"{option}: no array is named {root}; there are {known}")

    def shared_state(self) -> dict[str, str]:
        """For each name in the reference's state, the kernel's array that stands in for it.

        They are matched by name, or else in order if all parameters have the same shapes."""
        own, theirs = state_of(self.kernel), state_of(self.reference)
        if not own or not theirs:
            return {}
        saved = {name: x for name, x in theirs.items() if name in self.reference.state_dict()}
        plain = {name.removeprefix("_orig_mod."): name for name in own}
        matched = {
            name: plain[name]
            for name, x in saved.items()
            if name in plain and own[plain[name]].shape == x.shape
        }
        ours, wanted = dict(self.kernel.named_parameters()), dict(self.reference.named_parameters())
        are_alike = [x.shape for x in ours.values()] == [x.shape for x in wanted.values()]
        if are_alike and not wanted.keys() <= matched.keys():
            matched |= dict(zip(wanted, ours, strict=True))
        return matched

    def arguments_of(self, made: Made) -> list[Argument]:
        """If any argument of PyTorch requires a gradient, only those that do get one."""
        arrays = [array for _, array in self.subject(made).inputs]
        state, shared = list(state_of(self.kernel)), self.shared_state().values()
        given = len(arrays) - len(state)
        buffers = dict(self.kernel.named_buffers()) if state else {}
        flags = [getattr(array, "requires_grad", False) for array in arrays]
        arguments = []
        for place, (array, (name, aliases)) in enumerate(
            zip(arrays, self.names_of(made), strict=True)
        ):

            def among(roots: Sequence[int | str], aliases: list[str] = aliases) -> bool:
                return any(lies_under(alias, str(root)) for alias in aliases for root in roots)

            own = state[place - given] if place >= given else None
            is_wanted = (
                flags[place] and own in shared if own else flags[place] or not any(flags[:given])
            )
            tensor = self.library.encode(array)
            is_wanted &= self.library.name != "numpy" or self.backward is not None
            is_smooth = self.library.is_inexact(array) and not tensor.dtype.startswith("f8")
            arguments.append(
                Argument(
                    name,
                    tensor,
                    array,
                    is_state=own is not None,
                    is_kept=own is not None or among(self.keep),
                    may_be_written=own in buffers or among(self.mutates),
                    has_derivative=is_smooth and (among(self.wrt) if self.wrt else is_wanted),
                )
            )
        return arguments

    def call_for(self, trial: Trial) -> Call:
        made = self.make(trial.sizes, trial.seed)
        return Call(trial, made, [varied(each, trial) for each in self.arguments_of(made)])

    def other_call(self, trial: Trial, sizes: Sizes, turn: int) -> Call:
        """With the same layouts, and other ordinary values."""
        other = replace(
            trial, seed=trial.seed + turn, sizes=sizes, values={}, earlier=None, later=False
        )
        call = self.call_for(other)
        if not self.is_example:
            return call
        other = replace(other, values={each.name: ("shuffled",) for each in call.arguments})
        return Call(other, call.made, [varied(each, other) for each in call.arguments])


def varied(argument: Argument, trial: Trial) -> Argument:
    if not argument.can_vary:
        return argument
    tensor, growth = argument.tensor, 1.0
    if kinds := trial.values.get(argument.name):
        made = numbers(tensor.values(), tensor.dtype)
        values, growth = changed(made, kinds, random_for(trial.seed, argument.name))
        bits = bits_of(values, tensor.dtype)
        tensor = Tensor.of(tensor.dtype, bits, tensor.strides if all(tensor.strides) else ())
    return replace(
        argument, tensor=repeated(tensor, trial.layouts.get(argument.name)), growth=growth
    )
