"""Some of a model's nodes as a model of their own, at the same opsets."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

LONGEST_NAME, MOST_LINES = 16, 40


def bodies_of(node: Any) -> list[Any]:
    return [each.g for each in node.attribute if each.HasField("g")]


def nodes_in(nodes: Sequence[Any]) -> Iterator[Any]:
    """With those of their branches and loops."""
    for node in nodes:
        yield node
        for body in bodies_of(node):
            yield from nodes_in(body.node)


def read_by(nodes: Sequence[Any]) -> list[str]:
    """The tensors that they take from outside. A branch or a loop may read any."""
    made, names = {""}, dict[str, None]()
    for node in nodes:
        read = list(node.input)
        for body in bodies_of(node):
            own = {each.name for each in (*body.input, *body.initializer)}
            own |= {name for inner in body.node for name in inner.output}
            read += [
                x for x in (*read_by(body.node), *(y.name for y in body.output)) if x not in own
            ]
        names |= dict.fromkeys(name for name in read if name not in made)
        made.update(node.output)
    return list(names)


def type_of(value: Any) -> Any:
    if value is None:
        return helper.make_optional_type_proto(helper.make_tensor_type_proto(1, None))
    if isinstance(value, list):
        code = type_of(value[0]).tensor_type.elem_type if value else 1
        return helper.make_sequence_type_proto(helper.make_tensor_type_proto(code, None))
    if not isinstance(value, np.ndarray):
        return helper.make_empty_tensor_value_info("").type
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)


def model_of(
    like: Any,
    nodes: Sequence[Any],
    feeds: Mapping[str, Any],
    constants: Mapping[str, Any],
    outputs: Mapping[str, Any],
) -> Any:
    """An output whose value is None gets no type."""
    ends = [
        helper.make_empty_tensor_value_info(name)
        if y is None
        else helper.make_value_info(name, type_of(y))
        for name, y in outputs.items()
    ]
    inputs = [helper.make_value_info(name, type_of(x)) for name, x in feeds.items()]
    # A runtime infers the shapes of both branches, and one may not fit these sizes.
    if any(node.op_type == "If" for node in nodes_in(nodes)):
        for x in inputs:
            for axis, size in enumerate(x.type.tensor_type.shape.dim):
                size.dim_param = f"{x.name}.{axis}"
    weights = [numpy_helper.from_array(x, name) for name, x in constants.items()]
    graph = helper.make_graph(nodes, "part", inputs, ends, weights)
    # Before version 4, every weight had to be an input too.
    version = max(like.ir_version, 4)
    return helper.make_model(
        graph, opset_imports=like.opset_import, functions=like.functions, ir_version=version
    )


def short_names(model: Any) -> dict[str, str]:
    """Exporters name a tensor by its whole path, which hides the nodes in a report."""
    graph = model.graph
    names = [x.name for x in (*graph.input, *graph.initializer)]
    names += [name for node in graph.node for name in node.output]
    if max(map(len, names)) <= LONGEST_NAME:
        return {}
    return {name: f"t{number}" for number, name in enumerate(filter(None, names))}


def attribute_text(attribute: Any) -> str:
    value = helper.get_attribute_value(attribute)
    if isinstance(value, float):
        return str(np.float32(value))
    if isinstance(value, bytes):
        return repr(value.decode(errors="replace"))
    return str(value) if isinstance(value, int | list) else "..."


def text_of(model: Any, short: Mapping[str, str]) -> str:
    """For a report: the types and the nodes, with the values of small weights."""

    def called(*names: str) -> list[str]:
        return [short.get(name, name) or "None" for name in names]

    graph = model.graph
    lines = [f"{called(x.name)[0]}: {kind_of(x.type)}" for x in graph.input]
    for weight in graph.initializer:
        value = numpy_helper.to_array(weight)
        shown = (
            " ".join(np.array2string(value, separator=", ").split()) if value.size <= 8 else "..."
        )
        lines.append(f"{called(weight.name)[0]}: {kind_of(type_of(value))} = {shown}")
    for node in graph.node:
        words = [*called(*node.input), *(f"{x.name}={attribute_text(x)}" for x in node.attribute)]
        lines.append(f"{', '.join(called(*node.output))} = {node.op_type}({', '.join(words)})")
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"... and {len(lines) - MOST_LINES} more lines"]
    return "\n".join([*lines, f"return {', '.join(called(*(y.name for y in graph.output)))}", ""])


def kind_of(kind: Any) -> str:
    if not kind.HasField("tensor_type"):
        return str(kind.WhichOneof("value"))
    sizes = ",".join(size.dim_param or str(size.dim_value) for size in kind.tensor_type.shape.dim)
    return f"{helper.tensor_dtype_to_np_dtype(kind.tensor_type.elem_type)}[{sizes}]"
