"""What exceptions, ties, overflows, chance and compilers do to a kernel's verdict."""

import random
import re

import pytest
from kernel_cases import custom, failed, inconclusive, passed, torch, triple

import assay

F = torch.nn.functional
PASS = ": pass, after"


def raising(kind, when):
    def kernel(x, *_):
        if when(x):
            raise kind("not this one")
        return 3 * x

    return kernel


def is_wide(x):
    return x.shape[1] > 64


def has_gaps(x):
    return not x.is_contiguous()


def in_dtype(dtype):
    return lambda rows, width: (torch.randn(rows, width).to(dtype),)


@pytest.mark.parametrize("kind", [AssertionError, ValueError, NotImplementedError, MemoryError])
def test_an_exception_on_a_declared_size_is_a_finding(kind):
    assert "width = 65" in failed(raising(kind, is_wide), triple)


@pytest.mark.parametrize("kind", [RuntimeError, NotImplementedError])
@pytest.mark.parametrize("when", [is_wide, has_gaps])
def test_an_exception_on_any_cotangent_is_a_finding(kind, when):
    assert "the backward pass raised" in failed(custom(triple, raising(kind, when)), triple)


def test_a_derivative_that_the_library_lacks_is_no_finding():
    def reference(x):
        return torch.special.zeta(x.abs().detach() + 2, 1) + x

    text = inconclusive(lambda x: torch.special.zeta(x.abs() + 2, 1) + x, reference)
    assert "check the mode value alone" in text


def test_a_layout_may_be_refused_and_uses_up_no_trial():
    text = passed(raising(ValueError, has_gaps), triple, cases=40)
    assert "refuses x where it is" in text and ": 40 judged" in text


def test_a_programming_error_is_no_refusal():
    assert "raised IndexError" in failed(raising(IndexError, has_gaps), triple)


def test_unsupported_is_a_refusal_until_too_little_is_left():
    assert "width = 90" in passed(raising(assay.Unsupported, lambda x: x.shape[1] > 90), triple)
    mostly = raising(assay.Unsupported, lambda x: x.shape[1] > 2)
    assert "declare only the sizes" in inconclusive(mostly, triple)


def test_a_maker_that_mostly_fails_gives_no_pass():
    def maker(rows=2, width=2):
        return (torch.randn(4).reshape(rows, width),)

    assert "the maker" in inconclusive(triple, triple, maker)


def peaks(x):
    return x == x.amax(1, keepdim=True)


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        (lambda x: x.max(1).values, lambda x: x.amax(1)),
        (lambda x: x.amax(1), lambda x: x.max(1).values),
        (lambda x: x.flip(1).sort().values, lambda x: x.sort().values),
        (lambda x: x.shape[1] - 1 - x.flip(1).argmax(1), lambda x: x.argmax(1)),
        (
            lambda x: F.max_pool1d(F.pad(x, (0, 2), value=-1e9), 3, 2),
            lambda x: F.pad(x, (0, 2), value=-1e9).unfold(1, 3, 2).amax(2),
        ),
        (custom(torch.relu, lambda g, x: g * (x >= 0)), torch.relu),
    ],
)
def test_a_tie_may_be_broken_in_any_way(kernel, reference):
    assert PASS in passed(kernel, reference, cases=80)


@pytest.mark.parametrize(
    "shares",
    [
        peaks,
        lambda x: peaks(x) & (peaks(x).sum(1, keepdim=True) == 1),
        lambda x: torch.where(peaks(x).sum(1, keepdim=True) > 1, peaks(-x).cumsum(1) < 1, peaks(x)),
    ],
    ids=["each gets all", "none gets any", "others get it"],
)
def test_the_tied_elements_share_the_whole_gradient(shares):
    kernel = custom(lambda x: x.amax(1), lambda g, x: shares(x) * g[:, None])
    assert "the gradient of x" in failed(kernel, lambda x: x.amax(1))


def test_a_kink_admits_only_the_slopes_around_it():
    kernel = custom(torch.relu, lambda g, x: g * torch.where(x == 0, 5.0, (x > 0).float()))
    assert "the gradient of x" in failed(kernel, torch.relu)


