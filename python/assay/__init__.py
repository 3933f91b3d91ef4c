"""Puts Python libraries, kernels and gradients under assay."""

from assay.backend import Backend, onnx_backend, shipped
from assay.checks import Inconclusive, Report, check, check_op, gradcheck
from assay.library import Unsupported
from assay.triton.watching import watch
from assay.version import __version__

__all__ = [
    "Backend",
    "Inconclusive",
    "Report",
    "Unsupported",
    "__version__",
    "check",
    "check_op",
    "gradcheck",
    "onnx_backend",
    "shipped",
    "watch",
]
