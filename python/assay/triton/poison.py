"""Undefined memory holds bits of its own, so it is known after copies and in later launches.

They are a NaN in each float, and far too large an index. Bytes and 16-bit integers have no bits to
spare: they are filled, and not known again.
"""

from typing import Any

import numpy as np
import torch

BITS = {1: 0x5A, 2: 0x7FD5, 4: 0x7FD5AD5A, 8: 0x7FFD5AD5AD5AD5AD}
WORDS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def is_known_again(tensor: Any) -> bool:
    return bool(tensor.element_size() >= (2 if tensor.is_floating_point() else 4))


def words_of(tensor: Any) -> Any:
    return tensor.detach().view(WORDS[tensor.element_size()])


def fill(tensor: Any, is_poison: bool) -> bool:
    """False if it is left to be filled with a number."""
    if tensor.is_complex() or tensor.is_quantized or not tensor.is_cpu:
        return False
    if tensor.is_floating_point() and not (is_poison and is_known_again(tensor)):
        return False
    bits = 1 if tensor.dtype == torch.bool else BITS[tensor.element_size()]
    words_of(tensor.data).fill_(bits * is_poison)
    return True


def is_in(tensor: Any) -> bool:
    is_plain = type(tensor) is torch.Tensor and tensor.layout == torch.strided
    if not is_plain or tensor.is_complex() or not tensor.is_cpu or not is_known_again(tensor):
        return False
    return bool((words_of(tensor.resolve_neg()) == BITS[tensor.element_size()]).any())


def put_into(words: Any, lanes: Any, tensor: Any) -> Any:
    """Where poison would not be known again, a lane just gets another value."""
    is_known = is_known_again(tensor) and tensor.element_size() == words.itemsize
    return np.where(lanes, words.dtype.type(BITS[words.itemsize]) if is_known else words ^ 1, words)
