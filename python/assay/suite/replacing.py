"""Changes to other libraries' objects, which are undone together."""

import functools
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest import mock


class Replacements(ExitStack):
    def set(self, owner: Any, name: str, value: Any) -> None:
        self.enter_context(mock.patch.object(owner, name, value))

    def wrap(self, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        """The wrapper is called with the original, and then with the arguments."""
        original = getattr(owner, name)

        @functools.wraps(original)
        def wrapped(*arguments: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            return wrapper(original, *arguments, **keywords)

        self.set(owner, name, wrapped)
