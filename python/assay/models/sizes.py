"""Values for the sizes that a model leaves open. A size fits if the nodes run with it, so the first
node that fails says which sizes to change, and its operands say what to try."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from assay.models.inputs import Inputs
from assay.models.subgraphs import read_by
from assay.models.terms import is_float, is_integer
from assay.models.walk import Site, Walk
from assay.models.worker import Crashed, Refused, Worker

FIRST_AXIS, OTHER_AXES = 2, 8
USUAL = (16, 1, 32, 64, 128, 224, 256, 3, 4, 2, 28, 512, 1024, 4096, 16000)
MOST_TRIES, MOST_ELEMENTS = 600, 1 << 22
LACKS = ("NOT_IMPLEMENTED", "INVALID_GRAPH", "Unsupported model", "leave it to the CPU")
Sizes = dict[str, int]


class Misfit(Exception):  # noqa: N818
    def __init__(self, site: Site, complaint: str = "") -> None:
        self.site, self.kind = site, (site.place, re.sub(r"[-\d]+", "", complaint))


class Fitting(Walk):
    def plain(self, site: Site) -> Sequence[Any] | None:
        try:
            results = site.run(self.worker)
        except Refused as error:
            # No other size would help.
            if isinstance(error, Crashed) or any(words in str(error) for words in LACKS):
                return None
            raise Misfit(site, str(error)) from error
        has_window = any(word in site.proto.op_type for word in ("Conv", "Pool"))
        if has_window and is_float(results[0]) and results[0].size == 0:
            raise Misfit(site)
        return results


def numbers_at(site: Site) -> list[int]:
    """The sizes that the node's operands have, or name."""
    tensors = [
        x for x in (*site.constants.values(), *site.feeds.values()) if isinstance(x, np.ndarray)
    ]
    found = [size for x in tensors for size in x.shape]
    found += [abs(int(size)) for x in tensors if is_integer(x) and x.size <= 8 for size in x.flat]
    return [size for size in dict.fromkeys(found) if size > 0][:8]


class Search:
    def __init__(self, model: Any, worker: Worker | None, inputs: Inputs, seed: int) -> None:
        self.model, self.worker, self.inputs, self.seed = model, worker, inputs, seed
        self.nodes = [((i,), node) for i, node in enumerate(model.graph.node)]
        # The drawn inputs that each tensor comes from.
        self.sources = {name: {name} for name in inputs.declared if name not in inputs.given}
        for node in model.graph.node:
            own = set().union(*(self.sources.get(name, ()) for name in read_by([node])))
            self.sources |= dict.fromkeys(node.output, own)

    def misfit(self, sizes: Sizes) -> Misfit | None:
        values = self.inputs.drawn(sizes, self.seed, 1)
        try:
            Fitting(self.model, self.worker).nodes(self.nodes, values, dict(self.inputs.constants))
        except Misfit as misfit:
            return misfit
        return None

    def is_small(self, sizes: Sizes) -> bool:
        shapes = (
            [sizes[size] if isinstance(size, str) else size for size in shape]
            for shape in self.inputs.shapes.values()
        )
        return all(math.prod(shape) <= MOST_ELEMENTS for shape in shapes)

    def changes(self, sizes: Sizes, site: Site) -> Iterator[Sizes]:
        """Of one size, or of all that one input has past its first axis."""
        names = set().union(
            *(self.sources.get(x, ()) for x in read_by([self.nodes[site.place[0]][1]]))
        )
        shapes = [self.inputs.shapes[name] for name in sorted(names)]
        groups = [shape[2:] for shape in shapes] + [shape[1:] for shape in shapes]
        groups += [[size] for shape in shapes for size in reversed(shape)]
        free = (
            tuple(s for s in group if s in sizes and s not in self.inputs.sizes) for group in groups
        )
        choices = list(filter(None, dict.fromkeys(free)))
        near = numbers_at(site)
        # A size may be in the operand as a factor, a square or a term.
        scaled = [
            round(size * (a / b) ** power)
            for size, a, b, power in itertools.product(set(sizes.values()), near, near, (1, 0.5))
        ]
        shifted = [
            size + a - b for size, a, b in itertools.product(set(sizes.values()), near, near)
        ]
        for value in dict.fromkeys(
            [*(size for size in near if size > 1), *USUAL, *scaled, *shifted, *range(5, 65)]
        ):
            for group in choices * (value > 0):
                yield sizes | dict.fromkeys(map(str, group), value)

    def best_from(self, sizes: Sizes) -> Sizes:
        """A change leads on if a later node fails, or the same node with another complaint."""
        if (furthest := self.misfit(sizes)) is None:
            return sizes
        tried, kinds, leads = [sizes], {furthest.kind}, [self.changes(sizes, furthest.site)]
        while leads and len(tried) < MOST_TRIES:
            # The leads take turns.
            leads.append(leads.pop(0))
            other = next((x for x in leads[-1] if x not in tried and self.is_small(x)), None)
            if other is None:
                leads.pop()
                continue
            tried.append(other)
            if (misfit := self.misfit(other)) is None:
                return other
            if misfit.site.place > furthest.site.place:
                sizes, furthest, leads = other, misfit, []
            if misfit.site.place == furthest.site.place and (misfit.kind not in kinds or not leads):
                kinds.add(misfit.kind)
                leads.append(self.changes(other, misfit.site))
        return sizes


def fitted_sizes(model: Any, worker: Worker | None, inputs: Inputs, seed: int) -> Mapping[str, int]:
    """If none fit, those with which the most nodes run."""
    sizes = dict(inputs.sizes)
    for shape in inputs.shapes.values():
        for axis, size in enumerate(shape):
            if isinstance(size, str):
                sizes.setdefault(size, OTHER_AXES if axis or len(shape) == 1 else FIRST_AXIS)
    if sizes == inputs.sizes:
        return sizes
    return Search(model, worker, inputs, seed).best_from(sizes)
