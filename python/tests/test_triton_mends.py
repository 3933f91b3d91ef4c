"""Each mend of Triton's interpreter gives the compiler's answer, and is still needed."""

import math
import warnings

import numpy as np
import pytest

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")

import triton.language as tl  # noqa: E402
from triton.language import exp2  # noqa: E402
from triton.language.extra import libdevice  # noqa: E402
from triton.runtime import autotuner, interpreter  # noqa: E402

from assay.triton.mends import floats, mended  # noqa: E402
from assay.triton.mends import libdevice as table  # noqa: E402
from assay.triton.mends.patches import Lacking  # noqa: E402

NAN = math.nan
X = torch.tensor([1.0, -2.5, 3.00999, 0.33])
BF16 = X.bfloat16()


@triton.jit
def lanes(X, Y, a, function: tl.constexpr):
    at = tl.arange(0, 4)
    tl.store(Y + at, function(tl.load(X + at), a))


def through(function, x=X, a=0, dtype=torch.float32):
    y = torch.zeros(4, dtype=dtype)
    lanes[(1,)](x, y, a, function)
    return y


@triton.jit
def same(x, a):
    return x


@triton.jit
def polynomial(x, a):
    return x * x - 0.5


@triton.jit
def is_negative(x, a):
    return x < tl.abs(x)


@triton.jit
def total(x, a):
    return tl.sum(x)


@triton.jit
def gram(x, a):
    square = tl.reshape(x, (2, 2))
    return tl.reshape(tl.dot(square, square.T), (4,))


@triton.jit
def between(x, a):
    return x > 0 and x < 2


@triton.jit
def outside(x, a):
    return not x > 0 or x > 2


@triton.jit
def at_least(x, a):
    return max(x, 0.5)


@triton.jit
def rectified(x, a):
    return tl.maximum(x, 0.0)


@triton.jit
def clamped(x, a):
    return tl.clamp(x, 0.0, 1.0)


@triton.jit
def doubled_argument(x, a):
    return a + a


@triton.jit
def widened_argument(x, a):
    return a.to(tl.float32)


@triton.jit
def unpacked(x, a):
    one, two = 1, 2
    return one.to(tl.float32) + two


@triton.jit
def spread_comparison(x, a):
    return (tl.sum(x) > 0) & (x > 0)


@triton.jit
def last_offset(x, a):
    offset = tl.zeros((), tl.int64)
    for turn in range(a.to(tl.int64)):
        offset = turn * tl.full((), 1 << 30, tl.int32)
    return offset


@triton.jit
def counted(x, a):
    for _ in tl.range(a, num_stages=2):
        x += 1
    return x


@triton.jit
def inverse_root(x, a):
    return libdevice.rsqrt(tl.abs(x))


@triton.jit
def by_name(x, a):
    return exp2(x)


@triton.jit
def either_sign(a, b):
    return tl.where(a > 0 and b > 0, a + b, max(a, b)).to(a.dtype) * libdevice.cos(0.0)


@triton.jit
def reduced(x, a):
    return tl.reduce(tl.abs(x), 0, either_sign)


@triton.jit
def asserting(x, a):
    assert a > 0
    return x


def nested():
    @triton.jit
    def twice(x):
        return 2 * x

    @triton.jit
    def outer(x, a):
        return twice(x)

    return through(outer)


