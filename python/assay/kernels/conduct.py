"""Calls the kernel as a trial says, and watches its memory and its earlier results."""

import contextlib
from dataclasses import dataclass

from assay.dtypes import DTYPES
from assay.kernels.calls import Key, Run, kernel_run, snapshot
from assay.kernels.expectation import Expectation
from assay.kernels.fault import Fault
from assay.kernels.layouts import dense
from assay.kernels.problem import Call, Problem
from assay.kernels.trial import COTANGENTS
from assay.wire import Tensor


@dataclass
class Refusal(Exception):
    error: Exception
    is_backward: bool


def type_text(dtype: str, shape: tuple[int, ...]) -> str:
    return f"{dtype}[{','.join(map(str, shape))}]"


class Conduct:
    """Raises Refusal if the kernel raises."""

    def __init__(
        self,
        problem: Problem,
        call: Call,
        expected: Expectation,
        fresh_memory: float = float("nan"),
    ) -> None:
        self.problem, self.library, self.call, self.expected = (
            problem,
            problem.library,
            call,
            expected,
        )
        self.results: dict[Key, Tensor] = {}
        self.faults: list[Fault] = []
        trial = call.trial
        self.run = kernel_run(problem, call, expected.directions)
        self.run.between = self.keep_outputs
        earlier = (
            None
            if trial.earlier is None
            else problem.other_call(trial, {**trial.sizes, **trial.earlier}, 1)
        )
        self.later = problem.other_call(trial, trial.sizes, 2) if trial.later else None
        with self.library.filling_fresh_memory(fresh_memory):
            if earlier is not None:
                self.call_first(earlier)
            try:
                self.run.go()
            except Exception as error:
                raise Refusal(error, self.run.is_backward) from error
            self.look_for_changes("the backward pass")
            self.results |= {
                key: snapshot(self.library, y)
                for key, y in self.run.results.items()
                if key not in self.results
            }
            for key in expected.truth.keys() - self.results.keys():
                if key.kind == "contents":
                    self.results[key] = snapshot(self.library, self.run.held[key.index].array)
            self.look_for_writes()
            if self.later is not None:
                with contextlib.suppress(Exception):
                    kernel_run(problem, self.later, {}).go()
                self.look_for_changes("a later call")

    def call_first(self, call: Call) -> None:
        """In the very memory that this call will use, as a training loop does."""
        first = kernel_run(self.problem, call, {})
        with contextlib.suppress(Exception):
            first.go()
        for place, (used, own) in enumerate(zip(first.held, self.run.held, strict=False)):
            lie_alike = (used.tensor.shape, used.tensor.strides) == (
                own.tensor.shape,
                own.tensor.strides,
            )
            if lie_alike and used.storage is not None and self.library.writes_through_views:
                used.storage[...] = own.storage
                used.tensor = own.tensor
                self.run.held[place] = used

    def keep_outputs(self, run: Run) -> None:
        """Another call may come between a forward pass and its backward pass, too."""
        self.results = {key: snapshot(self.library, y) for key, y in run.results.items()}
        self.faults = list(self.type_faults(is_whole=False))
        if self.faults:
            run.directions = {}
        if self.later is not None:
            with contextlib.suppress(Exception):
                other = kernel_run(self.problem, self.later, {})
                other.forward(
                    *(
                        self.library.tracked(other.held[place].array, self.call.trial.mode)
                        for place in other.chosen
                    )
                )
            self.look_for_changes("a later call")

    def type_faults(self, is_whole: bool = True) -> list[Fault]:
        expected, faults = self.expected, []
        counts = [
            sum(key.kind == "output" for key in each) for each in (self.results, expected.truth)
        ]
        if counts[0] != counts[1]:
            return [
                Fault(
                    "type",
                    "the result",
                    f"it has {counts[0]} outputs, and the reference has {counts[1]}",
                )
            ]
        for key in (
            self.results if is_whole else [key for key in self.results if key.kind == "output"]
        ):
            tensor, dtypes, shape = (
                self.results[key],
                expected.dtypes.get(key),
                expected.shapes.get(key),
            )
            if dtypes is None or shape is None:
                continue
            # A gradient that the user's own function returns may be wider than its argument.
            is_free = (
                key.kind == "gradient"
                and self.problem.backward is not None
                and DTYPES[tensor.dtype].format
            )
            if tensor.shape != shape or (
                tensor.dtype not in dtypes and not (is_free and tensor.dtype == "f64")
            ):
                found, right = type_text(tensor.dtype, tensor.shape), type_text(dtypes[0], shape)
                reason = f"it is {found}, and should be {right}"
                faults.append(
                    Fault("type", expected.names[key], reason, key, right_type=(dtypes[0], shape))
                )
        return faults

    def look_for_changes(self, culprit: str) -> None:
        """An output that is an argument's memory changes with it."""
        writable = [
            held.array
            for held, each in zip(self.run.held, self.call.arguments, strict=True)
            if each.may_be_written
        ]
        for key, kept in self.results.items():
            y = self.run.results.get(key)
            if not self.library.is_array(y) or any(
                self.library.share_memory(y, x) for x in writable
            ):
                continue
            if self.library.mutable and not snapshot(self.library, y).equals(kept):
                self.faults.append(
                    Fault("changed", self.run.name_of(key), f"{culprit} changes it", key)
                )

    def look_for_writes(self) -> None:
        if not self.library.mutable:
            return
        watched = [
            (each.name, Key("contents", place), held, each.may_be_written)
            for place, (each, held) in enumerate(
                zip(self.call.arguments, self.run.held, strict=True)
            )
        ]
        name = "the cotangent" if self.call.trial.mode == "vjp" else "the tangent"
        watched += [
            (name, Key("direction", place), held, COTANGENTS in self.problem.mutates)
            for place, held in enumerate(self.run.held_directions)
        ]
        for name, key, held, may_be_written in watched:
            writes = held.writes(self.library)
            if writes.outside:
                self.faults.insert(
                    0, Fault("stray write", name, f"the kernel writes outside {name}", key)
                )
            elif writes.inside and not may_be_written:
                listed = name if key.kind == "contents" else COTANGENTS
                reason = (
                    f"the kernel modifies its input {name}"
                    if key.kind == "contents"
                    else f"the kernel modifies {name}"
                )
                hint = f'if that is meant, add "{listed}" to `mutates`'
                self.faults.insert(0, Fault("write", name, reason, key, hints=[hint]))

    def first_fault(self) -> Fault | None:
        return next(iter([*self.faults, *self.type_faults()]), None)

    def values(self) -> dict[Key, Tensor]:
        """Those that the reference has too, in its order."""
        return {
            key: dense(self.results[key].dtype, self.results[key].values())
            for key in self.expected.truth
        }
