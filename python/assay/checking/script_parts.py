"""The fixed parts of a kernel's script."""

COMMON = """
def strided(flat, shape, strides, offset):
    steps = [step * flat.itemsize for step in strides]
    return np.lib.stride_tricks.as_strided(flat[offset:], shape, steps)

def array(values, dtype, strides, offset, room, poison, device, used=None):
    # A view of a storage that holds `poison` wherever the view does not reach. With `used`, it is
    # that very array, filled anew.
    values = np.asarray(values)
    flat = np.full(room, poison, np.result_type(values, type(poison)))
    layout = values.shape, strides, offset
    strided(flat, *layout)[...] = values
    storage, view = lay(flat, dtype, device, *layout)
    if used is not None:
        storages[id(used)][0][...] = storage
        storage, view = storages[id(used)][0], used
    storages[id(view)] = storage, flat, layout
    return view

def labelled(tree, label=""):
    if hasattr(tree, "__dataclass_fields__") or type(tree).__name__ == "SimpleNamespace":
        fields = getattr(tree, "__dataclass_fields__", None) or vars(tree)
        tree = {key: getattr(tree, key) for key in fields}
    if isinstance(tree, tuple) and hasattr(tree, "_fields"):
        tree = tree._asdict()
    elif isinstance(tree, (tuple, list)) and any(part is None for part in tree):
        tree = {f"[{place}]": part for place, part in enumerate(tree)}
    if hasattr(tree, "keys"):
        return [leaf for key in tree for leaf in labelled(tree[key], f"{label}.{key}".lstrip("."))]
    if isinstance(tree, (tuple, list)):
        kinds = set(map(type, tree))
        if len(tree) < 2 or len(kinds) > 1 or not kinds <= {bool, int, float, complex}:
            return [leaf for part in tree for leaf in labelled(part, label)]
    if isinstance(tree, (tuple, list, str, int, float, complex)):
        tree = np.frombuffer(tree.encode(), "u1") if isinstance(tree, str) else np.array(tree)
    return [(label, tree)] if hasattr(tree, "dtype") else []

def leaves(tree):
    return [leaf for _, leaf in labelled(tree)]

def outputs_of(tree):
    # In the order of the reference's keys.
    found = labelled(tree)
    if sorted(label for label, _ in found) == sorted(LABELS):
        found = [found.pop([label for label, _ in found].index(each)) for each in LABELS]
    labels[:] = [right and (own or right) for (own, _), right in zip(found, LABELS)]
    return [leaf for _, leaf in found]

def packed(*positional, **keywords):
    return positional, keywords

def at(tree, keys):
    try:
        for key in keys:
            tree = tree[key] if hasattr(tree, "__getitem__") else getattr(tree, key)
    except (LookupError, AttributeError):
        return None
    return tree

def parts(x):
    return np.stack([x.real, x.imag], -1) if x.dtype.kind == "c" else x

def inexact(f, gs):
    return lambda *xs: [y for place, y in enumerate(f(*xs, keep=False)) if place in gs]

def second_order(pull_back, f, xs, gs, ts):
    def gradients(*points):
        return list(pull_back(inexact(f, gs), points[: len(xs)], points[len(xs) :]))
    points = [*xs, *gs.values()]
    f(*xs)
    return gradients(*points) + (list(pull_back(gradients, points, ts)) if ts else [])

storages, labels = {}, []
"""

# Each defines lay and numbers, and vjp and jvp if it can. Those take the function of all outputs.
PRELUDES = {
    "pytorch": """import torch

def lay(flat, dtype, device, shape, strides, offset):
    kind, x = getattr(torch, dtype), torch.from_numpy(flat)
    storage = (x.clone().view(kind) if "float4" in dtype else x.to(kind, copy=True)).to(device)
    if not STRIDES:
        storage = storage.reshape(shape)
        return storage, storage
    return storage, storage.as_strided(shape, strides, offset).detach()

def numbers(x):
    x = torch.as_tensor(x).detach().cpu().resolve_conj()
    x = x.view(torch.uint8) if "float4" in str(x.dtype) else x
    return parts((x.double() if x.is_floating_point() else x).numpy().copy())

class Alias(torch.autograd.Function):
    # The same memory, as a tensor that is no leaf, and so may be written.
    forward = staticmethod(lambda ctx, x: x.detach())
    backward = staticmethod(lambda ctx, g: g)

def gradients(ys, xs, gs, **options):
    roots = [(y, g) for y, g in zip(ys, gs) if y.requires_grad]
    if not roots:
        return [torch.zeros_like(x) for x in xs]
    ys, gs = zip(*roots)
    return list(torch.autograd.grad(ys, xs, gs, materialize_grads=True, **options))

def vjp(f, xs, gs, ts):
    xs = [x.detach().requires_grad_() for x in xs]
    ys = f(*map(Alias.apply, xs))
    tracked = [g.detach().requires_grad_(bool(ts)) for g in gs.values()]
    first = gradients([ys[place] for place in gs], xs, tracked, create_graph=bool(ts))
    return first + (gradients(first, xs + tracked, ts) if ts else [])

def jvp(f, xs, ts):
    ad = torch.autograd.forward_ad
    with ad.dual_level():
        return [ad.unpack_dual(y).tangent for y in f(*map(ad.make_dual, xs, ts))]
""",
    "jax": """import jax

def lay(flat, dtype, device, shape, strides, offset):
    x = jax.numpy.asarray(strided(flat, shape, strides, offset).astype(getattr(jax.numpy, dtype)))
    return x, x

def numbers(x):
    x = parts(np.asarray(x))
    return x if x.dtype.kind in "iub" else x.astype(float)

def pull_back(f, xs, gs):
    return [d.conj() for d in jax.vjp(f, *xs)[1]([g.conj() for g in gs])]

def vjp(f, xs, gs, ts):
    return second_order(pull_back, f, xs, gs, ts)

def jvp(f, xs, ts):
    return jax.jvp(lambda *xs: f(*xs, keep=False), xs, ts)[1]
""",
    "mlx": """import mlx.core as mx

def lay(flat, dtype, device, shape, strides, offset):
    storage = mx.array(flat, getattr(mx, dtype.replace("bool", "bool_")))
    return storage, mx.as_strided(storage, shape, strides, offset)

def numbers(x):
    return parts(np.array(x.astype(mx.float32) if x.dtype == mx.bfloat16 else x))

def vjp(f, xs, gs, ts):
    return second_order(lambda f, xs, gs: mx.vjp(f, list(xs), list(gs))[1], f, xs, gs, ts)

def jvp(f, xs, ts):
    return mx.jvp(lambda *xs: f(*xs, keep=False), xs, ts)[1]
""",
    "numpy": """
def lay(flat, dtype, device, shape, strides, offset):
    storage = flat.astype(dtype)
    return storage, strided(storage, shape, strides, offset)

def numbers(x):
    return parts(np.array(x))
""",
}

