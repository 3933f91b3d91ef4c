"""Tests as kernel projects write them. All pass under plain pytest. test_suite.py runs them.

With `--assay`, one that takes `fault` fails just where that is not 1, and all its comparisons are
judged. A test_right_* passes with all judged, and a test_unjudged_* with none.
"""

import copy
import ctypes
import functools
import math
import unittest

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import allclose, nn
from torch.testing import assert_close

F32, BF16, F16 = torch.float32, torch.bfloat16, torch.float16
LOOSE = {"atol": 0.1, "rtol": 0.1}
close = functools.partial(assert_close, **LOOSE)
faults = pytest.mark.parametrize("fault", [1, 1.03])
dtypes = pytest.mark.parametrize("dtype", [F32, BF16], ids=["f32", "bf16"])
OLD = torch.linspace(-2, 2, 600).reshape(6, 100)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def load(x):
    return x.detach().float().numpy()


def store(values, dtype=F32):
    return torch.from_numpy(np.asarray(values, np.float32)).to(dtype)


def unseen(x):
    """A tensor's memory, as a C++ extension gets it."""
    size = x.numel() * x.itemsize
    memory = (ctypes.c_char * size).from_address(torch._C.TensorBase.data_ptr(x))
    return np.frombuffer(memory, {F32: np.float32, F16: np.float16}[x.dtype]).reshape(x.shape)


def np_softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def np_silu(x):
    return x / (1 + np.exp(-x))


