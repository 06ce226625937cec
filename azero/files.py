"""Writing files so that a crash or a full disk never leaves half of one."""

import os
from pathlib import Path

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
