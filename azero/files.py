"""Stored files: atomic writes, and versioned bundles of arrays. Nothing is ever unpickled."""

import json
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from games.errors import UserError

FORMAT = 3
MAX_BYTES = 16 << 30
SUFFIX = ".safetensors"
PARTIAL = re.compile(r"\..+\.[0-9]+\.partial")  # the name of a file that is being written


def write_atomic(path: Path, data: bytes) -> None:
    """Replace `path` with `data`, or raise OSError and leave it as it was."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}") from error
    finally:
        if partial.exists():
            partial.unlink()


class Damaged(UserError):
    """A stored file is not what was written. One from a later release is sound, and is not this."""


def check_format(name: object, found: int) -> None:
    if found > FORMAT:
        raise UserError(f"{name} has format {found}, from a newer azero; upgrade to read it")


def _checksum(header: str, arrays: Mapping[str, np.ndarray]) -> str:
    total = zlib.crc32(header.encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(
            array.ravel().data, zlib.crc32(f"{name}{array.dtype}{array.shape}".encode(), total)
        )
    return f"{total:08x}"


def pack(content: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> bytes:
    """Safetensors, whose metadata says what the `content` is, in which format, and holds `header`."""
    text = json.dumps({"content": content, "format": FORMAT, **header})
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    return safetensors.numpy.save(arrays, {"azero": text, "crc32": _checksum(text, arrays)})


def unpack(content: str, source: Path | bytes) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and arrays that `pack` stored. Raises UserError if `source` is anything else."""
    name = source if isinstance(source, Path) else "the data"
    if isinstance(source, Path) and source.stat().st_size > MAX_BYTES:
        raise UserError(f"{name} is over the limit of {MAX_BYTES >> 30} GB")
    data = source.read_bytes() if isinstance(source, Path) else source
    try:
        arrays = safetensors.numpy.load(data)
        # The library reads metadata only from an open file, which Windows would not let a run thin away.
        metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]
        header = json.loads(metadata["azero"])
        found, version = header["content"], int(header["format"])
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise Damaged(f"{name} is not an azero {content} file, or is cut short") from error
    check_format(name, version)
    if (version >= 3 or "crc32" in metadata) and metadata.get("crc32") != _checksum(
        metadata["azero"], arrays
    ):
        raise Damaged(f"{name} is damaged: its checksum is wrong")
    if found != content:
        raise Damaged(f"{name} is an azero {found} file, not a {content}")
    return header, arrays
