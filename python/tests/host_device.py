"""The PyTorch device "host", which importing this adds to the process for good.

It stands in for a GPU where there is none. Each of its storages wraps one of the CPU's, and each
operator is the CPU's own, run on those. So its answers are the CPU's, and only its manners differ:
NumPy cannot see its tensors, an operator refuses a mix of devices, and random numbers come from a
generator of its own. `habits` switches on the rest.
"""

from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from numbers import Number

import torch
from torch.utils import _pytree as pytree
from torch.utils import backend_registration

aten = torch.ops.aten


@dataclass
class Habits:
    # Without it, float64 and complex128 are refused, as on Apple's GPUs.
    has_f64: bool = True
    # With it, convolutions round their factors while torch.backends.cudnn.allow_tf32 is on.
    has_tf32: bool = False
    is_spoiled: bool = False


habits = Habits()
generator = torch.Generator()


def spoil():
    """A kernel's fault shows only after its launch, in whatever uses the device next."""
    habits.is_spoiled = True


class DeviceModule(backend_registration._DummyBackendModule):
    """It becomes `torch.host`, through which torch.manual_seed and fork_rng reach the device."""

    def manual_seed_all(self, seed):
        generator.manual_seed(seed)

    def get_rng_state(self, device=None):
        return generator.get_state()

    def set_rng_state(self, state, device=None):
        generator.set_state(state)


backend_registration._setup_privateuseone_for_python_backend("host", DeviceModule())
DEVICE, CPU = torch.device("host:0"), torch.device("cpu")


def relabel(op, *args, **kwargs):
    """The CPU's kernels that change only sizes and strides work on any device's tensors."""
    return op.redispatch(torch.DispatchKeySet(torch.DispatchKey.CPU), *args, **kwargs)


def lay_out(x, storage, like):
    relabel(
        aten.set_.source_Storage_storage_offset,
        x,
        storage,
        like.storage_offset(),
        like.shape,
        like.stride(),
    )
    torch._C._set_conj(x, like.is_conj())
    torch._C._set_neg(x, like.is_neg())
    return x


def wrap(memory):
    storage = torch._C._construct_storage_from_data_pointer(
        memory.data_ptr(), DEVICE, memory.nbytes()
    )
    storage.memory = memory
    return storage


class Launch:
    """One operator's trip to the CPU and back."""

    def __init__(self):
        # Each of the device's tensors with its stand-in, by the id of the former.
        self.pairs = {}

    def lower(self, value):
        if isinstance(value, torch.device):
            return CPU
        if not isinstance(value, torch.Tensor) or value.device != DEVICE:
            return value
        if id(value) not in self.pairs:
            stand_in = torch.empty(0, dtype=value.dtype, device=CPU)
            memory = getattr(value.untyped_storage(), "memory", stand_in.untyped_storage())
            self.pairs[id(value)] = value, lay_out(stand_in, memory, value)
        return self.pairs[id(value)][1]

    def storage_for(self, result):
        """A result in an operand's memory must alias that operand, unless the memory has grown."""
        memory = result.untyped_storage()
        for original, _ in self.pairs.values():
            known = original.untyped_storage()
            if getattr(known, "memory", None) is memory and known.nbytes() == memory.nbytes():
                return known
        return wrap(memory)

    def lift(self, result):
        if not isinstance(result, torch.Tensor):
            return result
        if not habits.has_f64 and result.dtype in (torch.float64, torch.complex128):
            raise TypeError(f"the host device cannot hold a tensor of {result.dtype}")
        if result._is_zerotensor():
            result = torch.zeros(result.shape, dtype=result.dtype, device=CPU)
        blank = torch._C._acc.create_empty_tensor((0,), result.dtype)
        return lay_out(blank, self.storage_for(result), result)

    def settle(self, written):
        """A tensor that is written may have been resized too."""
        if id(written) in self.pairs:
            stand_in = self.pairs[id(written)][1]
            lay_out(written, self.storage_for(stand_in), stand_in)


