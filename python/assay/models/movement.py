"""ONNX's nodes that move or make elements, as assay's operators."""

import numpy as np

from assay.models.node import Node, Translation, Word, dtype_name, only_if


def sliced(n: Node) -> Word:
    starts, ends = n.get("starts", None, 1), n.get("ends", None, 2)
    axes, steps = n.get("axes", range(len(starts)), 3), n.get("steps", [1] * len(starts), 4)
    x = None
    for start, end, axis, step in zip(starts, ends, axes, steps, strict=True):
        places = range(n.shape()[axis])[start:end:step]
        if step == 1:
            x = n.step("narrow", x or n[0], axis, places.start, len(places))
        else:
            x = n.step("index_select", x or n[0], axis, n.constant(list(places), np.int64))
    return x or n.reshaped(n[0])


def split(n: Node) -> list[Word]:
    sizes = [n.tensors.values[name].shape[n.axis(0)] for name in n.proto.output]
    starts = np.cumsum([0, *sizes]).tolist()
    return [n.step("narrow", n[0], n.axis(0), starts[i], size) for i, size in enumerate(sizes)]


def gather(n: Node) -> Word:
    axis = n.axis(0)
    flat = n.reshaped(n.positions(1, n.shape()[axis]), [n.value(1).size])
    return n.reshaped(n.step("index_select", n[0], axis, flat))


def scatter(n: Node) -> Word:
    axis, how = n.axis(0), n.get("reduction", "none")
    arguments = n[0], axis, n.positions(1, n.shape()[axis]), n[2]
    if how in ("none", "add"):
        return n.step("scatter" if how == "none" else "scatter_add", *arguments)
    return n.step("scatter_reduce", *arguments, {"mul": "prod", "max": "amax", "min": "amin"}[how])


def flat_rows(n: Node, batch: int) -> tuple[Word, Word]:
    """The data as the slices that GatherND's and ScatterND's indices name, and their numbers."""
    depth = batch + n.shape(1)[-1]
    grids = np.indices(n.shape(1)[:-1])[:batch]
    coordinates = (*grids, *np.moveaxis(n.value(1), -1, 0))
    numbers = np.ravel_multi_index(coordinates, n.shape()[:depth], mode="wrap").reshape(-1)
    return n.reshaped(n[0], [int(np.prod(n.shape()[:depth])), -1]), n.constant(numbers, np.int64)


def gather_slices(n: Node) -> Word:
    rows, numbers = flat_rows(n, n.get("batch_dims", 0))
    return n.reshaped(n.step("index_select", rows, 0, numbers))


def scatter_slices(n: Node) -> Word:
    rows, numbers = flat_rows(n, 0)
    count, how = int(np.prod(n.shape(1)[:-1])), n.get("reduction", "none")
    updates = n.reshaped(n[2], [count, -1])
    index = n.step("expand", n.step("unsqueeze", numbers, 1), [count, n.value(2).size // count])
    if how == "none":
        return n.reshaped(n.step("scatter", rows, 0, index, updates))
    merge = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}[how]
    return n.reshaped(n.step("scatter_reduce", rows, 0, index, updates, merge))


def compress(n: Node) -> Word:
    kept = n.constant(np.flatnonzero(n.value(1)), np.int64)
    if n.get("axis") is None:
        return n.step("index_select", n.reshaped(n[0], [-1]), 0, kept)
    return n.step("index_select", n[0], n.axis(0), kept)


def pad(n: Node) -> Word:
    amounts, axes = n.get("pads", None, 1), n.get("axes", range(n.rank), 3)
    pairs = {axis % n.rank: (amounts[i], amounts[i + len(axes)]) for i, axis in enumerate(axes)}
    mode = n.get("mode", "constant")
    if mode == "constant":
        widths = [width for axis in reversed(range(n.rank)) for width in pairs.get(axis, (0, 0))]
        value = np.reshape(n.get("value", 0, 2), -1)[0]
        return n.step("pad", n[0], widths, **({"value": value} if value else {}))
    only_if(min(amounts) >= 0, "negative padding")
    x = None
    for axis, pair in pairs.items():
        places = np.pad(np.arange(n.shape()[axis]), pair, mode)
        x = n.step("index_select", x or n[0], axis, n.constant(places, np.int64))
    return x or n.reshaped(n[0])


def depth_to_space(n: Node) -> Word:
    side, (batch, _, height, width) = n.get("blocksize"), n.shape()
    if n.get("mode", "DCR") == "CRD":
        return n.step("pixel_shuffle", n[0], side)
    blocks = n.reshaped(n[0], [batch, side, side, -1, height, width])
    return n.reshaped(n.step("permute", blocks, [0, 3, 4, 1, 5, 2]))


def space_to_depth(n: Node) -> Word:
    side, (batch, channels, height, width) = n.get("blocksize"), n.shape()
    blocks = n.reshaped(n[0], [batch, channels, height // side, side, width // side, side])
    return n.reshaped(n.step("permute", blocks, [0, 3, 5, 1, 2, 4]))


def one_hot(n: Node) -> Word:
    depth, (off, on) = int(n.value(1).reshape(-1)[0]), n.value(2)
    classes = n.value().astype(np.int64)
    only_if(np.all((classes >= -depth) & (classes < depth)), "a class out of range")
    hot = n.cast(n.step("one_hot", n.constant(classes % depth, np.int64), depth), np.dtype(bool))
    order = list(range(n.rank))
    order.insert(n.get("axis", -1) % (n.rank + 1), n.rank)
    ends = (n.constant([each], n.result.dtype) for each in (on, off))
    return n.step("where", n.step("permute", hot, order), *ends)


def dropout(n: Node) -> list[Word]:
    only_if(not n.get("", False, 2) or n.get("ratio", 0.5, 1) == 0, "random numbers")
    masks = [n.step("full", n.shape(), True) for _ in n.proto.output[1:]]
    return [n.reshaped(n[0]), *masks]


def eye(n: Node) -> Word:
    ones = n.step("full", n.shape(), 1, Word(dtype_name(n.result.dtype)))
    return n.step("tril", n.step("triu", ones, n.get("k", 0)), n.get("k", 0))


def triangle(n: Node) -> Word:
    return n.step("triu" if n.get("upper", 1) else "tril", n[0], np.reshape(n.get("", 0, 1), -1)[0])


MOVEMENT: dict[str, Translation] = {
    **dict.fromkeys(
        ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"), lambda n: n.reshaped(n[0])
    ),
    "Transpose": lambda n: n.step("permute", n[0], n.get("perm", range(n.rank)[::-1])),
    "Expand": lambda n: n.step("expand", n[0], n.result.shape),
    "Tile": lambda n: n.step("repeat", n[0], n.value(1)),
    "Concat": lambda n: n.step("cat", n.all(), n.get("axis")),
    "Slice": sliced,
    "Split": split,
    "Gather": gather,
    "GatherElements": lambda n: n.step(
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
    "NonZero": lambda n: n.step("transpose", n.step("nonzero", n[0]), 0, 1),
    "Trilu": triangle,
    "Dropout": dropout,
    "EyeLike": eye,
    "Range": lambda n: n.step(
        "arange", *(n.value(i) for i in range(3)), Word(dtype_name(n.result.dtype))
    ),
}
