"""The judgement of `pytest --assay` as a call, for a test that states no tolerance."""

import importlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from assay import trees
from assay.checks import Inconclusive
from assay.suite.current import current_session
from assay.suite.entries import finding_text, is_wrong
from assay.suite.program import Programs

NOT_RECORDED = (
    "the operators behind the expected value were not recorded: mark the test with "
    "@pytest.mark.assay, or compute both values in `with assay.recording():`"
)


@contextmanager
def recording() -> Iterator[None]:
    """Records PyTorch's operators for `assert_close`. Under pytest, the plugin does that."""
    with ExitStack() as stack:
        if current_session() is None:
            programs = Programs()
            stack.callback(programs.close)
            kind = importlib.import_module("assay.suite.session").Session
            session = kind(programs, Path.cwd(), judges_all=False)
            stack.callback(session.close)
            stack.enter_context(session.recording())
        yield


def shapes_of(tree: Any) -> dict[str, Any]:
    leaves = trees.leaves(tree, lambda x: hasattr(x, "shape"))
    return {
        trees.path_text("", keys): x if x is None else list(getattr(x, "shape", np.shape(0)))
        for keys, x in leaves
    }


def assert_close(actual: Any, expected: Any, *, precision: str | None = None) -> None:
    """Holds `actual` to the roundings of the PyTorch operators that gave `expected`.

    Both may be tuples, lists or dicts of tensors. `precision` is what the kernel rounds operands to
    inside. It raises an AssertionError if `actual` is wrong, and Inconclusive if it cannot tell.
    """
    __tracebackhide__ = True
    if (session := current_session()) is None:
        raise Inconclusive(NOT_RECORDED)
    if (given := shapes_of(actual)) != (wanted := shapes_of(expected)):
        texts = [each.get("", each) for each in (given, wanted)]
        raise AssertionError(f"the shape is {texts[0]}, and {texts[1]} was expected")
    entries = session.assert_close(actual, expected, precision or "")
    if wrong := list(filter(is_wrong, entries)):
        raise AssertionError("\n".join(map(finding_text, wrong)))
    for each in entries or [{"verdict": "undecided", "reason": "there is nothing to compare"}]:
        if each["verdict"] != "ok":
            raise Inconclusive(each["reason"])
