"""File names as users type them."""

import os
import re
from pathlib import Path

from games.errors import UserError


def user_path(name: str | Path) -> Path:
    """`name`, with ~ as the home folder. Raises UserError if no file can have it."""
    if "\0" in str(name):
        raise UserError(f"{str(name)[:100]!r} cannot be the name of a file")
    return Path(os.path.expanduser(name))  # noqa: PTH111  pathlib raises on an unknown user


def folder_name(label: str) -> str:
    """`label`, made safe on every platform."""
    return re.sub(r"[^\w-]+", "-", label)[:60].strip("-") or "game"
