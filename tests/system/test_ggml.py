import os
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

if not PROGRAM.with_name("assay-ggml").exists():
    pytest.skip("ggml is not installed", allow_module_level=True)

DEVICES = {"ggml": [], "ggml-vulkan": ["--device", "vulkan"]}
BLOCK = """
x: f32[2,64]
w: f32[3,64]
codes: i8[3,64] = 5
scales: f16[3,2] = 0.25
n = rms_norm(x, [64])
a = linear(n, w)
b = softmax(a, -1)
c = silu(b)
d = quantized_linear(x, codes, scales, "q8_0")
"""


@pytest.fixture(autouse=True)
def software_driver(monkeypatch):
    monkeypatch.setenv("GGML_VK_VISIBLE_DEVICES", "0")


@pytest.mark.parametrize("device", DEVICES.values())
def test_a_block_of_a_model_is_right_again_and_again(assay, device):
    Path("p.case").write_text(BLOCK)
    Path("q.case").write_text("a: f32[2,1,512]\nb: f32[2,512,1]\ny = bmm(a, b)")
    files = ["p.case", "q.case"] * 10
    report = assay("run", *files, "--backend", "ggml", *device, "--oracle", "none", status=0)
    assert report["verdicts"]["ok"] + report["verdicts"]["undecided"] == 60
    assert report["verdicts"]["ok"] >= 50


def test_equal_factors_round_alike_to_their_codes(assay):
    # Beside a 2, every 1 lies halfway between two codes, and becomes 1.008.
    weight = f"w: i8[64,32] = {[[row] + [64] * 31 for row in range(64)]}\ns: f16[64,1] = 1"
    step = "y = quantized_linear(x, w, s, 'q8_0')"
    Path("p.case").write_text(f"x: f32[32] = {[2] + [1] * 31}\n{weight}\n{step}")
    report = assay("run", "p.case", "--backend", "ggml", "--oracle", "none", status=0)
    assert report["verdicts"]["ok"] == 1
    assert report["outputs"]["y"]["values"][0] > 1.007 * 64 * 31


@pytest.mark.parametrize("name", DEVICES)
def test_each_known_defect_has_a_c_program_that_fails(name):
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    command = [ROOT / "scripts/confirm-findings", name, cache / "assay/ggml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.count("confirmed: ") > 2, done.stdout


def test_a_device_that_is_missing_is_named(assay):
    errors = assay("fuzz", "--backend", "ggml", "--device", "abacus", status=2)
    assert "ggml has no device abacus, only" in errors
