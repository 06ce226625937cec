"""The one thing that matches and front ends talk to: a position and a budget in, a move out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from games import Position
from games.contract.checker import searching
from games.errors import UserError

MAX_SIMULATIONS = 100_000_000


class Ban(NamedTuple):
    """The tree search leaves out a player's move in the first `depth` moves, unless it has no other."""

    player: int
    move: str
    depth: int = 1


@dataclass(frozen=True)
class Budget:
    """A search stops at whichever limit comes first. With none, a player uses its own default."""

    simulations: int | None = None
    depth: int | None = None  # in moves; a tree search looks no deeper
    seconds: float | None = None
    bans: frozenset[Ban] = frozenset()  # only a network's search heeds them

    def __post_init__(self) -> None:
        if self.simulations is not None and not 0 <= self.simulations <= MAX_SIMULATIONS:
            raise UserError(f"simulations must be from 0 to {MAX_SIMULATIONS:,}, not {self.simulations}")
        if self.depth is not None and self.depth < 1:
            raise UserError(f"depth must be at least 1, not {self.depth}")
        if self.seconds is not None and not 0 <= self.seconds < math.inf:
            raise UserError(f"seconds must be a finite number from 0 up, not {self.seconds}")


@dataclass(frozen=True)
class Candidate:
    """One move at the root. Its value is in [-1, 1] for the player to move at the root."""

    move: str
    visits: int
    value: float
    prior: float
    line: tuple[str, ...] = ()  # the expected continuation, starting with `move`
    score: float | None = None  # the expected final margin


@dataclass(frozen=True)
class Analysis:
    """What a player makes of a position. Values and scores are for the player to move."""

    move: str
    value: float  # in [-1, 1]
    policy: dict[str, float]  # by move name; sums to 1
    candidates: tuple[Candidate, ...] = ()  # the searched moves, best first
    simulations: int = 0
    proven: bool = False  # the value is exact
    score: float | None = None  # the expected final margin
    ownership: np.ndarray | None = None  # (rows, cols) in [-1, 1]; +1 is player 0's, whoever moves


class Player(ABC):
    """Subclasses write `search`, and set `budget` to their default."""

    name: str
    budget: Budget = Budget()

    def analyze(
        self,
        position: Position,
        simulations: int | None = None,
        *,
        depth: int | None = None,
        seconds: float | None = None,
    ) -> Analysis:
        """Choose a move. Raises UserError if the game is over."""
        return self.analyze_many([position], Budget(simulations, depth, seconds))[0]

    def analyze_many(self, positions: Sequence[Position], budget: Budget | None = None) -> list[Analysis]:
        """Choose a move in each position, each with the whole budget."""
        if any(position.over for position in positions):
            raise UserError("the game is over, so there is no move to choose")
        with searching(positions):
            return self.search_many(positions, self.or_default(budget))

    def think(
        self, position: Position, budget: Budget | None = None, every: float = 0.1
    ) -> Iterator[Analysis]:
        """The analysis so far `every` so many seconds, if the player can tell, and then the final one."""
        yield from self.analyze_many([position], budget)

    def or_default(self, budget: Budget | None) -> Budget:
        return self.budget if budget is None or budget == Budget() else budget

    @abstractmethod
    def search(self, position: Position, budget: Budget) -> Analysis:
        """Analyse one unfinished position."""

    def search_many(self, positions: Sequence[Position], budget: Budget) -> list[Analysis]:
        """Players with a network override this to batch their leaves across the positions."""
        return [self.search(position, budget) for position in positions]

    def close(self) -> None:  # noqa: B027
        """Release what the player holds, such as an outside process."""
