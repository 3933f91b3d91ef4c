"""Which trials a kernel gets. Each depends on the seed and its own number alone."""

import bisect
import inspect
import math
import random
from collections.abc import Sequence
from dataclasses import replace

from assay.kernels.layouts import LAYOUTS, OVERLAPPING
from assay.kernels.problem import Argument, Problem
from assay.kernels.trial import COTANGENTS, Sizes, Trial
from assay.kernels.values import CHANGES, IGNORED, offset, scaled

Values = dict[str, tuple[str, ...]]
# Elements in the arguments of most trials, of those with one largest size, and of those with all.
ORDINARY, LONG, LARGEST = 1 << 17, 1 << 20, 1 << 23
# The places of the large trials repeat with this period.
ROUND = 128
# Tiny values bring out an epsilon, and 2^7 is past the overflow of exp.
SCALES = (-20, -14, -10, -6, -3, 2, 4, 6, 7, 9)
OFFSETS = (-128, -8, 8, 128, 1024)
# A library that compiles for each shape gets this many sets of sizes in a round.
SETS_OF_SIZES = 8


def nearest(allowed: Sequence[int], size: float) -> int:
    place = bisect.bisect_left(allowed, size)
    return min(allowed[max(place - 1, 0) : place + 1], key=lambda each: abs(each - size))


