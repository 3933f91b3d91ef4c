"""PyTorch whose aot_eager compiler has 20 wrong graph rewrites, each in another operator.

assay gate --backend planted_rewrites.py --compiler aot_eager --ops $(python planted_rewrites.py)
"""

from collections.abc import Callable
from typing import Any

import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends import registry
from torch._dynamo.backends.common import aot_autograd

import assay

aten = torch.ops.aten


def only_first(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, *_, **__: function(x)


# By assay's operator: the ATen operator that is replaced, and what replaces it.
REWRITES: dict[str, tuple[Any, Callable[..., Any]]] = {
    "expm1": (aten.expm1, lambda x: x.exp() - 1),
    "log1p": (aten.log1p, lambda x: (1 + x).log()),
    "hypot": (aten.hypot, lambda a, b: (a * a + b * b).sqrt()),
    "erfc": (aten.erfc, lambda x: 1 - x.erf()),
    "maximum": (aten.maximum, torch.fmax),
    "remainder": (aten.remainder, torch.fmod),
    "floor": (aten.floor, torch.trunc),
    "le": (aten.le, torch.lt),
    "gelu": (aten.gelu, only_first(lambda x: x * (1.702 * x).sigmoid())),
    "sub": (aten.sub, lambda a, b, alpha=1: a - b),
    "tril": (aten.tril, only_first(torch.tril)),
    "flip": (aten.flip, only_first(torch.clone)),
    "roll": (aten.roll, lambda x, shifts, dims=(): x.roll([-n for n in shifts], dims)),
    "cumsum": (aten.cumsum, lambda x, dim, **o: x.flip(dim).cumsum(dim, **o).flip(dim)),
    "var": (aten.var, lambda x, dim=None, correction=1, **o: x.var(dim, correction=0, **o)),
    "argmax": (aten.argmax, torch.argmin),
    "logsumexp": (aten.logsumexp, lambda x, dim, keep=False: x.exp().sum(dim, keep).log()),
    "leaky_relu": (aten.leaky_relu, only_first(aten.leaky_relu)),
    "ceil": (aten.ceil, lambda x: x.floor() + 1),
    "softplus": (aten.softplus, lambda x, beta=1, threshold=20: (beta * x).exp().log1p() / beta),
}


def rewrite(graph: torch.fx.GraphModule, inputs: Any) -> Any:
    replacements = dict(REWRITES.values())

    class Rewritten(torch.fx.Interpreter):
        def call_function(self, target: Any, args: Any, kwargs: Any) -> Any:
            packet = getattr(target, "overloadpacket", None)
            return replacements.get(packet, target)(*args, **kwargs)

    return make_boxed_func(Rewritten(graph).run)


registry.lookup_backend("aot_eager")
registry._COMPILER_FNS["aot_eager"] = aot_autograd(fw_compiler=rewrite)
backend = assay.shipped("pytorch")

if __name__ == "__main__":
    print(",".join(REWRITES))
