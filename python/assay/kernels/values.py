"""Harder values for an argument, each made from its own and on its own scale."""

import re
from collections.abc import Callable

import numpy as np

from assay.dtypes import Numbers

Random = np.random.Generator
Change = Callable[[Numbers, float, Random], Numbers]


def rows_of(x: Numbers) -> tuple[int, ...]:
    return (*x.shape[:-1], 1)


def dominated(x: Numbers, size: float, random: Random) -> Numbers:
    """One element of each row: the first, the last or any."""
    length = x.shape[-1]
    places = random.choice([0, length - 1, *random.integers(length, size=2)], rows_of(x))
    return np.where(np.arange(length) == places, 32 * size, x)


def tied(x: Numbers, size: float, _: Random) -> Numbers:
    step = 2.0 ** np.round(np.log2(size))
    rounded: Numbers = np.round(x / step) * step + 0.0
    return rounded


CHANGES: dict[str, Change] = {
    "negative": lambda x, _, __: -abs(x),
    "positive": lambda x, _, __: abs(x),
    "of both signs": lambda x, _, random: np.where(random.random(x.shape) < 0.5, x, -x),
    "zero": lambda x, _, __: np.zeros_like(x),
    "partly zero": lambda x, _, random: np.where(random.random(x.shape) < 0.3, 0, x),
    "zero in some rows": lambda x, _, random: np.where(random.random(rows_of(x)) < 0.4, 0, x),
    "tied": tied,
    "small integers": lambda x, _, random: random.integers(0, 4, x.shape).astype(np.float64),
    "constant": lambda x, size, random: np.full_like(x, size * random.uniform(0.5, 1.5)),
    "dominated by one element of each row": dominated,
    "uneven between rows": lambda x, _, random: x * 2.0 ** random.integers(-6, 6, rows_of(x)),
    "ascending": lambda x, _, __: np.sort(x),
    "descending": lambda x, _, __: -np.sort(-x),
    "shuffled": lambda x, _, random: random.permutation(x.reshape(-1)).reshape(x.shape),
}
# The reference must be asked where that is, so it has no row above.
IGNORED = "NaN where it is ignored"
TIE_MAKERS = {"zero", "partly zero", "zero in some rows", "tied", "small integers", "constant"}
SCALED = re.compile(r"scaled by 2\^(-?\d{1,3})")
OFFSET = re.compile(r"offset by (-?\d{1,9}) times its size")


def scaled(exponent: int) -> str:
    return f"scaled by 2^{exponent}"


def offset(factor: int) -> str:
    return f"offset by {factor} times its size"


def family_of(kind: str) -> str:
    if match := SCALED.fullmatch(kind):
        return "small" if int(match[1]) < 0 else "large"
    if OFFSET.fullmatch(kind):
        return "offset"
    if kind == IGNORED:
        return "nan"
    if kind not in CHANGES:
        raise ValueError(f"values cannot be {kind!r}")
    return "ties" if kind in TIE_MAKERS else kind.split(" by ")[0].split(" between ")[0]


def masks_in(x: Numbers) -> Numbers:
    """What is not finite, or far below all the rest, means "left out" and is no value."""
    low = x <= -1e4
    is_apart = low.any() and not ((x < -1e3) & ~low).any() and not (x > 1e3).any()
    masks: Numbers = ~np.isfinite(x) | (low & is_apart)
    return masks


def size_of(x: Numbers) -> float:
    """The root mean square of the finite elements, as far as 65,536 of them show it."""
    some = x.reshape(-1)[:: x.size >> 16 | 1]
    some = some[np.isfinite(some)]
    top = float(abs(some).max(initial=0))
    return top * float(np.sqrt(np.mean((some / top) ** 2))) if top else 0.0


def changed(made: Numbers, kinds: tuple[str, ...], random: Random) -> tuple[Numbers, float]:
    """The new values, and by what factor their size has grown."""
    masks = np.atleast_1d(masks_in(made))
    x = np.where(masks, 0, made) if masks.any() else np.atleast_1d(made)
    before = size_of(x) or 1.0
    for kind in kinds:
        size = size_of(x) or 1.0
        if match := SCALED.fullmatch(kind):
            x = x * 2.0 ** int(match[1])
        elif match := OFFSET.fullmatch(kind):
            x = x + int(match[1]) * size
        elif kind != IGNORED:
            x = CHANGES[kind](x, size, random)
    growth = size_of(x) / before if size_of(made) else 1.0
    return (np.where(masks, made, x) if masks.any() else x).reshape(made.shape), growth
