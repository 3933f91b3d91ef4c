"""Programs that write, compilers, and what GPUs do."""

import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")

FOUND = Path(__file__).parents[2] / "corpus/found"
SPOILED = """
import assay, dataclasses, torch
base = assay.shipped("pytorch")
backend = dataclasses.replace(
    base, operators={{**base.operators, {}}}, writers={{**base.writers, {}}}
)
"""


def spoiled(operators="", writers=""):
    return {"b.py": SPOILED.format(operators, writers)}


def fails_its_check(script):
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    return "AssertionError" in done.stderr


@pytest.mark.parametrize(
    "law, ops, fault",
    [
        ("writes/in-place", "neg", spoiled(writers='"neg_": torch.neg')),
        ("writes/out", "neg", spoiled('"neg": lambda x, out=None: torch.neg(x)')),
        ("writes/through-a-view", "select", spoiled('"select": torch.select_copy')),
    ],
)
def test_a_law_of_writes_holds_and_catches_its_fault(cli, law, ops, fault):
    flags = ("--laws", law, "--ops", ops, "--cases", "60", "--oracle", "none", "--json")
    right = cli("fuzz", "--backend", "pytorch", *flags)
    assert right.status == 0 and right.json()["verdicts"]["ok"] > 30
    wrong = cli("fuzz", "--backend", "b.py", *flags, "--out", "wrong", files=fault)
    assert wrong.status == 1 and wrong.json()["findings"][0]["law"] == law


def test_a_write_into_the_gaps_is_found_and_shrunk(cli):
    whole = "x.as_strided([x.untyped_storage().nbytes() // x.itemsize], [1], 0)"
    fault = spoiled(writers=f'"abs_": lambda x: [{whole}.nan_to_num_(), x.abs_()][1]')
    flags = ("--ops", "abs", "--dtypes", "f32", "--modes", "value", "--cases", "400", "--json")
    findings = cli("fuzz", "--backend", "b.py", *flags, files=fault).json()["findings"]
    assert "abs-wrong-inplace-strided" in [finding["id"] for finding in findings]


def test_compiled_defects_pass_in_eager(cli):
    cases = sorted(FOUND.glob("compiled/*.case"))
    report = cli("run", *cases, "--backend", "pytorch", "--json").json()
    assert not report["findings"] and report["verdicts"]["unsupported"] == 0
    # The gradient of a window of -inf has no agreed value.
    assert report["verdicts"]["undecided"] == 1


@pytest.mark.parametrize(
    "name", ["unfold-gaps", "overlap-on-second-call", "gradient-reads-written-input"]
)
def test_a_compiled_defect_is_found_and_its_script_shows_it(cli, tmp_path, name):
    arguments = (FOUND / f"compiled/{name}.case", "--backend", "pytorch", "--compiler", "aot_eager")
    (tmp_path / "script.py").write_text(cli("export", *arguments).out)
    assert fails_its_check(tmp_path / "script.py")


def test_a_finding_names_its_stage(cli):
    case = FOUND / "compiled/unfold-gaps.case"
    done = cli("run", case, "--backend", "pytorch", "--compiler", "aot_eager_decomp_partition")
    assert done.status == 1 and "aot_eager is the first that shows it" in done.out


def test_inductor_runs_and_a_kernel_that_does_not_compile_has_a_short_reason(cli):
    files = {
        "1.case": "x: f32[40] = 1\ny = sin(x)",
        "2.case": "x: i16[] = 2\nw: i16[] = 1\na = abs(x)\ny = minimum(a, w)\nreturn y",
        "3.case": "x: f32[3,40] = 1\ny = sum(x, 1)",
    }
    report = cli("run", *files, "--backend", "pytorch", "--compile", "--json", files=files).json()
    (finding,) = report["findings"]
    assert report["verdicts"]["ok"] == 2
    assert "min_propagate_nan" in finding["reason"] and len(finding["reason"]) < 400


def test_forward_mode_compiles_as_one_graph(cli):
    case = "x: f32[3] = 1\nt: f32[3] = 2\na = sin(x)\ny = mul(a, x)\nd = jvp(y, x, t)\nreturn d"
    flags = "--backend", "pytorch", "--compiler", "aot_eager", "--json"
    verdicts = cli("run", "p.case", *flags, files={"p.case": case}).json()["verdicts"]
    assert verdicts["ok"] == sum(verdicts.values()) == 3


def test_a_wrong_tangent_in_a_traced_graph_is_a_finding(cli):
    case = "x: f32[3] = 1\nt: f32[3] = 2\ny = sin(x)\nd = jvp(y, x, t)\nreturn d"
    files = spoiled("'sin': lambda x: x.detach().sin() + (x - x.detach())") | {"p.case": case}
    flags = "--backend", "b.py", "--compiler", "aot_eager", "--json"
    report = cli("run", "p.case", *flags, files=files).json()
    assert [each["mode"] for each in report["findings"]] == ["jvp"]
    assert report["verdicts"]["wrong"] == 1 and report["verdicts"]["unsupported"] == 0


def test_a_compiler_that_is_switched_off_is_no_pass(cli, monkeypatch):
    monkeypatch.setenv("TORCHDYNAMO_DISABLE", "1")
    done = cli("fuzz", "--backend", "pytorch", "--compiler", "aot_eager", "--cases", "4")
    assert done.status == 2 and "compiled nothing" in done.err


def test_a_spoiled_device_is_replaced(cli):
    device = """
import assay, torch
from assay.libraries.pytorch import Adapter
def fail(*arguments):
    raise RuntimeError("device-side assert triggered")
def neg(x):
    Adapter.decode = fail
    raise assay.Unsupported("the device is lost")
backend = assay.shipped("pytorch").extend({"neg": neg})
"""
    files = {
        "b.py": device,
        "1.case": "x: f32[2] = 1\ny = neg(x)",
        "2.case": "x: f32[2] = 1\ny = abs(x)",
    }
    report = cli("run", "1.case", "2.case", "--backend", "b.py", "--json", files=files).json()
    assert not report["findings"] and report["verdicts"]["ok"] == 1


@pytest.mark.parametrize(
    "kept_bits, declared, status", [(11, False, 1), (11, True, 0), (10, True, 1)]
)
def test_tf32_is_a_convention_with_a_tight_bound(cli, kept_bits, declared, status):
    source = f"""
import assay, torch
def cut(x):
    return (x.contiguous().view(torch.int32) & -(1 << {24 - kept_bits})).view(torch.float32)
backend = assay.Backend(
    {{"matmul": lambda a, b: cut(a) @ cut(b)}}, "pytorch", conventions={{"tf32": {declared}}}
)
"""
    # Each loses nearly all that cutting can lose.
    x = 1 + 0.999 * 2.0 ** (1 - kept_bits)
    files = {"b.py": source, "p.case": f"a: f32[1,1] = {x}\ny = matmul(a, a)"}
    assert cli("run", "p.case", "--backend", "b.py", files=files).status == status


def test_a_stride_of_0_on_one_element_can_be_written_under_a_derivative(cli):
    case = "x: f32[1] strides(0) = 3\ng: f32[1] = 1\ny = mul_(x, 2)\ndx = vjp(y, x, g)"
    report = cli("run", "a.case", "--backend", "pytorch", "--json", files={"a.case": case}).json()
    assert (report["verdicts"]["ok"], report["outputs"]["dx"]["values"]) == (2, [2])
