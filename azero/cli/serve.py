"""`azero serve`: the web page."""

import sys
import threading
import webbrowser
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from azero.arena.settings import AUTO
from azero.cli.network import NetworkSettings
from azero.cli.settings import parse
from azero.validation import check_ranges

if TYPE_CHECKING:
    from azero.frontends.web.api import Api

ABOUT = """
Play a network in a browser, watch it search, and review games. Name any checkpoints, run folders and
shipped networks; with none, the page offers all the shipped ones. A run may still be training.

  azero serve
  azero serve checkpoints/go9 go9
"""


@dataclass
class ServeSettings(NetworkSettings):
    checkpoints: list[str] = field(default_factory=list)  # besides `checkpoint`
    port: int = 8765  # on loopback; 0 takes any free one
    browser: bool = True  # open the page, when started from a terminal

    def __post_init__(self) -> None:
        self.checkpoint = self.checkpoint or next(iter(self.checkpoints), None)
        super().__post_init__()
        check_ranges(self, "", port=(0, 65_535))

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
        networks = Networks(
            names,
            self.search,
            lambda path: replace(self, checkpoint=str(path)).make_game(),
            lambda path: replace(self, checkpoint=str(path)).make_agent(),
        )
        return Api(networks, self.seed)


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
