"""Whole models are kernels too. The reference gets the kernel's weights."""

import pytest

import assay

torch = pytest.importorskip("torch")
model = pytest.importorskip("llama")
SIZES = {"batch": [1, 2], "length": range(1, 40)}


def check(kernel, **options):
    assay.check(kernel, reference=model.llama(), inputs=model.make_tokens, **options)


@pytest.mark.parametrize(("dtype", "scale"), [("float32", 1), ("float32", 16), ("bfloat16", 1)])
def test_sdpa_equals_eager_attention(dtype, scale, monkeypatch):
    # With AMX, oneDNN has the defect corpus/found/torch/matmul-reads-padding.case.
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    torch.manual_seed(0)
    kernel = model.llama(uses_sdpa=True).to(getattr(torch, dtype))
    for weight in kernel.parameters():
        weight.data *= scale if weight.ndim > 1 else 1
    check(kernel, sizes=SIZES, cases=24)


def test_the_compiled_model_equals_the_eager_one():
    torch.manual_seed(0)
    check(torch.compile(model.llama(), dynamic=False), cases=1)


def test_a_bug_in_swiglu_is_found():
    with pytest.raises(AssertionError, match="output"):
        check(model.llama(swaps_gate=True), sizes=SIZES)
