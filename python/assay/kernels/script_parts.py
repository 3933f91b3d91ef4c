"""The fixed parts of a kernel's script."""

COMMON = """
def strided(flat, shape, strides, offset):
    steps = [step * flat.itemsize for step in strides]
    return np.lib.stride_tricks.as_strided(flat[offset:], shape, steps)

def array(values, dtype, strides, offset, room, poison):
    # A view of a storage that holds `poison` wherever the view does not reach.
    values = np.asarray(values)
    flat = np.full(room, poison, values.dtype)
    strided(flat, values.shape, strides, offset)[...] = values
    storage, view = lay(flat, dtype, values.shape, strides, offset)
    storages.append((storage, numbers(storage)))
    return view

def leaves(tree):
    parts = tree.values() if hasattr(tree, "keys") else tree
    if hasattr(tree, "keys") or isinstance(tree, (tuple, list)):
        return [leaf for part in parts for leaf in leaves(part)]
    return [tree] if hasattr(tree, "dtype") or isinstance(tree, float) else []

def parts(x):
    return np.stack([x.real, x.imag], -1) if x.dtype.kind == "c" else x

def inexact(f, gs):
    return lambda *xs: [y for place, y in enumerate(f(*xs, keep=False)) if place in gs]

storages = []
"""

# Each defines lay and numbers, and vjp and jvp if it can. Those take the function of all outputs.
PRELUDES = {
    "pytorch": """import torch
torch.use_deterministic_algorithms(True, warn_only=True)  # It fills fresh memory with NaN.

def lay(flat, dtype, shape, strides, offset):
    storage = torch.tensor(flat).to(DEVICE, getattr(torch, dtype))
    return storage, storage.as_strided(shape, strides, offset).detach()

def numbers(x):
    x = torch.as_tensor(x).detach().cpu().resolve_conj()
    return parts((x.double() if x.is_floating_point() else x).numpy().copy())

def vjp(f, xs, gs):
    ys = f(*(x.requires_grad_() for x in xs))
    gs = {place: g for place, g in gs.items() if ys[place].requires_grad}
    if not gs:
        return [torch.zeros_like(x) for x in xs]
    roots = [ys[place] for place in gs]
    return torch.autograd.grad(roots, xs, list(gs.values()), materialize_grads=True)

def jvp(f, xs, ts):
    ad = torch.autograd.forward_ad
    with ad.dual_level():
        return [ad.unpack_dual(y).tangent for y in f(*map(ad.make_dual, xs, ts.values()))]
""",
    "jax": """import jax

def lay(flat, dtype, shape, strides, offset):
    x = jax.numpy.asarray(strided(flat, shape, strides, offset).astype(getattr(jax.numpy, dtype)))
    return x, x

def numbers(x):
    x = parts(np.asarray(x))
    return x if x.dtype.kind in "iub" else x.astype(float)

def vjp(f, xs, gs):
    f(*xs)
    _, pull_back = jax.vjp(inexact(f, gs), *xs)
    return [d.conj() for d in pull_back([g.conj() for g in gs.values()])]

def jvp(f, xs, ts):
    return jax.jvp(lambda *xs: f(*xs, keep=False), xs, list(ts.values()))[1]
""",
    "mlx": """import mlx.core as mx

def lay(flat, dtype, shape, strides, offset):
    storage = mx.array(flat, getattr(mx, dtype.replace("bool", "bool_")))
    return storage, mx.as_strided(storage, shape, strides, offset)

def numbers(x):
    return parts(np.array(x.astype(mx.float32) if x.dtype == mx.bfloat16 else x))

def vjp(f, xs, gs):
    f(*xs)
    return mx.vjp(inexact(f, gs), xs, list(gs.values()))[1]

def jvp(f, xs, ts):
    return mx.jvp(lambda *xs: f(*xs, keep=False), xs, list(ts.values()))[1]
""",
    "numpy": """
def lay(flat, dtype, shape, strides, offset):
    storage = flat.astype(dtype)
    return storage, strided(storage, shape, strides, offset)

def numbers(x):
    return parts(np.array(x))
""",
}

CALL = """def {name}(between=lambda outputs: None):
    x, outputs = list({name}_inputs), []
    def f(*xs, keep=True):
        for place, each in zip({chosen}, xs):
            x[place] = each
        ys = leaves({line})
        if keep:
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
CHANGES = """storage, before = storages[{place}]
after = numbers(storage)
changed = (after != before) & ~(np.isnan(after) & np.isnan(before))"""
