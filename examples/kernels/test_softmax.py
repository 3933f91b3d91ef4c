import pytest

import assay

softmax = pytest.importorskip("softmax")
SIZES = {"n": range(1, 65), "d": range(1, 1025)}


def test_softmax():
    assay.check(softmax.blocked, reference=softmax.plain, inputs=softmax.make_inputs, sizes=SIZES)


def test_its_bug_is_found(monkeypatch):
    monkeypatch.setenv("BUG", "1")
    with pytest.raises(AssertionError, match=r"needs +d = \d+\n"):
        test_softmax()
