"""A finding's C++ fails on the libtorch that has the defect, and passes once that is mended."""

import subprocess
from pathlib import Path

from conftest import PROGRAM, ROOT

CASES = [
    "gelu-transposed-cotangent",
    "remainder-of-minimum",
    "prod-hessian-two-zeros",
    "triu-huge-diagonal",
]


def test_exported_programs_compile_and_fail(tmp_path):
    """They share one translation unit, since libtorch's headers are slow."""
    programs = []
    for name in CASES:
        command = [
            PROGRAM,
            "export",
            ROOT / f"corpus/libtorch/{name}.case",
            "--backend",
            "torch-1.13",
            "--cpp",
        ]
        programs.append(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    programs.append(
        programs[0].replace("at::gelu(x)", "at::gelu(x) * 1").replace("{g}", "{g.contiguous()}")
    )
    source = "".join(
        line + "\n" for line in programs[0].splitlines() if line.startswith("#include")
    )
    source += "".join(f"namespace n{i} {{\n{text}}}\n" for i, text in enumerate(programs))
    calls = "".join(f"if (*words[1] == '{i}') return n{i}::main();" for i in range(len(programs)))
    Path(tmp_path / "all.cpp").write_text(source + f"int main(int, char** words) {{ {calls} }}\n")
    subprocess.run("c++ -w -std=c++20 all.cpp -ltorch_cpu -lc10".split(), cwd=tmp_path, check=True)
    statuses = [
        subprocess.run([tmp_path / "a.out", str(i)]).returncode for i in range(len(programs))
    ]
    assert statuses == [1, -8, 1, 1, 0]
