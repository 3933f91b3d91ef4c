"""The line of a test that a comparison is reported at."""

from types import FrameType

from assay.checking.tape import tensors_in
from assay.suite.history import History
from assay.suite.recorder import is_followed
from assay.suite.values import Value

RUNNERS = ("_pytest.", "unittest.")


def line_of(frame: FrameType, pair: tuple[object, object], history: History) -> FrameType:
    """All the calls of a helper that got both values would have one line, so its caller counts."""

    def originals(tree: object) -> set[Value | None]:
        return {history.original_of(x) for x in tensors_in(tree) if is_followed(x)} - {None}

    wanted = originals(pair)
    while len(wanted) == 2 and (caller := frame.f_back) is not None:
        code, known = frame.f_code, frame.f_locals
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        given = [list(x.values()) if type(x) is dict else x for x in map(known.get, names)]
        if caller.f_globals.get("__name__", "").startswith(RUNNERS) or wanted - originals(given):
            break
        frame = caller
    return frame
