"""Models of one node each, with the options that translations get wrong."""

import itertools
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

RANDOM = np.random.default_rng(7)
CONTRIB = "com.microsoft"


@dataclass
class Fed:
    """An input that assay draws."""

    shape: tuple
    dtype: str = "float32"


def x(*shape):
    return Fed(shape)


def floats(*shape, scale=0.5):
    return RANDOM.normal(0, scale, shape).astype(np.float32)


def scales(*shape):
    return np.asarray(RANDOM.uniform(0.01, 0.03, shape), np.float32)


def codes(*shape, dtype=np.uint8, spread=60):
    middle = 128 if dtype == np.uint8 else 0
    return np.asarray(middle + RANDOM.integers(-spread, spread, shape), dtype)


def node_model(op, *operands, outputs=1, opset=21, domain="", **attributes):
    """An operand is Fed, None or a weight. `outputs` is a count, or a flag for each."""
    names = ["" if each is None else f"x{i}" for i, each in enumerate(operands)]
    flags = [True] * outputs if isinstance(outputs, int) else outputs
    results = [f"y{i}" if flag else "" for i, flag in enumerate(flags)]
    inputs, weights = [], []
    for name, each in zip(names, operands, strict=True):
        if isinstance(each, Fed):
            code = helper.np_dtype_to_tensor_dtype(np.dtype(each.dtype))
            inputs.append(helper.make_tensor_value_info(name, code, each.shape))
        elif each is not None:
            is_python = isinstance(each, float | list) and np.asarray(each).dtype.kind == "f"
            weights.append(
                numpy_helper.from_array(np.asarray(each, "f4" if is_python else None), name)
            )
    node = helper.make_node(op, names, results, domain=domain, **attributes)
    ends = [helper.make_empty_tensor_value_info(name) for name in results if name]
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid(CONTRIB, 1)][: 1 + bool(domain)]
    graph = helper.make_graph([node], "case", inputs, ends, weights)
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def contrib(op, *operands, **attributes):
    return node_model(op, *operands, domain=CONTRIB, **attributes)


def windows():
    image = x(1, 2, 7, 6)
    paddings = {
        "lower": {"auto_pad": "SAME_LOWER"},
        "upper": {"auto_pad": "SAME_UPPER"},
        "uneven-ceil": {"pads": [0, 1, 1, 0], "ceil_mode": 1},
        "last-in-padding": {"pads": [1, 1, 1, 1], "ceil_mode": 1},
        "dilated": {"pads": [1, 0, 0, 1], "dilations": [2, 1]},
    }
    for (name, padding), op in itertools.product(
        paddings.items(), ("MaxPool", "AveragePool", "LpPool")
    ):
        yield (
            f"{op}-{name}",
            node_model(op, image, kernel_shape=[2, 3], strides=[2, 2], opset=22, **padding),
        )
    window = {"kernel_shape": [2, 3], "strides": [2, 2], **paddings["uneven-ceil"]}
    yield (
        "AveragePool-counts-padding",
        node_model("AveragePool", image, count_include_pad=1, opset=22, **window),
    )
    yield "MaxPool-indices", node_model("MaxPool", image, outputs=2, opset=22, **window)
    yield (
        "Conv-lower",
        node_model(
            "Conv", image, floats(4, 1, 2, 2), group=2, strides=[2, 1], auto_pad="SAME_LOWER"
        ),
    )
    yield (
        "Conv-uneven",
        node_model("Conv", image, floats(3, 2, 3, 2), floats(3), pads=[2, 0, 0, 1], strides=[3, 2]),
    )
    weight = floats(2, 3, 3, 3)
    yield (
        "ConvTranspose-lower",
        node_model("ConvTranspose", image, weight, strides=[2, 2], auto_pad="SAME_LOWER"),
    )
    yield (
        "ConvTranspose-uneven",
        node_model("ConvTranspose", image, weight, floats(3), pads=[2, 0, 0, 1]),
    )


