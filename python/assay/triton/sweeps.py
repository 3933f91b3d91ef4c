"""With no reference, watches each configuration of an autotuner, and holds tuning to do no harm."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

from assay.triton.hazards import Hazard, Stopped
from assay.triton.mends.tuning import Choice, is_interpreted
from assay.triton.regions import tensors_in


def tensors_of(tuner: Any, positional: Any, named: dict[str, Any]) -> dict[str, Any]:
    given = dict(zip(tuner.arg_names, positional, strict=False)) | named
    return {path: x for name, value in given.items() for path, x in tensors_in(name, value)}


def compact(x: Any) -> Any:
    """Its bytes, with each element once."""
    once = x.detach()[tuple(slice(1 if step == 0 else None) for step in x.stride())]
    return once.unsqueeze(-1).view(torch.uint8)


def copies(tensors: dict[str, Any]) -> dict[str, Any]:
    return {name: compact(x).clone() for name, x in tensors.items()}


def changed(tensors: dict[str, Any], before: dict[str, Any]) -> list[str]:
    return [name for name, x in tensors.items() if not torch.equal(compact(x), before[name])]


def place_of(tuner: Any) -> str:
    code = tuner.base_fn.__code__
    return f"{code.co_filename}:{code.co_firstlineno}"


def config_text(tuner: Any, config: Any) -> str:
    told = config.kwargs if is_interpreted(tuner) else config.all_kwargs()
    return f"{tuner.base_fn.__name__} with {', '.join(f'{key}={x}' for key, x in told.items())}"


@dataclass
class NotedChoice(Choice):
    """A check's choice, which also notes the arguments that timing has left changed."""

    spoiled: list[str] = field(default_factory=list)

    def time(self, tuner: Any, configs: list[Any], positional: Any, named: dict[str, Any]) -> None:
        tensors = tensors_of(tuner, positional, named)
        before = copies(tensors)
        super().time(tuner, configs, positional, named)
        if names := changed(tensors, before):
            self.spoiled.append(
                f"timing {tuner.base_fn.__name__} changes {', '.join(names)}, at {place_of(tuner)}"
            )


@dataclass
class Sweep(Choice):
    """It sweeps once for each set of shapes and numbers. The first configuration's results stay."""

    swept: set[Any] = field(default_factory=set)
    hazard: Hazard | None = None

    def run(self, run: Callable[..., Any], tuner: Any, /, *positional: Any, **named: Any) -> Any:
        tensors = tensors_of(tuner, positional, named)
        numbers = [x for x in (*positional, *named.values()) if isinstance(x, int)]
        key = tuner, repr((numbers, [(x.dtype, x.shape, x.stride()) for x in tensors.values()]))
        if not is_interpreted(tuner):
            return run(tuner, *positional, **named)
        configs = self.candidates(tuner, positional, named)
        if key in self.swept:
            return self.take(run, tuner, configs, positional, named)
        self.swept.add(key)
        before = copies(tensors)

        def attempt(first: int, is_timed: bool = False) -> Any:
            for name in changed(tensors, before):
                compact(tensors[name].data).copy_(before[name])
            try:
                if is_timed:
                    tuner.nargs = dict(zip(tuner.arg_names, positional, strict=False))
                    self.time(tuner, [self.taken[tuner]], positional, named)
                return self.take(run, tuner, configs[first:] + configs[:first], positional, named)
            except Stopped as stopped:
                stopped.hazard.hints.append(
                    f"in the configuration of {config_text(tuner, self.taken[tuner])}"
                )
                raise

        for first in reversed(range(len(configs))):
            attempt(first)
        untimed = copies(tensors)
        result = attempt(0, is_timed=True)
        if names := changed(tensors, untimed):
            what = (
                f"the call that tunes {tuner.base_fn.__name__} leaves other values in {names[0]} "
                "than later calls do"
            )
            advice = "tuning runs the kernel many times: see `reset_to_zero` and `restore_value`"
            self.hazard = Hazard("config", names[0], what, [f"at {place_of(tuner)}", advice])
            raise Stopped(self.hazard)
        return result
