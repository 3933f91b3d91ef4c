"""The bytes that a tensor's elements take, which are all that a pointer into it may reach."""

import functools
import gc
from typing import Any

import numpy as np
import torch

from assay.triton.hazards import index_text


class Region:
    def __init__(self, name: str, tensor: Any) -> None:
        self.name, self.tensor = name, tensor
        self.start, self.size = tensor.data_ptr(), tensor.element_size()
        # In bytes, the longest step first. Axes that lie end to end count as one.
        self.axes: list[tuple[int, int]] = []
        self.run = reach = self.size
        self.overlaps = False
        for step, count in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
            if count < 2 or step == 0:
                continue
            step *= self.size
            if step <= self.run and not self.axes:
                self.run += step * (count - 1)
            else:
                self.overlaps |= step < reach
                self.axes.insert(0, (step, count))
            reach += step * (count - 1)
        self.end = self.start + (reach if tensor.numel() else 0)

    def run_starts(self) -> Any:
        """From its start, for each stretch with no gap."""
        starts = np.zeros(1, np.int64)
        for step, count in self.axes:
            starts = (starts[:, None] + step * np.arange(count)).ravel()
        return starts

    @functools.cached_property
    def sorted_run_starts(self) -> Any:
        return np.unique(self.run_starts())

    def holds(self, addresses: Any, width: int) -> Any:
        """For each address, whether that many bytes from it on are the tensor's."""
        rest = addresses - self.start
        inside = (rest >= 0) & (rest <= self.end - self.start - width)
        if self.overlaps:
            starts = self.sorted_run_starts
            rest = rest - starts[np.searchsorted(starts, rest, "right") - 1]
        else:
            for step, count in self.axes:
                place, rest = np.divmod(rest, step)
                inside &= place < count
        return inside & (rest <= self.run - width)

    def holds_all(self, addresses: Any, width: int) -> bool:
        if self.axes:
            return bool(self.holds(addresses, width).all())
        return bool(self.start <= addresses.min() and addresses.max() + width <= self.end)

    def layout_text(self) -> str:
        strides = "" if self.tensor.is_contiguous() else f" and strides {self.tensor.stride()}"
        return f"shape {index_text(self.tensor.shape)}{strides}"

    def offset_text(self, address: int) -> str:
        offset = (address - self.start) // self.size
        return f"{self.name} {'-' if offset < 0 else '+'} {abs(offset)}"

    def miss_text(self, address: int) -> str:
        if address < self.start:
            return "before the start of"
        return "past the end of" if address + self.size > self.end else "in a gap of"


def tensors_in(name: str, value: Any) -> list[tuple[str, Any]]:
    """A descriptor and a reinterpreted tensor each stand for their base."""
    if isinstance(value, tuple):
        return [x for place, part in enumerate(value) for x in tensors_in(f"{name}[{place}]", part)]
    if isinstance(value, torch.Tensor):
        return [(name, value)]
    return tensors_in(name, value.base) if hasattr(value, "base") else []


def living_storages() -> list[Region]:
    """An address that came as a number may be that of any tensor."""
    found = {}
    for each in gc.get_objects():
        if type(each) in (torch.Tensor, torch.nn.Parameter) and each.is_cpu:
            try:
                found[each.untyped_storage().data_ptr()] = each.untyped_storage(), each.dtype
            except RuntimeError:
                continue  # It is sparse, or being traced.
    return [
        Region(f"the tensor at {start:#x}", torch.tensor([], dtype=dtype).set_(storage))
        for start, (storage, dtype) in found.items()
    ]
