"""Runs the commands that the README and the walks show, and makes the changes that they show."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from assay.program import find_program

pytest.importorskip("torch")

ROOT = Path(__file__).parents[2]
# test_packages.py installs, and the tests are running already.
RUN_ELSEWHERE = ("pip install", "./dev test")


def shape_of(text):
    """Last digits, counts and times differ between machines."""
    return re.sub(r"-?\d[\d.,]*(e[-+]\d+)?", "0", " ".join(text.split()))


def run(command, shown):
    quick = re.sub(r"--time \w+", "--time 3", command).replace("./dev", str(ROOT / "dev"))
    path = [Path(find_program()).parent, Path(sys.executable).parent, os.environ["PATH"]]
    settings = {**os.environ, "PATH": os.pathsep.join(map(str, path))}
    settings["PYTEST_PLUGINS"] = "assay.pytest_plugin"
    done = subprocess.run(quick, shell=True, env=settings, capture_output=True, text=True)
    assert done.returncode in (0, 1), f"{command}\n{done.stdout}{done.stderr}"
    for line in shown:
        assert shape_of(line.removesuffix("...")) in shape_of(done.stdout), done.stdout
    return done.returncode


def change(diff):
    header, *lines = diff.splitlines()
    file = Path(header.removeprefix("--- "))
    old, new = ("".join(x[1:] + "\n" for x in lines if x[0] != other) for other in "+-")
    assert file.read_text().count(old) == 1
    file.write_text(file.read_text().replace(old, new))


def follow(page, wanted=lambda command: "triton" not in command):
    """Triton has an environment of its own."""
    statuses = []
    for kind, text in re.findall(r"(?s)```(\w+)\n(.*?)```", page.read_text()):
        if kind == "diff":
            change(text)
        commands = {"console": re.split(r"(?m)^\$ ", text)[1:], "sh": text.splitlines()}
        for command, *shown in map(str.splitlines, commands.get(kind, [])):
            if command.startswith("cd "):
                os.chdir(command.split()[1])
            elif not command.startswith(RUN_ELSEWHERE) and wanted(command):
                statuses.append(run(command, shown))
    return statuses


@pytest.fixture(autouse=True)
def examples(own_folder):
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("assay-out"))


@pytest.mark.parametrize("walk", ["kernel", "model", "library", "gradient"])
def test_a_walk_goes_from_a_failure_to_a_pass(walk):
    statuses = follow(ROOT / f"docs/walks/{walk}.md")
    assert 1 in statuses and statuses[-1] == 0


def test_a_green_test_fails_under_assay_until_its_kernel_is_fixed():
    assert follow(ROOT / "docs/pytest.md") == [0, 1, 0]


@pytest.mark.parametrize(
    ("page", "statuses"),
    [("README.md", [1]), ("docs/walks/kernel.md", [1, 0]), ("docs/triton.md", [1])],
)
def test_the_triton_commands_run_with_no_switch_set(page, statuses, monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.delenv("TRITON_INTERPRET")
    assert follow(ROOT / page, lambda command: "triton" in command) == statuses


def test_the_commands_of_the_readme_run():
    assert len(follow(ROOT / "README.md")) >= 4
