"""Each node becomes a small program. ONNX's own evaluator gives the shapes, and the results of the
nodes that assay lacks, so the nodes after those are still judged."""

import tempfile
import warnings
from argparse import Namespace
from pathlib import Path
from typing import IO, Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from assay.loading import BadInput
from assay.models.arithmetic import ARITHMETIC
from assay.models.inputs import inputs_of
from assay.models.layers import LAYERS
from assay.models.movement import MOVEMENT
from assay.models.node import Lacking, Node, Tensors, Word, dtype_name, only_if
from assay.wire import Message, say

TRANSLATIONS = {**ARITHMETIC, **MOVEMENT, **LAYERS}
# These compute with no element, so a runtime folds them away.
FOLDED = ("Constant", "ConstantOfShape", "Shape", "Size")
# A compiler fuses a node with those that follow it. Errors widen with each, so a run is short.
MOST_FUSED_NODES, MOST_FUSED_ELEMENTS = 4, 1 << 15


def title_of(node: Any, place: int) -> str:
    return f"{node.op_type} {node.name or node.output[0]!r}, number {place + 1}"


def evaluated(node: Any, model: Any, values: dict[str, Any]) -> list[Any]:
    """By ONNX's evaluator or, where that lacks the node, by ONNX Runtime."""
    # A subgraph may read any tensor.
    has_body = any(each.HasField("g") for each in node.attribute)
    feeds = dict(values) if has_body else {name: values[name] for name in node.input if name}
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
        if isinstance(x, np.ndarray)
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
    alone = helper.make_model(
        helper.make_graph([node], "node", inputs, outputs),
        opset_imports=model.opset_import,
        functions=model.functions,
        ir_version=model.ir_version,
    )
    try:
        results = ReferenceEvaluator(alone).run(None, feeds)
    except Exception:
        import onnxruntime  # noqa: PLC0415

        results = onnxruntime.InferenceSession(alone.SerializeToString()).run(None, feeds)
    return [np.asarray(y) if isinstance(y, np.generic) else y for y in results]


def translated(proto: Any, model: Any, tensors: Tensors) -> Node:
    is_standard = proto.domain in ("", "ai.onnx")
    only_if(is_standard and proto.op_type in TRANSLATIONS, "assay lacks this operator")
    opset = max(each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
    node = Node(proto, opset, tensors)
    try:
        only_if("broadcast" not in node.attributes, "the broadcasting of opsets before 7")
        results = TRANSLATIONS[proto.op_type](node)
        for value in (node.result, *node.inputs.values()):
            dtype_name(value.dtype)
    except Lacking as lack:
        raise Lacking(f"assay lacks {lack}") from lack
    for name, word in zip(
        proto.output, [results] if isinstance(results, str) else results, strict=False
    ):
        tensors.words[name] = Word(word)
    return node


def case_of(nodes: list[Node], outputs: list[Word], folder: Path) -> str:
    made = {word for node in nodes for results, _ in node.steps for word in results}
    lines = []
    for word, value in {word: x for node in nodes for word, x in node.inputs.items()}.items():
        if word not in made:
            np.save(folder / f"{word}.npy", value)
            lines.append(
                f'{word}: {dtype_name(value.dtype)}{list(value.shape)} = load("{word}.npy")'
            )
    lines += [f"{', '.join(results)} = {call}" for node in nodes for results, call in node.steps]
    return "\n".join([*lines, f"return {', '.join(outputs)}"])


def continues(run: list[Node], node: Node, readers: dict[str, int]) -> bool:
    """Whether the node alone reads the run's result, and all of them are small."""
    outputs = run[-1].proto.output
    sizes = [x.size for each in (*run, node) for x in (each.result, *each.inputs.values())]
    is_read = len(outputs) == 1 and readers.get(outputs[0]) == list(node.proto.input).count(
        outputs[0]
    )
    return is_read and len(run) < MOST_FUSED_NODES and max(sizes) <= MOST_FUSED_ELEMENTS


def pieces_of(model: Any, tensors: Tensors, fuses: bool, folder: Path) -> list[Message]:
    readers: dict[str, int] = {}
    for name in (
        *(x for node in model.graph.node for x in node.input),
        *(y.name for y in model.graph.output),
    ):
        readers[name] = readers.get(name, 0) + 1
    pieces: list[Message] = []
    run: list[Node] = []
    for place, proto in enumerate(model.graph.node):
        title = title_of(proto, place)
        try:
            results = evaluated(proto, model, tensors.values)
        except Exception as error:
            cause = (
                "it reads a node that was not run"
                if isinstance(error, KeyError)
                else f"ONNX could not run it: {error}"
            )
            pieces.append({"node": title, "lack": cause})
            run = []
            continue
        tensors.values.update(zip(filter(None, proto.output), results, strict=True))
        if proto.op_type in FOLDED:
            continue
        try:
            node = translated(proto, model, tensors)
        except Lacking as lack:
            pieces.append({"node": title, "lack": str(lack)})
            run = []
            continue
        if fuses and run and continues(run, node, readers):
            title = f"{pieces.pop()['node']}; then {title}"
        else:
            run = []
        run.append(node)
        outputs = [tensors.word(name) for name in proto.output if name]
        pieces.append({"node": title, "case": case_of(run, outputs, folder)})
    return pieces


def serve_model(arguments: Namespace, requests: IO[str], replies: IO[str]) -> None:
    """The programs' tensors last until the requests end."""
    try:
        model = onnx.load(arguments.target)
    except Exception as error:
        raise BadInput(f"{arguments.target} is no ONNX model: {error}") from error
    if not model.graph.node:
        raise BadInput(f"{arguments.target} has no nodes")
    tensors = Tensors({each.name: numpy_helper.to_array(each) for each in model.graph.initializer})
    tensors.values |= inputs_of(model.graph, arguments.input, arguments.size, arguments.seed)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory(prefix="assay-model-") as folder:
        pieces = pieces_of(model, tensors, arguments.compile, Path(folder))
        outputs = [{"name": y.name, "tensor": tensors.word(y.name)} for y in model.graph.output]
        say({"folder": folder, "pieces": pieces, "outputs": outputs}, replies)
        requests.readline()
    say({}, replies)
