"""Calls the kernel or the reference, and collects what it gives and what it writes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from assay.dtypes import DTYPES, bits_of, numbers, widened
from assay.kernels.layouts import Writes, dense, placed, writes_into
from assay.kernels.problem import Call, Problem
from assay.kernels.trial import COTANGENTS
from assay.library import Array, Arrays, Library
from assay.subjects import Subject
from assay.wire import Tensor


@dataclass(frozen=True)
class Key:
    """Names one result. Its `index` counts outputs, or for the other kinds arguments."""

    # output, tangent, gradient or contents.
    kind: str
    index: int


@dataclass
class Held:
    """An array in memory that is watched."""

    tensor: Tensor
    storage: Array
    array: Array

    @classmethod
    def of(cls, library: Library, tensor: Tensor, like: Array) -> "Held":
        if not library.has_strides or 0 in tensor.shape:
            return cls(tensor, None, library.decode(tensor.copy(), like))
        storage = library.decode(dense(tensor.dtype, tensor.storage.copy()), like)
        return cls(tensor, storage, library.view(storage, tensor))

    def writes(self, library: Library) -> Writes:
        if self.storage is None or not library.writes_through_views:
            return Writes(inside=not library.encode(self.array).equals(self.tensor))
        return writes_into(self.tensor, library.encode(self.storage).storage)


def snapshot(library: Library, value: Array) -> Tensor:
    """A dense copy. A Python number counts as f64."""
    if not library.is_array(value):
        return dense("c128" if isinstance(value, complex) else "f64", np.array(value + 0.0))
    tensor = library.encode(value)
    return dense(tensor.dtype, tensor.values())


@dataclass
class Run:
    """One call, forward and then backward."""

    problem: Problem
    call: Call
    subject: Subject
    held: list[Held]
    # What the subject takes. The reference's state is not the kernel's.
    arrange: Callable[[Arrays], Arrays] = list
    # Turns a direction into what this run takes.
    lay: Callable[[Tensor], Tensor] = lambda tensor: tensor
    # By output, or in forward mode by argument. Those that are missing are drawn.
    directions: dict[int, Tensor] = field(default_factory=dict)
    between: Callable[["Run"], None] = lambda run: None
    held_directions: list[Held] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    results: dict[Key, Array] = field(default_factory=dict)
    is_backward: bool = False

    @property
    def library(self) -> Library:
        return self.problem.library

    @property
    def chosen(self) -> list[int]:
        return [place for place, each in enumerate(self.call.arguments) if each.has_derivative]

    def forward(self, *xs: Array) -> list[Array]:
        """All outputs, as a function of the arguments that have a derivative."""
        arrays = [each.array for each in self.held]
        for place, x in zip(self.chosen, xs, strict=False):
            arrays[place] = x
        self.subject(self.arrange(arrays))
        self.paths = [path for path, _ in self.subject.outputs()]
        return [y for _, y in self.subject.outputs()]

    def is_inexact(self, y: Array) -> bool:
        return self.library.is_array(y) and self.library.is_inexact(y)

    def direction(self, index: int, like: Array, is_used: bool = True) -> Array:
        dtype, shape = self.library.dtype_of(like), tuple(like.shape)
        if index not in self.directions:
            drawn = self.call.direction(index, dtype, shape)
            self.directions[index] = (
                drawn if is_used else dense(dtype, np.zeros_like(drawn.values()))
            )
        tensor = self.directions[index]
        if tensor.dtype != dtype:
            tensor = dense(dtype, bits_of(numbers(tensor.values(), tensor.dtype), dtype))
        self.held_directions.append(Held.of(self.library, self.lay(tensor), like))
        return self.held_directions[-1].array

    def take_outputs(self, ys: Arrays) -> None:
        self.results = {Key("output", index): y for index, y in enumerate(ys)}
        self.between(self)

    def cotangents_for(self, ys: Arrays) -> list[Array]:
        """The first run draws them, and gives none to an output that it does not differentiate."""
        self.take_outputs(ys)
        self.is_backward = True
        return [
            self.direction(index, y, getattr(y, "requires_grad", True))
            for index, y in enumerate(ys)
            if self.is_inexact(y)
        ]

    def pull_back(self, xs: Arrays) -> Arrays:
        if self.subject.backward is None:
            return self.library.gradients(self.forward, xs, self.cotangents_for)
        cotangents = self.cotangents_for(self.forward())
        arrays = [each.array for each in self.held]
        found = self.subject.call_backward(self.subject.backward, arrays, cotangents)
        return [
            np.zeros_like(arrays[place]) if found[place] is None else found[place]
            for place in self.chosen
        ]

    def go(self) -> "Run":
        xs, mode = [self.held[place].array for place in self.chosen], self.call.trial.mode
        if mode == "vjp":
            gradients = self.pull_back(xs)
            self.results |= {
                Key("gradient", place): d for place, d in zip(self.chosen, gradients, strict=True)
            }
            return self
        self.take_outputs(self.forward())
        if mode == "jvp":
            places = [key.index for key, y in self.results.items() if self.is_inexact(y)]
            tangents = [self.direction(place, x) for place, x in zip(self.chosen, xs, strict=True)]
            _, found = self.library.jvp(
                lambda *xs: [y for y in self.forward(*xs) if self.is_inexact(y)], xs, tangents
            )
            self.results |= {
                Key("tangent", place): d for place, d in zip(places, found, strict=True)
            }
        return self

    def name_of(self, key: Key) -> str:
        if key.kind in ("output", "tangent"):
            return "the tangent of " * (key.kind == "tangent") + self.paths[key.index]
        name = self.call.arguments[key.index].name
        return f"the gradient of {name}" if key.kind == "gradient" else f"what is written to {name}"


def kernel_run(problem: Problem, call: Call, directions: dict[int, Tensor]) -> Run:
    """With the trial's layouts. What may be written gets a poison in which any write shows."""
    trial, library = call.trial, problem.library

    def lay(tensor: Tensor, name: str, is_finite: bool) -> Tensor:
        if not library.has_strides:
            return tensor
        return placed(tensor, trial.layouts.get(name), is_finite or trial.seed % 4 == 0)

    held = [
        Held.of(library, lay(each.tensor, each.name, each.may_be_written), each.like)
        for each in call.arguments
    ]
    return Run(
        problem,
        call,
        problem.subject(call.made),
        held,
        lay=lambda tensor: lay(tensor, COTANGENTS, False),
        directions=dict(directions),
    )


