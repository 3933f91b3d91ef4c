"""Activations, layers and linear algebra, in a library with NumPy's interface."""

from typing import Any

from numpy import broadcast_shapes

from assay.backends.bridge import Bridge, with_an_axis
from assay.library import Array, Unsupported

# JAX and MLX have these under one name.
ACTIVATIONS = "silu mish log_sigmoid leaky_relu elu softplus log_softmax"
Ints = tuple[int, ...]


def plain(b: Bridge, function: str, x: Array, /) -> Array:
    return b.functions[function](x)


def softplus(b: Bridge, x: Array, /) -> Array:
    """PyTorch's is the identity past 20."""
    return b.where(x > 20, x, b.softplus(x))


def log_softmax(b: Bridge, x: Array, dim: int, /) -> Array:
    line = with_an_axis(x)
    return b.log_softmax(line, axis=dim % line.ndim).reshape(x.shape)


def last_axis_norm(b: Bridge, function: str, x: Array, shape: Ints, *others: Any) -> Array:
    if len(shape) != 1:
        raise Unsupported("a norm over several axes")
    return b.functions[function](x, *others)


def layer_norm(
    b: Bridge, x: Array, shape: Ints, /, weight: Array, bias: Array, eps: float
) -> Array:
    return last_axis_norm(b, "layer_norm", x, shape, weight, bias, eps)


def rms_norm(b: Bridge, x: Array, shape: Ints, /, weight: Array, eps: float | None) -> Array:
    return last_axis_norm(b, "rms_norm", x, shape, weight, 2**-23 if eps is None else eps)


def convolution(
    b: Bridge, x: Array, weight: Array, /, stride: Ints, padding: Ints, dilation: Ints, groups: int
) -> Array:
    axes = weight.ndim - 2
    settings = [(each * axes)[:axes] for each in (stride, padding, dilation)]
    y = b.convolution(x if x.ndim == weight.ndim else x[None], weight, *settings, groups)
    return y if x.ndim == weight.ndim else b.functions["squeeze"](y, 0)


def transposed_convolution(
    b: Bridge,
    x: Array,
    weight: Array,
    /,
    stride: Ints,
    padding: Ints,
    output_padding: Ints,
    dilation: Ints,
) -> Array:
    """A convolution of the input spread out, with the kernel mirrored."""
    axes = weight.ndim - 2
    stride, padding, output_padding, dilation = (
        (each * axes)[:axes] for each in (stride, padding, output_padding, dilation)
    )
    before = [d * (k - 1) - p for d, k, p in zip(dilation, weight.shape[2:], padding, strict=True)]
    after = [low + more for low, more in zip(before, output_padding, strict=True)]
    batch = x if x.ndim == weight.ndim else x[None]
    y = b.transposed_convolution(batch, b.swapaxes(weight, 0, 1), before, after, stride, dilation)
    return y if x.ndim == weight.ndim else b.functions["squeeze"](y, 0)


def solve(b: Bridge, matrix: Array, right: Array, /) -> Array:
    """PyTorch also reads a batch of vectors, and the libraries broadcast the others differently."""
    is_vector = right.ndim == 1 or tuple(right.shape) == tuple(matrix.shape[:-1])
    columns = right[..., None] if is_vector else right
    batch = broadcast_shapes(matrix.shape[:-2], columns.shape[:-2])
    x = b.solve(*(b.broadcast_to(each, (*batch, *each.shape[-2:])) for each in (matrix, columns)))
    return b.functions["squeeze"](x, -1) if is_vector else x


def cholesky(b: Bridge, matrix: Array, /) -> Array:
    """PyTorch reads the lower triangle, where JAX takes the mean of both."""
    return b.functions["cholesky"](
        b.functions["add"](b.tril(matrix), b.conj(b.swapaxes(b.tril(matrix, -1), -1, -2)))
    )


def add_models(b: Bridge) -> None:
    for op in ("silu", "mish", "hardsigmoid", "hardswish", "det", "inv"):
        b.add(op, op, plain, op)
    b.add("logsigmoid", "log_sigmoid", plain, "log_sigmoid")
    b.add(
        "leaky_relu",
        "leaky_relu",
        lambda b, x, /, negative_slope: b.leaky_relu(x, float(negative_slope)),
    )
    b.add("elu", "elu", lambda b, x, /, alpha: b.elu(x, float(alpha)))
    b.add("softshrink", "softshrink", lambda b, x, /, lambd: b.softshrink(x, float(lambd)))
    for axes in (1, 2, 3):
        b.add(f"conv{axes}d", "convolution", convolution)
        b.add(f"conv_transpose{axes}d", "transposed_convolution", transposed_convolution)
    for kernel in (softplus, log_softmax, layer_norm, rms_norm, solve, cholesky):
        b.add(kernel.__name__, kernel.__name__, kernel)
