"""Why a finished game came out as it did: the line that won it, or the sums of its count."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from games.contract.game import Position
from games.customs import Ending
from games.go import GoPosition
from games.go.chains import chains

STRAIGHT = ((0, 1), (1, 0), (1, 1), (1, -1))
HEXAGONAL = ((0, 1), (1, 0), (1, -1), (0, -1), (-1, 0), (-1, 1))


def winning_line(position: Position) -> list[int]:
    """The cells of the row or the chain that won, in order. Empty in games that are not won that way."""
    game, winner = position.game, position.winner
    if winner is None or game.source is not None:
        return []
    own = {divmod(int(cell), game.cols) for cell in np.flatnonzero(position.cells() == 1 + winner)}
    if game.name == "hex":
        places = _crossing(own, winner, game.rows)
    elif game.name in ("connect4", "gomoku", "tictactoe"):
        places = max((_run(own, start, step) for start in sorted(own) for step in STRAIGHT), key=len)
    else:
        places = []
    return [row * game.cols + col for row, col in places]


def _run(own: set[tuple[int, int]], place: tuple[int, int], step: tuple[int, int]) -> list[tuple[int, int]]:
    run = []
    while place in own:
        run.append(place)
        place = (place[0] + step[0], place[1] + step[1])
    return run


def _crossing(own: set[tuple[int, int]], axis: int, size: int) -> list[tuple[int, int]]:
    """The shortest way over `own` from one edge to the other."""
    ways = deque([place] for place in sorted(own) if place[axis] == 0)
    left = own.difference(*ways)
    while (way := ways.popleft())[-1][axis] < size - 1:
        row, col = way[-1]
        reached = left & {(row + down, col + across) for down, across in HEXAGONAL}
        left -= reached
        ways.extend([*way, place] for place in sorted(reached))
    return way


@dataclass(frozen=True)
class Term:
    """One row of a count."""

    name: str
    points: tuple[float, float]  # of each player


def sums(position: Position, ending: Ending) -> list[Term]:
    """Terms whose totals differ by the ending's margin. Empty if the game is not counted that way."""
    if isinstance(position, GoPosition):
        return _go_sums(position, ending)
    pieces = _of_each(position.cells(), 1, 2)
    counted = position.game.players == 2 and any(pieces) and ending.margin == pieces[0] - pieces[1]
    return [Term("Pieces", pieces)] if counted else []


def _of_each(array: np.ndarray, first: int, second: int) -> tuple[int, int]:
    return int(np.count_nonzero(array == first)), int(np.count_nonzero(array == second))


def _go_sums(position: GoPosition, ending: Ending) -> list[Term]:
    assert ending.owners is not None
    living = position.cells().ravel()
    living[list(ending.dead)] = 0
    stones = _of_each(living, 1, 2)
    territory = Term("Territory", _of_each(ending.owners.ravel()[living == 0], 1, -1))
    komi = Term("Komi", (0, position.komi))
    if position.rule_set.territory:
        line = position.line()
        placed = list(_of_each(line[0].cells(), 1, 2))
        for before, move in zip(line, position.moves, strict=False):
            placed[before.to_play] += move != "pass"
        return [territory, Term("Prisoners", (placed[1] - stones[1], placed[0] - stones[0])), komi]
    handicap = [Term("For the handicap", (0, position.compensation))] if position.compensation else []
    return [Term("Stones", stones), territory, komi, *handicap]


def groups(position: Position) -> list[list[int]]:
    """The sets of cells that live or die together in a count. Only Go has any."""
    if not isinstance(position, GoPosition):
        return []
    cells = position.cells()
    return [list(map(int, chain)) for chain in chains(cells) if cells.flat[chain[0]]]
