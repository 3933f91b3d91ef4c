"""Finds the comparisons that tests make, wherever their functions were imported."""

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from types import FrameType
from typing import Any

import numpy as np
import torch

from assay import trees
from assay.suite.current import unrecorded
from assay.suite.operands import is_array
from assay.suite.replacing import Replacements

# Calls pass through these on the way from a test.
PASSAGES = (
    "assay.",
    "torch.testing.",
    "torch.utils.",
    "torch._dynamo.",
    "torch._compile",
    "triton.testing",
)
# These make comparisons of their own, as gradcheck does.
LIBRARIES = ("torch", "numpy", "scipy", "triton", "sklearn")
# A comparison that fails with these words has not looked at the values.
OTHER_FAULTS = ("The values for attribute", "The length of the", "The keys of the", "(shapes ")


@dataclass
class Comparison:
    first: Any
    second: Any
    # The test's own, by name.
    tolerances: dict[str, float]
    is_close: bool
    frame: FrameType
    # Whether the tolerances that it does not name are PyTorch's for the dtype.
    has_defaults: bool = False


def caller() -> FrameType | None:
    """None if a library makes the comparison."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__name__", "").startswith(PASSAGES):
        frame = frame.f_back
    is_own = frame and frame.f_globals.get("__name__", "").partition(".")[0] not in LIBRARIES
    return frame if is_own else None


def holds_arrays(x: Any) -> bool:
    return any(is_array(leaf) for _, leaf in trees.leaves(x, is_array))


def signature_of(function: Any) -> inspect.Signature:
    """A built-in function may have none."""
    try:
        return inspect.signature(function)
    except ValueError:
        return inspect.signature(lambda *arguments, **keywords: None)


def tolerances_in(arguments: dict[str, Any]) -> dict[str, float]:
    numbers = {name: float(x) for name, x in arguments.items() if isinstance(x, Real)}
    if "decimal" in numbers:
        return {"atol": 1.5 * 10 ** -numbers["decimal"]}
    names = sorted(name for name in numbers if "tol" in name or name in ("ratio", "eps"))
    return {name: numbers[name] for name in names}


def is_a_refusal(result: Any) -> bool:
    """A helper may answer with False, or with a flag for each element."""
    if is_array(result) and str(result.dtype).endswith("bool"):
        with unrecorded():
            return not result.all()
    return isinstance(result, bool | np.bool_) and not result


class Comparisons:
    def __init__(
        self,
        patches: Replacements,
        is_on: Callable[[], bool],
        judge: Callable[[Comparison], object],
    ) -> None:
        self.patches, self.is_on, self.judge = patches, is_on, judge

    def follow_the_usual(self) -> None:
        self.follow(
            torch.testing.assert_close,
            np.allclose,
            np.testing.assert_allclose,
            np.testing.assert_almost_equal,
            np.testing.assert_array_almost_equal,
        )

    def follow(self, *functions: Any) -> None:
        """Under every name that a module has for them."""
        wrappers = {id(each): self.wrapped(each) for each in functions}
        for module in list(sys.modules.values()):
            names = object.__getattribute__(module, "__dict__") if inspect.ismodule(module) else {}
            for name in [name for name, each in list(names.items()) if id(each) in wrappers]:
                self.patches.set(module, name, wrappers[id(names[name])])

    def follow_method(self, owner: type, name: str) -> None:
        method = inspect.getattr_static(owner, name)
        if isinstance(method, staticmethod | classmethod):
            self.patches.set(owner, name, type(method)(self.wrapped(method.__func__)))
        else:
            self.patches.set(owner, name, self.wrapped(method))

    def wrapped(self, function: Any) -> Any:
        signature, has_defaults = signature_of(function), function is torch.testing.assert_close

        def note(arguments: Any, keywords: Any, is_close: bool, frame: FrameType) -> None:
            bound = signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            given = [*bound.args, *bound.kwargs.items()]
            values = [
                each[1] if place >= len(bound.args) else each for place, each in enumerate(given)
            ]
            arrays = list(filter(holds_arrays, values))
            tolerances = tolerances_in(bound.arguments | bound.kwargs)
            if len(pair := arrays if len(arrays) > 1 else values) > 1:
                self.judge(Comparison(pair[0], pair[1], tolerances, is_close, frame, has_defaults))

        @functools.wraps(function)
        def compare(*arguments: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            if not self.is_on() or (frame := caller()) is None:
                return function(*arguments, **keywords)
            try:
                with unrecorded():
                    result = function(*arguments, **keywords)
            except AssertionError as error:
                if not any(words in str(error)[:300] for words in OTHER_FAULTS):
                    note(arguments, keywords, False, frame)
                raise
            note(arguments, keywords, not is_a_refusal(result), frame)
            return result

        return compare

    def allclose(
        self,
        is_close: bool,
        a: Any,
        b: Any,
        rtol: float = 1e-5,
        atol: float = 1e-8,
        *_: Any,
        **__: Any,
    ) -> None:
        """PyTorch's is an operator, so the recorder sees it under any name."""
        if (frame := caller()) is not None:
            self.judge(Comparison(a, b, {"atol": atol, "rtol": rtol}, is_close, frame))
