"""Describes a wrong result. Each hint is checked on all elements, and none guesses at a cause."""

import numpy as np

from assay.dtypes import Numbers
from assay.kernels.allowance import Allowance, Misfit, Reader


def element_name(index: int, shape: tuple[int, ...], is_complex: bool) -> str:
    """`shape` has the parts of a complex number as its last axis."""
    places = [int(each) for each in np.unravel_index(index, shape)] if shape else []
    part = (".real", ".imag")[places.pop()] if is_complex else ""
    return (f"[{','.join(map(str, places))}]" if places else "") + part


def region_hints(outside: Numbers) -> list[str]:
    """The stretch of each axis to which the wrong elements keep."""
    count = int(outside.sum())
    hints = [f"{count} of {outside.size} elements {'is' if count == 1 else 'are'} wrong"]
    for axis, size in enumerate(outside.shape if count > 1 else ()):
        places = np.flatnonzero(outside.any(axis=tuple(np.delete(range(outside.ndim), axis))))
        first, last = int(places[0]), int(places[-1])
        # Scattered elements would keep to such a stretch by chance less than once in 1,000 times.
        if ((last - first + 1) / size) ** (count - 1) < 1e-3:
            where = f"index {first}" if first == last else f"indices {first} to {last}"
            hints.append(f"all of them lie at {where} of axis {axis}, whose size is {size}")
    return hints


def value_hints(
    allowance: Allowance, given: Reader, misfit: Misfit, shape: tuple[int, ...]
) -> list[str]:
    hints = []
    if misfit.count and allowance.truth.size > 1:
        hints = region_hints(allowance.outside(given).reshape(shape))
    if not any(given(part).any() for part in allowance.parts()):
        return [*hints, "it is zero throughout"]
    factor = 1 + misfit.bias
    if allowance.judged >= 4 and np.isfinite(factor) and factor:
        rest = allowance.measure(lambda part: given(part) / factor)
        if rest.excess <= 1 and abs(misfit.bias) * allowance.size > misfit.spread / 2:
            digits = min(3 - int(np.log10(min(abs(misfit.bias), 1))), 17)
            hints.append(f"it is the true result times a factor of {factor:.{digits}g}")
    return hints


def reason_for(misfit: Misfit) -> str:
    if misfit.test == "spread":
        ratio = misfit.spread / misfit.spread_limit
        return f"on the whole its errors are {ratio:.3g} times the most that rounding explains"
    if misfit.test == "bias":
        side = "large" if misfit.bias > 0 else "small"
        return (
            f"on the whole it is {100 * abs(misfit.bias):.2g}% too {side}, "
            f"where rounding explains {100 * misfit.bias_limit:.2g}%"
        )
    return "outside the allowance"
