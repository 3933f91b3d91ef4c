"""A run's status and its words say what happened."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ON_KERNELS, PROGRAM

FUZZ = ["fuzz", *ON_KERNELS, "--cases", 300]


def start(*arguments, **options):
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


def as_task(task):
    numbers = {"ID": task, "MIN": task, "MAX": task, "COUNT": 1}
    return os.environ | {f"SLURM_ARRAY_TASK_{key}": str(value) for key, value in numbers.items()}


def test_merge_names_the_shards_that_never_ran(assay):
    for shard in (0, 2):
        assay(*FUZZ, "--shard", f"{shard}/3", "--out", shard, status=0)
    report = assay("merge", 0, 2, "--out", "all", status=3)
    assert report["missing_shards"] == ["1/3"] and "1/3" in report["text"]
    assay(*FUZZ, "--shard", "1/3", "--out", 1, status=0)
    assert assay("merge", 1, "--out", "all", status=0)["cases"] == 300


def test_a_task_that_is_submitted_alone_keeps_its_shard(assay):
    assert "--shard" in assay(*FUZZ, "--out", "fresh", status=2, env=as_task(2))
    cases = assay(*FUZZ, "--shard", "2/3", "--out", "c", status=0)["cases"]
    assert assay(*FUZZ, "--out", "c", status=0, env=as_task(2))["cases"] == cases < 300
    assert "shard 2/3" in assay(*FUZZ, "--out", "c", status=2, env=as_task(0))


def test_too_few_cases_are_no_pass(assay):
    report = assay("fuzz", *ON_KERNELS, "--cases", 1, "--min-cases", 2, status=3)
    assert report["never_decided"] and "never decided" in report["text"]
    assert "No finding" not in report["text"]


def test_the_flag_beats_the_variable(assay):
    assay("fuzz", *ON_KERNELS, "--cases", 5, status=0, env=os.environ | {"ASSAY_PYTHON": "false"})


def test_a_failed_write_is_an_error_and_a_closed_pipe_is_none(assay):
    with open("/dev/full", "w") as full:
        done = start(*FUZZ, "--markdown", "a.md", stdout=full)
    assert done.returncode == 2 and "standard output" in done.stderr
    reader, writer = os.pipe()
    os.close(reader)
    for command in ([*FUZZ, "--markdown", "b.md"], ["ops"], ["laws"]):
        done = start(*command, stdout=writer)
        assert (done.returncode, done.stderr) == (start(*command, stdout=-1).returncode, "")
    os.close(writer)
    assert Path("a.md").read_text().count("\n") == Path("b.md").read_text().count("\n") > 0


def test_a_size_limit_leaves_the_last_report_whole(assay):
    Path("page.html").write_text("last night")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    flags = ["--html", "page.html", "--markdown", "a.md"]
    assert start(*FUZZ, *flags, stdout=subprocess.PIPE, preexec_fn=limit).returncode == 2
    assert Path("page.html").read_text() == "last night" and Path("a.md").stat().st_size > 0


def test_a_read_only_campaign_is_reported(assay):
    Path("wrong").touch()
    found = assay(*FUZZ, "--out", "c", status=1)["findings"]
    for path in [*Path("c").iterdir(), Path("c")]:
        path.chmod(0o555)
    # Root writes anywhere, unless it gives that right up.
    plain = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run([*plain, PROGRAM, "report", "c", "--json"], capture_output=True)
    Path("c").chmod(0o755)
    assert len(json.loads(done.stdout)["findings"]) == len(found)
    assert not Path("c/report.html").exists()


@pytest.mark.parametrize("padding", range(3))
def test_markdown_is_cut_between_characters(assay, padding):
    Path("message").write_text("x" * padding + "€" * 9000)
    assay(*FUZZ, "--ops", "tanh", "--markdown", "a.md", status=1)
    assert "€" in Path("a.md").read_text(encoding="utf-8")


def test_a_replay_command_works_from_another_folder(assay):
    Path("everywhere.py").write_text("OPERATORS = {'neg': lambda x: x}")
    on_it = ["--backend", "everywhere.py", "--python", sys.executable, "--oracle", "none"]
    replay = assay("fuzz", *on_it, "--cases", 20, status=1)["findings"][0]["replay"]
    assert subprocess.run(replay, shell=True, cwd="/", capture_output=True).returncode == 1


def test_a_leak_is_reported(assay):
    leaky = "kept = []\ndef neg(x):\n    kept.append(b'1' * 2_000_000)\n    return -x\n"
    Path("leaky.py").write_text(leaky + "OPERATORS = {'neg': neg}")
    flags = ["--python", sys.executable, "--oracle", "none", "--memory", "100M", "--ops", "neg"]
    done = start("fuzz", "--backend", "leaky.py", *flags, "--cases", 600, "--json", stdout=-1)
    report = json.loads(done.stdout)
    assert report["leaks"] > 0 and "--memory" in report["text"]


def test_a_back_end_writes_its_own_script_and_it_is_run(assay):
    script = "lambda program: 'import numpy as np\\ny = np.zeros(())\\n'"
    backend = f"import assay\nbackend = assay.Backend({{'neg': lambda x: x}}, script={script})"
    Path("own.py").write_text(backend)
    on_it = ["--backend", "own.py", "--python", sys.executable, "--oracle", "none"]
    finding = assay("fuzz", *on_it, "--ops", "neg", "--cases", 9, status=1)["findings"][0]
    assert "y = np.zeros(())" in Path(finding["case_file"]).with_suffix(".py").read_text()
    assert finding["script_reproduces"] is not None


def test_a_step_past_the_limit_that_cannot_be_cut_is_refused_by_name(assay):
    step = 'y = einsum("ij,jk", [a, a])'
    Path("big.case").write_text(f"a: f32[2048,2048] = 1\n{step}")
    message = assay("run", "big.case", "--oracle", "none", status=2, timeout=60)
    assert step in message and "--max-work" in message
    Path("small.case").write_text(f"a: f32[16,16] = 1\n{step}")
    assay("run", "small.case", "--oracle", "none", status=0)
    assert "--max-work" in assay("run", "small.case", "--max-work", 1000, status=2)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("y = x.sum()", "y = sum(x)"),
        ("y = x + x", "y = add(x, x)"),
        ("y = exp(neg(x))", "t1 = neg(x), and on the next line: y = exp(t1)"),
        ("y = add(x, \u22121)", "y = add(x, -1)"),
        ("y = gelu(x, approximate=\u201ctanh\u201d)", 'y = gelu(x, approximate="tanh")'),
    ],
)
def test_a_line_in_python_is_shown_as_it_should_be(assay, line, advice):
    Path("a.case").write_text(f"x: f32[2] = [1, 2]\n{line}\nreturn y\n")
    assert "write: " + advice in assay("run", "a.case", "--oracle", "none", status=2)


def test_pytorchs_words_are_taken_and_utf_16_is_named(assay):
    text = "x: torch.float32[2] = [1, 2]\ny = F.relu(x)\nz = torch.to(y, torch.double)\nreturn z\n"
    Path("a.case").write_text(text)
    assert assay("run", "a.case", "--oracle", "none", status=0)["outputs"]["z"]["dtype"] == "f64"
    Path("a.case").write_text(text, encoding="utf-16")
    assert "UTF-16" in assay("run", "a.case", status=2)


def test_untyped_npy_is_read_only_as_bf16(assay):
    import numpy as np

    np.save("x.npy", np.array([0x3FC0, 0xC000], "<u2").view("V2"))
    for dtype, status in (("bf16", 0), ("f16", 2)):
        Path("a.case").write_text(f'x: {dtype}[2] = load("x.npy")\ny = neg(x)\nreturn y\n')
        found = assay("run", "a.case", "--oracle", "none", status=status)
        assert "bf16" in found if status else found["outputs"]["y"]["values"] == [-1.5, 2]
