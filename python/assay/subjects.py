"""A user's function, seen as one from a list of arrays to a list of arrays."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from assay import trees
from assay.library import Array, Arrays, Library, Unsupported


def parameter_names(function: Callable[..., Any], count: int) -> list[str]:
    """For the positional arguments. The context of an autograd.Function is not among them."""
    owner = getattr(function, "__self__", function)
    try:
        parameters = inspect.signature(getattr(owner, "forward", function)).parameters.values()
    except ValueError:
        return [f"inputs[{index}]" for index in range(count)]
    names = [
        each.name
        for each in parameters
        if each.kind <= each.POSITIONAL_OR_KEYWORD and each.name != "ctx"
    ]
    return [names[index] if index < len(names) else f"inputs[{index}]" for index in range(count)]


def state_of(function: Any) -> dict[str, Array]:
    """The parameters and buffers of a PyTorch module."""
    if not hasattr(function, "named_parameters"):
        return {}
    return {**dict(function.named_parameters()), **dict(function.named_buffers())}


class Subject:
    def __init__(
        self,
        library: Library,
        function: Any,
        arguments: Sequence[Any],
        keywords: Mapping[str, Any],
        backward: Callable[..., Any] | None = None,
    ) -> None:
        is_autograd_function = isinstance(function, type) and hasattr(function, "apply")
        self.library, self.backward = library, backward
        self.function = function.apply if is_autograd_function else function
        self.tree = (tuple(arguments), dict(keywords), state_of(function))
        self.names = parameter_names(self.function, len(arguments))
        named = [*zip(self.names, arguments, strict=True), *keywords.items(), *self.tree[2].items()]
        self.inputs = [
            leaf for name, tree in named for leaf in trees.leaves(tree, name, library.is_array)
        ]
        # What the latest call returned.
        self.result: Any = None

    def is_output(self, value: object) -> bool:
        return self.library.is_array(value) or isinstance(value, float | complex | np.generic)

    def outputs(self) -> list[tuple[str, Array]]:
        found = trees.leaves(self.result, "output", self.is_output)
        return [(path, np.asarray(y) if self.library.name == "numpy" else y) for path, y in found]

    def __call__(self, arrays: Arrays) -> list[Array]:
        """The inexact outputs."""
        arguments, keywords, state = trees.rebuilt(self.tree, iter(arrays), self.library.is_array)
        if state:
            from torch.nn.utils import stateless

            self.result = stateless.functional_call(self.function, state, arguments, keywords)
        else:
            self.result = self.function(*arguments, **keywords)
        return [
            y for _, y in self.outputs() if self.library.is_array(y) and self.library.is_inexact(y)
        ]

    def of_some(self, arrays: Arrays, chosen: Sequence[int]) -> Callable[..., list[Array]]:
        """As a function of the chosen arrays alone."""

        def function(*xs: Array) -> list[Array]:
            replaced = dict(zip(chosen, xs, strict=True))
            return self([replaced.get(index, array) for index, array in enumerate(arrays)])

        return function

    def vjp(
        self, arrays: Arrays, chosen: Sequence[int], cotangents: Arrays, nested: bool = False
    ) -> tuple[Arrays, Arrays]:
        if self.backward is None:
            return self.library.vjp(
                self.of_some(arrays, chosen),
                [arrays[index] for index in chosen],
                cotangents,
                nested,
            )
        if nested:
            raise Unsupported("a backward function has no derivative of its own")
        ys = self(arrays)
        gradients = self.call_backward(self.backward, arrays, cotangents)
        return ys, [
            np.zeros_like(arrays[index]) if gradients[index] is None else gradients[index]
            for index in chosen
        ]

    def call_backward(
        self, backward: Callable[..., Any], arrays: Arrays, cotangents: Arrays
    ) -> list[Array]:
        """One gradient for each array, where the user gives one for each argument."""
        given = iter(cotangents)
        leaves = (next(given) if self.library.is_inexact(y) else None for _, y in self.outputs())
        arguments, keywords, _ = trees.rebuilt(self.tree, iter(arrays), self.library.is_array)
        found = backward(trees.rebuilt(self.result, leaves, self.is_output), *arguments, **keywords)
        is_bare = not isinstance(found, tuple | list) or (len(arguments) == 1 and len(found) != 1)
        gradients = list(
            trees.aligned(arguments, (found,) if is_bare else found, self.library.is_array)
        )
        return gradients + [None] * (len(arrays) - len(gradients))
