import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tomllib

pytest.importorskip("onnx")

import onnx
from onnx_cases import codes, floats

ROOT = Path(__file__).parents[2]
MODELS = ROOT / "examples/models"
BACKEND = ("--backend", "onnxruntime", "--oracle", "none", "--json")
PLANTED = """
import assay
right = assay.shipped("onnxruntime")
backend = right.extend({"sigmoid": right.operators["tanh"]})
"""
# A runtime that does `ACTION` to the outputs of a graph in which `TYPES` all occur.
FAULTY = """
import os, time
import assay, onnx, onnxruntime
from assay.models.subgraphs import nodes_in

def run(model, feeds):
    ys = onnxruntime.InferenceSession(model).run(None, feeds)
    if TYPES <= {node.op_type for node in nodes_in(onnx.load_from_string(model).graph.node)}:
        ACTION
    return ys

backend = assay.onnx_backend(run, "faulty")
"""
SCALE = "ys = [y * 1.002 if y.dtype.kind == 'f' else y for y in ys]"


def save(text, opset=18, **weights):
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["": {opset}, "own": 1, "ai.onnx.ml": 1]> {text}'
    )
    for name, value in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    onnx.save(model, "m.onnx")


def on_faulty(cli, types, action=SCALE, *flags, model="m.onnx"):
    source = FAULTY.replace("TYPES", repr(set(types))).replace("ACTION", action)
    flags = ("--backend", "faulty.py", "--oracle", "none", "--json", *flags)
    return cli("run", model, *flags, files={"faulty.py": source})


def only_finding(done):
    assert done.status == 1, done.out + done.err
    (finding,) = done.json()["findings"]
    return finding


@pytest.mark.parametrize(("model", "nodes"), [("cnn", 16), ("transformer", 61)])
def test_an_exported_model_is_right(cli, model, nodes):
    done = cli("run", MODELS / f"{model}.onnx", *BACKEND)
    assert done.status == 0
    assert f"{nodes} nodes were judged alone, and the whole graph" in done.json()["text"]


@pytest.mark.parametrize("flags", [(), ("--compile",)])
def test_a_back_end_that_takes_no_onnx_runs_programs(cli, flags):
    flags = ("--backend", "planted.py", "--oracle", "none", *flags)
    save("g (float[2,3] x) => (float[2,3] y) { a = Exp (x) b = Sigmoid (a) y = Neg (b) }")
    done = cli("run", "m.onnx", *flags, files={"planted.py": PLANTED})
    run = "Exp 'a', number 1; then " * ("--compile" in flags)
    assert done.status == 1 and f"first node  {run}Sigmoid 'b'" in done.out
    assert ", 1 finding" in done.out and "takes no ONNX" in done.out


def test_the_engine_runs_a_model(cli):
    done = cli("run", MODELS / "transformer.onnx", "--oracle", "none", "--json")
    assert done.status == 0 and done.json()["verdicts"]["ok"] > 180


def test_the_runtime_gets_the_models_own_node(cli):
    save("g (float[9] x) => (float[9] y) { a = Exp (x) y = Clip <min=0.5, max=2.0> (a) }", 6)
    finding = only_finding(on_faulty(cli, ["Clip"]))
    assert finding["notes"][0] == ["first node", "Clip 'y', number 2"]
    saved = onnx.load(finding["case_file"])
    assert [node.op_type for node in saved.graph.node] == ["Clip"]
    assert saved.opset_import[0].version == 6
    onnx.checker.check_model(saved, full_check=True)


