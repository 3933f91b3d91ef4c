"""A module's parameters and buffers are drawn and compared, or else named."""

import pytest
from kernel_cases import failed, passed, torch

nn, F = torch.nn, torch.nn.functional
PASS = ": pass, after"
BATCHES = (lambda rows: (torch.randn(rows, 12),), {"rows": range(2, 20)})


class Unscaled(nn.LayerNorm):
    """It is right for a new module's weights."""

    def forward(self, x):
        return F.layer_norm(x, (12,)) + self.bias


class Frozen(nn.LayerNorm):
    def forward(self, x):
        return F.layer_norm(x, (12,), self.weight.detach(), self.bias)


def calling(module):
    return lambda x: module(x)


@pytest.mark.parametrize("wrap", [lambda module: module, nn.Sequential, calling])
def test_ones_and_zeros_hide_nothing(wrap):
    assert PASS in passed(wrap(nn.LayerNorm(12)), nn.LayerNorm(12), *BATCHES)
    text = failed(wrap(Unscaled(12)), nn.LayerNorm(12), *BATCHES, modes="value")
    assert "the parameters are" in text


def test_a_function_that_lacks_the_parameters_fails():
    assert "parameters" in failed(lambda x: F.layer_norm(x, (12,)), nn.LayerNorm(12), *BATCHES)


def test_the_gradients_of_parameters_are_checked_or_said_not_to_be():
    assert "the gradient of weight" in failed(Frozen(12), nn.LayerNorm(12), *BATCHES)
    text = passed(calling(Frozen(12)), nn.LayerNorm(12), *BATCHES)
    assert "gradients of parameters were not checked" in text


def test_parameters_that_were_not_drawn_are_named():
    first, second = nn.Linear(12, 12), nn.LayerNorm(12)

    def both(x):
        return second(first(x))

    assert "several modules" in passed(both, both, *BATCHES)


def test_tied_weights_stay_tied():
    def layers(are_tied):
        module = nn.Sequential(nn.Linear(12, 12), nn.Linear(12, 12))
        if are_tied:
            module[1].weight = module[0].weight
        return module

    assert PASS in passed(layers(True), layers(True), *BATCHES)
    assert ": fail, after" in failed(layers(False), layers(True), *BATCHES)


def test_buffers_are_drawn():
    class Careless(nn.BatchNorm1d):
        def forward(self, x):
            variance = self.running_var + self.eps
            return x * variance.rsqrt() * self.weight + self.bias

    assert "output" in failed(Careless(12).eval(), nn.BatchNorm1d(12).eval(), *BATCHES)


def test_written_buffers_are_compared_and_the_module_is_left_alone():
    reference = nn.BatchNorm1d(12)
    assert PASS in passed(nn.BatchNorm1d(12), reference, *BATCHES)
    assert "written to running_" in failed(nn.BatchNorm1d(12, momentum=0.2), reference, *BATCHES)
    assert not reference.running_mean.any() and reference.weight.eq(1).all()


def test_buffers_that_the_kernel_lacks_are_named():
    kernel = nn.BatchNorm1d(12, track_running_stats=False)
    assert "no equal of the reference's running_mean" in passed(
        kernel, nn.BatchNorm1d(12), *BATCHES
    )
