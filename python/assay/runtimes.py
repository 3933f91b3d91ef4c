"""Runtimes that take ONNX: ONNX Runtime, and any other behind one function."""

import ctypes
import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from assay.library import Unsupported
from assay.loading import BadInput

Feeds = dict[str, Any]
Session = Callable[[Feeds], Sequence[Any]]
# A model's graph as users run it, one node of a model, or a program with or without optimisations.
Purpose = Literal["graph", "node", "compiled", "plain"]
CPU = "CPUExecutionProvider"


def short_name(provider: str) -> str:
    return provider.removesuffix("ExecutionProvider").lower()


def add_output_types(model: Any) -> None:
    """Many runtimes need them."""
    if not all(output.type.WhichOneof("value") for output in model.graph.output):
        inferred = importlib.import_module("onnx.shape_inference").infer_shapes(model).graph.output
        for output, typed in zip(model.graph.output, inferred, strict=True):
            output.CopyFrom(typed)


class Runtime(ABC):
    @abstractmethod
    def choose(self, device: str | None) -> str:
        """Gives the version, with the device that later sessions use."""

    @abstractmethod
    def open(self, model: bytes | Path, purpose: Purpose) -> Session: ...


class OnnxRuntime(Runtime):
    provider = CPU

    @staticmethod
    def provider_for(device: str | None) -> str:
        providers = importlib.import_module("onnxruntime").get_available_providers()
        known = {short_name(each): each for each in providers}
        if (chosen := short_name(device or CPU)) not in known:
            raise ValueError(f"this ONNX Runtime has no provider {device}: use {', '.join(known)}")
        return str(known[chosen])

    def choose(self, device: str | None) -> str:
        self.module, self.provider = (
            importlib.import_module("onnxruntime"),
            self.provider_for(device),
        )
        self.module.set_default_logger_severity(4)
        if self.provider != CPU:
            self.try_out()
        return f"{self.module.__version__}, {short_name(self.provider)}"

    def try_out(self) -> None:
        """A provider whose libraries are missing is listed all the same."""
        parser = importlib.import_module("onnx.parser")
        text = '<ir_version: 8, opset_import: ["": 17]>'
        text += "g (float[2] x) => (float[2] y) { y = Add (x, x) }"
        try:
            self.open(parser.parse_model(text).SerializeToString(), "graph")
        except Exception as error:
            raise BadInput(f"--device: {error}") from error

    def open(self, model: bytes | Path, purpose: Purpose) -> Session:
        options = self.module.SessionOptions()
        if purpose == "plain":
            options.graph_optimization_level = self.module.GraphOptimizationLevel.ORT_DISABLE_ALL
        if purpose != "graph":
            # There are thousands of these sessions.
            options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
            # A whole graph keeps its shapes on the CPU by design. A node that went there says
            # nothing of the device.
            if self.provider != CPU:
                options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        source = model if isinstance(model, bytes) else str(model)
        try:
            session = self.module.InferenceSession(
                source, options, [self.provider], enable_fallback=0
            )
        except Exception as error:
            if "fallback to CPU" in str(error):
                raise Unsupported(f"{self.provider} would leave it to the CPU") from error
            raise
        if self.provider not in session.get_providers():
            raise RuntimeError(f"{self.provider} did not start, and the CPU took its place")
        kinds = [each.type for each in (*session.get_inputs(), *session.get_outputs())]
        if "tensor(bfloat16)" in kinds:
            return lambda feeds: self.run_on_bits(session, feeds)
        return lambda feeds: list(session.run(None, feeds))

    def run_on_bits(self, session: Any, feeds: Feeds) -> list[Any]:
        """`run` takes and gives only NumPy's own dtypes."""
        helper = importlib.import_module("onnx.helper")
        dense = {name: np.array(x, order="C") for name, x in feeds.items()}
        values = {
            name: self.module.OrtValue.ortvalue_from_numpy_with_onnx_type(
                x, helper.np_dtype_to_tensor_dtype(x.dtype)
            )
            for name, x in dense.items()
        }
        return [
            np.frombuffer(
                ctypes.string_at(y.data_ptr(), y.tensor_size_in_bytes()),
                helper.tensor_dtype_to_np_dtype(y.element_type()),
            ).reshape(y.shape())
            for y in session.run_with_ort_values(None, values)
        ]


class FunctionRuntime(Runtime):
    def __init__(self, run: Callable[[bytes, Feeds], Sequence[Any]]) -> None:
        self.run = run

    def choose(self, device: str | None) -> str:
        if device is not None:
            raise ValueError("--device is not passed to this runtime: choose one in its function")
        return str(importlib.import_module("onnx").__version__)

    def open(self, model: bytes | Path, purpose: Purpose) -> Session:
        onnx = importlib.import_module("onnx")
        proto = onnx.load_from_string(model) if isinstance(model, bytes) else onnx.load(model)
        add_output_types(proto)
        typed_model = proto.SerializeToString()
        return lambda feeds: list(self.run(typed_model, feeds))
