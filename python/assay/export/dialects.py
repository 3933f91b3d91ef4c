"""How each library with NumPy's interface is written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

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
    # From the text of a function, its points and the directions.
    derivatives: Mapping[str, str] = field(default_factory=dict)
    compiler: str = ""
    # What keeps the library from compiling by itself.
    eager: str = ""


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
