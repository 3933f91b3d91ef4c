import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils._python_dispatch import TorchDispatchMode

from assay.dtypes import DTYPES
from assay.library import Array, ArrayFunction, Arrays, Library, Unsupported
from assay.wire import Message, Tensor


def present(*names: str) -> dict[str, Any]:
    """Older releases lack these."""
    return {
        name: getattr(torch, DTYPES[name].spelling)
        for name in names
        if hasattr(torch, DTYPES[name].spelling)
    }


STORED, BYTES = present("u16", "u32", "u64"), present("f8e4m3", "f8e5m2")
CARRIERS = {torch.bfloat16: torch.int16, torch.complex32: torch.int32}
CARRIERS |= dict.fromkeys(BYTES.values(), torch.uint8)


class Alias(torch.autograd.Function):
    """The same memory, as a tensor that is no leaf and no view, and so may be written."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        return x.detach()

    @staticmethod
    def backward(ctx: Any, cotangent: torch.Tensor) -> torch.Tensor:
        return cotangent


class FillingMode(TorchDispatchMode):
    def __init__(self, value: float) -> None:
        super().__init__()
        self.value = value

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        return result.fill_(self.value) if "empty" in function.__name__ else result


@contextmanager
def filling_with_nan() -> Iterator[None]:
    """PyTorch does so while it is deterministic. Its public switch would import the compiler."""
    was_on, only_warned = (
        torch.are_deterministic_algorithms_enabled(),
        torch.is_deterministic_algorithms_warn_only_enabled(),
    )
    torch._C._set_deterministic_algorithms(True, warn_only=only_warned or not was_on)
    try:
        yield
    finally:
        torch._C._set_deterministic_algorithms(was_on, warn_only=only_warned)


class Adapter(Library):
    name = "pytorch"
    dtypes = {
        "bool": torch.bool,
        "u8": torch.uint8,
        "i8": torch.int8,
        "i16": torch.int16,
        "i32": torch.int32,
        "i64": torch.int64,
        "f16": torch.float16,
        "bf16": torch.bfloat16,
        "f32": torch.float32,
        "f64": torch.float64,
        "c32": torch.complex32,
        "c64": torch.complex64,
        "c128": torch.complex128,
        **BYTES,
    }
    stored_dtypes = STORED
    limits = (
        "not implemented",
        "does not support automatic differentiation",
        "Autograd not support dtype",
        "not differentiable",
        "backward is unsupported",
        "must implement the jvp",
        "@once_differentiable",
    )

    def __init__(self, device: str = "cpu") -> None:
        self.device = torch.empty(0, device=device).device
        self.version = f"{torch.__version__}, {self.device}"
        self.compiler = "inductor"

    def keeping(self, tensors: Sequence[Message]) -> AbstractContextManager[object]:
        context: AbstractContextManager[object] = (
            nullcontext() if self.device.type == "cpu" else self.device
        )
        return context

    def is_array(self, value: object) -> bool:
        return isinstance(value, torch.Tensor)

    def decode(self, tensor: Tensor, like: Array = None) -> Array:
        dtype, device = (
            self.dtypes.get(tensor.dtype) or STORED[tensor.dtype],
            like.device if self.is_array(like) else self.device,
        )
        if 0 in tensor.shape:
            return torch.empty(tensor.shape, dtype=dtype, device=device)
        storage = torch.from_numpy(tensor.storage).view(dtype).to(device)
        return storage.as_strided(tensor.shape, tensor.strides, tensor.offset).detach()

    def encode(self, array: Array) -> Tensor:
        plain = array.detach().to_dense().resolve_conj().resolve_neg().cpu()
        plain = plain.clone() if plain._is_zerotensor() else plain
        values = plain.view(CARRIERS.get(plain.dtype, plain.dtype)).numpy()
        return Tensor.of(
            self.dtype_of(array), values, () if plain.is_contiguous() else plain.stride()
        )

    def vjp(
        self, function: ArrayFunction, xs: Arrays, gs: Arrays, nested: bool
    ) -> tuple[Arrays, Arrays]:
        """PyTorch takes other backward paths when it records, so a lone vjp does not."""
        with torch.enable_grad():
            # An alias is a node of its own: this derivative stops at it, and an outer one goes on.
            xs = [x[...] if x.requires_grad else x.detach().requires_grad_()[...] for x in xs]
            ys = function(*xs)
            roots = [(y, g) for y, g in zip(ys, gs, strict=True) if y.requires_grad]
            found = [None] * len(xs)
            if roots:
                found = torch.autograd.grad(
                    [y for y, _ in roots],
                    xs,
                    [g for _, g in roots],
                    create_graph=nested,
                    allow_unused=True,
                )
        return ys, [
            x.new_zeros(x.shape) if d is None else d for x, d in zip(xs, found, strict=True)
        ]

    def gradients(
        self, function: ArrayFunction, xs: Arrays, cotangents_for: Callable[[Arrays], Arrays]
    ) -> Arrays:
        """In one forward pass, which may write its arguments."""
        with torch.enable_grad():
            leaves = [x.detach().requires_grad_() for x in xs]
            ys = function(*map(Alias.apply, leaves))
            inexact = [y for y in ys if self.is_array(y) and self.is_inexact(y)]
            roots = [
                (y, g) for y, g in zip(inexact, cotangents_for(ys), strict=True) if y.requires_grad
            ]
            if not roots:
                return [x.new_zeros(x.shape) for x in xs]
            found = torch.autograd.grad(
                [y for y, _ in roots], leaves, [g for _, g in roots], allow_unused=True
            )
        return [x.new_zeros(x.shape) if d is None else d for x, d in zip(xs, found, strict=True)]

    def tracked(self, x: Array, mode: str) -> Array:
        return Alias.apply(x.detach().requires_grad_()) if mode == "vjp" else x

    def refilled(self, x: Array, source: Array) -> Array:
        return source if 0 in x.stride() else x.copy_(source)

    def round_as_declared(self, uses_tf32: bool) -> None:
        matmul = torch.backends.cuda.matmul
        torch.backends.cudnn.allow_tf32 = matmul.allow_tf32 = uses_tf32
        matmul.allow_fp16_reduced_precision_reduction = False
        matmul.allow_bf16_reduced_precision_reduction = False

    def view(self, storage: Array, layout: Tensor) -> Array:
        return storage.as_strided(layout.shape, layout.strides, layout.offset).detach()

    def share_memory(self, x: Array, y: Array) -> bool:
        return bool(
            x.layout == torch.strided
            and x.untyped_storage().data_ptr() == y.untyped_storage().data_ptr()
        )

    def filling_fresh_memory(self, value: float) -> AbstractContextManager[object]:
        return filling_with_nan() if math.isnan(value) else FillingMode(value)

    def jvp(self, function: ArrayFunction, xs: Arrays, ts: Arrays) -> tuple[Arrays, Arrays]:
        with forward_ad.dual_level():
            # A tangent is copied into its primal's layout, which must have room for each element.
            # 1 means that elements overlap. 2 means that it cannot tell, as with any gap.
            roomy = [x.contiguous() if torch._debug_has_internal_overlap(x) == 1 else x for x in xs]
            duals = [
                forward_ad.unpack_dual(y) for y in function(*map(forward_ad.make_dual, roomy, ts))
            ]
        return [y for y, _ in duals], [y.new_zeros(y.shape) if d is None else d for y, d in duals]

    def run_compiled(self, function: ArrayFunction, xs: Arrays) -> Arrays:
        return self.compiled(function)(*xs)

    def compiled(self, function: ArrayFunction) -> Callable[..., Arrays]:
        """The program is traced to ATen's operators first, so the compiler sees no interpreter."""
        from torch.fx.experimental.proxy_tensor import make_fx

        graphs: list[ArrayFunction] = []

        def call(*xs: Array) -> Arrays:
            if not graphs:
                function(*xs)
                try:
                    graph = make_fx(function)(*xs)
                except Exception as error:
                    raise Unsupported(f"it cannot be traced: {error}") from error
                torch._dynamo.reset()
                graphs.append(torch.compile(graph, backend=self.compiler, dynamic=False))
            return list(graphs[0](*xs))

        return call
