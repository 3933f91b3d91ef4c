"""Records what a kernel asks of its library, as lines of Python."""

import inspect
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from assay.dtypes import DTYPES, numbers
from assay.export.dialects import Dialect
from assay.library import Array, Library
from assay.wire import Tensor, dense_strides


class Traced:
    """An array, and the expression that gives it. It has what the kernels use of an array."""

    def __init__(self, transcript: "Transcript", text: str, array: Array) -> None:
        self.transcript, self.text, self.array = transcript, text, array

    def __getattr__(self, name: str) -> Any:
        if name not in ("dtype", "shape", "ndim", "size"):
            raise AttributeError(name)
        return getattr(self.array, name)

    def astype(self, dtype: Any) -> Any:
        if dtype == self.dtype:
            return self
        return self.transcript.call(f"{self.text}.astype", self.array.astype, dtype)

    def reshape(self, shape: Sequence[int]) -> Any:
        if tuple(shape) == tuple(self.shape):
            return self
        return self.transcript.call(f"{self.text}.reshape", self.array.reshape, shape)

    def __getitem__(self, index: Any) -> Any:
        text = f"{self.text}[{self.transcript.text_of(index)}]"
        return self.transcript.evaluate(text, lambda: self.array[bare(index)])

    def __gt__(self, other: Any) -> Any:
        return self.transcript.evaluate(f"({self.text} > {other})", lambda: self.array > other)

    def __eq__(self, other: Any) -> Any:
        return self.transcript.evaluate(f"({self.text} == {other})", lambda: self.array == other)

    def __ne__(self, other: Any) -> Any:
        return self.transcript.evaluate(f"({self.text} != {other})", lambda: self.array != other)


def bare(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [*map(bare, value)] if isinstance(value, list) else (*map(bare, value),)
    return value.array if isinstance(value, Traced) else value


class Raised(Exception):
    """The library raised an error on the expression that this holds."""


class Transcript(Library):
    """Stands in for a library, and gives arrays that know their expressions."""

    def __init__(self, library: Library, dialect: Dialect) -> None:
        self.library, self.dialect = library, dialect
        self.name, self.dtypes = library.name, library.dtypes
        # The source of the adapter's own functions that were called.
        self.definitions: dict[str, str] = {}

    @cached_property
    def modules(self) -> dict[str, Any]:
        names: dict[str, Any] = {}
        exec(self.dialect.imports, names)
        return names

    def is_array(self, value: object) -> bool:
        return isinstance(value, Traced)

    def encode(self, array: Array) -> Tensor:
        return self.library.encode(bare(array))

    def decode(self, tensor: Tensor, like: Array = None) -> Array:
        return Traced(self, self.tensor_text(tensor), self.library.decode(tensor))

    def tensor_text(self, tensor: Tensor) -> str:
        is_dense = tensor.offset == 0 and tensor.strides == dense_strides(tensor.shape)
        if is_dense or self.dialect.view is None or 0 in tensor.shape:
            return self.array_text(tensor.dtype, tensor.values())
        text_of = self.numpy_text if self.dialect.views_in_numpy else self.array_text
        return self.dialect.view(text_of(tensor.dtype, tensor.storage), tensor)

    def array_text(self, dtype: str, values: Any) -> str:
        return self.dialect.array(self.numpy_text(dtype, values), self.dtype_text(dtype))

    def dtype_text(self, dtype: str) -> str:
        name = DTYPES[dtype].spelling
        return self.dialect.dtype.format(self.dialect.boolean if name == "bool" else name)

    def numpy_text(self, dtype: str, values: Any) -> str:
        values = numbers(values, dtype)
        items = [self.text_of(value) for value in values.flatten().tolist()]
        carrier = f'"{values.dtype.name}"'
        if len(set(items)) == 1:
            text = f"np.full({values.shape}, {items[0]}, {carrier})"
        else:
            text = f"np.array([{', '.join(items)}], {carrier})"
            text += f".reshape({values.shape})" * (values.ndim != 1)
        return text

    def text_of(self, value: Any) -> str:
        match value:
            case Traced():
                return value.text
            case list():
                return f"[{', '.join(map(self.text_of, value))}]"
            case tuple():
                return f"({', '.join(map(self.text_of, value))}{',' * (len(value) == 1)})"
            case float() if math.isnan(value) and math.copysign(1, value) < 0:
                return 'float("-nan")'
            case float() if not math.isfinite(value):
                return f'float("{value}")'
            case complex():
                return f"complex({self.text_of(value.real)}, {self.text_of(value.imag)})"
            case None | bool() | int() | float() | str() | slice():
                return repr(value)
        if value is ...:
            return "..."
        return self.dtype_text(next(name for name, own in self.dtypes.items() if own == value))

    def name_of(self, key: str, function: Any) -> str:
        if self.dialect.keys_are_paths:
            return f"{self.dialect.namespaces[0]}.{key}"
        if getattr(function, "__module__", "").startswith("assay."):
            self.definitions[function.__name__] = inspect.getsource(function)
            return str(function.__name__)
        return next(
            f"{namespace}.{name}"
            for namespace in self.dialect.namespaces
            for name in (key, getattr(function, "__name__", key), *dir(self.module(namespace)))
            if vars(self.module(namespace)).get(name) is function
        )

    def module(self, namespace: str) -> Any:
        return eval(namespace, self.modules)

    def evaluate(self, text: str, compute: Callable[[], Any]) -> Any:
        try:
            result = compute()
        except Exception as error:
            raise Raised(text) from error
        if isinstance(result, list | tuple):
            return [Traced(self, f"{text}[{i}]", part) for i, part in enumerate(result)]
        return Traced(self, text, result)

    def call_text(self, name: str, arguments: Sequence[Any], options: dict[str, Any]) -> str:
        words = [*map(self.text_of, arguments)]
        words += [f"{key}={self.text_of(value)}" for key, value in options.items()]
        return f"{name}({', '.join(words)})"

    def call(self, name: str, function: Any, /, *arguments: Any, **options: Any) -> Any:
        plain = {key: bare(value) for key, value in options.items()}
        text = self.call_text(name, arguments, options)
        return self.evaluate(text, lambda: function(*bare(arguments), **plain))


class TracedFunctions(dict[str, Any]):
    """A library's functions, each of which is written down when it is called."""

    def __init__(self, transcript: Transcript, functions: Any) -> None:
        self.transcript, self.functions = transcript, functions

    def __missing__(self, key: str) -> Any:
        function = self.functions[key]
        name = self.transcript.name_of(key, function)
        return lambda *arguments, **options: self.transcript.call(
            name, function, *arguments, **options
        )
