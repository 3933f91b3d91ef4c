"""`assay check`, its inputs, and its campaigns."""

import json
import re
import subprocess

import numpy as np
import pytest

KERNELS = """
import os, signal, time
import numpy as np

def plain(x, w):
    return x[:, : len(w)] * w

def kernel(x, w):
    fault = open("fault").read() if len(w) > 40 else ""
    if fault == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    time.sleep(1000 if fault == "hang" else 0)
    return plain(x, w) * np.float32({"slight": 1.001, "gross": 2}.get(fault, 1))

tables = {}
def cached(x, start):
    return x + tables.setdefault(x.shape, np.float32(start))

def shifted(x, start):
    return x + np.float32(start)

def make(n, start):
    return np.random.standard_normal(n).astype("f4"), start

def pick(x, t):
    return x[np.arange(len(t)), t]
"""
CHECK = ["check", "k.py:kernel", "--reference", "k.py:plain", "--json"]
TYPES = [
    "--input",
    "w=f32[d]",
    "--input",
    "x=f32[n, 2*d]",
    "--size",
    "n=1..4",
    "--size",
    "d=8,40..44",
]


@pytest.fixture
def check(cli, tmp_path):
    def run(*flags, fault="", command=CHECK):
        return cli(
            *command,
            *flags,
            files={
                "k.py": KERNELS.replace('"fault"', repr(str(tmp_path / "fault"))),
                "fault": fault,
            },
        )

    return run


def test_a_campaign_keeps_a_finding_until_it_is_fixed(check, cli, tmp_path):
    reports = ["--out", "night", "--junit", "a.xml", "--html", "a.html", "--markdown", "a.md"]
    (finding,) = check(*TYPES, *reports, fault="gross").json()["findings"]
    assert finding["notes"][0] == ["needs", "d = 41"]
    assert all(
        finding["id"] in (tmp_path / f"a.{kind}").read_text() for kind in ("xml", "html", "md")
    )
    assert (
        subprocess.run(finding["replay"], shell=True, cwd="/", capture_output=True).returncode == 1
    )
    assert "--replay" in cli("run", finding["case_file"]).err
    done = check(*TYPES, *reports, "--cases", "4")
    assert (done.status, done.json()["closed_findings"][0]["status"]) == (0, "fixed")


def test_a_baseline_accepts_one_defect_and_no_worse(check):
    baseline = [*TYPES, "--baseline", "accepted.toml"]
    assert check(*baseline, "--update-baseline", fault="slight").status == 0
    assert check(*baseline, fault="slight").status == 0
    assert check(*baseline, fault="gross").status == 1


@pytest.mark.parametrize(("fault", "words"), [("crash", "SIGSEGV"), ("hang", "no answer")])
def test_a_crash_or_a_hang_is_a_finding(check, fault, words):
    done = check(*TYPES, "--timeout", "1", "--first", fault=fault)
    finding = done.json()["findings"][0]
    assert (done.status, finding["verdict"]) == (1, "crash") and words in finding["reason"]


def test_a_stale_cache_is_saved_with_the_call_that_filled_it(check):
    command = [
        "check",
        "k.py:cached",
        "--reference",
        "k.py:shifted",
        "--inputs",
        "k.py:make",
        "--json",
    ]
    done = check("--size", "n=1..9", "--size", "start=0,5", "--first", command=command)
    assert "an earlier call with start" in done.json()["findings"][0]["notes"][0][1]


def test_integers_come_from_their_range(check):
    command = [
        "check",
        "k.py:pick",
        "--reference",
        "k.py:pick",
        "--strict",
        "--cases",
        "24",
        "--json",
    ]
    done = check("--input", "x=float32[n,d]", "--input", "t=i64[n] in 0..d-1", command=command)
    assert done.json()["verdicts"]["ok"] == 24


@pytest.mark.parametrize("kind", ["npy", "npz", "safetensors", "pt"])
def test_arrays_come_from_files(check, tmp_path, kind):
    arrays = {"w": np.linspace(1, 2, 50, dtype="f4"), "x": np.ones((3, 50), "f4")}
    flags, file = ["--input", f"a.{kind}"], tmp_path / f"a.{kind}"
    if kind == "npy":
        np.save(file, arrays["w"].astype(">f4"))
        flags = ["--input", "w=a.npy", "--input", "x=f32[3,50]"]
    elif kind == "npz":
        np.savez(file, **arrays)
    elif kind == "pt":
        torch = pytest.importorskip("torch")
        torch.save({name: torch.tensor(each) for name, each in arrays.items()}, file)
    else:
        ends = {"w": [0, 200], "x": [200, 800]}
        header = json.dumps(
            {
                name: {"dtype": "F32", "shape": each.shape, "data_offsets": ends[name]}
                for name, each in arrays.items()
            }
        ).encode()
        file.write_bytes(
            len(header).to_bytes(8, "little") + header + b"".join(map(bytes, arrays.values()))
        )
    assert check(*flags, "--cases", "1", fault="gross").status == 1
    file.write_bytes(file.read_bytes()[:150])
    done = check(*flags)
    assert done.status == 2 and f"a.{kind}" in done.err and "Traceback" not in done.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--size", "n=1-9", *TYPES[:4]], "write n=1..2048"),
        (["--size", "m=3", *TYPES], "no --input has the size m"),
        (["--input", "x=f33[2]"], "unknown dtype 'f33'"),
        (["--input", "x=f32[exit()]"], "a size is made of"),
        (["--keep", "y", *TYPES], "no array is named y"),
        ([], "needs --inputs"),
    ],
)
def test_bad_flags_are_named(check, flags, words):
    done = check(*flags)
    assert done.status == 2 and words in done.err


def test_a_kernelbench_solution_shares_the_problems_weights(cli):
    pytest.importorskip("torch")
    problem = """
import torch
rows = 16
class Model(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear = torch.nn.Linear(width, width)
    def forward(self, x):
        return self.linear(x).relu()
def get_inputs():
    return [torch.rand(rows, 8)]
def get_init_inputs():
    return [8]
"""
    solution = """
import torch
class ModelNew(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.w, self.b = (torch.nn.Parameter(torch.zeros(*s)) for s in ([width, width], [width]))
    def forward(self, x):
        return (X @ self.w.T + self.b).relu()
"""
    command = ["check", "new.py", "--reference", "1_Linear.py", "--size", "rows=1..99"]
    assert (
        cli(*command, files={"1_Linear.py": problem, "new.py": solution.replace("X", "x")}).status
        == 0
    )
    done = cli(*command, "--first", files={"new.py": solution.replace("X", "x.abs()")})
    assert done.status == 1 and re.search("needs +x is", done.out)
