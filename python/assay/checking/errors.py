"""Says what kind of exception a call ended in. The program decides what that means."""

import re
import traceback

from assay.checking.calls import Call
from assay.checking.reserving import reserves
from assay.checking.target import signature_of
from assay.library import Arrays, Unsupported, traceback_text
from assay.loading import BadInput
from assay.triton import setting
from assay.wire import Message

# No check of a kernel's arguments raises these.
MISTAKES = (
    NameError,
    AttributeError,
    TypeError,
    LookupError,
    ImportError,
    ZeroDivisionError,
    SyntaxError,
)
# With fewer elements than this, it is not assay's copies that use up the memory.
MANY_ELEMENTS = 1 << 20


def first_line(error: BaseException) -> str:
    line = str(error).strip().partition("\n")[0][:160]
    return f"{type(error).__name__}: {line}".removesuffix(": ")


def places_of(error: BaseException) -> list[str]:
    """The innermost lines that are not assay's or a library's own."""
    frames = traceback.extract_tb(error.__traceback__)
    if error.__cause__ is not None:
        frames.extend(traceback.extract_tb(error.__cause__.__traceback__))
    own = re.compile(r"/(assay/(checking|libraries|triton)|torch|triton|jax|numpy)/|^<frozen")
    lines = [
        f"{each.filename}:{each.lineno}: {each.line}"
        for each in frames
        if not own.search(each.filename)
    ]
    return lines[:-4:-1]


def raised(kind: str, error: BaseException) -> Message:
    return {
        "kind": kind,
        "line": first_line(error),
        "text": traceback_text(error),
        "places": places_of(error),
    }


def is_misuse(call: Call) -> bool:
    """Whether the function takes no such arguments."""
    signature = signature_of(call.function.function)
    try:
        if signature is not None:
            signature.bind(*call.form.positional, **call.form.keywords)
    except TypeError:
        return True
    return False


def lacks_derivative(error: BaseException, call: Call) -> bool:
    """The library says so. What a kernel's own backward pass raises is an error as any is."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    is_own = call.function.role == "kernel" and package not in ("assay", "torch", "jax", "mlx")
    if not call.is_deriving or (is_own and call.request["mode"] != "jvp"):
        return False
    return isinstance(error, NotImplementedError) or any(
        words in str(error) for words in call.library.limits
    )


def kind_of(error: BaseException, call: Call) -> str:
    """A compiler or an interpreter may wrap what was first raised."""
    causes = [error]
    while (cause := causes[-1].__cause__) is not None and cause not in causes:
        causes.append(cause)
    if any(map(setting.lacks_a_driver, causes)):
        raise BadInput(setting.ADVICE)
    if any(isinstance(each, Unsupported) for each in causes) or lacks_derivative(error, call):
        return "unsupported"
    if setting.is_the_interpreters(error):
        return "unsupported"
    if "MemoryError" in type(error).__name__ or "can't allocate memory" in str(error):
        is_large = sum(each.bits.size for each in call.held) > MANY_ELEMENTS
        return "memory" if is_large or reserves(call.request) else "error"
    if isinstance(error, TypeError) and is_misuse(call):
        return "misuse"
    return (
        "mistake" if isinstance(error, MISTAKES) or isinstance(causes[-1], NameError) else "error"
    )


def ending_of(error: BaseException | None, call: Call, devices: Arrays) -> Message | None:
    """A device reports an illegal address only at a later operator, so it is always asked."""
    if fault := call.library.device_fault(devices):
        ending = raised("device", fault)
    elif error is not None:
        ending = raised(kind_of(error, call), error)
    else:
        return None
    return ending | {"backward": call.is_deriving and call.request["mode"] != "jvp"}
