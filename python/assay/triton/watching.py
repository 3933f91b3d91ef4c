"""Mends and watches the kernels that some code launches. It imports Triton only if that does."""

import functools
import importlib
import math
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

from assay.triton import setting
from assay.triton.hazards import Hazard

ON_A_GPU = "the Triton kernel ran compiled, so its memory was not watched"
OTHER_HOOKS = (
    "memory was not watched, and the interpreter's own faults were not mended, since Triton {} has "
    "another {}"
)


def part(name: str) -> Any:
    """Each imports Triton."""
    return importlib.import_module(f"assay.triton.{name}")


class Watch:
    """What was seen in the blocks of `with watch.on():`. A watch inside another takes its place."""

    # The blocks that are open, the innermost last.
    open_: list[tuple["Watch", ExitStack]] = []

    def __init__(self, choice: Callable[[], Any] | None = None, fresh: float = math.nan) -> None:
        """`fresh` is what floats hold that were never written. NaN stands for poison."""
        self.new_choice, self.fresh = choice or (lambda: part("sweeps").Sweep()), fresh
        self.choice: Any = None
        self.record: Any = None
        self.compilations = 0
        self.own_notes: set[str] = set()

    @property
    def launches(self) -> int:
        """Those that were watched."""
        return self.record.launches if self.record else 0

    @property
    def notes(self) -> list[str]:
        """What was not watched."""
        return sorted(self.own_notes | (self.record.notes if self.record else set()))

    @property
    def hazard(self) -> Hazard | None:
        """The one that has ended a launch, even if the code caught its exception."""
        return getattr(self.record, "hazard", None) or getattr(self.choice, "hazard", None)

    def suspects(self) -> list[tuple[Any, Hazard]]:
        """The tensors that undefined lanes were stored into."""
        return list(self.record.suspects.values()) if self.record else []

    def fill(self, tensor: Any) -> bool:
        """Of a fresh one. False if it is left to be filled with a number."""
        if not part("poison").fill(tensor, self.record.poisons):
            return False
        if self.record.poisons:
            self.record.poisoned.add(tensor.untyped_storage().data_ptr())
        return True

    def filling(self) -> AbstractContextManager[None]:
        """Inside `on`, for the code whose fresh tensors are to be known."""
        module = importlib.import_module("assay.libraries.torch_watch")
        return module.filling_fresh_memory(self.fresh, self.fill)  # type: ignore[no-any-return]

    @contextmanager
    def on(self) -> Iterator[None]:
        if not setting.is_in_use():
            yield
            return
        outer = Watch.open_[-1:]
        for _, stack in outer:
            stack.close()
        try:
            with ExitStack() as own:
                Watch.open_.append((self, own))
                self.install(own)
                yield
        finally:
            Watch.open_.pop()
            for watch, stack in outer:
                watch.install(stack)

    def install(self, stack: ExitStack) -> None:
        triton = importlib.import_module("triton")
        self.choice = self.choice or self.new_choice()
        patches = stack.enter_context(part("mends.patches").Patches())
        patches.wrap(triton.JITFunction, "run", self.run_compiled)
        is_interpreted = setting.is_interpreted()
        if is_interpreted and setting.other_hook() is None:
            launches = part("launches")
            self.record = self.record or launches.Record(poisons=math.isnan(self.fresh))
            launch = functools.partial(launches.WatchedLaunch, self.record)
            launches.watch_memory(stack.enter_context(part("mends").mended(self.choice, launch)))
            return
        part("mends.tuning").choose(patches, self.choice)
        if is_interpreted:
            note = OTHER_HOOKS.format(triton.__version__, setting.other_hook())

            def noted(run: Callable[..., Any], /, *xs: Any, **named: Any) -> Any:
                self.own_notes.add(note)
                return run(*xs, **named)

            interpreter = sys.modules.get("triton.runtime.interpreter")
            if hasattr(owner := getattr(interpreter, "InterpretedFunction", None), "run"):
                patches.wrap(owner, "run", noted)
            else:
                self.own_notes.add(note)

    def run_compiled(self, run: Callable[..., Any], kernel: Any, /, *xs: Any, **named: Any) -> Any:
        def specialisations() -> int:
            if hasattr(kernel, "device_caches"):
                return sum(len(caches[0]) for caches in kernel.device_caches.values())
            return sum(map(len, kernel.cache.values()))

        before = specialisations()
        result = run(kernel, *xs, **named)
        self.compilations += specialisations() - before
        self.own_notes.add(ON_A_GPU)
        return result

    def verdict(self) -> Hazard | None:
        """With no reference, undefined lanes are a result unless they have been overwritten."""
        for tensor, hazard in self.suspects() if self.hazard is None else ():
            if part("poison").is_in(tensor.data) or not part("poison").is_known_again(tensor):
                return hazard
        return self.hazard


@contextmanager
def watched(seen: Watch) -> Iterator[None]:
    """All of `watch` but its verdict, for a caller that reports `seen` in its own way."""
    if setting.is_switched_on() and setting.is_installed():
        importlib.import_module("torch")
    with seen.on(), seen.filling() if seen.record else nullcontext():
        yield


@contextmanager
def watch() -> Iterator[Watch]:
    """Watches the memory of the Triton kernels that the block runs under the interpreter.

    It raises an AssertionError at an access out of bounds, a race, an offset that wraps, an
    undefined value that is stored, or an argument that autotuning spoils. It warns of what it could
    not watch.
    """
    __tracebackhide__ = True
    seen = Watch()
    try:
        with watched(seen):
            yield seen
    except Exception as error:
        if setting.lacks_a_driver(error):
            raise RuntimeError(setting.ADVICE) from None
        if (hazard := seen.verdict()) is None:
            raise
        raise AssertionError(str(hazard)) from (None if seen.hazard else error)
    if hazard := seen.verdict():
        raise AssertionError(str(hazard))
    for note in seen.notes or ["no Triton kernel was launched"] * (seen.launches == 0):
        warnings.warn(f"assay.watch: {note}", stacklevel=3)
