"""Games by name, and the settings that choose one."""

import copyreg
import inspect
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

from games.contract.game import NAMES, Game
from games.contract.loader import from_source, load
from games.errors import UserError
from games.plain.openspiel import from_openspiel

AUTO = "auto"  # as a game's name: whatever the checkpoints were trained on

_from_openspiel = cache(from_openspiel)


def make(name: str, **options: Any) -> Game:
    """A built-in game, such as `make("connect4")` or `make("go", size=5, komi=0.5)`. Raises UserError."""
    if name == "go9":
        name = "go"
    if name == "openspiel":
        if "id" not in options:
            raise UserError("game=openspiel needs the game's name there, as in game.id=oware")
        options["id"] = str(options["id"])  # one is called 2048
        return _from_openspiel(**dict(sorted(options.items())))
    if name not in NAMES:
        raise UserError(f"there is no game {name!r}; the games are go9, {', '.join(NAMES)}, openspiel")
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
    options: dict[str, Any] = field(default_factory=dict)  # any other game.OPTION=VALUE

    def __post_init__(self) -> None:
        self.sizes = self.sizes and sorted(set(self.sizes))
        for name, value in self.options.items():
            if not isinstance(value, int | float | str | None):
                raise UserError(f"game.{name} must be a number, a word, true or false, not {value}")

    def given(self) -> dict[str, Any]:
        """The game's options that are set here."""
        named = {key: value for key, value in asdict(self).items() if key not in ("name", "path", "options")}
        return {key: value for key, value in (named | self.options).items() if value is not None}

    def make(self, **defaults: Any) -> Game:
        """`defaults` are for the options that are not set here."""
        name, path, options = self.name, self.path, defaults | self.given()
        if (name == "file") != (path is not None):
            raise UserError(
                "game=file needs game.path=FILE"
                if path is None
                else f"game.path does not go with game={name}"
            )
        if sizes := options.pop("sizes", None):
            options["size"] = max(sizes)
        game = make(name, **options) if path is None else load(path, **options)
        if sizes and not game.any_size:
            raise UserError(f"game.sizes does not apply to {game.name}, whose networks play one size")
        return on_boards(game, sizes)[-1]  # which checks the other sizes
