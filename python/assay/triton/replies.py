"""The watch on one call of a check, and what the reply says of it."""

import math
from collections.abc import Iterable
from typing import Any

from assay.triton.hazards import Hazard
from assay.triton.watching import Watch, part
from assay.wire import Message

NO_TF32 = "tl.dot kept all the bits of f32, and a GPU would round its factors to tf32"
NEVER_WRITTEN = Hazard("undefined", "", "memory that was never written reaches a result", [])


def watch_for(request: Message) -> Watch:
    fresh = request.get("fresh", 0.0)
    return Watch(
        lambda: part("sweeps").NotedChoice(*request.get("tuning", ())),
        math.nan if fresh is None else fresh,
    )


def suspect_of(watch: Watch, results: Iterable[Any]) -> Hazard | None:
    """Lanes that were stored straight into a result come first."""
    if not watch.launches or not watch.record.poisons:
        return None
    spoiled = [x.untyped_storage().data_ptr() for x in results if part("poison").is_in(x)]
    suspects = watch.record.suspects
    for storage in (*spoiled, *suspects):
        if storage in suspects:
            return suspects[storage][1]  # type: ignore[no-any-return]
    return NEVER_WRITTEN if spoiled else None


def add_to(reply: Message, watch: Watch, results: Iterable[Any]) -> None:
    if notes := watch.notes + [NO_TF32] * bool(watch.record and watch.record.asks_for_tf32):
        reply["notes"] = [*reply.get("notes", ()), *notes]
    if watch.choice is None:
        return
    hazards = {"hazard": watch.hazard, "suspect": suspect_of(watch, results)}
    reply["launches"] = {
        **{key: each.message() for key, each in hazards.items() if each},
        "count": watch.launches,
        "configurations": watch.choice.most,
        "taken": [part("sweeps").config_text(*x) for x in watch.choice.taken.items() if x[1]],
        "spoiled": watch.choice.spoiled,
    }
