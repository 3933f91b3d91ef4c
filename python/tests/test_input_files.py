"""Files as people save them are the arguments of a check, or get a message that names the cause."""

import json
from pathlib import Path

import numpy as np
import pytest

KERNELS = """
import LIBRARY
def plain(x, w, eps=0.0, bias=None): return x * w + eps
def forgets_eps(x, w, eps=0.0, bias=None): return x * w
"""
POINTER = "version https://git-lfs.example/spec/v1\noid sha256:00\nsize 12\n"
X, W = np.linspace(-1, 1, 12, dtype=np.float32).reshape(3, 4), np.arange(1, 5, dtype=np.float32)


@pytest.fixture
def check(cli):
    def run(kernel, *inputs, library="numpy"):
        flags = [f"--input={each}" for each in inputs] + ["--modes=value", "--cases=4"]
        files = {"k.py": KERNELS.replace("LIBRARY", library)}
        return cli("check", f"k.py:{kernel}", "--reference", "k.py:plain", *flags, files=files)

    return run


@pytest.mark.parametrize(
    "arrange",
    [
        lambda x, w: {"w": w, "eps": 0.5, "x": x, "bias": None},
        lambda x, w: {"step": 3, "model": {"w": w}, "batch": {"x": x, "eps": 0.5}},
        lambda x, w: [x, w, 0.5, None],
    ],
)
def test_a_checkpoints_numbers_are_arguments(check, arrange):
    torch = pytest.importorskip("torch")
    torch.save(arrange(torch.tensor(X), torch.tensor(W)), "all.pt")
    assert check("forgets_eps", "all.pt", library="torch").status == 1


def test_a_string_that_is_no_argument_is_named(check):
    np.savez("all.npz", x=X, w=W, title="a run", extra=np.array([{}], object))
    done = check("plain", "all.npz")
    assert done.status == 0 and "were no arguments: title, extra" in done.out
    assert "title in it is no array" in check("plain", "title=all.npz").err


@pytest.mark.parametrize(("name", "status"), [("scales", 0), ("bias", 2)])
def test_an_unknown_dtype_matters_only_in_an_argument(check, name, status):
    entries = {
        "w": {"dtype": "F32", "shape": [4], "data_offsets": [0, 16]},
        name: {"dtype": "F6_E3M2", "shape": [4], "data_offsets": [16, 19]},
    }
    header = json.dumps(entries).encode()
    Path("w.safetensors").write_bytes(
        len(header).to_bytes(8, "little") + header + W.tobytes() + bytes(3)
    )
    done = check("plain", "x=f32[3,4]", "w.safetensors")
    assert done.status == status and ("no dtype F6_E3M2" in done.err) == (status == 2)


def test_a_git_lfs_pointer_is_named(check, cli):
    for name in ("w.safetensors", "w.npy", "a.case"):
        Path(name).write_text(POINTER)
    Path("b.case").write_text('x: f32[4] = load("w.npy")\ny = neg(x)\n')
    runs = [check("plain", "w.safetensors"), cli("run", "a.case"), cli("run", "b.case")]
    assert all(done.status == 2 and "Git LFS pointer" in done.err for done in runs)


def test_a_saved_failure_is_tried_beside_what_macos_leaves(check):
    np.savez("all.npz", x=X, w=W, eps=np.float32(0.5))
    assert check("forgets_eps", "all.npz").status == 1
    saved = next(Path("assay-out").glob("*/*.case"))
    saved.with_name(f"._{saved.name}").write_bytes(b"\0\5\26\7\0\2\0\0Mac OS X")
    done = check("forgets_eps", "all.npz")
    assert done.status == 1 and "._" not in done.out + done.err


@pytest.mark.parametrize(("typed", "seed"), [("008", 8), ("010", 10), ("0", 0)])
def test_a_seed_is_decimal(cli, typed, seed):
    done = cli("fuzz", "--seed", typed, "--cases", "01", "--oracle", "none", "--json")
    assert done.json()["seed"] == seed
