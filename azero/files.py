"""Stored files: atomic writes, and versioned bundles of arrays. Nothing is ever unpickled."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from games.errors import UserError

FORMAT = 2
MAX_BYTES = 16 << 30
PARTIAL = ".partial"


def write_atomic(path: Path, data: bytes) -> None:
    """Replace `path` with `data`, or raise OSError and leave it as it was."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if partial.exists():
            partial.unlink()


class NewerFormat(UserError):
    """A later release wrote the file. It is sound, so it must not be set aside as damaged."""


def pack(content: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> bytes:
    """Safetensors, whose metadata says what the `content` is, in which format, and holds `header`."""
    metadata = {"azero": json.dumps({"content": content, "format": FORMAT, **header})}
    return safetensors.numpy.save({name: np.asarray(a, order="C") for name, a in arrays.items()}, metadata)


def unpack(content: str, source: Path | bytes) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and arrays that `pack` stored. Raises UserError if `source` is anything else."""
    name = source if isinstance(source, Path) else "the data"
    if isinstance(source, Path) and source.stat().st_size > MAX_BYTES:
        raise UserError(f"{name} is over the limit of {MAX_BYTES >> 30} GB")
    data = source.read_bytes() if isinstance(source, Path) else source
    try:
        arrays = safetensors.numpy.load(data)
        # The library reads metadata only from an open file, which Windows would not let a run thin away.
        header = json.loads(
            json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]["azero"]
        )
        found, newer = header["content"], header["format"] > FORMAT
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{name} is not an azero {content} file, or is cut short") from error
    if newer:
        raise NewerFormat(f"{name} has format {header['format']}, from a newer azero; upgrade to read it")
    if found != content:
        raise UserError(f"{name} is an azero {found} file, not a {content}")
    return header, arrays
