"""Symmetries of a board, acting on its cells and its actions together."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from games.errors import UserError


class Symmetry(NamedTuple):
    """Cell `i` goes to `cells[i]`, and action `a` becomes `actions[a]`."""

    cells: np.ndarray
    actions: np.ndarray

    def turned(self, board: np.ndarray) -> np.ndarray:
        """`board`, whose first two axes are rows and columns, afterwards."""
        return board.reshape(len(self.cells), -1)[np.argsort(self.cells)].reshape(board.shape)


# Each takes a grid of cell numbers to the grid as it looks afterwards.
_TURNS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mirror": np.fliplr,
    "flip": np.flipud,
    "half_turn": lambda grid: np.rot90(grid, 2),
    "transpose": np.transpose,
    "antitranspose": lambda grid: np.rot90(grid, 2).T,
    "quarter_turn": np.rot90,
    "three_quarter_turn": lambda grid: np.rot90(grid, 3),
}


def symmetry(turn: str, rows: int, cols: int, *, planes: Iterable[int] = (0,), extras: int = 0) -> Symmetry:
    """One turn of the board: mirror (left to right), flip, half_turn, transpose, antitranspose,
    quarter_turn or three_quarter_turn. Action plane `p` becomes `planes[p]`; extra actions stay put.
    """
    if turn not in _TURNS:
        raise UserError(f"there is no turn {turn!r}; the turns are {', '.join(_TURNS)}")
    if rows != cols and turn not in list(_TURNS)[:3]:
        raise UserError(f"{turn} needs a square board, not {rows}x{cols}")
    area = rows * cols
    cells = np.argsort(_TURNS[turn](np.arange(area).reshape(rows, cols)).ravel())
    on_board = [plane * area + cells for plane in planes]
    return Symmetry(cells, np.concatenate([*on_board, len(on_board) * area + np.arange(extras)]))


def all_symmetries(rows: int, cols: int, *, extras: int = 0) -> tuple[Symmetry, ...]:
    """Every turn that fits the board, for one action a cell: seven on a square, else three."""
    turns = list(_TURNS)[: 7 if rows == cols else 3]
    return tuple(symmetry(turn, rows, cols, extras=extras) for turn in turns)
