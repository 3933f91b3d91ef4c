"""The fixed parts of a Triton kernel's script. Each shows its hazard in a plainer way than the
watch finds it, and so is a second opinion."""

import shutil
import zlib
from pathlib import Path

from assay.wire import Message

SWITCH_ON = 'import os\nos.environ["TRITON_INTERPRET"] = "1"'
MENDS = """# Triton's interpreter differs from its compiler. The folder beside this mends that.
sys.path.append(str(pathlib.Path(__file__).parent))
from triton_mends import launching, mended, programs, tuning
from triton.runtime.interpreter import interpreter_builder as builder

mending = mended(tuning.Choice{choice})
patches = mending.__enter__()
"""
ACCESSES = """def at_each_access(look):
    # Calls look(addresses, pointers, writes) before it, with the addresses of the live lanes.
    def before(place, mask, writes):
        def access(original, *operands):
            addresses = operands[place].data.astype(np.int64)
            live = ... if mask is None else np.asarray(operands[mask].data, bool)
            look(addresses[live].ravel(), operands[place], writes)
            return original(*operands)
        return access
    patches.wrap(builder, "create_masked_load", before(0, 1, False))
    patches.wrap(builder, "create_masked_store", before(0, 2, True))
    patches.wrap(builder, "create_atomic_rmw", before(1, 3, True))
    patches.wrap(builder, "create_atomic_cas", before(0, None, True))
"""
BOUNDS = """from triton.runtime import interpreter

def are_elements(offsets, x):
    if x.is_contiguous():
        return (0 <= offsets) & (offsets < x.numel())
    return np.isin(offsets, np.array(x.stride()) @ np.indices(x.shape).reshape(x.dim(), -1))

def from_argument(original, value, *rest):
    # A pointer remembers its tensor, and hands that on to the pointers that are made from it.
    argument, x = original(value, *rest), getattr(value, "base", value)
    if torch.is_tensor(x):
        getattr(argument.handle, "base", argument.handle).tensors = [x]
    return argument

def hand_on(original, *operands):
    result = original(*operands)
    tensors = [x for each in operands for x in getattr(getattr(each, "base", each), "tensors", ())]
    for each in result if isinstance(result, tuple) else [result]:
        if tensors and isinstance(each, interpreter.TensorHandle) and each.dtype.is_ptr():
            each.tensors = tensors
    return result

def inside(addresses, pointers, writes):
    tensors = getattr(pointers, "tensors", None)
    if tensors is None:
        import gc
        tensors = [x for x in gc.get_objects() if type(x) is torch.Tensor]
    for x in tensors:
        addresses = addresses[~are_elements((addresses - x.data_ptr()) // x.element_size(), x)]
    assert not len(addresses), (
        f"program {builder.grid_idx} touches the offsets "
        f"{((addresses[:4] - x.data_ptr()) // x.element_size()).tolist()} of a tensor "
        f"with shape {tuple(x.shape)} and strides {x.stride()}")

patches.wrap(launching, "passed", from_argument)
names = "addptr splat unsplat broadcast expand_dims reshape trans bitcast select join split"
for name in names.split():
    patches.wrap(builder, f"create_{name}", hand_on)
for owner in (interpreter.BlockPointerHandle, interpreter.TensorDescHandle):
    patches.wrap(owner, "materialize_pointers", hand_on)
at_each_access(inside)
"""
RACE = """import zlib

# The two lines, and the checksums of their files when the race was found.
LINES, CHECKSUMS = {lines!r}, {checksums!r}
schedule, touched = "in order", []

def source_lines():
    frame = sys._getframe()
    while frame := frame.f_back:
        yield f"{{frame.f_code.co_filename}}:{{frame.f_lineno}}"

def in_turn(addresses, pointers, writes):
    if writes and schedule == "taking turns at each write":
        programs.running().stand_aside()
    if line := next((each for each in source_lines() if each in LINES), None):
        own = set(addresses.tolist())
        touched.append((programs.running(), builder.grid_idx, line, writes, own))

def shared_addresses():
    # What one program writes on one of those lines, and another touches on the other.
    if any(zlib.crc32(pathlib.Path(file).read_bytes()) != crc for file, crc in CHECKSUMS.items()):
        return []
    return [(one, other, len(own & others))
            for launch, one, line, writes, own in touched if writes
            for same, other, other_line, _, others in touched
            if same is launch and one != other and own & others
            if {{line, other_line}} == set(LINES)]

at_each_access(in_turn)
patches.wrap(launching.Launch, "order", lambda order, x: order(x, schedule == "in reverse"))
"""
UNDEFINED = """from triton.runtime.interpreter import TensorHandle
from triton_mends.arithmetic import holding

# What a masked lane and fresh memory hold. Neither is promised to hold anything.
junk = 0.0

def as_integer():
    return 0 if junk == 0 else 90 if junk > 0 else -90

def load(original, pointers, mask, other, *rest):
    dtype, values = pointers.get_element_ty(), np.full(pointers.data.shape, junk)
    if other is None and dtype.is_floating():
        other = holding(values, dtype)
    elif other is None:
        wide = TensorHandle(np.full(values.shape, as_integer()), tl.int64)
        other = builder.cast_impl(wide, dtype)
    return original(pointers, mask, other, *rest)

def allocate(original, *arguments, **keywords):
    x = original(*arguments, **keywords)
    x.data.copy_(torch.tensor(junk if x.is_floating_point() else as_integer()))
    return x

import triton.language as tl
patches.wrap(builder, "create_masked_load", load)
for name in ("empty", "empty_like", "empty_strided"):
    patches.wrap(torch, name, allocate)
patches.wrap(torch.Tensor, "new_empty", allocate)
"""
HOLLOW = """import functools, traceback
from triton_mends import hollow

# Where a number wrapped when this was found.
LINES, wraps = {sources!r}, []

def in_64_bits_too(operation, original, x, y, *rest):
    result = original(x, y, *rest)
    if result.data.dtype.kind in "iu" and result.data.itemsize == 4:
        true = operation(x.data.astype(np.int64), getattr(y, "data", 0))
        if (wrong := true != result.data).any():
            lines = [f"{{frame.filename}}:{{frame.lineno}}" for frame in traceback.extract_stack()]
            wraps.extend((x, true[wrong][0], result.data[wrong][0]) for x in lines if x in LINES)
    return result

operations = dict(add=np.add, sub=np.subtract, mul=np.multiply, shl=np.left_shift, int_cast=np.add)
for name, operation in operations.items():
    patches.wrap(builder, f"create_{{name}}", functools.partial(in_64_bits_too, operation))
torch.manual_seed({seed})
hollow.call({kernel}, lambda: maker(**{sizes!r}), {keywords}, backward={backward})
assert not wraps, "at %s, %d wraps to %d" % wraps[0]
"""
AGAIN = """def results():
    # Of a call on the arguments as they were at first, which are results too.
    for storage, before in saved:
        storage.data.copy_(before)
    found = leaves([this(), [x for x in this_inputs if x is not None]])
    return [numbers(x).astype(float).ravel() for x in found]
def require_the_same(first, when):
    # Sums in another order may round in another way.
    for place, (x, y) in enumerate(zip(first, results())):
        room = 0.01 * np.abs(x[np.isfinite(x)]).max(initial=0)
        for i in np.flatnonzero(~np.isclose(x, y, 0, room, equal_nan=True)):
            what = f"element {i} of result {place} is {x[i]}"
            raise AssertionError(f"{what}, and {when} it is {y[i]}")
saved = [(storage, storage.clone()) for storage, _, _ in storages.values()]"""
CHECKS = {
    "race": """global schedule
first, shared = results(), shared_addresses()
for schedule in ("in reverse", "taking turns at each write"):
    require_the_same(first, f"with the programs {schedule}")
assert not shared, "programs %s and %s touch %d addresses in no order" % shared[0]""",
    "undefined": """global junk
first = results()
for junk in (nan, 1e4, -1e4):
    require_the_same(first, f"where undefined values are {junk}")""",
}


def mends_for(request: Message) -> list[str]:
    """Copies the mends beside the script."""
    folder = Path(request["file"]).with_name("triton_mends")
    folder.mkdir(parents=True, exist_ok=True)
    for file in Path(__file__).with_name("mends").glob("*.py"):
        shutil.copy(file, folder)
    files = {each.rpartition(":")[0] for each in request["sources"]}
    checksums = {x: zlib.crc32(Path(x).read_bytes()) for x in sorted(files) if Path(x).is_file()}
    race = RACE.format(lines=request["sources"], checksums=checksums)
    shown = {
        "bounds": [BOUNDS],
        "overflow": [BOUNDS],
        "race": [race],
        "undefined": [BOUNDS, UNDEFINED],
    }.get(request["failure"], [])
    return [MENDS.format(choice=tuple(request["tuning"])), *[ACCESSES] * bool(shown), *shown]
