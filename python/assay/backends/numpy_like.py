"""Assembles the back end of a library with NumPy's interface."""

from collections.abc import Mapping, Sequence
from typing import Any

from assay.backend import Backend, Restrictions
from assay.backends.bridge import Bridge
from assay.backends.elementwise import add_elementwise
from assay.backends.indexing import MERGES, add_indexing
from assay.backends.models import add_models
from assay.backends.reductions import add_reductions
from assay.backends.shapes import add_shapes
from assay.backends.transforms import FOURIER, add_transforms

# What NumPy's interface has no counterpart of.
RESTRICTIONS: Restrictions = {
    "div": {"options": {"rounding_mode": [None, "floor"]}},
    "var": {"options": {"correction": [0, 1, 2]}},
    "std": {"options": {"correction": [0, 1, 2]}},
    "vector_norm": {"options": {"ord": [0, 1, 2, 3, -1, 0.5, {"float": "inf"}, {"float": "-inf"}]}},
    "scatter_reduce": {"options": {"reduce": list(MERGES)}},
    "searchsorted": {"max_rank": 1},
    # The adapter mirrors one triangle, which changes what the gradient means.
    "cholesky": {"modes": ["value"]},
    # Their transforms work in other dtypes than PyTorch's.
    **{op: {"dtypes": ["f32", "f64", "c64", "c128"]} for op in FOURIER},
}


def assemble(
    bridge: Bridge, modes: Sequence[str], conventions: Mapping[str, Any], restrictions: Restrictions
) -> Backend:
    for add in (add_elementwise, add_reductions, add_shapes, add_indexing, add_models):
        add(bridge)
    add_transforms(bridge, scales=bridge.library.name != "mlx")
    merged = {
        op: {**RESTRICTIONS.get(op, {}), **restrictions.get(op, {})}
        for op in ("*", *bridge.operators)
    }
    return Backend(
        bridge.operators,
        library=bridge.library.name,
        dtypes=list(bridge.library.dtypes),
        modes=modes,
        name=bridge.library.name,
        conventions={"promotion": "numpy" if bridge.numpy_promotion else "pytorch", **conventions},
        restrictions=merged,
        baseline={"refusals": False},
    )
