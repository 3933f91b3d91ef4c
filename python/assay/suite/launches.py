"""Puts the Triton kernels that a test launches under the memory watch."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from assay.suite.history import bytes_of
from assay.suite.recorder import Recorder, is_followed
from assay.suite.values import Origin
from assay.triton.hazards import Hazard, Stopped
from assay.triton.mends import mended
from assay.triton.mends.patches import Patches
from assay.triton.mends.tuning import Choice, is_interpreted
from assay.triton.watching import Watch, part


class FirstChoice(Choice):
    """The interpreter cannot time a configuration. A GPU tunes as it would without assay."""

    def run(self, run: Callable[..., Any], tuner: Any, /, *positional: Any, **named: Any) -> Any:
        if is_interpreted(tuner):
            return super().run(run, tuner, *positional, **named)
        return run(tuner, *positional, **named)


class Mending(Watch):
    """Inside a watch it takes that one's place, and watches nothing."""

    def install(self, stack: ExitStack) -> None:
        stack.enter_context(mended(FirstChoice()))


class Launches(Watch):
    def __init__(self, recorder: Recorder, is_gentle: bool) -> None:
        """A gentle watch lets the test go on, with the values that it would have had."""
        super().__init__(FirstChoice, 0.0 if is_gentle else math.nan)
        self.recorder, self.is_gentle = recorder, is_gentle

    def install(self, stack: ExitStack) -> None:
        super().install(stack)
        if self.record is not None:
            owner = part("mends.launching").InterpretedFunction
            stack.enter_context(Patches()).wrap(owner, "run", self.launch)

    @contextmanager
    def handing_over(self, arguments: Any) -> Iterator[list[Any]]:
        tensors = [x for _, x in part("regions").tensors_in("", arguments) if is_followed(x)]
        with self.recorder.paused():
            for x in tensors:
                is_fresh = self.recorder.history.hand_over(x).origin is Origin.BLANK
                if is_fresh and not self.is_gentle:
                    self.fill(x)
            yield tensors

    def launch(self, run: Any, kernel: Any, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        if not self.recorder.is_on():
            return run(kernel, *arguments, **keywords)
        with self.handing_over((*arguments, *keywords.values())) as tensors:
            memory = [bytes_of(x.untyped_storage()) for x in tensors if self.is_gentle]
            before = [x.clone() for x in memory]
            try:
                return run(kernel, *arguments, **keywords)
            except Stopped:
                if not self.is_gentle:
                    raise
            for x, earlier in zip(memory, before, strict=True):
                x.copy_(earlier)
            with Mending().on():
                return kernel.run(*arguments, **keywords)

    def first_suspect(self) -> Hazard | None:
        return next((hazard for _, hazard in self.suspects()), None)
