"""Watches a PyTorch kernel without changing which code it runs."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

# PyTorch has no kernel for this dispatch key, and passes it on to autograd's threads.
KEY = "TESTING_ONLY_GenericMode"


class Filler:
    """Fills what `empty` and its like return, in Python and in C++, while its key is on."""

    def __init__(self) -> None:
        self.key, self.value = torch._C._dispatch_key_parse(KEY), 0.0
        # It fills a tensor in a way of its own, or else gives False.
        self.own_way: Callable[[Any], bool] | None = None
        self.libraries = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
        self.libraries[0].fallback(torch.library.fallthrough_kernel, KEY)
        for operator in (torch.ops.aten.empty.memory_format, torch.ops.aten.empty_strided.default):
            self.libraries[1].impl(
                operator, functools.partial(self.run, operator), KEY, with_keyset=True
            )

    def run(self, operator: Any, keys: Any, *arguments: Any, **keywords: Any) -> Any:
        with torch._C._ExcludeDispatchKeyGuard(torch.DispatchKeySet(self.key)):
            y = operator.redispatch(keys.remove(self.key), *arguments, **keywords)
            is_plain = type(y) is torch.Tensor and y.layout == torch.strided
            # A compiler must not trace the filling.
            modes = map(
                torch._C._get_dispatch_stack_at, range(torch._C._len_torch_dispatch_stack())
            )
            is_traced = not all(hasattr(mode, "only_records") for mode in modes)
            is_packed = "float4" in str(y.dtype)
            if (
                is_plain
                and not is_traced
                and not is_packed
                and not (self.own_way and self.own_way(y))
                and (y.is_floating_point() or y.is_complex())
            ):
                y.data.fill_(self.value)
        return y


filler = functools.cache(Filler)


@contextmanager
def filling_fresh_memory(
    value: float, own_way: Callable[[Any], bool] | None = None
) -> Iterator[None]:
    outer = filler().value, filler().own_way
    filler().value, filler().own_way = value, own_way
    try:
        with torch._C._IncludeDispatchKeyGuard(filler().key):
            yield
    finally:
        filler().value, filler().own_way = outer


class CompiledCode(ExitStack):
    """After a few shapes, or an error, torch.compile runs a function's eager code in silence."""

    is_held = False

    def count(self) -> int:
        """The compiler may be imported by any call."""
        if (dynamo := sys.modules.get("torch._dynamo")) is None:
            return 0
        counts = dynamo.utils.counters["stats"]
        if not self.is_held:
            self.is_held, before = True, counts["unique_graphs"]
            # Older versions have the second name. `dir` shows no setting.
            limit = "recompile" if hasattr(dynamo.config, "recompile_limit") else "cache_size"
            limits = [f"{limit}_limit", f"accumulated_{limit}_limit"]
            self.enter_context(
                dynamo.config.patch(dict.fromkeys(limits, 1 << 20) | {"suppress_errors": False})
            )
            # What reached the limit before stays eager, and what is compiled here counts later.
            if before:
                dynamo.reset()
            self.callback(lambda: counts["unique_graphs"] == before or dynamo.reset())
        return int(counts["unique_graphs"])
