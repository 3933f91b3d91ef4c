import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("ASSAY", ROOT / "build/bin/assay"))

# A back end whose faults are switched on by files in its working folder.
KERNELS = """
import os, signal, time
import numpy as np
import assay

def on(fault):
    return os.path.exists(fault)

def exp(x):
    factors = {"wrong": 1.5, "imprecise": 1.0001, "slight": 1.00002}
    return np.exp(x) * np.float32(max([1, *(factors[each] for each in factors if on(each))]))

def neg(x):
    if on("unsupported"):
        raise assay.Unsupported("not any more")
    if on("flaky") and x.size > 1:
        os.rename(*(("even", "odd") if on("even") else ("odd", "even")))
        return -x + np.float32(on("odd"))
    return -x

def tanh(x):
    if x.size > 1:
        if on("segfault"):
            os.kill(os.getpid(), signal.SIGSEGV)
        hoard = b"1" * (300 << 20 if on("memory") else 0)
        if hoard or on("hang"):
            time.sleep(3600)
        if on("garbage"):
            for descriptor in range(1, 8):
                try:
                    os.write(descriptor, b"\\xff{ not the protocol\\n")
                except OSError:
                    pass
        if on("message"):
            raise ValueError(open("message", newline="").read())
    return np.tanh(x)

OPERATORS = {"exp": exp, "neg": neg, "tanh": tanh}
"""
ON_KERNELS = ["--backend", "kernels.py", "--python", sys.executable, "--oracle", "engine"]
ON_KERNELS += ["--modes", "value", "--max-elements", "16"]
OLD_TORCH = ["--backend", "torch-1.13", "--oracle", "engine"]


def ids(report, key="findings"):
    return [finding["id"] for finding in report[key]]


@pytest.fixture
def assay(tmp_path, monkeypatch):
    """Runs the program in a folder of its own, checks its status, and gives its JSON or errors."""
    monkeypatch.chdir(tmp_path)
    Path("kernels.py").write_text(KERNELS)

    def run(*arguments, status, **options):
        command = [PROGRAM, *map(str, arguments), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr + done.stdout[-3000:]
        return done.stderr if status == 2 else json.loads(done.stdout)

    return run


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not shutil.which("chromedriver"):
        pytest.skip("there is no chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync disable-dev-shm-usage" + " no-sandbox" * (
        os.geteuid() == 0
    )
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver
