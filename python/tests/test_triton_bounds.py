"""assay.watch on accesses out of bounds, offsets that wrap and undefined values."""

import contextlib
import itertools

import numpy as np
import pytest

import assay

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")

import triton.language as tl  # noqa: E402
from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402

from assay.checking.reserving import reserved  # noqa: E402
from assay.triton.regions import Region  # noqa: E402


def report(kernel, *arguments, grid=(1,)):
    try:
        with assay.watch() as seen:
            kernel[grid](*arguments)
    except AssertionError as error:
        return str(error)
    assert seen.launches == 1
    return ""


@triton.jit
def first(X, count):
    at = tl.arange(0, 8)
    return tl.load(X + at, mask=at < count, other=0)


@triton.jit
def touch(X, OTHER, count, HOW: tl.constexpr):
    """Each touches the first `count` elements of X."""
    at = tl.arange(0, 8)
    if HOW == "load":
        first(X, count)
    elif HOW == "store":
        tl.store(X + at, 1, mask=at < count)
    elif HOW == "atomic":
        tl.atomic_max(X + at, 1, mask=at < count)
    elif HOW == "swap":
        tl.atomic_cas(X + count - 1, 0, 1)
    elif HOW == "block":
        block = tl.make_block_ptr(X, (count,), (1,), (0,), (4,), (0,))
        tl.store(tl.advance(block, (4,)), tl.full((4,), 1, tl.int32), boundary_check=(0,))
    elif HOW == "descriptor":
        tl.make_tensor_descriptor(X, [count], [1], [4]).load([4])
    elif HOW == "bytes":
        tl.load(X.to(tl.pointer_type(tl.int8)) + 4 * count - 4)
    elif HOW == "wider":
        tl.load((X + count - 2).to(tl.pointer_type(tl.int64)))
    elif HOW == "chosen":
        tl.load(tl.where(at % 2 == 0, X + count - 1, OTHER))
    elif HOW == "turned":
        tl.load(tl.reshape(X + tl.minimum(at, count - 1), (2, 4)).T)


@pytest.mark.parametrize(
    "how", "load store atomic swap block descriptor bytes wider chosen turned".split()
)
def test_one_element_too_many_is_reported_before_it_is_touched(how):
    memory, other = torch.zeros(16, dtype=torch.int32), torch.zeros(1, dtype=torch.int32)
    assert report(touch, memory[:6], other, 6, how) == ""
    assert report(touch, memory[:6], other, 7, how).startswith("out of bounds")
    assert not memory[6:].any()


def test_a_report_names_the_lines_the_argument_the_program_and_the_lanes():
    lines = report(touch, torch.zeros(5), None, 7, "load").splitlines()
    assert lines[0] == "out of bounds: it reads X + 5, past the end of a tensor of shape [5]"
    assert __file__ in lines[1] and lines[1].endswith("tl.load(X + at, mask=at < count, other=0)")
    assert lines[2].startswith("  called from") and lines[2].endswith("first(X, count)")
    assert lines[3] == "  in program 0 of touch, 2 of the lanes of a block [8]: [5], [6]"


def test_a_neighbour_that_is_an_argument_too_is_still_out_of_bounds():
    memory = torch.zeros(16)
    assert "X + 6, past the end" in report(touch, memory[:6], memory[6:], 7, "load")


def test_a_gap_and_a_stride_of_zero():
    assert "X + 1, in a gap" in report(touch, torch.zeros(16)[::2], None, 2, "load")
    assert "X + 1, past the end" in report(touch, torch.zeros(1).expand(8), None, 2, "load")


def test_a_region_holds_just_the_elements_of_any_view():
    memory = torch.zeros(128, dtype=torch.int16)
    addresses = memory.data_ptr() + 2 * np.arange(128)
    for strides in itertools.product([0, 1, 2, 3, 7, 12], repeat=3):
        view = memory.as_strided((2, 3, 4), strides, 5)
        inside = np.isin(np.arange(128), torch.arange(128).as_strided((2, 3, 4), strides, 5))
        assert (Region("x", view).holds(addresses, 2) == inside).all(), strides


def test_tuples_descriptors_and_tables_of_addresses():
    @triton.jit
    def kernel(pair, descriptor, TABLE, counts):
        first(pair[1], counts[0])
        descriptor.load([0])
        first(tl.load(TABLE).to(tl.pointer_type(tl.float32)), counts[1])

    x, far = torch.zeros(4), torch.zeros(5)
    table = torch.tensor([far.data_ptr()])
    whole, too_long = (TensorDescriptor(x, [size], [1], [8]) for size in (4, 5))
    assert report(kernel, (far, x), whole, table, (4, 5)) == ""
    assert "pair[1] + 4" in report(kernel, (far, x), whole, table, (5, 5))
    assert "descriptor + 4" in report(kernel, (far, x), too_long, table, (4, 5))
    assert "in no tensor" in report(kernel, (far, x), whole, table, (4, 6))


