"""All subjects of `assay mutants --kernels` as one check, so that Python starts once."""

from typing import Any

import faults  # noqa: F401
import torch
import variants  # noqa: F401
from subject import SUBJECTS
from torch import Tensor

# The order of a sum depends on the threads, and the recorded figures must not.
torch.set_num_threads(1)


def inputs(n: int, d: int, **chosen: int) -> dict[str, Any]:
    """The last size has the subject's name, and is 16 for bf16 in place of f32."""
    ((name, bits),) = chosen.items()
    made = SUBJECTS[name].inputs(n, d)
    return {key: x.bfloat16() if bits == 16 else x for key, x in made.items()} | {"subject": name}


def kernel(subject: str, **given: Tensor) -> Any:
    return SUBJECTS[subject].kernel(**given)


def reference(subject: str, **given: Tensor) -> Any:
    return SUBJECTS[subject].reference(**given)
