"""Puts Python libraries, kernels and gradients under assay."""

from assay.backend import Backend, onnx_backend, shipped
from assay.checks import Inconclusive, Report, check, check_op, gradcheck
from assay.library import ArrayLibrary, Unsupported
from assay.triton.watching import watch

__all__ = [
    "ArrayLibrary",
    "Backend",
    "Inconclusive",
    "Report",
    "Unsupported",
    "check",
    "check_op",
    "gradcheck",
    "onnx_backend",
    "shipped",
    "watch",
]
