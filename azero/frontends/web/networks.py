"""The networks that a server was started with."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from azero.arena.agent import Agent
from azero.frontends.web.lending import Lender
from azero.frontends.web.records import GO_SIZES, is_go
from azero.network import checkpoint
from azero.search.settings import SearchSettings
from games import Game, go
from games.errors import UserError
from games.paths import user_path

LOADED_NETWORKS = 8


@dataclass(frozen=True)
class Source:
    """A shipped network, a checkpoint file or a run folder."""

    name: str  # as the user gave it
    title: str
    path: Path
    is_run: bool
    shipped: bool
    games: tuple[Game, ...]  # its own, then any other size that it can play
    sizes: tuple[int, ...]  # the sides of the boards that it was trained on
    ownership: bool  # it predicts who will own each cell

    @property
    def game(self) -> Game:
        return self.games[0]

    def plays(self, game: Game) -> bool:
        return any(game.label == each.label for each in self.games)

    def checkpoints(self) -> list[Path]:
        """Oldest first. A run that is training adds to them, and thins them."""
        return checkpoint.in_run(self.path) if self.is_run else [self.path]

    def nearest(self, stem: str | None) -> Path:
        """The checkpoint of that name, or the next that is left; the newest for None."""
        if not (paths := self.checkpoints()):
            raise UserError(f"{self.name} no longer holds a checkpoint")
        return next((path for path in paths if stem is not None and path.stem >= stem), paths[-1])


def _other_sizes(game: Game) -> list[Game]:
    """With the same rules, and the same komi where the board is large enough for it."""
    if not is_go(game):
        return []
    komi = game.options["komi"]
    return [
        go.make(**{**game.options, "size": size, "komi": komi if abs(komi) <= size * size else 0})
        for size in GO_SIZES
        if size != game.rows
    ]


class Networks:
    """Safe to use from several threads. A request can name a source, but never a path."""

    def __init__(
        self,
        names: Sequence[str],
        search: SearchSettings,
        open_game: Callable[[str, Path], Game],
        open_agent: Callable[[str, Path, Game, bool], Agent],
    ) -> None:
        """Both functions take a source's name and one of its files. `open_agent` makes an agent for the
        game's board with the settings `search`, which is repeatable if its flag is set.

        Raises UserError if a name is bad, or if its network does not fit its game.
        """
        self.search, self._open_agent = search, open_agent
        self._lenders: dict[tuple[Path, int, str, bool], Lender] = {}  # the last used comes last
        self._lock = threading.Lock()
        self.sources: dict[str, Source] = {}
        found = {name: checkpoint.find(name).resolve() for name in names}
        folders = {name: user_path(name).resolve() for name in found}
        paths = {name: folders[name] if checkpoint.in_run(folders[name]) else found[name] for name in found}
        titles = [path.name.removesuffix(checkpoint.SUFFIX) for path in paths.values()]
        for (name, path), title in zip(paths.items(), titles, strict=True):
            stored = checkpoint.read(found[name])
            game = stored.matching_game(open_game(name, found[name]))
            games = (game, *filter(stored.suits, _other_sizes(game)))
            self.sources[name] = source = Source(
                name=name,
                title=title if titles.count(title) == 1 else name,
                path=path,
                is_run=path.is_dir(),
                shipped=name in checkpoint.shipped(),
                games=games,
                sizes=tuple(stored.sizes),
                ownership=stored.shape(game).ownership,
            )
            if not source.shipped:  # only loading them shows that the weights fit
                self._loaded(source, found[name], game, repeatable=False)

    def source(self, name: str) -> Source:
        if name not in self.sources:
            raise UserError("this server was not started with that network")
        return self.sources[name]

    def borrow(
        self, source: Source, stem: str | None, game: Game, search: SearchSettings, repeatable: bool = False
    ) -> AbstractContextManager[Agent]:
        """An agent that no other thread has, for the checkpoint nearest to `stem`.

        A `repeatable` one gives the same answers to the same questions, each time that it is configured.
        """
        try:
            return self._loaded(source, source.nearest(stem), game, repeatable).lend(search)
        except FileNotFoundError:  # thinned away since it was listed
            return self._loaded(source, source.nearest(stem), game, repeatable).lend(search)

    def _loaded(self, source: Source, path: Path, game: Game, repeatable: bool) -> Lender:
        key = (path, path.stat().st_mtime_ns, game.label, repeatable)  # a new run may reuse a file's name
        opening = partial(self._open_agent, source.name, path, game, repeatable)
        with self._lock:
            lender = self._lenders[key] = self._lenders.pop(key, Lender(opening))
            self._lenders = dict(list(self._lenders.items())[-LOADED_NETWORKS:])
        try:
            lender.load()
        except UserError:
            path.stat()  # if the cause is that the file has just gone, say so
            raise
        return lender
