"""Where on a reference's tape a right kernel may round, and by how much.

Each place is an entry of the allowance table, reference/allowances/samples.cpp, by the name that
it has here. An operator that no set here names counts as a composite of several primitives."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import torch

from assay.checking.tape import Operation, Tape


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


MOVES = names("""
    _to_copy copy clone cat stack index index_select gather embedding repeat flip roll
    constant_pad_nd where masked_fill masked_select masked_scatter scatter index_copy index_fill
    select_backward slice_backward diagonal_backward select_scatter slice_scatter tril triu fill
    zero zeros ones zeros_like ones_like new_zeros new_ones empty empty_like new_empty empty_strided
    new_empty_strided neg abs relu clamp clamp_min clamp_max threshold_backward repeat_interleave
    reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d im2col complex
""")
ORDERINGS = names("""
    sort argsort topk argmax argmin max min kthvalue median nanmedian mode cummax cummin
    max_pool2d_with_indices max_pool3d_with_indices adaptive_max_pool2d adaptive_max_pool3d
""")
EXACT = (
    MOVES
    | ORDERINGS
    | names("""
    amax amin aminmax maximum minimum sign sgn floor ceil round trunc frac fmod remainder
    floor_divide hardtanh copysign heaviside
""")
)
PRODUCTS = names("mm bmm addmm baddbmm addbmm mv addmv dot convolution convolution_backward")
SUMS = names(
    "sum mean cumsum index_add index_put scatter_add embedding_dense_backward nll_loss_forward"
)
ADDITIONS = names("add sub rsub")
ARITHMETIC = ADDITIONS | names("mul div addcmul addcdiv lerp pow")
PRIMITIVES = (
    ARITHMETIC | PRODUCTS | SUMS | names("exp log sqrt rsqrt reciprocal sin cos full full_like")
)
# Their textbook formulas subtract terms of the size of their operand, or of 1.
CANCELLING = names("""
    gelu softplus log_sigmoid_forward mish elu celu tanh hardswish _log_softmax gelu_backward
    softplus_backward log_sigmoid_backward mish_backward elu_backward tanh_backward sigmoid_backward
    silu_backward binary_cross_entropy_with_logits logaddexp
