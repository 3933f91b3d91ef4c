import json
import subprocess
import sys
from dataclasses import dataclass

import pytest

from assay.program import find_program


@dataclass
class Finished:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path):
    """Runs the program in a folder of its own, with this interpreter and these files."""

    def run(*arguments, files=None):
        for name, text in (files or {}).items():
            (tmp_path / name).write_text(text)
        python = [] if "--python" in arguments else ["--python", sys.executable]
        done = subprocess.run(
            [find_program(), *arguments, *python], cwd=tmp_path, capture_output=True, text=True
        )
        return Finished(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """assay.check saves its failures under the working folder."""
    monkeypatch.chdir(tmp_path)
