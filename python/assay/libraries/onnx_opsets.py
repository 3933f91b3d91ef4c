"""Writes a graph in an older opset. An optimiser's rules each hold for some opsets only."""

import zlib
from typing import Any

import onnx
from onnx import helper, numpy_helper

OLDEST, NEWEST = 13, 21
# Before this opset, these reductions have their axes as an attribute.
AXES_AS_INPUT = 18


def earliest_for(node: Any) -> int:
    """What ONNX's checker cannot tell: the words that an attribute may be."""
    modes = [each.s for each in node.attribute if each.name == "mode"]
    return 20 if node.op_type == "GridSample" else 19 if modes == [b"wrap"] else OLDEST


def in_opset(model: Any, opset: int) -> Any:
    older = onnx.ModelProto()
    older.CopyFrom(model)
    older.opset_import[0].version = opset
    constants = {each.name: each for each in older.graph.initializer}
    for node in older.graph.node if opset < AXES_AS_INPUT else []:
        if node.op_type.startswith("Reduce") and node.op_type != "ReduceSum" and node.input[1:]:
            axes = numpy_helper.to_array(constants[node.input.pop()])
            node.attribute.append(helper.make_attribute("axes", axes.tolist()))
    return older


def is_valid(model: Any) -> bool:
    context = onnx.checker.C.CheckerContext()
    context.ir_version = model.ir_version
    context.opset_imports = {"": model.opset_import[0].version}
    try:
        for node in model.graph.node:
            onnx.checker.check_node(node, context)
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def in_drawn_opset(model: Any) -> Any:
    """The operators and the inputs' types are the seed, so a case has the same opset on any run.
    It is raised until it has every node."""
    graph = model.graph
    read = {name for node in graph.node for name in node.input}
    types = [each.type.tensor_type for each in graph.input if each.name in read]
    sizes = [(each.elem_type, [dim.dim_value for dim in each.shape.dim]) for each in types]
    # Older opsets say nothing of a reduction of no elements.
    if any(0 in shape for _, shape in sizes):
        return model
    seed = zlib.crc32(str([sorted(node.op_type for node in graph.node), sorted(sizes)]).encode())
    first = max(OLDEST + seed % (NEWEST - OLDEST + 1), OLDEST, *map(earliest_for, graph.node))
    return next(filter(is_valid, (in_opset(model, n) for n in range(first, NEWEST))), model)
