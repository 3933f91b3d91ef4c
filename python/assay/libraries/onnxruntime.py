"""A runtime that takes ONNX, as an array library. Each array remembers the node that made it."""

import base64
import dataclasses
import itertools
import textwrap
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from assay.libraries.onnx_opsets import NEWEST, in_drawn_opset
from assay.library import Array, ArrayFunction, Arrays, Library, Unsupported
from assay.runtimes import OnnxRuntime, Runtime
from assay.wire import CARRIERS, Tensor

IR_VERSION = 10
NUMBERS = itertools.count()


@dataclasses.dataclass(eq=False)
class Wire:
    """A graph's input, a constant, or a result of `node` from `operands`."""

    array: NDArray[Any]
    is_constant: bool = False
    node: Any = None
    operands: Sequence["Wire"] = ()
    name: str = dataclasses.field(default_factory=lambda: f"v{next(NUMBERS)}")

    @property
    def dtype(self) -> Any:
        return self.array.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def ndim(self) -> int:
        return self.array.ndim


# Stands for an optional input that is left out.
ABSENT = Wire(np.empty(0), is_constant=True, name="")


def model_of(inputs: Sequence[Wire], outputs: Sequence[Wire], optimises: bool) -> bytes:
    """The graph from these inputs on. Any other array that it reads becomes a constant."""
    nodes, constants, seen = {}, [], {wire.name for wire in (*inputs, ABSENT)}

    def visit(wire: Wire) -> None:
        if wire.name in seen:
            return
        seen.add(wire.name)
        if wire.node is None:
            constants.append(numpy_helper.from_array(wire.array, wire.name))
            return
        for operand in wire.operands:
            visit(operand)
        nodes[wire.node.output[0]] = wire.node

    for wire in outputs:
        visit(wire)
    typed = [
        helper.make_tensor_value_info(x.name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for x in inputs
    ]
    ends = [helper.make_empty_tensor_value_info(wire.name) for wire in outputs]
    graph = helper.make_graph(list(nodes.values()), "program", typed, ends, constants)
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", NEWEST)], ir_version=IR_VERSION
    )
    return bytes((in_drawn_opset(model) if optimises else model).SerializeToString())


class Adapter(Library):
    name = "onnxruntime"
    dtypes = {
        name: np.dtype(CARRIERS[name])
        for name in ("bool", "u8", "i8", "i16", "i32", "i64", "f16", "f32", "f64")
    }
    limits = ("NOT_IMPLEMENTED", "Type Error", "data type is not supported")
    mutable = has_strides = writes_through_views = False
    calls_per_program = (1, 4)
    # The kernels have no adapter of their own, and a process serves one runtime.
    runtime: Runtime = OnnxRuntime()
    runs_nodes = True

    def __init__(self, device: str | None = None) -> None:
        self.version = self.runtime.choose(device)
        if not isinstance(self.runtime, OnnxRuntime):
            self.name = "ONNX"

    def is_array(self, value: object) -> bool:
        return isinstance(value, Wire)

    def decode(self, tensor: Tensor, like: Array = None) -> Array:
        return Wire(np.array(tensor.values(), order="C"))

    def encode(self, array: Array) -> Tensor:
        return Tensor.of(self.dtype_of(array), array.array)

    def is_alive(self) -> bool:
        try:
            apply("Relu", Wire(np.ones((1, 1), np.float32)))
        except Unsupported:
            return True
        except Exception:
            return False
        return True

    def run_compiled(self, function: ArrayFunction, xs: Arrays) -> Arrays:
        return list(map(Wire, run(xs, function(*xs), optimises=True)))

    def script(self, inputs: dict[str, Wire], outputs: dict[str, Wire], optimises: bool) -> str:
        """It saves the model beside itself, and needs only the runtime."""
        model = base64.b64encode(
            model_of(list(inputs.values()), list(outputs.values()), optimises)
        ).decode()
        feeds = "".join(
            f'    "{x.name}": np.array({x.array.tolist()}, "{x.dtype}").reshape({x.shape}),\n'
            for x in inputs.values()
        )
        provider = cast(OnnxRuntime, self.runtime).provider
        return (
            "import base64, pathlib\nimport numpy as np\nimport onnxruntime as ort\n"
            "from math import inf, nan\n\n"
            'model = pathlib.Path(__file__).with_suffix(".onnx")\n'
            f'model.write_bytes(base64.b64decode("""\n{textwrap.fill(model, 96)}\n"""))\n'
            "options = ort.SessionOptions()\n"
            f"options.graph_optimization_level = ort.GraphOptimizationLevel.{level(optimises)}\n"
            f'session = ort.InferenceSession(model, options, ["{provider}"])\n'
            f"[{', '.join(outputs)}] = session.run(None, {{\n{feeds}}})\n"
        )


def level(optimises: bool) -> str:
    return "ORT_ENABLE_ALL" if optimises else "ORT_DISABLE_ALL"


def run(inputs: Sequence[Wire], outputs: Sequence[Wire], optimises: bool) -> list[NDArray[Any]]:
    session = Adapter.runtime.open(
        model_of(inputs, outputs, optimises), "compiled" if optimises else "plain"
    )
    return [np.asarray(y) for y in session({wire.name: wire.array for wire in inputs})]


def apply_many(op: str, count: int, *operands: Wire, **attributes: Any) -> list[Wire]:
    """Runs one node, and keeps it for the graph."""
    results = [Wire(np.empty(0, operands[0].dtype), operands=operands) for _ in range(count)]
    node = helper.make_node(op, [x.name for x in operands], [y.name for y in results], **attributes)
    for result in results:
        result.node = node
    if not Adapter.runs_nodes:
        return results
    fed = list({x.name: x for x in operands if not x.is_constant}.values())
    try:
        arrays = run(fed, results, optimises=False)
    except Exception as error:
        if any(words in str(error) for words in Adapter.limits):
            raise Unsupported(f"no {op} for {operands[0].dtype}") from error
        raise
    for result, array in zip(results, arrays, strict=True):
        result.array = array
    return results


def apply(op: str, *operands: Wire, **attributes: Any) -> Wire:
    return apply_many(op, 1, *operands, **attributes)[0]