def resizes():
    image = x(1, 2, 5, 7)
    rules = (
        "half_pixel",
        "asymmetric",
        "align_corners",
        "pytorch_half_pixel",
        "half_pixel_symmetric",
    )
    for mode, rule in itertools.product(("nearest", "linear", "cubic"), rules):
        options = {"mode": mode, "coordinate_transformation_mode": rule}
        yield (
            f"Resize-{mode}-{rule}-scales",
            node_model("Resize", image, None, [1, 1, 1.7, 0.6], **options),
        )
        yield (
            f"Resize-{mode}-{rule}-sizes",
            node_model("Resize", image, None, None, [1, 2, 3, 12], **options),
        )
    for mode, policy in itertools.product(("nearest", "linear"), ("not_larger", "not_smaller")):
        options = {"mode": mode, "axes": [2, 3], "keep_aspect_ratio_policy": policy}
        yield f"Resize-{mode}-{policy}", node_model("Resize", image, None, None, [8, 9], **options)
    yield (
        "Resize-antialias",
        node_model("Resize", image, None, None, [1, 2, 2, 3], mode="linear", antialias=1),
    )


def others():
    for op in ("Sum", "Mean", "Max", "Prod", "L1", "L2", "SumSquare", "LogSumExp"):
        yield f"Reduce{op}-noop", node_model(f"Reduce{op}", x(2, 3), noop_with_empty_axes=1)
    yield "Slice-backward", node_model("Slice", x(5, 4), [3], [-100], [0], [-2])
    yield "Slice-backward-from-before", node_model("Slice", x(5, 4), [-9], [-100], [0], [-1])
    yield "Split-uneven", node_model("Split", x(7, 2), outputs=3, num_outputs=3)
    yield "Reshape-zero", node_model("Reshape", x(2, 3, 4), [0, -1])
    yield "Softmax-old", node_model("Softmax", x(2, 3, 4), opset=11)
    yield "Hardmax", node_model("Hardmax", x(2, 3, 4), axis=1)
    yield "Clip-attributes", node_model("Clip", x(9), opset=6, min=-0.5, max=0.7)
    yield "Clip-scalars", node_model("Clip", x(9), None, 0.7)
    yield "Pow-scalar", node_model("Pow", x(9), np.int64(3))
    yield "Mul-scalars", node_model("Mul", x(), 0.3)
    yield "Div-integers", node_model("Div", Fed((9,), "int32"), np.int32(-2))
    yield "Add-unsigned", node_model("Add", Fed((9,), "uint32"), np.uint32(2**32 - 1))
    yield (
        "Gemm-f16",
        node_model("Gemm", Fed((3, 40), "float16"), floats(5, 40).astype("f2"), transB=1),
    )
    yield "Range", node_model("Range", 0.1, 30.0, 0.3)
    for name, is_centred in (("corners", 0), ("centres", 1)):
        operands = x(2, 30, 4), x(2, 3, 30), [12], [0.2], [0.1]
        yield (
            f"boxes-{name}",
            node_model("NonMaxSuppression", *operands, center_point_box=is_centred),
        )
    yield "TopK", node_model("TopK", x(3, 8), [3], outputs=2)
    yield (
        "LayerNormalization",
        node_model("LayerNormalization", x(2, 3, 8), floats(8), floats(8), axis=1, outputs=3),
    )
    yield "RMSNormalization", node_model("RMSNormalization", x(2, 3, 8), floats(8), opset=23)
    for op in ("Elu", "Selu", "Celu", "HardSwish", "Softplus", "Mish", "Gelu", "Tanh", "Erf"):
        yield op, node_model(op, x(200))


