"""Answers the request for a hollow trial, or for its script."""

import functools
from typing import Any

from assay.checking.errors import raised
from assay.checking.target import Target, callable_of
from assay.pickling import import_lines, pickled_text
from assay.seeding import seed_libraries
from assay.triton import replies
from assay.triton.script_parts import HOLLOW, SWITCH_ON, mends_for
from assay.triton.watching import part
from assay.wire import Message


def script_of(target: Target, request: Message) -> str:
    call = HOLLOW.format(
        kernel="kernel.apply" if callable_of(target.kernel) is not target.kernel else "kernel",
        keywords=pickled_text(dict(target.keywords)) if target.keywords else "{}",
        **request,
    )
    lines = [SWITCH_ON, "import base64, pathlib, pickle", "import numpy as np", "import torch"]
    lines += [*import_lines("kernel", target.kernel), *import_lines("maker", target.maker)]
    return "\n".join([*lines, *mends_for(request | {"failure": "overflow"}), call])


def answer(target: Target, request: Message) -> Message:
    if "file" in request:
        return {"script": script_of(target, request)}
    watch, reply = replies.watch_for(request), {}
    maker: Any = target.maker
    try:
        with watch.on():
            if maker is None or watch.record is None:
                raise ValueError("that needs a maker of the inputs, and Triton's interpreter")
            watch.record.is_hollow = True
            seed_libraries(request["seed"])
            make = functools.partial(maker, **request["sizes"])
            kernel = callable_of(target.kernel)
            part("mends.hollow").call(kernel, make, target.keywords, request["backward"])
    except Exception as error:
        reply["raised"] = raised("error", error)
    replies.add_to(reply, watch, [])
    return reply
