"""Domains, layouts, and the line of options that a red check prints."""

import json

import pytest

import assay

torch = pytest.importorskip("torch")

SIZES = {"n": range(1, 9), "d": range(1, 65)}


def rows(n=4, d=16):
    return (torch.randn(n, d),)


def failure(*arguments, **options):
    with pytest.raises(AssertionError) as caught:
        assay.check(*arguments, **options)
    return caught.value.args[0]


def pasted(report):
    return eval(f"dict({report.data['suggestion']['python']})")


def seen_under(domain):
    seen = []

    def kernel(x):
        seen.append(x.double().clone())
        return x + x

    report = assay.check(
        kernel,
        reference=lambda x: 2 * x,
        inputs=rows,
        sizes=SIZES,
        modes="value",
        domains={"x": domain},
    )
    assert "by the domain x=" in report.text
    assert all(x.isfinite().all() for x in seen)
    return seen


@pytest.mark.parametrize(
    "domain, holds, is_hard",
    [
        ("finite", lambda x: True, lambda x: x.abs().max() > 100),
        ("positive", lambda x: x.min() > 0, lambda x: x.max() < 1e-4),
        ("negative", lambda x: x.max() < 0, lambda x: x.min() < -100),
        ((0.1, 0.9), lambda x: 0.1 <= x.min() <= x.max() <= 0.9, lambda x: x.min() > 0.899),
        (
            "distribution",
            lambda x: x.min() >= 0 and (x.sum(-1) - 1).abs().max() < 1e-5,
            lambda x: (x == 0).any(),
        ),
        (
            "log-distribution",
            lambda x: x.logsumexp(-1).abs().max() < 1e-5,
            lambda x: x.min() < -100,
        ),
        (torch.tril, lambda x: x.equal(x.tril()), lambda x: x.abs().max() > 100),
    ],
)
def test_values_stay_inside_a_domain_and_are_hard(domain, holds, is_hard):
    seen = seen_under(domain)
    assert all(map(holds, seen))
    assert any(map(is_hard, seen))


@pytest.mark.parametrize(
    "options, words",
    [
        ({"domains": {"x": "small"}}, "a domain cannot be 'small'"),
        ({"domains": {"x": (1, 0)}}, "the lower first"),
        ({"domains": {"y": "finite"}}, "domains: no array is named y"),
        ({"domains": {"x": torch.sum}}, "must keep the dtype and the shape"),
        ({"layouts": "contiguous"}, "layouts cannot be 'contiguous'"),
    ],
)
def test_a_wrong_contract_is_refused(options, words):
    with pytest.raises(ValueError, match=words):
        assay.check(lambda x: x + x, torch.randn(3, 4), reference=lambda x: 2 * x, **options)


def test_layouts_keep_out_only_what_they_name():
    def strides_under(layouts):
        seen = set()

        def kernel(x):
            seen.add((x.stride(), x.data_ptr() % 16))
            return x + x

        assay.check(kernel, torch.randn(4, 8), reference=lambda x: 2 * x, layouts=layouts)
        return seen

    assert strides_under("dense") == {((8, 1), 0)}
    by_rows = strides_under({"x": "rows"})
    assert {(strides[1], start) for strides, start in by_rows} == {(1, 0)}
    assert ((24, 1), 0) in by_rows
    assert max(strides[0] for strides, _ in by_rows) > 1 << 29
    assert max(strides[0] for strides, _ in strides_under("near")) < 100


def decayed(x, g):
    return (x * g.exp()).sum(-1)


def fused_decay(scale):
    """It needs dense rows and decays that are not positive, and uses x as scratch."""

    def kernel(x, g):
        rows_of_g = g.as_strided(g.shape, (g.stride(0), 1))
        terms = x * rows_of_g.clamp(max=0).exp()
        x.numpy()[...] = 0
        return terms.sum(-1) * (scale if x.shape[1] > 32 else 1)

    return kernel


DECAY = {
    "reference": decayed,
    "inputs": lambda n=4, d=16: (torch.randn(n, d), -0.01 - torch.rand(n, d)),
    "sizes": SIZES,
    "modes": "value",
}


def test_one_run_prints_a_line_that_is_enough_and_still_catches_a_bug():
    report = failure(fused_decay(1), **DECAY)
    options = pasted(report)
    assert options == {"mutates": ["x"], "layouts": {"g": "rows"}, "domains": {"g": "negative"}}
    assert "no trial gives g a number that is not negative" in report.text
    # The saved failures lead to the same line.
    assert pasted(failure(fused_decay(1), **DECAY)) == options
    assay.check(fused_decay(1), **DECAY, **options)
    assert "suggestion" not in failure(fused_decay(1.01), **DECAY, **options).data


def test_a_plain_bug_comes_before_what_an_option_cures():
    text = failure(fused_decay(1.01), **DECAY).text
    assert text.index("d = 33") < text.index("What follows needs") < text.index("mutates=")


def test_the_line_repeats_what_was_declared():
    options = pasted(failure(fused_decay(1), **DECAY, domains={"x": (-4, 4)}))
    assert options["domains"] == {"x": (-4, 4), "g": "negative"}


def test_tables_with_a_structure_are_kept():
    def make(d=8):
        return torch.randn(2 * d), torch.rand(d).repeat(2)

    report = failure(
        lambda x, table: x * table.chunk(2)[0].repeat(2),
        reference=lambda x, table: x * table,
        inputs=make,
        sizes={"d": range(1, 33)},
        modes="value",
    )
    assert pasted(report) == {"keep": ["table"]}


def test_other_dtypes_are_suggested():
    report = failure(
        lambda x: 2 * x.float(), torch.randn(4, 8).bfloat16(), reference=lambda x: 2 * x
    )
    assert pasted(report) == {"dtypes": ["f32"]}


def test_no_option_hides_the_cotangent_of_a_sum():
    class Doubled(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return 2 * x

        @staticmethod
        def backward(ctx, dy):
            for row in dy.data:
                row.numpy()[...] *= 2
            return dy

    report = failure(Doubled, torch.randn(4, 8), reference=lambda x: 2 * x, mutates="cotangents")
    assert "the cotangent is one element with stride 0" in report.text
    assert "suggestion" not in report.data


def test_needs_names_the_sizes_that_matter_and_no_other():
    def kernel(x):
        return 2 * (x[:1].expand_as(x) if x.shape[1] == 1 else x)

    sizes = {"b": range(1, 5), "t": range(1, 9), "d": range(3, 9)}
    text = failure(
        kernel,
        reference=lambda x: 2 * x,
        inputs=lambda b=2, t=4, d=5: torch.randn(b, t, d),
        sizes=sizes,
        modes="value",
    ).text
    assert "needs       b = 2; t = 1\n" in text
    assert "t fails at 1, and passes at 2, 3, 4" in text
    assert "from 0 to 1 of axis 0, the errors lie so: .#" in text


def test_the_command_has_the_same(cli):
    source = """import torch
def plain(x): return x.abs().sqrt()
def fast(x): return x.sqrt()
def inside(x): return x.abs() + 0.001
"""
    flags = [
        "check",
        "k.py:fast",
        "--reference",
        "k.py:plain",
        "--input",
        "x=f32[n] in 1..2",
        "--size",
        "n=1..9",
        "--modes",
        "value",
    ]
    first = cli(*flags, "--json", files={"k.py": source})
    assert first.status == 1
    assert json.loads(first.out)["suggestion"]["flags"] == ["--domain=x=positive"]
    assert cli(*flags, "--domain=x=positive").status == 0
    assert cli(*flags, "--domain", "x=k.py:inside", "--layout", "rows").status == 0
