"""Activations, by the formulas of ONNX's specification. Fused and recurrent nodes use them too."""

from collections.abc import Callable
from typing import Any

from assay.models.node import CANCELS, Node, Translation
from assay.models.terms import Term, step

SELU_ALPHA, SELU_GAMMA = 1.67326319217681884765625, 1.05070102214813232421875


def sigmoid(n: Node, x: Any) -> Term:
    if not n.reads(CANCELS):
        return step("sigmoid", x)
    return step("mul", step("add", step("tanh", step("mul", x, 0.5)), 1), 0.5)


def silu(n: Node, x: Any, alpha: float = 1) -> Term:
    return step("mul", x, sigmoid(n, x if alpha == 1 else step("mul", x, alpha)))


def elu(x: Any, alpha: float) -> Term:
    """α·(exp(x) - 1) below 0."""
    below = step("mul", step("sub", step("exp", step("clamp", x, None, 0)), 1), alpha)
    return step("add", step("relu", x), below)


def softplus(n: Node, x: Any) -> Term:
    if not n.reads(CANCELS):
        return step("softplus", x, threshold=1e4)
    tail = step("log", step("add", step("exp", step("neg", step("abs", x))), 1))
    return step("add", step("relu", x), tail)


def hard_sigmoid(x: Any, alpha: float, beta: float) -> Term:
    return step("clamp", step("add", step("mul", x, alpha), beta), 0, 1)


# Each takes the node, the operand and its parameters, whose names and defaults follow.
FORMULAS: dict[str, tuple[Callable[..., Term], dict[str, float]]] = {
    "Relu": (lambda n, x: step("relu", x), {}),
    "Tanh": (lambda n, x: step("tanh", x), {}),
    "Sigmoid": (sigmoid, {}),
    "Softplus": (softplus, {}),
    "Swish": (silu, {"alpha": 1.0}),
    "Mish": (lambda n, x: step("mul", x, step("tanh", softplus(n, x))), {}),
    "LeakyRelu": (lambda n, x, alpha: step("leaky_relu", x, alpha), {"alpha": 0.01}),
    "Elu": (lambda n, x, alpha: elu(x, alpha), {"alpha": 1.0}),
    "Celu": (lambda n, x, a: step("mul", elu(step("div", x, a), 1), a), {"alpha": 1.0}),
    "Selu": (
        lambda n, x, alpha, gamma: step("mul", elu(x, alpha), gamma),
        {"alpha": SELU_ALPHA, "gamma": SELU_GAMMA},
    ),
    "HardSigmoid": (lambda n, x, *line: hard_sigmoid(x, *line), {"alpha": 0.2, "beta": 0.5}),
    "HardSwish": (lambda n, x: step("mul", x, hard_sigmoid(x, 1 / 6, 0.5)), {}),
    "Softsign": (lambda n, x: step("div", x, step("add", step("abs", x), 1)), {}),
    "ThresholdedRelu": (
        lambda n, x, alpha: step("where", step("gt", x, alpha), x, 0.0),
        {"alpha": 1.0},
    ),
    "Affine": (
        lambda n, x, alpha, beta: step("add", step("mul", x, alpha), beta),
        {"alpha": 1.0, "beta": 0.0},
    ),
    "ScaledTanh": (
        lambda n, x, alpha, beta: step("mul", step("tanh", step("mul", x, beta)), alpha),
        {"alpha": 1.0, "beta": 1.0},
    ),
}


def alone(name: str) -> Translation:
    formula, defaults = FORMULAS[name]
    return lambda n: formula(n, n[0], *(n.get(*each) for each in defaults.items()))


ACTIVATIONS: dict[str, Translation] = {
    **{name: alone(name) for name in FORMULAS},
    "Gelu": lambda n: step("gelu", n[0], n.get("approximate", "none")),
    "PRelu": lambda n: step("where", step("lt", n[0], 0), step("mul", n[0], n[1]), n[0]),
}
