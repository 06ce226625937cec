"""Games by name, and the settings that choose one."""

import copyreg
import inspect
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache
from importlib import import_module
from typing import Any

from games.contract.game import NAMES, Game
from games.contract.loader import from_source, load
from games.errors import UserError


def make(name: str, **options: Any) -> Game:
    """A built-in game, such as `make("connect4")` or `make("go", size=5, komi=0.5)`. Raises UserError."""
    if name == "go9":
        name = "go"
    if name not in NAMES:
        raise UserError(f"there is no game {name!r}; the games are go9, {', '.join(NAMES)}")
    call = inspect.signature(import_module(f"games.{name}").make)
    for option in options:
        if option not in call.parameters:
            known = ", ".join(call.parameters) or "none"
            raise UserError(f"game.{option} does not apply to {name}; its options are: {known}")
    return _make(name, **{key: options.get(key, each.default) for key, each in call.parameters.items()})


@cache
def _make(name: str, **options: Any) -> Game:
    game: Game = import_module(f"games.{name}").make(**options)
    return game


def on_boards(game: Game, sizes: Iterable[int] | None) -> list[Game]:
    """`game` on each of those sizes of board and on its own, the smallest first."""
    others = sorted(set(sizes or ()) - {game.rows})
    return [*(make(game.name, **{**game.options, "size": size}) for size in others), game]


def _rebuild(name: str, options: dict[str, Any], file: str | None, source: str | None) -> Game:
    return make(name, **options) if source is None else from_source(source, file, **options)


# A game reaches another process as its name or its source, and is compiled there.
copyreg.pickle(Game, lambda game: (_rebuild, (game.name, dict(game.options), game.file, game.source)))


@dataclass
class GameSettings:
    """Which game to play. An option left at None takes the game's own default."""

    name: str = "go"  # a built-in game, or `file` with `path`
    path: str | None = None
    size: int | None = None
    sizes: list[int] | None = None  # to train on at once; the largest stands in for `size`
    komi: float | None = None
    rules: str | None = None
    rows: int | None = None
    cols: int | None = None
    line: int | None = None
    swap: bool | None = None

    def __post_init__(self) -> None:
        self.sizes = self.sizes and sorted(set(self.sizes))

    def make(self) -> Game:
        options = {key: value for key, value in asdict(self).items() if value is not None}
        name, path = options.pop("name"), options.pop("path", None)
        if (name == "file") != (path is not None):
            raise UserError("game=file and game.path=FILE go together")
        if sizes := options.pop("sizes", None):
            options["size"] = max(sizes)
        game = make(name, **options) if path is None else load(path, **options)
        if sizes and not game.any_size:
            raise UserError(f"game.sizes does not apply to {game.name}, whose networks play one size")
        return on_boards(game, sizes)[-1]  # which checks the other sizes
