"""How each library is written in a script."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from assay.libraries import array_api, own
from assay.library import Library
from assay.loading import import_text
from assay.wire import Tensor


@dataclass(frozen=True)
class Dialect:
    imports: str
    # The modules that hold its functions, as the imports name them.
    namespaces: tuple[str, ...]
    # From the name of a dtype.
    dtype: str
    # From the text of a NumPy array and of one of the library's dtypes.
    array: Callable[[str, str], str]
    # From the text of a tensor's storage.
    view: Callable[[str, Tensor], str] | None = None
    # Whether that storage is NumPy's.
    views_in_numpy: bool = False
    # From the text of a function, its points and the directions.
    derivatives: Mapping[str, str] = field(default_factory=dict)
    # What each of those needs to have been defined.
    definitions: Mapping[str, str] = field(default_factory=dict)
    compiler: str = ""
    # What keeps the library from compiling by itself.
    eager: str = ""
    # From the text of one of its arrays to NumPy's, if the script's check cannot read the former.
    to_numpy: str = ""
    boolean: str = "bool_"
    # Whether the kernels name each function by its path in the first namespace.
    keys_are_paths: bool = False


def numpy_view(storage: str, tensor: Tensor) -> str:
    in_bytes = tensor.values().strides
    return (
        f"np.lib.stride_tricks.as_strided({storage}[{tensor.offset}:], {tensor.shape}, {in_bytes})"
    )


def mlx_view(storage: str, tensor: Tensor) -> str:
    return f"mx.as_strided({storage}, {tensor.shape}, {tensor.strides}, {tensor.offset})"


DIALECTS = {
    "numpy": Dialect(
        "import numpy as np",
        ("np", "np.linalg", "np.lib.stride_tricks"),
        "np.{}",
        lambda values, _: values,
        view=numpy_view,
    ),
    "jax": Dialect(
        "import jax\nimport jax.numpy as jnp\nimport numpy as np\n\n"
        'jax.config.update("jax_enable_x64", True)',
        ("jnp", "jnp.linalg", "jax.nn", "jax.lax", "jax.scipy.special"),
        "jnp.{}",
        "jnp.array({}, {})".format,
        derivatives={
            # JAX multiplies by the transposed Jacobian, and PyTorch by its conjugate.
            "vjp": "[d.conj() for d in jax.vjp({}, *{})[1]([g.conj() for g in {}])]",
            "jvp": "jax.jvp({}, {}, {})[1]",
        },
        compiler="jax.jit",
    ),
    "mlx": Dialect(
        "import mlx.core as mx\nimport numpy as np\nfrom mlx import nn",
        ("mx", "mx.linalg", "mx.fast", "nn"),
        "mx.{}",
        "mx.array({}, {})".format,
        view=mlx_view,
        derivatives={"vjp": "mx.vjp({}, {}, {})[1]", "jvp": "mx.jvp({}, {}, {})[1]"},
        compiler="mx.compile",
        eager="mx.disable_compile()",
    ),
}


TORCH_VJP = """def vjp(f, xs, gs, nested):
    xs = [x[...] if x.requires_grad else x.detach().requires_grad_() for x in xs]
    roots = [(y, g) for y, g in zip(f(*xs), gs) if y.requires_grad]
    if not roots:
        return [torch.zeros_like(x) for x in xs]
    ys, gs = zip(*roots)
    return torch.autograd.grad(ys, xs, gs, create_graph=nested, materialize_grads=True)
"""
TORCH_JVP = """def jvp(f, xs, ts):
    ad = torch.autograd.forward_ad
    xs = [x.contiguous() if 0 in x.stride() else x for x in xs]
    with ad.dual_level():
        duals = [ad.unpack_dual(y) for y in f(*map(ad.make_dual, xs, ts))]
    return [torch.zeros_like(y) if d is None else d for y, d in duals]
"""
# For a user's kernels. assay spells PyTorch's own operators.
PYTORCH = Dialect(
    "import numpy as np\nimport torch",
    (),
    "torch.{}",
    "torch.tensor({}).to({})".format,
    view=lambda storage, x: f"{storage}.as_strided({x.shape}, {x.strides}, {x.offset}).detach()",
    derivatives={"vjp": "vjp({}, {}, {}, {nested})", "jvp": "jvp({}, {}, {})"},
    definitions={"vjp": TORCH_VJP, "jvp": TORCH_JVP},
    boolean="bool",
)
FILLED = """def filled(derivatives, likes):
    zeros = lambda x: library.from_numpy(np.zeros_like(library.to_numpy(x)))
    return [zeros(x) if d is None else d for d, x in zip(derivatives, likes)]
"""
OWN = Dialect(
    'import numpy as np\nlibrary = adapter["backend"].library',
    (),
    'getattr(library.from_numpy(np.zeros(1, "{0}")), "dtype", np.dtype("{0}"))',
    lambda values, _: f"library.from_numpy({values})",
    derivatives={
        "vjp": "filled(library.vjp({0}, {1}, {2}), {1})",
        "jvp": "filled(library.jvp({0}, {1}, {2}), {0}(*{1}))",
    },
    definitions={"vjp": FILLED, "jvp": FILLED},
    to_numpy="np.asarray(library.to_numpy({}))",
    boolean="bool",
)


def dialect_of(library: Library) -> Dialect:
    if not isinstance(library, array_api.Adapter):
        return DIALECTS[library.name]
    return Dialect(
        "import numpy as np\n" + import_text(library.module, "xp"),
        ("xp",),
        "xp.{}",
        lambda values, _: f"xp.asarray({values})",
        view=lambda storage, tensor: f"xp.asarray({numpy_view(storage, tensor)})",
        views_in_numpy=True,
        to_numpy=library.reading,
        boolean="bool",
        keys_are_paths=True,
    )


def adapter_dialect(library: Library, opening: str) -> Dialect:
    """For calls of a user's kernels, after the `opening` that loads them."""
    if type(library) is own.Adapter:
        dialect = OWN
    elif library.name == "pytorch":
        compiler = f"torch.compile(backend={vars(library)['compiler']!r})"
        dialect = replace(PYTORCH, compiler=compiler)
    else:
        # Only a shipped back end keeps MLX from compiling.
        dialect = replace(dialect_of(library), eager="")
    if dialect.namespaces[:1] in (("np",), ("jnp",)):
        dialect = replace(dialect, dtype=f"np.dtype({dialect.dtype})")
    if dialect.namespaces[:1] == ("np",):
        dialect = replace(dialect, to_numpy="np.asarray({})")
    return replace(dialect, imports=f"{opening}\n{dialect.imports}")
