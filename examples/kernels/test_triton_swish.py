"""A Triton kernel. Without a GPU, TRITON_INTERPRET=1 runs it on the CPU."""

import pytest

import assay

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BLOCK = 128


@triton.jit
def swish_rows(X, Y, stride, d, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0).to(tl.int64), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(X + row * stride + columns, mask=columns < d).to(tl.float32)
    tl.store(Y + row * d + columns, x / (1 + tl.exp(-x)), mask=columns < d)


def check(row_stride, blocks):
    def swish(x):
        x = x if x.stride(1) == 1 else x.contiguous()
        (n, d), y = x.shape, x.new_empty(x.shape)
        swish_rows[n, blocks(d)](x, y, row_stride(x), d, BLOCK)
        return y

    assay.check(
        swish,
        reference=torch.nn.functional.silu,
        inputs=lambda n, d: torch.randn(n, d, dtype=torch.float16, device=DEVICE),
        sizes={"n": range(1, 5), "d": range(1, 400)},
        modes="value",
    )


def test_the_right_kernel_passes():
    check(lambda x: x.stride(0), lambda d: triton.cdiv(d, BLOCK))


def test_a_row_stride_that_is_taken_for_the_width_fails():
    with pytest.raises(AssertionError, match="n = 2; x is row-padded\n"):
        check(lambda x: min(x.shape[1], x.stride(0)), lambda d: triton.cdiv(d, BLOCK))


def test_a_missing_last_block_fails():
    with pytest.raises(AssertionError, match=r"(?s)never written.*needs +d = 129\n"):
        check(lambda x: x.stride(0), lambda d: max(1, d // BLOCK))
