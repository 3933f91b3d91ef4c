"""The global random generators of Python and of the libraries that are imported."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def seed_libraries(seed: int = 0) -> None:
    """A maker that draws from a global generator gives the same inputs in every run."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    if mx := sys.modules.get("mlx.core"):
        mx.random.seed(seed)


def generators_state() -> object:
    """It compares equal as long as nothing is drawn."""
    torch = sys.modules.get("torch")
    own = torch.get_rng_state().numpy().tobytes() if torch else None
    _, words, place, *_ = np.random.get_state()
    return random.getstate(), np.asarray(words).tobytes(), place, own


@contextmanager
def keeping_generators() -> Iterator[None]:
    """The caller's later draws are as they would have been."""
    torch = sys.modules.get("torch")
    states = random.getstate(), np.random.get_state(), torch.get_rng_state() if torch else None
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        if torch:
            torch.set_rng_state(states[2])
