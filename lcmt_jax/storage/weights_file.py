"""Writes and reads a model's weights as a safetensors file with a checksum."""

import json
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from data_pipeline.support.files import flush, partial_folder
from lcmt_jax.model.quantization import is_quantized

_ALIGNMENT = 64
"""JAX shares an array that is aligned to this among its CPU devices, instead of copying it."""
_LENGTH_BYTES = 8
_MAPPED_TYPES = {"F32": np.float32, "I8": np.int8}


def save_weights(tensors: Mapping[str, Any], path: Path) -> None:
    """Writes straight to disk, as a copy in memory would double a conversion's peak memory."""
    arrays = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    metadata = {"crc32": _checksum(arrays)}
    path.parent.mkdir(parents=True, exist_ok=True)
    with partial_folder(path.parent) as scratch:
        partial = scratch / path.name
        partial.touch()
        mode = partial.stat().st_mode
        if is_quantized(arrays):
            # The header's length decides where the tensors start, and is known only once written.
            _write(arrays, partial, metadata | {"padding": ""})
            metadata["padding"] = " " * (-_header(partial)[1] % _ALIGNMENT)
        _write(arrays, partial, metadata)
        partial.chmod(mode)  # safetensors makes files that only their owner can read.
        flush([partial])
        partial.replace(path)


def _write(arrays: dict[str, np.ndarray], path: Path, metadata: dict[str, str]) -> None:
    try:
        safetensors.numpy.save_file(arrays, path, metadata)
    except safetensors.SafetensorError as error:
        # Callers need the errno to recognise a full disk; safetensors has it only in the text.
        number = re.search(r"os error (\d+)", str(error))
        folder = str(path.parent.parent)
        raise OSError(int(number[1]) if number else None, str(error), folder) from error


def load_weights(path: Path) -> dict[str, np.ndarray]:
    """The tensors. Those of an int8 model are mapped from disk, so that processes share them."""
    with safetensors.safe_open(path, "np") as stored:
        names, checksum = sorted(stored.keys()), (stored.metadata() or {}).get("crc32")
        tensors = _mapped(path) if is_quantized(names) else map(stored.get_tensor, names)
        weights = dict(zip(names, map(_aligned, tensors), strict=True))
    if checksum and checksum != _checksum(weights):
        raise ValueError("the weights do not match their checksum")
    return weights


def _header(path: Path) -> tuple[dict[str, Any], int]:
    """The description of each tensor, and the offset at which their data starts."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
        return json.loads(file.read(length)), _LENGTH_BYTES + length


def _mapped(path: Path) -> list[np.ndarray]:
    """The tensors in the order of their names. safetensors itself gives NumPy only copies."""
    header, start = _header(path)
    data = np.asarray(np.memmap(path, np.uint8, "r", start))
    return [
        data[slice(*entry["data_offsets"])]
        .view(_MAPPED_TYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in sorted(header.items())
        if name != "__metadata__"
    ]


def _aligned(tensor: np.ndarray) -> np.ndarray:
    if not tensor.ctypes.data % _ALIGNMENT:
        return tensor
    buffer = np.empty(tensor.nbytes + _ALIGNMENT, np.uint8)
    start = -buffer.ctypes.data % _ALIGNMENT
    aligned = buffer[start : start + tensor.nbytes].view(tensor.dtype).reshape(tensor.shape)
    aligned[...] = tensor
    return aligned


def _checksum(tensors: Mapping[str, np.ndarray]) -> str:
    value = 0
    for name in sorted(tensors):
        value = zlib.crc32(tensors[name].data, value)
    return f"{value:08x}"
