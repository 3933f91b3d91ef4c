"""assay's operators are PyTorch's, so most need no more than their name."""

from typing import Any

import torch
from torch.nn import functional

from assay.backend import Backend, Kernel
from assay.libraries.pytorch import Adapter
from assay.library import Array

SAME_NAME = """
    abs neg sign reciprocal square sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin
    acos atan sinh cosh tanh asinh acosh atanh erf erfc sigmoid logit sinc floor ceil trunc frac
    isnan isinf isfinite eq ne lt le gt ge logical_not bitwise_not bitwise_and bitwise_or
    bitwise_xor bitwise_left_shift bitwise_right_shift real imag conj angle complex add sub mul div
    floor_divide remainder fmod pow xlogy copysign where clamp lerp addcmul masked_fill logsumexp
    cumsum cumprod cummax logcumsumexp sort topk searchsorted reshape permute transpose squeeze
    unsqueeze flatten narrow select diagonal flip roll cat stack split tril triu index_select gather
    scatter scatter_add scatter_reduce index_add index_fill index_put full linspace eye matmul dot
    outer addmm addmv baddbmm trace relu softmax
"""
TENSORS_ONLY = (
    "logical_and logical_or logical_xor atan2 hypot maximum minimum fmax fmin logaddexp ldexp"
)
REDUCTIONS = "sum mean prod amax amin max min argmax argmin any all var std nansum nanmean median"
FUNCTIONAL = """
    pad gelu log_softmax silu mish hardswish hardsigmoid logsigmoid leaky_relu elu softplus hardtanh
    softshrink layer_norm rms_norm group_norm instance_norm linear embedding conv1d conv2d
    avg_pool2d max_pool2d scaled_dot_product_attention mse_loss cross_entropy
    binary_cross_entropy_with_logits
"""
LINALG = "vector_norm det inv solve cholesky"
METHODS = "to expand unfold repeat contiguous"


def without_nones(function: Kernel) -> Kernel:
    """An option that is None is left out, since it would choose another overload."""

    def kernel(*arguments: Any, **options: Any) -> Any:
        return function(
            *arguments, **{name: value for name, value in options.items() if value is not None}
        )

    return kernel


def reduction(function: Kernel) -> Kernel:
    """The overloads that take no dim take no keepdim."""

    def kernel(x: Array, keepdim: bool, **options: Any) -> Any:
        if "dim" in options:
            return function(x, keepdim=keepdim, **options)
        whole = function(x, **options)
        return whole.reshape([1] * x.dim()) if keepdim else whole

    return without_nones(kernel)


def index_of(index: tuple[Any, ...]) -> tuple[Any, ...]:
    """An empty list would become a tensor of floats."""

    def listed(item: tuple[Any, ...]) -> Array:
        tensor = torch.tensor(item)
        return tensor.long() if tensor.numel() == 0 else tensor

    return tuple(listed(item) if isinstance(item, tuple) else item for item in index)


def assign(x: Array, index: tuple[Any, ...], value: Any) -> Array:
    copy = x.clone()
    copy[index_of(index)] = value
    return copy


def arange(start: Any, end: Any, step: Any, dtype: Any) -> Array:
    return torch.arange(*((0, start) if end is None else (start, end)), step, dtype=dtype)


operators: dict[str, Kernel] = {
    **{op: without_nones(getattr(torch, op)) for op in f"{SAME_NAME} {TENSORS_ONLY}".split()},
    **{op: reduction(getattr(torch, op)) for op in REDUCTIONS.split()},
    **{op: without_nones(getattr(torch.Tensor, op)) for op in METHODS.split()},
    "round": lambda x, decimals: torch.round(x, decimals=decimals) if decimals else torch.round(x),
    **{op: without_nones(getattr(torch.linalg, op)) for op in LINALG.split()},
    # Debian's PyTorch lacks the newer ones.
    **{
        op: without_nones(vars(functional)[op])
        for op in FUNCTIONAL.split()
        if op in vars(functional)
    },
    "batch_norm": lambda x, **options: functional.batch_norm(x, **options),
    "solve_triangular": lambda a, b, upper, **options: torch.linalg.solve_triangular(
        a, b, upper=upper, **options
    ),
    "subscript": lambda x, index: x[index_of(index)],
    "assign": assign,
    "arange": arange,
}

backend = Backend(
    operators,
    library="pytorch",
    dtypes=list(Adapter.dtypes),
    modes=["value", "vjp", "jvp", "vjp.vjp", "vjp.jvp"],
    name="pytorch",
    restrictions={op: {"numbers": False} for op in TENSORS_ONLY.split()},
    baseline={},
)