def usual_sizes(problem: Problem) -> dict[str, int]:
    """The maker's defaults, or else middling sizes that differ."""
    parameters = inspect.signature(problem.maker).parameters
    sizes = {}
    for place, (name, allowed) in enumerate(problem.sizes.items()):
        default = parameters[name].default if name in parameters else None
        middling = max(3, 48 // len(problem.sizes)) + 3 * place
        sizes[name] = nearest(allowed, default if isinstance(default, int) else middling)
    return sizes


def elements_in(arguments: Sequence[Argument]) -> int:
    return sum(math.prod(each.tensor.shape) for each in arguments if not each.is_state) or 1


class Drawing:
    def __init__(self, problem: Problem, seed: int, plain: Sequence[Argument]) -> None:
        self.problem, self.seed, self.plain = problem, seed, plain
        self.usual = usual_sizes(problem)
        self.powers = {name: self.power_of(name) for name in problem.sizes}
        self.varying = [each.name for each in plain if each.can_vary]
        self.deck = self.deck_of_values()

    def power_of(self, name: str) -> float:
        """p, where the elements grow as size^p. It is 0 for a number that shapes nothing."""
        allowed, usual = self.problem.sizes[name], self.usual[name]
        other = nearest(allowed, 4 * max(usual, 1))
        if other == usual:
            other = (
                allowed[max(allowed.index(usual) - 1, 0)]
                if len(allowed) < 16
                else nearest(allowed, usual / 4)
            )
        if other == usual:
            other = allowed[min(1, len(allowed) - 1)]
        try:
            made = self.problem.make({**self.usual, name: other}, self.seed)
            shapes = [tuple(array.shape) for _, array in self.problem.subject(made).inputs]
        except Exception:
            return 1.0
        ratios = [
            abs(math.log(max(math.prod(shape), 1) / max(math.prod(each.tensor.shape), 1)))
            for shape, each in zip(shapes, self.plain, strict=False)
        ]
        return max(ratios, default=0) / (abs(math.log(max(other, 1) / max(usual, 1))) or 1)

    def estimate(self, sizes: Sizes) -> float:
        growth = (
            (max(size, 1) / max(self.usual[name], 1)) ** self.powers[name]
            for name, size in sizes.items()
        )
        return float(elements_in(self.plain) * math.prod(growth))

    def within(
        self, sizes: dict[str, int], most: int, source: random.Random, spared: str = ""
    ) -> Sizes:
        while self.estimate(sizes) > most:
            names = [
                name
                for name, size in sizes.items()
                if self.powers[name] and name != spared and size > self.problem.sizes[name][0]
            ]
            if not names:
                break
            name = source.choices(names, [max(sizes[each], 1) for each in names])[0]
            allowed = self.problem.sizes[name]
            smaller = nearest(allowed, sizes[name] * source.uniform(0.3, 0.7))
            sizes[name] = min(smaller, allowed[allowed.index(sizes[name]) - 1])
        return sizes

    def size_for(self, allowed: Sequence[int], source: random.Random) -> int:
        turn = source.random()
        if turn < 0.2:
            return source.choice([allowed[0], nearest(allowed, 1), allowed[-1]])
        if turn < 0.5 and len(allowed) > 16:
            power = 2 ** source.randint(1, max(allowed[-1], 2).bit_length() - 1)
            return nearest(allowed, power + source.choice((-1, 0, 1, 1)))
        return allowed[source.randrange(len(allowed))]

    def large_sizes(self, place: int, source: random.Random) -> Sizes | None:
        """All at their largest, and then each in turn."""
        allowed = self.problem.sizes
        if place in (4, 28):
            most = LARGEST if place == 4 else LONG
            return self.within({name: each[-1] for name, each in allowed.items()}, most, source)
        turn = place // 4 - 1
        if place % 4 != 2 or not 0 <= turn < 2 * len(allowed):
            return None
        name = list(allowed)[turn % len(allowed)]
        others = (
            self.usual
            if turn < len(allowed)
            else {each: self.size_for(allowed[each], source) for each in allowed}
        )
        return self.within({**others, name: allowed[name][-1]}, LONG, source, spared=name)

    def is_large(self, number: int) -> bool:
        return (
            bool(self.problem.sizes)
            and self.large_sizes(number % ROUND, random.Random(0)) is not None
        )

    def sizes_for(self, number: int) -> Sizes:
        allowed = self.problem.sizes
        if self.problem.library.compiles_each_shape:
            number += (0, 3, 4, 5, 6, 7, 9, 10)[number % SETS_OF_SIZES] - number % ROUND
        source = random.Random(f"{self.seed} sizes {number}")
        if number < 3:
            return self.usual
        if number % ROUND == 3:
            return {name: each[0] for name, each in allowed.items()}
        if (large := self.large_sizes(number % ROUND, source)) is not None:
            return large
        sizes = {name: self.size_for(each, source) for name, each in allowed.items()}
        if number % 8 == 7 and sizes:
            shared = min(source.choice(list(sizes.values())), source.randint(2, 48))
            sizes = {name: nearest(each, shared) for name, each in allowed.items()}
        return self.within(sizes, ORDINARY, source)

    def deck_of_values(self) -> list[Values]:
        """Each hard kind for all arguments together, and the hardest for each alone."""
        source = random.Random(f"{self.seed} deck")
        shared = [
            *map(scaled, (-20, -14, -6, 4, 7)),
            *map(offset, (-128, 8, 128)),
            *CHANGES,
            IGNORED,
            IGNORED,
        ]
        deck: list[Values] = [dict.fromkeys(self.varying, (kind,)) for kind in shared]
        hardest = [*map(scaled, (-20, -10, 7)), offset(128), offset(-128), "zero", "of both signs"]
        alone: list[Values] = [{name: (kind,)} for name in self.varying for kind in hardest]
        deck += source.sample(alone, min(len(alone), 35)) if len(self.varying) > 1 else []
        source.shuffle(deck)
        return deck

    def values_for(self, number: int, source: random.Random) -> Values:
        if number in (1, 2):
            return dict.fromkeys(self.varying, (scaled(-10 if number == 1 else 6),))
        if number % 4 == 0 or number in (3, 6, 10, 14):
            return {}
        turn = number - number // 4 - 4
        if 0 <= turn < len(self.deck) or source.random() < 0.3:
            return self.deck[turn % len(self.deck)]
        values: Values = {}
        for name in [*self.varying, COTANGENTS]:
            kinds = [source.choice(list(CHANGES))] if source.random() < 0.4 else []
            if name == COTANGENTS:
                kinds += [scaled(source.randint(-4, 4) or 1)] if source.random() < 0.3 else []
            elif source.random() < 0.5:
                kinds.append(source.choice([*map(scaled, SCALES), *map(offset, OFFSETS)]))
            if kinds:
                values[name] = tuple(kinds)
        return values

    def layouts_for(self, number: int, source: random.Random) -> dict[str, str]:
        def may_overlap(each: Argument) -> bool:
            return each.can_vary and not each.may_be_written

        overlaps = {each.name: may_overlap(each) for each in self.plain if not each.is_state}
        overlaps[COTANGENTS] = COTANGENTS not in self.problem.mutates
        if (
            not self.problem.library.has_strides
            or number % 2 == 0
            and number != 2
            and source.random() < 0.7
        ):
            return {}
        if number < 3:
            return dict.fromkeys(overlaps, "row-padded" if number == 1 else "transposed")
        share = source.choice([0.3, 0.3, 1])
        common = [*LAYOUTS, "transposed", "row-padded", "row-padded"]
        drawn = {name: source.choice(common) for name in overlaps if source.random() < share}
        return {
            name: each for name, each in drawn.items() if overlaps[name] or each not in OVERLAPPING
        }

    def with_history(self, trial: Trial, number: int, source: random.Random) -> Trial:
        """The earlier call keeps the shapes, and may differ in the numbers that shape nothing."""
        if self.is_large(number) or self.estimate(trial.sizes) > LONG and number != 3:
            return trial
        earlier = {
            name: size if self.powers[name] else source.choice(self.problem.sizes[name])
            for name, size in trial.sizes.items()
        }
        is_first = number in (3, 5)
        return replace(
            trial,
            earlier=earlier if is_first or source.random() < 0.1 else None,
            later=is_first or source.random() < 0.1,
        )

    def trial(self, number: int) -> Trial:
        """The first is the plainest."""
        source, modes = random.Random(f"{self.seed} trial {number}"), self.problem.modes
        if not any(each.has_derivative for each in self.plain):
            modes = ["value"]
        # A kernel may take another path where no gradient is asked for.
        mode = "value" if number % 16 in (8, 11) else modes[(number + number // 4) % len(modes)]
        trial = Trial(source.randrange(1 << 31), mode, self.sizes_for(number))
        if number == 0:
            return trial
        values, layouts = dict(self.values_for(number, source)), self.layouts_for(number, source)
        if mode == "value":
            values.pop(COTANGENTS, None)
            layouts.pop(COTANGENTS, None)
        return self.with_history(replace(trial, values=values, layouts=layouts), number, source)
