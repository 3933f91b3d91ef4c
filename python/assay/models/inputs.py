"""The inputs of a model: those that the user gives, and the others drawn."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx
from onnx import helper, numpy_helper

from assay.loading import BadInput, refuse_lfs_pointer
from assay.models.subgraphs import kind_of, nodes_in

# Normal numbers; then numbers in (0, 1), which every function takes; then negative ones.
DRAWS = 3
# These take whole numbers of either sign at any input, and pass on what they make of them.
ARITHMETIC = {
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Mod",
    "Neg",
    "Abs",
    "Sign",
    "Min",
    "Max",
    "MatMul",
    "Clip",
    "Relu",
}
MOVES = {
    "Identity",
    "Reshape",
    "Flatten",
    "Squeeze",
    "Unsqueeze",
    "Transpose",
    "Slice",
    "Split",
    "Expand",
    "Cast",
}


def as_declared(x: Any, kind: Any) -> Any:
    """A .npy file may have either byte order, and holds bf16 and f8 as bytes of no type."""
    if x.dtype.kind == "V" and kind.tensor_type.elem_type:
        dtype = helper.tensor_dtype_to_np_dtype(kind.tensor_type.elem_type)
        if dtype.isbuiltin != 1 and dtype.itemsize == x.itemsize:
            return x.view(dtype)
    return x.astype(object if x.dtype.kind == "U" else x.dtype.newbyteorder("="), order="C")


def values_in(file: Path, name: str, declared: Mapping[str, Any]) -> dict[str, Any]:
    """The input of this name. With no name, those that the file names."""
    unnamed = onnx.TypeProto()
    own = name or (next(iter(declared)) if len(declared) == 1 else file.stem)
    if file.is_file():
        refuse_lfs_pointer(file)
    try:
        if file.suffix.lower() == ".pb":
            if declared.get(own, unnamed).HasField("sequence_type"):
                return {own: numpy_helper.to_list(onnx.SequenceProto.FromString(file.read_bytes()))}
            return {own: numpy_helper.to_array(onnx.load_tensor(file))}
        loaded = np.load(file)
        arrays = {own: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except OSError as error:
        raise BadInput(f"--input: cannot read {file}: {error.strerror}") from error
    except Exception as error:
        raise BadInput(f"--input: {file} is no .npy, .npz or .pb file: {error}") from error
    # A note that was saved beside the arrays is no input.
    arrays = {x: y for x, y in arrays.items() if x in declared or y.dtype.kind not in "SU"}
    if len(arrays) == 1 and (name or len(declared) == 1):
        arrays = {own: arrays.popitem()[1]}
    if not arrays or (name and name not in arrays):
        raise BadInput(f"--input: {file} has no array {own}; it has {', '.join(arrays) or 'none'}")
    return {
        x: as_declared(arrays[x], declared.get(x, unnamed)) for x in ([name] if name else arrays)
    }


def given_inputs(declared: Mapping[str, Any], requests: list[str]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for request in requests:
        name, _, file = request.partition("=")
        if Path(request).is_dir():
            for i, each in enumerate(declared):
                given |= values_in(Path(request, f"input_{i}.pb"), each, declared)
        elif name in declared and file:
            given |= values_in(Path(file), name, declared)
        elif Path(request).is_file():
            given |= values_in(Path(request), "", declared)
        elif file or name in declared:
            raise BadInput(f"--input: write NAME=FILE, where the model has {', '.join(declared)}")
        else:
            raise BadInput(f"--input: there is no file {request}")
        if unknown := given.keys() - declared.keys():
            raise BadInput(
                f"--input: {request} gives {min(unknown)}, and the model has {', '.join(declared)}"
            )
    return given


def sizes_of(name: str, kind: Any) -> list[int | str]:
    """An open size with no name of its own is called after its input and axis, as in x.0."""
    return [
        size.dim_value
        if size.HasField("dim_value") and size.dim_value >= 0
        else size.dim_param
        if size.dim_param not in ("", "?", "-1", "None")
        else f"{name}.{axis}"
        for axis, size in enumerate(kind.tensor_type.shape.dim)
    ]


def uses_of(graph: Any, name: str, passing: Container[str] = ()) -> list[tuple[Any, int]]:
    """The nodes that read the input's elements, and at which place, wherever they were moved.
    The types in `passing` pass them on too."""
    names, uses = {name}, []
    for node in nodes_in(graph.node):
        for place in (i for i, each in enumerate(node.input) if each in names):
            if (node.op_type in MOVES and place == 0) or node.op_type in passing:
                names.update(node.output)
            elif node.op_type != "Shape":
                uses.append((node, place))
    return uses


class Inputs:
    def __init__(
        self,
        graph: Any,
        constants: Mapping[str, Any],
        requests: list[str],
        size_requests: list[str],
    ) -> None:
        self.graph, self.constants = graph, constants
        self.declared = {x.name: x.type for x in graph.input if x.name not in constants}
        self.given = given_inputs(self.declared, requests)
        self.shapes = {name: sizes_of(name, kind) for name, kind in self.declared.items()}
        symbols = {
            size for shape in self.shapes.values() for size in shape if isinstance(size, str)
        }
        pairs = [request.rpartition("=")[::2] for request in size_requests]
        if not all(name and size.isdecimal() for name, size in pairs):
            raise BadInput("--size: write NAME=NUMBER, such as batch=8")
        # The open sizes that the user has settled.
        self.sizes = {name: int(size) for name, size in pairs}
        if unknown := self.sizes.keys() - symbols:
            own = ", ".join(sorted(symbols)) or "none"
            raise BadInput(f"--size: the model has no size {min(unknown)}; it has {own}")
        for name, kind in self.declared.items():
            if name not in self.given and kind.tensor_type.elem_type in (
                0,
                onnx.TensorProto.STRING,
            ):
                raise BadInput(f"the input {name} is no tensor of numbers, so --input must give it")
            if name in self.given and kind.HasField("tensor_type"):
                self.take_sizes(name, kind)

    def dtype(self, name: str) -> Any:
        return helper.tensor_dtype_to_np_dtype(self.declared[name].tensor_type.elem_type)

    def take_sizes(self, name: str, kind: Any) -> None:
        value, shape = self.given[name], self.shapes[name]
        pairs = list(zip(shape, value.shape, strict=False))
        self.sizes = {size: own for size, own in pairs if isinstance(size, str)} | self.sizes
        has_rank = not kind.tensor_type.HasField("shape") or len(shape) == value.ndim
        if (
            value.dtype != self.dtype(name)
            or not has_rank
            or any(isinstance(a, int) and a != b for a, b in pairs)
        ):
            given = f"{value.dtype}{list(value.shape)}"
            raise BadInput(f"--input: {name} is {given}, and the model takes {kind_of(kind)}")

    def rows_of(self, table: str) -> int | None:
        """A quantised table is read through the node that decodes it."""
        if table in self.constants:
            return int(self.constants[table].shape[0])
        maker = next((node for node in self.graph.node if table in node.output), None)
        is_same = maker is not None and maker.op_type in ("DequantizeLinear", "Cast", "Identity")
        return self.rows_of(maker.input[0]) if maker and is_same else None

    def integers(self, name: str, shape: Sequence[int], draw: int, random: Any) -> Any:
        uses, tables = uses_of(self.graph, name), []
        for node, place in uses:
            axes = [each.i for each in node.attribute if each.name in ("axis", "gather_axis")]
            if node.op_type in ("Gather", "GatherBlockQuantized") and place == 1 and not any(axes):
                tables.append(self.rows_of(node.input[0]))
            if node.op_type.endswith("EmbedLayerNormalization") and place in (0, 1, 8):
                tables.append(self.rows_of(node.input[{0: 2, 1: 4, 8: 3}[place]]))
            if node.op_type in ("RNN", "GRU", "LSTM") and place == 4:
                return random.integers(1, 3, shape)
        if rows := list(filter(None, tables)):
            return random.integers(min(rows), size=shape)
        if "mask" in name.lower() and shape:
            # As a tokeniser pads: each row keeps its first half at least.
            ends = random.integers((shape[-1] + 1) // 2, shape[-1] + 1, [*shape[:-1], 1])
            return np.arange(shape[-1]) < (ends if draw else np.full_like(ends, shape[-1]))
        dtype = self.dtype(name)
        if dtype != np.bool_ and dtype.itemsize == 1:
            return random.integers(
                ml_dtypes.iinfo(dtype).min, int(ml_dtypes.iinfo(dtype).max) + 1, shape
            )
        if dtype.kind == "i" and not uses_of(self.graph, name, ARITHMETIC):
            return random.integers(1, 10, shape) * (random.choice([-1, 1], shape), 1, -1)[draw]
        return (random.integers(2, size=shape), np.ones(shape), np.zeros(shape))[draw]

    def drawn(self, sizes: Mapping[str, int], seed: int, draw: int) -> dict[str, Any]:
        random, values = np.random.default_rng([seed, draw]), {}
        for name in self.declared:
            if name in self.given:
                values[name] = self.given[name]
                continue
            shape = [sizes[size] if isinstance(size, str) else size for size in self.shapes[name]]
            if "float" not in self.dtype(name).name:
                drawn = self.integers(name, shape, draw, random)
            elif draw == 1:
                drawn = random.uniform(0.02, 0.98, shape)
            else:
                drawn = -abs(random.normal(size=shape)) if draw else random.normal(size=shape)
            values[name] = np.asarray(drawn).astype(self.dtype(name))
        return values
