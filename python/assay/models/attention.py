"""Attention and rotary embeddings: ONNX's own, and those of ONNX Runtime's optimiser.

Queries, keys and values are laid out as [batch, head, place, feature]."""

from typing import Any

import numpy as np

from assay.models.node import Node, Translation
from assay.models.quantised import centred, scale_of
from assay.models.terms import Term, known, only_if, reshaped, step


def by_heads(x: Any, heads: int) -> Any:
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, -1).transpose(0, 2, 1, 3)


def side_by_side(n: Node, y: Term, shape: list[int]) -> Term:
    """The heads of the first output, which has this shape, as one axis."""
    if 0 in n.open:
        n.open[0] = (
            np.broadcast_to(n.open[0], shape).transpose(0, 2, 1, 3).reshape(shape[0], shape[2], -1)
        )
    return reshaped(step("permute", y, [0, 2, 1, 3]), [shape[0], shape[2], shape[1] * shape[3]])


def shared(x: Term, heads: int, own_heads: int) -> Term:
    """Neighbouring heads of the query share one of the keys and values."""
    sources = known(np.arange(heads) // (heads // own_heads))
    return x if heads == own_heads else step("index_select", x, 1, sources)


def causal(queries: int, keys: int, past: Any) -> Any:
    return np.arange(keys) <= np.arange(queries)[:, None] + past


def bias_of(n: Node, is_seen: Any, added: Any, dtype: Any) -> Term:
    """Runtimes differ on a query that sees no key, so that is left open."""
    bias = np.where(is_seen, added, -np.inf).astype(dtype)
    bias = bias.reshape((1,) * (4 - bias.ndim) + bias.shape)
    n.open[0] = n.open.get(0, False) | (bias.astype(np.float64) < -1e30).all(-1, keepdims=True)
    return known(bias)


def scores_of(q: Term, k: Term, scale: float) -> Term:
    return step("matmul", step("mul", q, scale), step("transpose", k, -1, -2))


def capped(scores: Term, cap: float) -> Term:
    return step("mul", step("tanh", step("div", scores, cap)), cap) if cap else scores


def attended(q: Term, k: Term, v: Term, bias: Term, scale: float, cap: float = 0) -> Term:
    if not cap:
        return step("scaled_dot_product_attention", q, k, v, bias, scale=scale)
    weights = step("softmax", step("add", capped(scores_of(q, k, scale), cap), bias), -1)
    return step("matmul", weights, v)


def attention(n: Node) -> list[Term]:
    q = by_heads(n.value(), n.get("q_num_heads"))
    k, v = (by_heads(n.value(i), n.get("kv_num_heads")) for i in (1, 2))
    past = n.shape(4)[2] if n.has(4) else 0
    if n.has(4):
        k, v = np.concatenate([n.value(4), k], 2), np.concatenate([n.value(5), v], 2)
    queries, keys = q.shape[2], k.shape[2]
    mask = n.value(3, np.ones((queries, keys), bool))
    added = np.where(mask, 0, -np.inf) if mask.dtype == bool else mask.astype(np.float64)
    missing = [(0, 0)] * (mask.ndim - 1) + [(0, keys - mask.shape[-1])]
    is_seen = np.arange(keys) < np.reshape(n.value(6, keys), (-1, 1, 1, 1))
    is_seen = is_seen & (causal(queries, keys, past) | (not n.get("is_causal", 0)))
    bias = bias_of(n, is_seen, np.pad(added, missing, constant_values=-np.inf), n.dtype)
    scale, cap = n.get("scale") or q.shape[3] ** -0.5, n.get("softcap", 0.0)
    key, value = (shared(known(x), q.shape[1], x.shape[1]) for x in (k, v))
    stages = [scores_of(known(q), key, scale)]
    stages.append(step("add", stages[0], bias))
    stages.append(capped(stages[1], cap))
    stages.append(step("softmax", stages[2], -1))
    # The specification caps the masked scores, which lets a query see what is masked.
    if cap and not n.reads("the cap before the mask"):
        y = step("matmul", stages[3], value)
    else:
        y = attended(known(q), key, value, bias, scale, cap)
    if (stage := n.get("qk_matmul_output_mode", 0)) > 0:
        n.open[3] = n.open[0] if stage == 3 else np.isinf(bias.value)
    y = y if n.rank == 4 else side_by_side(n, y, [*q.shape[:3], v.shape[3]])
    return [y, known(k), known(v), stages[stage]]


def rotated(x: Any, cos: Any, sin: Any, is_interleaved: bool) -> Term:
    """Each pair (a, b) of the first features becomes (a·cos - b·sin, b·cos + a·sin)."""
    half, features = cos.shape[-1], np.arange(x.shape[-1])
    pairs = (
        features[: 2 * half].reshape(half, 2).T
        if is_interleaved
        else features[: 2 * half].reshape(2, half)
    )
    partners = features.copy()
    partners[pairs] = pairs[::-1]
    own, other = (np.full((*cos.shape[:-1], x.shape[-1]), each, x.dtype) for each in (1, 0))
    own[..., pairs[0]] = own[..., pairs[1]] = cos
    other[..., pairs[0]], other[..., pairs[1]] = -sin, sin
    turned = step("mul", known(x[..., partners]), known(other))
    return step("add", step("mul", known(x), known(own)), turned)


def rotary(n: Node, cos: Any, sin: Any, heads: int) -> Term:
    """The tables are [batch, place, pair]."""
    x = by_heads(n.value(), heads)
    half = (n.get("rotary_embedding_dim", 0) or x.shape[3]) // 2
    y = rotated(x, cos[:, None, :, :half], sin[:, None, :, :half], n.get("interleaved", 0))
    return y if n.rank == 4 else side_by_side(n, y, list(x.shape))


def standard_rotary(n: Node) -> Term:
    cos, sin = (n.value(i)[n.value(3)] if n.has(3) else n.value(i) for i in (1, 2))
    return rotary(n, cos, sin, n.get("num_heads", 0))


def contrib_rotary(n: Node) -> Term:
    only_if(n.get("scale", 1.0) == 1 and not n.get("is_packed_batching", 0), "this rotation")
    places = n.value(1)
    if places.size == 1:
        places = places.reshape(1, 1) + np.arange(n.shape()[-2])
    heads = n.get("num_heads", 0) or n.shape()[-1] // (2 * n.shape(2)[1])
    return rotary(n, n.value(2)[places], n.value(3)[places], heads)


def seen_by(n: Node, mask: Any, queries: int, keys: int, past: int) -> Any:
    """From a mask of keys or of scores, or from each row's end and then each row's start."""
    batch, places = n.shape()[0], np.arange(keys)
    is_seen = causal(queries, keys, past) | (not n.get("unidirectional", 0))
    if mask is None:
        return is_seen
    if mask.ndim == 1:
        only_if(mask.size in (batch, 2 * batch), "a mask for packed rows")
        ends, starts = np.pad(mask, (0, 2 * batch - mask.size)).reshape(2, batch, 1)
        mask = (places >= starts) & (places < ends)
    only_if(mask.ndim <= 3, "a mask of four axes")
    return is_seen & (mask.reshape(batch, 1, -1, mask.shape[-1]) > 0)


def projected(
    n: Node, x: Any, weight: Any, factor: Any, mask: Any, past: Any, added: Any
) -> list[Any]:
    """Attention after its three projections. `factor(columns)` scales them, or is None."""
    only_if(not n.get("do_rotary", 0), "a rotation inside Attention")
    only_if(not n.get("past_present_share_buffer", 0), "a cache that is written in place")
    heads, widths = n.get("num_heads"), n.get("qkv_hidden_sizes", [weight.shape[1] // 3] * 3)
    parts = []
    for block in np.split(np.arange(weight.shape[1]), np.cumsum(widths)[:2]):
        columns = block.reshape(heads, 1, -1)
        y = step("matmul", known(x[:, None]), known(weight[:, columns[:, 0]].transpose(1, 0, 2)))
        y = step("mul", y, factor(columns)) if factor else y
        parts.append(step("add", y, known(n.value(2)[columns])) if n.has(2) else y)
    q, k, v = parts
    length, earlier = x.shape[1], 0 if past is None else past.shape[3]
    if past is not None:
        k, v = step("cat", [known(past[0]), k], 2), step("cat", [known(past[1]), v], 2)
    bias = bias_of(n, seen_by(n, mask, length, earlier + length, earlier), added, x.dtype)
    y = attended(q, k, v, bias, n.get("scale") or (widths[0] // heads) ** -0.5)
    y = side_by_side(n, y, [x.shape[0], heads, length, widths[2] // heads])
    return [y, step("stack", [k, v], 0)]


def quantised_attention(n: Node) -> list[Any]:
    def factor(columns: Any) -> Term:
        scales = np.broadcast_to(n.value(4).reshape(-1), n.shape(1)[1:])
        return step("mul", known(scales[columns]), scale_of(n, 3))

    return projected(n, centred(n, 0, 6), centred(n, 1, 7), factor, n.value(5), n.value(8), 0)


def multi_head(n: Node) -> list[Term]:
    only_if(n.rank == 3 and n.has(2), "packed queries, keys and values")
    only_if(not n.has(8), "a cache that is written in place")
    heads = n.get("num_heads")
    arrays = [by_heads(n.value(i), heads) for i in range(3)]
    q, k, v = parts = list(map(known, arrays))
    if n.has(3):
        shifts = np.split(n.value(3), [n.shape()[2], 2 * n.shape()[2]])
        q, k, v = (
            step("add", x, known(shift.reshape(heads, 1, -1))) if n.value(i).ndim == 3 else x
            for i, (x, shift) in enumerate(zip(parts, shifts, strict=True))
        )
    past = n.shape(6)[2] if n.has(6) else 0
    if n.has(6):
        k, v = step("cat", [n[6], k], 2), step("cat", [n[7], v], 2)
    is_seen = seen_by(n, n.value(4), n.shape()[1], past + arrays[1].shape[2], past)
    bias = bias_of(n, is_seen, n.value(5, 0), n.dtype)
    y = attended(q, k, v, bias, n.get("scale") or arrays[0].shape[3] ** -0.5)
    return [side_by_side(n, y, [*arrays[0].shape[:3], arrays[2].shape[3]]), k, v]


def cached(past: Any, new: Any, starts: Any, length: int) -> Any:
    """A cache of this length: each row's past up to its start, and then its new places."""
    cache = np.zeros((*new.shape[:2], length, new.shape[3]), new.dtype)
    for row, start in enumerate(starts):
        cache[row, :, :start] = past[row, :, :start] if np.ndim(past) else past
        cache[row, :, start : start + new.shape[2]] = new[row]
    return cache


def grouped(n: Node) -> list[Term]:
    only_if(not n.has(11) and n.get("smooth_softmax", 0) != 1, "a sink in the softmax")
    heads, own_heads = n.get("num_heads"), n.get("kv_num_heads")
    if n.has(1):
        q, k, v = (by_heads(n.value(i), own_heads if i else heads) for i in range(3))
    else:
        packed = by_heads(n.value(), heads + 2 * own_heads)
        q, k, v = np.split(packed, [heads, heads + own_heads], 1)
    queries, total, ends = q.shape[2], int(n.value(6).item()), n.value(5).reshape(-1) + 1
    starts = (ends - queries) * (queries != total)
    keys = max(total, n.shape(3)[2] if n.has(3) else 0)
    only_if(np.all((starts >= 0) & (ends <= keys)), "lengths that do not fit the cache")
    k, v = (cached(n.value(i, 0), x, starts, keys) for i, x in ((3, k), (4, v)))
    query, key = known(q), known(k)
    if n.get("do_rotary", 0):
        places = starts[:, None] + np.arange(queries)
        if n.has(9):
            places = (
                n.value(9) if n.value(9).size > 1 else n.value(9).item() + places - starts[:, None]
            )
        cos, sin, how = (
            n.value(7)[places][:, None],
            n.value(8)[places][:, None],
            n.get("rotary_interleaved", 0),
        )
        query = rotated(q, cos, sin, how)
        key = rotated(k, cached(1, cos, starts, keys), cached(0, sin, starts, keys), how)
    starts, ends = starts.reshape(-1, 1, 1, 1), ends.reshape(-1, 1, 1, 1)
    is_seen = causal(queries, keys, starts)
    if (window := n.get("local_window_size", -1)) >= 0:
        is_seen &= ~causal(queries, keys, starts - window)
    n.open[0] = starts + np.arange(queries)[:, None] >= ends
    n.open[1] = n.open[2] = np.arange(keys)[:, None] >= ends
    added = n.value(10, np.zeros(keys))
    added = np.pad(added, [(0, 0)] * (added.ndim - 1) + [(0, keys - added.shape[-1])])
    wide_key, wide_value = (shared(x, heads, own_heads) for x in (key, known(v)))
    scale, cap = n.get("scale") or q.shape[3] ** -0.5, n.get("softcap", 0.0)
    y = attended(query, wide_key, wide_value, bias_of(n, is_seen, added, n.dtype), scale, cap)
    return [side_by_side(n, y, list(q.shape)), key, known(v)]


ATTENTION: dict[str, Translation] = {"Attention": attention, "RotaryEmbedding": standard_rotary}
ATTENTION_CONTRIB: dict[str, Translation] = {
    "Attention": lambda n: projected(
        n, n.value(), n.value(1), None, n.value(3), n.value(4), n.value(5, 0)
    ),
    "QAttention": quantised_attention,
    "MultiHeadAttention": multi_head,
    "GroupQueryAttention": grouped,
    "RotaryEmbedding": contrib_rotary,
}