def quantised():
    zero, signed = np.uint8(121), {"dtype": np.int8}
    yield "QuantizeLinear", node_model("QuantizeLinear", x(40, 8), 0.01, zero)
    yield (
        "QuantizeLinear-ties",
        node_model("QuantizeLinear", np.arange(-4, 4, 0.5, "f4"), 1.0, np.int8(3)),
    )
    yield (
        "QuantizeLinear-axis",
        node_model("QuantizeLinear", x(3, 8), scales(3), codes(3, **signed), axis=0),
    )
    yield "QuantizeLinear-16", node_model("QuantizeLinear", x(3, 8), 1e-4, np.uint16(30000))
    blocks = scales(3, 2), codes(3, 2)
    yield (
        "DequantizeLinear-blocks",
        node_model("DequantizeLinear", Fed((3, 7), "uint8"), *blocks, block_size=4),
    )
    yield (
        "DequantizeLinear-bias",
        node_model("DequantizeLinear", np.int32([2**30 + 1, -5]), scales(2), axis=0),
    )
    yield "DynamicQuantizeLinear", node_model("DynamicQuantizeLinear", x(5, 9), outputs=3)
    rows, image = Fed((2, 5, 16), "uint8"), Fed((1, 4, 6, 6), "uint8")
    columns = codes(16, 6), scales(6), codes(6, spread=9)
    yield "QLinearMatMul", node_model("QLinearMatMul", rows, 0.02, zero, *columns, 0.1, zero)
    yield "MatMulInteger", node_model("MatMulInteger", rows, columns[0], zero, zero)
    filters, window = codes(6, 2, 3, 3), {"group": 2, "pads": [1, 0, 2, 1]}
    bias = np.int32([900, -700, 0, 5, 3000, -1])
    yield (
        "QLinearConv",
        node_model(
            "QLinearConv",
            image,
            0.02,
            zero,
            filters,
            scales(6),
            np.full(6, zero),
            0.1,
            zero,
            bias,
            **window,
        ),
    )
    yield "ConvInteger", node_model("ConvInteger", image, filters, zero, zero, **window)


def recurrent():
    for op, gates, count in (("RNN", 1, 2), ("GRU", 3, 2), ("LSTM", 4, 3)):
        weights = floats(2, gates * 4, 3), floats(2, gates * 4, 4), floats(2, gates * 8)
        both = {"hidden_size": 4, "direction": "bidirectional"}
        one = [each[:1] for each in weights]
        yield op, node_model(op, x(40, 2, 3), *one, outputs=2, hidden_size=4)
        yield (
            f"{op}-last-only",
            node_model(op, x(5, 2, 3), *one, outputs=[False, True], hidden_size=4),
        )
        yield (
            f"{op}-lengths",
            node_model(
                op,
                x(5, 2, 3),
                *weights,
                np.int32([5, 3]),
                x(2, 2, 4),
                outputs=count,
                clip=1.5,
                **both,
            ),
        )
        if op == "GRU":
            yield (
                "GRU-linear-first",
                node_model(op, x(5, 2, 3), *one, hidden_size=4, linear_before_reset=1),
            )
    rest = None, x(2, 2, 4), x(2, 2, 4), floats(2, 12)
    yield "LSTM-peepholes", node_model("LSTM", x(5, 2, 3), *weights, *rest, outputs=3, **both)
    named = {
        "activations": ["HardSigmoid", "Softsign", "Tanh"],
        "activation_alpha": [0.3],
        "activation_beta": [0.4],
    }
    yield (
        "LSTM-activations",
        node_model("LSTM", x(5, 2, 3), *one, hidden_size=4, input_forget=1, **named),
    )


def attention():
    q, kv, past = x(2, 4, 3, 8), x(2, 2, 3, 8), x(2, 2, 5, 8)
    yield (
        "Attention-past",
        node_model("Attention", q, kv, kv, None, past, past, outputs=3, is_causal=1, opset=23),
    )
    yield (
        "Attention-mask",
        node_model("Attention", q, kv, kv, np.tri(3, dtype=bool), scale=0.2, opset=23),
    )
    lowest = np.triu(np.full((3, 3), np.finfo("f4").min), 1)
    yield "Attention-lowest", node_model("Attention", q, kv, kv, lowest, opset=23)
    yield "Attention-capped", node_model("Attention", q, kv, kv, softcap=2.0, is_causal=1, opset=23)
    tables = floats(9, 2), floats(9, 2), np.int64([[0, 1, 2], [8, 3, 3]])
    yield (
        "RotaryEmbedding",
        node_model("RotaryEmbedding", q, *tables, interleaved=1, rotary_embedding_dim=4, opset=23),
    )