def require_one_device(op, values):
    """As on CUDA, a number may stay on the CPU, and so may a copy's other end and an index."""
    if op.overloadpacket in (aten.copy_, aten.index, aten._index_put_impl_):
        return
    for value in values:
        is_placed = isinstance(value, torch.Generator) or (torch.is_tensor(value) and value.ndim)
        if is_placed and value.device != DEVICE:
            raise RuntimeError(
                f"Expected all tensors to be on the same device, but {op} got {DEVICE} and cpu"
            )


def to_tf32(x):
    """Keeps 10 of the 23 bits of the fraction. A bias is added, and so is not rounded."""
    if x.dtype != torch.float32 or x.ndim < 2:
        return x
    fraction, exponent = torch.frexp(x)
    return torch.ldexp(torch.round(fraction.double() * 2**11), exponent - 11).float()


@contextmanager
def own_random_numbers():
    """Few operators take a generator, so the CPU's own lends its place."""
    lent = torch.default_generator.get_state()
    torch.default_generator.set_state(generator.get_state())
    try:
        yield
    finally:
        generator.set_state(torch.default_generator.get_state())
        torch.default_generator.set_state(lent)


def written_by(op, args, kwargs):
    names = [parameter.name for parameter in op._schema.arguments]
    given = dict(zip(names, args, strict=False)) | kwargs
    return pytree.tree_leaves(
        [given.get(each.name) for each in op._schema.arguments if each.is_write]
    )


def callable_for(op, args):
    """A number that PyTorch had wrapped in a tensor arrives bare, and needs another overload."""
    is_bare = any(
        isinstance(value, Number) and parameter.type == torch.TensorType.get()
        for parameter, value in zip(op._schema.arguments, args, strict=False)
    )
    takes_bare = torch._C._should_allow_numbers_as_tensors(op.overloadpacket.__name__)
    return op.overloadpacket if is_bare and not takes_bare else op


def compute(op, *args, **kwargs):
    if habits.is_spoiled:
        raise RuntimeError("host error: an illegal memory access was encountered")
    require_one_device(op, pytree.tree_leaves((args, kwargs)))
    launch = Launch()
    operands, options = pytree.tree_map(launch.lower, (args, kwargs))
    if op in CONVOLUTIONS and habits.has_tf32 and torch.backends.cudnn.allow_tf32:
        operands = pytree.tree_map_only(torch.Tensor, to_tf32, operands)
    with own_random_numbers() if torch.Tag.nondeterministic_seeded in op.tags else nullcontext():
        results = callable_for(op, args)(*operands, **options)
    originals = {}
    for written in written_by(op, args, kwargs):
        launch.settle(written)
        originals[id(launch.lower(written))] = written
    return pytree.tree_map(
        lambda result: originals[id(result)] if id(result) in originals else launch.lift(result),
        results,
    )


def operator_named(name):
    packet, _, overload = name.removeprefix("aten::").partition(".")
    return getattr(getattr(aten, packet), overload or "default")


def kernel_for(op):
    if op is aten.set_.source_Storage:
        whole = aten.set_.source_Storage_storage_offset
        return lambda x, storage: relabel(
            whole, x, storage, 0, [storage.nbytes() // x.itemsize], [1]
        )
    is_relabelling = op.is_view or op.overloadpacket in (aten.set_, aten.is_set_to)
    return partial(relabel if is_relabelling else compute, op)


CONVOLUTIONS = (aten.convolution.default, aten.convolution_backward.default)
# An operator that autograd differentiates through its parts must stay made of them.
NATIVE = {
    operator_named(name)
    for name in torch._C._dispatch_get_registrations_for_dispatch_key("CPU")
    if name.startswith("aten::")
    and not torch._C._dispatch_has_kernel_for_dispatch_key(name, "CompositeImplicitAutograd")
}
# The kernels stay registered for as long as this lives.
kernels = torch.library.Library("aten", "IMPL", "PrivateUse1")
for native in NATIVE | {aten.copy_.default, *CONVOLUTIONS}:
    kernels.impl(native, kernel_for(native))
