"""The rules of the array API standard that all its functions share.

A kernel makes the standard's own call, and the library promotes its operands. Where the standard
leaves the answer open, or gives another than assay's operator does, the step is unsupported.
"""

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce, wraps
from numbers import Integral
from operator import attrgetter
from typing import Any

import numpy as np

from assay import trees
from assay.backend import Kernel
from assay.backends.bridge import BOOLEAN, COMPLEX, FLOATING, INTEGER, NUMBER_DTYPES, category
from assay.dtypes import DTYPES, Numbers, dtype_named
from assay.libraries.array_api import Adapter
from assay.library import Array, Library, Unsupported
from assay.wire import Tensor

# The standard's kinds of dtype.
BOOL = ("bool",)
SIGNED = ("i8", "i16", "i32", "i64")
INTEGERS = ("u8", *SIGNED)
REAL_FLOATS = ("f32", "f64")
COMPLEX_FLOATS = ("c64", "c128")
FLOATS = REAL_FLOATS + COMPLEX_FLOATS
REALS = INTEGERS + REAL_FLOATS
NUMERIC = INTEGERS + FLOATS
ALL = BOOL + NUMERIC

Ints = tuple[int, ...]


def specified(holds: object, what: str) -> None:
    if not holds:
        raise Unsupported(f"the standard leaves open {what}")


def alike(holds: object, what: str) -> None:
    if not holds:
        raise Unsupported(f"the standard has no counterpart of {what}")


def is_number(x: object) -> bool:
    return type(x) in NUMBER_DTYPES


def family(dtype: str) -> int:
    """Dtypes promote only within one."""
    return min(category(dtype), FLOATING)


def joint(a: str, b: str) -> str:
    specified(family(a) == family(b), "promotion between kinds of dtype")
    return dtype_named(np.promote_types(DTYPES[a].carrier, DTYPES[b].carrier).name)


def fits(values: Any, dtype: str) -> bool:
    """The values are floats, which may have rounded an integer that is just outside."""
    limits = np.iinfo(DTYPES[dtype].carrier)
    slack = 2.0**20 if dtype == "i64" else 0
    return bool(np.all((values >= limits.min + slack) & (values <= limits.max - slack)))


def require_known_shapes(s: "Standard", operands: Any) -> None:
    """A lazy library need not know the size of what a mask selects."""
    arrays = [x for _, x in trees.leaves(operands, s.library.is_array) if s.library.is_array(x)]
    are_known = all(isinstance(size, Integral) for x in arrays for size in x.shape)
    specified(are_known, "what takes an array of unknown size")


def on_known_shapes(kernel: Kernel) -> Kernel:
    @wraps(kernel)
    def checked(s: "Standard", /, *arguments: Any, **options: Any) -> Any:
        require_known_shapes(s, arguments)
        return kernel(s, *arguments, **options)

    return checked


