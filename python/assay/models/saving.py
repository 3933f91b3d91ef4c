"""A finding's folder: the model, its inputs, and for ONNX Runtime a script that needs no assay."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
from onnx import numpy_helper

from assay.loading import BadInput
from assay.models.rulings import Ruling
from assay.runtimes import add_output_types

# A saved model names the element at fault under this key, so that a replay judges its tile.
SUSPECT = "assay.element"
SCRIPT = """# Found by assay. It fails while the defect is there.
import pathlib

import onnx
import onnxruntime

folder = pathlib.Path(__file__).parent
session = onnxruntime.InferenceSession(folder / "model.onnx", providers=[{provider!r}])
feeds = {{
    each.name: onnx.numpy_helper.to_array(onnx.load_tensor(folder / f"input_{{i}}.pb"))
    for i, each in enumerate(session.get_inputs())
}}
outputs = dict(zip([each.name for each in session.get_outputs()], session.run(None, feeds)))
"""
OF_A_VALUE = """given = float(outputs[{output!r}][{index}])
true, allowance = float({truth!r}), float({allowance!r})
is_right = given == true or abs(given - true) <= allowance or (given != given and true != true)
assert is_right, f"{{given}}, and not {{true}}"
"""
OF_A_SHAPE = """shape = list(outputs[{output!r}].shape)
assert shape != {shape}, {reason!r}
"""


def suspect_in(model: Any) -> dict[str, list[int]]:
    return dict(json.loads(each.value) for each in model.metadata_props if each.key == SUSPECT)


def assertion(ruling: Ruling) -> str | None:
    if ruling.verdict == "crash":
        return ""
    if ruling.mismatch:
        return OF_A_VALUE.format(output=ruling.output, index=ruling.index, **ruling.mismatch)
    shapes = re.findall(r"\[[^]]*\]", ruling.reason)
    if len(set(shapes)) == 2:
        return OF_A_SHAPE.format(output=ruling.output, shape=shapes[0], reason=ruling.reason)
    return None


def save_case(
    folder: Path, model: Any, feeds: Mapping[str, Any], ruling: Ruling, provider: str | None
) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if ruling.index:
            onnx.helper.set_model_props(model, {SUSPECT: json.dumps([ruling.output, ruling.index])})
        is_vast = sum(len(each.raw_data) for each in model.graph.initializer) > 1 << 30
        if not is_vast:
            add_output_types(model)
        onnx.save(model, folder / "model.onnx", save_as_external_data=is_vast, location="weights")
        for place, value in enumerate(feeds.values()):
            proto = (
                numpy_helper.from_list(value)
                if isinstance(value, list)
                else numpy_helper.from_array(value)
            )
            (folder / f"input_{place}.pb").write_bytes(proto.SerializeToString())
        has_tensors = not any(isinstance(x, list) or x.dtype.kind == "V" for x in feeds.values())
        if provider and has_tensors and (check := assertion(ruling)) is not None:
            (folder / "script.py").write_text(SCRIPT.format(provider=provider) + check)
    except OSError as error:
        raise BadInput(f"cannot write {folder}: {error.strerror}") from error
    return folder / "model.onnx"
