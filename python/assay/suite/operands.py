"""The two things that a test compares, each with the value that it shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import torch
from torch import Tensor

from assay.checking.tape import Place
from assay.libraries.pytorch import NAMES
from assay.suite.history import History, place_of
from assay.suite.recorder import is_followed
from assay.suite.values import Origin, Value


class NotJudged(Exception):
    """The message says why, in words that many comparisons share."""


@dataclass
class Operand:
    tensor: Tensor
    value: Value
    place: Place


def is_numbers(x: Any) -> bool:
    """One number, or lists of nothing else."""
    if isinstance(x, list | tuple):
        return len(x) > 0 and all(map(is_numbers, x))
    return isinstance(x, Number | np.generic)


def is_array(x: Any) -> bool:
    return isinstance(x, Tensor | np.ndarray)


def pairs_in(a: Any, b: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """With the path to each, through tuples, lists and dicts."""
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        for key in filter(b.__contains__, a):
            yield from pairs_in(a[key], b[key], f"{path}[{key!r}]")
    elif all(isinstance(x, Sequence) and not isinstance(x, str) for x in (a, b)) and not (
        is_numbers(a) and is_numbers(b)
    ):
        for place, pair in enumerate(zip(a, b, strict=False)):
            yield from pairs_in(pair[0], pair[1], f"{path}[{place}]")
    elif a is not None or b is not None:
        yield path, a, b


def viewed_by(array: Any) -> Tensor | None:
    """The elements of a tensor that NumPy's array shows in place."""
    base = array
    while isinstance(base, np.ndarray):
        base = base.base
    if (
        not isinstance(base, Tensor)
        or base.dtype != torch.from_numpy(np.empty(0, array.dtype)).dtype
    ):
        return None
    start = array.ctypes.data - base.untyped_storage().data_ptr()
    if any(step < 0 or step % array.itemsize for step in (start, *array.strides)):
        return None
    strides = [step // array.itemsize for step in array.strides]
    return base.as_strided(array.shape, strides, start // array.itemsize)


def taken_as(numbers: Tensor, history: History) -> Operand | None:
    """The latest tensor that left PyTorch with just these elements."""
    for value, place in reversed(history.taken):
        # NumPy has no bf16, whose bits leave as integers.
        dtype = value.dtype if value.dtype.itemsize == place.dtype.itemsize else place.dtype
        flat = value.elements(dtype)
        if flat is None or np.prod(place.shape) != numbers.numel():
            continue
        x = flat.as_strided(place.shape, place.strides, place.offset).cpu()
        if torch.equal(x.to(numbers.dtype).flatten(), numbers.flatten()) and torch.equal(
            numbers.to(dtype).flatten(), x.flatten()
        ):
            return Operand(x, value, place._replace(dtype=dtype))
    return None


def operand_of(x: Any, history: History) -> Operand:
    if isinstance(x, Tensor):
        if not is_followed(x) or x.dtype not in NAMES:
            raise NotJudged("it compares a tensor that is sparse, quantised or of a subclass")
        value = history.read(x)
        return Operand(x.detach(), value, place_of(x, value))
    array = np.asarray(x) if is_array(x) or is_numbers(x) else np.array(None)
    if array.dtype.kind not in "biufc" or array.itemsize > 8 * (1 + (array.dtype.kind == "c")):
        raise NotJudged("it compares something that is no tensor, array or number")
    if (tensor := viewed_by(array)) is not None:
        found = operand_of(tensor, history)
    else:
        numbers = torch.from_numpy(array.astype(array.dtype.newbyteorder("="), order="C"))
        origin = Origin.BORROWED if isinstance(x, np.ndarray | np.generic) else Origin.UNKNOWN
        found = taken_as(numbers, history) or Operand(
            numbers, value := history.begin(numbers, origin), place_of(numbers, value)
        )
    history.take_back(found.value)
    return found
