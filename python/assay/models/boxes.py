"""The boxes that a detector keeps."""

from typing import Any

import numpy as np

from assay.models.node import Node, Translation
from assay.models.terms import Term, known, only_if

# An overlap is a ratio of differences of coordinates, which f32 rounds at the boxes' distance from
# the origin. A node with one this near its threshold may go either way, and is not decided.
NEAR = 2.0**-12


def corners(n: Node) -> tuple[Any, Any]:
    first, second = np.split(n.value().astype(np.float64), 2, -1)
    if not n.get("center_point_box", 0):
        return np.minimum(first, second), np.maximum(first, second)
    only_if(np.all(second >= 0), "a meaning for a box of negative size")
    return first - second / 2, first + second / 2


def overlaps(low: Any, high: Any, box: int, others: Any) -> Any:
    """Intersection over union."""
    sides = np.minimum(high[box], high[others]) - np.maximum(low[box], low[others])
    common = sides.clip(0).prod(-1)
    union = (high[box] - low[box]).prod() + (high[others] - low[others]).prod(-1) - common
    return np.where(common > 0, common / union, 0)


def kept_boxes(n: Node) -> Term:
    most, limit, floor = (np.ravel(n.value(i, x))[0] for i, x in ((2, 0), (3, 0), (4, -np.inf)))
    (low, high), rows = corners(n), []
    for image, kind in np.ndindex(*n.shape(1)[:2]):
        scores, kept = n.value(1)[image, kind], list[int]()
        only_if(not np.any(scores == floor), "a rule for a score at its threshold")
        left = np.argsort(-scores)[: np.count_nonzero(scores > floor)]
        while left.size and len(kept) < most:
            best, left = left[0], left[1:]
            only_if(not np.any(scores[left[:1]] == scores[best]), "an order for equal scores")
            shares = overlaps(low[image], high[image], best, left)
            is_near = (shares > 0) & (abs(shares - limit) <= NEAR * limit)
            only_if(not is_near.any(), "a verdict on an overlap at its threshold")
            kept.append(best)
            left = left[shares <= limit]
        rows += [(image, kind, box) for box in kept]
    return known(np.reshape(rows, (-1, 3)), np.int64)


BOXES: dict[str, Translation] = {"NonMaxSuppression": kept_boxes}
