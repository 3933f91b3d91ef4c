"""The ways into gradcheck, and what it says of bad input."""

import numpy as np
import pytest

import assay

FUNCTIONS = """
import numpy as np
print("a user's own print")
def inputs(): return {"l1": {"w": np.array([[0.5, -1.0]])}, "rows": np.array([0, 0])}, 3
def take(params, factor): return {"y": factor * params["l1"]["w"][params["rows"]], "n": np.array(2)}
def take_back(g, params, factor): return {"l1": {"w": factor * g["y"][:1]}, "rows": None}, None
def times(a, b): return a * b
def times_back(g, a, b): return g * b, (g * a).sum(0)
def flat_back(g, a, b): return (g * b).ravel(), (g * a).sum(0)
def tail_back(g, a, b): return g * b * (np.arange(b.size) < 64), (g * a).sum(0)
def boom(a, b): return 1 / 0
def root(a, b): return np.sqrt(a - 100)
def noisy(a, b): return a * b * np.random.rand()
def in_place(a, b): a *= b; return a
"""
TYPES = ["--input", "b=f32[d]", "--input", "a=f32[n,d]"]


def run(cli, function, backward="times_back", *more):
    return cli(
        "gradcheck",
        f"f.py:{function}",
        "--vjp",
        f"f.py:{backward}",
        *(more or TYPES),
        files={"f.py": FUNCTIONS},
    )


def test_a_leaf_is_named_by_its_path_and_drawn(cli, tmp_path):
    done = run(cli, "take", "take_back", "--inputs", "f.py:inputs", "--html", "errors.html")
    assert done.status == 1
    assert "params['l1']['w'][0," in done.out
    assert (tmp_path / "errors.html").read_text().count("<svg") >= 2


def test_inputs_come_from_types_and_files_and_go_by_name(cli, tmp_path):
    assert run(cli, "times").status == 0
    np.save(tmp_path / "a.npy", np.asfortranarray(np.arange(6.0).reshape(2, 3)))
    done = run(
        cli, "times", "times_back", "--input", "a=a.npy", "--input", "b = f64[ 3 ]", "--json"
    )
    assert done.json()["checks"][0]["sensitivity"] < 1e-4


@pytest.mark.parametrize("reference", ["f.py:times", "plain.case"])
def test_a_reference_is_tried_at_many_sizes(cli, tmp_path, reference):
    if reference.startswith("f.py"):
        pytest.importorskip("torch")
        (tmp_path / "k.py").write_text(
            "import torch\ndef k(a, b): return a * b + (len(b) > 64)\ndef plain(a, b): return a * b"
        )
        done = cli("gradcheck", "k.py:k", "--reference", "k.py:plain", *TYPES)
    else:
        (tmp_path / reference).write_text("b: f32[d]\na: f32[n,d]\ny = mul(a, b)\n")
        assert run(cli, "times", "times_back", *TYPES, "--reference", reference).status == 0
        done = run(cli, "times", "tail_back", *TYPES, "--reference", reference)
    assert done.status == 1
    assert "d = 65" in done.out


@pytest.mark.parametrize(
    ("function", "backward", "status", "cause"),
    [
        ("absent", "times_back", 2, "f.py defines no absent"),
        ("boom", "times_back", 2, "return 1 / 0"),
        ("root", "times_back", 3, "output[0,0] is NaN"),
        ("noisy", "times_back", 3, "the function is random"),
        ("in_place", "times_back", 1, "modifies its input a"),
        ("times", "flat_back", 1, "the vjp for a has the wrong shape"),
    ],
)
def test_a_fault_is_named(cli, function, backward, status, cause):
    done = run(cli, function, backward)
    assert done.status == status
    assert cause in done.out + done.err


def test_a_missing_file_is_named(cli):
    done = cli("gradcheck", "gone.py:f", "--input", "x=f32[2]")
    assert done.status == 2
    assert "there is no Python file" in done.err


def test_a_module_its_parameters_and_all_modes():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4), torch.nn.Tanh()
    ).double()
    report = assay.gradcheck(
        network, torch.randn(5, 3, dtype=torch.float64), modes=["vjp", "jvp"], order=2
    )
    assert [check["verdict"] for check in report.data["checks"]] == ["pass"] * 3
    assert network[1].num_batches_tracked == 0


def test_requires_grad_wrt_and_plain_arguments():
    torch = pytest.importorskip("torch")

    def function(a, b, power, scale=1):
        return scale * a**power * b.detach()

    a, b = torch.tensor([1.0, 2], requires_grad=True), torch.tensor([3.0, 4])
    assay.gradcheck(function, a, b, 2, kwargs={"scale": 0.5})
    with pytest.raises(AssertionError, match=r"at +b\["):
        assay.gradcheck(function, a, b, 2, wrt=1)


