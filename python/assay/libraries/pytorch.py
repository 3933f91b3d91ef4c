from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.nn import Parameter

from assay.dtypes import DTYPES, KERNELS_ONLY, Numbers
from assay.libraries.torch_watch import CompiledCode, filling_fresh_memory
from assay.library import Array, ArrayFunction, Arrays, BadLibrary, Library, Pull, Unsupported
from assay.wire import Message, Tensor

QUESTIONS = torch.ops.aten.is_same_size.default, torch.ops.aten._has_same_storage_numel.default


def with_room(x: Array) -> Array:
    """A tangent is copied into its primal's layout, which must have room for each element."""
    # 1 means that elements overlap. 2 means that it cannot tell, as with any gap.
    return x.contiguous() if torch._debug_has_internal_overlap(x) == 1 else x


def present(*names: str) -> dict[str, Any]:
    """Older releases lack these."""
    return {
        name: getattr(torch, DTYPES[name].spelling)
        for name in names
        if hasattr(torch, DTYPES[name].spelling)
    }


STORED, BYTES = present(*KERNELS_ONLY), present("f8e4m3", "f8e5m2")
CARRIERS = {torch.bfloat16: torch.int16, torch.complex32: torch.int32}
CARRIERS |= {each: torch.uint8 for each in (BYTES | STORED).values() if each.is_floating_point}
# PyTorch calls it a float, but can only move it.
PACKED = STORED.get("e2m1x2")


NAMES = {dtype: name for name, dtype in present(*DTYPES).items()}


def has_f64(device: torch.device) -> bool:
    try:
        return bool(
            device.type == "cpu" or torch.ones(1, dtype=torch.float64, device=device).numel()
        )
    except (TypeError, RuntimeError):
        return False


def has_storage(device: torch.device) -> bool:
    """A lazy or a remote device has values, and no memory that the host can point to."""
    try:
        return bool(torch.ones(1, device=device).untyped_storage().data_ptr())
    except (NotImplementedError, RuntimeError):
        return False


def gradients_of(ys: Arrays, xs: Arrays, gs: Arrays, create_graph: bool = False) -> list[Array]:
    roots = [(y, g) for y, g in zip(ys, gs, strict=True) if g is not None and y.requires_grad]
    found = [None] * len(xs)
    if roots:
        found = torch.autograd.grad(
            [y for y, _ in roots],
            xs,
            [g for _, g in roots],
            create_graph=create_graph,
            allow_unused=True,
        )
    return [x.new_zeros(x.shape) if d is None else d for x, d in zip(xs, found, strict=True)]


