"""The latest value of each storage. A copy of its bytes shows when other code has written it."""

import ctypes
import math
import weakref
from collections import deque
from dataclasses import dataclass

import torch
from torch import Tensor

from assay.checking.tape import Place
from assay.suite.values import Origin, Step, Value, address_of, ancestry, clock

Digest = tuple[int, int]
# A larger storage is not followed.
MOST_BYTES = 1 << 29
# Of a test's intermediate results, so many bytes outlive their tensors.
MOST_KEPT = 1 << 27
# Up to here, all of a storage is as cheap to look at as a part.
SMALL = 1 << 15
WORDS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}

memcmp = ctypes.PyDLL(None).memcmp
memcmp.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t


def place_of(x: Tensor, value: Value) -> Place:
    return Place(
        value.number,
        x.dtype,
        tuple(x.shape),
        x.stride(),
        x.storage_offset(),
        x.is_conj(),
        x.is_neg(),
    )


def bytes_of(storage: torch.UntypedStorage) -> Tensor:
    return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)


def copy_of(x: Tensor, storage: torch.UntypedStorage) -> Tensor:
    if not x.is_cpu:
        return bytes_of(storage).clone()
    size = storage.nbytes()
    data = torch.empty(size, dtype=torch.uint8, device="cpu")
    ctypes.memmove(address_of(data), storage.data_ptr(), size)
    return data


def is_a_small_part(x: Tensor, size: int) -> bool:
    """A loop over the rows of a tensor must not cost all of it in each turn."""
    return size > SMALL and 4 * x.nbytes < size and x.itemsize in WORDS and size % 8 == 0


def part_of(data: Tensor, x: Tensor) -> Tensor:
    return data.view(WORDS[x.itemsize]).as_strided(x.shape, x.stride(), x.storage_offset())


@dataclass(slots=True)
class Cell:
    value: Value
    shadow: Tensor | None
    storage: "weakref.ref[torch.UntypedStorage]"


