"""`azero gtp`: a Go engine on standard input and output."""

import logging
import os
import sys
from dataclasses import dataclass

from azero.cli.network import NetworkSettings
from azero.cli.settings import parse
from azero.frontends.gtp.settings import EngineSettings

ABOUT = """
Be a Go engine that speaks GTP version 2, for Sabaki, GoGui, Lizzie or a match program.

  azero gtp
  azero gtp checkpoint=checkpoints/go9 search.simulations=800
  azero gtp level=3

Without a clock, a move gets search.simulations. With one, it gets its share of the time, and stops
at search.simulations only if you set that. resign=0 plays every game out. cleanup=false passes as
soon as the game is won with dead stones removed. verbose=true logs each move to standard error.
"""


@dataclass
class GtpSettings(EngineSettings, NetworkSettings):
    verbose: bool = False

    def __post_init__(self) -> None:
        NetworkSettings.__post_init__(self)
        EngineSettings.__post_init__(self)

    def ignored(self) -> dict[str, str]:
        return super().ignored() | ({"search.simulations": "with level"} if self.level else {})


def main(arguments: list[str]) -> None:
    settings = parse("gtp", GtpSettings, arguments, ABOUT, positional="checkpoint")
    # Replies keep the real standard output. Whatever else prints, even a C library, goes to standard error.
    commands, replies = (
        os.fdopen(os.dup(sys.stdin.fileno()), "rb"),
        os.fdopen(os.dup(sys.stdout.fileno()), "wb"),
    )
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    logging.basicConfig(format="%(message)s")
    logging.getLogger("azero").setLevel(logging.INFO if settings.verbose else logging.WARNING)
    from azero.frontends.gtp.engine import Engine
    from azero.frontends.gtp.protocol import Connection

    connection = Connection(commands, replies)
    capped = any(argument.lstrip("+").startswith("search.simulations=") for argument in arguments)
    engine = Engine(settings.make_agent(), settings, connection, capped)
    engine.warm_up()
    connection.serve(engine.commands)
