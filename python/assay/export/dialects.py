"""How each library with NumPy's interface is written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from assay.libraries import array_api
from assay.library import Library
from assay.loading import import_text
from assay.wire import Tensor


@dataclass(frozen=True)
class Dialect:
    imports: str
    # The modules that hold its functions, as the imports name them.
    namespaces: tuple[str, ...]
    # From the text of a NumPy array and of one of the library's dtypes.
    array: Callable[[str, str], str]
    # From the text of a tensor's storage.
    view: Callable[[str, Tensor], str] | None = None
    # Whether that storage is NumPy's.
    views_in_numpy: bool = False
    # From the text of a function, its points and the directions.
    derivatives: Mapping[str, str] = field(default_factory=dict)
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
        lambda values, _: values,
        view=numpy_view,
    ),
    "jax": Dialect(
        "import jax\nimport jax.numpy as jnp\nimport numpy as np\n\n"
        'jax.config.update("jax_enable_x64", True)',
        ("jnp", "jnp.linalg", "jax.nn", "jax.lax", "jax.scipy.special"),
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
        "mx.array({}, {})".format,
        view=mlx_view,
        derivatives={"vjp": "mx.vjp({}, {}, {})[1]", "jvp": "mx.jvp({}, {}, {})[1]"},
        compiler="mx.compile",
        eager="mx.disable_compile()",
    ),
}


def dialect_of(library: Library) -> Dialect:
    if not isinstance(library, array_api.Adapter):
        return DIALECTS[library.name]
    return Dialect(
        "import numpy as np\n" + import_text(library.module, "xp"),
        ("xp",),
        lambda values, _: f"xp.asarray({values})",
        view=lambda storage, tensor: f"xp.asarray({numpy_view(storage, tensor)})",
        views_in_numpy=True,
        to_numpy=library.reading,
        boolean="bool",
        keys_are_paths=True,
    )
