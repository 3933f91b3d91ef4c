"""Faults that need what real callers bring. Each script must show its fault with no assay."""

import subprocess
import sys
from pathlib import Path

import pytest

import assay

torch = pytest.importorskip("torch")
F = torch.nn.functional

SIZES = {"n": range(1, 13), "d": range(1, 97)}


def rows(n=6, d=40):
    return (torch.randn(n, d),)


def labelled(n=6, d=40):
    labels = torch.randint(d, (n,))
    labels[torch.rand(n) < 0.1] = -1
    return torch.randn(n, d), labels


def tell_apart(right, wrong, words, **options):
    options = {"sizes": SIZES, "inputs": rows, "modes": "value"} | options
    assay.check(right, **options)
    with pytest.raises(AssertionError, match=words) as caught:
        assay.check(wrong, **options)
    return caught.value.args[0].data["findings"][0]


def script_fails(finding):
    script = Path(finding["case_file"]).with_suffix(".py")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    return done.stderr.splitlines()[-1].startswith("AssertionError")


def test_a_wholly_masked_block():
    def halves(is_guarded):
        def kernel(x):
            parts = []
            for block in x.split(8, -1):
                top = block.amax(-1, keepdim=True)
                top = top.nan_to_num(neginf=0) if is_guarded else top
                parts.append(top[:, 0] + (block - top).exp().sum(-1).log())
            return torch.stack(parts).logsumexp(0)

        return kernel

    tell_apart(halves(True), halves(False), "-inf", reference=lambda x: x.logsumexp(-1))


def test_a_nan_may_not_vanish():
    finding = tell_apart(
        lambda x: x.clamp(min=0),
        lambda x: torch.where(x > 0, x, 0),
        "the NaN in x.* vanishes",
        reference=lambda x: x.relu(),
    )
    assert script_fails(finding)


def test_a_nan_that_the_reference_multiplies_by_zero_may_vanish():
    def odd(x):
        return torch.arange(x.shape[1]) % 2 == 1

    assay.check(
        lambda x: torch.where(odd(x), x, 0),
        reference=lambda x: x * odd(x),
        inputs=rows,
        sizes=SIZES,
    )


def test_an_infinity_may_give_the_limit_where_the_reference_gives_nan():
    assay.check(
        lambda x: x.clamp(min=0),
        reference=lambda x: x * (x > 0),
        inputs=rows,
        sizes=SIZES,
        modes="value",
    )


def test_a_nan_may_fill_its_row_and_no_other():
    def along_rows(x):
        return 2 * x @ torch.eye(x.shape[1])

    def across_rows(x):
        return torch.eye(len(x)) @ x * 2

    tell_apart(along_rows, across_rows, "in one place", reference=lambda x: 2 * x)


def test_a_nan_may_spread_along_a_scan():
    assay.check(
        lambda x: torch.ones(len(x), len(x)).tril() @ x,
        reference=lambda x: x.cumsum(0),
        inputs=rows,
        sizes=SIZES,
        modes="value",
    )


def test_labels_that_are_all_padding():
    def mean(least):
        def loss(x, t):
            return F.cross_entropy(x, t, ignore_index=-1, reduction="sum") / (t >= 0).sum().clamp(
                min=least
            )

        return loss

    sizes = {"n": range(8, 33), "d": range(2, 65)}
    tell_apart(
        mean(1), mean(0), "t is all padding", reference=mean(1), inputs=labelled, sizes=sizes
    )


def test_indices_repeat_only_if_the_maker_s_do():
    def fewest_distinct(draw):
        counts = []

        def kernel(x, index):
            counts.append(len(index.unique()))
            return x.index_select(0, index)

        assay.check(
            kernel, reference=lambda x, index: x[index], inputs=lambda: (torch.randn(64, 3), draw())
        )
        return min(counts)

    assert fewest_distinct(lambda: torch.randperm(64)[:40]) == 40
    assert fewest_distinct(lambda: torch.randint(64, (40,))) == 1


def test_segments_are_ragged_within_what_the_call_says():
    def make(n=6, d=40):
        return torch.randn(3 * n, d), torch.arange(4) * n

    def sums(x, offsets):
        return torch.stack([part.sum(0) for part in x.split(offsets.diff().tolist())])

    def even(x, offsets):
        return x.unflatten(0, (3, -1)).sum(1)

    tell_apart(sums, even, "offsets is ragged", reference=sums, inputs=make)

    def up_to_the_longest(x, offsets, longest):
        return torch.stack([part[:longest].sum(0) for part in x.split(offsets.diff().tolist())])

    assay.check(
        up_to_the_longest,
        torch.randn(9, 2),
        torch.tensor([0, 1, 6, 9]),
        5,
        reference=lambda x, offsets, _: sums(x, offsets),
    )


