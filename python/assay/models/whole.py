"""Holds nodes that run together to the same nodes run one by one, each of which was judged right.

Right answers differ by roundings. A sample of those is one more run of the nodes, in which each
result moves by about the radius that the reference gave it."""

from collections import ChainMap
from collections.abc import Iterable, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from assay.models.rulings import Judge, Ruling
from assay.models.subgraphs import nodes_in, read_by
from assay.models.terms import carried, is_float, is_integer
from assay.models.walk import Place, Site, Values, Walk
from assay.models.worker import Crashed, Refused, Worker
from assay.wire import Message

# For each visit of a node that was judged, by output. Those of an exact result are None.
Radii = dict[tuple[Place, tuple[int, ...]], dict[str, Any]]
# In radii. Two answers that each err by one may be two apart. A quarter of that leans one way.
SCATTER, LEAN = 1.5, 0.5
# The factors of the noise that stands in for open elements.
STAND_INS = (1, -1, 100, -100)


def moved(y: Any, radii: Any, signs: Any, lean: float, width: float) -> Any:
    if is_integer(y):
        # The allowance of a code at a tie, 4 radii, reaches the next code.
        limits = ml_dtypes.iinfo(y.dtype)
        return np.clip(
            y.astype(np.int64) + signs * np.rint(4 * radii), limits.min, limits.max
        ).astype(y.dtype)
    if not is_float(y) or np.all(y == np.rint(y)):
        # Sizes and indices pass through floats, and no runtime rounds those another way.
        return y
    wide, largest = y.astype(np.float64), float(ml_dtypes.finfo(y.dtype).max)
    noisy = wide + width * radii * (SCATTER * signs + LEAN * lean * np.sign(wide))
    return np.asarray(np.where(np.isfinite(wide), noisy.clip(-largest, largest), wide)).astype(
        y.dtype
    )


