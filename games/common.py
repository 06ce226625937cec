"""What Connect Four, Othello, Gomoku, Hex and Breakthrough share.

Their states begin with the mover and the result, and their parameters with the board's shape. From
STONES on, a board of at most 64 cells is one bitboard a player. A board of any size is one bitboard a
row and player, at `row_of`, in which a bit is a column.
"""

from numbers import Integral
from typing import Any

import numpy as np

from games.contract.game import Game
from games.contract.rules import ONGOING
from games.errors import UserError
from games.jit.bits import list_bits
from games.jit.compiler import inline_kernel

MOVER, RESULT, STONES = range(3)
ROWS, COLS = range(2)
MAX_SIDE = 26  # a letter for each column
LANE = 32  # two rows fit one word, this far apart, with a gap that no line of stones can cross


def require(game: str, option: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= value <= most:
        raise UserError(
            f"game.{option} must be a whole number from {least} to {most} in {game}, not {value!r}"
        )


def rising(rows: int) -> tuple[str, ...]:
    """Row names that count from the bottom."""
    return tuple(str(rows - row) for row in range(rows))


@inline_kernel
def init(state: np.ndarray, params: np.ndarray) -> None:
    state[RESULT] = ONGOING


@inline_kernel
def to_play(state: np.ndarray, params: np.ndarray) -> int:
    return state[MOVER]


@inline_kernel
def outcome(state: np.ndarray, params: np.ndarray) -> int:
    return state[RESULT]


@inline_kernel
def sign_of(player: int) -> int:
    """+1 for player 0 and -1 for player 1, which is also the outcome when that player wins."""
    return 1 - 2 * player


@inline_kernel
def squash(lead: float) -> float:
    return lead / (abs(lead) + 1.0)


@inline_kernel
def small_cells(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    for cell in range(len(out)):
        out[cell] = (state[STONES] >> cell & 1) + 2 * (state[STONES + 1] >> cell & 1)


@inline_kernel
def row_of(player: int, row: int) -> np.uint64:
    """Where the state holds a player's row. An unsigned index spares Numba's test for a negative one."""
    return np.uint64(STONES + 2 * row + player)


@inline_kernel
def locate(cell: int, params: np.ndarray) -> tuple[Any, Any]:
    """A cell's row and column. Unsigned 32-bit division is the fastest kind."""
    at, cols = np.uint32(cell), np.uint32(params[COLS])
    return np.int64(at // cols), np.int64(at % cols)


@inline_kernel
def empty_in(state: np.ndarray, params: np.ndarray, row: int) -> int:
    return ((1 << params[COLS]) - 1) & ~(state[STONES + 2 * row] | state[STONES + 2 * row + 1])


@inline_kernel
def list_empty(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    count = 0
    for row in range(params[ROWS]):
        count = list_bits(empty_in(state, params, row), row * params[COLS], moves, count)
    return count


@inline_kernel
def row_cells(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    for player in range(2):
        for row in range(params[ROWS]):
            for col in range(params[COLS]):
                out[row * params[COLS] + col] += (player + 1) * (state[row_of(player, row)] >> col & 1)


def game(**fields: Any) -> Game:
    """A game with this module's layout, whose first four planes are the bare facts."""
    shared: dict[str, Any] = {
        "init": init,
        "to_play": to_play,
        "outcome": outcome,
        "cells": row_cells,
        "plain_planes": 4,
    }
    return Game(**shared | fields)
