"""usage: python -m opinfo ASSAY FOLDER

Writes PyTorch's samples of assay's operators into FOLDER, and judges libtorch on them, as it is and
with its answers scaled.
"""

import json
import subprocess
import sys
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import torch

from opinfo.cases import case_texts
from opinfo.samples import op_infos, samples_of

FACTORS = {torch.float32: 1.0001, torch.bfloat16: 1.1}
# Other functions, that share a name with one of our operators.
NAMESAKES = {"cholesky", "svd", "linalg.diagonal", "nn.functional.unfold"}
MOST_SAMPLES = 12
# The reference is naive, and the larger samples only repeat the smaller.
MOST_ELEMENTS = 20000


def run(assay: str, *arguments: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run([assay, *map(str, arguments)], capture_output=True, text=True)


def write_cases(assay: str, dtype: torch.dtype, folder: Path) -> tuple[list[list[Path]], list[str]]:
    """The files of each sample that can be written, and why the others cannot."""
    known = {op["name"] for op in json.loads(run(assay, "ops", "--json").stdout)["operators"]}
    written, refused = [], []
    for info in op_infos():
        op = info.name.removeprefix("nn.functional.").removeprefix("linalg.")
        if op not in known or info.name in NAMESAKES:
            continue
        for number, sample in enumerate(samples_of(info, dtype, MOST_SAMPLES)):
            if isinstance(sample.input, torch.Tensor) and sample.input.numel() > MOST_ELEMENTS:
                continue
            torch.manual_seed(number)
            result = info(sample.input, *sample.args, **sample.kwargs)
            outputs = [result] if isinstance(result, torch.Tensor) else list(result)
            stem = f"{op}-{info.variant_test_name}-{str(dtype).removeprefix('torch.')}-{number}"
            files = []
            for mode, text in zip(("value", "vjp"), case_texts(op, sample, outputs), strict=True):
                if text is not None:
                    files.append(folder / f"{stem}-{mode}.case")
                    files[-1].write_text(text)
            loaded = run(assay, "run", files[0], "--backend", "reference", "--oracle", "none")
            if loaded.returncode == 2:
                refused.append(loaded.stderr.splitlines()[0])
            else:
                written.append(files)
    return written, refused


def judged(assay: str, files: list[Path], backend: str) -> Any:
    return json.loads(
        run(assay, "run", *files, "--backend", backend, "--oracle", "none", "--json").stdout
    )


def grave(report: Any) -> list[Any]:
    return [each for each in report["findings"] if each["verdict"] != "fragile"]


def measure(assay: str, dtype: torch.dtype, folder: Path) -> None:
    written, refused = write_cases(assay, dtype, folder)
    print(f"{dtype}: {len(written)} of {len(written) + len(refused)} samples can be written")
    for cause in refused:
        print("  not written:", cause)
    report = judged(assay, [files[-1] for files in written], "torch")
    steps = sum(report["verdicts"].values())
    print(f"  undecided: {report['verdicts']['undecided']} of {steps} steps", report["undecided"])
    for finding in report["findings"]:
        print(f"  {finding['verdict']}: {finding['case_file']}")

    failing = {each["case_file"] for each in report["findings"]}
    files = [file for each in written if str(each[-1]) not in failing for file in each]
    scaler = Path(__file__).with_name("scaler.py")
    liar = f"exec:{sys.executable} {scaler} {Path(assay).with_name('assay-torch')} {FACTORS[dtype]}"
    scaled = judged(assay, files, liar)
    changed, caught = len(files) - scaled["verdicts"]["unsupported"], len(grave(scaled))
    print(f"  times {FACTORS[dtype]}: {caught} of {changed} caught ({caught / changed:.1%})")
    last_steps = Counter[str]()
    for cell in scaled["coverage"]:
        if cell["mode"] == "vjp":
            last_steps[cell["op"]] += cell["verdicts"]["ok"] + cell["verdicts"]["undecided"]
    print("  gradients missed most:", dict((+last_steps).most_common(25)))


def main() -> None:
    warnings.simplefilter("ignore")
    assay, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for dtype in FACTORS:
        measure(assay, dtype, folder)


main()
