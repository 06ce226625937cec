"""The end of a game of Go as people play it: dead stones stay on the board, and are agreed after two passes.

The rules that a network learns count every stone as alive. This module bridges the two, by area.
Its arrays of expected owners are flat, from -1 for White's points to +1 for Black's.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from games.go.endgame import mean_owners
from games.go.game import GoPosition
from games.rng import new_rng

PASS = "pass"
PLAYOUTS = 128
HEAD_WEIGHT = 0.5  # beside the playouts' 1: a network that has trained for minutes knows less of seki
DOUBT = 0.4  # a point's owner is in doubt under this much
HOPELESS, WINNING = -0.9, 0.5  # values of a search

Judge = Callable[
    [Sequence[GoPosition]], list[np.ndarray | None]
]  # a network's expected owners, if it has any


@dataclass(frozen=True)
class Count:
    margin: float  # Black's lead by area, with komi, once the dead stones are off the board
    dead: tuple[str, ...]
    seki: tuple[str, ...]  # living stones beside a liberty that neither side can fill
    owners: np.ndarray  # int8 (rows, cols): +1 for Black's points, -1 for White's, 0 for neither's
    open_points: tuple[str, ...]  # neither side's yet, and worth a point to whoever plays there


def resumed(position: GoPosition) -> GoPosition:
    """`position` as if nobody had just passed, so that a search cannot win by counting dead stones."""
    if position.action != position.game.area and not position.over:
        return position
    return _for_each_mover(position)[position.to_play]


def count(judge: Judge, position: GoPosition) -> Count:
    """Take off the stones that are expected to be captured, and count the rest by area.

    The same position always gives the same count.
    """
    return _count(position, _blend(_opinions(judge, position)))


def choose_move(
    judge: Judge,
    position: GoPosition,
    move: str,
    value: float,
    policy: Mapping[str, float],
    as_it_stands: bool = False,
) -> str:
    """The move to play against a person, given what a search of `resumed(position)` found.

    It is a pass once nothing is left to play for, but never a pass that throws the game away. With
    `as_it_stands` the opponent may count dead stones as alive, so the pass must hold up that way too.
    """
    sign, opinions = 1 - 2 * position.to_play, _opinions(judge, position)
    expected = _blend(opinions)
    tally = _count(position, expected)
    if position.action == position.game.area:  # a second pass ends the game, so nobody can invade
        certain = all(abs(life) >= DOUBT for _, life in _lives(position, expected))
    else:
        owners, views = tally.owners.ravel(), np.vstack([expected, opinions[2:]])
        certain = bool((views * owners >= DOUBT)[:, owners != 0].all())  # the head can veto the playouts
    if move != PASS and (tally.open_points or not certain):
        return move
    lead = sign * _count(position, expected - sign * DOUBT / 2).margin  # close calls go against us
    if as_it_stands:
        lead = min(lead, sign * (position.score or 0))
    if lead > 0 or value < (WINNING if lead == 0 else HOPELESS):
        return PASS
    if move != PASS:
        return move
    return max(_sensible(position), key=policy.__getitem__, default=PASS)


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


def _for_each_mover(position: GoPosition) -> list[GoPosition]:
    """A change of mover forgets the passes."""
    return [position.with_mover(1 - player).with_mover(player) for player in (0, 1)]


def _sensible(position: GoPosition) -> list[str]:
    """The legal moves, less the pass and those that fill an eye of one's own."""
    game, kept = position.game, position.listed("sensible", among=position.legal_actions())
    return [game.names[action] for action in kept if action != game.area]


def _opinions(judge: Judge, position: GoPosition) -> np.ndarray:
    """Expected owners, (2 or 4, area): by playouts and by any ownership head, with each side moving first."""
    starts, rng = _for_each_mover(position), new_rng(0)
    played = [mean_owners(start.state, start.params, PLAYOUTS // 2, rng) for start in starts]
    return np.array(played + [head.ravel() for head in judge(starts) if head is not None])


def _blend(opinions: np.ndarray) -> np.ndarray:
    return np.average(opinions, 0, [1, 1, HEAD_WEIGHT, HEAD_WEIGHT][: len(opinions)])


def _lives(position: GoPosition, expected: np.ndarray) -> list[tuple[list[int], float]]:
    """Each chain of stones, with its prospects from -1 (dead) to +1 (alive)."""
    cells = position.cells()
    own = np.array([0, 1, -1])[cells.ravel()] * expected
    return [(chain, float(own[chain].mean())) for chain in chains(cells) if cells.flat[chain[0]]]


def _count(position: GoPosition, expected: np.ndarray) -> Count:
    names, size = position.game.names, position.game.rows
    lives = _lives(position, expected)
    dead = tuple(names[cell] for cell in sorted(cell for chain, life in lives if life < 0 for cell in chain))
    cleared = position.with_stones(empty=dead)
    owners, cells = cleared.owners().ravel(), cleared.cells().ravel().tolist()
    living = [set(chain) for chain, life in lives if life >= 0]
    liberties = [
        {near for cell in chain for near in _around(cell, size) if not cells[near]} for chain in living
    ]
    seki: set[int] = set()
    open_points = []
    for point in np.flatnonzero(owners == 0).tolist():
        beside = [(chain, free) for chain, free in zip(living, liberties, strict=True) if point in free]
        room = {near for near in _around(point, size) if not cells[near]}
        # What each colour's stone here would be left with: under two liberties, it would be captured.
        left = [
            room.union(*(free for chain, free in beside if cells[min(chain)] == c)) - {point} for c in (1, 2)
        ]
        if max(map(len, left)) < 2:
            seki.update(*(chain for chain, _ in beside))
        elif len(left[position.to_play]) >= 2:
            open_points.append(names[point])
    in_seki = tuple(names[cell] for cell in sorted(seki))
    return Count(cleared.score or 0.0, dead, in_seki, owners.reshape(size, size), tuple(open_points))
