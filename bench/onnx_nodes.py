"""Runs ONNX's node tests through `assay run`, and compares the outputs with the published ones.

usage: python bench/onnx_nodes.py [--every N] [ASSAY FLAGS...]
It needs the package onnx, and Debian's libonnx-testdata.
"""

import argparse
import collections
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from assay.models.graph import FOLDED, TRANSLATIONS
from assay.program import find_program

TESTS = Path("/usr/share/libonnx-testdata/data/node")


def is_published(given: dict[str, Any], file: Path) -> bool:
    """By the tolerances of ONNX's own runner, since its answers were rounded on the way too."""
    published = numpy_helper.to_array(onnx.load_tensor(file))
    ours = np.array(given["values"]).astype(np.float64).reshape(given["shape"])
    return ours.shape == published.shape and bool(
        np.allclose(ours, published.astype(np.float64), 1e-3, 1e-7, equal_nan=True)
    )


def outcome_of(test: Path, flags: list[str]) -> str:
    graph, data = onnx.load(test / "model.onnx").graph, test / "test_data_set_0"
    if not {node.op_type for node in graph.node} <= {*TRANSLATIONS, *FOLDED}:
        return "has an operator that assay lacks"
    command = [find_program(), "run", str(test / "model.onnx"), "--input", str(data), "--json"]
    command += ["--oracle", "none", "--python", sys.executable, *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 2:
        if "and the model takes bfloat16" in done.stderr:
            return "gives integers for an input of bfloat16"
        return "has inputs that are no tensors" if "no tensor" in done.stderr else "IS REFUSED"
    report = json.loads(done.stdout)
    if report["findings"]:
        return "HAS A FINDING"
    if any(output.name not in report["outputs"] for output in graph.output):
        return "has an option or a dtype that assay lacks, or computes nothing"
    for i, output in enumerate(graph.output):
        if not is_published(report["outputs"][output.name], data / f"output_{i}.pb"):
            return "DIFFERS"
    return "gives the published answer" + ", undecided" * bool(report["unjudged_nodes"])


parser = argparse.ArgumentParser()
parser.add_argument("--every", type=int, default=1)
arguments, others = parser.parse_known_args()
outcomes = collections.defaultdict(list)
for folder in sorted(TESTS.iterdir())[:: arguments.every]:
    outcomes[outcome_of(folder, others)].append(folder.name)
for outcome, names in sorted(outcomes.items()):
    print(len(names), outcome, *names * outcome.isupper())
sys.exit(any(outcome.isupper() for outcome in outcomes))
