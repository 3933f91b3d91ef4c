"""RNN, GRU and LSTM. Each time step is judged on the hidden state that the runtime really had, so
errors do not pile up. Tensors are laid out as [time, batch, feature]."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from assay.models.activations import FORMULAS
from assay.models.node import Node, Translation
from assay.models.terms import Term, known, only_if, step

Activation = Callable[[Term], Term]


def activations(n: Node, usual: list[str]) -> Iterator[Activation]:
    """Those of one direction after the other. Each takes the parameters that it needs in turn."""
    given = {key: list(n.get(f"activation_{key}", [])) for key in ("alpha", "beta")}
    spellings = {name.lower(): name for name in FORMULAS}
    for name in [each.decode() for each in n.get("activations", [])] or usual * 2:
        only_if(name.lower() in spellings, f"the activation {name}")
        formula, defaults = FORMULAS[spellings[name.lower()]]
        taken = [given[key].pop(0) if given.get(key) else x for key, x in defaults.items()]
        yield lambda x, formula=formula, taken=taken: formula(n, x, *taken)  # type: ignore[misc]


class Direction:
    def __init__(self, n: Node, place: int, states: Any, gates: int) -> None:
        self.n, self.place, self.gates = n, place, gates
        self.x = n.value().swapaxes(0, 1) if n.get("layout", 0) else n.value()
        length, self.batch = self.x.shape[:2]
        self.is_live = np.arange(length)[:, None, None] < np.reshape(n.value(4, length), (-1, 1))
        is_reverse = place == 1 or n.get("direction") == "reverse"
        self.times = range(length)[:: -1 if is_reverse else 1]
        self.earlier, h = np.empty_like(states), self.initial(5)
        for t in self.times:
            self.earlier[t], h = h, np.where(self.is_live[t], states[t], h)

    def initial(self, place: int) -> Any:
        if not self.n.has(place):
            return np.zeros((self.batch, self.n.shape(2)[2]), self.n.dtype)
        return np.take(self.n.value(place), self.place, self.n.get("layout", 0))

    def linear(self, x: Term, side: int, gate: int) -> Term:
        """x·Wᵀ + Wb on side 0, and x·Rᵀ + Rb on side 1."""
        weight = np.split(self.n.value(1 + side)[self.place], self.gates)[gate]
        y = step("matmul", x, known(weight.T))
        if not self.n.has(3):
            return y
        return step(
            "add", y, known(self.n.value(3)[self.place].reshape(2, self.gates, -1)[side, gate])
        )

    def gate(self, gate: int) -> Term:
        return step(
            "add", self.linear(known(self.x), 0, gate), self.linear(known(self.earlier), 1, gate)
        )

    def clipped(self, x: Term) -> Term:
        limit = self.n.get("clip")
        return x if limit is None else step("clamp", x, -limit, limit)

    def while_live(self, t: int, new: Term, old: Term) -> Term:
        return new if self.is_live[t].all() else step("where", known(self.is_live[t]), new, old)

    def outputs(self, states: Term) -> list[Term]:
        """All hidden states, which are 0 past a sequence's end, and the last."""
        last = known(self.initial(5))
        for t in self.times:
            last = self.while_live(t, step("select", states, 0, t), last)
        return [step("where", known(self.is_live), states, 0.0), last]


def plain(d: Direction, f: Activation) -> list[Term]:
    return d.outputs(f(d.clipped(d.gate(0))))


def gated(d: Direction, f: Activation, g: Activation) -> list[Term]:
    update, reset = (f(d.clipped(d.gate(i))) for i in (0, 1))
    if d.n.get("linear_before_reset", 0):
        kept = step("mul", reset, d.linear(known(d.earlier), 1, 2))
    else:
        kept = d.linear(step("mul", reset, known(d.earlier)), 1, 2)
    new = g(d.clipped(step("add", d.linear(known(d.x), 0, 2), kept)))
    fresh = step("mul", step("add", step("neg", update), 1), new)
    return d.outputs(step("add", fresh, step("mul", update, known(d.earlier))))


def with_cells(d: Direction, f: Activation, g: Activation, h: Activation) -> list[Term]:
    """The gates come in the order input, output, forget, cell."""
    gates, cell, states = [d.gate(i) for i in range(4)], known(d.initial(6)), {}

    def opening(gate: int, t: int, seen: Term | None) -> Term:
        x = step("select", gates[gate], 0, t)
        if seen and d.n.has(7):
            x = step("add", x, step("mul", seen, known(d.n.value(7)[d.place].reshape(3, -1)[gate])))
        return d.clipped(x)

    for t in d.times:
        taken = f(opening(0, t, cell))
        is_coupled = d.n.get("input_forget", 0)
        kept = step("add", step("neg", taken), 1) if is_coupled else f(opening(2, t, cell))
        new = step("add", step("mul", kept, cell), step("mul", taken, g(opening(3, t, None))))
        states[t] = step("mul", f(opening(1, t, new)), h(new))
        cell = d.while_live(t, new, cell)
    return [*d.outputs(step("stack", [states[t] for t in sorted(states)], 0)), cell]


def recurrence(cell: Callable[..., list[Term]], gates: int, usual: list[str]) -> Translation:
    def translate(n: Node) -> list[Term]:
        states, layout, functions = n.show(1)[0], n.get("layout", 0), activations(n, usual)
        states = states.transpose(1, 2, 0, 3) if layout else states
        directions = [
            cell(Direction(n, place, states[:, place], gates), *(next(functions) for _ in usual))
            for place in range(n.shape(1)[0])
        ]
        every, *last = map(list, zip(*directions, strict=True))
        y = step("stack", every, 1)
        # Nothing says what a sequence of no length leaves.
        is_empty = np.reshape(n.value(4, 1) == 0, (-1, 1, 1) if layout else (-1, 1))
        n.open[1] = n.open[2] = is_empty
        y = step("permute", y, [2, 0, 1, 3]) if layout else y
        return [y, *(step("stack", each, layout) for each in last)]

    return translate


RECURRENT: dict[str, Translation] = {
    "RNN": recurrence(plain, 1, ["Tanh"]),
    "GRU": recurrence(gated, 3, ["Sigmoid", "Tanh"]),
    "LSTM": recurrence(with_cells, 4, ["Sigmoid", "Tanh", "Tanh"]),
}
