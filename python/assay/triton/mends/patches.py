"""Changes to Triton's objects that are undone afterwards."""

import functools
from collections.abc import Callable
from typing import Any

ABSENT = object()


class Lacking(NotImplementedError):
    """The compiler has this, and the interpreter has not. The kernel is not to blame."""


class Patches:
    def __init__(self) -> None:
        self.former: list[tuple[Any, str, Any]] = []

    def set(self, owner: Any, name: str, value: Any) -> None:
        self.former.append((owner, name, vars(owner).get(name, ABSENT)))
        setattr(owner, name, value)

    def wrap(self, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        """The wrapper is called with the original, and then with the arguments."""
        original = getattr(owner, name)
        if isinstance(owner, type):
            self.set(owner, name, lambda *xs, **named: wrapper(original, *xs, **named))
        else:
            self.set(owner, name, functools.partial(wrapper, original))

    def __enter__(self) -> "Patches":
        return self

    def __exit__(self, *_: object) -> None:
        while self.former:
            owner, name, value = self.former.pop()
            if value is ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, value)
