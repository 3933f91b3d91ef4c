"""Puts Python libraries, kernels and gradients under assay."""

from assay.backend import Backend, onnx_backend, shipped
from assay.checks import Inconclusive, Report, check, check_op, gradcheck
from assay.library import ArrayLibrary, Unsupported
from assay.suite.assertions import assert_close, recording
from assay.triton.watching import watch
from assay.version import __version__

__all__ = [
    "ArrayLibrary",
    "Backend",
    "Inconclusive",
    "Report",
    "Unsupported",
    "__version__",
    "assert_close",
    "check",
    "check_op",
    "gradcheck",
    "onnx_backend",
    "recording",
    "shipped",
    "watch",
]