def fused():
    rows, gains = x(2, 5, 16), (floats(16), floats(16), floats(16))
    with_sum = [True, False, False, True]
    yield (
        "SkipLayerNormalization",
        contrib("SkipLayerNormalization", rows, x(5, 16), *gains, outputs=with_sum),
    )
    yield (
        "SkipSimplified",
        contrib("SkipSimplifiedLayerNormalization", rows, rows, gains[0], outputs=with_sum),
    )
    yield "Simplified", node_model("SimplifiedLayerNormalization", rows, gains[0])
    ids, mask = Fed((2, 5), "int32"), np.int32([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
    tables = floats(30, 16), floats(8, 16), floats(2, 16)
    yield (
        "EmbedLayerNormalization",
        contrib("EmbedLayerNormalization", ids, ids, *tables, *gains[:2], mask, outputs=3),
    )
    for op in ("BiasGelu", "FastGelu"):
        yield op, contrib(op, rows, gains[0])
    yield "QuickGelu", contrib("QuickGelu", x(20), alpha=0.5)
    yield (
        "FusedMatMul",
        contrib("FusedMatMul", x(3, 2, 4), x(2, 5, 4), alpha=0.3, transBatchA=1, transB=1),
    )
    yield (
        "FusedGemm",
        contrib("FusedGemm", x(3, 16), floats(16, 4), activation="LeakyRelu", activation_alpha=0.2),
    )
    yield (
        "FusedConv",
        contrib(
            "FusedConv",
            x(1, 2, 5, 5),
            floats(3, 2, 2, 2),
            activation="Clip",
            activation_params=[-0.5, 1.0],
        ),
    )
    projection, cache = (floats(16, 48), floats(48)), x(2, 2, 2, 3, 8)
    yield (
        "packed-mask",
        contrib("Attention", rows, *projection, mask, None, x(1, 2, 5, 5), num_heads=2),
    )
    yield (
        "packed-ends",
        contrib("Attention", rows, *projection, np.int32([5, 2]), num_heads=2, scale=0.1),
    )
    yield (
        "packed-past",
        contrib(
            "Attention", rows, *projection, None, cache, num_heads=2, unidirectional=1, outputs=2
        ),
    )
    coded = (
        Fed((2, 5, 16), "uint8"),
        codes(16, 48),
        projection[1],
        0.01,
        scales(),
        mask,
        codes(),
        codes(spread=3),
    )
    yield "QAttention", contrib("QAttention", *coded, num_heads=2)
    yield (
        "MultiHeadAttention",
        contrib("MultiHeadAttention", x(2, 3, 16), rows, rows, floats(48), mask, num_heads=2),
    )
    earlier = x(2, 2, 3, 8)
    yield (
        "MultiHeadAttention-past",
        contrib(
            "MultiHeadAttention",
            rows,
            rows,
            rows,
            None,
            None,
            None,
            earlier,
            earlier,
            num_heads=2,
            unidirectional=1,
            outputs=3,
        ),
    )
    heads, turns = {"num_heads": 4, "kv_num_heads": 2, "outputs": 3}, (floats(12, 8), floats(12, 8))
    prompt = x(2, 5, 64), x(2, 5, 32), x(2, 5, 32), None, None, np.int32([4, 3]), np.int32(5)
    yield (
        "GroupQueryAttention",
        contrib("GroupQueryAttention", *prompt, *turns, do_rotary=1, **heads),
    )
    yield (
        "GroupQueryAttention-window",
        contrib("GroupQueryAttention", *prompt, local_window_size=2, softcap=3.0, **heads),
    )
    token = x(2, 1, 128), None, None, x(2, 2, 6, 16), x(2, 2, 6, 16), np.int32([6, 4]), np.int32(7)
    yield (
        "GroupQueryAttention-token",
        contrib("GroupQueryAttention", *token, *turns, do_rotary=1, rotary_interleaved=1, **heads),
    )
    yield "contrib-RotaryEmbedding", contrib("RotaryEmbedding", x(2, 5, 32), np.int64([3]), *turns)


def fused_quantised():
    octets, zero = Fed((2, 4, 6, 6), "uint8"), np.uint8(121)
    each, result = (octets, 0.02, zero), (0.03, np.uint8(100))
    for op in ("Add", "Mul"):
        yield f"QLinear{op}", contrib(f"QLinear{op}", *each, octets, 0.013, zero, *result)
    yield "QLinearLeakyRelu", contrib("QLinearLeakyRelu", *each, *result, alpha=0.1)
    yield "QLinearSigmoid", contrib("QLinearSigmoid", *each, 1 / 256, np.uint8(0))
    softmax = contrib("QLinearSoftmax", *each, 1 / 256, np.uint8(0), axis=-1)
    softmax.graph.node[0].attribute.append(helper.make_attribute("opset", 13))
    yield "QLinearSoftmax", softmax
    yield (
        "QLinearAveragePool",
        contrib("QLinearAveragePool", *each, *result, kernel_shape=[3, 3], pads=[1] * 4),
    )
    yield (
        "QLinearGlobalAveragePool",
        contrib("QLinearGlobalAveragePool", *each, 0.003, zero, channels_last=1),
    )
    yield "QLinearConcat", contrib("QLinearConcat", *result, *each, octets, *result, axis=1)
    rows, weight = Fed((5, 16), "uint8"), (codes(16, 6), scales(6), codes(6, spread=9))
    yield (
        "QGemm",
        contrib("QGemm", rows, 0.02, zero, *weight, np.arange(6, dtype="i4") * 99, 0.1, zero),
    )
    ids, tables = Fed((2, 5), "int32"), [codes(*each, 16) for each in ([30], [8], [2], [], [])]
    coding = [*(scales() for _ in tables), *(codes(spread=9) for _ in tables)]
    yield (
        "QEmbedLayerNormalization",
        contrib("QEmbedLayerNormalization", ids, ids, *tables, None, *coding, outputs=2),
    )
    yield "DynamicQuantizeMatMul", contrib("DynamicQuantizeMatMul", x(5, 16), *weight, floats(6))
    yield (
        "MatMulIntegerToFloat",
        contrib("MatMulIntegerToFloat", rows, weight[0], 0.02, weight[1], zero, weight[2]),
    )
    sizes, packed = {"K": 80, "N": 6, "block_size": 32}, codes(6, 3, 16, spread=127)
    yield (
        "MatMulNBits-zeros",
        contrib(
            "MatMulNBits",
            x(3, 80),
            packed,
            scales(6, 3),
            codes(6, 2),
            None,
            floats(6),
            bits=4,
            **sizes,
        ),
    )
    yield (
        "MatMulNBits-8",
        contrib("MatMulNBits", x(3, 80), codes(6, 3, 32), scales(6, 3), bits=8, **sizes),
    )
    yield (
        "MatMulNBits-coarse",
        contrib("MatMulNBits", x(3, 80), packed, scales(6, 3), bits=4, accuracy_level=4, **sizes),
    )
    yield (
        "GatherBlockQuantized",
        contrib(
            "GatherBlockQuantized", codes(9, 16), Fed((2, 3), "int64"), scales(9, 2), block_size=16
        ),
    )


STANDARD = dict(
    itertools.chain(windows(), resizes(), others(), quantised(), recurrent(), attention())
)
FUSED = dict(itertools.chain(fused(), fused_quantised()))


def save_all(models):
    """Each node is named after its case."""
    for name, model in models.items():
        model.graph.node[0].name = name
        onnx.save(model, f"{name}.onnx")
    return [f"{name}.onnx" for name in models]
