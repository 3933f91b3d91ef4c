import pytest

import assay

torch = pytest.importorskip("torch")
rms_norm = pytest.importorskip("rms_norm")


def check(bug):
    generator = torch.Generator().manual_seed(0)
    x, residual = torch.randn(2, 256, 1024, generator=generator).bfloat16()
    weight = (1 + torch.randn(1024, generator=generator) / 4).bfloat16()
    options = {"eps": 1e-5, "bug": bug}
    return assay.check(
        rms_norm.fused, x, residual, weight, kwargs=options, reference=rms_norm.plain
    )


def test_the_right_kernel_passes():
    assert check("").data["checks"][0]["sensitivity"] < 0.02


@pytest.mark.parametrize(
    ("bug", "evidence"),
    [
        ("2% scale error", "gradient of x.*factor of 1.02"),
        ("dropped projection", "gradient of x"),
        ("ignored eps", "output.0.*scaled by"),
        ("bf16 accumulator", "output.0"),
    ],
)
def test_each_bug_fails(bug, evidence):
    with pytest.raises(AssertionError, match=f"(?s){evidence}"):
        check(bug)