def test_code_that_catches_the_exception_does_not_hide_it():
    with (
        pytest.raises(AssertionError, match="out of bounds"),
        assay.watch(),
        contextlib.suppress(AssertionError),
    ):
        touch[(1,)](torch.zeros(1), None, 2, "load")


def test_a_watch_inside_another_and_one_that_sees_nothing():
    with assay.watch() as outer:
        assert report(touch, torch.zeros(1), None, 2, "load")
        touch[(1,)](torch.zeros(2), None, 2, "load")
    assert outer.launches == 1
    with pytest.warns(UserWarning, match="no Triton kernel was launched"), assay.watch():
        pass


@triton.jit
def far_row(X, Y, row, stride, HOW: tl.constexpr):
    if HOW == "product":
        at = X + row * stride
    elif HOW == "shift":
        at = X + (row << 30)
    elif HOW == "narrowed":
        at = X + (row.to(tl.int64) * stride).to(tl.int32)
    elif HOW == "sum":
        offset = 0
        for _ in range(row):
            offset += stride
        at = X + offset
    elif HOW == "counter":
        for turn in range(row + 1):
            at = X + turn * stride
    elif HOW == "block":
        at = tl.make_block_ptr(X + row * stride, (1,), (1,), (0,), (1,), (0,))
    elif HOW == "quotient":
        at = X + (row * stride // stride).to(tl.int64) * stride
    elif HOW == "remainder":
        at = X + (row * stride % (stride + 1)).to(tl.int64)
    elif HOW == "block's stride":
        at = tl.make_block_ptr(X, (2,), (row * stride,), (1,), (1,), (0,))
    elif HOW == "block's offset":
        at = tl.make_block_ptr(X, (2,), (1,), (0,), (1,), (0,)).advance((row * stride,))
    elif HOW == "widened":
        at = X + row.to(tl.int64) * stride
    elif HOW == "unwrapped":
        at = X + (row * stride - (row - 1) * stride)
    elif HOW == "hashed":
        at = X + (row * 1664525 * 1664525 & 1) * stride
    tl.store(Y + tl.arange(0, 1), tl.load(at))


@pytest.fixture
def far():
    return torch.from_numpy(reserved(5 << 30, np.dtype("u1")))[:: 1 << 30]


@pytest.mark.parametrize(
    "how",
    "product shift narrowed sum counter quotient block".split()
    + ["block's stride", "block's offset"],
)
def test_an_offset_that_wraps_is_reported_even_if_it_lands_on_an_element(far, how):
    assert report(far_row, far, torch.zeros(1), 1, 1 << 30, how) == ""
    found = report(far_row, far, torch.zeros(1), 4, 1 << 30, how)
    assert found.startswith("overflow") and "X + 0 for X + 4294967296" in found


def test_an_offset_that_wraps_before_a_remainder_is_named_as_the_cause(far):
    assert report(far_row, far, torch.zeros(1), 1, 1 << 30, "remainder") == ""
    found = report(far_row, far, torch.zeros(1), 2, 1 << 30, "remainder")
    assert found.startswith("overflow") and "before the start" in found


@pytest.mark.parametrize("how", ["widened", "unwrapped", "hashed"])
def test_a_wrap_that_does_no_harm_is_none(far, how):
    assert report(far_row, far, torch.zeros(1), 4, 1 << 30, how) == ""


@triton.jit
def use(X, Y, HOW: tl.constexpr):
    """Of a square of 4, the last row is masked."""
    row, column = tl.arange(0, 4)[:, None], tl.arange(0, 4)[None, :]
    at, live = row * 4 + column, row < 3
    x = tl.load(X + at, mask=live)
    if HOW == "row sums":
        y = tl.sum(x, 1, keep_dims=True)
    elif HOW == "column sums":
        y = tl.sum(x, 0, keep_dims=True)
    elif HOW == "dropped":
        y = tl.sum(tl.where(live, x, 0.0))
    elif HOW == "times zero":
        y = tl.sum(x * live)
    elif HOW == "integer times zero":
        y = tl.sum(x.to(tl.int32) * live) + tl.sum((x > 0) & live)
    elif HOW == "left factor":
        y = tl.dot(x, tl.full((4, 4), 1, tl.float32), input_precision="ieee")
    elif HOW == "right factor":
        y = tl.dot(tl.full((4, 4), 1, tl.float32), x, input_precision="ieee")
    elif HOW == "scan down":
        y = tl.cumsum(x, 0)
    elif HOW == "scan up":
        y = tl.cumsum(x, 0, reverse=True)
    elif HOW == "transposed":
        y = x.T
    elif HOW == "gathered":
        y = tl.gather(x, at % 3, 0)
    elif HOW == "flipped":
        y = tl.flip(x, 0)
    elif HOW == "flipped back":
        y = tl.flip(x, 0).flip(-2)
    elif HOW == "argmax":
        y = tl.argmax(x, 0)[None, :]
    elif HOW == "address":
        y = tl.load(X + x.to(tl.int32))
    elif HOW == "branch":
        y = 1.0 if tl.sum(x) > 0 else 2.0
    elif HOW == "mask":
        y = x
        tl.store(Y + at, 1.0, mask=x > 0)
    elif HOW == "atomic":
        y = tl.atomic_add(Y + 12 + column + 0 * row, x) * 0
    elif HOW == "padding":
        block = tl.make_block_ptr(X, (3, 4), (4, 1), (0, 0), (4, 4), (1, 0))
        y = tl.sum(tl.load(block, boundary_check=(0,)))
    tl.store(Y + at, y, mask=live)


@pytest.mark.parametrize(
    "how",
    [
        "row sums",
        "dropped",
        "integer times zero",
        "left factor",
        "scan down",
        "gathered",
        "flipped back",
    ],
)
def test_a_masked_lane_that_reaches_nothing(how):
    assert report(use, torch.ones(12), torch.zeros(16), how) == ""


@pytest.mark.parametrize(
    "how",
    ["column sums", "times zero", "right factor", "scan up"]
    + "transposed flipped argmax address branch mask atomic padding".split(),
)
def test_a_masked_lane_that_reaches_something(how):
    found = report(use, torch.ones(12), torch.zeros(16), how)
    assert found.startswith("undefined: a masked lane of X with no `other` reaches")


@triton.jit
def look_up(CODES, TABLE, Y, HOW: tl.constexpr):
    """Of a square of 4 codes, the last row is masked. The table has 16 entries."""
    row, column = tl.arange(0, 4)[:, None], tl.arange(0, 4)[None, :]
    at, live = row * 4 + column, row < 3
    code = tl.load(CODES + at, mask=live)
    zeros_last = tl.where(column < 3, 1.0, tl.zeros((4, 4), tl.float32))
    if HOW == "low bits":
        y = tl.load(TABLE + (code & 15))
    elif HOW == "too many bits":
        y = tl.load(TABLE + (code & 31))
    elif HOW == "clamped":
        y = tl.load(TABLE + min(max(code.T, 0), 15)).T
    elif HOW == "clamped from above":
        y = tl.load(TABLE + min(code, 15))
    elif HOW == "guarded":
        y = tl.load(TABLE + code, mask=(code >= 0) & (code < 16), other=0.0)
    elif HOW == "guarded from below":
        y = tl.load(TABLE + code, mask=code > 0, other=0.0)
    elif HOW == "entries times zero":
        y = tl.sum(tl.load(TABLE + (code & 15)) * live)
    elif HOW == "entries summed":
        y = tl.sum(tl.load(TABLE + (code & 15)))
    elif HOW == "scaled, against zeros":
        y = tl.dot(zeros_last, code * 0.5, input_precision="ieee")
    elif HOW == "scaled, against ones":
        y = tl.dot(zeros_last + 1, code * 0.5, input_precision="ieee")
    elif HOW == "may be infinite":
        y = tl.dot(zeros_last, tl.exp(code * 0.5), input_precision="ieee")
    tl.store(Y + at, y, mask=live)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("low bits", "too many bits"),
        ("clamped", "clamped from above"),
        ("guarded", "guarded from below"),
        ("entries times zero", "entries summed"),
        ("scaled, against zeros", "scaled, against ones"),
        ("scaled, against zeros", "may be infinite"),
    ],
)
def test_an_undefined_integer_counts_only_if_some_number_in_it_does_harm(right, wrong):
    tensors = torch.ones(12, dtype=torch.int32), torch.ones(16), torch.zeros(16)
    assert report(look_up, *tensors, right) == ""
    assert report(look_up, *tensors, wrong).startswith("undefined: a masked lane of CODES")


@triton.jit
def copy(X, Y, count):
    at = tl.arange(0, 8)
    tl.store(Y + at, first(X, count), mask=at < count)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32", "int32", "int64"])
def test_memory_that_was_never_written_is_known_in_a_later_launch(dtype):
    def run(written):
        x = torch.ones(8, dtype=getattr(torch, dtype))
        with assay.watch():
            scratch = torch.empty_like(x)
            copy[(1,)](x, scratch, 4)
            scratch[4:written] = 0
            copy[(1,)](scratch.clone(), x, 8)
        return x.tolist()

    assert run(8) == [1] * 4 + [0] * 4
    with pytest.raises(AssertionError, match="memory of X that was never written"):
        run(7)
