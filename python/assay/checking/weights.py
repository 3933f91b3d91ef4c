"""Reads named arrays from .npy, .npz, .safetensors and .pt files. None of them can run code."""

import json
import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from assay.dtypes import DTYPES, Numbers, dtype_named
from assay.library import open_library
from assay.wire import Tensor

SAFETENSORS_DTYPES = {
    "F8_E4M3FNUZ": "e4m3fnuz",
    "F8_E5M2FNUZ": "e5m2fnuz",
    "F8_E8M0": "e8m0",
    "F4": "e2m1x2",
}


def of_numpy(array: Numbers) -> Tensor:
    """ml_dtypes saves bf16 as two bytes of no type."""
    if array.dtype == "V2":
        return Tensor.of("bf16", array.view(np.int16))
    return Tensor.of(dtype_named(array.dtype.name), array.astype(array.dtype.newbyteorder("=")))


def safetensors_in(file: Path) -> dict[str, Tensor]:
    """The length of a JSON header in 8 bytes, the header, and the elements."""
    data = np.fromfile(file, np.uint8)
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    header.pop("__metadata__", None)
    arrays = {}
    for name, entry in header.items():
        dtype = SAFETENSORS_DTYPES.get(entry["dtype"]) or dtype_named(
            entry["dtype"].lower().replace("_", "")
        )
        (first, last), shape = entry["data_offsets"], entry["shape"]
        # It counts the numbers of FP4, and PyTorch counts their bytes.
        shape = [*shape[:-1], -1] if dtype == "e2m1x2" else shape
        arrays[name] = Tensor.of(
            dtype,
            data[start + first : start + last].copy().view(DTYPES[dtype].carrier).reshape(shape),
        )
    return arrays


def pickled_in(file: Path) -> dict[str, Tensor]:
    import torch

    held = torch.load(file, map_location="cpu", weights_only=True)
    if not isinstance(held, Mapping):
        listed = held if isinstance(held, list | tuple) else [held]
        held = {f"{file.stem}{place or ''}": each for place, each in enumerate(listed)}
    if others := [str(name) for name, each in held.items() if not isinstance(each, torch.Tensor)]:
        raise ValueError(f"{others[0]} in it is no tensor")
    return {str(name): open_library("pytorch").encode(each) for name, each in held.items()}


def arrays_in(file: Path) -> dict[str, Tensor]:
    """Raises ValueError or OSError."""
    try:
        if file.suffix.lower() == ".safetensors":
            return safetensors_in(file)
        if file.suffix.lower() in (".pt", ".pth"):
            return pickled_in(file)
        loaded = np.load(file, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {file.stem: of_numpy(loaded)}
        return {name: of_numpy(loaded[name]) for name in loaded.files}
    except pickle.UnpicklingError:
        raise ValueError("it holds more than tensors, and only weights are read") from None
    except (
        EOFError,
        KeyError,
        TypeError,
        AttributeError,
        RuntimeError,
        zipfile.BadZipFile,
    ) as error:
        raise ValueError(f"it is damaged, or no {file.suffix} file ({str(error)[:200]})") from None
