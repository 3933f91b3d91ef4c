"""The back end for any module that follows the array API standard."""

from typing import cast

from assay.backend import Backend
from assay.backends.array_api.elementwise import add_elementwise
from assay.backends.array_api.linear_algebra import add_linear_algebra
from assay.backends.array_api.reductions import add_reductions
from assay.backends.array_api.shapes import add_shapes
from assay.backends.array_api.standard import Standard
from assay.libraries.array_api import Adapter
from assay.library import open_library


def backend_for(name: str) -> Backend:
    standard = Standard(cast(Adapter, open_library(name)))
    for add in (add_elementwise, add_reductions, add_shapes, add_linear_algebra):
        add(standard)
    return Backend(
        standard.operators,
        library=name,
        dtypes=list(standard.library.dtypes),
        name=standard.library.name,
        # NumPy's promotion is the standard's wherever that has one. It leaves subnormals open.
        conventions={"promotion": "numpy", "flushes_subnormals": True},
        restrictions=standard.restrictions,
        baseline={"refusals": False},
    )