def test_a_fusion_of_the_default_session_is_shrunk_saved_and_replayed(cli):
    # The zeros are folded into the pool's own padding, which never wins.
    body = """a = Conv (x, w) b = Tanh (a) c = Pad (b, pads) d = MaxPool <kernel_shape=[2,2]> (c)
        e = Neg (d) y = Softmax (e)"""
    weights = {"w": floats(3, 2, 1, 1), "pads": [0, 0, 1, 1] * 2}
    save(f"g (float[1,2,5,5] x) => (float[1,3,6,6] y) {{ {body} }}", **weights)
    finding = only_finding(cli("run", "m.onnx", *BACKEND))
    assert [node.op_type for node in onnx.load(finding["case_file"]).graph.node] == [
        "Pad",
        "MaxPool",
    ]
    assert subprocess.run(shlex.split(finding["replay"]), capture_output=True).returncode == 1
    script = Path(finding["case_file"]).with_name("script.py")
    assert "assay" not in script.read_text().partition("\n")[2]
    assert b"AssertionError" in subprocess.run([sys.executable, script], capture_output=True).stderr


def test_a_small_error_of_two_nodes_together_shows_in_a_deep_graph(cli):
    model = MODELS / "transformer.onnx"
    finding = only_finding(on_faulty(cli, ["Softmax", "Gelu"], model=model))
    assert finding["op"] == "Softmax+Gelu"


def test_codes_that_rounding_flips_are_no_finding(cli):
    layer = """p{0} = MatMul (d{1}, v) q{0} = QuantizeLinear (p{0}, step, zero)
        d{0} = DequantizeLinear (q{0}, step, zero) """
    layers = "".join(layer.format(i + 1, i) for i in range(4))
    body = f"""q = QuantizeLinear (x, step, zero) d0 = DequantizeLinear (q, step, zero)
        v = DequantizeLinear (w, small, zero) {layers}"""
    # With these steps a product is often exactly halfway between two codes.
    weights = {"step": np.float32(0.03), "small": np.float32(0.1), "zero": np.uint8(128)}
    save(
        f"g (float[64,16] x) => (float[64,16] d4) {{ {body} }}",
        w=codes(16, 16, spread=5),
        **weights,
    )
    assert cli("run", "m.onnx", *BACKEND).status == 0


def quantised(name, step="step"):
    return f"""q{name} = QuantizeLinear ({name}, {step}, zero)
        d{name} = DequantizeLinear (q{name}, {step}, zero) """


def quantised_convolutions(middle=""):
    """In each layer, the flips of the one before it cause others."""
    body, last = quantised("x") + "v = DequantizeLinear (w, small, zero) ", "dx"
    for name in "abcdef":
        body += f"{name} = Conv <pads=[1,1,1,1]> ({last}, v) {quantised(name)}"
        last = f"d{name}"
        if name == "c" and middle:
            body, last = f"{body} s = {middle} (dc) {quantised('s', 'share')}", "ds"
    steps = {"step": np.float32(0.0273), "small": np.float32(0.00213), "share": np.float32(1 / 255)}
    weights = {"w": codes(16, 16, 3, 3), "zero": np.uint8(128), **steps}
    save(f"g (float[1,16,40,40] x) => (df) {{ {body} }}", **weights)


def test_flips_that_cause_flips_are_no_finding(cli):
    quantised_convolutions()
    assert cli("run", "m.onnx", *BACKEND, "--max-work", "1000000").status == 0


def test_a_code_that_is_one_off_shows_among_those_flips(cli):
    # The fused softmax multiplies by 254, the whole part of 1 / float32(1 / 255).
    quantised_convolutions("Softmax")
    finding = only_finding(cli("run", "m.onnx", *BACKEND, "--max-work", "1000000"))
    assert "Softmax" in finding["op"] and "Conv" not in finding["op"]


def test_each_model_on_file_is_wrong_only_as_a_whole(cli):
    found = ROOT / "corpus/found"
    names = tomllib.loads((found / "models.toml").read_text())
    files = sorted((found / "models").iterdir())
    assert {file.stem for file in files} == names.keys()
    findings = cli("run", *files, *BACKEND).json()["findings"]
    assert ["together" in dict(each["notes"]) for each in findings] == [True] * len(files)


