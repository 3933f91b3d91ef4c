"""Records each operator that a test runs, and changes nothing that it gives."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from assay.checking.tape import DRAWS, is_plain, mapped, targets_of, tensors_in
from assay.suite import attention
from assay.suite.history import History, bytes_of, place_of
from assay.suite.values import Origin, Step, Value

aten = torch.ops.aten
COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
BLANKS = frozenset(
    "empty empty_like empty_strided empty_permuted new_empty new_empty_strided".split()
)
FILLS = frozenset("zeros ones zeros_like ones_like full_like new_zeros new_ones new_full".split())
# These write their first argument, and do not read it.
SETTERS = DRAWS | {"copy", "fill", "zero"}
ITEM, ALLCLOSE = aten._local_scalar_dense.default, aten.allclose.default


class Facts(NamedTuple):
    """Of an operator."""

    name: str
    is_view: bool
    # It runs other operators, which are recorded in its place.
    parts: Callable[..., Any] | None
    is_opaque: bool
    # That of its results, if they depend on no value.
    origin: Origin | None
    outs: frozenset[str] = frozenset()


@functools.cache
def facts_of(function: Any) -> Facts:
    if not isinstance(function, torch._ops.OpOverload):
        return Facts(function.name(), False, None, True, None)
    name = function.overloadpacket.__name__.removesuffix("_")
    has = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, function.name())
    parts = getattr(function, "impl_aten", None) if function.namespace == "prims" else None
    is_known = torch._C._dispatch_has_kernel(function.name())
    if is_known and has(COMPOSITE) and not has("CPU") and not has("CompositeExplicitAutograd"):
        parts = functools.partial(function._op_dk, COMPOSITE)
    origins = ((BLANKS, Origin.BLANK), (FILLS, Origin.FILLED), (DRAWS, Origin.DRAWN))
    return Facts(
        name,
        parts is None and (function.is_view or torch.Tag.inplace_view in function.tags),
        parts,
        function.namespace != "aten",
        next((origin for names, origin in origins if name in names), None),
        frozenset(each.name for each in function._schema.arguments if each.is_out),
    )


def is_followed(x: Tensor) -> bool:
    """A graph that is being captured allows no look at a device's memory."""
    if not is_plain(x) or x.is_meta or torch._C._functorch.is_functorch_wrapped_tensor(x):
        return False
    if x.is_cuda and torch.cuda.is_current_stream_capturing():
        return False
    # A sharded parameter may have given its memory back.
    return bool(x.untyped_storage().nbytes() > 0 or x.numel() == 0)


def fills_its_storage(x: Tensor) -> bool:
    return bool(x.nbytes == x.untyped_storage().nbytes() and 0 not in x.stride())


def is_in_a_custom_function() -> bool:
    """Its forward pass runs with forward derivatives off, as otherwise only inference does."""
    if (node := torch._C._current_autograd_node()) is not None:
        return isinstance(node, torch.autograd.function.BackwardCFunction)
    return not torch._C._is_fwd_grad_enabled() and not torch.is_inference_mode_enabled()


