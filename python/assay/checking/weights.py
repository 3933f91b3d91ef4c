"""Reads what .npy, .npz, .safetensors and .pt files hold, by name. None of them can run code."""

import json
import pickle
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from assay.dtypes import DTYPES, Numbers, dtype_named
from assay.library import open_library
from assay.loading import refuse_lfs_pointer
from assay.wire import Tensor

SAFETENSORS_DTYPES = {
    "F8_E4M3FNUZ": "e4m3fnuz",
    "F8_E5M2FNUZ": "e5m2fnuz",
    "F8_E8M0": "e8m0",
    "F4": "e2m1x2",
}


@dataclass
class Unread:
    reason: str


def of_numpy(array: Numbers) -> Any:
    """ml_dtypes saves bf16 as two bytes of no type."""
    if array.dtype == "V2":
        return Tensor.of("bf16", array.view(np.int16))
    if array.dtype.kind in "SU":
        return array.tolist()
    return Tensor.of(dtype_named(array.dtype.name), array.astype(array.dtype.newbyteorder("=")))


def zipped_in(archive: Mapping[str, Numbers]) -> Iterator[tuple[str, Any]]:
    for name in archive:
        try:
            yield name, of_numpy(archive[name])
        except (ValueError, TypeError) as error:
            yield name, Unread(str(error))


def safetensors_in(file: Path) -> Iterator[tuple[str, Any]]:
    """The length of a JSON header in 8 bytes, the header, and the elements."""
    data = np.memmap(file, np.uint8, "r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        dtype = SAFETENSORS_DTYPES.get(entry["dtype"], entry["dtype"].lower().replace("_", ""))
        try:
            dtype = dtype_named(dtype)
        except ValueError:
            yield name, Unread(f"assay has no dtype {entry['dtype']}")
            continue
        (first, last), shape = entry["data_offsets"], entry["shape"]
        # It counts the numbers of FP4, and PyTorch counts their bytes.
        shape = [*shape[:-1], -1] if dtype == "e2m1x2" else shape
        elements = np.array(data[start + first : start + last]).view(DTYPES[dtype].carrier)
        yield name, Tensor.of(dtype, elements.reshape(shape))


def leaves_of(held: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The items of a list `x` are `x`, `x1`, `x2`... One that holds no tensor stays whole."""
    parts: list[tuple[tuple[str, ...], Any]] = []
    if isinstance(held, Mapping):
        parts = [((*path, str(key)), each) for key, each in held.items()]
    elif isinstance(held, list | tuple):
        parts = [((*path[:-1], f"{path[-1]}{i or ''}"), each) for i, each in enumerate(held)]
    inner = [leaf for place, each in parts for leaf in leaves_of(each, place)]
    if any(isinstance(leaf, Tensor | Unread) for _, leaf in inner):
        yield from inner
        return
    library = open_library("pytorch")
    try:
        yield path, library.encode(held) if library.is_array(held) else held
    except (TypeError, ValueError, RuntimeError) as error:
        yield path, Unread(str(error))


def pickled_in(file: Path) -> Iterator[tuple[str, Any]]:
    """In a nested checkpoint, a name has only as many of its keys as tell it from the others."""
    import torch

    held = torch.load(file, map_location="cpu", weights_only=True)
    leaves = dict(leaves_of(held, (file.stem,)))
    ends = Counter(path[-length:] for path in leaves for length in range(1, len(path) + 1))
    for path, leaf in leaves.items():
        length = next((n for n in range(1, len(path)) if ends[path[-n:]] == 1), len(path))
        yield ".".join(path[-length:]), leaf


def contents_of(file: Path) -> dict[str, Any]:
    """Each is a Tensor, a plain value or Unread. Raises ValueError, OSError or BadInput."""
    refuse_lfs_pointer(file)
    try:
        if file.suffix.lower() == ".safetensors":
            return dict(safetensors_in(file))
        if file.suffix.lower() in (".pt", ".pth"):
            return dict(pickled_in(file))
        loaded = np.load(file, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {file.stem: of_numpy(loaded)}
        return dict(zipped_in(loaded))
    except pickle.UnpicklingError:
        raise ValueError("it holds objects that only its own code can rebuild") from None
    except (
        EOFError,
        KeyError,
        TypeError,
        AttributeError,
        RuntimeError,
        zipfile.BadZipFile,
    ) as error:
        raise ValueError(f"it is damaged, or no {file.suffix} file ({str(error)[:200]})") from None
