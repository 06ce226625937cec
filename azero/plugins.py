"""Users' own networks, losses, optimisers and selection rules. They travel to workers as text."""

from collections.abc import Callable
from importlib.util import decode_source
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

from games.contract.loader import import_source
from games.errors import UserError
from games.paths import user_path

PATHS = ("net.path", "train.loss_path", "train.optimizer_path", "search.path")


class Sources(NamedTuple):
    network: str | None = None
    loss: str | None = None
    optimizer: str | None = None
    selection: str | None = None

    @classmethod
    def named_in(cls, settings: Any) -> Self:
        return cls(*(read_source(path, attrgetter(path)(settings)) for path in PATHS))


def read_source(setting: str, path: str | Path | None) -> str | None:
    if path is None:
        return None
    if not user_path(path).is_file():
        raise UserError(f"{setting}: there is no file {path}")
    try:
        return decode_source(user_path(path).read_bytes())
    except (SyntaxError, UnicodeError) as error:
        raise UserError(f"{setting}: {path} is not Python source saved as UTF-8") from error


def function_from(source: str, setting: str, name: str) -> Callable[..., Any]:
    function = getattr(import_source(source, setting), name, None)
    if not callable(function):
        raise UserError(f"{setting}: the file must define {name}()")
    return function
