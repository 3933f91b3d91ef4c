"""Checks each of PyTorch's own operators against itself in f64, on OpInfo's samples.

usage: PYTHONPATH=python:bench python examples/kernels/own_operators.py [NAME...]
"""

import sys
import tempfile
from collections import Counter
from typing import Any

import torch

import assay
from opinfo.samples import op_infos, samples_of

TRIALS = 12


def elements_in(sample: Any) -> int:
    first = (
        sample.input[0] if isinstance(sample.input, list | tuple) and sample.input else sample.input
    )
    return int(first.numel()) if isinstance(first, torch.Tensor) else 0


def has_gradient(info: Any, dtype: torch.dtype) -> bool:
    return bool(info.supports_autograd and dtype in info.supported_backward_dtypes("cpu"))


def verdict_on(info: Any, sample: Any, dtype: torch.dtype) -> tuple[str, str]:
    def operator(*arguments: Any, **keywords: Any) -> Any:
        return info(*arguments, **keywords)

    # Batch normalisation writes its statistics, and a few operators exist only in place.
    arguments = [sample.input, *sample.args]
    writes = (
        "_norm" in info.name or info.method_variant is None and info.inplace_variant is not None
    )
    tensors = [place for place, each in enumerate(arguments) if isinstance(each, torch.Tensor)]
    try:
        with tempfile.TemporaryDirectory() as folder:
            assay.check(
                operator,
                *arguments,
                kwargs=sample.kwargs,
                reference=operator,
                modes="vjp" if has_gradient(info, dtype) else "value",
                cases=TRIALS,
                out=folder,
                mutates=[
                    place for place in tensors if writes and not arguments[place].requires_grad
                ],
            )
    except AssertionError as error:
        return "fail", str(error)
    except (assay.Inconclusive, RuntimeError, ValueError, TypeError) as error:
        return "inconclusive", str(error)
    return "pass", ""


def main(names: list[str]) -> None:
    for dtype in (torch.float32, torch.bfloat16):
        counts: Counter[str] = Counter()
        for info in op_infos():
            # The jiterator's entries run only on a GPU.
            if names and info.name not in names or info.name.startswith("jiterator"):
                continue
            if not (samples := list(samples_of(info, dtype, 8, has_gradient(info, dtype)))):
                continue
            # The largest sample that is still small.
            sample = max(samples, key=lambda each: elements_in(each) * (elements_in(each) <= 4096))
            verdict, words = verdict_on(info, sample, dtype)
            counts[verdict] += 1
            if words:
                print(f"{verdict}: {info.full_name} in {dtype}\n{words}", flush=True)
        print(f"{dtype}: {dict(counts)} of {counts.total()}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
