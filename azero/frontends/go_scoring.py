"""The end of a game of Go as people play it: dead stones stay on the board, and are agreed after two passes.

The rules that a network learns count every stone as alive. This module bridges the two, by area.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from azero.arena.agent import ALL_SYMMETRIES, Agent
from azero.search.player import Analysis
from games.go import GoPosition
from games.go.record import result_of

PASS = "pass"
HOPELESS = -0.9  # a value under which playing on gains nothing over a pass that loses


@dataclass(frozen=True)
class Count:
    margin: float  # Black's lead by area, with komi, once the dead stones are off the board
    dead: tuple[str, ...]
    seki: tuple[str, ...]  # living stones that share liberties which neither side can fill
    owners: np.ndarray  # int8 (rows, cols): +1 for Black's points, -1 for White's, 0 for neither's
    settled: bool  # nothing is left to play for

    @property
    def winner(self) -> int | None:
        return int(self.margin < 0) if self.margin else None

    @property
    def result(self) -> str:
        """Such as "B+3.5", or "0" for a draw."""
        return result_of(self.margin)


def resumed(position: GoPosition) -> GoPosition:
    """`position` as if nobody had just passed, so that a search cannot win by counting dead stones."""
    if position.action != position.game.area and not position.over:
        return position
    return position.with_mover(1 - position.to_play).with_mover(position.to_play)


def chains(cells: np.ndarray) -> Iterator[list[int]]:
    """The connected sets of cells with equal contents, empty regions included."""
    size, flat = len(cells), cells.ravel().tolist()
    left = set(range(len(flat)))
    while left:
        members = [left.pop()]
        for cell in members:
            joined = [near for near in _around(cell, size) if near in left and flat[near] == flat[cell]]
            left.difference_update(joined)
            members += joined
        yield members


def _around(cell: int, size: int) -> list[int]:
    row, col = divmod(cell, size)
    steps = ((-size, row > 0), (-1, col > 0), (1, col < size - 1), (size, row < size - 1))
    return [cell + step for step, inside in steps if inside]


def count(agent: Agent, position: GoPosition) -> Count:
    """Take off the stones that the network expects to be captured, and count the rest by area."""
    return count_many(agent, [position])[0]


def count_many(agent: Agent, positions: Sequence[GoPosition]) -> list[Count]:
    analyses = agent.evaluate([resumed(position) for position in positions], ALL_SYMMETRIES)
    return [
        _count(position, _owners(position) if each.ownership is None else each.ownership.ravel())
        for position, each in zip(positions, analyses, strict=True)
    ]


def _owners(position: GoPosition) -> np.ndarray:
    owners = np.zeros(position.game.area, np.int8)
    position.game.kernels.ownership(position.state, position.params, owners)
    return owners


def _count(position: GoPosition, expected: np.ndarray) -> Count:
    cells, names = position.cells(), position.game.names
    colours = np.array([0, 1, -1])[cells.ravel()]
    dead = sorted(c for chain in chains(cells) if (colours * expected)[chain].mean() < 0 for c in chain)
    cleared = position.with_stones(empty=[names[cell] for cell in dead])
    owners = _owners(cleared)
    settled = bool(np.abs(owners - expected).max() < 0.5 and owners.any())
    return Count(
        cleared.score or 0.0, tuple(names[c] for c in dead), (), owners.reshape(cells.shape), settled
    )


def choose_move(agent: Agent, position: GoPosition, analysis: Analysis, as_it_stands: bool = False) -> str:
    """The move to play against a person, given a search of `resumed(position)`.

    It is a pass once nothing is left to play for, but never a pass that throws the game away. With
    `as_it_stands` the opponent may count dead stones as alive, so the pass must hold up that way too.
    """
    tally, sign = count(agent, position), 1 - 2 * position.to_play
    lead = min(sign * tally.margin, sign * (position.score or 0) if as_it_stands else np.inf)
    safe = lead > 0 or analysis.value < HOPELESS
    if safe and (tally.settled or analysis.move == PASS):
        return PASS
    if analysis.move != PASS:
        return analysis.move
    return max(analysis.policy, key=lambda move: (move != PASS, analysis.policy[move]))
