"""PyTorch's fused attention and its derivative, in the steps whose roundings are known."""

import math
from typing import Any

import torch
from torch import Tensor

KINDS = ("flash_attention_for_cpu", "flash_attention", "efficient_attention", "cudnn_attention")
FUSED = frozenset(f"_scaled_dot_product_{kind}{end}" for kind in KINDS for end in ("", "_backward"))
MOST_SCORES = 1 << 26


def in_steps(function: Any, args: Any, kwargs: Any) -> list[Tensor]:
    """The output, or the gradients of the query, the key and the value. None with dropout."""
    given = dict(zip((each.name for each in function._schema.arguments), args, strict=False))
    given |= kwargs
    q, k, v = given["query"], given["key"], given["value"]
    if given.get("dropout_p") or math.prod(q.shape[:-1]) * k.shape[-2] > MOST_SCORES:
        return []
    wide, groups = torch.promote_types(q.dtype, torch.float32), q.shape[-3] // k.shape[-3]
    q, k, v = (x.to(wide) for x in (q, k, v))
    if groups > 1:
        k, v = (x.repeat_interleave(groups, -3) for x in (k, v))
    scale = q.shape[-1] ** -0.5 if given.get("scale") is None else given["scale"]
    scores = q @ k.mT * scale
    if (mask := given.get("attn_mask", given.get("attn_bias"))) is not None:
        scores = scores + mask
    if given.get("is_causal"):
        later = torch.ones(scores.shape[-2:], dtype=torch.bool, device=q.device).triu(1)
        scores = scores.masked_fill(later, -math.inf)
    shares = torch.ops.aten._safe_softmax(scores, -1)
    if (cotangent := given.get("grad_out", given.get("grad_out_"))) is None:
        return [shares @ v]
    cotangent = cotangent.to(wide)
    slopes = torch._softmax_backward_data(cotangent @ v.mT, shares, -1, wide) * scale
    shared = [slopes.mT @ q, shares.mT @ cotangent]
    return [
        slopes @ k,
        *(x.unflatten(-3, (-1, groups)).sum(-3) if groups > 1 else x for x in shared),
    ]
