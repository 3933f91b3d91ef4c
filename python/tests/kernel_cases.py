"""What the tests of verdicts share."""

import pytest

import assay

torch = pytest.importorskip("torch")
torch.set_num_threads(1)

SIZES = {"rows": range(1, 9), "width": range(1, 97)}


def grid(rows, width):
    return (torch.randn(rows, width),)


def two_grids(rows, width):
    return torch.randn(rows, width), torch.randn(rows, width)


def passed(kernel, reference, inputs=grid, sizes=SIZES, cases=40, **options):
    """The report's text."""
    report = assay.check(
        kernel, reference=reference, inputs=inputs, sizes=sizes, cases=cases, **options
    )
    return report.text


def failed(kernel, reference, inputs=grid, sizes=SIZES, cases=200, **options):
    with pytest.raises(AssertionError) as caught:
        passed(kernel, reference, inputs, sizes, cases, **options)
    return str(caught.value)


def inconclusive(kernel, reference, inputs=grid, sizes=SIZES, **options):
    with pytest.raises(assay.Inconclusive) as caught:
        passed(kernel, reference, inputs, sizes, **options)
    return str(caught.value)


def triple(x):
    return 3 * x


def custom(forward, backward):
    """`backward` takes the cotangent and the input."""

    class Custom(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return forward(x)

        @staticmethod
        def backward(ctx, g):
            return backward(g, *ctx.saved_tensors)

    return Custom.apply