class Recorder(TorchDispatchMode):
    supports_higher_order_operators = only_records = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise its first use imports the compiler, which takes seconds."""
        return False

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Otherwise torch.compile would run a function's eager code."""
        return True

    def __init__(self, on_allclose: Callable[..., None]) -> None:
        super().__init__()
        self.history, self.on_allclose = History(), on_allclose
        self.usual_keys = (
            torch._C._dispatch_tls_local_include_set(),
            torch._C._dispatch_tls_local_exclude_set(),
        )

    def is_on(self) -> bool:
        """In this thread, and under no tracer: those are at the bottom of the stack."""
        stack = torch._C
        return bool(stack._len_torch_dispatch_stack() and stack._get_dispatch_stack_at(0) is self)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """With the modes above it. Only while it is on."""
        count = torch._C._len_torch_dispatch_stack()
        modes = [torch._C._pop_torch_dispatch_stack(None) for _ in range(count)]
        try:
            yield
        finally:
            for mode in reversed(modes):
                torch._C._push_on_torch_dispatch_stack(mode)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For assay's own work, which no mode, autocast or transform of the test may touch."""
        with (
            _disable_current_modes(),
            torch._C.DisableTorchFunction(),
            torch.inference_mode(False),
            torch.no_grad(),
            torch._C._ForceDispatchKeyGuard(*self.usual_keys),
        ):
            yield

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        facts, kwargs = facts_of(function), kwargs or {}
        # A mode gets the constants of a TorchScript graph as bare numbers.
        if function is ITEM and not isinstance(args[0], Tensor):
            return args[0]
        if facts.is_view or torch._C._len_torch_dispatch_stack() > 0:
            return function(*args, **kwargs)
        if function is ALLCLOSE:
            is_close = function(*args, **kwargs)
            self.on_allclose(is_close, *args, **kwargs)
            return is_close
        operands = list(tensors_in([args, list(kwargs.values())] if kwargs else args))
        is_usual = all(map(is_followed, operands))
        if facts.parts is not None and is_usual:
            with self:
                return facts.parts(*args, **kwargs)
        if facts.is_opaque or not is_usual:
            return self.run_opaque(functools.partial(function, *args, **kwargs), operands)
        if facts.name in attention.FUSED:
            return self.run_attention(function, args, kwargs)
        return self.run(function, args, kwargs, operands, function)

    def run_opaque(self, call: Callable[[], Any], operands: list[Tensor]) -> Any:
        for x in filter(is_followed, operands):
            self.history.hand_over(x)
        operands.clear()
        result = call()
        self.note_written(result)
        return result

    def note_written(self, result: Any) -> None:
        for y in tensors_in(result):
            if is_followed(y) and not self.history.knows(y):
                self.history.begin(y, Origin.WRITTEN)

    def run_attention(self, function: Any, args: Any, kwargs: Any) -> Any:
        """The fused kinds hide where they round, so each result counts as a copy of a plain one."""
        result = function(*args, **kwargs)
        with self:
            twins = attention.in_steps(function, args, kwargs)
        for y, twin in zip(result, twins, strict=False):
            if y is not None and twin is not None and is_followed(y):
                self.history.begin(y, Origin.BLANK)
                self.run(aten.copy_.default, (y, twin), {}, [y, twin], lambda y, _: y)
        self.note_written(result)
        return result

    def run(self, function: Any, args: Any, kwargs: Any, operands: list[Tensor], call: Any) -> Any:
        history, facts, targets = (
            self.history,
            facts_of(function),
            targets_of(function, args, kwargs),
        )
        if facts.origin is not None and all(map(fills_its_storage, targets)):
            return self.note_source(call(*args, **kwargs), facts.origin)
        outs = list(tensors_in([kwargs[name] for name in facts.outs if name in kwargs]))
        unread = outs or (targets if facts.name in SETTERS else [])
        values = {id(x): history.read(x) for x in operands if not any(x is y for y in unread)}
        for y in unread:
            if id(y) not in values and (fills_its_storage(y) or not y.numel()):
                values[id(y)] = Value(Origin.BLANK, y.dtype, 0)
            elif id(y) not in values:
                values[id(y)] = history.current(y)
        result = call(*args, **kwargs)
        made = list(tensors_in(result))
        if isinstance(result, float | complex) and operands:
            history.take_number(operands[0])
        if not all(map(is_followed, made)):
            self.note_written(result)
        elif targets or not all(map(history.knows, made)):
            read = operands[: len(operands) - len(outs)]
            self.record(function, args, kwargs, values, read, targets, made)
        return result

    def note_source(self, result: Any, origin: Origin) -> Any:
        for y in filter(is_followed, tensors_in(result)):
            # A kernel's write must show also in memory that last held the same result.
            if origin is Origin.BLANK:
                bytes_of(y.untyped_storage())[:1].add_(1)
            self.history.begin(y, origin)
        return result

    def record(
        self,
        function: Any,
        args: Any,
        kwargs: Any,
        values: dict[int, Value],
        operands: list[Tensor],
        targets: list[Tensor],
        made: list[Tensor],
    ) -> None:
        def placed(x: Tensor) -> Any:
            return place_of(x, values[id(x)])

        history, name = self.history, facts_of(function).name
        # A copy has what it overwrites first, and its source last.
        parents = [values[id(x)] for x in targets + operands]
        step = Step(
            function,
            name,
            mapped(args, Tensor, placed),
            {key: mapped(each, Tensor, placed) for key, each in kwargs.items()},
            [placed(x) for x in operands],
            parents,
            torch._C._current_graph_task_id() != -1,
            is_in_a_custom_function(),
        )
        for y in targets:
            step.written.append(placed(y))
            later = history.overwrite(y, step)
            step.successors[values[id(y)].number] = later.number
        step.fresh = [
            None if history.knows(y) else place_of(y, history.begin(y, Origin.COMPUTED, step))
            for y in made
        ]
        if name in DRAWS or name == "native_dropout":
            step.drawn = [y.clone() for y in made]
