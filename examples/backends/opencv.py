"""OpenCV's `dnn` module as a back end, for `assay run MODEL.onnx` and for `assay fuzz`."""

from typing import Any

import cv2
import numpy as np
import onnx

import assay


def run(model: bytes, feeds: dict[str, Any]) -> list[Any]:
    graph = onnx.load_from_string(model).graph
    kinds = [y.type.tensor_type for y in graph.output]
    if any(x.dtype != np.float32 or x.ndim < 2 or x.size == 0 for x in feeds.values()):
        raise assay.Unsupported("OpenCV takes only f32 inputs with two axes or more")
    if any(kind.elem_type != onnx.TensorProto.FLOAT or len(kind.shape.dim) < 2 for kind in kinds):
        raise assay.Unsupported("OpenCV gives only f32 outputs with two axes or more")
    try:
        net = cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))
        for name, x in feeds.items():
            net.setInput(cv2.Mat(x, wrap_channels=False), name)
        return list(net.forward([y.name for y in graph.output]))
    except cv2.error as error:
        raise assay.Unsupported("OpenCV cannot load or run it") from error


backend = assay.onnx_backend(
    run, "opencv", version=cv2.__version__, dtypes=["f32"], conventions={"flushes_subnormals": True}
)
