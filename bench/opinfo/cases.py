"""Writes an OpInfo sample as a case file."""

import itertools
from typing import Any

import torch

DTYPES = {
    torch.bool: "bool",
    torch.uint8: "u8",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
    torch.complex32: "c32",
    torch.complex64: "c64",
    torch.complex128: "c128",
}
# They say where a tensor lives, which a case leaves to the back end.
PLACEMENT = {"device", "layout", "requires_grad", "pin_memory"}
# A sample may ask these for a second result, or for another form. A case has the plain one.
WITH_ONE_RESULT = {"max_pool1d", "max_pool3d", "adaptive_max_pool2d", "nonzero"}
FORMS = {"return_indices", "as_tuple"}
# These take their sizes one by one too.
VARIADIC = {"reshape", "permute", "expand", "repeat"}


class Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.floats: list[str] = []
        self.numbers = itertools.count()

    def tensor(self, tensor: torch.Tensor, stem: str = "x") -> str:
        name = f"{stem}{next(self.numbers)}"
        values = self.argument(tensor.tolist()) if tensor.numel() else "[]"
        self.lines.append(f"{name}: {DTYPES[tensor.dtype]}{list(tensor.shape)} = {values}")
        if tensor.is_floating_point() and stem == "x":
            self.floats.append(name)
        return name

    def argument(self, value: Any) -> str:
        if isinstance(value, torch.Tensor):
            return self.tensor(value)
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(self.argument, value))}]"
        if isinstance(value, torch.dtype):
            return DTYPES[value]
        return f'"{value}"' if isinstance(value, str) else str(value).strip("()")


def positional(op: str, sample: Any) -> list[Any]:
    """In the order of the function, where OpInfo has another."""
    first, rest = sample.input, list(sample.args)
    if op in {"where", "embedding", "einsum"}:
        return [rest[0], first, *rest[1:]]
    if op.startswith("adaptive") and isinstance(rest[0], list | tuple):
        # None keeps a size.
        kept = first.shape[-len(rest[0]) :]
        return [first, [own if n is None else n for n, own in zip(rest[0], kept, strict=True)]]
    if op.startswith("adaptive"):
        return [first, rest[0]]
    if op in {"narrow", "linspace"}:
        # These take a tensor of rank 0 for a number.
        return [x.item() if torch.is_tensor(x) and x.dim() == 0 else x for x in (first, *rest)]
    if op in VARIADIC and rest and isinstance(rest[0], int):
        return [first, rest]
    return [first, *rest]


def constants(op: str, given: dict[str, str], arguments: list[str]) -> set[str]:
    """The float operands that PyTorch does not differentiate."""
    if op in {"batch_norm", "instance_norm"}:
        return {*arguments[1:3], given.get("running_mean", ""), given.get("running_var", "")}
    is_loss = op in {"cross_entropy", "binary_cross_entropy_with_logits"}
    return {given.get(name, "") for name in ("weight", "pos_weight") if is_loss}


def case_texts(op: str, sample: Any, outputs: list[torch.Tensor]) -> tuple[str, str | None]:
    """The case of the value, and that of a gradient if there is one."""
    writer = Writer()
    arguments = [writer.argument(each) for each in positional(op, sample)]
    dropped = PLACEMENT | FORMS if op in WITH_ONE_RESULT else PLACEMENT
    given = {k: writer.argument(v) for k, v in sample.kwargs.items() if k not in dropped}
    if op in WITH_ONE_RESULT:
        outputs = outputs[:1]
    results = [f"y{i}" for i in range(len(outputs))]
    call = ", ".join([*arguments, *(f"{name}={value}" for name, value in given.items())])
    step = f"{', '.join(results)} = {op}({call})"
    value_case = "\n".join([*writer.lines, step, ""])
    xs = [name for name in writer.floats if name not in constants(op, given, arguments)]
    ys = {name: y for name, y in zip(results, outputs, strict=True) if y.is_floating_point()}
    if not xs or not ys:
        return value_case, None
    gs = [writer.tensor(torch.randn(y.shape).to(y.dtype), "g") for y in ys.values()]
    lists = ", ".join(f"[{', '.join(names)}]" for names in (ys, xs, gs))
    gradient = f"{', '.join('d' + x for x in xs)} = vjp({lists})"
    return value_case, "\n".join([*writer.lines, step, gradient, ""])
