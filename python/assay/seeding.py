"""The global random generators of Python and of the libraries that are imported."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def torch_devices() -> list[Any]:
    """The modules of the kinds of device that PyTorch has opened."""
    if (torch := sys.modules.get("torch")) is None:
        return []
    modules = map(vars(torch).get, ("cuda", "xpu", torch._C._get_privateuse1_backend_name()))
    return [
        each
        for each in modules
        if hasattr(each, "manual_seed_all") and getattr(each, "is_initialized", lambda: True)()
    ]


def seed_libraries(seed: int = 0) -> None:
    """A maker that draws from a global generator gives the same inputs in every run."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    # torch.manual_seed takes longer than a small trial.
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
    for device in torch_devices():
        device.manual_seed_all(seed)
    if mx := sys.modules.get("mlx.core"):
        mx.random.seed(seed)


@contextmanager
def keeping_generators() -> Iterator[None]:
    """The caller's later draws are as they would have been."""
    torch = sys.modules.get("torch")
    states = random.getstate(), np.random.get_state(), torch.get_rng_state() if torch else None
    devices = {
        each: [each.get_rng_state(place) for place in range(each.device_count())]
        for each in torch_devices()
    }
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        if torch:
            torch.set_rng_state(states[2])
            for each in torch_devices():
                # One that was opened meanwhile would have started from the caller's seed.
                each.manual_seed_all(torch.initial_seed())
                for place, state in enumerate(devices.get(each, ())):
                    each.set_rng_state(state, place)
