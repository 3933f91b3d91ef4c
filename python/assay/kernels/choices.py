"""Which answers are right for an integer result, where ties or rounding leave a choice."""

from collections.abc import Iterator, Sequence

import numpy as np

from assay.dtypes import Numbers


def picks_from(x: Numbers, indices: Numbers, axis: int | None) -> Numbers | None:
    """The elements of x that the indices name, if they fit it."""
    length = x.size if axis is None else x.shape[axis]
    if indices.min() < 0 or indices.max() >= length:
        return None
    if axis is None:
        return np.asarray(x.reshape(-1)[indices])
    kept = np.expand_dims(indices, axis) if indices.ndim == x.ndim - 1 else indices
    fits = kept.ndim == x.ndim and np.array_equal(
        np.delete(kept.shape, axis), np.delete(x.shape, axis)
    )
    return (
        np.take_along_axis(x, kept.astype(np.int64), axis).reshape(indices.shape) if fits else None
    )


def has_repeats(indices: Numbers, axis: int) -> bool:
    return bool((np.diff(np.sort(indices, axis), axis=axis) == 0).any())


class Choices:
    def __init__(self, truth: Numbers) -> None:
        self.truth, self.samples = truth, [truth]

    def add_sample(self, sample: Numbers) -> None:
        if sample.shape == self.truth.shape and not np.array_equal(sample, self.truth):
            self.samples.append(sample)

    def readings(self, inputs: Sequence[Numbers]) -> Iterator[tuple[Numbers, int | None]]:
        """Each input and axis under which all samples are indices of equal elements."""
        for x in inputs:
            for axis in (*range(x.ndim), None):
                picked = [picks_from(x, sample, axis) for sample in self.samples]
                if all(each is not None and np.array_equal(each, picked[0]) for each in picked):  # type: ignore[arg-type]
                    yield x, axis

    def outside(self, given: Numbers, inputs: Sequence[Numbers]) -> Numbers:
        """An index is right if it names an equal element, and no element twice. Any other integer
        must lie between the samples."""
        if len(self.samples) == 1 or self.truth.dtype == bool:
            return np.asarray(np.all([given != sample for sample in self.samples], axis=0))
        for x, axis in self.readings(inputs):
            picked, wanted = picks_from(x, given, axis), picks_from(x, self.truth, axis)
            is_list = (
                axis is not None
                and given.ndim == x.ndim
                and not any(has_repeats(each, axis) for each in self.samples)
            )
            if picked is None or (is_list and axis is not None and has_repeats(given, axis)):
                return np.asarray(given != self.truth)
            return np.asarray(picked != wanted)
        least, most = np.min(self.samples, axis=0), np.max(self.samples, axis=0)
        # Among many tied elements, the samples show only some.
        is_open = most - least > 1
        return np.asarray(
            (given < np.where(is_open, least.min(), least))
            | (given > np.where(is_open, most.max(), most))
        )