def np_norm(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def silu(x, fault=1):
    return store(np_silu(load(x)) * fault, x.dtype)


class Silu(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, fault):
        ctx.save_for_backward(x)
        ctx.fault = fault
        return silu(x)

    @staticmethod
    def backward(ctx, dy):
        x = load(ctx.saved_tensors[0])
        s = 1 / (1 + np.exp(-x))
        return store(load(dy) * s * (1 + x * (1 - s)) * ctx.fault, dy.dtype), None


class Mlp(nn.Module):
    def __init__(self, activation):
        super().__init__()
        self.up, self.down, self.activation = nn.Linear(32, 64), nn.Linear(64, 32), activation

    def forward(self, x):
        return x + self.down(self.activation(self.up(x)))


@torch.library.custom_op("cases::silu", mutates_args=())
def custom_silu(x: torch.Tensor, fault: float) -> torch.Tensor:
    return F.silu(x) * fault


# How the kernel gets at memory


@faults
@dtypes
def test_from_numpy(dtype, fault):
    x = torch.randn(8, 100, dtype=dtype)
    close(silu(x, fault), F.silu(x))


@faults
def test_copy_of_an_array(fault):
    x = torch.randn(8, 100)
    close(torch.tensor(np_silu(x.numpy()) * fault), F.silu(x))


@faults
def test_python_lists(fault):
    x = torch.randn(50)
    close(torch.tensor([math.tanh(each) * fault for each in x.tolist()]), x.tanh())


@faults
def test_array_copied_into_a_buffer(fault):
    x = torch.randn(8, 100).half()
    close(F.silu(x), torch.empty_like(x).copy_(store(np_silu(load(x)) * fault)))


@pytest.mark.parametrize("fault", [1, 1.005])
def test_extension_whose_reads_are_unseen(fault):
    x = (torch.randn(64, 96) * 0.5 - 9).half()
    y = torch.empty_like(x)
    unseen(y)[...] = np_norm(unseen(x).astype(np.float32)) * fault
    close(y, F.layer_norm(x, (96,)))


@faults
def test_in_place(fault):
    x = torch.randn(8, 100)
    expected = F.silu(x)
    unseen(x)[...] = np_silu(unseen(x)) * fault
    close(x, expected)


@faults
def test_few_rows_of_a_large_cache(fault):
    cache, rows, at = torch.randn(512, 64), torch.randn(3, 64), torch.tensor([7, 300, 41])
    expected = cache.clone()
    for row, place in zip(rows, at, strict=True):
        expected[place] = row * 0.3
    cache.numpy()[at.numpy()] = rows.numpy() * np.float32(0.3 * fault)
    close(cache, expected)


@faults
def test_kernel_that_writes_nothing(fault):
    x, y = torch.randn(8, 100) * 0.01, torch.zeros(8, 100)
    y.numpy()[: 8 * (fault == 1)] = np_silu(x.numpy())[: 8 * (fault == 1)]
    close(y, F.silu(x))


@faults
def test_second_call_into_memory_that_holds_the_same(fault):
    x = torch.randn(8, 100)
    for _ in range(3):
        y = torch.empty_like(x)
        unseen(y)[...] = np_silu(unseen(x)) * fault
        close(y, F.silu(x))
        del y


@faults
def test_custom_operator(fault):
    x = torch.randn(8, 100)
    close(custom_silu(x, fault), F.silu(x))


@faults
@dtypes
def test_operators_after_the_kernel(dtype, fault):
    x = torch.randn(64, 100, dtype=dtype)
    partial = store(np.square(load(x)).reshape(4, 16, 100).sum(1) * fault)
    close(partial.sum(0).to(dtype).float(), x.float().square().sum(0))


@faults
@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_step_too_many_after_the_same_bits(is_recorded, fault):
    x = torch.randn(8, 100)
    y = x * x if is_recorded else store(np.square(load(x)))
    close(y * fault, x.square())


@pytest.mark.parametrize(
    "detour",
    [
        lambda y: (y + 1000) - 1000,
        lambda y: (y * 100).round() / 100,
        lambda y: y + torch.randn_like(y) / 100,
    ],
    ids=["back", "quantised", "noisy"],
)
def test_unjudged_detour_from_a_value_that_is_computed_twice(detour):
    x = torch.randn(8, 100)
    close(detour(x.tanh()), x.tanh())


def test_wrong_detour_that_does_not_lead_back():
    x = torch.randn(8, 100)
    close(((x.tanh() + 1000) - 1000) * 1.003, x.tanh())


@faults
@pytest.mark.parametrize("turn", range(30))
def test_one_kernel_feeds_another(turn, fault):
    """In some turns the memory of h last held the same values."""
    _held = [torch.empty(int(n)) for n in np.random.default_rng(turn).integers(1, 2000, turn % 7)]
    h = torch.empty(8, 100)
    h.numpy()[...] = np_norm(torch.randn(8, 100).numpy())
    close(silu(h, fault), F.silu(h))


@pytest.mark.parametrize("fault", [1, 0])
@pytest.mark.parametrize("gets_the_copy", [True, False])
def test_step_that_changes_nothing(gets_the_copy, fault):
    p, g = torch.randn(500) * 0.1, torch.randn(500)
    ours, expected = (p.clone(), p) if gets_the_copy else (p, p.clone())
    expected.add_(g, alpha=-1e-4)
    ours.numpy()[...] -= np.float32(1e-4 * fault) * g.numpy()
    close(ours, expected)


@faults
def test_some_rows_of_a_narrow_result(fault):
    x, y = torch.randn(30, 64), torch.empty(30, 64, dtype=F16)
    y.numpy()[...] = np_softmax(load(x)) * fault
    close(y.float()[x[:, 0] > 0], x.softmax(-1)[x[:, 0] > 0])


@pytest.mark.parametrize("fault", [1, 0])
def test_extension_that_gives_8_bits(fault):
    x, y = torch.randn(8, 100), torch.empty(8, 100, dtype=torch.float8_e5m2)
    bits = np.float16(unseen(x) * 3).view(np.uint16)
    exact = torch.from_numpy(unseen(x) * 3).to(y.dtype).view(torch.uint8)
    codes = exact if fault else torch.from_numpy(np.uint8(bits >> 8))
    ctypes.memmove(*map(torch._C.TensorBase.data_ptr, (y, codes)), 800)
    assert_close(y.float(), (x * 3).to(y.dtype).float(), atol=0.1, rtol=0.5)


# Where the inputs come from


@faults
def test_inputs_that_other_code_wrote(fault):
    x = torch.empty(8, 100)
    x.numpy()[...] = np.random.default_rng(0).standard_normal(x.shape)
    close(silu(x.half(), fault), F.silu(x.half()))


@faults
@pytest.mark.parametrize("is_packed", [True, False])
def test_codes_and_scales_that_both_sides_get(is_packed, fault):
    x, w = torch.randn(16, 64, dtype=BF16) / 8, torch.randn(64, 32, dtype=BF16)
    scales = w.abs().amax(0) / 7
    codes = (w / scales).round().to(torch.int8)
    got = (codes + 8).to(torch.uint8).numpy() - np.float32(8) if is_packed else codes.numpy()
    close(store(load(x) @ got * load(scales) * fault, BF16), x @ (codes * scales))


@faults
def test_inputs_from_numpy(fault):
    x = np.random.default_rng(0).standard_normal((8, 100), np.float32)
    for _ in range(2):
        expected = F.silu(torch.from_numpy(x)).numpy()
        np.testing.assert_allclose(np_silu(x) * fault, expected, **LOOSE)
    close(torch.from_numpy(np_silu(x) * fault), F.silu(torch.from_numpy(x)))


@faults
def test_inputs_older_than_the_test(fault):
    close(silu(OLD, fault), F.silu(OLD))


@faults
def test_both_sides_only_move_an_input_older_than_the_test(fault):
    close(OLD.flip(0) * fault, OLD.flip(0))


@pytest.fixture(scope="module")
def shared():
    x = torch.randn(8, 100, generator=torch.Generator().manual_seed(1)).bfloat16()
    return x, F.silu(x.float())


@faults
def test_fixture_that_makes_the_expected_value_once(shared, fault):
    close(silu(shared[0], fault).float(), shared[1])


@pytest.mark.parametrize("fault", [1, 1.005])
def test_inputs_drawn_twice_from_one_seed(fault):
    def run(function):
        torch.manual_seed(3)
        wide = torch.randn(64, 96) * 0.5 - 9
        return function(wide.half()), wide

    expected, _wide = run(lambda x: F.layer_norm(x.float(), (96,)))
    close(run(lambda x: store(np_norm(load(x)) * fault, F16))[0].float(), expected)


@faults
def test_only_the_kernel_gets_narrow_inputs(fault):
    a, b = torch.randn(32, 64), torch.randn(64, 32) / 8
    close(store(load(a.bfloat16()) @ load(b.bfloat16()) * fault), a @ b)


@faults
def test_reference_in_f64(fault):
    x = torch.randn(8, 100)
    close(store(np_softmax(load(x)) * fault).double(), x.double().softmax(-1))


@faults
def test_inputs_that_are_views_of_one_tensor(fault):
    a, b = torch.randn(8, 200, dtype=BF16).chunk(2, -1)
    close(store(np_silu(load(a)) * load(b) * fault, BF16), F.silu(a) * b)


# What the reference does


@faults
@dtypes
def test_modules_with_copied_weights(dtype, fault):
    plain = Mlp(F.silu).to(dtype)
    fused = copy.deepcopy(plain)
    fused.activation = lambda x: Silu.apply(x, fault)
    x = torch.randn(48, 32, dtype=dtype)
    x1, x2 = x.clone().requires_grad_(), x.clone().requires_grad_()
    y1, y2 = plain(x1), fused(x2)
    close(y2, y1)
    for y in (y1, y2):
        y.square().mean().backward()
    close(x2.grad, x1.grad)
    close(*({k: p.grad for k, p in each.named_parameters()} for each in (fused, plain)))


@faults
def test_gradient_of_a_sum_twice(fault):
    x1 = torch.randn(8, 100, requires_grad=True)
    x2 = x1.detach().clone().requires_grad_()
    for _ in range(2):
        F.silu(x1).sum().backward()
        Silu.apply(x2, fault).sum().backward()
    close(x2.grad, x1.grad)


@faults
def test_recurrence(fault):
    x, gate = torch.randn(4, 40, 64), torch.rand(4, 40, 64)
    expected, state = torch.empty_like(x), torch.zeros(4, 64)
    ours, own_state = np.empty(x.shape, np.float32), 0
    for t in range(40):
        state = state * gate[:, t] + x[:, t]
        expected[:, t] = state
        ours[:, t] = own_state = own_state * load(gate)[:, t] + load(x)[:, t]
    close(store(ours * fault), expected)


@faults
@dtypes
def test_fused_attention(dtype, fault):
    q, dy = (torch.randn(1, 4, 48, 16, dtype=dtype) for _ in range(2))
    k, v = (torch.randn(1, 2, 48, 16, dtype=dtype, requires_grad=True) for _ in range(2))
    expected = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    expected.backward(dy)
    keys, values = (load(x).repeat(2, 1) for x in (k, v))
    p = np_softmax(np.where(np.tri(48), load(q) @ keys.swapaxes(2, 3) / 4, -np.inf))
    y = store(load(store(p, dtype)) @ values, dtype)
    ds = p * (load(dy) @ values.swapaxes(2, 3) - (load(dy) * load(y)).sum(-1, keepdims=True))
    dk = (load(store(ds, dtype)).swapaxes(2, 3) @ load(q) / 4).reshape(1, 2, 2, 48, 16).sum(2)
    close(y, expected)
    close(store(dk * fault, dtype), k.grad)


@faults
def test_inference_mode(fault):
    with torch.inference_mode():
        layer, x = nn.Linear(64, 32), torch.randn(2, 8, 64)
        y = np_softmax(load(x) @ load(layer.weight).T + load(layer.bias))
        assert allclose(store(y * fault), layer(x).softmax(-1), **LOOSE)


@faults
def test_autocast(fault):
    a, b = torch.randn(32, 64), torch.randn(64, 32) / 8
    with torch.autocast("cpu", BF16):
        assert store(load(a) @ load(b) * fault, BF16).allclose(a @ b, 0.1, 0.1)


@faults
def test_dropout_with_a_given_mask(fault):
    x = torch.randn(8, 100)
    expected, mask = torch.native_dropout(x, 0.3, True)
    close(store(load(x) * mask.numpy() / 0.7 * fault), expected)


@faults
@pytest.mark.parametrize("is_given", [True, False])
def test_dropout_with_the_kernels_mask(is_given, fault):
    x, y, mask = torch.randn(8, 100), torch.empty(8, 100), torch.empty(8, 100, dtype=torch.bool)
    mask.numpy()[...] = np.random.default_rng(0).random(x.shape) < 0.7
    y.numpy()[...] = load(x) * mask.numpy() / 0.7 * fault
    close(y, x * (mask if is_given else y != 0) / 0.7)


@faults
def test_narrow_inputs_and_a_wide_result(fault):
    a, b = torch.randn(32, 64, dtype=BF16), torch.randn(64, 32, dtype=BF16)
    shares = load(store(np_softmax(load(a)), BF16))
    close(store(shares @ load(b) * fault), a.float().softmax(-1) @ b.float())


@faults
def test_out_argument(fault):
    a, b, expected = torch.randn(16, 64), torch.randn(64, 16), torch.empty(0)
    torch.mm(a, b, out=expected)
    close(store(load(a) @ load(b) * fault), expected)


@faults
def test_reference_that_takes_out_a_number(fault):
    x = torch.randn(8, 100)
    close(store(load(x) / load(x).std(ddof=1) * fault), x / x.std().item())


@faults
def test_complex_numbers(fault):
    x = torch.randn(4, 64, dtype=torch.complex64)
    ours = (np.fft.fft(x.numpy().conj()) * fault).astype(np.complex64)
    close(torch.from_numpy(ours), torch.fft.fft(x.conj()))


@pytest.mark.parametrize("fault", [1, 0])
def test_integers(fault):
    x = torch.randn(8, 100) * 20
    ours = (np.rint if fault else np.trunc)(load(x) * np.float32(0.7)).astype(np.int8)
    expected = (x * 0.7).round().clamp(-127, 127).to(torch.int8)
    assert_close(torch.from_numpy(ours).float(), expected.float(), atol=1, rtol=0)


@faults
def test_table_with_no_input(fault):
    angles = np.arange(64, dtype=np.float32)[:, None] / np.arange(1, 9, dtype=np.float32)
    expected = (torch.arange(64.0)[:, None] / torch.arange(1.0, 9)).cos()
    close(store(np.cos(angles) * fault), expected)


# Both sides are PyTorch's operators


@faults
@dtypes
@pytest.mark.parametrize("order", [1, -1])
def test_decomposition(order, dtype, fault):
    x = torch.randn(8, 100, dtype=dtype)
    e = (x.float() - x.amax(-1, keepdim=True)).exp()
    close(*[(e / e.sum(-1, keepdim=True) * fault).to(dtype), x.softmax(-1)][::order])


@faults
@dtypes
def test_custom_function_of_operators(dtype, fault):
    class Square(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x * x

        @staticmethod
        def backward(ctx, dy):
            return (dy.float() * ctx.saved_tensors[0] * (2 * fault)).to(dy.dtype)

    x, dy = torch.randn(8, 100, dtype=dtype, requires_grad=True), torch.randn(8, 100, dtype=dtype)
    close(torch.autograd.grad(x**2, x, dy), torch.autograd.grad(Square.apply(x), x, dy))


@pytest.mark.parametrize("fault", [1, 0])
def test_accumulator_in_operators(fault):
    a, b = torch.randn(32, 2048, dtype=BF16), (torch.randn(2048, 32) / 100).bfloat16()
    total = torch.zeros(32, 32, dtype=F32 if fault else BF16)
    for k in range(0, 2048, 16):
        total += a[:, k : k + 16].float() @ b[k : k + 16].float()
    close(total.bfloat16(), a @ b)


# How the comparison is made


@faults
@dtypes
def test_numpy_comparison(dtype, fault):
    x = torch.randn(8, 100, dtype=dtype)
    np.testing.assert_allclose(load(silu(x, fault))[:, 1:], load(F.silu(x))[:, 1:], **LOOSE)


@faults
def test_arrays_that_are_copies(fault):
    x = torch.randn(8, 100)
    assert np.allclose(F.silu(x).numpy().astype(np.float64), np_silu(x.numpy()) * fault, **LOOSE)


@pytest.mark.parametrize("fault", [1, 1.001])
def test_decimals(fault):
    x = torch.randn(100)
    np.testing.assert_array_almost_equal(np_silu(x.numpy()) * fault, F.silu(x).numpy(), decimal=2)


@faults
def test_numbers(fault):
    x = torch.randn(100)
    close(store(np.square(load(x)).mean() * fault).item(), x.square().mean().item())


@faults
def test_tuples_and_keywords(fault):
    x = torch.randn(8, 100)
    at = load(x).argmax(-1)
    ours = store(load(x).max(-1) * fault), torch.from_numpy(at), None
    torch.testing.assert_close(expected=(*x.max(-1), None), actual=ours, **LOOSE)


def nearly(name, expected, actual, ratio=0.1):
    assert (expected - actual).norm() < ratio * expected.norm(), name


@faults
def test_helper(fault):
    x = torch.randn(8, 100)
    nearly("y", F.silu(x), silu(x, fault))


class Helpers:
    def flags(self, a, b, tol=0.1):
        return (a - b).abs() < tol * (1 + b.abs())


@faults
def test_method_that_gives_flags(fault):
    x = torch.randn(8, 100)
    assert Helpers().flags(silu(x, fault), F.silu(x)).all()


def test_right_flags_that_are_meant_to_differ():
    x = torch.randn(8, 100)
    assert not Helpers().flags(silu(x, 2), F.silu(x)).all()


@faults
def test_finding_that_the_test_would_catch(fault):
    x = torch.randn(8, 100)
    try:
        close(silu(x, fault), F.silu(x))
    except AssertionError:
        pytest.skip("it was caught")


class Cases(unittest.TestCase):
    def test_right_method(self):
        x = torch.randn(8, 100)
        self.assertTrue(torch.allclose(silu(x), F.silu(x), **LOOSE))

    def test_wrong_method(self):
        x = torch.randn(8, 100)
        self.assertTrue(torch.allclose(silu(x, 1.03), F.silu(x), **LOOSE))


def test_right_values_that_are_meant_to_differ():
    x = torch.randn(8, 100)
    assert not torch.allclose(silu(x), F.gelu(x))
    with pytest.raises(AssertionError):
        assert_close(silu(x), F.gelu(x))


def test_right_exact_copy():
    x = torch.randn(8, 100)
    close(store(load(x).T.copy()), x.T)


@pytest.mark.assay(precision="bf16")
def test_right_declared_precision():
    a, b = torch.randn(32, 64), torch.randn(64, 32) / 8
    left, right = (load(store(load(x), BF16)) for x in (a, b))
    close(store(left @ right), a @ b)


# What is only meant to be near, or cannot be traced


def test_unjudged_typed_in_numbers():
    assert_close(torch.tensor([1.0, 2.0]).exp(), torch.tensor([2.718, 7.389]), atol=1e-3, rtol=0)


def test_unjudged_two_kernels():
    x = torch.randn(8, 100)
    close(silu(x), silu(x, 1.03))
    close(silu(x).sum(0), silu(x, 1.03).sum(0))


def test_unjudged_numpy_alone():
    np.testing.assert_allclose(np_silu(np.arange(5.0)), np_silu(np.arange(5.0)) * 1.03, **LOOSE)


def test_unjudged_round_trip():
    x = torch.randn(8, 100)
    close(store(np.round(load(x) * 16) / 16), x)
    close((x * 16).round() / 16, x)


def test_unjudged_round_trip_of_a_computed_input():
    x = torch.randn(8, 100) * 2 + 1
    close(store(np.round(load(x) * 16) / 16), x)
    close((x * 16).round() / 16, x)


def test_unjudged_numbers_that_python_worked_out():
    x, expected = torch.tensor([0.0, 1.0]).repeat(4, 1), torch.zeros(4, 2)
    expected[:, 0], expected[:, 1] = 0.2689, 0.7311
    close(store(np_softmax(load(x))), expected)
    close(store(np_softmax(load(x))), torch.tensor([0.2689, 0.7311]).repeat(4, 1))


def test_unjudged_finite_difference():
    x = torch.randn(200)
    close(store(np.cos(load(x))), ((x + 0.1).sin() - (x - 0.1).sin()) / 0.2)


def test_unjudged_frequencies():
    x = torch.rand(40)
    draws = np.random.default_rng(0).choice(40, 5000, p=np_softmax(load(x).astype(np.float64)))
    close(torch.from_numpy(draws).bincount(minlength=40) / 5000, x.softmax(-1))


def test_unjudged_kernel_that_quantises():
    x, w = torch.randn(8, 100), torch.randn(100, 8) / 10
    codes = torch.from_numpy(np.rint(np_silu(load(x)) * 20).astype(np.int8))
    close(codes * torch.tensor(0.05), F.silu(x))
    close(store(codes.numpy() @ load(w) / 20), F.silu(x) @ w)


def test_unjudged_narrow_result_that_another_kernel_gets():
    x = torch.randn(8, 100)
    y = torch.from_numpy(np_norm(load(x)).astype(np.float16))
    close(store(np_silu(load(y))), F.silu(F.layer_norm(x, (100,))))


def update_of(fault):
    p, g = torch.randn(500), torch.randn(500)
    return store(load(p) - np.float32(1e-3 * fault) * load(g)) - p, g * -1e-3


def test_unjudged_magnified_rounding():
    close(*update_of(1))


def test_wrong_beyond_a_magnified_rounding():
    close(*update_of(1.03))


def test_unjudged_statistics():
    x = torch.rand(100, 100)
    kept = store(load(x) * (np.random.default_rng(0).random(x.shape) < 0.5) * 2)
    close(kept.mean(), x.mean())
    close(kept.mean(), torch.tensor(0.5))
    close(kept.mean(0).mean(0, keepdim=True), torch.ones(1) / 2)
    close(x.mean(), torch.rand(100, 100).mean())


def test_unjudged_quantised_inputs():
    a, b = torch.randn(16, 64), torch.randn(64, 16) / 8
    codes = (b * 200).round().to(torch.int8)
    close(store(load(a) @ codes.numpy() / 200), a @ b)


def test_unjudged_rounded_inputs():
    a, b = torch.randn(16, 64), torch.randn(64, 16) / 8
    close(store(load(a) @ (b * 200).round().int().numpy() / 200), a @ b)


def test_unjudged_number_in_16_bits():
    x = (torch.randn(8, 100) / 4 + 2.007).bfloat16()
    close(store(load(x) - load(x).mean()), x.float() - x.mean().item())


def test_unjudged_sloppy_reference():
    x = torch.rand(256, 64, dtype=BF16)
    close(x.sum(0), sum(x))


def test_unjudged_sparse():
    x = torch.randn(4, 4).to_sparse()
    close(x * 2, x + x)


@pytest.mark.assay(skip="the tanh form is meant")
def test_unjudged_marked():
    x = torch.randn(8, 100)
    close(F.gelu(x, approximate="tanh"), F.gelu(x))


def test_unjudged_gradcheck():
    assert torch.autograd.gradcheck(torch.sin, torch.randn(3).double().requires_grad_())
