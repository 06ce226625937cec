"""Users' own networks, losses and optimisers. They travel as text, so workers need no shared disk."""

import tokenize
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from games.contract.loader import import_source
from games.errors import UserError


class Sources(NamedTuple):
    network: str | None = None
    loss: str | None = None
    optimizer: str | None = None


def read_source(setting: str, path: str | Path | None) -> str | None:
    if path is None:
        return None
    if not Path(path).expanduser().is_file():
        raise UserError(f"{setting}: there is no file {path}")
    with tokenize.open(Path(path).expanduser()) as file:
        return file.read()


def function_from(source: str, setting: str, name: str) -> Callable[..., Any]:
    function = getattr(import_source(source, setting), name, None)
    if not callable(function):
        raise UserError(f"{setting}: the file must define {name}()")
    return function
