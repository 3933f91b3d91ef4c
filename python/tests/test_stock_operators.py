"""PyTorch's own operators pass against their textbook formulas, and near misses do not."""

import pytest
from kernel_cases import custom, failed, passed, torch

SIZES = {"rows": range(1, 65), "width": range(1, 1025)}


def widened(formula):
    return lambda x, *others: formula(x.float(), *others).to(x.dtype)


def logsumexp(x):
    top = x.amax(-1, keepdim=True)
    return (x - top).exp().sum(-1).log() + top[:, 0]


def log_softmax(x):
    shifted = x - x.amax(-1, keepdim=True)
    return shifted - shifted.exp().sum(-1, keepdim=True).log()


def cross_entropy(x, labels):
    return -log_softmax(x).gather(1, labels[:, None]).mean()


def scores(rows, width):
    return (torch.randn(rows, width).bfloat16(),)


def labelled(rows, width):
    return *scores(rows, width), torch.randint(width, (rows,))


@pytest.mark.parametrize(
    ("stock", "formula", "inputs"),
    [
        (lambda x: x.logsumexp(-1), logsumexp, scores),
        (lambda x: x.logsumexp(-1), lambda x: x.logsumexp(-1), scores),
        (lambda x: x.log_softmax(-1), log_softmax, scores),
        (torch.nn.functional.cross_entropy, cross_entropy, labelled),
        (torch.nn.functional.cross_entropy, torch.nn.functional.cross_entropy, labelled),
        (torch.sigmoid, lambda x: 1 / (1 + (-x).exp()), scores),
    ],
    ids=["logsumexp", "fused logsumexp", "log_softmax", "loss", "fused loss", "sigmoid"],
)
def test_a_stock_operator_in_16_bits_passes(stock, formula, inputs):
    assert ": pass" in passed(stock, widened(formula), inputs, SIZES, cases=128, seed=1)


def test_a_saved_logarithm_may_round_to_the_largest_score():
    """This seed draws a row of equal scores at a large offset, whose shares all come out as 1."""
    sizes = {"n": SIZES["rows"], "d": SIZES["width"]}
    options = {"inputs": lambda n, d: scores(n, d), "sizes": sizes, "cases": None, "seed": 2}
    assert ": pass" in passed(lambda x: x.logsumexp(-1), widened(logsumexp), **options)


def test_a_maximum_in_the_reference_does_not_hide_the_error_of_its_sum():
    def confident(rows, width):
        x = torch.randn(rows, width)
        x[:, 0] = 12
        return x, torch.zeros(rows, dtype=torch.long)

    def in_order(x, labels):
        """It adds the row's terms one by one, from the largest."""
        weights = (x - x[:, :1]).detach().exp()
        total = torch.from_numpy(weights.numpy().cumsum(-1)[:, -1:].copy())
        slope = (weights / total - (torch.arange(x.shape[1]) == 0).float()) / len(x)
        return custom(lambda _: total.log().mean(), lambda g, _: g * slope)(x)

    options = {"cases": 4, "keep": ["x", "labels"], "layouts": "dense", "seed": 0}
    sizes = {"rows": [64], "width": [1024]}
    assert "0 not judged" in passed(in_order, cross_entropy, confident, sizes, **options)


def test_logaddexp_may_be_the_logarithm_of_a_sum():
    def near_zero(rows, width):
        return torch.randn(rows, width) - 8, torch.randn(rows, width) / 1e4

    def by_sum(x, y):
        return torch.stack([x, y]).logsumexp(0)

    assert ": pass" in passed(by_sum, torch.logaddexp, near_zero, cases=12, seed=0)


def test_a_saved_logarithm_is_excused_only_if_it_is_the_result():
    def backward(g, x):
        shares = (x.float() - x.float().logsumexp(-1, keepdim=True).to(x.dtype)).exp()
        return (g - shares * g.float().sum(-1, keepdim=True)).to(x.dtype)

    kernel = custom(lambda x: x.log_softmax(-1), backward)
    assert "gradient" in failed(kernel, widened(log_softmax), scores, SIZES, cases=128, seed=1)


def test_a_sum_is_not_rounded_for_a_wide_loss():
    def kernel(x, labels):
        shifted = x.float() - x.detach().amax(-1, keepdim=True)
        total = shifted.exp().sum(-1).to(x.dtype).float()
        return (total.log() - shifted.gather(1, labels[:, None])[:, 0]).mean()

    report = failed(kernel, lambda x, t: cross_entropy(x.float(), t), labelled, modes="value")
    assert "output" in report
