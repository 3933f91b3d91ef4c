"""ONNX's nodes that move or make elements, as assay's operators."""

import itertools
import math
from typing import Any

import numpy as np
from onnx import numpy_helper

from assay.models.node import Node, Translation
from assay.models.terms import (
    Term,
    carried,
    known,
    only_if,
    reshaped,
    step,
)


def reshape(n: Node) -> Term:
    sizes = n.get("shape", None, 1)
    if not n.get("allowzero", 0):
        sizes = [size or n.shape()[axis] for axis, size in enumerate(sizes)]
    return reshaped(n[0], n.value().reshape(sizes).shape)


def flatten(n: Node) -> Term:
    axis = n.get("axis", 1)
    return reshaped(n[0], [math.prod(n.shape()[:axis]), math.prod(n.shape()[axis:])])


def squeeze(n: Node) -> Term:
    axes = n.get("axes", None, 1)
    only_if(axes != [], "an empty list of axes, which runtimes read in different ways")
    return reshaped(n[0], n.value().squeeze(axes and tuple(np.ravel(axes))).shape)


def unsqueeze(n: Node) -> Term:
    return reshaped(n[0], np.expand_dims(n.value(), tuple(np.ravel(n.get("axes", None, 1)))).shape)


def sliced(n: Node) -> Any:
    starts, ends = n.get("starts", None, 1), n.get("ends", None, 2)
    axes, strides = n.get("axes", range(len(starts)), 3), n.get("steps", [1] * len(starts), 4)
    x = n[0]
    for start, end, axis, stride in zip(starts, ends, axes, strides, strict=True):
        size = n.shape()[axis]
        # Backwards, a start before the first element is the first. In Python it gives nothing.
        places = range(size)[max(start, -size) : end : stride]
        if stride == 1:
            x = step("narrow", x, axis, places.start, len(places))
        else:
            x = step("index_select", x, axis, known(list(places), np.int64))
    return x