# For the arrays of `library`, which the script binds later. It follows COMMON.
OWN_ARRAYS = """
def lay(flat, dtype, device, shape, strides, offset):
    x = library.from_numpy(strided(flat, shape, strides, offset).astype(dtype, order="C"))
    return x, x

def plain(x):
    return np.array(library.to_numpy(x) if isinstance(x, library.array_type) else x)

def numbers(x):
    return parts(plain(x))

def labelled(tree, label="", by_parts=labelled):
    return [(label, tree)] if isinstance(tree, library.array_type) else by_parts(tree, label)

def filled(found, likes):
    zeros = lambda x: library.from_numpy(np.zeros_like(plain(x)))
    return [zeros(x) if d is None else d for d, x in zip(found, likes)]

def vjp(f, xs, gs, ts):
    pull_back = lambda f, xs, gs: filled(library.vjp(f, list(xs), list(gs)), xs)
    return second_order(pull_back, f, xs, gs, ts)

def jvp(f, xs, ts):
    return filled(library.jvp(lambda *xs: f(*xs, keep=False), xs, ts), f(*xs, keep=False))
"""
ARRAY_API_LIBRARY = """import types
library = types.SimpleNamespace(
    array_type=type(xp.asarray(np.ones(2))), from_numpy=xp.asarray, to_numpy=lambda x: {}
)"""

# It follows the source of `modules_of`.
INSTALLING = """def install(state):
    (module,) = modules_of(kernel)
    for name, tensor in [*module.named_parameters(), *module.named_buffers()]:
        tensor.data = state.get(name.replace("_orig_mod.", ""), tensor.data)
"""
SPREAD = """import mmap

def spread(x, strides, offset, room):
    # The same values at huge strides, in memory that is only reserved (MAP_NORESERVE).
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | 0x4000
    memory = mmap.mmap(-1, room * (x.nbytes // int(np.prod(x.shape))), flags)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    if isinstance(x, np.ndarray):
        view = strided(np.frombuffer(memory, x.dtype), x.shape, strides, offset)
    else:
        view = torch.frombuffer(memory, dtype=x.dtype).as_strided(x.shape, strides, offset)
    view[...] = x
    return view
"""
FILLING = "torch.use_deterministic_algorithms(True, warn_only=True)  # Fresh memory holds NaN."
CALL = """{name}_arguments = []
def {name}(between=lambda outputs: None):
    x, outputs = list({name}_inputs), []
    def f(*xs, keep=True):
        for place, each in zip({chosen}, xs):
            x[place] = each
        arguments = packed({words})
        ys = outputs_of({line})
        if keep:
            {name}_arguments[:] = arguments
            outputs[:] = ys
            between(ys)
        return ys
{forward}    return outputs, {derivatives}
"""
ELEMENT_CHECK = '''got, true = got.reshape(-1)[{index}].item(), {true!r}
assert got == true or abs(got - true) <= {room:.3g}, f"got {{got}}, and it should be {{true}}"'''
WHOLE_CHECK = '''true = np.array({true}, float)
errors = np.nan_to_num(got - true, posinf=0, neginf=0)
found = {measure}
assert found <= {limit:.3g}, f"{words} is {{found}}, and rounding explains {limit:.3g}"'''
CHANGES = """storage, before, layout = storages[id({array})]
after, before = numbers(storage).reshape(parts(before).shape), parts(before)
changed = (after != before) & ~(np.isnan(after) & np.isnan(before))
changed = changed.reshape(len(after), -1).any(-1)"""
