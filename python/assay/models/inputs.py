"""The inputs of a model: those that the user gives, and the others drawn."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from assay.loading import BadInput

OPEN_SIZE = 2


def read_tensor(file: Path) -> Any:
    try:
        if file.suffix == ".pb":
            return numpy_helper.to_array(onnx.load_tensor(file))
        return np.load(file)
    except Exception as error:
        raise BadInput(f"--input: {file} is no .npy or .pb tensor: {error}") from error


def given_inputs(names: list[str], requests: list[str]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for request in requests:
        if Path(request).is_dir():
            files = {name: Path(request, f"input_{i}.pb") for i, name in enumerate(names)}
            given |= {name: read_tensor(file) for name, file in files.items()}
            continue
        name, _, file = request.partition("=")
        if name not in names:
            raise BadInput(f"--input: write NAME=FILE, where the model has {', '.join(names)}")
        given[name] = read_tensor(Path(file))
    return given


def open_sizes(requests: list[str]) -> dict[str, int]:
    pairs = [request.partition("=")[::2] for request in requests]
    if not all(size.isdecimal() for _, size in pairs):
        raise BadInput("--size: write NAME=NUMBER, such as batch=8")
    return {name: int(size) for name, size in pairs}


def rows_indexed_by(graph: Any, name: str) -> int:
    """Of the smallest table that the input picks from, as token ids do. Otherwise 2."""
    tables = {each.name: each.dims for each in graph.initializer}
    gathers = [n for n in graph.node if n.op_type == "Gather" and n.input[1] == name]
    return min((min(tables[n.input[0]][:1]) for n in gathers if n.input[0] in tables), default=2)


def inputs_of(
    graph: Any, requests: list[str], size_requests: list[str], seed: int
) -> dict[str, Any]:
    weights = {each.name for each in graph.initializer}
    declared = {
        each.name: each.type.tensor_type for each in graph.input if each.name not in weights
    }
    for name, kind in declared.items():
        if not kind.elem_type:
            raise BadInput(f"the input {name} is no tensor")
    values, sizes = given_inputs(list(declared), requests), open_sizes(size_requests)
    symbols = {size.dim_param for kind in declared.values() for size in kind.shape.dim}
    if unknown := sizes.keys() - symbols:
        raise BadInput(f"--size: the model has no size {min(unknown)}")
    random = np.random.default_rng(seed)
    for name, kind in sorted(declared.items(), key=lambda item: item[0] not in values):
        dtype = helper.tensor_dtype_to_np_dtype(kind.elem_type)
        for size, own in zip(kind.shape.dim, np.shape(values.get(name, 0)), strict=False):
            sizes.setdefault(size.dim_param, own)
        shape = [
            s.dim_value if s.HasField("dim_value") else sizes.get(s.dim_param, OPEN_SIZE)
            for s in kind.shape.dim
        ]
        if name not in values:
            drawn = (
                random.integers(rows_indexed_by(graph, name), size=shape)
                if dtype.kind in "iub"
                else random.normal(size=shape)
            )
            values[name] = np.asarray(drawn).astype(dtype)
        fixed = [
            (s.dim_value, own)
            for s, own in zip(kind.shape.dim, values[name].shape, strict=False)
            if s.dim_value
        ]
        has_rank = not kind.HasField("shape") or len(shape) == values[name].ndim
        if values[name].dtype != dtype or not has_rank or any(a != b for a, b in fixed):
            own_type = f"{values[name].dtype}{list(values[name].shape)}"
            raise BadInput(f"--input: {name} is {own_type}, and the model takes {dtype}{shape}")
    return values
