"""Answers the protocol's `export` requests for ONNX Runtime."""

from typing import cast
from unittest import mock

from assay.interpreter import Interpreter
from assay.libraries.onnxruntime import Adapter
from assay.wire import Message, Tensor


class OnnxExporter(Interpreter):
    def greeting(self) -> Message:
        return {**super().greeting(), "exports": True}

    def script_of(self, program: Message) -> str:
        inputs = {x["name"]: self.library.decode(Tensor.read(x)) for x in program["inputs"]}
        values, (*earlier, last) = dict(inputs), program["steps"]
        for step in earlier:
            self.advance(program, step, values)
        # The last step is not run, since it may be what crashes.
        with mock.patch.object(Adapter, "runs_nodes", False):
            outputs = dict(zip(last["results"], self.call(last, values), strict=True))
        return cast(Adapter, self.library).script(inputs, outputs, self.fuses)