@pytest.mark.parametrize("instead", [0, 1, -torch.inf])
def test_an_overflow_admits_no_other_number(instead):
    def kernel(x):
        return x.exp().nan_to_num(posinf=instead)

    assert "output[" in failed(kernel, torch.exp, in_dtype(torch.float16), modes="value")


def test_where_the_reference_overflows_the_truth_is_right_and_zero_is_not():
    def naive(x):
        return x.exp().sum(1).log()

    assert PASS in passed(lambda x: x.logsumexp(1), naive, cases=80)
    text = failed(lambda x: x.logsumexp(1) * (x.amax(1) < 90), naive, modes="value")
    assert "output[" in text


def test_a_huge_element_does_not_excuse_the_small_ones():
    def kernel(x):
        y = x.square().sum(1)
        return y * (y >= 1e-6 * y.max())

    assert "output[" in failed(kernel, lambda x: x.square().sum(1))


def stepwise_softmax(x):
    raised = torch.exp(x - x.max(1, keepdim=True).values)
    return raised / raised.sum(1, keepdim=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_gradient_that_cancels_is_allowed_the_rounding_of_its_terms(seed):
    assert PASS in passed(lambda x: x.softmax(1), stepwise_softmax, cases=64, seed=seed)
    assert PASS in passed(stepwise_softmax, lambda x: x.softmax(1), cases=64, seed=seed)


def test_a_rare_misfit_is_a_flaky_finding():
    coin = random.Random(3)
    assert "flaky" in failed(lambda x: 3 * x * (1.001 if coin.random() < 0.03 else 1), triple)


def test_noise_is_the_kernels_fault_only_if_the_reference_is_steady():
    assert "output[" in failed(lambda x: 3 * x * (1 + 1e-5 * torch.randn_like(x)), triple)
    assert "the reference is random" in inconclusive(F.dropout, F.dropout)


def test_a_compiled_kernel_stays_compiled_on_many_shapes():
    def kernel(x):
        return 3 * x if torch.compiler.is_compiling() else 0 * x

    compiled = torch.compile(kernel, backend="eager", dynamic=False)
    assert "to spare the compiler" in passed(compiled, triple, modes="value")


def test_a_compilers_error_is_found_after_other_checks_have_used_it():
    def spoils_f16(graph, _):
        return lambda *xs: [y + (y.dtype == torch.float16) for y in graph(*xs)]

    compiled = torch.compile(torch.nn.Tanh(), backend=spoils_f16, dynamic=False)
    assert PASS in passed(compiled, torch.tanh, modes="value", cases=16)
    assert "output[" in failed(compiled, torch.tanh, in_dtype(torch.float16), modes="value")


def test_deterministic_mode_is_not_forced():
    assert PASS in passed(lambda x: 3 * x + torch.are_deterministic_algorithms_enabled(), triple)


def test_an_error_of_tf32s_size_gets_advice_that_works():
    def kernel(*factors):
        bits = [(each.contiguous().view(torch.int32) + 4096) & -8192 for each in factors]
        return torch.mm(*(each.view(torch.float32) for each in bits))

    def maker(rows, width):
        return torch.randn(rows, width), torch.randn(width, 8)

    assert 'precision="tf32"' in failed(kernel, torch.mm, maker, modes="value")
    assert PASS in passed(kernel, torch.mm, maker, modes="value", precision="tf32")
    assert "tf32" not in failed(lambda a, b: 1.05 * a @ b, torch.mm, maker, modes="value")


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_error_that_would_have_shown_does_show(dtype, sign):
    def layers(x):
        return F.gelu(x @ x.T).softmax(1) @ x

    text = passed(layers, layers, in_dtype(dtype), modes="value")
    factor = 1 + sign * float(re.search(r"too small by (\S+)%", text)[1]) / 100

    def planted(x):
        return (layers(x).double() * factor).to(dtype)

    assert "output" in failed(planted, layers, in_dtype(dtype), modes="value", cases=40)


def test_the_second_order_is_checked_on_request():
    def cube(x):
        return x**3

    assert PASS in passed(custom(cube, lambda g, x: 3 * g * x * x), cube, modes="vjp.vjp")
    halfway = custom(cube, lambda g, x: 3 * g * x * x.detach())
    assert PASS in passed(halfway, cube)
    assert "the second derivative" in failed(halfway, cube, modes="vjp.vjp")
