"""A law: on a program that both can judge, the judges of kernels and of programs agree."""

import pytest

import assay

OPERATORS = {
    "exp": lambda x: x.exp(),
    "tanh": lambda x: x.tanh(),
    "softmax": lambda x: x.softmax(-1),
    "sum": lambda x: x.sum(-1),
    "cumsum": lambda x: x.cumsum(-1),
    "logsumexp": lambda x: x.logsumexp(-1),
}
BACKEND = """
import assay, os
base, name = assay.shipped("pytorch"), os.environ["OPERATOR"]
def scaled(x, *a, **k):
    return (base.operators[name](x, *a, **k).double() * float(os.environ["FACTOR"])).to(x.dtype)
backend = base.extend({name: scaled})
"""


@pytest.mark.parametrize("name", OPERATORS)
def test_both_pass_pytorch_and_fail_it_when_it_is_scaled(cli, tmp_path, monkeypatch, name):
    torch = pytest.importorskip("torch")
    plain, files = OPERATORS[name], {"scaled.py": BACKEND}
    x = torch.randn(40, 33, generator=torch.Generator().manual_seed(len(name)))
    call = f"{name}(x)" if name in ("exp", "tanh") else f"{name}(x, dim=-1)"
    dtypes = {"f32": torch.float32, "bf16": torch.bfloat16}
    for dtype, own in dtypes.items():
        files[f"{dtype}.case"] = f"x: {dtype}[40,33] = {x.to(own).tolist()}\ny = {call}\n"
    monkeypatch.setenv("OPERATOR", name)
    for factor, wrong in ((1, set()), (1.0001, {"f32"}), (1.06, {"f32", "bf16"})):
        monkeypatch.setenv("FACTOR", str(factor))
        done = cli(
            "run",
            "f32.case",
            "bf16.case",
            "--backend",
            "scaled.py",
            "--oracle",
            "none",
            "--json",
            files=files,
        )
        assert {each["dtype"] for each in done.json()["findings"]} == wrong
        for dtype, own in dtypes.items():
            try:
                assay.check(
                    lambda x, by=factor: (plain(x).double() * by).to(x.dtype),
                    x.to(own),
                    reference=plain,
                    modes="value",
                    cases=1,
                )
                assert dtype not in wrong, "only the judge of programs fails it"
            except AssertionError as error:
                assert dtype in wrong and isinstance(error.args[0], assay.Report)
