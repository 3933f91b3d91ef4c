"""`assay run` on a model: each node alone, and the whole graph as users run it."""

import tempfile
import warnings
from argparse import Namespace
from collections import ChainMap
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
import onnx.inliner

from assay.loading import BadInput, refuse_lfs_pointer
from assay.models.inputs import DRAWS, Inputs
from assay.models.ledger import GRAPH, Evidence, Ledger, dtype_among, listed
from assay.models.node_by_node import NodeByNode
from assay.models.programs import Programs
from assay.models.results import Results
from assay.models.rulings import Judge, Ruling
from assay.models.saving import suspect_in
from assay.models.shrinking import Part, Shrinker, refusal
from assay.models.sizes import fitted_sizes
from assay.models.subgraphs import read_by
from assay.models.walk import constants_of, title_of
from assay.models.whole import tensors_in
from assay.models.worker import Crashed, Refused, Worker
from assay.runtimes import OnnxRuntime, Runtime
from assay.wire import say

# Nobody reads a million numbers, and a report of them takes gigabytes.
MOST_SHOWN = 1 << 20
FAR = 1e-4


def load(file: Path) -> Any:
    refuse_lfs_pointer(file)
    try:
        model = onnx.load(file)
    except Exception as error:
        raise BadInput(f"{file} is no ONNX model: {error}") from error
    if not model.graph.node:
        raise BadInput(f"{file} has no nodes")
    return onnx.inliner.inline_local_functions(model) if model.functions else model


def require_valid(file: Path, model: Any, error: Refused) -> None:
    """Runtimes have operators of their own in ONNX's domain, and need no types for outputs."""
    try:
        try:
            onnx.checker.check_model(file)
        except onnx.checker.ValidationError as fault:
            if not any(words in str(fault) for words in ("No Op registered", "Field '")):
                raise
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as fault:
        cause = str(fault).strip().partition("\n")[0]
        raise BadInput(f"{file} is not valid: {cause}\nThe runtime says: {error}") from error


