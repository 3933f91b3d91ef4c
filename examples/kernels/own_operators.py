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


def verdict_on(info: Any, sample: Any, dtype: torch.dtype) -> tuple[str, str]:
    def operator(*arguments: Any, **keywords: Any) -> Any:
        return info(*arguments, **keywords)

    has_gradient = info.supports_autograd and dtype in info.supported_backward_dtypes("cpu")
    try:
        with tempfile.TemporaryDirectory() as folder:
            assay.check(
                operator,
                sample.input,
                *sample.args,
                kwargs=sample.kwargs,
                reference=operator,
                modes="vjp" if has_gradient else "value",
                cases=TRIALS,
                out=folder,
                # Batch normalisation keeps its statistics in its arguments.
                mutates=[
                    place
                    for place in range(1, 5)
                    if "_norm" in info.name
                    and place <= len(sample.args)
                    and isinstance(sample.args[place - 1], torch.Tensor)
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
            samples = list(samples_of(info, dtype, 8)) if not names or info.name in names else []
            if not samples:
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
