"""A custom_vjp over a dict of parameters, whose backward pass differentiates another GELU."""

import numpy as np
import pytest

import assay

jax = pytest.importorskip("jax")


def layer(params, x, approximate=False):
    return jax.nn.gelu(x @ params["l1"]["w"] + params["l1"]["b"], approximate=approximate)


def with_backward_of(approximate):
    function = jax.custom_vjp(lambda params, x: layer(params, x))
    function.defvjp(
        lambda params, x: (layer(params, x), (params, x)),
        lambda saved, g: jax.vjp(lambda *args: layer(*args, approximate), *saved)[1](g),
    )
    return lambda params, x: function(params, x)


def inputs():
    random = np.random.default_rng(0)
    w, b, x = (
        jax.numpy.asarray(random.normal(size=size), "float32") for size in ((3, 4), 4, (2, 3))
    )
    return {"l1": {"w": w, "b": b}, "steps": jax.numpy.asarray(7)}, x


def test_the_right_derivative_passes():
    assert assay.gradcheck(with_backward_of(approximate=False), *inputs()).data["verdict"] == "pass"


def test_the_derivative_of_the_tanh_form_fails_with_the_leaf_named():
    with pytest.raises(AssertionError, match=r"params\['l1'\]\['[wb]'\]\[\d"):
        assay.gradcheck(with_backward_of(approximate=True), *inputs())