class Scaled(torch.autograd.Function):
    """x * w + b, and x again."""

    @staticmethod
    def forward(ctx, x, w, b, fault):
        ctx.save_for_backward(x, w)
        ctx.fault = fault
        ctx.set_materialize_grads(False)
        shift = (1 if fault == "left out" else 0) if b is None else b
        return x * w + shift, x.clone()

    @staticmethod
    def backward(ctx, dy, dz):
        x, w = ctx.saved_tensors
        if ctx.fault == "unused" and dz is None:
            return None, None, None, None
        dy, dz = (torch.zeros_like(x) if each is None else each for each in (dy, dz))
        wants = ctx.needs_input_grad
        dw = None if ctx.fault == "frozen" and not wants[0] else dy * x
        return dy * w + dz, dw, dy if wants[2] else None, None


@pytest.mark.parametrize("fault", ["frozen", "left out", "unused", "no_grad"])
def test_callers(fault):
    def kernel(fault):
        def run(x, w, b=None):
            is_off = fault == "no_grad" and x.requires_grad and not torch.is_grad_enabled()
            return Scaled.apply(x + is_off, w, b, fault)

        return run

    def plain(x, w, b=None):
        return x * w + (0 if b is None else b), x * 1

    finding = tell_apart(
        kernel(""),
        kernel(fault),
        fault,
        reference=plain,
        inputs=lambda: tuple(torch.randn(3, 5, 4)),
        sizes=None,
        modes="vjp",
    )
    assert script_fails(finding)


def test_an_offset_that_wraps_in_32_bits():
    def gathered(dtype):
        def kernel(x):
            memory = x.as_strided((x.untyped_storage().nbytes() // 4,), (1,), 0)
            starts = (torch.arange(len(x)) * x.stride(0)).to(dtype).long() + x.storage_offset()
            return memory[starts[:, None] + torch.arange(x.shape[1]) * x.stride(1)]

        return kernel

    finding = tell_apart(
        gathered(torch.int64),
        gathered(torch.int32),
        r"spread past 2\^31",
        reference=lambda x: x * 1,
    )
    assert script_fails(finding)


def test_a_kernel_that_copies_a_whole_storage_does_not_fill_the_machine():
    def kernel(x):
        whole = x.as_strided((x.untyped_storage().nbytes() // 4,), (1,), 0).clone()
        return whole.as_strided(x.shape, x.stride(), x.storage_offset())

    report = assay.check(kernel, torch.randn(4, 8), reference=lambda x: x * 1, modes="value")
    assert "2 not judged" in report.text


def test_bitwise_repeat():
    calls = []

    def in_turning_order(x):
        calls.append(None)
        return sum(x.roll(len(calls), -1).T)

    options = {"reference": lambda x: x.sum(-1)}
    assay.check(in_turning_order, inputs=rows, sizes=SIZES, modes="value", **options)
    finding = tell_apart(
        lambda x: x.sum(-1), in_turning_order, "two equal calls", bitwise="repeat", **options
    )
    assert script_fails(finding)


def test_bitwise_batch():
    def in_order(x, w):
        return sum((x * w).T)

    def by_batch_size(x, w):
        return sum((x * w).T.flip(0)) if len(x) > 1 else in_order(x, w)

    options = {
        "reference": lambda x, w: x @ w,
        "inputs": lambda n=6, d=6: (torch.randn(n, d), torch.randn(d)),
    }
    assay.check(by_batch_size, sizes=SIZES, modes="value", **options)
    assert script_fails(
        tell_apart(in_order, by_batch_size, "other bits alone", bitwise="batch", **options)
    )
    with pytest.raises(assay.Inconclusive, match="no row could be taken alone"):
        assay.check(lambda x: x.sum(), torch.randn(4, 3), reference=torch.sum, bitwise="batch")


def test_a_gate_s_gradient_may_be_a_running_sum_of_terms_that_cancel():
    def plain(q, k, g):
        state, ys = 0, []
        for t in range(len(q)):
            state = state * g[t].exp() + k[t]
            ys.append(q[t] * state)
        return torch.stack(ys)

    class Gated(torch.autograd.Function):
        @staticmethod
        def forward(ctx, q, k, g, factor):
            ctx.save_for_backward(q, k, g)
            ctx.factor = factor
            return plain(q, k, g)

        @staticmethod
        def backward(ctx, dy):
            q, k, g = (x.detach() for x in ctx.saved_tensors)
            with torch.enable_grad():
                y = plain(q.requires_grad_(), k.requires_grad_(), g)
                dq, dk = torch.autograd.grad(y, (q, k), dy)
            return dq, dk, (q * dq - ctx.factor * k * dk).detach().flip(0).cumsum(0).flip(0), None

    def make():
        return torch.randn(24, 8), torch.randn(24, 8), -0.01 - torch.rand(24, 8)

    tell_apart(
        lambda q, k, g: Gated.apply(q, k, g, 1),
        lambda q, k, g: Gated.apply(q, k, g, 1.0001),
        "the gradient of g",
        reference=plain,
        inputs=make,
        sizes=None,
        modes="vjp",
        domains={"g": "negative"},
        cases=48,
    )
