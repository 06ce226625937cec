"""`azero serve`: the web page."""

import sys
import threading
import webbrowser
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import games
from azero.arena.levels import LEVELS
from azero.arena.settings import AUTO
from azero.cli.network import NetworkSettings
from azero.cli.play import HANDICAP_KOMI
from azero.cli.settings import parse
from azero.validation import check_ranges
from games import Game, GameSettings

if TYPE_CHECKING:
    from azero.arena.agent import Agent
    from azero.frontends.web.api import Api

ABOUT = """
Play a network in a browser, watch it search, and review games. Name any checkpoints, run folders and
shipped networks; with none, the page offers all the shipped ones. A run may still be training.

  azero serve
  azero serve checkpoints/go9 go9
  azero serve level=3 game.size=13 handicap=4 game.rules=japanese
"""


@dataclass
class ServeSettings(NetworkSettings):
    checkpoints: list[str] = field(default_factory=list)  # besides `checkpoint`
    level: int | None = None  # of your opponent at the start, from 1, for a beginner, to 10
    handicap: int = 0  # Black's stones in a new game of Go, whose komi is then 0.5 by default
    port: int = 8765  # on loopback; 0 takes any free one
    browser: bool = True  # open the page, when started from a terminal

    def __post_init__(self) -> None:
        self.checkpoint = self.checkpoint or next(iter(self.checkpoints), None)
        super().__post_init__()
        check_ranges(self, "", level=(1, len(LEVELS)), handicap=(0, 9), port=(0, 65_535))

    def ignored(self) -> dict[str, str]:
        return self.search.ignored(["apv"])  # the page can switch to it

    def make_api(self) -> "Api":
        from azero.frontends.web.api import Api
        from azero.frontends.web.networks import Networks
        from azero.network.checkpoint import shipped

        if self.checkpoint is None and self.game.name == AUTO and shipped():
            names = sorted(shipped(), key=lambda name: name != self.source)
        else:
            names = [self.source, *self.checkpoints]
        networks = Networks(names, self.search, self._open_game, self._open_agent)
        return Api(networks, self.seed, self.handicap, self.level)

    def _settings_of(self, name: str, path: Path) -> Self:
        """Where the page offers every shipped network, the game's options are for the first."""
        game = self.game if self.checkpoint or name == self.source else GameSettings(name=AUTO)
        return replace(self, checkpoint=str(path), game=game)

    def _open_game(self, name: str, path: Path) -> Game:
        game = self._settings_of(name, path).make_game()
        if self.handicap and self.game.komi is None and "komi" in game.options:
            return games.make(game.name, **{**game.options, "komi": HANDICAP_KOMI})
        return game

    def _open_agent(self, name: str, path: Path, game: Game, repeatable: bool) -> "Agent":
        from azero.network.backends.simd import HAS_INT16

        settings = self._settings_of(name, path)
        if game.any_size:
            settings.game = GameSettings(game.name, **game.options)
        if repeatable:
            settings.seed = self.seed or 0
            if self.net.inference == "auto":  # which goes by the clock, and each back end rounds differently
                settings.net = replace(self.net, inference="int16" if HAS_INT16 else "int8")
        return settings.make_agent()


def main(arguments: list[str]) -> None:
    settings = parse("serve", ServeSettings, arguments, ABOUT, positional="checkpoints")
    from azero.frontends.web.server import address_of, listen, make_server

    server = make_server(settings.make_api())
    with listen(settings.port) as listener:
        address = address_of(listener)
        print(f"The board is at {address} (Ctrl-C stops it)", flush=True)
        if settings.browser and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.run([listener])
