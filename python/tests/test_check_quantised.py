"""Quantisers, scaled precisions, the dtypes that they use, and KernelBench's large problems."""

import functools
import importlib
import json
import re

import numpy as np
import pytest
from test_check import failure, run_script

import assay
from assay.checking.weights import contents_of
from assay.dtypes import DTYPES, byte_values

torch = pytest.importorskip("torch")
kernels = importlib.import_module("quantisers")
needs_fp4 = pytest.mark.skipif(not hasattr(torch, "float4_e2m1fn_x2"), reason="an old PyTorch")
ROWS = {"sizes": {"n": range(1, 17), "k": range(1, 9)}, "seed": 0, "cases": 32}


def rows(dtype):
    return lambda n, k: (torch.randn(n, 32 * k).to(dtype),)


QUANTISERS = [
    (kernels.int8_rows, ["limit", "truncation", "scale"]),
    (kernels.fp8_blocks, ["limit", "truncation", "scale"]),
    (kernels.static_fnuz, ["no clamp"]),
    (kernels.int4_pairs, ["truncation"]),
    pytest.param(kernels.mxfp4, ["limit", "truncation", "scale", "order"], marks=needs_fp4),
]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=["f32", "bf16"])
@pytest.mark.parametrize(("quantiser", "faults"), QUANTISERS)
def test_a_quantiser_gets_a_verdict(quantiser, faults, dtype):
    options = {"reference": quantiser, "inputs": rows(dtype), "modes": "value", **ROWS}
    assay.check(functools.partial(quantiser, fault=""), **options)
    for fault in faults:
        found = failure(functools.partial(quantiser, fault=fault), **options | {"cases": 2})
        assert "wrong" in found["case_file"], fault


@pytest.mark.parametrize("precision", ["int8", "e2m1"])
def test_a_scaled_precision_allows_its_rounding_and_no_bug(precision):
    def make(n, k):
        return torch.randn(4 * n, 32 * k), torch.randn(24, 32 * k)

    kernel = functools.partial(kernels.linear, precision=precision)
    options = {"reference": kernels.linear, "inputs": make, "modes": "value", **ROWS}
    assay.check(kernel, precision=precision, **options)
    failure(kernel, precision="f16" if precision == "int8" else "int8", **options | {"cases": 2})
    for fault in ("truncation", "last block", "scale"):
        failure(functools.partial(kernel, fault=fault), precision=precision, **options)


@pytest.mark.parametrize("precision", ["int8", "e4m3"])
def test_a_nan_may_spread_through_a_shared_scale_and_may_not_vanish(precision):
    def make(n, k):
        return torch.randn(4 * n, 32 * k), torch.randn(24, 32 * k)

    def scaled(x, w):
        """It rounds nothing, so only the NaN in its scale tells it from the reference."""
        scale = x.abs().max().clamp(min=1e-30).log2().ceil().exp2()
        return (x / scale) @ w.T * scale

    def cleaned(x, w):
        return scaled(x.nan_to_num(0, 0, 0), w)

    options = {"reference": kernels.linear, "inputs": make, "modes": "value", **ROWS, "cases": 128}
    assay.check(scaled, precision=precision, **options)
    assay.check(scaled, precision="bf16", domains="finite", **options)
    assert "spoiled" in failure(scaled, precision="bf16", **options)["case_file"]
    assert "vanished" in failure(cleaned, precision=precision, **options)["case_file"]


@needs_fp4
@pytest.mark.parametrize("name", ["e4m3fnuz", "e5m2fnuz", "e8m0"])
def test_every_byte_is_read_as_pytorch_reads_it(name):
    x = torch.arange(256, dtype=torch.uint8).view(getattr(torch, DTYPES[name].spelling))
    np.testing.assert_array_equal(byte_values(name), x.double().numpy())
    x = x[~x.double().isnan()]
    # The program reads the bytes that the kernel gives, and the reference gives their values.
    options = {"dtypes": name, "modes": "value", "seed": 0, "cases": 4}
    assay.check(lambda x: x.clone(), x, reference=lambda x: x.double(), **options)
    failure(lambda x: x.roll(1), x, reference=lambda x: x.double(), **options)


@needs_fp4
def test_the_new_dtypes_are_arguments_and_results_in_scripts_too():
    def make(n, k):
        x = torch.randn(n, 32 * k)
        return *kernels.mxfp4(x), kernels.blocks_of(x).to(torch.float8_e5m2fnuz)

    options = {"reference": kernels.dequantised, "inputs": make, "modes": "value", **ROWS}
    assay.check(lambda *xs: kernels.dequantised(*xs), **options)
    assert "it should be" in run_script(failure(kernels.unsigned, **options))
    options |= {"reference": kernels.mxfp4, "inputs": rows(torch.float32)}
    assert "it should be" in run_script(failure(kernels.swapped, **options))


def test_fnuz_overflows_to_nan():
    x, options = (
        torch.linspace(1, 400, 64),
        {"dtypes": "e4m3fnuz", "keep": "x", "modes": "value", "seed": 0},
    )
    assay.check(lambda x: x.to(torch.float8_e4m3fnuz), x, reference=lambda x: x + 0, **options)


def test_safetensors_counts_fp4_in_numbers(tmp_path):
    entries = {
        "w": {"dtype": "F4", "shape": [2, 4], "data_offsets": [0, 4]},
        "s": {"dtype": "F8_E8M0", "shape": [2], "data_offsets": [4, 6]},
    }
    header, file = json.dumps(entries).encode(), tmp_path / "w.safetensors"
    file.write_bytes(len(header).to_bytes(8, "little") + header + bytes(range(6)))
    found = {name: (x.dtype, x.values().tolist()) for name, x in contents_of(file).items()}
    assert found == {"w": ("e2m1x2", [[0, 1], [2, 3]]), "s": ("e8m0", [4, 5])}


MODEL = """
import torch
class NAME(torch.nn.Module):
    def __init__(self, width, groups, bias_shape):
        super().__init__()
        self.linear = torch.nn.Linear(width, width)
        self.norm = torch.nn.GroupNorm(groups, width)
        self.bias = torch.nn.Parameter(torch.randn(bias_shape))
    def forward(self, x):
        return self.norm(self.linear(x)) + self.bias
"""
PROBLEM = """
batch = 1 << 22
width, groups = 3 * 2**16, 12
bias_shape = (width,)
def get_inputs():
    return [torch.rand(batch, width)]
def get_init_inputs():
    return [width, groups, bias_shape]
"""


def test_a_kernelbench_problem_is_scaled_down(cli):
    solution = MODEL.replace("NAME", "ModelNew")
    files = {"big.py": MODEL.replace("NAME", "Model") + PROBLEM, "new.py": solution}
    command = ["check", "new.py", "--reference", "big.py", "--modes", "value", "--cases", "4"]
    done = cli(*command, files=files)
    said = " ".join(done.out.split())
    assert done.status == 0 and re.search(r"batch from 4194304 to \d+, width from 196608 to", said)
    wrong = {"new.py": solution.replace("+ self.bias", "- self.bias")}
    done = cli(*command, "--size", "batch=2..9", "--first", files=wrong)
    said = " ".join(done.out.split())
    assert done.status == 1 and "scaled down to fit: width from 196608 to 768." in said
