"""Makes Triton's interpreter do what Triton's compiler does, inside a `with mended():` block.

It needs only Triton and NumPy, since the script of a finding gets a copy of this folder.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from . import tuning
from .patches import Patches


@contextmanager
def mended(
    choice: tuning.Choice | None = None, launch: Callable[..., Any] | None = None
) -> Iterator[Patches]:
    """What is added to the patches is undone with them."""
    # These need the interpreter of one release, and `tuning` serves a GPU with any.
    from . import arithmetic, launching

    with Patches() as patches:
        arithmetic.mend(patches)
        launching.mend(patches, launch or launching.Launch)
        tuning.choose(patches, choice or tuning.Choice())
        yield patches
