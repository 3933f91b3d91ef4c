"""Right gradients pass and wrong ones fail, on functions that are hard for finite differences."""

import numpy as np
import pytest

import assay


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def log_softmax(x):
    shifted = x - x.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def normalised(x):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(-1, keepdims=True) + 1e-5)


def normalised_back(g, x):
    y, size = normalised(x), np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    return (g - g.mean(-1, keepdims=True) - y * (g * y).mean(-1, keepdims=True)) / size


def sort_back(g, x):
    gradient = np.zeros_like(x)
    gradient[np.argsort(x, kind="stable")] = g
    return gradient


def elementwise(make, function, slope):
    return make, function, lambda g, x: g * slope(x)


def normal(*shape, scale=1.0, offset=0.0):
    return lambda random: offset + scale * random.normal(size=shape)


def given(*values):
    return lambda random: np.array(values, dtype=float)


WEIGHTS = np.random.default_rng(1).normal(size=(40, 10))
FUNCTIONS = {
    "log over twelve decades": elementwise(
        lambda r: np.logspace(-6, 6, 13), np.log, lambda x: 1 / x
    ),
    "square over eight decades": elementwise(
        lambda r: np.logspace(4, -4, 9), np.square, lambda x: 2 * x
    ),
    "exp of large inputs": elementwise(normal(6, offset=60), np.exp, np.exp),
    "exp of tiny inputs": elementwise(normal(6, scale=1e-12), np.exp, np.exp),
    "sin far from zero": elementwise(normal(6, offset=1000), np.sin, np.cos),
    "all inputs zero": elementwise(given(0, 0, 0), np.tanh, lambda x: 1 - np.tanh(x) ** 2),
    "steep sigmoid": elementwise(
        normal(6, scale=2e-3),
        lambda x: sigmoid(1e3 * x),
        lambda x: 1e3 * sigmoid(1e3 * x) * sigmoid(-1e3 * x),
    ),
    "saturated tanh": elementwise(given(-30, 9, 15, 0.5), np.tanh, lambda x: 1 / np.cosh(x) ** 2),
    "cancelling softplus": elementwise(
        given(-40, -18, -9, 1), lambda x: np.log(1 + np.exp(x)), sigmoid
    ),
    "abs at its kink": elementwise(given(0, -0.0, -2, 1e-5, 3), np.abs, np.sign),
    "clip at its bounds": elementwise(
        given(-1, 1, 2, 0.999, 0.3), lambda x: np.clip(x, -1, 1), lambda x: np.abs(x) < 1
    ),
    "fraction near a jump": elementwise(
        given(0.9999, 2.0001, 0.5), lambda x: x - np.floor(x), np.ones_like
    ),
    "near a pole": elementwise(
        given(1.001, 0.99, 3), lambda x: 1 / (x - 1), lambda x: -1 / (x - 1) ** 2
    ),
    "edge of the domain": elementwise(
        given(0.9999, -0.999, 0.5), np.arcsin, lambda x: 1 / np.sqrt((1 - x) * (1 + x))
    ),
    "a constant of eight digits": elementwise(
        normal(9), lambda x: np.sqrt(2 / np.pi).item() * np.sin(x), lambda x: 0.79788456 * np.cos(x)
    ),
    "float32 in one term": elementwise(
        normal(6), lambda x: x + np.tanh(x.astype("f4")), lambda x: 2 - np.tanh(x) ** 2
    ),
    "large relu": elementwise(
        normal(50, 100, offset=1), lambda x: np.maximum(x, 0), lambda x: x > 0
    ),
    "infinite output": (
        normal(4),
        lambda x: np.where([True, False, False, False], -np.inf, x * x),
        lambda g, x: 2 * g * x * [0, 1, 1, 1],
    ),
    "log_softmax": (
        normal(3, 7, scale=4),
        log_softmax,
        lambda g, x: g - np.exp(log_softmax(x)) * g.sum(-1, keepdims=True),
    ),
    "layer norm with an offset": (normal(3, 8, offset=100), normalised, normalised_back),
    "large layer norm": (normal(8, 100), normalised, normalised_back),
    "cumulative sum": (normal(200), np.cumsum, lambda g, x: np.cumsum(g[::-1])[::-1]),
    "product": (normal(12, scale=0.2, offset=1), np.prod, lambda g, x: g * np.prod(x) / x),
    "sort with ties": (given(2, 1, 2, 0, 5), np.sort, sort_back),
    "relu network": (
        normal(20, 40),
        lambda x: np.maximum(x @ WEIGHTS.astype(x.dtype), 0),
        lambda g, x: (g * (x @ WEIGHTS > 0)) @ WEIGHTS.T,
    ),
}


