"""assay.watch on programs that share memory, and on autotuners."""

import pytest

import assay

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")

import triton.language as tl  # noqa: E402


def report(run):
    try:
        with assay.watch():
            run()
    except AssertionError as error:
        return str(error)
    return ""


@triton.jit
def share(Y, FLAG, HOW: tl.constexpr):
    own, last = tl.program_id(0), tl.num_programs(0) - 1
    if HOW == "own elements":
        tl.store(Y + own, tl.load(Y + own) + 1)
    elif HOW == "own bytes":
        tl.store(Y.to(tl.pointer_type(tl.int8)) + own, own + 1)
    elif HOW == "equal values":
        tl.store(Y, 5)
        tl.store(Y + 1 + own, tl.load(Y))
    elif HOW == "atomics":
        tl.atomic_add(Y, own)
    elif HOW == "tickets":
        tl.store(Y + tl.atomic_add(FLAG, 1), own)
    elif HOW == "other values":
        tl.store(Y, own)
    elif HOW == "equal and then other":
        tl.store(Y, 5)
        tl.store(Y, 6, mask=own == last)
    elif HOW == "reads the next":
        tl.store(Y + own, tl.load(Y + own + 1) + 1)
    elif HOW == "reads the one before":
        tl.store(Y + own + 1, tl.load(Y + own) + 1)
    elif HOW == "clears zeros":
        tl.store(Y, 0, mask=own == 0)
        tl.atomic_add(Y, 1, mask=own > 0)
    elif HOW == "reads a running sum":
        tl.atomic_add(Y, 1)
        tl.store(Y + 1 + own, tl.load(Y))
    elif HOW == "ignores its count":
        tl.store(Y + own + 1, 1)
        tl.atomic_add(FLAG, 1)
        tl.store(Y + 8 + own, tl.load(Y + own))


@triton.jit
def lock(Y, FLAG, HOW: tl.constexpr):
    own = tl.program_id(0)
    if HOW == "sets up outside":
        tl.store(Y, 7, mask=own == 0)
    if HOW == "two locks":
        FLAG += own % 2
    if HOW == "by exchange":
        while tl.atomic_xchg(FLAG, 1) == 1:
            pass
    elif HOW == "acquires afterwards":
        while tl.atomic_cas(FLAG, 0, 1, sem="relaxed") != 0:
            pass
        tl.atomic_add(FLAG, 0, sem="acquire")
    else:
        while tl.atomic_cas(FLAG, 0, 1, sem="relaxed" if HOW == "relaxed" else "acquire") != 0:
            pass
    total = tl.load(Y) + 1
    if HOW != "stores after it":
        tl.store(Y, total)
    if HOW == "frees by a store":
        tl.store(FLAG, 0)
    elif HOW != "never frees":
        tl.atomic_xchg(FLAG, 0, sem="release", scope="cta" if HOW == "own scope" else "gpu")
    if HOW == "stores after it":
        tl.store(Y, total)
    if HOW == "reads after it":
        tl.load(Y)


@triton.jit
def signal(Y, FLAG, HOW: tl.constexpr):
    own, last = tl.program_id(0), tl.num_programs(0) - 1
    if HOW == "the last sums" or HOW == "the last but one sums":
        tl.store(Y + own, own + 1)
        if tl.atomic_add(FLAG, 1) == last - (HOW != "the last sums"):
            tl.store(Y + 8, tl.sum(tl.load(Y + tl.arange(0, 4))))
    elif HOW == "barrier":
        tl.store(Y + own, own + 1)
        tl.atomic_add(FLAG, 1)
        while tl.load(FLAG, volatile=True) <= last:
            pass
        tl.store(Y + 8 + own, tl.load(Y + last - own))
    else:
        if own > 0:
            while tl.atomic_add(FLAG + own - 1, 0) == 0:
                pass
        if HOW == "signals early":
            tl.atomic_xchg(FLAG + own, 1)
        tl.store(Y + own + 1, tl.load(Y + own) + 1)
        if HOW == "chain":
            tl.atomic_xchg(FLAG + own, 1)