class Sample(Walk):
    """Seeds 2k - 1 and 2k move each element opposite ways, so one of them crosses any near jump."""

    def __init__(self, model: Any, worker: Worker, radii: Radii, seed: int, width: float) -> None:
        super().__init__(model, worker)
        self.radii, self.width = radii, width
        self.random, self.way = np.random.default_rng([(seed + 1) // 2, int(width)]), (-1) ** seed

    def plain(self, site: Site) -> Sequence[Any]:
        results, known = site.run(self.worker), self.radii.get((site.place, site.turns), {})
        for i, (name, y) in enumerate(zip(site.outputs, results, strict=True)):
            radii = known.get(name)
            if radii is not None and radii.shape == np.shape(y):
                signs = self.way * (2 * self.random.integers(2, size=y.shape, dtype=np.int8) - 1)
                radii, lean = np.nan_to_num(radii, posinf=0), self.way * self.random.choice([-1, 1])
                results[i] = np.asarray(moved(y, radii, signs, lean, self.width))
        return results


class Refilled(Walk):
    """Gives other values to the elements that the specification leaves open, such as those of a
    padded query. A runtime may leave there whatever its memory held."""

    def __init__(self, model: Any, worker: Worker, radii: Radii, factor: int) -> None:
        super().__init__(model, worker)
        self.radii, self.factor, self.random = radii, factor, np.random.default_rng(abs(factor))

    def plain(self, site: Site) -> Sequence[Any]:
        results, known = site.run(self.worker), self.radii.get((site.place, site.turns), {})
        for i, (name, y) in enumerate(zip(site.outputs, results, strict=True)):
            radii = known.get(name)
            if radii is not None and radii.shape == np.shape(y):
                noise = self.factor * self.random.normal(size=y.shape)
                other = noise if is_float(y) else y == 0
                results[i] = np.where(np.isinf(radii), np.asarray(other).astype(y.dtype), y)
        return results


def tensors_in(outputs: dict[str, Any]) -> dict[str, Any]:
    """Those of numbers, with the items of sequences."""
    tensors: dict[str, Any] = {}
    for name, y in outputs.items():
        if isinstance(y, list):
            tensors |= tensors_in({f"{name}[{i}]": item for i, item in enumerate(y)})
        elif is_float(y) or is_integer(y) or getattr(y, "dtype", None) == np.bool_:
            tensors[name] = carried(y)
    return tensors


def is_same(a: Any, b: Any) -> bool:
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(is_same, a, b))
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return a.dtype == b.dtype and np.array_equal(a, b, equal_nan=is_float(a))
    return type(a) is type(b) and bool(a == b)


def ruling_on_refusal(error: Refused) -> Ruling:
    """Of one node. A runtime need not have every option and dtype."""
    if isinstance(error, Crashed):
        return Ruling("crash", str(error))
    return Ruling("unsupported", f"the runtime refuses it: {error}")


def makes_codes(node: Any) -> bool:
    return bool(
        node.op_type.startswith(("Quantize", "DynamicQuantize", "QLinear", "QGemm", "Round"))
    )


def has_cascade(nodes: Sequence[tuple[Place, Any]]) -> bool:
    """Whether a code that rounding may flip is quantised again, and so may flip others."""
    depths: dict[str, int] = {}
    for _, node in nodes:
        inner = [depths[name] for name in read_by([node]) if name in depths]
        depth = max(inner, default=0) + (bool(inner) and any(map(makes_codes, nodes_in([node]))))
        depths |= dict.fromkeys(filter(None, node.output), depth)
    return max(depths.values(), default=0) > 1


def arithmetic_of(values: Iterable[Any]) -> Message:
    dtypes = {x.dtype.name for x in values if is_float(x)}
    narrow = "bf16" if "bfloat16" in dtypes else "f16" if "float16" in dtypes else None
    return {"working": "f64" if dtypes == {"float64"} else "f32", "narrow": narrow}


class Together:
    def __init__(self, model: Any, worker: Worker, judge: Judge, radii: Radii) -> None:
        self.model, self.worker, self.judge, self.radii = model, worker, judge, radii

    def rule(
        self,
        given: dict[str, Any],
        truth: dict[str, Any],
        nodes: Sequence[tuple[Place, Any]],
        feeds: Values,
        constants: Values,
        turns: tuple[int, ...] = (),
    ) -> Ruling:
        """`given` is from one session, and `truth` from these nodes one by one."""
        ruling = self.compared(given, truth, nodes, feeds, constants, turns)
        if not ruling.mismatch or not self.leaves_open(nodes):
            return ruling
        follows = {
            name: np.zeros(y.shape, bool)
            for name, y in truth.items()
            if isinstance(y, np.ndarray) and y.shape == np.shape(given[name])
        }
        try:
            for factor in STAND_INS:
                values = ChainMap(dict(feeds), constants)
                walk = Refilled(self.model, self.worker, self.radii, factor)
                walk.nodes(nodes, values.maps[0], constants, turns)
                for name, mask in follows.items():
                    mask |= values[name] != truth[name]
        except (Refused, KeyError, ValueError):
            return Ruling("undecided", "elements that ONNX leaves open change which nodes can run")
        rest = given | {x: np.where(mask, truth[x], given[x]) for x, mask in follows.items()}
        ruling = self.compared(rest, truth, nodes, feeds, constants, turns)
        if ruling.verdict == "ok" and any(2 * x.sum() > x.size for x in follows.values()):
            return Ruling("undecided", "most of an output follows elements that ONNX leaves open")
        return ruling

    def leaves_open(self, nodes: Sequence[tuple[Place, Any]]) -> bool:
        outermost = {place[0] for place, _ in nodes}
        return any(
            radii is not None and np.isinf(radii).any()
            for (place, _), outputs in self.radii.items()
            if place[0] in outermost
            for radii in outputs.values()
        )

    def compared(
        self,
        given: dict[str, Any],
        truth: dict[str, Any],
        nodes: Sequence[tuple[Place, Any]],
        feeds: Values,
        constants: Values,
        turns: tuple[int, ...],
    ) -> Ruling:
        differing = [name for name in truth if not is_same(given[name], truth[name])]
        if not differing:
            return Ruling("ok")
        own, true = (
            tensors_in({name: each[name] for name in differing}) for each in (given, truth)
        )
        if own.keys() != true.keys():
            return Ruling("wrong", "it gave another number of tensors", output=differing[0])
        if not all(tensors_in({name: truth[name]}) for name in differing):
            return Ruling("undecided", "outputs differ that hold no numbers")

        def sample(request: Message) -> Message:
            values = dict(feeds)
            walk = Sample(self.model, self.worker, self.radii, request["sample"], request["width"])
            try:
                walk.nodes(nodes, values, constants, turns)
                drawn = tensors_in({name: ChainMap(values, constants)[name] for name in differing})
                return {"outputs": [self.judge.save(drawn[name]) for name in true]}
            except (Refused, KeyError):
                return {"failure": "rounding changes which nodes can run"}

        save = self.judge.save
        outputs = [{"name": x, "given": save(own[x]), "truth": save(true[x])} for x in true]
        request = {"kind": "graph", "outputs": outputs, "cascades": has_cascade(nodes)}
        request |= arithmetic_of([*feeds.values(), *constants.values(), *true.values()])
        ruling = self.judge.rule(request, sample)
        self.judge.clear()
        if not ruling.is_finding:
            return ruling
        name = list(true)[ruling.part]
        index = ruling.mismatch and np.unravel_index(ruling.mismatch["element"], true[name].shape)
        return ruling.but(output=name, index=index and tuple(map(int, index)))

    def rule_on_site(self, site: Site, results: Sequence[Any]) -> Ruling:
        try:
            given = dict(zip(site.outputs, site.run(self.worker), strict=True))
        except Refused as error:
            return ruling_on_refusal(error)
        truth = dict(zip(site.outputs, results, strict=True))
        nodes = [(site.place, site.proto)]
        return self.rule(given, truth, nodes, site.feeds, site.constants, site.turns)
