"""Holds assay's translations to ONNX's node tests: a runtime gives each test's published outputs,
and `assay run` judges them. With --runtime it judges that back end's own outputs instead.

usage: python bench/onnx_nodes.py [--every N] [--tests FOLDER] [--runtime BACKEND]
The tests come with the package onnx.
"""

import argparse
import collections
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from onnx import numpy_helper

from assay.program import find_program

# Each output's name is the file of its published value.
PUBLISHER = """
import assay, onnx, onnx.reference

def run(model, feeds):
    graph = onnx.load_from_string(model).graph
    if graph.node[0].name.startswith("test_") and graph.output[0].name.endswith(".pb"):
        return [onnx.numpy_helper.to_array(onnx.load_tensor(y.name)) for y in graph.output]
    return onnx.reference.ReferenceEvaluator(model).run(None, feeds)

backend = assay.onnx_backend(run, "published")
"""

# By the start of the test's name.
FAULTS_OF_THE_TESTS = {
    "test_gridsample": "the published answer has four digits",
    "test_averagepool_2d_ceil_last_window_starts_on_pad": "the published answer has four digits",
    "test_qlinearmatmul": "the published answer wraps around, and does not saturate",
}


def closed_model(test: Path) -> onnx.ModelProto | None:
    """With its inputs as weights. There is none unless it is one node on tensors."""
    model, data = onnx.load(test / "model.onnx"), test / "test_data_set_0"
    graph = model.graph
    is_plain = all(each.type.HasField("tensor_type") for each in (*graph.input, *graph.output))
    if len(graph.node) != 1 or not is_plain or graph.node[0].op_type == "Constant":
        return None
    for place, x in enumerate(graph.input):
        value = numpy_helper.to_array(onnx.load_tensor(data / f"input_{place}.pb"))
        graph.initializer.append(numpy_helper.from_array(value, x.name))
    graph.ClearField("input")
    model.ir_version = max(model.ir_version, 4)
    files = {y.name: str(data / f"output_{place}.pb") for place, y in enumerate(graph.output)}
    graph.node[0].output[:] = [files.get(name, name) for name in graph.node[0].output]
    graph.node[0].name = test.name
    for y in graph.output:
        y.name = files[y.name]
    return model


def outcomes_of(tests: list[Path], backend: str | None, folder: Path) -> dict[str, str]:
    outcomes = {}
    for test in tests:
        if model := closed_model(test):
            onnx.save(model, folder / f"{test.name}.onnx")
            outcomes[test.name] = "agree"
    (folder / "published.py").write_text(PUBLISHER)
    command = [find_program(), "run", *(f"{name}.onnx" for name in outcomes), "--json"]
    command += [
        "--backend",
        backend or "published.py",
        "--oracle",
        "none",
        "--python",
        sys.executable,
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode == 2:
        sys.exit(done.stderr)
    report = json.loads(done.stdout)
    for line in reversed(report["unjudged_nodes"]):
        file, _, reason = line.split(": ", 2)
        outcomes[file.removesuffix(".onnx")] = f"not judged: {reason[:90]}"
    for finding in report["findings"]:
        name = finding["notes"][0][1].split("'")[1]
        if fault := next(
            (why for x, why in FAULTS_OF_THE_TESTS.items() if name.startswith(x)), None
        ):
            outcomes[name] = f"differ, since {fault}"
            continue
        outcomes[name] = "DIFFERS, {verdict}: {reason}: {answers} for {true}".format(**finding)
    return outcomes


parser = argparse.ArgumentParser()
parser.add_argument("--every", type=int, default=1)
parser.add_argument(
    "--tests", type=Path, default=Path(onnx.__file__).parent / "backend/test/data/node"
)
parser.add_argument("--runtime")
arguments = parser.parse_args()
names = collections.defaultdict(list)
with tempfile.TemporaryDirectory() as temporary:
    chosen = [
        each for each in sorted(arguments.tests.resolve().iterdir()) if "expanded" not in each.name
    ]
    for name, outcome in outcomes_of(
        chosen[:: arguments.every], arguments.runtime, Path(temporary)
    ).items():
        names[outcome].append(name)
for outcome, group in sorted(names.items()):
    print(len(group), outcome, *group * (outcome != "agree"))
sys.exit(any(outcome.startswith("DIFFERS") for outcome in names))
