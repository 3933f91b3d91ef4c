"""The truth and its samples, from the tape of a PyTorch reference."""

import math
import random

import torch

from assay.checking import roundings as rules
from assay.checking.attentions import attentions_of
from assay.checking.exponentials import Exponentials
from assay.checking.replay import LARGE, Replay, is_spent, sample_dtype
from assay.checking.rounded import PIECE, Rounded, noise_table, pieces
from assay.checking.tape import Operation, Place, Tape, whole_storage
from assay.dtypes import Numbers
from assay.wire import Message


class Truth(Replay):
    """Beside 16 bits f32 is exact enough, so a large result is kept in that from its last step."""

    def __init__(self, tape: Tape) -> None:
        super().__init__(tape)
        self.large = {
            y.storage
            for y in tape.results
            if y.dtype in rules.HALVES and math.prod(y.shape) >= LARGE
        }
        self.large -= {y.storage for y in tape.results if y.dtype != tape.dtypes[y.storage]}
        self.last_steps = {
            place.storage: step
            for step, operation in enumerate(tape.operations if self.large else ())
            for place in operation.operands + operation.results
        }

    def perform(self, step: int, operation: Operation) -> None:
        super().perform(step, operation)
        for storage in self.large:
            if self.last_steps.get(storage) == step:
                self.live[storage] = in_f32(whole_storage(self.live[storage]))


def in_f32(x: torch.Tensor) -> torch.Tensor:
    """What is past its range stays past that of bf16."""
    narrow, top = x.float(), torch.finfo(torch.float32).max
    for piece, wide in zip(narrow.split(PIECE), x.split(PIECE), strict=True):
        if piece.isinf().any():
            piece.copy_(torch.where(wide.isinf(), wide, wide.clamp(-top, top)))
    return narrow


class Uncancelled(Replay):
    """Gives each term of a derivative a random sign, so that a sum shows the size of its terms."""

    def __init__(self, tape: Tape, seed: int) -> None:
        super().__init__(tape, sample_dtype(tape))
        self.source = random.Random(seed)
        # Every other sample keeps the signs within a row, whose terms may share an error.
        self.keeps_rows = seed % 2 == 0

    def operand(self, step: int, x: torch.Tensor, place: Place) -> torch.Tensor:
        operation = self.tape.operations[step]
        adds = operation.name in rules.ADDITIONS or rules.mixes_elements(operation)
        if not adds or place.storage not in self.tape.derived:
            return x
        if not (x.is_contiguous() and is_spent(operation, place)):
            x = x.resolve_conj().resolve_neg().clone()
        table = noise_table(x.device, self.real)
        for piece, _ in pieces(x, None):
            start = self.source.randrange(len(table) - PIECE)
            shape = (*piece.shape[:-1], 1) if self.keeps_rows and x.ndim else piece.shape
            factors = table[start : start + math.prod(shape)].view(shape)
            # Signs alone would let two equal terms cancel in every other sample.
            piece.mul_(factors.add(factors.sign(), alpha=0.45))
        return x


class Untied(Replay):
    """Breaks ties by far less than any rounding: by a ramp up, a ramp down, or at random."""

    def __init__(self, tape: Tape, request: Message, focus: Numbers | None) -> None:
        super().__init__(tape)
        self.seed, self.in_inputs = request["seed"], request["sample"] == "nudged"
        self.generator = torch.Generator().manual_seed(self.seed)
        self.focus = focus
        self.focused = None if focus is None else tape.arguments[request["argument"]].storage

    def nudged(self, x: torch.Tensor) -> torch.Tensor:
        if x.is_complex() or not x.numel():
            return x
        sign, pattern = (1, -1)[self.seed % 2], torch.empty(x.shape, device="cpu")
        if self.focus is not None:
            pattern.uniform_(0.5, 1, generator=self.generator).mul_(
                torch.from_numpy(self.focus)
            ).mul_(sign)
        elif self.seed < 2:
            torch.linspace(sign / 2, sign, x.numel(), out=pattern.view(-1), device="cpu")
        else:
            pattern.normal_(generator=self.generator)
        size = x.abs().nan_to_num_(0.0, 0.0)
        # The lowest number is a mask, and says nothing of the others' size.
        usual = float(size.where(size < 1e38, 0).mean()) or 1
        return x + 1e-10 * torch.where(size > 0, size, usual) * pattern.to(x.device)

    def constant(self, x: torch.Tensor, storage: int) -> torch.Tensor:
        is_meant = (
            storage == self.focused and self.focus is not None and self.focus.size == x.numel()
        )
        return self.nudged(x) if self.in_inputs and (self.focus is None or is_meant) else x

    def operand(self, step: int, x: torch.Tensor, place: Place) -> torch.Tensor:
        operation = self.tape.operations[step]
        is_open = operation.name in rules.ORDERINGS and not operation.keywords.get("stable")
        if not is_open or self.in_inputs:
            return x
        # Masks are tied too.
        return self.nudged(x.clamp(min=-1e300) if x.dtype == torch.float64 else x)


class Samples:
    def __init__(self, tape: Tape) -> None:
        self.tape = tape
        self.has_products = any(each.name in rules.PRODUCTS for each in tape.operations)
        self.roundings: tuple[list[rules.Rounding], Exponentials, dict[int, int]] | None = None
        self.notes: list[str] = []
        if self.has_products and any(
            rules.uses_tf32(each, tape.device) for each in tape.operations
        ):
            self.notes.append(
                "PyTorch's settings allow TF32 on this device, so its rounding was allowed"
            )

    def facts(self) -> Message:
        return {
            "work": self.tape.work,
            "sums": rules.has_sums(self.tape),
            "products": self.has_products,
            "rounded_factor": rules.has_rounded_factor(self.tape),
        }

    def truth(self) -> list[torch.Tensor]:
        replay = Truth(self.tape)
        truth = replay.run()
        self.notes += [
            f"{name} has no float64 form, so its own result was taken as true"
            for name in sorted(replay.native)
        ]
        return truth

    def draw(self, request: Message, focus: Numbers | None) -> list[torch.Tensor]:
        kind = request["sample"]
        if kind == "terms":
            return Uncancelled(self.tape, request["seed"]).run()
        if kind in ("rounded", "wide"):
            if self.roundings is None:
                withdrawn = request["withdrawn"] + ["equal-terms"] * (not request["equal_terms"])
                self.roundings = (
                    rules.roundings_of(self.tape, "narrow" in request, withdrawn),
                    Exponentials(self.tape, withdrawn),
                    {} if "sum-from-output" in withdrawn else attentions_of(self.tape),
                )
            return Rounded(self.tape, *self.roundings, request).run()
        has_orderings = any(each.name in rules.ORDERINGS for each in self.tape.operations)
        return Untied(self.tape, request, focus).run() if kind == "nudged" or has_orderings else []