class Functions(dict[str, Any]):
    """A module's functions by their paths, such as "linalg.det". One that it lacks is None."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def __missing__(self, path: str) -> Any:
        try:
            return attrgetter(path)(self.module)
        except AttributeError:
            return None


class Standard:
    """One library, and the kernels that it has the functions for."""

    def __init__(self, library: Adapter) -> None:
        self.library: Library = library
        self.functions: Mapping[str, Any] = Functions(library.module)
        self.revision = library.revision
        self.operators: dict[str, Kernel] = {}
        self.restrictions: dict[str, dict[str, Any]] = {}
        inspection = self.functions["__array_namespace_info__"]
        self.capabilities = inspection().capabilities() if inspection else {}
        defaults = inspection().default_dtypes() if inspection else {}
        self.default_integer = self.named(defaults.get("integral"), "i64")
        self.default_index = self.named(defaults.get("indexing"), "i64")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.functions[name]

    def over(self, library: Library, functions: Mapping[str, Any]) -> "Standard":
        """The same, for what stands in for the library."""
        other = copy.copy(self)
        other.library, other.functions = library, functions
        return other

    def add(
        self,
        op: str,
        needs: str,
        dtypes: Sequence[str],
        kernel: Callable[..., Any],
        *bound: Any,
        **restriction: Any,
    ) -> None:
        """The kernel gets this, then `bound`, then the step's arguments."""
        held = [each for each in dtypes if each in self.library.dtypes]
        if held and all(self.functions[name] is not None for name in needs.split()):
            self.operators[op] = partial(on_known_shapes(kernel), self, *bound)
            self.restrictions[op] = {"dtypes": held, **restriction}

    def named(self, dtype: Any, fallback: str) -> str:
        """assay's name for the value of a `dtype` option."""
        if dtype is None:
            return fallback
        return next((name for name, own in self.library.dtypes.items() if own == dtype), fallback)

    def dtype(self, name: str) -> Any:
        if name not in self.library.dtypes:
            raise Unsupported(f"a result in {name}")
        return self.library.dtypes[name]

    def dtype_of(self, x: Array) -> str:
        return self.library.dtype_of(x)

    def values(self, x: Any) -> Numbers:
        """They only say whether the standard specifies the answer."""
        return np.asarray(x) if is_number(x) else self.library.encode(x).values()

    def array(self, values: Any, dtype: str) -> Array:
        self.dtype(dtype)
        return self.library.decode(Tensor.of(dtype, np.array(values, DTYPES[dtype].carrier)))

    def with_number(self, dtype: str, number: Any) -> str:
        """The dtype of an array and a Python number together."""
        kind = category(NUMBER_DTYPES[type(number)])
        if category(dtype) < FLOATING or kind == BOOLEAN:
            specified(kind == category(dtype), "a number of another kind than the array")
        limits: Any = np.iinfo if category(dtype) == INTEGER else np.finfo
        if category(dtype) != BOOLEAN:
            low, high = (getattr(limits(DTYPES[dtype].carrier), end) for end in ("min", "max"))
            low, high = np.array([low, high]).tolist()
            parts = [each for each in (number.real, number.imag) if np.isfinite(float(each))]
            specified(all(low <= each <= high for each in parts), "a number beyond the dtype")
        return joint(dtype, "c64") if kind == COMPLEX else dtype

    def common(self, operands: Sequence[Any]) -> str:
        arrays = [self.dtype_of(x) for x in operands if not is_number(x)]
        specified(arrays, "a call with numbers alone")
        return reduce(self.with_number, filter(is_number, operands), reduce(joint, arrays))

    def operands(self, *given: Any) -> tuple[str, list[Any]]:
        """Their common dtype, and what to pass. Functions take numbers since 2024."""
        dtype = self.common(given)
        takes_numbers = self.revision >= "2024"
        return dtype, [
            self.array(x, dtype) if is_number(x) and not takes_numbers else x for x in given
        ]

    def positions(self, found: Array, dtype: str = "i64") -> Array:
        """They have the library's dtype for indices. Any other stays, and so is a finding."""
        is_right = self.dtype_of(found) == self.default_index
        return (
            self.astype(found, self.dtype(dtype))
            if is_right and dtype != self.default_index
            else found
        )

    def require_cast(self, x: Array, dtype: str) -> None:
        own = self.dtype_of(x)
        specified(
            category(own) != COMPLEX or category(dtype) in (BOOLEAN, COMPLEX),
            "a cast of complex numbers to real ones",
        )
        if category(dtype) == INTEGER and own != dtype:
            is_wider = category(own) == INTEGER and joint(own, dtype) == dtype
            whole = np.trunc(self.values(x).astype(float))
            specified(is_wider or fits(whole, dtype), "a cast of a value beyond the dtype")

    def require_no_overflow(self, dtype: str, formula: Callable[..., Any], *operands: Any) -> None:
        if category(dtype) == INTEGER:
            estimate = formula(*(self.values(x).astype(float) for x in operands))
            specified(fits(estimate, dtype), "the overflow of integers")

    def require_finite_if_complex(self, dtype: str, *operands: Any) -> None:
        if category(dtype) == COMPLEX:
            are_finite = all(np.isfinite(self.values(x)).all() for x in operands)
            specified(are_finite, "complex arithmetic with NaN and infinities")

    def require_order(self, *operands: Any) -> None:
        values = np.concatenate([self.values(x).ravel() for x in operands])
        zeros = np.signbit(values[values == 0])
        is_mixed = zeros.any() and not zeros.all()
        specified(not (np.isnan(values).any() or is_mixed), "the order of NaN and of signed zeros")


def require_axes(x: Array, dim: int | Ints | None) -> None:
    specified(dim is None or x.ndim > 0, "an axis of an array of rank 0")


def bare(dims: int | Ints | None) -> int | Ints | None:
    return dims[0] if isinstance(dims, tuple) and len(dims) == 1 else dims
