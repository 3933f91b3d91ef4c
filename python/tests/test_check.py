"""assay.check, on kernels whose faults each need one kind of draw."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import assay

SIZES = {"n": range(1, 20), "d": range(1, 200)}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def failure(*arguments, **options):
    with pytest.raises(AssertionError) as caught:
        assay.check(*arguments, **options)
    return caught.value.args[0].data["findings"][0]


def notes(finding, label):
    return [text for each, text in finding["notes"] if each == label]


def run_script(finding):
    """In a Python that cannot import assay."""
    script = Path(finding["case_file"]).with_suffix(".py")
    blocker = f"import sys, runpy; sys.modules['assay'] = None; runpy.run_path({str(script)!r})"
    return subprocess.run([sys.executable, "-c", blocker], capture_output=True, text=True).stderr


def rows(n, d):
    return np.random.standard_normal((n, d)).astype("f4")


def on_rows(kernel, reference=lambda x: x * 2, **options):
    return failure(kernel, reference=reference, inputs=rows, sizes=SIZES, modes="value", **options)


def overrun(x):
    np.lib.stride_tricks.as_strided(x, (2,), (x.strides[0] * x.shape[0] + 4 * x.shape[1],))[1] = 0
    return x * 2


def unwritten(x):
    y = np.empty_like(x)
    y[:, :100] = x[:, :100] * 2
    return y


@pytest.mark.parametrize(
    ("kernel", "needs", "words"),
    [
        (lambda x: x * np.float32(2 + (x.shape[1] > 64)), ["d = 65"], "factor of 1.5"),
        (
            lambda x: (
                np.lib.stride_tricks.as_strided(
                    x, strides=(min(x.strides[0], x.shape[1] * 4), x.strides[1])
                )
                * 2
            ),
            ["n = 2; x is row-padded"],
            "outside",
        ),
        (lambda x: (x * 2).astype("f2"), [], "should be f32[1,1]"),
        (lambda x: np.multiply(x, 2, out=x), [], "modifies its input x"),
    ],
)
def test_a_failure_names_what_it_needs_and_its_script_fails(kernel, needs, words):
    finding = on_rows(kernel)
    assert notes(finding, "needs") == needs
    assert words in finding["reason"] + str(finding["notes"])
    assert "AssertionError" in run_script(finding)


def test_memory_faults_are_named():
    assert "never written" in on_rows(unwritten)["reason"]
    assert "writes outside x" in on_rows(overrun)["reason"]
    buffers = {}
    reused = on_rows(lambda x: np.multiply(x, 2, out=buffers.setdefault(x.shape, x.copy())))
    assert notes(reused, "needs") == ["a later call"]
    assert "a later call changes it" in run_script(reused)


def test_one_bad_element_gets_no_factor():
    def kernel(x):
        y = x * 2
        y.reshape(-1)[777] *= 0.5
        return y

    finding = failure(kernel, rows(100, 100), reference=lambda x: x * 2, modes="value")
    assert notes(finding, "hint") == ["1 of 10000 elements is wrong"]


def test_a_saved_failure_comes_first_until_it_passes():
    factor = [3]

    def kernel(x):
        return x * np.float32(factor[0] if x.shape[1] == 129 else 2)

    saved = Path(on_rows(kernel, cases=2000)["case_file"])
    assert on_rows(kernel, cases=1)["program"] in saved.read_text()
    factor[0] = 2
    assay.check(kernel, reference=lambda x: x * 2, inputs=rows, sizes=SIZES, modes="value", cases=1)
    assert not saved.exists()


def test_refusals_and_the_domain_are_counted():
    def kernel(x):
        assert x.flags.c_contiguous, "dense only"
        return np.log(x)

    options = {"reference": np.log, "modes": "value"}
    report = assay.check(kernel, abs(rows(5, 40)), **options)
    counts = re.search(r"(\d+) not judged, (\d+) refused", report.text.splitlines()[-1])
    assert int(counts[1]) > 0 and int(counts[2]) > 0
    assert "dense only" in failure(kernel, abs(rows(5, 40)), **options, strict=True)["reason"]


def test_a_random_reference_is_inconclusive():
    noise = np.random.default_rng(0)
    with pytest.raises(assay.Inconclusive, match="random"):
        assay.check(abs, rows(4, 9), reference=lambda x: x * noise.random(x.shape, "f4"))


def test_what_is_kept_and_what_may_be_written():
    def step(p, scale):
        assert scale.min() >= 1
        p *= scale

    def twice(p, scale):
        p *= 2 * scale
        return ()

    inputs = rows(3, 9), np.full(9, 2, "f4")
    options = {
        "reference": lambda p, scale: np.copyto(p, p * scale),
        "mutates": "p",
        "keep": "scale",
    }
    assay.check(step, *inputs, **options, strict=True)
    assert "what is written to p" in str(failure(twice, *inputs, **options)["id"]).replace(".", " ")
    with pytest.raises(ValueError, match="no array is named q"):
        assay.check(step, *inputs, reference=step, mutates="q")


def test_a_numpy_gradient_is_held_to_finite_differences():
    options = {"reference": np.sin, "inputs": rows, "sizes": SIZES, "cases": 24}
    assay.check(np.sin, vjp=lambda g, x: g * np.cos(x), **options)
    assert "slope" in failure(np.sin, vjp=lambda g, x: g * np.cos(x) * 1.01, **options)["reason"]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_error_that_would_have_shown_does(torch, dtype, sign):
    x = torch.randn(8, 50, generator=torch.Generator().manual_seed(0)).to(getattr(torch, dtype))
    options = {"reference": lambda x: x.softmax(-1), "modes": "value", "cases": 4}
    error = assay.check(options["reference"], x, **options).data["checks"][0]["sensitivity"]
    assert error < 0.05
    failure(lambda x: (x.softmax(-1).double() * (1 + sign * error)).to(x.dtype), x, **options)


def test_truncation_is_told_from_rounding(torch):
    def truncating(x):
        return ((x.float() * x).view(torch.int32) & -65536).view(torch.float32).bfloat16()

    x = torch.randn(64, 64, generator=torch.Generator().manual_seed(0)).bfloat16()
    assert "too small" in failure(truncating, x, reference=lambda x: x * x, modes="value")["reason"]


def test_a_declared_precision_is_allowed_and_no_other(torch):
    def product(dtype):
        return lambda a, b: a.to(dtype).float() @ b.to(dtype).float()

    options = {
        "reference": torch.matmul,
        "modes": "value",
        "inputs": lambda: (torch.randn(16, 64), torch.randn(64, 16)),
    }
    failure(product(torch.bfloat16), **options)
    assert "bf16" in assay.check(product(torch.bfloat16), **options, precision="bf16").text
    failure(product(torch.bfloat16), **options, precision="tf32")


def test_ties_may_go_either_way_but_indices_must_be_right(torch):
    options = {
        "inputs": lambda d: torch.randn(5, d),
        "sizes": {"d": range(3, 99)},
        "modes": "value",
    }
    options["reference"] = lambda x: x.topk(3).indices
    assay.check(lambda x: x.shape[1] - 1 - x.flip(1).topk(3).indices, **options)
    failure(lambda x: (x[:, None] == x.topk(3).values[..., None]).int().argmax(-1), **options)


def test_a_gradient_at_a_tie_may_be_any_that_adds_up(torch):
    def full_share(x):
        top = x.amax(-1, keepdim=True).detach()
        return top[:, 0] + ((x - x.detach()) * (x == top)).sum(-1)

    options = {"inputs": lambda: torch.randn(5, 9), "reference": lambda x: x.amax(-1)}
    assay.check(lambda x: x.max(-1).values, **options)
    assert "gradient" in failure(full_share, domains="finite", **options)["id"]


def test_nan_goes_where_the_reference_ignores_an_element(torch):
    inputs = torch.randn(4, 9), torch.arange(9) < 5
    options = {"reference": lambda x, live: x.where(live, 0).sum(-1)}
    assay.check(lambda x, live: x[:, live].sum(-1), *inputs, **options)
    finding = failure(lambda x, live: (x * live).sum(-1), *inputs, **options)
    assert notes(finding, "needs") == ["x is NaN where it is ignored"]


def test_a_gradients_script_fails(torch):
    finding = failure(
        lambda x: x * x.detach(), torch.randn(3, 4).bfloat16(), reference=lambda x: x * x
    )
    assert "AssertionError: got" in run_script(finding)


def flash(q, k, v):
    import torch

    return torch.nn.functional.scaled_dot_product_attention(q, k, v)


def test_flash_attention_with_one_key(torch):
    inputs = [torch.randn(1, 2, length, 16) for length in (5, 1, 1)]
    assay.check(flash, *inputs, reference=lambda q, k, v: (q @ k.mT / 4).softmax(-1) @ v, cases=4)


@pytest.mark.parametrize("library", ["jax", "mlx"])
def test_the_other_libraries(library):
    pytest.importorskip(library)
    xp = importlib.import_module({"jax": "jax.numpy", "mlx": "mlx.core"}[library])

    def norm(eps, columns=None):
        def kernel(x):
            h = x.astype(xp.float32)
            return (h / xp.sqrt((h * h)[:, :columns].sum(-1, keepdims=True) + eps)).astype(x.dtype)

        return kernel

    options = {"reference": norm(1e-4), "sizes": {"n": [1, 9], "d": [7, 70]}, "cases": 32}
    options["inputs"] = lambda n, d: xp.array(rows(n, d)).astype(xp.bfloat16)
    assay.check(norm(1e-4), **options)
    assert "scaled by" in notes(failure(norm(0), **options), "needs")[0]
    finding = failure(norm(1e-4, 64), **options)
    assert notes(finding, "needs") == ["d = 70"]
    assert "AssertionError" in run_script(finding)