class History:
    """Its methods run operators, so the recorder must be off meanwhile."""

    def __init__(self) -> None:
        self.cells: dict[int, Cell] = {}
        # The values that wider fixtures have made, which outlive a test.
        self.lasting: weakref.WeakSet[Value] = weakref.WeakSet()
        self.begin_test()

    def begin_test(self) -> None:
        self.cells = {
            key: cell for key, cell in list(self.cells.items()) if cell.value in self.lasting
        }
        for value in ancestry(cell.value for cell in list(self.cells.values())):
            value.handovers = 0
        self.kept: list[Tensor] = []
        self.kept_bytes = 0
        # What was handed over, with the time, and what was made from each value on the way to that.
        self.handed: dict[Digest, float] = {}
        self.leads: dict[Digest, set[Digest]] = {}
        # The dtypes to which the test itself has cast a value on that way.
        self.casts: dict[Digest, set[torch.dtype]] = {}
        self.quantised: set[Digest] = set()
        self.walked: set[int] = set()
        # One kernel's results in 16 bits or fewer, which another got.
        self.passed_on: dict[Digest, torch.dtype] = {}
        # When a float first left PyTorch as a number of Python's.
        self.first_float = math.inf
        # What last left PyTorch as an array, a list or a number.
        self.taken: deque[tuple[Value, Place]] = deque(maxlen=32)
        self.numbers: deque[Value] = deque(maxlen=32)

    def now(self) -> int:
        return next(clock)

    def let_last(self, since: int) -> None:
        self.lasting.update(c.value for c in list(self.cells.values()) if c.value.number > since)

    def begin(self, x: Tensor, origin: Origin, step: Step | None = None) -> Value:
        """What its storage holds now is a new value."""
        storage = x.untyped_storage()
        size, key = storage.nbytes(), id(storage)
        if size > MOST_BYTES:
            value, shadow = Value(Origin.TOO_LARGE, x.dtype, size), None
        else:
            value, shadow = Value(origin, x.dtype, size, step), copy_of(x, storage)
            value.hold(shadow)
            if step is not None and self.kept_bytes < MOST_KEPT:
                self.kept.append(shadow)
                self.kept_bytes += size
        value.storage = reference = weakref.ref(storage, lambda _: self.cells.pop(key, None))
        self.cells[key] = Cell(value, shadow, reference)
        return value

    def knows(self, x: Tensor) -> bool:
        return id(x.untyped_storage()) in self.cells

    def original_of(self, x: Tensor) -> Value | None:
        """What x was a copy or a cast of, when it was last looked at."""
        cell = self.cells.get(id(x.untyped_storage()))
        return cell.value.copies()[-1] if cell else None

    def current(self, x: Tensor) -> Value:
        storage = x.untyped_storage()
        cell = self.cells.get(id(storage))
        if cell is None:
            return self.begin(x, Origin.UNKNOWN if storage.resizable() else Origin.BORROWED)
        size = storage.nbytes()
        if cell.shadow is None:
            return cell.value
        if size != cell.value.size:
            is_same = False
        elif is_a_small_part(x, size):
            is_same = torch.equal(part_of(bytes_of(storage), x), part_of(cell.shadow, x))
        elif x.is_cpu:
            is_same = memcmp(storage.data_ptr(), address_of(cell.shadow), size) == 0
        else:
            is_same = torch.equal(bytes_of(storage), cell.shadow)
        return cell.value if is_same else self.begin(x, Origin.WRITTEN)

    def read(self, x: Tensor) -> Value:
        """Fresh memory may happen to hold the very bytes that a kernel then writes."""
        value = self.current(x)
        return self.begin(x, Origin.WRITTEN) if value.origin is Origin.BLANK else value

    def overwrite(self, x: Tensor, step: Step) -> Value:
        """After an operator has written x."""
        storage = x.untyped_storage()
        cell, size = self.cells.get(id(storage)), storage.nbytes()
        if not cell or cell.shadow is None or cell.value.size != size:
            return self.begin(x, Origin.COMPUTED, step)
        if cell.value.kept is not None or not is_a_small_part(x, size):
            return self.after_whole_copy(x, cell, step)
        part_of(cell.shadow, x).copy_(part_of(bytes_of(storage), x))
        earlier, cell.value = cell.value, Value(Origin.COMPUTED, x.dtype, size, step)
        cell.value.bytes, earlier.bytes = earlier.bytes, lambda: None
        cell.value.storage = cell.storage
        return cell.value

    def after_whole_copy(self, x: Tensor, cell: Cell, step: Step) -> Value:
        """Outside a small part, what a kernel has written must still show later."""
        value = self.begin(x, Origin.COMPUTED, step)
        if is_a_small_part(x, value.size) and (shadow := value.bytes()) is not None:
            part_of(shadow.copy_(cell.shadow), x).copy_(part_of(bytes_of(x.untyped_storage()), x))
        return value

    def hand_over(self, x: Tensor) -> Value:
        """A kernel may read x now."""
        value = self.current(x)
        value.handovers += 1
        if value.origin is Origin.BLANK or value.handovers > 1:
            return value
        # Zeros are for a kernel to write.
        self.handed.setdefault(
            value.digest, math.inf if value.origin is Origin.FILLED else self.now()
        )
        core = value.copies()[-1]
        if core.origin in (Origin.WRITTEN, Origin.BORROWED) and core.is_narrow:
            self.passed_on[core.digest] = core.dtype
        for each in ancestry([value], lambda each: each.number in self.walked):
            if each.number in self.walked:
                continue
            self.walked.add(each.number)
            each.keep()
            if each.is_quantised:
                self.quantised.add(each.digest)
            for parent in each.parents:
                self.leads.setdefault(parent.digest, set()).add(each.digest)
            if each.step and not each.step.is_custom and each.dtype.itemsize < 8:
                for source in each.copies()[1:]:
                    self.casts.setdefault(source.digest, set()).add(each.dtype)
        return value

    def was_read(self, value: Value) -> bool:
        """By a kernel, which may have got a copy or a cast."""
        if value.handovers or not self.handed:
            return value.handovers > 0
        return value.digest in self.handed or value.digest in self.casts

    def take_back(self, value: Value) -> None:
        """It left PyTorch for a comparison, and not for a kernel."""
        if value.handovers == 1:
            self.handed.pop(value.digest, None)
            self.passed_on.pop(value.copies()[-1].digest, None)
        value.handovers = max(value.handovers - 1, 0)

    def take(self, x: Tensor) -> None:
        value = self.hand_over(x)
        self.taken.append((value, place_of(x, value)))

    def take_list(self, x: Tensor) -> None:
        if x.is_floating_point():
            self.first_float = min(self.first_float, self.now())
        self.take(x)

    def take_number(self, x: Tensor) -> None:
        self.first_float = min(self.first_float, self.now())
        value = self.read(x)
        value.keep()
        self.taken.append((value, place_of(x, value)))
        if value.step is not None:
            self.numbers.append(value)