""")
# These do so only in other formulas, such as that of a sigmoid by tanh.
SATURATING = names("sigmoid silu")
HALVES = (torch.float16, torch.bfloat16)

# How many sums and products may follow a 16-bit rounding that the reference does not have.
LONGEST_TAIL = 10
# Library functions in f32 and f64 err by a few roundings, and formulas differ by a few more.
WORKING_ROUNDINGS = 4.0
# About six primitives, each of which may round: their errors add as the square root.
COMPOSITE_ROUNDINGS = 2.5


@dataclass
class Rounding:
    """Of one operation. The numbers count roundings in the working precision."""

    operands: float = 0
    result: float = 0
    # Roundings to 16 bits: of a result that has 16 bits, and of a wider one.
    narrow: float = 0
    narrowed: float = 0
    # Whether the terms of a product may each be rounded to 16 bits.
    rounds_terms: bool = False
    # Whether equal operands may err differently, as a mean does from the elements that it has.
    mixes: bool = False
    # Whether it may err by roundings of terms that cancel in its formula.
    cancels: bool = False
    # Whether its operands may each be moved by a rounding to 16 bits, as its own steps would.
    has_narrow_steps: bool = False


def terms_of(operation: Operation) -> float:
    """How many terms its longest sum may have."""
    shapes = [place.shape for place in operation.operands]
    if torch.Tag.pointwise in operation.function.tags or not shapes:
        return 1
    if operation.name in PRODUCTS and not operation.name.startswith("conv"):
        return shapes[-2][-1]
    ratio = max(map(math.prod, shapes)) / max(
        min(math.prod(place.shape) for place in operation.results), 1
    )
    if operation.name in ("sum", "mean"):
        return ratio
    if operation.name == "convolution":
        return math.prod(shapes[1][1:])
    return max([ratio, *(size for shape in shapes for size in shape)])


def is_addend(product: Operation, position: int) -> bool:
    """Whether its operand there is a bias, and no factor."""
    if product.name.startswith("conv"):
        return product.name == "convolution" and position == 2
    return position < len(product.operands) - 2


def summed_axis(product: Operation, position: int) -> int | None:
    """Of its factor there. A convolution has several."""
    if product.name.startswith("conv"):
        return None
    is_right = position == len(product.operands) - 1
    return -2 if is_right and len(product.operands[-1].shape) > 1 else -1


def is_cast(operation: Operation) -> bool:
    """To fewer digits or less range."""
    if operation.name not in ("_to_copy", "copy"):
        return False
    source, target = operation.operands[-1].dtype, operation.results[0].dtype
    return bool(source != target and target.itemsize > 1 and target.itemsize <= source.itemsize)


def own_rounding(operation: Operation, withdrawn: Collection[str]) -> Rounding:
    """A sum of n terms errs by about √n roundings."""
    if is_cast(operation):
        return Rounding(result=1, narrow=1)
    is_accumulating = operation.name == "index_put" and operation.arguments[3:] == [True]
    selects = any(each in ("amax", "amin") for each in operation.arguments if isinstance(each, str))
    is_exact = (
        selects or operation.name in EXACT or operation.name == "index_put" and not is_accumulating
    )
    if (
        is_exact
        or operation.keywords.get("rounding_mode")
        or not any(place.is_inexact for place in operation.results)
    ):
        return Rounding()
    terms = terms_of(operation)
    count = max(WORKING_ROUNDINGS, math.sqrt(terms))
    is_composite = operation.name not in PRIMITIVES and mixes_elements(operation)
    mixes = is_composite or operation.name in ("sub", "rsub")
    is_simple = operation.name in ("add", "mul", "div")
    return Rounding(
        0 if is_simple or "backward-stable" in withdrawn else count,
        count if "equal-terms" in withdrawn else max(count, terms / 16),
        1 if operation.name in PRIMITIVES else COMPOSITE_ROUNDINGS,
        mixes=mixes,
        has_narrow_steps=mixes
        and operation.results[0].dtype in HALVES
        and "steps-in-16-bits" not in withdrawn,
        cancels=(operation.name in CANCELLING or operation.name in SATURATING)
        and "cancelling-formula" not in withdrawn,
    )


def tails_of(tape: Tape) -> list[float]:
    """For each operation, the most sums and products that follow it. Anything else is infinite."""
    after: dict[int, float] = {}
    tails = []
    for operation in reversed(tape.operations):
        tails.append(max(after.get(place.storage, 0) for place in operation.results))
        is_linear = operation.name in ARITHMETIC | PRODUCTS | SUMS or "backward" in operation.name
        own = 0 if operation.name in MOVES else 1 if is_linear else math.inf
        if not any(place.is_inexact for place in operation.results):
            own = math.inf
        for place in [] if operation.name.endswith("_like") else operation.operands:
            after[place.storage] = max(after.get(place.storage, 0), tails[-1] + own)
    return tails[::-1]


def narrowable(tape: Tape) -> list[bool]:
    """For each operation: whether it stems from 16-bit data, or leads to no wider result."""
    wide = {
        place.storage for place in tape.results if place.is_inexact and place.dtype.itemsize > 2
    }
    leads_wide = []
    for operation in reversed(tape.operations):
        leads_wide.append(any(place.storage in wide for place in operation.results))
        wide.update(place.storage for place in operation.operands if leads_wide[-1])
    narrow: set[int] = set()
    flags = []
    for operation, is_needed_wide in zip(tape.operations, reversed(leads_wide), strict=True):
        stems = [
            place.storage in narrow or place.dtype.itemsize <= 2
            for place in operation.operands
            if place.is_inexact
        ]
        # A sum with an f32 term, such as a master weight, must keep that term's digits.
        keeps_digits = operation.name in ADDITIONS or operation.name in (
            "lerp",
            "addcmul",
            "addcdiv",
        )
        is_narrow = bool(stems) and (all if keeps_digits else any)(stems)
        narrow.update(place.storage for place in operation.results if is_narrow)
        flags.append(is_narrow or not is_needed_wide)
    return flags


def roundings_of(tape: Tape, has_halves: bool, withdrawn: Collection[str]) -> list[Rounding]:
    """Kernels round for a matrix product or a store, and seldom at every step of a long tail. So
    those count in full, and the other steps as half a rounding each."""
    roundings = [own_rounding(operation, withdrawn) for operation in tape.operations]
    if not has_halves:
        return roundings
    longest = -1 if "narrow-tail" in withdrawn else LONGEST_TAIL
    results = {place.storage for place in tape.results}
    # For each storage, the last operation that computed its values, through any moves since.
    makers: dict[int, tuple[Rounding, float]] = {}
    for operation, rounding, tail, may_narrow in zip(
        tape.operations, roundings, tails_of(tape), narrowable(tape), strict=True
    ):
        sources = [
            makers[place.storage]
            for place in operation.operands
            if place.storage in makers and place.storage not in results
        ]
        if (
            is_cast(operation)
            and operation.results[0].dtype in HALVES
            and operation.operands[-1].storage in makers
            and sources
            and "early-cast" not in withdrawn
        ):
            sources[-1][0].narrowed, rounding.narrow = 1, 0
        for source, own_tail in sources if operation.name in PRODUCTS else ():
            source.narrowed = max(source.narrowed, own_tail <= longest)
        computes = may_narrow and rounding.result > 0 and not is_cast(operation)
        if computes and tail <= longest:
            rounding.narrowed = 1 if tail == 0 else 0.5
            rounding.rounds_terms = (
                operation.name in PRODUCTS and tail >= 2 and "regrouped-products" not in withdrawn
            )
        for place in operation.results:
            makers.pop(place.storage, None)
            if computes:
                makers[place.storage] = (rounding, tail)
            elif operation.name == "clone" and sources:
                makers[place.storage] = sources[0]
    return roundings


def has_rounded_factor(tape: Tape) -> bool:
    """Whether a constant factor may be rounded to 16 bits, which moves all elements alike."""
    scalings = [
        step
        for step, operation in enumerate(tape.operations)
        if operation.name in ("mul", "div")
        for each in operation.arguments
        if isinstance(each, int | float) and abs(math.frexp(each)[0]) not in (0, 0.5)
    ]
    roundings = roundings_of(tape, True, ()) if scalings else []
    return any(roundings[step].narrowed for step in scalings)


def mixes_elements(operation: Operation) -> bool:
    return (
        operation.name not in EXACT
        and torch.Tag.pointwise not in operation.function.tags
        and any(place.is_inexact for place in operation.operands)
    )


def has_sums(tape: Tape) -> bool:
    """A loop of additions is a sum too."""
    additions = sum(each.name in ADDITIONS for each in tape.operations)
    return additions > 4 or any(map(mixes_elements, tape.operations))


def uses_tf32(operation: Operation, device: torch.device) -> bool:
    """By PyTorch's own settings, which allow it in a GPU's convolutions by default."""
    if (
        device.type == "cpu"
        or operation.name not in PRODUCTS
        or operation.operands[0].dtype != torch.float32
    ):
        return False
    cudnn, is_convolution = torch.backends.cudnn, operation.name.startswith("conv")
    settings = getattr(cudnn, "conv", cudnn) if is_convolution else torch.backends.cuda.matmul
    if hasattr(cudnn, "conv"):
        return bool(settings.fp32_precision == "tf32")
    return bool(settings.allow_tf32)
