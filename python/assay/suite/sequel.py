"""What a test computes from a kernel's result, which may magnify the rounding of that result."""

import torch
from torch import Tensor

from assay.checking.replay import Replay
from assay.checking.roundings import HALVES, WORKING_ROUNDINGS
from assay.checking.tape import is_real
from assay.suite.sides import Side
from assay.suite.taping import Taping
from assay.suite.values import Origin, Value, computes


def results_in(given: Side, reference: Side) -> list[Value]:
    """The kernel's floats that the test's own operators read. A custom Function is all kernel."""
    read = {
        parent.copies()[-1]
        for each in set(given.values) - set(reference.values)
        if each.step and computes(each) and not each.step.is_custom
        for parent in each.parents
    }
    own = given.own(reference, Origin.WRITTEN) + given.own(reference, Origin.BORROWED)
    return [each for each in own if each in read and is_real(each.dtype)]


class Sequel(Replay):
    def __init__(self, given: Side, results: list[Value]) -> None:
        taping = Taping(given.operand, lambda each: each.step is None)
        super().__init__(taping.closed(torch.float64))
        self.roundoffs = {
            x.number: torch.finfo(x.dtype).eps / 2 * (1 if x.dtype in HALVES else WORKING_ROUNDINGS)
            for x in results
        }
        self.width, self.generator = 0.0, torch.Generator()
        self.plain = self.run()[0]

    def constant(self, x: Tensor, storage: int) -> Tensor:
        if storage not in self.roundoffs or not self.width:
            return x
        noise = torch.empty(x.shape, device="cpu").uniform_(-1, 1, generator=self.generator)
        return x + x * noise.to(x.device) * (self.width * self.roundoffs[storage])

    def error(self, seed: int, width: float) -> Tensor:
        """How far the compared value moves if the kernel's results are rounded otherwise."""
        self.width = width
        self.generator.manual_seed(seed)
        return (self.run()[0] - self.plain).nan_to_num(0.0, 0.0, 0.0)