def split(n: Node) -> list[Term]:
    size, count = n.shape()[n.axis(0)], len(n.proto.output)
    sizes = n.get("split", None, 1) or [-(-size // count)] * count
    starts = np.minimum(np.cumsum([0, *sizes]), size).tolist()
    return [step("narrow", n[0], n.axis(0), a, b - a) for a, b in itertools.pairwise(starts)]


def gather(n: Node) -> Term:
    axis, shape = n.axis(0), n.shape()
    flat = reshaped(n.positions(1, shape[axis]), [n.value(1).size])
    picked = step("index_select", n[0], axis, flat)
    return reshaped(picked, [*shape[:axis], *n.shape(1), *shape[axis + 1 :]])


def scatter(n: Node) -> Term:
    axis, how = n.axis(0), n.get("reduction", "none")
    arguments = n[0], axis, n.positions(1, n.shape()[axis]), n[2]
    if how in ("none", "add"):
        return step("scatter" if how == "none" else "scatter_add", *arguments)
    return step("scatter_reduce", *arguments, {"mul": "prod", "max": "amax", "min": "amin"}[how])


def flat_rows(n: Node, batch: int) -> tuple[Term, Term]:
    """The data as the slices that GatherND's and ScatterND's indices name, and their numbers."""
    depth = batch + n.shape(1)[-1]
    grids = np.indices(n.shape(1)[:-1])[:batch]
    coordinates = (*grids, *np.moveaxis(n.value(1), -1, 0))
    numbers = np.ravel_multi_index(coordinates, n.shape()[:depth], mode="wrap").reshape(-1)
    return reshaped(n[0], [int(np.prod(n.shape()[:depth])), -1]), known(numbers, np.int64)


def gather_slices(n: Node) -> Term:
    batch = n.get("batch_dims", 0)
    rows, numbers = flat_rows(n, batch)
    shape = n.shape(1)[:-1] + n.shape()[batch + n.shape(1)[-1] :]
    return reshaped(step("index_select", rows, 0, numbers), shape)


def scatter_slices(n: Node) -> Term:
    rows, numbers = flat_rows(n, 0)
    count, how = int(np.prod(n.shape(1)[:-1])), n.get("reduction", "none")
    updates = reshaped(n[2], [count, -1])
    index = step("expand", step("unsqueeze", numbers, 1), [count, n.value(2).size // max(count, 1)])
    if how == "none":
        return reshaped(step("scatter", rows, 0, index, updates), n.shape())
    merge = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}[how]
    return reshaped(step("scatter_reduce", rows, 0, index, updates, merge), n.shape())


def compress(n: Node) -> Term:
    kept = known(np.flatnonzero(n.value(1)), np.int64)
    if n.get("axis") is None:
        return step("index_select", reshaped(n[0], [-1]), 0, kept)
    return step("index_select", n[0], n.axis(0), kept)


def pad(n: Node) -> Any:
    amounts, axes = n.get("pads", n.get("paddings"), 1), n.get("axes", range(n.rank), 3)
    pairs = {axis % n.rank: (amounts[i], amounts[i + len(axes)]) for i, axis in enumerate(axes)}
    mode = n.get("mode", "constant")
    if mode == "constant":
        widths = [width for axis in reversed(range(n.rank)) for width in pairs.get(axis, (0, 0))]
        value = np.reshape(n.get("value", 0, 2), -1)[0]
        return step("pad", n[0], widths, **({"value": value} if value else {}))
    only_if(min(amounts) >= 0, "negative padding")
    x = n[0]
    for axis, pair in pairs.items():
        places = np.pad(np.arange(n.shape()[axis]), pair, mode)
        x = step("index_select", x, axis, known(places, np.int64))
    return x


def depth_to_space(n: Node) -> Term:
    side, (batch, channels, height, width) = n.get("blocksize"), n.shape()
    shape = [batch, channels // side**2, height * side, width * side]
    if n.get("mode", "DCR") == "CRD":
        return step("pixel_shuffle", n[0], side)
    blocks = reshaped(n[0], [batch, side, side, -1, height, width])
    return reshaped(step("permute", blocks, [0, 3, 4, 1, 5, 2]), shape)


def space_to_depth(n: Node) -> Term:
    side, (batch, channels, height, width) = n.get("blocksize"), n.shape()
    shape = [batch, channels * side**2, height // side, width // side]
    blocks = reshaped(n[0], [batch, channels, height // side, side, width // side, side])
    return reshaped(step("permute", blocks, [0, 3, 5, 1, 2, 4]), shape)


def one_hot(n: Node) -> Term:
    depth, (off, on) = int(n.value(1).reshape(-1)[0]), carried(n.value(2))
    axis, classes = n.get("axis", -1) % (n.rank + 1), n.value().astype(np.int64)
    classes = np.expand_dims(np.where(classes < 0, classes + depth, classes), axis)
    places = np.arange(depth).reshape([-1] + [1] * (n.rank - axis))
    return step("where", step("eq", known(classes), known(places)), known([on]), known([off]))


def is_random_dropout(n: Node) -> bool:
    return bool(n.get("", False, 2) and n.get("ratio", 0.5, 1) != 0)


def dropout(n: Node) -> list[Term]:
    only_if(not is_random_dropout(n), "random numbers")
    only_if(n.opset >= 12 or not n.gives(1), "the mask of a Dropout before opset 12")
    return [n[0], known(np.ones(n.shape(), bool))]


def eye(n: Node) -> Term:
    ones = known(carried(np.ones(n.shape(), n.dtype_in("dtype", n.dtype))))
    return step("tril", step("triu", ones, n.get("k", 0)), n.get("k", 0))


def filled(n: Node) -> Term:
    value = numpy_helper.to_array(n.get("value")) if n.get("value") else np.zeros(1, np.float32)
    return step("expand", known(carried(value.reshape(()))), n.get("", None, 0))


def counted(n: Node) -> Term:
    """ONNX adds the stride again and again, or multiplies it."""
    start, end, stride = (n.value(i).item() for i in range(3))
    if not n.reads("a running sum") or not n.is_float:
        return step("arange", start, end, stride, n.dtype)
    terms = np.full(max(math.ceil((end - start) / stride), 0), stride)
    terms[:1] = start
    return step("cumsum", n.constant(terms), 0)


def reversed_rows(n: Node) -> Term:
    batch, time = n.get("batch_axis", 1), n.get("time_axis", 0)
    places = np.indices(n.shape())
    lengths = n.value(1)[places[batch]]
    source = np.where(places[time] < lengths, lengths - 1 - places[time], places[time])
    return step("gather", n[0], time, known(source, np.int64))


def triangle(n: Node) -> Term:
    return step("triu" if n.get("upper", 1) else "tril", n[0], np.reshape(n.get("", 0, 1), -1)[0])


def unique(n: Node) -> list[Term]:
    axis = None if n.get("axis") is None else n.axis(0)
    _, firsts, inverse, counts = np.unique(n.value(), True, True, True, axis)
    order = np.arange(firsts.size) if n.get("sorted", 1) else np.argsort(firsts)
    x = reshaped(n[0], [-1]) if axis is None else n[0]
    places = firsts[order], np.argsort(order)[inverse.ravel()], counts[order]
    return [step("index_select", x, axis or 0, known(places[0])), *map(known, places)]


def written_to_cache(n: Node) -> Term:
    axis, places = n.axis(-2), np.indices(n.shape(1))
    index = places[axis] + n.value(2, np.zeros(n.shape()[0], np.int64))[places[0]]
    index = index % n.shape()[axis] if n.get("mode") == "circular" else index
    return step("scatter", n[0], axis, known(index), n[1])


MOVEMENT: dict[str, Translation] = {
    "Unique": unique,
    "TensorScatter": written_to_cache,
    "Reshape": reshape,
    "Flatten": flatten,
    "Squeeze": squeeze,
    "Unsqueeze": unsqueeze,
    "Shape": lambda n: known(n.shape()[n.get("start", 0) : n.get("end")], np.int64),
    "Size": lambda n: known(n.value().size, np.int64),
    "ConstantOfShape": filled,
    "ReverseSequence": reversed_rows,
    "Transpose": lambda n: step("permute", n[0], n.get("perm", range(n.rank)[::-1])),
    "Expand": lambda n: step("expand", n[0], np.broadcast_shapes(n.shape(), n.get("", None, 1))),
    "Tile": lambda n: step("repeat", n[0], n.value(1)),
    "Concat": lambda n: step("cat", n.all(), n.get("axis")),
    "Slice": sliced,
    "Split": split,
    "Gather": gather,
    "GatherElements": lambda n: step(
        "gather", n[0], n.axis(0), n.positions(1, n.shape()[n.axis(0)])
    ),
    "GatherND": gather_slices,
    "Scatter": scatter,
    "ScatterElements": scatter,
    "ScatterND": scatter_slices,
    "Compress": compress,
    "Pad": pad,
    "DepthToSpace": depth_to_space,
    "SpaceToDepth": space_to_depth,
    "OneHot": one_hot,
    "NonZero": lambda n: step("transpose", step("nonzero", n[0]), 0, 1),
    "Trilu": triangle,
    "Dropout": dropout,
    "EyeLike": eye,
    "Range": counted,
}
