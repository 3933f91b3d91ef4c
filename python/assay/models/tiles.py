"""Cuts a large program into tiles: boxes of its result, each with the parts of the inputs that it
reads. Every axis of every term knows which axes of the inputs run along it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from assay.models.terms import Term, in_order, known, rewritten

# In scalars of the reference.
MOST_WORK_OF_A_TILE = 30_000
ELEMENTWISE = set(
    "abs acos acosh add asin asinh atan atanh bitwise_and bitwise_left_shift bitwise_not "
    "bitwise_or bitwise_right_shift bitwise_xor ceil clamp contiguous cos cosh div eq erf exp "
    "floor floor_divide fmod ge gelu gt isinf isnan le leaky_relu lerp log logical_and logical_not "
    "logical_or logical_xor lt maximum minimum mul neg pow reciprocal relu remainder round rsqrt "
    "sigmoid sign sin sinh softplus sqrt square sub tan tanh to where".split()
)
REDUCTIONS = {"sum", "mean", "prod", "amax", "amin", "var", "logsumexp", "vector_norm"}


class Link(NamedTuple):
    """Place i reads `reach` elements of this axis of an input, from i·`stride` on."""

    source: Term | None
    axis: int = 0
    stride: int = 1
    reach: int = 1


@dataclass(frozen=True)
class Axis:
    # It is None where only the step's result tells it.
    size: int | None
    links: frozenset[Link] = frozenset({Link(None)})


Axes = list[Axis]


def merged(*all_axes: Axes) -> Axes:
    """As broadcasting lines them up."""
    result = []
    for place in range(-max(map(len, all_axes)), 0):
        lined = [axes[place] for axes in all_axes if len(axes) >= -place]
        long = [axis for axis in lined if axis.size != 1] or lined[:1]
        result.append(Axis(long[0].size, frozenset().union(*(axis.links for axis in long))))
    return result


class Tiling:
    def __init__(self, end: Term) -> None:
        self.end = end
        # The axes of inputs that some step reads whole, and the axes that each step loops over.
        self.whole: set[tuple[Term | None, int]] = {(None, 0)}
        self.loops: list[Axes] = []
        self.axes: dict[Term, Axes | None] = {}
        for term in in_order([end]):
            self.loops.append([])
            given = [self.axes[each] for each in term.operands()]
            axes = self.axes[term] = None if None in given else self.axes_of(term, given)
            self.loops[-1] += axes or []

    def spend(self, *axes: Axis) -> Axes:
        self.whole |= {link[:2] for axis in axes for link in axis.links}
        return [Axis(axis.size) for axis in axes]

    def product(self, a: Axes, b: Axes) -> Axes:
        self.loops[-1] += self.spend(a[-1], b[-2])[:1]
        return [*merged(a[:-2], b[:-2]), a[-2], b[-1]]

    def convolution(self, term: Term, x: Axes, w: Axes, bias: Axes | None = None) -> Axes:
        self.loops[-1] += self.spend(x[1], *w[1:])[1:]
        channels = merged(w[:1], bias or [])
        result = [x[0], *(channels if term.options["groups"] == 1 else self.spend(*channels))]
        strides, dilations = term.options["stride"], term.options["dilation"]
        for axis, taps, stride, dilation in zip(x[2:], w[2:], strides, dilations, strict=True):
            if np.any(term.options["padding"]) or not axis.size or not taps.size:
                self.spend(axis)
                result.append(Axis(None))
                continue
            reach = int(dilation) * (taps.size - 1) + 1
            links = {link._replace(stride=int(stride), reach=reach) for link in axis.links}
            result.append(Axis((axis.size - reach) // int(stride) + 1, frozenset(links)))
        return result

    def without(self, x: Axes, dims: Sequence[int], keeps: bool) -> Axes:
        dims = [dim % len(x) for dim in dims]
        self.spend(*(x[dim] for dim in dims))
        return [
            Axis(1) if i in dims else axis for i, axis in enumerate(x) if keeps or i not in dims
        ]

    def resized(self, x: Axes, dim: int, size: int | None) -> Axes:
        self.spend(x[dim])
        return [Axis(size) if i == dim % len(x) else axis for i, axis in enumerate(x)]

    def axes_of(self, term: Term, given: list[Any]) -> Axes | None:
        """None for a step whose axes are not told here."""
        op, arguments = term.op, term.arguments
        if not op:
            return [
                Axis(size, frozenset({Link(term, i)})) for i, size in enumerate(term.value.shape)
            ]
        if op in ELEMENTWISE:
            return merged(*given)
        if not given or not given[0]:
            return None
        if op in ("matmul", "addmm") and min(map(len, given[-2:])) >= 2:
            return merged(self.product(*given[-2:]), *given[:-2])
        if op in ("conv1d", "conv2d", "conv3d"):
            return self.convolution(term, *given)
        if op in REDUCTIONS and "dim" in term.options:
            dims = np.ravel(term.options["dim"]).tolist()
            return self.without(given[0], dims, term.options["keepdim"])
        if op == "scaled_dot_product_attention":
            q, k, v, bias = given
            scores = merged(self.product(q, [*k[:-2], k[-1], k[-2]]), bias)
            self.loops[-1] += scores
            self.loops.append([])
            return self.product(scores, v)
        return self.moved(op, arguments, given) or self.in_layer(term, given[0], given[1:])

    def moved(self, op: str, arguments: Any, given: list[Axes]) -> Axes | None:
        x = given[0]
        if op == "permute":
            return [x[dim] for dim in arguments[1]]
        if op == "transpose":
            swapped = list(x)
            swapped[arguments[1]], swapped[arguments[2]] = x[arguments[2]], x[arguments[1]]
            return swapped
        if op in ("select", "argmax", "argmin"):
            return self.without(x, [arguments[1]], op != "select" and arguments[2])
        if op == "index_select":
            return self.resized(x, arguments[1], self.spend(*given[1])[0].size)
        if op == "stack":
            x, dim = merged(*given), arguments[1] % (len(x) + 1)
            return [*x[:dim], Axis(len(given)), *x[dim:]]
        if op == "cat":
            sizes = [axes[arguments[1]].size for axes in given]
            size = None if None in sizes else sum(filter(None, sizes))
            return merged(*(self.resized(axes, arguments[1], size) for axes in given))
        return None

    def in_layer(self, term: Term, x: Axes, others: list[Axes]) -> Axes | None:
        op, arguments = term.op, term.arguments
        if op in ("softmax", "log_softmax", "cumsum", "cumprod", "normalize", "topk"):
            dim = arguments[2 if op in ("normalize", "topk") else 1]
            return self.resized(x, dim, arguments[1] if op == "topk" else x[dim].size)
        if op == "result":
            return x
        if op in ("layer_norm", "rms_norm", "group_norm"):
            kept = 1 if op == "group_norm" else len(x) - len(arguments[1])
            return x[:kept] + self.spend(*x[kept:])
        if op == "instance_norm" or (op == "batch_norm" and len(others) == 4):
            rest = x[2:] if op == "batch_norm" else self.spend(*x[2:])
            return [x[0], *merged(x[1:2], *others), *rest]
        if op.startswith("conv_transpose") and term.options["groups"] == 1:
            self.loops[-1] += self.spend(*x[1:], *others[0][2:])
            return [x[0], *merged(others[0][1:2], *others[1:]), *[Axis(None)] * (len(x) - 2)]
        if "pool" in op or op == "interpolate":
            self.loops[-1] += self.spend(*x[2:])
            return x[:2] + [Axis(None)] * (len(x) - 2)
        return None

    def shape(self) -> list[int | None] | None:
        axes = self.axes[self.end]
        return None if axes is None else [axis.size for axis in axes]

    def free_axes(self) -> dict[int, Axis]:
        """Those of the result that can be cut, by their place."""
        axes = self.axes[self.end] or []
        sources = [link[:2] for axis in axes for link in axis.links]
        return {
            place: axis
            for place, axis in enumerate(axes)
            if all(
                each[:2] not in self.whole and sources.count(each[:2]) == 1 for each in axis.links
            )
        }

    def work(self, extents: dict[int, int]) -> int:
        free = self.free_axes()
        cut = {link[:2]: (extents[place], link) for place in extents for link in free[place].links}

        def size(axis: Axis) -> int:
            own = next(iter(axis.links))
            if own[:2] not in cut:
                return 1 if axis.size is None else axis.size
            extent, link = cut[own[:2]]
            return extent if own == link else (extent - 1) * link.stride + link.reach

        return sum(math.prod(map(size, axes)) for axes in self.loops)

    def extents(self) -> dict[int, int]:
        """The longest is halved until a tile is small, or until that saves little."""
        extents = {place: axis.size for place, axis in self.free_axes().items() if axis.size}
        while (work := self.work(extents)) > MOST_WORK_OF_A_TILE:
            longest = sorted(extents, key=lambda place: -extents[place])
            halved = ({**extents, place: (extents[place] + 1) // 2} for place in longest)
            smaller = next((each for each in halved if self.work(each) < 0.95 * work), None)
            if smaller is None:
                break
            extents = smaller
        return extents

    def part(self, box: tuple[slice, ...]) -> Term:
        cuts: dict[Term | None, dict[int, slice]] = {}
        for place, axis in self.free_axes().items():
            for link in axis.links:
                last = (box[place].stop - 1) * link.stride + link.reach
                cuts.setdefault(link.source, {})[link.axis] = slice(
                    box[place].start * link.stride, last
                )

        def cut(old: Term, new: Term) -> Term:
            if old not in cuts:
                return new
            return known(
                old.value[tuple(cuts[old].get(i, slice(None)) for i in range(old.value.ndim))]
            )

        return rewritten(self.end, cut)


def boxes(
    shape: Sequence[int], extents: dict[int, int], count: int, suspects: Sequence[int], random: Any
) -> Iterator[tuple[slice, ...]]:
    """All tiles or, if they are more than `count`: those that hold the suspect elements, the last,
    the first and others at random."""
    sides = np.array([extents.get(place, size) for place, size in enumerate(shape)])
    grid = -(-np.array(shape) // sides)
    total = int(grid.prod())
    chosen = [
        np.ravel_multi_index(np.unravel_index(each, shape) // sides, grid) for each in suspects
    ]
    chosen += [total - 1, 0, *random.permutation(total)[:count]][:count]
    for number in range(total) if total <= count else dict.fromkeys(chosen):
        first = np.array(np.unravel_index(number, grid)) * sides
        yield tuple(map(slice, first.tolist(), np.minimum(first + sides, shape).tolist()))