def drop_last(gradient):
    gradient.flat[-1] = 0
    return gradient


SPOILERS = {"right": lambda d: d, "2% high": lambda d: 1.02 * d, "last dropped": drop_last}


def verdict(function, x, backward, **options):
    try:
        return assay.gradcheck(function, x, vjp=backward, **options).data
    except (AssertionError, assay.Inconclusive) as ended:
        return ended.args[0].data


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_verdict(name, dtype, spoiler):
    make, function, backward = FUNCTIONS[name]

    def kernel(x):
        assert x.dtype == dtype
        return np.asarray(function(x), dtype)

    x = make(np.random.default_rng(3)).astype(dtype)
    found = verdict(kernel, x, lambda g, x: SPOILERS[spoiler](np.array(backward(g, x), dtype)))
    assert found["verdict"] == ("pass" if spoiler == "right" else "fail"), found["text"]


def test_an_error_too_small_in_each_element_shows_in_their_sum():
    x = np.random.default_rng(0).normal(1, 1, size=5000).astype("f4")

    def mean(x):
        return np.mean(np.sin(x.astype("f4")))

    right, high = (
        verdict(mean, x, lambda g, x, c=c: c * g * np.cos(x) / x.size, budget=300)
        for c in (1, 1.02)
    )
    assert right["verdict"] == "inconclusive"
    assert "off by a factor of 1.02" in high["text"]


def test_any_share_of_a_three_way_tie_passes():
    found = verdict(np.median, np.array([2.0, 2, 2]), lambda g, x: g * np.ones(3) / 3)
    assert found["verdict"] == "pass", found["text"]


@pytest.mark.parametrize(
    "inside", [lambda x: np.tanh(x.astype("f2")), lambda x: x + np.tanh(x).astype("f2")]
)
def test_half_precision_inside_is_noise_and_no_failure(inside):
    x = np.array([0.3, -0.7, 1.1])
    slope = (inside(x + 0.25) - inside(x)).max() > 0.3
    found = verdict(
        lambda x: inside(x).astype("f8"), x, lambda g, x: g * (slope + 1 - np.tanh(x) ** 2)
    )
    assert found["verdict"] != "fail", found["text"]
    assert "exceeds the dtype's" in found["text"]


@pytest.mark.parametrize(
    ("spoil", "pattern"),
    [
        (lambda g, d: 3 * d, "constant factor of 3 "),
        (lambda g, d: -d, "every element has the wrong sign"),
        (lambda g, d: d.T, "transpose"),
        (lambda g, d: 0 * d, "zero everywhere"),
        (lambda g, d: d * (np.arange(16) < 14).reshape(4, 4), "the last 2 of 16"),
        (lambda g, d: d * (np.arange(4) < 3), "tail of each row"),
        (
            lambda g, d: d if g.flags.c_contiguous else d.T,
            "only where the cotangent is not contiguous",
        ),
        (lambda g, d: d * np.sign(g), "not linear in the cotangent"),
    ],
)
def test_patterns(spoil, pattern):
    x = np.random.default_rng(0).normal(size=(4, 4))
    assert pattern in verdict(np.sin, x, lambda g, x: spoil(g, g * np.cos(x)))["text"]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_one_wrong_element_among_many_is_named(dtype):
    x = np.random.default_rng(0).normal(size=(100, 500)).astype(dtype)

    def backward(g, x):
        gradient = g * np.cos(x)
        gradient[37, 123] *= 1.1
        return gradient

    assert verdict(np.sin, x, backward)["checks"][0]["failure"]["element"] == "[37,123]"
    assert (
        verdict(lambda x: np.sin(x).sum(1, keepdims=True), x, backward)["checks"][-1]["failure"][
            "element"
        ]
        == "[37,123]"
    )


def test_complex_gradients_follow_pytorch():
    z = np.array([0.3 + 1j, -2 + 0.5j])
    assert verdict(np.square, z, lambda g, z: g * np.conj(2 * z))["verdict"] == "pass"
    assert "conjugate" in verdict(np.square, z, lambda g, z: np.conj(g) * 2 * z)["text"]


def test_a_gradient_too_small_to_see_is_inconclusive():
    found = verdict(
        lambda x: np.float32(1e8) + np.sin(x).astype("f4"),
        np.ones(3, "f4"),
        lambda g, x: g * np.cos(x),
    )
    assert found["verdict"] == "inconclusive"


def test_the_same_seed_gives_the_same_report():
    reports = [verdict(np.sin, np.arange(4.0), lambda g, x: g, seed=seed) for seed in (1, 1, 2)]
    assert reports[0] == reports[1] != reports[2]