class Alias(torch.autograd.Function):
    """The same memory, as a tensor that is no leaf and no view, and so may be written."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        return x.detach()

    @staticmethod
    def backward(ctx: Any, cotangent: torch.Tensor) -> torch.Tensor:
        return cotangent


def is_expanded(x: Array) -> bool:
    return any(step == 0 and size > 1 for step, size in zip(x.stride(), x.shape, strict=True))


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
        try:
            self.device = torch.empty(0, device=device).device
        except RuntimeError as error:
            raise BadLibrary(
                f"PyTorch cannot open the device {device}: {str(error).splitlines()[0][:400]}\n"
                f"If a module adds it, name that too: --device MODULE:{device}"
            ) from error
        self.storageless: set[torch.device] = set()
        self.meet([torch.empty(0, device=device)])
        self.is_on_host = self.device.type == "cpu"
        self.version = f"{torch.__version__}, {self.device}"
        self.compiler = "inductor"
        self.compiled_code = CompiledCode()

    def meet(self, arrays: Arrays) -> None:
        devices = {each.device for each in arrays if not each.is_cpu}
        self.storageless |= {each for each in devices if not has_storage(each)}
        self.has_strides = self.writes_through_views = not self.storageless

    def place_for_reference(self, like: Array, is_wide: bool) -> Array:
        """Operators are recorded by their storages."""
        device = self.device if like is None else like.device
        fits = device not in self.storageless and (not is_wide or has_f64(device))
        return like if fits else torch.empty(0, device="cpu")

    def keeping(self, tensors: Sequence[Message]) -> AbstractContextManager[object]:
        context: AbstractContextManager[object] = nullcontext() if self.is_on_host else self.device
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
        if device in self.storageless:
            return self.from_bits(tensor.dtype, tensor.values().copy(), like)
        storage = torch.from_numpy(tensor.storage).view(dtype).to(device)
        return storage.as_strided(tensor.shape, tensor.strides, tensor.offset).detach()

    def dtype_of(self, array: Array) -> str:
        return NAMES.get(array.dtype) or super().dtype_of(array)

    def bits(self, array: Array) -> Numbers:
        plain = array if array.layout == torch.strided else array.detach().to_dense()
        plain = plain.detach().clone() if plain._is_zerotensor() else plain
        if plain.dtype in CARRIERS:
            plain = plain.detach().resolve_conj().resolve_neg().cpu().view(CARRIERS[plain.dtype])
        bits: Numbers = (plain if plain.is_cpu else plain.detach().cpu()).numpy(force=True)
        return bits

    def from_bits(self, dtype: str, bits: Numbers, like: Array) -> Array:
        if not bits.size:
            return super().from_bits(dtype, bits, like)
        x, own = torch.from_numpy(bits), self.dtypes.get(dtype) or STORED[dtype]
        x = x.view(own).detach() if own in CARRIERS else x
        return (
            x
            if like is None and self.is_on_host
            else x.to(self.device if like is None else like.device)
        )

    def strides_of(self, array: Array) -> Sequence[int]:
        return () if array.layout != torch.strided or array.is_contiguous() else array.stride()

    def encode(self, array: Array) -> Tensor:
        plain = array.detach().to_dense().resolve_conj().resolve_neg().cpu()
        return Tensor.of(self.dtype_of(array), self.bits(plain), self.strides_of(plain))

    def vjp(
        self, function: ArrayFunction, xs: Arrays, gs: Arrays, nested: bool
    ) -> tuple[Arrays, Arrays]:
        """PyTorch takes other backward paths when it records, so a lone vjp does not."""
        with torch.enable_grad():
            # An alias is a node of its own: this derivative stops at it, and an outer one goes on.
            xs = [x[...] if x.requires_grad else x.detach().requires_grad_()[...] for x in xs]
            ys = function(*xs)
            return ys, gradients_of(ys, xs, gs, nested)

    def pullback(self, function: ArrayFunction, xs: Arrays) -> Pull:
        """In one forward pass, which may write its arguments. A parameter stays one."""
        leaves = [(x if type(x) is Parameter else x.detach()).requires_grad_() for x in xs]
        with torch.enable_grad():
            ys = function(*[x if type(x) is Parameter else Alias.apply(x) for x in leaves])

        def pull(cotangents: Arrays, tangents: Arrays) -> tuple[Arrays, Arrays]:
            if not tangents:
                return gradients_of(ys, leaves, cotangents), []
            tracked = [None if g is None else g.detach().requires_grad_() for g in cotangents]
            with torch.enable_grad():
                first = gradients_of(ys, leaves, tracked, create_graph=True)
            return first, gradients_of(
                first, leaves + [g for g in tracked if g is not None], tangents
            )

        return pull

    def device_fault(self, arrays: Arrays) -> Exception | None:
        try:
            for device in {each.device for each in arrays if not each.is_cpu}:
                if device.type in ("cuda", "xpu"):
                    getattr(torch, device.type).synchronize(device)
                (torch.ones(1, device=device) + 1).cpu()
        except Exception as error:
            return error
        return None

    def as_shipped(self) -> AbstractContextManager[object]:
        return self.compiled_code

    def compilations(self) -> int:
        return self.compiled_code.count()

    def refilled(self, x: Array, source: Array) -> Array:
        return source if is_expanded(x) else x.copy_(source)

    def round_as_declared(self, uses_tf32: bool) -> None:
        matmul = torch.backends.cuda.matmul
        torch.backends.cudnn.allow_tf32 = matmul.allow_tf32 = uses_tf32
        matmul.allow_fp16_reduced_precision_reduction = False
        matmul.allow_bf16_reduced_precision_reduction = False

    def view(self, storage: Array, layout: Tensor) -> Array:
        return storage.as_strided(layout.shape, layout.strides, layout.offset).detach()

    def share_memory(self, x: Array, y: Array) -> bool:
        if {x.device, y.device} & self.storageless:
            return x is y
        return bool(
            x.layout == torch.strided
            and x.untyped_storage().data_ptr() == y.untyped_storage().data_ptr()
        )

    def filling_fresh_memory(self, value: float) -> AbstractContextManager[object]:
        return filling_fresh_memory(value)

    def jvp(self, function: ArrayFunction, xs: Arrays, ts: Arrays) -> tuple[Arrays, Arrays]:
        with forward_ad.dual_level():
            roomy = map(with_room, xs)
            duals = [
                forward_ad.unpack_dual(y) for y in function(*map(forward_ad.make_dual, roomy, ts))
            ]
        return [y for y, _ in duals], [y.new_zeros(y.shape) if d is None else d for y, d in duals]

    def nested_jvp(self, function: ArrayFunction, xs: Arrays, ts: Arrays) -> tuple[Arrays, Arrays]:
        """Dual levels do not nest, and torch.func's do."""
        ys, tangents = torch.func.jvp(function, tuple(map(with_room, xs)), tuple(ts))[:2]
        return ys, tangents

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
                # Forward mode asks about sizes, and Dynamo refuses an operator that gives a flag.
                for node in list(graph.graph.nodes):
                    if not node.users and node.target in QUESTIONS:
                        graph.graph.erase_node(node)
                graph.recompile()
                # Each break of a graph has Dynamo rewrite all the rest, which can take minutes.
                options = {"backend": self.compiler, "dynamic": False, "fullgraph": True}
                graphs.append(torch.compile(graph.forward, **options))
            try:
                return list(graphs[0](*xs))
            except (torch._dynamo.exc.Unsupported, torch._dynamo.exc.UserError) as error:
                raise Unsupported(f"fullgraph refuses it: {error}") from error

        return call
