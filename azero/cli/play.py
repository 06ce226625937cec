"""`azero play`: a game in the terminal."""

import secrets
from contextlib import closing
from dataclasses import dataclass, replace

from azero.arena.levels import LEVELS, at_level
from azero.cli.network import NetworkSettings
from azero.cli.settings import parse
from azero.validation import check_ranges
from games import UserError, customs

ABOUT = """
Play in the terminal. Name a checkpoint, a run folder, a shipped network, or any other player that
azero evaluate takes. The default is the shipped network for the game and the board.

  azero play connect4 level=3
  azero play game.size=13 handicap=4 game.rules=japanese
  azero play checkpoints/go9 side=white search.simulations=50
  azero play uct:1000 game=tictactoe
"""
HANDICAP_KOMI = 0.5


@dataclass
class PlaySettings(NetworkSettings):
    side: str = "first"  # yours: first, second, or a player's name such as white
    level: int | None = None  # from 1, for a beginner, to 10; in place of search.simulations
    handicap: int = 0  # in Go, Black's stones; the komi is then 0.5 unless you set it

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ranges(self, "", level=(1, len(LEVELS)), handicap=(0, 9))

    def ignored(self) -> dict[str, str]:
        return super().ignored() | ({"search.simulations": "with level"} if self.level else {})


def main(arguments: list[str]) -> None:
    settings = parse("play", PlaySettings, arguments, ABOUT, positional="checkpoint")
    from azero.arena.agent import Agent
    from azero.arena.entrants import PlayerFactory
    from azero.arena.entrants import parse as parse_player
    from azero.frontends.terminal import TerminalGame, side_named
    from azero.network.checkpoint import shipped
    from azero.search.uct import UCT

    spec = parse_player(settings.source)
    network = replace(settings, checkpoint=spec.network)  # the opponent's own, or else the shipped one
    advised = spec.network is not None or (settings.game.name != "file" and network.source in shipped())
    game = network.make_game() if advised else settings.game.make()
    start, side = customs.start(game, settings.handicap), side_named(game, settings.side)
    if settings.handicap and settings.game.komi is None:
        network.game = replace(settings.game, komi=HANDICAP_KOMI)
        start = customs.start(network.make_game(), settings.handicap)
    adviser = network.make_agent() if advised else UCT(seed=settings.seed)

    if spec.kind == "network" and not spec.options and isinstance(adviser, Agent):
        opponent = adviser if settings.level is None else at_level(adviser, settings.level, settings.seed)
    elif settings.level is None:
        factory = PlayerFactory(start.game, settings.search, settings.device, net=settings.net)
        opponent = factory.make(spec, secrets.randbits(32) if settings.seed is None else settings.seed)
    else:
        raise UserError(f"level needs a plain network, not {spec.text}")
    with closing(opponent):
        TerminalGame(start, opponent, adviser, side, settings.seed).run()
