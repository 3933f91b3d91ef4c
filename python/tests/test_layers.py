"""Two models are judged layer by layer, and a finding names the first wrong one."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from kernel_cases import custom, torch
from model_cases import (
    WIDTH,
    F,
    Net,
    failure_of,
    layer_named,
    nn,
    report_of,
    rewrite,
    rows,
    scale,
    twins,
)

BF16, F16 = torch.bfloat16, torch.float16


def test_a_pass_shows_each_layer_beside_what_rounding_allows():
    fast, plain = twins(dtype=BF16)
    rewrite(fast.blocks[0].feed.act, lambda _, former, x: former(x.float()).to(x.dtype))
    report = report_of(fast, plain, rows(BF16))
    assert "differ by rounding alone" in report.text and "the whole model" in report.text
    table = {(each["layer"], each["own_code"]): each for each in report.data["layers"]}
    assert {("blocks.1.feed.down", False), ("blocks.1", True), ("", True)} <= table.keys()
    for errors in (table["head", False][part] for part in ("output", "derivative")):
        assert 2**-11 < errors["error"] < errors["allowed"] < 2**-5


@pytest.mark.parametrize("depth", [0, 11])
def test_three_percent_in_one_bf16_layer_shows_at_any_depth(depth):
    fast, plain = twins(lambda: Net(12), BF16)
    scale(fast.blocks[depth].feed.down, 1.03)
    assert layer_named(fast, plain, rows(BF16)) == f"blocks.{depth}.feed.down"


def test_the_first_wrong_layer_is_named_and_the_others_are_listed():
    fast, plain = twins()
    scale(fast.blocks[0].feed.act, 1.001)
    scale(fast.head, 2)
    finding, text = failure_of(fast, plain)
    assert finding["layer"] == "blocks.0.feed.act" and "also wrong  head\n" in text


def test_a_wrong_backward_pass_is_named():
    fast, plain = twins(dtype=BF16)
    steep = custom(torch.clone, lambda g, _: 1.03 * g)
    rewrite(fast.blocks[1].feed.up, lambda _, former, x: former(steep(x)))
    finding, text = failure_of(fast, plain, rows(BF16))
    assert finding["layer"] == "blocks.1.feed.up" and "the gradient of" in text


def test_a_parent_whose_own_code_is_wrong_is_named_and_its_children_are_not():
    fast, plain = twins()
    rewrite(fast.blocks[1], lambda self, _, x: x + self.feed(self.norm(x) * 1.01))
    finding, text = failure_of(fast, plain)
    assert finding["layer"] == "blocks.1" and "also wrong" not in text


def test_the_models_own_code_has_the_empty_name():
    fast, plain = twins()
    scale(fast, 1.001)
    finding, text = failure_of(fast, plain)
    assert finding["layer"] == "" and "the model's own code" in text


def test_a_layer_that_raises_is_named():
    fast, plain = twins()
    rewrite(fast.blocks[1].norm, lambda self, *_: self.missing)
    assert layer_named(fast, plain) == "blocks.1.norm"


def test_a_layer_that_casts_down_is_named():
    fast, plain = twins()
    rewrite(fast.blocks[0].feed, lambda _, former, x: former(x).to(BF16))
    assert layer_named(fast, plain) == "blocks.0.feed"


def test_a_write_that_spoils_a_residual_names_the_part_that_shows_it():
    fast, plain = twins()
    rewrite(fast.blocks[1].norm, lambda _, former, x: (former(x.clone()), x.mul_(2))[0])
    assert layer_named(fast, plain, modes="value") == "blocks.1"


def test_a_layer_gets_the_layout_that_it_really_had():
    def build():
        model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh())
        rewrite(model, lambda self, _, x: self[1](self[0](x)[:, :8]))
        return model

    fast, plain = twins(build)
    rewrite(fast[1], lambda _, former, x: former(x.as_strided(x.shape, (8, 1))))
    assert layer_named(fast, plain) == "1"


def fuse_activation(feed):
    rewrite(feed.up, lambda _, former, x: F.gelu(former(x)))
    feed.act = nn.Identity()


def test_work_may_move_between_layers():
    fast, plain = twins()
    fuse_activation(fast.blocks[0].feed)
    assert "the module around them made up for it" in report_of(fast, plain).text
    scale(fast.blocks[0].feed.down, 1.001)
    assert layer_named(fast, plain).startswith("blocks.0.feed")


def test_two_slight_errors_do_not_pass_for_moved_work():
    fast, plain = twins(dtype=BF16)
    scale(fast.blocks[0].feed.act, 1.04)
    scale(fast.blocks[0].feed.down, 1 / 1.04)
    assert layer_named(fast, plain, rows(BF16)) == "blocks.0.feed.act"


def convolutions():
    model = nn.Sequential(
        nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(inplace=True), nn.Conv2d(8, 4, 3)
    )
    model[1].running_var.uniform_(0.5, 2)
    return model


@pytest.mark.parametrize("variance", [1, 1.01])
def test_a_norm_may_be_folded_into_a_layer_that_keeps_its_name(variance):
    fast, plain = twins(lambda: convolutions().eval())
    fast[1].running_var *= variance
    fast[0], fast[1] = nn.utils.fuse_conv_bn_eval(fast[0], fast[1]), nn.Identity()
    image = torch.randn(2, 3, 8, 8)
    if variance == 1:
        assert ": pass" in report_of(fast, plain, image).text
    else:
        assert layer_named(fast, plain, image) == "0"


def test_running_statistics_are_compared_in_their_layer():
    fast, plain = twins(convolutions)
    image = torch.randn(2, 3, 8, 8)
    assert ": pass" in report_of(fast, plain, image).text
    fast[1].momentum = 0.11
    assert layer_named(fast, plain, image) == "1"


class Cached(nn.Module):
    """Its layer takes an object that it changes, and returns a dict."""

    class History:
        def __init__(self):
            self.rows = []

    class Step(nn.Linear):
        def forward(self, x, history):
            history.rows.append(x)
            return {"y": super().forward(x) * len(history.rows), "count": len(history.rows)}

    def __init__(self):
        super().__init__()
        self.step = self.Step(WIDTH, WIDTH)

    def forward(self, x):
        history = self.History()
        return self.step(self.step(x, history)["y"], history=history)["y"]


def test_a_second_call_of_a_layer_is_judged_on_the_objects_as_they_were():
    fast, plain = twins(Cached)
    assert ": pass" in report_of(fast, plain).text

    class Late(Cached.Step):
        def forward(self, x, history):
            return super().forward(x * (1.01 if history.rows else 1), history)

    fast.step.__class__ = Late
    finding, text = failure_of(fast, plain)
    assert finding["layer"] == "step" and "its call    2" in text
    assert script_of(finding).returncode == 1


def test_an_overflow_that_ruins_the_output_names_where_it_starts():
    def build():
        model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH))
        model[0].weight.data *= 300
        model[1].weight.data *= 1000
        return model

    fast, plain = twins(build, F16)
    finding, text = failure_of(fast, plain.float(), rows(F16))
    assert finding["layer"] == "1" and "it overflows f16" in text
    assert "got inf" in script_of(finding).stderr.replace("-inf", "inf")


def autocast(model):
    rewrite(model, torch.autocast("cpu", BF16)(lambda _, former, x: former(x)))


def test_autocast_needs_no_option():
    fast, plain = twins()
    autocast(fast)
    assert "autocasts to bf16" in report_of(fast, plain).text
    scale(fast.blocks[1].feed.up, 1.03)
    finding, _ = failure_of(fast, plain)
    assert finding["layer"] == "blocks.1.feed.up" and script_of(finding).returncode == 1


def test_a_layer_outside_autocast_is_held_to_f32():
    fast, plain = twins()
    rewrite(fast.blocks, torch.autocast("cpu", BF16)(lambda _, former, x: former(x).float()))
    assert ": pass" in report_of(fast, plain).text
    scale(fast.head, 1.0001)
    assert layer_named(fast, plain) == "head"


def test_autocast_may_stand_around_the_model_or_the_check():
    _, plain = twins()

    def mixed(x):
        with torch.autocast("cpu", BF16):
            return plain(x)

    assert "autocasts to bf16" in report_of(mixed, plain).text
    with torch.autocast("cpu", BF16):
        assert ": pass" in report_of(*twins()).text


def spoiling(fused):
    """A compiler that is wrong in a graph which calls all of these."""

    def backend(graph, _):
        is_wrong = all(name in graph.code for name in fused)
        return lambda *xs: [y * (1.01 if is_wrong else 1) for y in graph(*xs)]

    return backend


@pytest.mark.parametrize(
    "fused, layer",
    [(["gelu"], "blocks.0.feed.act"), (["gelu", "layer_norm"], "blocks.0"), (["head"], None)],
)
def test_the_smallest_part_that_is_wrong_when_compiled_is_named(fused, layer):
    fast, plain = twins()
    fused = fused + ["gelu"] * (layer is None)
    finding, text = failure_of(torch.compile(fast, backend=spoiling(fused)), plain, modes="value")
    assert finding["layer"] == layer
    assert ("only the whole shows it" in text) == (layer is None)
    assert "AssertionError: got" in script_of(finding).stderr


def test_a_compiled_region_is_judged_as_it_ships():
    fast, plain = twins()
    fast.blocks[1].compile(backend=spoiling(["gelu", "linear"]))
    assert layer_named(fast, plain, modes="value") == "blocks.1.feed"


def script_of(finding):
    script = Path(finding["case_file"]).with_suffix(".py")
    assert "import assay" not in script.read_text()
    settings = {**os.environ, "PYTHONPATH": ""}
    return subprocess.run([sys.executable, script], env=settings, capture_output=True, text=True)


class Large(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.head = nn.Embedding(8192, 512), nn.Linear(512, 160)

    def forward(self, tokens):
        return self.head(self.table(tokens))


def test_a_large_parameter_is_judged_in_its_layer():
    fast, plain = twins(Large)
    steep = custom(torch.clone, lambda g, _: 1.001 * g)
    rewrite(fast.head, lambda self, _, x: F.linear(x, steep(self.weight), self.bias))
    finding, text = failure_of(fast, plain, torch.arange(4), cases=1)
    assert finding["layer"] == "head" and "the gradient of weight" in text
    assert "large parameters were judged in their layers" in text


def test_the_command_plots_the_layers_and_replays_the_wrong_one_alone(cli):
    source = (Path(__file__).parents[2] / "examples/walks/model.py").read_text()
    models = ["m.py:fast", "--reference", "m.py:plain", "--input", "tokens=i64[2,16]", "--json"]
    first = cli("check", *models, "--first", "--html", "page.html", files={"m.py": source}).json()
    assert "tokens was drawn in 0..99" in str(first)
    page = ElementTree.fromstring(re.search(r"(?s)<svg.*?</svg>", Path("page.html").read_text())[0])
    assert any("blocks.0.attention" in (each.text or "") for each in page.iter())
    replay = ["check", "--replay", first["findings"][0]["case_file"], *models]
    broken_elsewhere = source + "fast.head.register_forward_hook(lambda *call: 2 * call[2])\n"
    again = cli(*replay, files={"m.py": broken_elsewhere})
    assert (again.status, again.json()["findings"][0]["layer"]) == (1, "blocks.0.attention")
    mended = broken_elsewhere.replace("WIDTH**", "q.shape[-1] **")
    assert cli(*replay, files={"m.py": mended}).status == 0
