"""Records the operators that a PyTorch function calls.

A tensor is known by its storage, so views need no record and writes in place need no rule."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._python_dispatch import TorchDispatchMode

from assay.libraries.pytorch import PACKED

# What one operator costs, beside one for each element.
COST_OF_A_CALL = 8000
ATTENTION = {
    "math": "_set_sdp_use_math",
    "flash": "_set_sdp_use_flash",
    "mem_efficient": "_set_sdp_use_mem_efficient",
    "cudnn": "_set_sdp_use_cudnn",
}
# Their results depend on no value, so they are the same in every replay.
DRAWS = frozenset(
    """
    rand randn randint randperm rand_like randn_like randint_like bernoulli normal uniform random
    exponential geometric cauchy log_normal multinomial poisson
""".split()
)


def is_real(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point and dtype != PACKED)


class Place(NamedTuple):
    storage: int
    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    is_conjugate: bool
    is_negated: bool

    @property
    def is_inexact(self) -> bool:
        return bool(is_real(self.dtype) or self.dtype.is_complex)


@dataclass
class Operation:
    function: Any
    # With a Place for each tensor.
    arguments: Any
    keywords: dict[str, Any]
    operands: list[Place]
    # For each tensor that it returns: its place if its storage is new, and else None.
    fresh: list[Place | None]
    written: list[Place]
    # What it drew at random, if anything.
    drawn: list[torch.Tensor] = field(default_factory=list)
    # The storages that nothing reads after it.
    frees: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name: str = self.function.overloadpacket.__name__.removesuffix("_")
        self.results = [place for place in self.fresh if place] + self.written


def mapped(value: Any, kind: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, kind):
        return change(value)
    if type(value) in (list, tuple):
        return [mapped(each, kind, change) for each in value]
    return value


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from tensors_in(each)


def whole_storage(x: torch.Tensor) -> torch.Tensor:
    return torch.empty(0, dtype=x.dtype, device=x.device).set_(x.untyped_storage())


class Tape(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise its first use imports the compiler, which takes seconds."""
        return False

    def __init__(self, most_elements: float, arguments: Sequence[torch.Tensor]) -> None:
        super().__init__()
        self.most_elements = most_elements
        self.operations: list[Operation] = []
        # The storages that no operation made, as they were at first.
        self.constants: dict[int, torch.Tensor] = {}
        # The weak reference keeps an address from being used again.
        self.known: dict[int, StorageWeakRef] = {}
        self.dtypes: dict[int, torch.dtype] = {}
        self.results: list[Place] = []
        # Why the operators do not give the results, if they do not.
        self.gap = ""
        self.work = 0
        self.arguments = [self.place_of(x) for x in arguments]
        self.device = next((x.device for x in arguments if not x.is_cpu), torch.device("cpu"))
        # The storages of cotangents and tangents.
        self.directions: set[int] = set()
        self.attention: Any = None

    def __enter__(self) -> Any:
        """The fused kinds of attention have no f64, and hide where they round."""
        self.attention = [getattr(torch._C, f"_get_{kind}_sdp_enabled")() for kind in ATTENTION]
        for kind, setter in ATTENTION.items():
            getattr(torch._C, setter)(kind == "math")
        return super().__enter__()

    def __exit__(self, *error: Any) -> None:
        for setter, was_on in zip(ATTENTION.values(), self.attention, strict=True):
            getattr(torch._C, setter)(was_on)
        super().__exit__(*error)

    def replace_constant(self, x: torch.Tensor, same: torch.Tensor) -> None:
        """`same` has the elements that the dense x had at first."""
        if (key := x.untyped_storage()._cdata) in self.constants:
            self.constants[key] = same.view(-1)

    def mark_directions(self, directions: Sequence[torch.Tensor]) -> None:
        self.directions.update(x.untyped_storage()._cdata for x in directions)

    @functools.cached_property
    def derived(self) -> set[int]:
        """The storages that depend on a cotangent or a tangent, once it is closed."""
        found = set(self.directions)
        for operation in self.operations:
            if any(place.storage in found for place in operation.operands):
                found.update(place.storage for place in operation.results)
        return found

    def place_of(self, x: torch.Tensor, is_made: bool = False) -> Place:
        storage = x.untyped_storage()
        key = storage._cdata
        if key not in self.known:
            self.known[key], self.dtypes[key] = StorageWeakRef(storage), x.dtype
            if not is_made:
                self.constants[key] = whole_storage(x)
        return Place(
            key, x.dtype, tuple(x.shape), x.stride(), x.storage_offset(), x.is_conj(), x.is_neg()
        )

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if self.gap or function.is_view or torch.Tag.inplace_view in function.tags:
            return function(*args, **kwargs)
        operands = list(tensors_in([args, list(kwargs.values())]))
        if function.namespace != "aten" or not all(map(is_plain, operands)):
            is_custom = function.namespace != "aten"
            self.gap = f"{function.name()} " + (
                "is a custom operator" if is_custom else "takes an unusual tensor"
            )
            return function(*args, **kwargs)
        targets = targets_of(function, args, kwargs)
        for x in targets:
            key = self.place_of(x).storage
            if key in self.constants and self.constants[key].untyped_storage()._cdata == key:
                self.constants[key] = self.constants[key].clone()
        result = function(*args, **kwargs)
        self.record(function, args, kwargs, operands, targets, result)
        return result

    def record(
        self,
        function: Any,
        args: Any,
        kwargs: Any,
        operands: list[torch.Tensor],
        targets: list[torch.Tensor],
        result: Any,
    ) -> None:
        made = list(tensors_in(result))
        if isinstance(result, float | complex) or not all(map(is_plain, made)):
            self.gap = (
                "it takes a number out of a tensor"
                if not made
                else f"{function.name()} gives an unusual tensor"
            )
            return
        places = {id(x): self.place_of(x) for x in operands}
        fresh = [
            None if y.untyped_storage()._cdata in self.known else self.place_of(y, True)
            for y in made
        ]
        elements = max((x.numel() for x in made + operands), default=0)
        if elements > self.most_elements:
            raise MemoryError("a tensor inside the reference is too large")
        self.work += COST_OF_A_CALL + elements

        def replaced(value: Any) -> Any:
            return mapped(value, torch.Tensor, lambda x: places[id(x)])

        keywords = {name: replaced(value) for name, value in kwargs.items()}
        written = [places[id(x)] for x in targets]
        self.operations.append(
            Operation(
                function,
                replaced(args),
                keywords,
                [places[id(x)] for x in operands],
                fresh,
                written,
            )
        )
        if self.operations[-1].name in DRAWS or self.operations[-1].name == "native_dropout":
            self.operations[-1].drawn = [y.clone() for y in made]

    def keep_what_is_needed(self) -> set[int]:
        """For the results. Gives the storages that those operations touch."""
        needed, kept = {place.storage for place in self.results}, []
        for operation in reversed(self.operations):
            if any(place.storage in needed for place in operation.results):
                touched = {place.storage for place in operation.operands + operation.results}
                operation.frees = list(touched - needed)
                needed |= touched
                kept.append(operation)
        self.operations = kept[::-1]
        self.constants = {key: x for key, x in self.constants.items() if key in needed}
        return needed

    def close(self, results: Sequence[Any]) -> None:
        if not all(isinstance(y, torch.Tensor) and is_plain(y) for y in results):
            self.gap = self.gap or "a result is no plain tensor"
        if self.gap:
            return
        self.results = [self.place_of(y) for y in results]
        needed = self.keep_what_is_needed()
        inexact = {
            place.storage for place in self.arguments if place.is_inexact and 0 not in place.shape
        }
        computed = {place.storage for each in self.operations for place in each.results}
        # What comes through NumPy looks like a constant.
        if (
            inexact
            and not inexact & needed
            and any(y.is_inexact and y.storage not in computed for y in self.results)
        ):
            self.gap = "its results do not come from operators on its arguments"


def is_plain(x: torch.Tensor) -> bool:
    is_dense = x.layout == torch.strided and not x.is_nested and not x.is_quantized
    return type(x) in (torch.Tensor, torch.nn.Parameter) and is_dense and not x._is_zerotensor()


def targets_of(function: Any, args: Any, kwargs: Any) -> list[torch.Tensor]:
    """Batch normalisation writes its statistics, though its schema does not say so."""
    if function is torch.ops.aten.native_batch_norm.default and args[5]:
        return list(tensors_in(args[3:5]))
    if not function._schema.is_mutable:
        return []
    given = [
        args[place] if place < len(args) else kwargs.get(each.name)
        for place, each in enumerate(function._schema.arguments)
        if each.alias_info and each.alias_info.is_write
    ]
    return list(tensors_in(given))