def test_a_fault_only_in_second_order_or_only_under_differentiation():
    torch = pytest.importorskip("torch")

    class Cube(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x**3

        @staticmethod
        def backward(ctx, g):
            (x,) = ctx.saved_tensors
            return 3 * g * x * x.detach()

    x = torch.tensor([1.0, -2.0])
    assay.gradcheck(Cube, x)
    with pytest.raises(AssertionError, match="fail: vjp.vjp"):
        assay.gradcheck(Cube.apply, x, order=2)
    with pytest.raises(AssertionError, match="another value under differentiation"):
        assay.gradcheck(lambda x: x + x.requires_grad, x)


def test_bf16_is_decided_through_float64():
    torch = pytest.importorskip("torch")
    x = torch.linspace(-2, 2, 40).bfloat16()
    assert assay.gradcheck(torch.nn.functional.silu, x).data["verdict"] == "pass"
    with pytest.raises(AssertionError, match="the formula is wrong"):
        assay.gradcheck(lambda x: x + 0.01 * x.detach(), x)


def test_mlx_and_jax_by_their_own_autodiff():
    mx, jax = pytest.importorskip("mlx.core"), pytest.importorskip("jax")
    for library, stop in ((mx, mx.stop_gradient), (jax.numpy, jax.lax.stop_gradient)):
        x = library.array([0.5, -1.5])
        assay.gradcheck(library.tanh, x, modes=["vjp", "jvp"])
        with pytest.raises(AssertionError, match="constant factor of 0.5"):
            assay.gradcheck(lambda x, stop=stop: x * stop(x), x)


def test_a_kernel_with_no_backward_pass_is_checked_by_its_values():
    x = np.linspace(-1, 1, 100, dtype="f4")
    assay.check(np.expm1, x, reference=np.expm1, modes="value")
    with pytest.raises(AssertionError, match="scaled by"):
        assay.check(lambda x: np.exp(x) - 1, x, reference=np.expm1, modes="value")


@pytest.mark.parametrize("name", ["tanh", "sigmoid", "softmax"])
def test_a_backward_pass_may_use_its_rounded_output(name):
    torch = pytest.importorskip("torch")
    function = (lambda x: x.softmax(-1)) if name == "softmax" else getattr(torch, name)
    for seed in range(8):
        x = torch.randn(12, generator=torch.Generator().manual_seed(seed)).bfloat16()
        assay.gradcheck(function, x, seed=seed)


def test_zeros_and_ties_are_tried():
    x = np.random.default_rng(0).standard_normal(12)

    def at_ties(g, x):
        return g * (x == x.max())

    with pytest.raises(AssertionError, match="inputs zero"):
        assay.gradcheck(np.square, x, vjp=lambda g, x: 2 * g * x * x / x)
    with pytest.raises(AssertionError, match="inputs tied"):
        assay.gradcheck(np.max, x, vjp=at_ties)
    assay.gradcheck(np.max, x, vjp=lambda g, x: at_ties(g, x) / at_ties(1, x).sum())


def test_layouts_and_memory_are_watched():
    x = np.random.default_rng(0).standard_normal((3, 4))
    with pytest.raises(AssertionError, match="x is transposed"):
        assay.gradcheck(lambda x: 2 * x.ravel("K").reshape(x.shape), x, vjp=lambda g, x: 2 * g)

    def overwriting(g, x):
        return np.multiply(g, 2, out=g) if all(g.strides) else 2 * g

    with pytest.raises(AssertionError, match="modifies the cotangent"):
        assay.gradcheck(lambda x: 2 * x, x, vjp=overwriting)
    assay.gradcheck(lambda x: 2 * x, x, vjp=overwriting, mutates="cotangents")


@pytest.mark.parametrize("budget", [100, 300, 2000])
def test_it_ends_within_its_budget(budget):
    x = np.random.default_rng(0).standard_normal(400).astype("f4")
    try:
        report = assay.gradcheck(np.sin, x, vjp=lambda g, x: g * np.cos(x), budget=budget)
    except assay.Inconclusive as error:
        report = error.args[0]
    assert report.data["evaluations"] <= budget


def test_the_device_is_never_ignored(cli):
    pytest.importorskip("torch")
    source = "import torch\ndef f(x): return x * x\ndef make(): return torch.ones(2)"
    done = cli(
        "gradcheck",
        "d.py:f",
        "--inputs",
        "d.py:make",
        "--device",
        "nowhere",
        files={"d.py": source},
    )
    assert done.status == 2 and "nowhere" in done.err
    done = cli("gradcheck", "a.case", "--device", "cuda", files={"a.case": "x: f32[2]\ny = exp(x)"})
    assert done.status == 2 and "--device" in done.err