def launched(kernel, how):
    y, flag = (torch.zeros(16, dtype=torch.int32) for _ in range(2))
    found = report(lambda: kernel[(4,)](y, flag, how))
    return found, y.tolist()


@pytest.mark.parametrize(
    ("kernel", "how", "start"),
    [
        (share, "own elements", [1, 1, 1, 1]),
        (share, "own bytes", [0x04030201]),
        (share, "equal values", [5] * 5),
        (share, "atomics", [6]),
        (share, "tickets", [0, 1, 2, 3]),
        (lock, "by swap", [4]),
        (lock, "by exchange", [4]),
        (lock, "acquires afterwards", [4]),
        (signal, "the last sums", [1, 2, 3, 4, 0, 0, 0, 0, 10]),
        (signal, "barrier", [1, 2, 3, 4, 0, 0, 0, 0, 4, 3, 2, 1]),
        (signal, "chain", [0, 1, 2, 3, 4]),
    ],
)
def test_programs_that_are_ordered_or_agree(kernel, how, start):
    assert launched(kernel, how) == ("", start + [0] * (16 - len(start)))


@pytest.mark.parametrize(
    ("kernel", "how"),
    [
        (share, "other values"),
        (share, "equal and then other"),
        (share, "reads the next"),
        (share, "reads the one before"),
        (share, "clears zeros"),
        (share, "reads a running sum"),
        (share, "ignores its count"),
        (lock, "sets up outside"),
        (lock, "two locks"),
        (lock, "relaxed"),
        (lock, "own scope"),
        (lock, "stores after it"),
        (lock, "reads after it"),
        (lock, "frees by a store"),
        (lock, "never frees"),
        (signal, "the last but one sums"),
        (signal, "signals early"),
    ],
)
def test_programs_that_race(kernel, how):
    assert launched(kernel, how)[0].startswith("race: program")


def test_a_report_names_both_programs_and_both_lines():
    lines = launched(signal, "the last but one sums")[0].splitlines()
    assert lines[0].startswith("race: program 3 writes Y + 3, which program 2 reads")
    assert lines[1].endswith("tl.store(Y + own, own + 1)")
    assert "program 2 reads it at" in lines[3] and "tl.sum(" in lines[3]


@pytest.mark.parametrize("step", [1, 1000])
def test_two_arguments_that_share_memory(step):
    @triton.jit
    def kernel(X, Y, step):
        at = tl.program_id(0) * step
        tl.store(Y + at, tl.load(X + at) + 1)

    x = torch.zeros(5 * step)[::step]
    assert report(lambda: kernel[(4,)](x[:4], x[:4], step)) == ""
    assert report(lambda: kernel[(4,)](x[:4], x[1:], step)).startswith("race")


def doubler(blocks, **options):
    @triton.autotune([triton.Config({"BLOCK": each}) for each in blocks], key=[], **options)
    @triton.heuristics({"IS_EVEN": lambda given: given["n"] % 4 == 0})
    @triton.jit
    def double(X, n, BLOCK: tl.constexpr, IS_EVEN: tl.constexpr):
        at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(X + at, 2 * tl.load(X + at, mask=IS_EVEN or at < n), mask=at < n)

    return lambda x: double[lambda given: (triton.cdiv(len(x), given["BLOCK"]),)](x, len(x))


def test_each_configuration_is_watched_and_the_result_is_that_of_one_call():
    x = torch.ones(12)
    assert report(lambda: doubler([2, 4], restore_value=["X"])(x)) == ""
    assert x.tolist() == [2] * 12
    found = report(lambda: doubler([2, 8, 4], restore_value=["X"])(x))
    assert found.startswith("out of bounds") and "double with BLOCK=8" in found


def test_tuning_that_spoils_an_argument():
    found = report(lambda: doubler([2, 4])(torch.ones(12)))
    assert found.startswith("configuration: the call that tunes double leaves other values in X")
