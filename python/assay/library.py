"""What assay needs to know of an array library, apart from its operators."""

import importlib
import sys
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from assay.dtypes import Numbers
from assay.loading import BadInput
from assay.wire import Message, Tensor, dense_strides

Array = Any
Arrays = Sequence[Array]
ArrayFunction = Callable[..., list[Array]]
# Takes a cotangent or None for each output, and for the second order a direction for each gradient.
# Gives the gradients, and then their derivatives by the inputs and by the cotangents.
Pull = Callable[[Arrays, Arrays], tuple[Arrays, Arrays]]

# Each library's name here, and the name that it is imported by. NumPy comes last: all use it.
MODULES = {"pytorch": "torch", "jax": "jax", "mlx": "mlx", "numpy": "numpy"}
# With the runtimes, which have back ends and no arrays of their own.
SHIPPED = (*MODULES, "onnxruntime")
# Before the name of a module that follows the array API standard.
ARRAY_API = "array-api:"


class Unsupported(Exception):
    """Raise it in a kernel that does not take these arguments. That is counted, and no finding."""


class BadLibrary(BadInput, ValueError):
    """The library cannot be used as it was given."""


@dataclass(frozen=True)
class ArrayLibrary:
    """Arrays of a user's own, and their autodiff. Give it as `library=`.

    `vjp(f, xs, gs)` returns the gradient of each of `xs`, where `f(*xs)` is a list of outputs and
    `gs` has a cotangent for each. `jvp(f, xs, ts)` returns the tangent of each output. None stands
    for zeros.
    """

    array_type: type | tuple[type, ...]
    from_numpy: Callable[[Numbers], Array]
    to_numpy: Callable[[Array], Any]
    vjp: Callable[[ArrayFunction, Arrays, Arrays], Arrays] | None = None
    jvp: Callable[[ArrayFunction, Arrays, Arrays], Arrays] | None = None
    name: str = "own"
    version: str = ""


class Library(ABC):
    name: str
    version: str
    # The library's own object for each of assay's dtypes that it has.
    dtypes: dict[str, Any]
    # How it words the errors that mean a missing kernel or rule.
    limits: tuple[str, ...] = ()
    mutable = True
    has_strides = True
    # Whether a write into a view changes the array that it views.
    writes_through_views = True
    compiles_each_shape = False
    has_derivatives = True
    # How often a campaign calls each program: as it is, and compiled.
    calls_per_program = (1, 1)
    # Those that only a kernel's arguments and results may have.
    stored_dtypes: dict[str, Any] = {}  # noqa: RUF012

    @abstractmethod
    def is_array(self, value: object) -> bool: ...

    @abstractmethod
    def decode(self, tensor: Tensor, like: Array = None) -> Array:
        """It may share the tensor's storage. It lies on the device of `like`."""

    @abstractmethod
    def encode(self, array: Array) -> Tensor: ...

    def vjp(
        self, function: ArrayFunction, xs: Arrays, gs: Arrays, nested: bool
    ) -> tuple[Arrays, Arrays]:
        """The values and the gradients, in PyTorch's convention for complex numbers."""
        raise Unsupported(f"{self.name} has no reverse mode")

    def jvp(self, function: ArrayFunction, xs: Arrays, ts: Arrays) -> tuple[Arrays, Arrays]:
        raise Unsupported(f"{self.name} has no forward mode")

    def nested_jvp(self, function: ArrayFunction, xs: Arrays, ts: Arrays) -> tuple[Arrays, Arrays]:
        """Either of two forward derivatives, of which one is taken of the other."""
        return self.jvp(function, xs, ts)

    def pullback(self, function: ArrayFunction, xs: Arrays) -> Pull:
        """Makes the forward pass of a function whose outputs may be integers too."""
        function(*xs)

        def pull(cotangents: Arrays, tangents: Arrays) -> tuple[Arrays, Arrays]:
            used = [place for place, g in enumerate(cotangents) if g is not None]

            def chosen(*xs: Array) -> list[Array]:
                outputs = function(*xs)
                return [outputs[place] for place in used]

            def gradients(*points: Array) -> list[Array]:
                return list(
                    self.vjp(chosen, points[: len(xs)], points[len(xs) :], bool(tangents))[1]
                )

            points = [*xs, *(cotangents[place] for place in used)]
            if not tangents:
                return gradients(*points), []
            return self.vjp(gradients, points, tangents, nested=False)

        return pull

    def bits(self, array: Array) -> Numbers:
        """Its elements, in the NumPy type that carries their bits. It may be a view."""
        return self.encode(array).values()

    def from_bits(self, dtype: str, bits: Numbers, like: Array) -> Array:
        """The inverse of `bits`, for dense ones. It may share their memory."""
        return self.decode(
            Tensor(dtype, bits.reshape(-1), bits.shape, dense_strides(bits.shape)), like
        )

    def strides_of(self, array: Array) -> Sequence[int]:
        """Empty if it is dense, or has strides that a request cannot give."""
        return ()

    def meet(self, arrays: Arrays) -> None:  # noqa: B027
        """Learns what the devices of a kernel's arguments can do."""

    def place_for_reference(self, like: Array, is_wide: bool) -> Array:
        """`like`, or an array on the host if its device has no storage, or no f64 when needed."""
        return like

    def device_fault(self, arrays: Arrays) -> Exception | None:
        """Waits for the arrays' devices, and gives the error of one that a kernel has spoiled."""
        return None

    def as_shipped(self) -> AbstractContextManager[object]:
        """In it, compiled code never falls back to other code."""
        return nullcontext()

    def compilations(self) -> int:
        """How often the library has compiled something."""
        return 0

    def refilled(self, x: Array, source: Array) -> Array:
        """The values and the derivatives of `source`, where steps may write them: in `x`."""
        raise Unsupported(f"{self.name} has no derivatives through writes")

    def is_alive(self) -> bool:
        """An error in a kernel on a GPU spoils every later call of the process."""
        try:
            self.encode(self.decode(Tensor.of("f32", np.ones(1, np.float32))) + 1)
        except Exception:
            return False
        return True

    def round_as_declared(self, uses_tf32: bool) -> None:  # noqa: B027
        """Switches off the coarser arithmetic that the library would choose by itself."""

    def view(self, storage: Array, layout: Tensor) -> Array:
        raise Unsupported(f"{self.name} has no strides")

    def share_memory(self, x: Array, y: Array) -> bool:
        return x is y

    def filling_fresh_memory(self, value: float) -> AbstractContextManager[object]:
        """In it, floats that are allocated and not written hold this value."""
        return nullcontext()

    def run_compiled(self, function: ArrayFunction, xs: Arrays) -> Arrays:
        raise Unsupported(f"{self.name} has no compiler")

    def compiled(self, function: ArrayFunction) -> Callable[..., Arrays]:
        """It may keep what it compiles for later calls."""
        return lambda *xs: self.run_compiled(function, xs)

    def keeping(self, tensors: Sequence[Message]) -> AbstractContextManager[object]:
        """In it, the library narrows none of these tensors, and makes new ones beside them."""
        return nullcontext()

    def dtype_of(self, array: Array) -> str:
        for known in (self.dtypes, self.stored_dtypes):
            for name, dtype in known.items():
                if dtype == array.dtype:
                    return name
        raise TypeError(f"assay has no dtype {array.dtype}")

    def shape_of(self, array: Array) -> tuple[int, ...]:
        return tuple(array.shape)

    def is_inexact(self, array: Array) -> bool:
        return self.dtype_of(array).startswith(("f", "bf", "c", "e4", "e5", "e8"))

    def stop_for(self, error: Exception, limits: Sequence[str] = ()) -> Message:
        if isinstance(error, Unsupported | NotImplementedError) or any(
            words in str(error) for words in (*self.limits, *limits)
        ):
            return {
                "kind": "unsupported",
                "message": str(error).partition("\n")[0][:200] or repr(error),
            }
        return {"kind": "refused", "message": traceback_text(error)}


