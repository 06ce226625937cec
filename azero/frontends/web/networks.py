"""The networks that a server was started with, and the agents that it lends to searches."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from azero.arena.agent import Agent
from azero.network import checkpoint
from azero.search.settings import SearchSettings
from games import Game
from games.errors import UserError
from games.paths import user_path

IDLE_AGENTS = 8


@dataclass(frozen=True)
class Source:
    """A shipped network, a checkpoint file or a run folder."""

    name: str  # as the user gave it
    title: str
    path: Path
    is_run: bool
    game: Game

    def checkpoints(self) -> list[Path]:
        """Oldest first. A run that is training adds to them, and thins them."""
        return checkpoint.in_run(self.path) if self.is_run else [self.path]

    def nearest(self, stem: str | None) -> Path:
        """The checkpoint of that name, or the next that is left; the newest for None."""
        if not (paths := self.checkpoints()):
            raise UserError(f"{self.name} no longer holds a checkpoint")
        return next((path for path in paths if stem is not None and path.stem >= stem), paths[-1])


@dataclass
class _Loaded:
    file: tuple[Path, int]  # with its time of change, since a new run may reuse a name
    agent: Agent
    search: SearchSettings


class Networks:
    """Safe to use from several threads. A request can name a source, but never a path."""

    def __init__(
        self,
        names: Sequence[str],
        search: SearchSettings,
        open_game: Callable[[Path], Game],
        open_agent: Callable[[Path], Agent],
    ) -> None:
        """`open_agent` makes an agent with the settings `search`. Raises UserError if a name is bad."""
        self.search, self._open_agent = search, open_agent
        self._idle: list[_Loaded] = []  # the last used comes last
        self._lock = threading.Lock()
        self.sources: dict[str, Source] = {}
        found = {name: checkpoint.find(name).resolve() for name in names}
        folders = {name: user_path(name).resolve() for name in found}
        paths = {name: folders[name] if checkpoint.in_run(folders[name]) else found[name] for name in found}
        titles = [path.name.removesuffix(checkpoint.SUFFIX) for path in paths.values()]
        for (name, path), title in zip(paths.items(), titles, strict=True):
            short = title if titles.count(title) == 1 else name
            self.sources[name] = Source(name, short, path, path.is_dir(), open_game(found[name]))

    def source(self, name: str) -> Source:
        if name not in self.sources:
            raise UserError("this server was not started with that network")
        return self.sources[name]

    @contextmanager
    def borrow(self, source: Source, stem: str | None, search: SearchSettings) -> Iterator[Agent]:
        """An agent that no other thread has, for the checkpoint nearest to `stem`."""
        try:
            loaded = self._take(source.nearest(stem))
        except FileNotFoundError:  # thinned away since it was listed
            loaded = self._take(source.nearest(stem))
        if loaded.search != search:
            loaded.agent.configure(search)
            loaded.search = search
        try:
            yield loaded.agent
        finally:
            with self._lock:
                self._idle = [*self._idle, loaded][-IDLE_AGENTS:]

    def _take(self, path: Path) -> _Loaded:
        file = (path, path.stat().st_mtime_ns)
        with self._lock:
            for index in reversed(range(len(self._idle))):
                if self._idle[index].file == file:
                    return self._idle.pop(index)
        try:
            return _Loaded(file, self._open_agent(path), self.search)
        except UserError:
            path.stat()  # if the cause is that the file has just gone, say so
            raise
