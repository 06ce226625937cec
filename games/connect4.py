"""Connect Four. An action is the cell where the disc lands, and is named after its column."""

import numpy as np

from games import common
from games.common import COLS, MOVER, RESULT, ROWS, STONES, require, sign_of, squash
from games.contract.game import Game
from games.contract.rules import DRAW, ONGOING
from games.contract.symmetry import symmetry
from games.errors import UserError
from games.jit.bits import bitboard, count_bits, list_bits, paint, shift_down
from games.jit.compiler import inline_kernel, lean_kernel
from games.rng import random_below

# Parameters: four bitboards, then for each direction its step and the cells from which four fit.
BOARD, BOTTOM, LEFT, ODD_ROWS = range(2, 6)
STEPS, STARTS = 6, 10


@inline_kernel
def landing_cells(filled: int, params: np.ndarray) -> int:
    return (shift_down(filled, params[COLS]) | params[BOTTOM]) & ~filled


@inline_kernel
def fours(discs: int, params: np.ndarray, direction: int) -> int:
    """The first cell of every four in a row among `discs`."""
    step = params[STEPS + direction]
    pairs = discs & shift_down(discs, step)
    return pairs & shift_down(pairs, 2 * step) & params[STARTS + direction]


@inline_kernel
def threats(discs: int, empty: int, params: np.ndarray) -> int:
    """The empty cells that would complete a four."""
    found = 0
    for direction in range(4):
        step, a = params[STEPS + direction], discs
        b, c, d = shift_down(a, step), shift_down(a, 2 * step), shift_down(a, 3 * step)
        head, tail = a & b & params[STARTS + direction], c & d & params[STARTS + direction]
        found |= (b & tail) | (a & tail) << step | (head & d) << 2 * step | (head & c) << 3 * step
    return found & empty


@inline_kernel
def result_after(player: int, discs: int, filled: int, params: np.ndarray) -> int:
    """The outcome once `player`, who has `discs`, has moved."""
    found = 0
    for direction in range(4):
        found |= fours(discs, params, direction)
    if found:
        return sign_of(player)
    return DRAW if filled == params[BOARD] else ONGOING


@lean_kernel
def legal(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    landing, count = landing_cells(state[STONES] | state[STONES + 1], params), 0
    for col in range(params[COLS]):
        count = list_bits(landing & params[LEFT] << col, 0, moves, count)
    return count


@lean_kernel
def play(state: np.ndarray, params: np.ndarray, action: int) -> None:
    mover = state[MOVER]
    state[STONES + mover] |= 1 << action
    state[RESULT] = result_after(mover, state[STONES + mover], state[STONES] | state[STONES + 1], params)
    state[MOVER] = 1 - mover


@lean_kernel
def playout(state: np.ndarray, params: np.ndarray, weights: np.ndarray, rng: np.ndarray, limit: int) -> int:
    mover, result, length = state[MOVER], state[RESULT], 0
    mine, theirs = state[STONES + mover], state[STONES + 1 - mover]
    while result == ONGOING and length < limit:
        landing, disc = landing_cells(mine | theirs, params), 0
        while not disc:  # draw again if the column is full
            disc = landing & params[LEFT] << random_below(rng, params[COLS])
        result = result_after(mover, mine | disc, mine | theirs | disc, params)
        mover, mine, theirs = 1 - mover, theirs, mine | disc
        length += 1
    state[MOVER], state[RESULT] = mover, result
    state[STONES + mover], state[STONES + 1 - mover] = mine, theirs
    return length


@lean_kernel
def planes(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """Each side's discs, ones and the colour; then legal cells, each side's threats and the odd rows."""
    mine, theirs = state[STONES + state[MOVER]], state[STONES + 1 - state[MOVER]]
    empty = params[BOARD] & ~(mine | theirs)
    facts = (mine, theirs, params[BOARD], -state[MOVER])
    wins, losses = threats(mine, empty, params), threats(theirs, empty, params)
    hints = (landing_cells(mine | theirs, params), wins, losses, params[ODD_ROWS])
    paint(out, 0, params[ROWS] * params[COLS], facts + hints)


@lean_kernel
def heuristic(state: np.ndarray, params: np.ndarray) -> float:
    """Count the fours still open to each side, and its threats: twice on the rows that zugzwang gives it."""
    empty, lead = params[BOARD] & ~(state[STONES] | state[STONES + 1]), 0
    for player in range(2):
        discs = state[STONES + player]
        found = threats(discs, empty, params)
        worth = 4 * (count_bits(found) + count_bits(found & (params[ODD_ROWS] ^ -player)))
        for direction in range(4):
            worth += count_bits(fours(discs | empty, params, direction))
        lead += sign_of(player) * worth
    return squash(lead / 20)


def make(rows: int = 6, cols: int = 7) -> Game:
    require("connect4", "rows", rows, 4, 16)
    require("connect4", "cols", cols, 4, 16)
    if rows * cols > 64:
        raise UserError(f"game.rows times game.cols must be at most 64 in connect4, not {rows * cols}")
    board = range(rows * cols)
    odd_rows = (cell for cell in board if (rows - cell // cols) % 2)
    directions = ((0, 1), (1, 0), (1, 1), (1, -1))
    starts = [
        bitboard(at for at in board if at // cols + 3 * down < rows and 0 <= at % cols + 3 * across < cols)
        for down, across in directions
    ]
    steps = (down * cols + across for down, across in directions)
    columns = tuple(str(col + 1) for col in range(cols))
    return common.game(
        name="connect4",
        label="connect4" if (rows, cols) == (6, 7) else f"connect4-{rows}x{cols}",
        options={"rows": rows, "cols": cols},
        rows=rows,
        cols=cols,
        state_size=STONES + 2,
        max_length=rows * cols,
        params=(rows, cols, *map(bitboard, (board, board[-cols:], board[::cols], odd_rows)), *steps, *starts),
        legal=legal,
        play=play,
        cells=common.small_cells,
        planes=planes,
        heuristic=heuristic,
        playout=playout,
        plane_max=(1,) * 8,
        symmetries=(symmetry("mirror", rows, cols),),
        move_name=lambda action: columns[action % cols],
        row_names=tuple(chr(ord("a") + row) for row in reversed(range(rows))),
        col_names=columns,
        player_names=("Red", "Yellow"),
    )