class ModelRun:
    def __init__(
        self, file: Path, arguments: Namespace, worker: Worker | None, ledger: Ledger
    ) -> None:
        self.file, self.arguments, self.worker, self.ledger = file, arguments, worker, ledger
        self.model = load(file)
        self.constants = constants_of(self.model.graph)
        self.nodes = [
            ((i,), node)
            for i, node in enumerate(self.model.graph.node)
            if node.op_type != "Constant" or node.output[0] not in self.constants
        ]
        self.inputs = Inputs(self.model.graph, self.constants, arguments.input, arguments.size)
        self.outputs = [y.name for y in self.model.graph.output]

    def unsteady_tensors(self, walk: NodeByNode) -> set[str]:
        names: set[str] = set()
        for (place,), node in self.nodes:
            if place in walk.unsteady or not names.isdisjoint(read_by([node])):
                names.update(node.output)
        return names

    def has_all(self, values: dict[str, Any]) -> bool:
        return all(y in values for _, node in self.nodes for y in node.output if y)

    def is_far(self, shipped: list[Any] | Refused, values: dict[str, Any]) -> bool:
        """Where one flipped code or 16-bit rounding moves the outputs this far, a fault could hide
        among what rounding explains. Stretches of the graph are then judged too."""
        given = (
            {} if isinstance(shipped, Refused) else dict(zip(self.outputs, shipped, strict=False))
        )
        true = tensors_in({name: values[name] for name in given if name in values})
        pairs = (
            (y.astype(float), true[name].astype(float))
            for name, y in tensors_in(given).items()
            if name in true
        )
        return any(
            a.shape == b.shape and np.linalg.norm(a - b) > FAR * np.linalg.norm(b) for a, b in pairs
        )

    def ruling_on_whole(
        self,
        shipped: list[Any] | Refused,
        walk: NodeByNode,
        feeds: dict[str, Any],
        values: dict[str, Any],
    ) -> Ruling:
        has_all = self.has_all(values)
        if isinstance(shipped, Refused):
            is_valid = has_all and (isinstance(shipped, Crashed) or not walk.has_refusal)
            return (
                refusal(shipped)
                if is_valid
                else Ruling("unsupported", f"the runtime refuses it: {shipped}")
            )
        if len(shipped) != len(self.outputs):
            return Ruling("wrong", f"it gave {len(shipped)} outputs, not {len(self.outputs)}")
        unsteady = self.unsteady_tensors(walk)
        truth = {
            y: ChainMap(values, self.constants).get(y) for y in self.outputs if y not in unsteady
        }
        if not has_all or not truth:
            return Ruling(
                "undecided",
                "its outputs follow a NaN or a random number"
                if has_all
                else "some of its nodes were not run",
            )
        ruling = walk.together.rule(
            dict(zip(self.outputs, shipped, strict=True)), truth, self.nodes, feeds, self.constants
        )
        if ruling.verdict == "ok" and not unsteady.isdisjoint(self.outputs):
            return Ruling("undecided", "some of its outputs follow a NaN or a random number")
        return ruling

    def judge_whole(
        self,
        shipped: list[Any] | Refused,
        walk: NodeByNode,
        feeds: dict[str, Any],
        values: dict[str, Any],
    ) -> None:
        ruling = self.ruling_on_whole(shipped, walk, feeds, values)
        part = Part(self.nodes, self.model, feeds, ruling)
        if self.has_all(values):
            shrinker = Shrinker(
                walk.together, self.nodes, values, self.constants, self.unsteady_tensors(walk)
            )
            if not ruling.is_grave and self.is_far(shipped, values):
                part = next(
                    (
                        each
                        for each in shrinker.stretches()
                        if each.ruling.is_grave and each.ruling.mismatch
                    ),
                    part,
                )
                ruling = part.ruling
            part = shrinker.smallest(part) if ruling.is_grave else part
        unjudged = [
            title_of(node, place) for place, node in part.nodes if place not in self.ledger.judged
        ]
        if part.ruling.mismatch and unjudged:
            ruling = Ruling("undecided", f"it differs, where nothing bounds {listed(unjudged)}")
        dtype = dtype_among(list(part.feeds.values()))
        self.ledger.count(GRAPH, dtype, ruling)
        self.ledger.settle(None, (), ruling)
        if ruling.is_grave:
            op = "+".join(dict.fromkeys(node.op_type for _, node in part.nodes))[:80]
            how = "each is right alone, and one default session gets them wrong"
            how += "; `true` is what they give one by one" * bool(ruling.mismatch)
            evidence = Evidence(part.model, part.feeds, notes=[("together", how)])
            titles = listed([title_of(node, place) for place, node in part.nodes])
            self.ledger.enter(op, dtype, part.ruling, "nodes", titles, evidence)

    def on_runtime(self, worker: Worker, feeds: dict[str, Any], draw: int) -> dict[str, Any]:
        """The whole runs first, from its own file, and shows nothing but its outputs."""
        try:
            shipped: list[Any] | Refused = worker.run(lambda: self.file, "graph", feeds, GRAPH)
        except Refused as error:
            require_valid(self.file, self.model, error)
            shipped = error
        # The nodes share --max-work.
        work = self.arguments.max_work / np.clip(len(self.nodes), 4, 64)
        random = np.random.default_rng([self.arguments.seed, draw])
        walk = NodeByNode(
            self.model,
            worker,
            Results(self.ledger.judge, work, random, suspect_in(self.model)),
            self.ledger,
        )
        values = dict(feeds)
        walk.nodes(self.nodes, values, self.constants)
        if not self.ledger.has_grave_finding:
            self.judge_whole(shipped, walk, feeds, values)
        return (
            values
            if isinstance(shipped, Refused)
            else dict(zip(self.outputs, shipped, strict=False))
        )

    def __call__(self) -> None:
        seed, shown = self.arguments.seed, dict[str, Any]()
        sizes = fitted_sizes(self.model, self.worker, self.inputs, seed)
        draws = DRAWS if self.inputs.declared.keys() - self.inputs.given.keys() else 1
        for draw in range(draws):
            values = self.inputs.drawn(sizes, seed, draw)
            if self.worker:
                values = self.on_runtime(self.worker, values, draw)
            else:
                Programs(self.model, self.ledger, self.arguments.compile).nodes(
                    self.nodes, values, self.constants
                )
            shown = shown or {y: values[y] for y in self.outputs if y in values}
        note = f"{self.file}: {len(self.ledger.judged - {()})} nodes were judged"
        if not self.worker:
            note += ", as programs. The back end takes no ONNX,"
            note += " so it ran no node and no graph of the model's own"
        elif () in self.ledger.judged:
            note += " alone, and the whole graph in a default session"
        note += f", on {draws} draws" * (draws > 1)
        note += "".join(f", {name}={size}" for name, size in sizes.items())
        judge, prefix = self.ledger.judge, f"{self.file}: " * (len(self.arguments.model) > 1)
        report = self.ledger.report(self.arguments.accept, prefix)
        files = {
            name: judge.save(y) for name, y in tensors_in(shown).items() if y.size <= MOST_SHOWN
        }
        judge.tell(
            {"kind": "report", "file": str(self.file), "notes": [note], "outputs": files, **report}
        )


def serve_models(
    arguments: Namespace, open_runtime: Callable[[], Runtime], requests: IO[str], replies: IO[str]
) -> None:
    warnings.simplefilter("ignore")
    worker = Worker(open_runtime, arguments.timeout) if arguments.takes_onnx else None
    is_shipped = arguments.target == "onnxruntime"
    provider = OnnxRuntime.provider_for(arguments.device) if is_shipped else None
    with tempfile.TemporaryDirectory(prefix="assay-model-") as folder, np.errstate(all="ignore"):
        judge, findings = Judge(Path(folder), requests, replies), 0
        judge.tell({"folder": folder})
        try:
            for file in arguments.model:
                ledger = Ledger(judge, Path(arguments.out), findings + 1, provider)
                ModelRun(Path(file), arguments, worker, ledger)()
                findings += len(ledger.findings)
                if worker:
                    worker.forget()
        finally:
            if worker:
                worker.stop()
    say({"end": True}, replies)
