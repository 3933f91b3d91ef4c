"""All that a kernel returns or writes is compared, or else named."""

from collections import namedtuple
from dataclasses import dataclass

import pytest
from kernel_cases import failed, grid, inconclusive, passed, torch, triple, two_grids

PASS = ": pass, after"


@dataclass
class Pair:
    first: object
    second: object


class Box:
    def __init__(self, held):
        self.held = held


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x, y: Pair(x, y),
        lambda x, y: {"a": [x, None], "b": {"c": y}},
        lambda x, y: (x, y.sum().item()),
        lambda x, y: (x, int(y.argmax())),
        lambda x, y: y.tolist(),
        lambda x, y: (x, "up" if y.sum() > 0 else "down"),
    ],
    ids=["dataclass", "dicts", "float", "int", "lists", "text"],
)
def test_each_shape_of_result_is_compared(wrap):
    def giving(factor):
        return lambda x: wrap(2 * x, factor * x)

    assert PASS in passed(giving(3), giving(3), cases=12)
    assert "output" in failed(giving(-3), giving(3))


@pytest.mark.parametrize(("a", "b"), [("sin", "cos"), (0, 1)])
def test_a_dict_is_compared_by_its_keys(a, b):
    def reference(x):
        return {a: x.sin(), b: x.cos()}

    assert PASS in passed(lambda x: {b: x.cos(), a: x.sin()}, reference)
    assert f"output[{a!r}]" in failed(lambda x: {b: x.sin(), a: x.cos()}, reference)


def test_another_key_is_wrong_beside_an_output_that_has_none():
    assert "keys" in failed(lambda x: (x + 1, {"a": -x}), lambda x: (x + 1, {"b": -x}))


def test_none_is_no_array():
    assert "0 outputs" in failed(lambda x: None, triple)


Named, Swapped = namedtuple("Named", "a b"), namedtuple("Swapped", "b a")


@pytest.mark.parametrize(
    "wrap", [lambda *ys: ys, lambda *ys: {"pair": list(ys)}, Named], ids=["tuple", "list", "named"]
)
def test_a_none_keeps_its_place(wrap):
    def reference(x):
        return wrap(3 * x, None)

    assert PASS in passed(reference, reference, cases=12)
    assert PASS in passed(lambda x: (3 * x, None), reference, cases=12)
    assert "keys" in failed(lambda x: wrap(None, 3 * x), reference)
    assert "keys" in failed(lambda x: (None, 3 * x), reference)


def test_a_namedtuple_is_compared_by_its_fields():
    def reference(x):
        return Named(x.sin(), x.cos())

    assert PASS in passed(lambda x: Swapped(a=x.sin(), b=x.cos()), reference, cases=12)
    assert PASS in passed(lambda x: (x.sin(), x.cos()), reference, cases=12)
    assert "output" in failed(lambda x: Swapped(x.sin(), x.cos()), reference)


def test_what_cannot_be_compared_is_named_and_is_no_pass_alone():
    def both(x):
        return 3 * x, Box(x)

    assert "output[1] was not compared" in passed(both, both)
    assert "nothing that can be compared" in inconclusive(lambda x: Box(0 * x), Box)


def test_arrays_in_an_unknown_argument_are_named():
    def kernel(x, box):
        return 3 * x

    text = passed(kernel, kernel, lambda rows, width: (*grid(rows, width), Box(torch.ones(2))))
    assert "of the type Box were neither drawn nor compared" in text


def test_what_the_reference_writes_is_compared_undeclared():
    def caching(x, cache):
        cache.copy_(x.detach())
        return 3 * x

    assert PASS in passed(caching, caching, two_grids)
    assert "written to cache" in failed(lambda x, cache: 3 * x, caching, two_grids)
    assert "modifies its input cache" in failed(caching, lambda x, cache: 3 * x, two_grids)


def test_an_optimisers_step_is_compared():
    def step(**options):
        def run(weights, slope):
            weights.grad = slope
            torch.optim.AdamW([weights], lr=0.1, **options).step()

        return run

    assert PASS in passed(step(foreach=True), step(foreach=False), two_grids, modes="value")
    for wrong in (step(weight_decay=0), lambda weights, slope: None):
        assert "written to weights" in failed(wrong, step(), two_grids, modes="value")
    with pytest.raises(ValueError, match="check the mode value alone"):
        passed(step(), step(), two_grids)


@pytest.mark.parametrize(
    ("start", "update"),
    [
        (lambda x: {}, lambda x, state, by: state.update(mean=by * x)),
        (lambda x: {"mean": x.clone()}, lambda x, state, by: state.update(mean=by * x)),
        (lambda x: {"steps": 3}, lambda x, state, by: state.update(steps=state["steps"] + by)),
        (lambda x: [], lambda x, state, by: state.append(by * x)),
    ],
    ids=["added", "replaced", "counted", "appended"],
)
def test_what_is_put_into_an_argument_is_compared(start, update):
    def maker(rows, width):
        (x,) = grid(rows, width)
        return x, start(x)

    def putting(by):
        def kernel(x, state):
            if by:
                update(x, state, by)
            return 3 * x

        return kernel

    assert PASS in passed(putting(2), putting(2), maker)
    assert "state[" in failed(putting(1), putting(2), maker)
    assert ": fail, after" in failed(putting(0), putting(2), maker)


@pytest.mark.parametrize(
    ("start", "key"), [(lambda x: [3, x], 0), (lambda x: {"n": 0.5, 1: x}, "n")]
)
def test_a_number_that_only_the_kernel_writes_is_a_failure(start, key):
    def maker(rows, width):
        x, y = two_grids(rows, width)
        return x, start(y)

    def adding(step):
        def kernel(x, state):
            state[key] += step
            return x * state[1]

        return kernel

    def reference(x, state):
        return x * state[1]

    assert PASS in passed(adding(0), reference, maker, cases=12)
    report = failed(adding(1), reference, maker)
    assert f"state[{key!r}]" in report and "the kernel changes this number" in report
    assert PASS in passed(adding(1), reference, maker, cases=12, mutates="state")
