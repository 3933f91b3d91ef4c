"""A softmax is the same for any shift of its scores, but its roundings are not.

Shares may be exp(x - logsumexp(x)), whose exponent errs by a rounding of that logarithm. And if the
maximum is subtracted under differentiation, it gets a sum of terms that cancel."""

from collections.abc import Collection

from torch import Tensor

from assay.checking.tape import Operation

FUSED = ("_softmax", "_safe_softmax", "_log_softmax", "logsumexp")


def sizes_of(x: Tensor) -> Tensor:
    return x.abs().nan_to_num_(0.0, 0.0)


def fits(part: Tensor, whole: Tensor) -> bool:
    pairs = zip(part.shape[::-1], whole.shape[::-1], strict=False)
    return part.ndim <= whole.ndim and all(size in (1, other) for size, other in pairs)


class Softmaxes:
    """Follows one replay, and knows a softmax by its operator or by its steps."""

    def __init__(self, has_derivatives: bool, is_wide: bool, withdrawn: Collection[str]) -> None:
        self.takes_logsumexp = "shares-from-logsumexp" not in withdrawn
        self.derives_maximum = has_derivatives and "derived-maximum" not in withdrawn
        self.is_wide = is_wide
        # All by storage. Where the largest scores are, and along which axes.
        self.peaks: dict[int, tuple[Tensor, list[int]]] = {}
        # The size of the shift, in x - shift, and in its exponential.
        self.shifts: dict[int, Tensor] = {}
        self.weights: dict[int, Tensor] = {}

    def error_in(
        self, operation: Operation, operands: list[Tensor], y: Tensor, working: float, own: float
    ) -> Tensor | None:
        """The size of a further rounding in y. `own` is the roundoff of the step's own terms."""
        name, x, made = operation.name, operands[0], operation.results[0].storage
        first, last = operation.operands[0].storage, operation.operands[-1].storage
        error = None
        if name in FUSED and x.numel() and x.ndim:
            top = x.amax(operation.arguments[1], keepdim=True)
            if self.derives_maximum:
                self.peaks[made] = x == top, operation.arguments[1]
            if self.takes_logsumexp and name != "logsumexp":
                error = sizes_of(top).mul_(working) * (1 if name == "_log_softmax" else y)
        elif name.endswith("softmax_backward_data") and last in self.peaks:
            error = self.sum_at_the_maximum(x if "log" in name else x * operands[1], last).mul_(own)
        elif name == "sub" and len(operands) == 2:
            if operands[1].numel() < y.numel() and self.takes_logsumexp:
                self.shifts[made] = sizes_of(operands[1])
            if last in self.peaks:
                self.peaks[made] = self.peaks[last]
        elif name == "exp":
            if first in self.shifts:
                self.weights[made] = self.shifts[first]
            error = own * self.peaks[first][0] if first in self.peaks else None
        elif name == "div" and first in self.weights and fits(self.weights[first], y):
            error = working * self.weights[first] * sizes_of(y)
        return error if error is not None and fits(error, y) else None

    def sum_at_the_maximum(self, terms: Tensor, shares: int) -> Tensor:
        """The terms may all round one way. A wide sample has that, so that it counts as a jump, and
        so at these elements alone."""
        is_top, axes = self.peaks[shares]
        total = terms.sum(axes, keepdim=True).abs_() + terms.norm(2, axes, keepdim=True)
        total += terms.norm(1, axes, keepdim=True) * self.is_wide / 4
        return sizes_of(total) * (is_top if is_top.shape == terms.shape else 0)