@pytest.mark.parametrize(
    ("last", "fault", "status"),
    [("Relu", "", 0), ("Relu", "ys[0][0, 0, 0] *= 1.001", 1), ("ReduceMean", "", 3)],
)
def test_a_query_that_sees_no_key_may_give_anything_in_the_whole(cli, last, fault, status):
    body = (
        f"a = Attention <q_num_heads=1, kv_num_heads=1> (x, x, x, seen) e = Exp (a) y = {last} (e)"
    )
    save(f"g (float[1,4,8] x) => (y) {{ {body} }}", 23, seen=np.tri(4, k=-1, dtype=bool)[::-1])
    garbage = f"ys[0][:, -1] += 7; {fault}"
    done = on_faulty(cli, ["Attention", last], garbage)
    assert done.status == status, done.json()["text"]


def test_a_drawn_divisor_of_zero_is_no_crash(cli):
    save("g (bool[6] m, int32[6] x) => (y) { d = Cast <to=6> (m) y = Div (x, d) }")
    done = cli("run", "m.onnx", *BACKEND)
    assert done.status == 0 and "an integer is divided by 0" in str(done.json()["undecided"])


CONTROL = """g (float[4,3] x) => (float[4,3] y) {
    total = ReduceSum <keepdims=0> (x)
    is_large = Greater (total, thousand)
    chosen = If (is_large) <
        then_branch = t () => (float[4,3] a) { a = Sin (x) },
        else_branch = e () => (float[4,3] b) { b = Cos (x) }>
    looped, all = Loop (three, , chosen) <
        body = l (int64 i, bool go, float[4,3] s) => (bool on, float[4,3] t, float[4,3] u) {
        on = Identity (go) t = Atan (s) u = Mul (t, x) }>
    start = ReduceMax <keepdims=0> (all, first)
    last, rows = Scan (start, all) <num_scan_inputs=1, scan_input_directions=[1],
        body = s (float[4,3] p, float[4,3] q) => (float[4,3] r, float[4,3] o) {
        r = Sub (p, q) o = Neg (r) }>
    pieces = SplitToSequence <keepdims=0> (rows)
    piece = SequenceAt (pieces, one)
    y = own.Mix (piece, last)
}
<domain: "own", opset_import: ["": 18]>
Mix (a, b) => (c) { d = Abs (a) c = Add (d, b) }"""


@pytest.mark.parametrize("spoiled", ["", "Sin", "Atan", "Sub", "Abs", "Scan", "SequenceAt"])
def test_branches_loops_and_functions_are_opened(cli, spoiled):
    save(CONTROL, thousand=np.float32(1000), three=3, one=1, first=[0])
    done = on_faulty(cli, [spoiled])
    if spoiled:
        assert only_finding(done)["op"] == spoiled
    else:
        assert done.status == 0, done.out + done.err


@pytest.mark.parametrize(
    ("types", "action", "words"),
    [
        (["Neg"], "os.abort()", "killed by SIGABRT"),
        (["Neg", "Cos"], "os.abort()", "killed by SIGABRT"),
        (["Neg", "Cos"], "raise ValueError('no plan')", "refused a valid graph: no plan"),
        (["Neg"], "ys = [y[:1] for y in ys]", "it gave f32[1], not f32[4]"),
    ],
)
def test_a_crash_or_a_wrong_shape_names_its_nodes(cli, types, action, words):
    save("g (float[4] x) => (float[4] y) { a = Sin (x) b = Neg (a) c = Cos (b) y = Abs (c) }")
    finding = only_finding(on_faulty(cli, types, action))
    assert finding["op"] == "+".join(types) and words in finding["reason"]


def test_a_hang_is_a_finding(cli):
    save("g (float[4] x) => (float[4] y) { y = Neg (x) }")
    np.save("x.npy", np.ones(4, "f4"))
    done = on_faulty(cli, ["Neg"], "time.sleep(1e3)", "--timeout", "2", "--input", "x=x.npy")
    assert "gave no answer" in only_finding(done)["reason"]


