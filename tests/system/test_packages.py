import os
import subprocess
import sys
from pathlib import Path

from conftest import PROGRAM, ROOT

BUILD = PROGRAM.parents[1]
PLAIN = {name: value for name, value in os.environ.items() if name not in ("ASSAY", "PYTHONPATH")}
GRADCHECK = """
import numpy as np, assay
x = np.linspace(-1, 1, 5)
assay.gradcheck(np.sin, x, vjp=lambda g, x: g * np.cos(x))
try:
    assay.gradcheck(np.sin, x, vjp=lambda g, x: g * np.cos(x) * 1.001)
except AssertionError:
    print("caught by", assay.program.find_program())
"""


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, env=PLAIN, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_an_install_has_the_program_its_back_ends_and_the_libraries(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix", folder=tmp_path)
    for backend in ("torch", "torch-1.13", "numpy"):
        flags = ["--backend", backend, "--python", sys.executable, "--ops", "neg", "--cases", "20"]
        assert "20 cases" in run("prefix/bin/assay", "fuzz", *flags, folder=tmp_path)
    for file in tmp_path.glob("prefix/lib/cmake/assay/*"):
        assert str(ROOT) not in file.read_text()
    for file in tmp_path.glob("prefix/bin/*"):
        assert str(ROOT) not in run("ldd", file, folder=tmp_path)
    run(
        "cmake",
        "-S",
        ROOT / "examples/own_tests",
        "-B",
        "own",
        f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix",
        folder=tmp_path,
    )
    run("cmake", "--build", "own", folder=tmp_path)
    assert "PASSED  ] 3 tests" in run("own/own_tests", folder=tmp_path)


def test_the_wheel_holds_the_program(tmp_path):
    run(ROOT / "scripts/build-wheel", BUILD, tmp_path, folder=tmp_path)
    # NumPy is the system's, since no index need be in reach.
    run(sys.executable, "-m", "venv", "--system-site-packages", "env", folder=tmp_path)
    (wheel,) = tmp_path.glob("assay_tensor-*-manylinux_*.whl")
    run("env/bin/pip", "install", "--no-index", wheel, folder=tmp_path)
    program = Path(run("env/bin/python", "-c", GRADCHECK, folder=tmp_path).split()[-1])
    assert program.is_relative_to(tmp_path)
    for line in run("ldd", program, folder=tmp_path).splitlines():
        assert str(tmp_path) in line or any(
            name in line for name in ("libc.", "libm.", "libstdc++", "libgcc_s", "linux-")
        )
    assert "20 cases" in run(
        "env/bin/assay",
        "fuzz",
        "--backend",
        "numpy",
        "--ops",
        "neg",
        "--cases",
        "20",
        folder=tmp_path,
    )
