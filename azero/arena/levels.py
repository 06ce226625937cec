"""Ten levels of play for any network, from a beginner's to nearly its best."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from azero.search.player import Analysis, Budget, Player
from games import Position, UserError

if TYPE_CHECKING:
    from azero.arena.agent import Agent

NATURAL_MOVES = 12  # a level that does not search draws among so many of the network's favourites


class Level(NamedTuple):
    simulations: int
    temperature: float = 0.0  # without a search, a move is drawn in proportion to p ** (1 / this)


LEVELS = (
    Level(0, 2.3),
    Level(0, 1.6),
    Level(0, 1.1),
    Level(0, 0.5),
    Level(4),
    Level(16),
    Level(64),
    Level(250),
    Level(1000),
    Level(4000),
)


def check_level(level: int | None) -> None:
    if level is not None and not 1 <= level <= len(LEVELS):
        raise UserError(f"level must be from 1 to {len(LEVELS)}, not {level}")


class LevelPlayer(Player):
    def __init__(self, agent: "Agent", level: Level, seed: int | None = None) -> None:
        self.agent, self.name, self.budget = agent, agent.name, Budget(level.simulations)
        self._temperature, self._rng = level.temperature, np.random.default_rng(seed)

    def search(self, position: Position, budget: Budget) -> Analysis:
        return self._drawn(position, self.agent.search(position, budget))

    def search_many(self, positions: Sequence[Position], budget: Budget) -> list[Analysis]:
        return list(map(self._drawn, positions, self.agent.search_many(positions, budget)))

    def think(
        self, position: Position, budget: Budget | None = None, every: float = 0.1
    ) -> Iterator[Analysis]:
        for analysis in self.agent.think(position, self.or_default(budget), every):
            yield self._drawn(position, analysis)

    def _drawn(self, position: Position, analysis: Analysis) -> Analysis:
        """A mistake is a move that the network thinks less of, never a senseless one or a stray pass."""
        if not self._temperature or analysis.simulations or analysis.move == "pass":
            return analysis
        game, policy = position.game, analysis.policy
        legal = position.legal_actions()
        kept = position.listed("sensible", among=legal) if game.sensible else legal
        sensible = (game.names[action] for action in kept)
        moves = sorted({*sensible, analysis.move} - {"pass"}, key=lambda move: (-policy[move], move))
        weights = np.array([policy[move] for move in moves[:NATURAL_MOVES]]) ** (1 / self._temperature)
        return replace(analysis, move=moves[self._rng.choice(len(weights), p=weights / weights.sum())])


def at_level(agent: "Agent", level: int, seed: int | None = None) -> Player:
    """`agent`, playing at a level from 1 to 10. Raises UserError."""
    check_level(level)
    return LevelPlayer(agent, LEVELS[level - 1], seed)