def traceback_text(error: BaseException) -> str:
    """The error's message, and under it the frames that are not assay's own."""
    summary = traceback.TracebackException.from_exception(error)
    own = (str(Path(__file__).parent), "<frozen ")
    summary.stack[:] = [frame for frame in summary.stack if not frame.filename.startswith(own)]
    whole, message = "".join(summary.format()), "".join(summary.format_exception_only())
    return (message + whole.removesuffix(message)).strip()


def open_library(name: str | ArrayLibrary, device: str | None = None) -> Library:
    arguments: list[object] = [device] if device else []
    if isinstance(name, ArrayLibrary):
        kind, arguments = "own", [name]
    elif isinstance(name, str) and name.startswith(ARRAY_API):
        kind, arguments = "array_api", [name.removeprefix(ARRAY_API)]
    elif name in SHIPPED:
        kind = name
    else:
        raise BadLibrary(
            f"unknown library {name!r}: use {', '.join(MODULES)}, {ARRAY_API}MODULE "
            "or an assay.ArrayLibrary"
        )
    if device is not None and kind not in ("pytorch", "jax", "onnxruntime"):
        called = getattr(name, "name", name)
        raise BadLibrary(f"--device is for PyTorch, JAX and ONNX Runtime, and not for {called}")
    library: Library = importlib.import_module(f"assay.libraries.{kind}").Adapter(*arguments)
    return library


def library_among(values: Iterable[object]) -> str:
    """The library that any of these modules, functions, classes or arrays comes from."""
    origins = set()
    for value in values:
        kinds = type(value).__mro__
        names = (
            [value.__name__]
            if isinstance(value, ModuleType)
            else [kind.__module__ for kind in kinds]
        )
        names.append(str(getattr(value, "__module__", "")))
        origins |= {name.partition(".")[0].replace("jaxlib", "jax") for name in names}
    return next((name for name, module in MODULES.items() if module in origins), "numpy")


def imported_library() -> str:
    return library_among(sys.modules.get(module) for module in MODULES.values())
