"""The truth of each type of node, as a program of assay's operators."""

from typing import Any

from assay.models.activations import ACTIVATIONS
from assay.models.arithmetic import ARITHMETIC
from assay.models.attention import ATTENTION, ATTENTION_CONTRIB
from assay.models.boxes import BOXES
from assay.models.fused import FUSED
from assay.models.layers import LAYERS
from assay.models.movement import MOVEMENT
from assay.models.node import Node, Translation
from assay.models.quantised import QUANTISED, QUANTISED_CONTRIB
from assay.models.recurrent import RECURRENT
from assay.models.sampling import SAMPLING
from assay.models.sequences import SEQUENCES
from assay.models.terms import Lacking, Term, only_if
from assay.models.windows import WINDOWS

STANDARD = (
    ACTIVATIONS
    | ARITHMETIC
    | ATTENTION
    | BOXES
    | LAYERS
    | MOVEMENT
    | QUANTISED
    | RECURRENT
    | SAMPLING
    | SEQUENCES
    | WINDOWS
)
BY_DOMAIN = {
    "": STANDARD,
    "ai.onnx": STANDARD,
    "com.microsoft": ATTENTION_CONTRIB | FUSED | QUANTISED_CONTRIB,
}


def translation_of(proto: Any) -> Translation | None:
    return BY_DOMAIN.get(proto.domain, {}).get(proto.op_type)


def translated(node: Node) -> dict[int, Any]:
    """By the place of each output that the node gives and that has a meaning."""
    translation = translation_of(node.proto)
    if translation is None:
        raise Lacking("this operator")
    only_if("broadcast" not in node.attributes, "the broadcasting of opsets before 7")
    try:
        results = translation(node)
    except (ValueError, IndexError, ArithmeticError, AttributeError, TypeError) as error:
        raise Lacking(f"a meaning for these operands ({error})") from error
    terms = [results] if isinstance(results, Term) else list(results)
    only_if(not any(node.proto.output[len(terms) :]), "this node's later outputs")
    return {i: term for i, term in enumerate(terms) if node.gives(i) and term is not None}