@pytest.mark.parametrize(
    ("node", "action"),
    [
        ("Gemm <transB=1> (x, w)", "ys[0][-1, -1] *= 1.01"),
        ("Gemm <transB=1> (x, w)", "ys[0][100:130, 150:250] *= 1.01"),
        ("Gemm <transB=1> (x, w)", "ys[0][77, 301] = float('nan')"),
        ("Transpose (x)", "ys[0][123, 45] += 1e-6"),
    ],
)
def test_one_element_of_a_large_node_is_placed(cli, node, action):
    save(f"g (float[200,300] x) => (y) {{ y = {node} }}", w=floats(400, 300))
    np.save("x.npy", floats(200, 300))
    done = on_faulty(cli, [node.split()[0]], action, "--max-work", "8000000", "--input", "x.npy")
    finding = only_finding(done)
    at = re.search(r"at +y\[(\d+),(\d+)\]", done.json()["text"])
    spoiled = [np.ones((300, 200) if node.startswith("Transpose") else (200, 400))]
    exec(action, {"ys": spoiled})
    assert spoiled[0][int(at[1]), int(at[2])] != 1
    # With the least work, only the saved model can say where to look.
    replay = [*shlex.split(finding["replay"]), "--max-work", "100000"]
    assert subprocess.run(replay, capture_output=True).returncode == 1


def test_a_sigmoid_whose_tail_cancels_is_fragile(cli):
    save("g (float[50] x) => (float[50] y) { a = Mul (x, k) y = Sigmoid (a) }", k=np.float32(8))
    done = cli("run", "m.onnx", *BACKEND)
    assert done.status == 0 and [each["verdict"] for each in done.json()["findings"]] == ["fragile"]
    assert cli("run", "m.onnx", *BACKEND, "--strict").status == 1
    # The excuse has a size: some 2e-6.
    assert on_faulty(cli, ["Sigmoid"], "ys = [y + 1e-5 for y in ys]").status == 1


@pytest.mark.parametrize(("accepted", "status"), [("Exp", 3), ("Binarizer", 0), ("a", 0)])
def test_a_node_that_is_not_judged_is_no_pass(cli, accepted, status):
    save("g (float[n,3] x) => (y) { a = ai.onnx.ml.Binarizer <threshold=1.5> (x) y = Exp (a) }")
    np.save("x.npy", np.float32([[1, 3, 2]]))
    done = cli("run", "m.onnx", "--input", "x=x.npy", "--accept", accepted, *BACKEND)
    line = "Binarizer 'a', number 1: assay lacks this operator" + " (accepted)" * (status == 0)
    assert done.status == status and done.json()["unjudged_nodes"] == [line]
    assert done.json()["outputs"]["y"]["values"] == pytest.approx(np.exp([0, 1, 1]))


@pytest.mark.parametrize(
    ("node", "status"), [("ai.onnx.ml.Binarizer (x)", 3), ("Squeeze (x, first)", 0)]
)
def test_a_branch_that_no_draw_takes_counts_if_it_computes(cli, node, status):
    branches = f"then_branch = t () => (a) {{ a = {node} }},"
    branches += "else_branch = e () => (b) { b = Exp (x) }"
    head = "s = Size (x) is_one = Equal (s, one)"
    save(f"g (float[n] x) => (y) {{ {head} y = If (is_one) <{branches}> }}", one=1, first=[0])
    done = cli("run", "m.onnx", *BACKEND)
    assert done.status == status and ("branch was not taken" in done.out) == bool(status)


def test_a_model_that_the_runtime_cannot_load_is_no_pass(cli):
    save("g (float[3] x) => (float[3] y) { a = Exp (x) y = own.Unknown (a) }")
    done = cli("run", "m.onnx", *BACKEND, "--accept", "Unknown")
    assert done.status == 3 and "The whole graph: the runtime refuses it" in done.out
    save("g (float[3] x) => (float[3] y) { y = Add (x, w) }", w=np.ones(3))
    done = cli("run", "m.onnx", *BACKEND)
    assert done.status == 2 and "m.onnx is not valid" in done.err


