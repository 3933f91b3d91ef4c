"""Tells `triton.autotune` which configuration is fastest. With no GPU it cannot time any."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime import errors
from triton.runtime.autotuner import Autotuner

from .patches import Patches

# The autotuner passes over a configuration that raises one of these.
UNFIT = (
    CompileTimeAssertionFailure,
    errors.OutOfResources,
    getattr(errors, "PTXASError", errors.OutOfResources),
)


def is_interpreted(tuner: Any) -> bool:
    kernel = tuner
    while hasattr(kernel.fn, "fn"):
        kernel = kernel.fn
    return type(kernel).__name__ == "InterpretedFunction"


def distinct(tuner: Any, configs: list[Any]) -> list[Any]:
    """Warps and stages mean nothing to the interpreter, unless the kernel can read them."""
    if not is_interpreted(tuner):
        return configs
    found: dict[str, Any] = {}
    for config in configs:
        told = {
            key: x
            for key, x in config.all_kwargs().items()
            if key in config.kwargs or key in tuner.arg_names
        }
        found.setdefault(repr((told, id(config.pre_hook))), config)
    return list(found.values())


@dataclass
class Choice:
    """Each tuner takes its configuration with this number, counted round its list."""

    number: int = 0
    # Each further tuner is this much ahead, so that two do not always choose alike.
    lead: int = 0
    # Whether it is the call that tunes, which runs the kernel on the same arguments beforehand.
    is_timed: bool = False
    # The longest list, and by each tuner the configuration that it took.
    most: int = 0
    taken: dict[Any, Any] = field(default_factory=dict)

    def candidates(self, tuner: Any, positional: Any, named: dict[str, Any]) -> list[Any]:
        """The chosen one is first."""
        tuner.nargs = dict(zip(tuner.arg_names, positional, strict=False))
        configs = distinct(tuner, list(tuner.prune_configs(named)))
        self.most = max(self.most, len(configs))
        self.taken.setdefault(tuner)
        place = (self.number + self.lead * list(self.taken).index(tuner)) % len(configs)
        return configs[place:] + configs[:place]

    def time(self, tuner: Any, configs: list[Any], positional: Any, named: dict[str, Any]) -> None:
        """One timed run, with the tuner's own hooks. After two, a swap in place would be undone."""
        with Patches() as patches:
            patches.set(tuner, "do_bench", lambda call, quantiles: call() or [0.0] * 3)
            for config in configs[1:] + configs[:1]:
                if math.isfinite(tuner._bench(*positional, config=config, **named)[0]):
                    break
        tuner.pre_hook({**tuner.nargs, **named, **configs[0].all_kwargs()}, reset_only=True)

    def take(
        self,
        run: Callable[..., Any],
        tuner: Any,
        configs: list[Any],
        positional: Any,
        named: dict[str, Any],
    ) -> Any:
        """Runs the first that fits. The tuner's cache stays as it was."""
        for config in configs:
            self.taken[tuner] = config
            with Patches() as patches:
                patches.set(tuner, "configs", [config])
                try:
                    return run(tuner, *positional, **named)
                except UNFIT:
                    if config is configs[-1]:
                        raise

    def run(self, run: Callable[..., Any], tuner: Any, /, *positional: Any, **named: Any) -> Any:
        configs = self.candidates(tuner, positional, named)
        if self.is_timed:
            self.time(tuner, configs, positional, named)
        return self.take(run, tuner, configs, positional, named)


def choose(patches: Patches, choice: Choice) -> None:
    def run(original: Callable[..., Any], tuner: Any, /, *positional: Any, **named: Any) -> Any:
        if len(tuner.configs) < 2:
            return original(tuner, *positional, **named)
        return choice.run(original, tuner, *positional, **named)

    patches.wrap(Autotuner, "run", run)
