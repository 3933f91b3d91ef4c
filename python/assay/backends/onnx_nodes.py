"""Constants, attributes and the plainest nodes of an ONNX graph."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import helper

from assay.backend import Kernel
from assay.libraries.onnxruntime import Wire, apply
from assay.library import Unsupported


def constant(value: Any, dtype: Any = np.int64) -> Wire:
    return Wire(np.array(value, dtype), is_constant=True)


def weights(x: Wire | None, otherwise: Any = None) -> Wire:
    """A model keeps its weights as constants, which the optimiser folds and packs."""
    if x is None:
        return Wire(otherwise, is_constant=True)
    return x if x.node is not None else Wire(x.array, is_constant=True)


def attribute(value: Any, x: Wire) -> float:
    """ONNX keeps attributes in f32."""
    kept = float(np.float32(value))
    if not math.isclose(kept, value, rel_tol=0 if x.dtype == np.float64 else 1e-7):
        raise Unsupported("an attribute that f32 does not hold")
    return kept


def per_axis(values: Sequence[int], count: int) -> list[int]:
    return list(values) * (count if len(values) == 1 else 1)


def node(op: str, **attributes: Any) -> Kernel:
    return lambda *operands: apply(op, *operands, **attributes)


def to(x: Wire, dtype: Any) -> Wire:
    return apply("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def widened(x: Wire) -> Wire:
    """Sums and products of integers are i64."""
    return x if x.dtype.kind == "f" or x.dtype == np.int64 else to(x, np.int64)


def reshape(x: Wire, shape: Sequence[int]) -> Wire:
    return apply("Reshape", x, constant(shape), allowzero=1)