def in_f64(tensor: Tensor) -> Tensor:
    if DTYPES[tensor.dtype].format is None:
        return tensor
    return dense(
        widened(tensor.dtype),
        bits_of(numbers(tensor.values(), tensor.dtype), widened(tensor.dtype)),
    )


def reference_run(
    problem: Problem, call: Call, directions: dict[int, Tensor], is_wide: bool = False
) -> Run:
    """On dense copies. A module gets the kernel's weights."""
    library, subject, shared = (
        problem.library,
        problem.subject(call.made, True),
        problem.shared_state(),
    )

    def hold(tensor: Tensor, like: Array) -> Held:
        plain = in_f64(tensor) if is_wide else dense(tensor.dtype, tensor.values())
        return Held(plain, None, library.decode(plain.copy(), like))

    given = sum(not each.is_state for each in call.arguments)
    places = {name: given + place for place, name in enumerate(problem.subject(call.made).tree[2])}
    own = {
        name: hold(library.encode(x), x).array
        for name, x in subject.tree[2].items()
        if name not in shared
    }

    def arrange(arrays: Sequence[Array]) -> Arrays:
        state = [
            own[name] if name in own else arrays[places[shared[name]]] for name in subject.tree[2]
        ]
        return [*arrays[:given], *state]

    held = [hold(each.tensor, each.like) for each in call.arguments]
    return Run(problem, call, subject, held, arrange, directions=dict(directions))


def with_contents(run: Run) -> Run:
    """Adds the arguments that the reference wrote, of those that the kernel may."""
    for place, each in enumerate(run.call.arguments):
        if each.may_be_written and run.held[place].writes(run.library).inside:
            run.results[Key("contents", place)] = run.held[place].array
    return run