def added_atomically():
    @triton.jit
    def kernel(X, Y):
        tl.atomic_add(Y + tl.arange(0, 4) // 2, tl.load(X + tl.arange(0, 4)))

    kernel[(1,)](BF16, y := torch.zeros(2, dtype=torch.bfloat16))
    return y


def padded_with_nan():
    @triton.jit
    def kernel(X, Y):
        block = tl.make_block_ptr(X, (2,), (1,), (0,), (4,), (0,))
        tl.store(Y + tl.arange(0, 4), tl.load(block, boundary_check=(0,), padding_option="nan"))

    kernel[(1,)](BF16, y := torch.zeros(4))
    return y


def added_by_descriptor():
    @triton.jit
    def kernel(X, Y):
        tl.make_tensor_descriptor(Y, [3], [1], [4]).atomic_add([0], tl.load(X + tl.arange(0, 4)))

    kernel[(2,)](X, y := torch.zeros(4))
    return y


def annotated():
    @triton.jit
    def kernel(Y, n: tl.int64):
        tl.store(Y, n * n)

    kernel[(1,)](y := torch.zeros(1, dtype=torch.int64), 1 << 20)
    return y


def grid_of_plain_numbers():
    @triton.jit
    def kernel(Y, n):
        tl.store(Y + tl.program_id(0), 1)

    kernel[lambda given: [math.ceil(given["n"] / 2)]](y := torch.zeros(3), 3)
    return y


def tuned():
    @triton.autotune([triton.Config({"N": 3}), triton.Config({"N": 4})], key=[])
    @triton.jit
    def kernel(Y, N: tl.constexpr):
        tl.static_assert(N % 2 == 0)
        tl.store(Y, N)

    kernel[(1,)](y := torch.zeros(1))
    return y


def barrier():
    """Twice, each program waits for all. The bound on its turns lets the plain interpreter end."""

    @triton.jit
    def kernel(COUNT, Y):
        for stage in tl.static_range(2):
            seen, turns = tl.atomic_add(COUNT + stage, 1) + 1, 0
            while (seen < 3) & (turns < 50):
                seen = tl.atomic_add(COUNT + stage, 0)
                turns += 1
        tl.store(Y + tl.program_id(0), seen)

    kernel[(3,)](torch.zeros(2, dtype=torch.int32), y := torch.zeros(3))
    return y


def with_later_numpy():
    """From NumPy 2.4 on, this warning is an error."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Conversion of an array")
        return through(counted, a=2)


SQUARE = BF16.float().view(2, 2)
BYTES = torch.tensor([0.0, 1.0625, 1.97, 1e4])
NEEDS = {
    "a cast to bf16 rounds": (lambda: through(same, dtype=torch.bfloat16), BF16),
    "a cast of an integer to bf16": (lambda: through(same, X.int(), 0, torch.bfloat16), X.int()),
    "a cast to fp8": (lambda: through(same, BYTES, 0, torch.float8_e4m3fn), [0, 1, 2, 448]),
    "arithmetic in bf16": (lambda: through(polynomial, BF16), BF16 * BF16 - 0.5),
    "a comparison in bf16": (lambda: through(is_negative, BF16), X < 0),
    "a sum in bf16": (lambda: through(total, BF16), [BF16.view(2, 2).sum(1).sum().item()] * 4),
    "a product in bf16": (lambda: through(gram, BF16), (SQUARE @ SQUARE.T).ravel()),
    "an atomic in bf16": (added_atomically, BF16.view(2, 2).sum(1)),
    "NaN as padding in bf16": (padded_with_nan, [1, -2.5, NAN, NAN]),
    "and": (lambda: through(between), [1, 0, 0, 1]),
    "not and or": (lambda: through(outside), [0, 1, 1, 0]),
    "Python's max": (lambda: through(at_least), X.clamp(min=0.5)),
    "maximum drops NaN": (lambda: through(rectified, X * NAN), [0] * 4),
    "clamp drops NaN": (lambda: through(clamped, X * NAN), [0] * 4),
    "an argument from 2^31 up": (lambda: through(doubled_argument, a=1 << 31), [2.0**32] * 4),
    "a float argument": (lambda: through(widened_argument, a=0.25), [0.25] * 4),
    "a boolean argument": (lambda: through(widened_argument, a=True), [1] * 4),
    "an annotated argument": (annotated, [1 << 40]),
    "unpacked constants": (lambda: through(unpacked), [3] * 4),
    "a comparison of scalars": (lambda: through(spread_comparison), X > 0),
    "a loop's counter": (lambda: through(last_offset, a=4), [3 << 30] * 4),
    "a loop's bound": (with_later_numpy, X + 2),
    "libdevice": (lambda: through(inverse_root), X.abs().rsqrt()),
    "a function imported by name": (lambda: through(by_name), X.exp2()),
    "a reduction's function": (lambda: through(reduced), [X.abs().sum().item()] * 4),
    "an assert": (lambda: through(asserting), X),
    "a closure": (nested, 2 * X),
    "a descriptor's atomic": (added_by_descriptor, 2 * X * torch.tensor([1, 1, 1, 0])),
    "the grid's arguments": (grid_of_plain_numbers, [1, 1, 0]),
    "autotune": (tuned, [4]),
    "a wait for a later program": (barrier, [3] * 3),
}


def agrees(found, expected):
    return np.allclose(found.double(), torch.as_tensor(expected).double(), 3e-7, 0, equal_nan=True)


@pytest.mark.parametrize("name", NEEDS)
def test_a_mend_gives_the_compilers_answer(name):
    run, expected = NEEDS[name]
    with mended():
        found = run()
    assert agrees(found, expected), found


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NEEDS)
def test_a_mend_is_still_needed(name):
    run, expected = NEEDS[name]
    try:
        found = run()
    except (triton.TritonError, RuntimeError, ValueError, TypeError):
        found = None
    assert found is None or not agrees(found, expected)


def test_the_mends_are_undone_after_an_error_too():
    owners = [interpreter, interpreter.interpreter_builder, autotuner.Autotuner, tl, tl.core]
    owners += [tl.tensor, *(x for x in vars(interpreter).values() if isinstance(x, type))]

    def state():
        found = [(name, x) for owner in owners for name, x in vars(owner).items()]
        return [(name, id(x)) for name, x in found if not name.startswith("grid_")]

    with mended():
        through(total)
    before = state()
    with pytest.raises(TypeError, match="does not compile for bf16"), mended():
        through(inverse_root, BF16)
    assert state() == before


@triton.jit
def unrolled(kernel, function):
    for turn in tl.static_range(1, 3):
        kernel += tl.sum(tl.arange(0, 2 * turn))
    return kernel


@triton.jit
def library(x, a):
    noise = tl.rand(1, tl.arange(0, 4))
    return unrolled(kernel=tl.flip(tl.sort(x), 0) + x.argmax(0) + noise, function=0).softmax(0)


def test_the_language_works_as_before():
    with mended():
        found = through(library)
    assert agrees(found, through(library))


def test_what_the_interpreter_lacks_is_named():
    @triton.jit
    def bessel(x, a):
        return libdevice.j0(x)

    with pytest.raises(Lacking, match="libdevice.j0"), mended():
        through(bessel)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("bf16", torch.bfloat16),
        ("fp8e4nv", torch.float8_e4m3fn),
        ("fp8e5", torch.float8_e5m2),
        ("fp8e4b8", torch.float8_e4m3fnuz),
        ("fp8e5b16", torch.float8_e5m2fnuz),
    ],
)
def test_every_code_and_every_tie_is_as_in_pytorch(name, dtype):
    codes = np.arange(1 << 8 * dtype.itemsize).astype(f"u{dtype.itemsize}")
    values = torch.from_numpy(codes).view(dtype).float().numpy()
    np.testing.assert_array_equal(floats.decoded(codes, name), values)
    steps = np.unique(values[np.isfinite(values)])
    ties = steps[1:] / 2 + steps[:-1] / 2
    near = np.concatenate(
        [steps, ties, np.nextafter(ties, steps[0]), np.nextafter(ties, steps[-1])]
    )
    expected = torch.from_numpy(near).to(dtype).float().numpy()
    np.testing.assert_array_equal(floats.decoded(floats.encoded(near, name), name), expected)
    assert (abs(floats.decoded(floats.encoded(near, name, True), name)) <= abs(near)).all()


def test_libdevice_agrees_with_pytorch():
    x = torch.tensor([-2.5, -1, -0.3, -1e-7, 0, 0.5, 0.99, 1, 1.5, 7], dtype=torch.float64)
    peers = {name: getattr(torch, name) for name in "erf erfc erfinv lgamma rsqrt atanh".split()}
    peers |= {
        "normcdf": torch.special.ndtr,
        "normcdfinv": torch.special.ndtri,
        "erfcinv": lambda x: torch.erfinv(1 - x),
        "sinpi": lambda x: (math.pi * x).sin(),
        "cospi": lambda x: (math.pi * x).cos(),
        "round": lambda x: x.sign() * (x.abs() + 0.5).floor(),
    }
    for name, peer in peers.items():
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(
                table.FUNCTIONS[name](x.numpy()), peer(x), 1e-9, 1e-14, err_msg=name
            )
