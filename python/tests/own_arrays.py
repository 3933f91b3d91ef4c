"""A small library with arrays and reverse mode of its own. They have no dtype and no shape."""

import numpy as np

import assay


class Var:
    def __init__(self, data, *edges):
        self.data, self.edges = np.asarray(data), edges

    def __mul__(self, other):
        assert isinstance(other, Var)
        return Var(
            self.data * other.data,
            (self, lambda g: g * other.data),
            (other, lambda g: g * self.data),
        )

    def tanh(self, slope=1):
        y = np.tanh(self.data)
        return Var(y, (self, lambda g: g * slope / np.cosh(self.data) ** 2))


def vjp(f, xs, gs):
    totals = {}

    def send(y, g):
        totals[y] = totals.get(y, 0) + g
        for x, pull in y.edges:
            send(x, pull(g))

    for y, g in zip(f(*xs), gs, strict=True):
        send(y, g.data)
    return [Var(totals[x]) if x in totals else None for x in xs]


library = assay.ArrayLibrary(Var, Var, lambda x: x.data, vjp=vjp, name="vars")


def gate(x, w):
    return x.tanh() * w


def commuted(x, w):
    return w * x.tanh()


def steep(x, w):
    return x.tanh(slope=1.01) * w


def shifted(x, w):
    return Var(x.data + 1e-3, (x, lambda g: g)).tanh() * w


def widening(x, w):
    return Var(x.data.astype("f8"), (x, lambda g: g.astype(x.data.dtype))).tanh() * w


def writing(x, w):
    y = gate(Var(x.data.copy(), (x, lambda g: g)), w)
    x.data[...] = 0
    return y
