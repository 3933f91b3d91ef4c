"""assay.check on Triton kernels: each kind of hazard, its script, and autotuners."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import assay
from assay.triton import setting

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")

import triton.language as tl  # noqa: E402

SIZES = {"n": range(1, 7), "d": range(1, 20)}
# A script reads it too, so that a test can mend the kernel.
FIXED = "KERNEL_IS_FIXED"


@triton.jit
def add_row(X, Y, SCRATCH, stride, d, BLOCK: tl.constexpr, HOW: tl.constexpr):
    row, at = tl.program_id(0), tl.arange(0, BLOCK)
    start = row * stride if HOW == "wraps" else row.to(tl.int64) * stride
    x = tl.load(X + start + at, mask=at < d)
    if HOW == "scratch":
        tl.store(SCRATCH + row * BLOCK + at, x)
    if HOW == "no other":
        x += 0 * x.sum()
    if HOW == "loses an update":
        tl.store(Y + at, tl.load(Y + at, mask=at < d) + x, mask=at < d)
    elif HOW == "shares scratch":
        tl.store(SCRATCH, row)
    if HOW != "loses an update":
        tl.atomic_add(Y + at, x, mask=at < d + (HOW == "overruns"))


def summing(how):
    def column_sums(x):
        own = "right" if FIXED in os.environ else how
        x = x if x.stride(1) == 1 else x.contiguous()
        (n, d), block = x.shape, triton.next_power_of_2(x.shape[1])
        y = x.new_empty(d) if own == "not cleared" else x.new_zeros(d)
        scratch = x.new_empty(n, block)
        add_row[(n,)](x, y, scratch, x.stride(0), d, block, own)
        return scratch[:, :d].sum(0) if own == "scratch" else y

    return column_sums


HOWS = "right,scratch,overruns,loses an update,shares scratch,wraps,no other,not cleared"
KERNELS = {how: summing(how) for how in HOWS.split(",")}


def rows(n=3, d=5):
    return torch.randn(n, d)


def check(kernel, sizes=SIZES, inputs=rows, **options):
    options = {"reference": lambda x: x.sum(0), "modes": "value", "cases": 16} | options
    return assay.check(kernel, inputs=inputs, sizes=sizes, **options)


def finding_of(*arguments, **options):
    with pytest.raises(AssertionError) as caught:
        check(*arguments, **options)
    return caught.value.args[0].data["findings"][0]


def notes(finding, label):
    return [text for each, text in finding["notes"] if each == label]


def python(code, **settings):
    """With no switch set."""
    kept = {name: value for name, value in os.environ.items() if name != setting.SWITCH}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=kept | settings, capture_output=True, text=True)


def run_script(finding, **settings):
    """In a Python where assay is an empty module, since this file imports it."""
    script = Path(finding["case_file"]).with_suffix(".py")
    hide = "import sys, runpy, unittest.mock as m; sys.modules['assay'] = m.Mock(spec=[])"
    hide += "; sys.modules['assay.triton'] = m.Mock(spec=['setting'])"
    done = python(f"{hide}; runpy.run_path({str(script)!r})", **settings)
    return done.stderr.strip().rpartition("\n")[2] if done.returncode else ""


@pytest.mark.parametrize("how", ["right", "scratch"])
def test_undefined_lanes_that_reach_no_result_pass(how):
    assert "pass" in check(KERNELS[how]).text


@pytest.mark.parametrize(
    ("how", "kind", "needs", "shown"),
    [
        ("overruns", "bounds.Y", ["d = 3"], "touches the offsets [3] of a tensor"),
        ("loses an update", "race.Y", ["n = 2"], "taking turns at each write it is"),
        ("shares scratch", "race.SCRATCH", ["n = 2"], "touch 1 addresses in no order"),
        ("wraps", "overflow.X", ["n = 3; x is spread past 2^31 elements"], "[-1073741824]"),
        ("no other", "undefined.X", ["d = 3"], "where undefined values are nan it is nan"),
        ("not cleared", "undefined.Y", [], "where undefined values are nan it is nan"),
    ],
)
def test_a_hazard_is_shrunk_and_its_script_shows_it(how, kind, needs, shown):
    finding = finding_of(KERNELS[how])
    assert kind in finding["id"] and notes(finding, "needs") == needs
    assert __file__ in notes(finding, "hint")[0]
    assert shown in run_script(finding)
    if how in ("overruns", "loses an update", "no other"):
        assert run_script(finding, **{FIXED: "1"}) == ""


HUGE = {"n": [1, 3, 40_000, 1 << 17], "d": [5, 1 << 16]}


def test_an_offset_that_wraps_only_at_the_largest_sizes():
    options = {"layouts": "dense", "cases": 3}
    finding = finding_of(KERNELS["wraps"], HUGE, **options)
    assert "overflow.X" in finding["id"] and notes(finding, "needs") == ["n = 40000; d = 65536"]
    assert "program (39999, 0, 0) touches the offsets [-" in run_script(finding)
    assert finding_of(KERNELS["wraps"], HUGE, **options)["id"] == finding["id"]
    assert (
        "n = 131072, d = 65536 no value was judged" in check(KERNELS["right"], HUGE, **options).text
    )


@triton.jit
def double_all(X, Y, n, d, BLOCK: tl.constexpr, HOW: tl.constexpr):
    count, start = n.to(tl.int64) * d, tl.program_id(0).to(tl.int64) * BLOCK
    told = count if HOW == "right" else n * d
    if HOW == "block":
        x = tl.make_block_ptr(X + start, (told - start,), (1,), (0,), (BLOCK,), (0,))
        y = tl.make_block_ptr(Y + start, (told - start,), (1,), (0,), (BLOCK,), (0,))
        tl.store(y, 2 * tl.load(x, boundary_check=(0,)), boundary_check=(0,))
    else:
        for first in range(start, min(count, start + 1) if HOW == "mask" else told, 1 << 40):
            at = first + tl.arange(0, BLOCK)
            live = (at < told) & (at >= 0)
            tl.store(Y + at, 2 * tl.load(X + at, mask=live), mask=live)


def doubling(how):
    def doubled(x):
        y = x.new_empty(x.shape)
        double_all[(triton.cdiv(x.numel(), 1 << 15),)](x.contiguous(), y, *x.shape, 1 << 15, how)
        return y

    return doubled


def test_a_count_that_wraps_and_so_leaves_elements_out():
    sizes = {"n": [3, 40_000], "d": [5, 1 << 16]}
    options = {"reference": lambda x: 2 * x, "layouts": "dense", "cases": 3}
    assert "no offset wraps" in check(doubling("right"), sizes, **options).text
    for how, named in [("mask", "X"), ("loop", "loop"), ("block", "X")]:
        finding = finding_of(doubling(how), sizes, **options)
        assert f"overflow.{named}" in finding["id"]
    assert "2621440000 wraps to -1673527296" in run_script(finding)


@triton.jit
def add_rows(X, Y, n, d, BLOCK: tl.constexpr, HOW: tl.constexpr):
    at, total = tl.arange(0, BLOCK), tl.zeros((BLOCK,), tl.float32)
    start, row = 0, 0
    if HOW == "while":
        while row < n and row >= 0:
            total += tl.load(X + row * d + at, mask=at < d)
            row = row + 1
    elif HOW == "for":
        for _ in range(n):
            total += tl.load(X + start + at, mask=at < d)
            start += d
    else:
        for _ in range(n):
            total += tl.load(X + start + at, mask=at < d)
            start += d
            if start == 3 * d:
                X, start = X + start, 0
    tl.store(Y + at, total, mask=at < d)


@pytest.mark.parametrize("how", ["for", "while", "starts again"])
def test_an_offset_that_runs_on_through_the_turns_that_are_left_out(how):
    def column_sums(x):
        add_rows[(1,)](x.contiguous(), y := x.new_empty(x.shape[1]), *x.shape, 1 << 16, how)
        return y

    options = {"layouts": "dense", "cases": 1, "inputs": lambda n=3, d=1 << 16: rows(n, d)}
    fits, wraps = ({"n": [3, n], "d": [1 << 16]} for n in (1 << 15, (1 << 15) + 1))
    assert "no offset wraps" in check(column_sums, fits, **options).text
    if how == "starts again":
        assert "no offset wraps" in check(column_sums, wraps, **options).text
    else:
        assert "overflow.X" in finding_of(column_sums, wraps, **options)["id"]


def test_the_largest_sizes_are_named_if_they_cannot_be_watched():
    def picky(x):
        assert len(x) < 100, "too many rows"
        return KERNELS["right"](x)

    text = check(picky, HUGE, cases=3).text
    assert "not all offsets could be watched: AssertionError: too many rows" in text


@triton.jit
def add_span(X, Y, n, d, SPAN: tl.constexpr):
    row, at = tl.program_id(0) * SPAN + tl.arange(0, SPAN)[:, None], tl.arange(0, 32)
    x = tl.load(X + row * d + at, mask=(row < n) & (at < d), other=0.0)
    tl.atomic_add(Y + at, tl.sum(x, 0), mask=at < d)


def tuned(most_programs=100, **options):
    configs = [triton.Config({"SPAN": span}) for span in (8, 16, 32, 1, 64, 128)]
    tuner = triton.autotune(configs, key=["n"], **options)(add_span)

    def column_sums(x):
        def grid(given):
            return (min(triton.cdiv(len(x), given["SPAN"]), most_programs),)

        tuner[grid](x.contiguous(), y := x.new_zeros(x.shape[1]), *x.shape)
        assert not tuner.cache
        return y

    return column_sums


def test_a_tuned_kernel_passes():
    assert "pass" in check(tuned(reset_to_zero=["Y"])).text


@pytest.mark.parametrize("seed", range(3))
def test_one_wrong_configuration_among_six(seed):
    finding = finding_of(tuned(4, reset_to_zero=["Y"]), seed=seed)
    assert "config" in finding["id"] and notes(finding, "needs") == ["n = 5"]
    assert "it fails in add_span with SPAN=1" in notes(finding, "hint")
    assert seed or "it should be" in run_script(finding)


def test_tuning_that_spoils_an_argument():
    finding = finding_of(tuned())
    assert "config" in finding["id"]
    assert any(each.startswith("timing add_span changes Y") for each in notes(finding, "hint"))
    assert "it should be" in run_script(finding)


def test_a_model_is_watched_in_its_layers_too():
    class Sums(torch.nn.Module):
        def __init__(self, function):
            super().__init__()
            self.function = function

        def forward(self, x):
            return self.function(x)

    fast, plain = (
        torch.nn.Sequential(torch.nn.Tanh(), Sums(each))
        for each in (tuned(reset_to_zero=["Y"]), lambda x: x.sum(0))
    )
    text = check(fast, reference=plain, cases=4).text
    assert "pass" in text and "not judged:" not in text


def test_what_the_interpreter_lacks_is_no_failure():
    @triton.jit
    def kernel(X):
        tl.inline_asm_elementwise("mov.b32 $0, $1;", "=r,r", [tl.load(X)], tl.float32, True, 1)

    with pytest.raises(assay.Inconclusive, match="interpreter has no inline assembly"):
        check(lambda x: kernel[(1,)](x))


def test_on_a_triton_with_other_hooks_the_pass_says_so(monkeypatch, request):
    monkeypatch.setitem(setting.HOOKS, "InterpreterBuilder.create_masked_load", 8)
    setting.other_hook.cache_clear()
    request.addfinalizer(setting.other_hook.cache_clear)
    assert "memory was not watched" in check(KERNELS["right"]).text
    with (
        pytest.warns(UserWarning, match="another InterpreterBuilder.create_masked_load"),
        assay.watch(),
    ):
        KERNELS["right"](rows())


def test_with_no_gpu_and_no_switch_the_python_call_says_what_to_set():
    if torch.cuda.is_available():
        pytest.skip("there is a GPU")
    code = (
        f"import runpy; own = runpy.run_path({__file__!r}); own['check'](own['KERNELS']['right'])"
    )
    last = python(code).stderr.strip().rpartition("\n")[2]
    assert "Refused" in last and "set TRITON_INTERPRET=1" in last


def test_a_switch_that_is_set_after_tritons_import_is_enough():
    code = f"import os, runpy, triton; os.environ[{setting.SWITCH!r}] = '1'"
    code += f"; own = runpy.run_path({__file__!r})"
    assert (
        "a masked lane of X" in python(f"{code}; own['check'](own['KERNELS']['no other'])").stderr
    )


def test_a_compiled_kernel_gets_each_configuration_and_few_specialisations():
    done = python(
        f"import runpy; runpy.run_path({str(Path(__file__).with_name('triton_driver.py'))!r})"
    )
    assert done.returncode == 0, done.stderr
