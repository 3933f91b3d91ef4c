"""Checks an autotuned kernel as on a GPU, in a process that has the interpreter off.

Triton's own launcher works out each specialisation. Only the driver and the compiled code are stood
in for, the code by PyTorch.
"""

from unittest import mock

import torch
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

import assay

compiled, wrong_warps = [], None


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (2, 4)], key=["n"])
@triton.jit
def double(X, Y, n, d, row_stride, column_stride, BLOCK: tl.constexpr):
    pass


def compile_(kernel, key, signature, device, constants, options, *_):
    def run(*launch):
        x, y = launch[9:11]
        y.copy_(x * (3 if options.num_warps == wrong_warps else 2))

    compiled.append(options.num_warps)
    kernel.device_caches[device][0][key] = mock.Mock(run=run, spec=PARTS)
    return kernel.device_caches[device][0][key]


def doubled(x):
    y = x.new_empty(x.shape)
    double[(1,)](x, y, *x.shape, *x.stride(), triton.next_power_of_2(x.shape[1]))
    return y


def check():
    return assay.check(
        doubled,
        reference=lambda x: 2 * x,
        inputs=lambda n, d: torch.randn(n, d),
        sizes={"n": range(1, 40), "d": range(1, 600)},
        modes="value",
    )


PARTS = ["run", "function", "packed_metadata", "launch_metadata"]
driver = mock.Mock()
driver.get_current_device.return_value = 0
driver.get_current_target.return_value = GPUTarget("cuda", 80, 32)
triton.runtime.driver.set_active(driver)
triton.JITFunction._do_compile = compile_

text = check().text
assert "its memory was not watched" in text and "to spare the compiler" in text, text
assert compiled.count(2) == compiled.count(4) <= 13, compiled
for wrong_warps in (2, 4):
    try:
        text = check().text
    except AssertionError as failed:
        text = str(failed)
    assert f"it fails in double with num_warps={wrong_warps}" in text, text
