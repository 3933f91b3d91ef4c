"""The recording that is under way, for code that must not import PyTorch to ask."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any


def current_session() -> Any:
    module = sys.modules.get("assay.suite.session")
    return module and module.Session.current


def unrecorded() -> AbstractContextManager[object]:
    """A check inside a test makes its own records."""
    session = current_session()
    return session.recorder.paused() if session and session.recorder.is_on() else nullcontext()
