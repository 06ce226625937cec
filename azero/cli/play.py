"""`azero play`: a game in the terminal."""

from dataclasses import dataclass

from azero.cli.network import NetworkSettings
from azero.cli.settings import parse

ABOUT = """
Play a network in the terminal. Name a checkpoint, a run folder or a shipped network; the default is go9.
search.simulations sets its strength, from 0, its first instinct, up.

  azero play connect4
  azero play checkpoints/go9 side=white search.simulations=50
"""


@dataclass
class PlaySettings(NetworkSettings):
    side: str = "first"  # yours: first, second, or a player's name such as white


def main(arguments: list[str]) -> None:
    settings = parse("play", PlaySettings, arguments, ABOUT, positional="checkpoint")
    from azero.frontends.terminal import TerminalGame, side_named

    agent = settings.make_agent()
    TerminalGame(agent, side_named(agent.game, settings.side), settings.seed).run()