@pytest.mark.parametrize(
    ("graph", "weights", "sizes"),
    [
        ("(float[n,c,h,w] x) => (y) { y = Conv (x, k) }", {"k": floats(2, 3, 11, 11)}, "c=3"),
        ("(float[-1,-1] x) => (y) { y = MatMul (x, k) }", {"k": floats(37, 2)}, "x.1=37"),
        (
            "(float[n,1,h,w] x) => (y) { a = Conv (x, k) b = Flatten (a) y = MatMul (b, m) }",
            {"k": floats(2, 1, 3, 3), "m": floats(2 * 18 * 18, 2)},
            "h=20, w=20",
        ),
        (
            "(float[2,past] p, float[2,new] q, float[2,all] r) => (y) "
            "{ a = Concat <axis=1> (p, q) y = Mul (a, r) }",
            {},
            "all=16",
        ),
    ],
)
def test_open_sizes_get_values_that_fit(cli, graph, weights, sizes):
    save(f"g {graph}", **weights)
    done = cli("run", "m.onnx", *BACKEND)
    assert done.status == 0 and sizes in done.json()["text"], done.json()["text"]


@pytest.mark.parametrize("sign", "<>")
def test_a_single_number_is_drawn_with_both_signs(cli, sign):
    save("g (float x) => (float y) { y = Neg (x) }")
    assert on_faulty(cli, ["Neg"], f"ys = [y * 2 if y {sign} 0 else y for y in ys]").status == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--size", "batch=3"], "no size batch"),
        (["--input", "z=x.npy"], "the model has x"),
        (["--input", "x=gone.npy"], "cannot read gone.npy"),
        (["--input", "x=m.onnx"], "m.onnx is no .npy, .npz or .pb file"),
        (["--input", "x=lfs.npy"], "lfs.npy is a Git LFS pointer"),
        (["--input", "ab.npz"], "ab.npz gives a, and the model has x"),
        (["--input", "x=ab.npz"], "ab.npz has no array x; it has a, b"),
        (["--input", "x=x.npy"], "x is float64[2], and the model takes float32[n,3]"),
    ],
)
def test_a_bad_input_is_named(cli, flags, cause):
    save("g (float[n,3] x) => (y) { y = Exp (x) }")
    np.save("x.npy", np.zeros(2))
    np.savez("ab.npz", a=1, b=2)
    Path("lfs.npy").write_text("version https://git-lfs.example/spec/v1\n")
    done = cli("run", "m.onnx", *flags, *BACKEND)
    assert done.status == 2 and cause in done.err


@pytest.mark.parametrize("inputs", [["all.npz"], ["a=all.npz", "b=one.npz"], ["a.npy", "b=B.PB"]])
def test_files_are_read_as_users_save_them(cli, inputs):
    save("g (float[2,2] a, bfloat16[2] b) => (y) { c = Cast <to=1> (b) y = Sub (a, c) }")
    Path("m.onnx").rename("MODEL.ONNX")
    a = np.array([[1, 3], [2, 4]], ">f4").T
    b = np.array([10, 20], onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16))
    np.savez_compressed("all.npz", b=b, a=a, note="saved on Monday")
    np.savez("one.npz", b)
    np.save("a.npy", a)
    onnx.save_tensor(onnx.numpy_helper.from_array(b), "B.PB")
    done = cli("run", "MODEL.ONNX", *(f"--input={each}" for each in inputs), *BACKEND)
    assert done.status == 0, done.err
    assert done.json()["outputs"]["y"]["values"] == [-9, -18, -7, -16]


def test_bf16_passes_between_nodes(cli):
    save("g (float[5,3] x) => (y) { a = Cast <to=16> (x) y = Transpose (a) }")
    done = cli("run", "m.onnx", *BACKEND)
    assert done.status == 0 and done.json()["outputs"]["y"]["dtype"] == "bf16"


def test_a_file_that_is_no_model_is_refused(cli):
    done = cli("run", "m.onnx", *BACKEND, files={"m.onnx": "x: f32[2]"})
    assert done.status == 2 and "m.onnx is no ONNX model" in done.err
