"""Where on a reference's tape a right kernel may round, and by how much.

1. Each operator rounds its result to the dtype that it has in the reference.
2. It may be only backward stable, so its operands move by roundings of the working precision.
3. A value that stems from 16-bit data may be rounded to 16 bits, if only a few sums and products
   follow. That admits a cast before a matrix product, and no 16-bit angle or running state.
4. A value that the reference casts to 16 bits may be used in that form by all that read it.
5. Where more steps follow a matrix product, a kernel may regroup them around a rounded output, as
   flash attention's backward pass does. It then errs as if the product's terms were rounded.
6. With a declared precision, the inputs and the operands of products are rounded to it.

An operator that no set here names counts as a composite of several primitives."""

import math
from dataclasses import dataclass

import torch

from assay.kernels.tape import Operation, Tape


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
    # Roundings to 16 bits: of a result that has 16 bits, and of a wider one by rules 3 and 4.
    narrow: float = 0
    narrowed: float = 0
    # Whether the terms of a product may each be rounded to 16 bits, by rule 5.
    rounds_terms: bool = False
    # Whether equal operands may err differently, as a mean does from the elements that it has.
    mixes: bool = False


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


def is_cast(operation: Operation) -> bool:
    """To fewer digits or less range."""
    if operation.name not in ("_to_copy", "copy"):
        return False
    source, target = operation.operands[-1].dtype, operation.results[0].dtype
    return bool(source != target and target.itemsize > 1 and target.itemsize <= source.itemsize)


def own_rounding(operation: Operation) -> Rounding:
    """Rules 1 and 2. A sum of n terms errs by about √n roundings."""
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
    count = max(WORKING_ROUNDINGS, math.sqrt(terms_of(operation)))
    is_simple = operation.name in ("add", "mul", "div")
    return Rounding(
        0 if is_simple else count,
        count,
        1 if operation.name in PRIMITIVES else COMPOSITE_ROUNDINGS,
        mixes=operation.name not in PRIMITIVES
        and torch.Tag.pointwise not in operation.function.tags,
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


def roundings_of(tape: Tape) -> list[Rounding]:
    """Kernels round for a matrix product or a store, and seldom at every step of a long tail. So
    those count in full, and the other steps as half a rounding each."""
    roundings = [own_rounding(operation) for operation in tape.operations]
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
        ):
            sources[-1][0].narrowed, rounding.narrow = 1, 0
        for source, own_tail in sources if operation.name in PRODUCTS else ():
            source.narrowed = max(source.narrowed, own_tail <= LONGEST_TAIL)
        computes = may_narrow and rounding.result > 0 and not is_cast(operation)
        if computes and tail <= LONGEST_TAIL:
            rounding.narrowed = 1 if tail == 0 else 0.5
            rounding.rounds_terms = operation.name in PRODUCTS and tail >= 2
        for place in operation.results:
            makers.pop(place.storage, None)
            if computes:
                makers[place.storage] = (rounding, tail)
            elif operation.name == "clone" and sources:
                makers[place.storage] = sources[0]
    return roundings


def has_rounded_factor(tape: Tape, roundings: list[Rounding]) -> bool:
    """Whether a constant factor may be rounded to 16 bits, which moves all elements alike."""
    for operation, rounding in zip(tape.operations, roundings, strict=True):
        if rounding.narrowed and operation.name in ("mul", "div"):
            factors = [each for each in operation.arguments if isinstance(each, int | float)]
            if any(abs(math.frexp(each)[0]) not in (0, 0.5) for each in factors):
                return True
    return False
