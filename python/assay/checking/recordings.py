"""Gives the truth and the samples of a call whose operators were recorded."""

import importlib

from assay.checking.calls import Call
from assay.dtypes import Numbers
from assay.wire import Message

# A tape reads a larger argument where it lies in shared memory.
LEAST_SHARED = 1 << 18
NOT_RECORDED = (
    "the reference's operators could not be followed, since {}, "
    "so rounding was judged by its inputs and results alone"
)


def thinned(bits: Numbers, most: int) -> Numbers:
    """Evenly spaced elements, if it has far more than `most` and is real."""
    return (
        bits
        if bits.dtype.kind != "f" or bits.size < 2 * most
        else bits.flat[:: bits.size // most | 1]
    )


def close_recording(call: Call, reply: Message) -> None:
    """The tape alone is kept, since the call's own arrays may be large."""
    library, memory = call.function.library, call.function.memory
    call.tape.close(list(call.results.values()))
    call.release()
    if call.tape.gap:
        reply["notes"] = [*reply["notes"], NOT_RECORDED.format(call.tape.gap)]
        return
    for each in call.held + call.directions:
        if each.bits.size >= LEAST_SHARED:
            call.tape.replace_constant(
                each.array,
                library.from_bits(library.dtype_of(each.array), each.bits, each.array),
            )
    call.held, call.arrays, call.directions = [], [], []
    call.tape = importlib.import_module("assay.checking.samples").Samples(call.tape)
    truth = [memory.put(*call.bits_of(each)) for each in call.tape.truth()]
    reply["recording"] = call.tape.facts() | {"truth": truth}
    reply["notes"] = [*reply["notes"], *call.tape.notes]


def sample_of(call: Call, request: Message) -> list[Message]:
    memory = call.function.memory
    focus = memory.bits(request["focus"]) if "focus" in request else None
    found = [call.bits_of(each) for each in call.tape.draw(request, focus)]
    if most := request.get("most"):
        found = [(dtype, thinned(bits, most)) for dtype, bits in found]
    return [memory.put(*each) for each in found]
