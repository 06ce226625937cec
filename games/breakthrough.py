"""Breakthrough. A piece steps forward, straight or diagonally, and captures diagonally.

Black starts at the bottom and moves first. Reaching the far row, or taking every piece, wins. An action
is the piece's cell in one of six planes: left, straight and right for Black, then the same for White.
"""

import numpy as np

from games import common
from games.common import COLS, LANE, MAX_SIDE, MOVER, RESULT, ROWS, STONES, empty_in, require, row_of, sign_of
from games.contract.game import Game
from games.contract.rules import ONGOING
from games.contract.symmetry import symmetry
from games.jit.bits import count_bits, list_bits, paint
from games.jit.compiler import inline_kernel, lean_kernel, scratch
from games.rng import random_below

HOME_ROWS = 2  # a parameter
COUNTS = -2  # the state's last two words count each player's pieces
MAX_PIECES = 2 * MAX_SIDE
PLACES = 2 * MAX_PIECES
PROGRESS_PLANE = 11


@inline_kernel
def pieces_in(state: np.ndarray, params: np.ndarray, player: int, row: int) -> int:
    """A player's pieces in a row that may be off the board."""
    return state[row_of(player, row)] if 0 <= row < params[ROWS] else 0


@inline_kernel
def progress(params: np.ndarray, player: int, row: int) -> int:
    return row if player else params[ROWS] - 1 - row


@inline_kernel
def movable(state: np.ndarray, params: np.ndarray, row: int, side: int) -> int:
    """The mover's pieces in `row`, short of the far one, that can go left, straight or right (-1, 0, 1)."""
    mover = state[MOVER]
    ahead = row - sign_of(mover)
    blocked = state[row_of(mover, ahead)] | state[row_of(1 - mover, ahead)] * (side == 0)
    free = ((1 << params[COLS]) - 1) & ~blocked
    return state[row_of(mover, row)] & free << 1 >> side + 1


@inline_kernel
def step(state: np.ndarray, params: np.ndarray, row: int, col: int, side: int) -> None:
    mover = state[MOVER]
    ahead, target = row - sign_of(mover), 1 << col + side
    state[COUNTS + 1 - mover] -= (state[row_of(1 - mover, ahead)] & target) != 0
    state[row_of(1 - mover, ahead)] &= ~target
    state[row_of(mover, ahead)] |= target
    state[row_of(mover, row)] ^= 1 << col
    state[MOVER] = 1 - mover
    if progress(params, mover, ahead) == params[ROWS] - 1 or not state[COUNTS + 1 - mover]:
        state[RESULT] = sign_of(mover)


@lean_kernel
def init(state: np.ndarray, params: np.ndarray) -> None:
    state[RESULT] = ONGOING
    for player in range(2):
        for row in range(params[HOME_ROWS]):
            state[row_of(player, progress(params, player, row))] = (1 << params[COLS]) - 1
            state[COUNTS + player] += params[COLS]


@lean_kernel
def legal(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    mover, rows, count = state[MOVER], params[ROWS], 0
    for row in range(1 - mover, rows - mover):
        for side in range(-1, 2):
            first = ((3 * mover + side + 1) * rows + row) * params[COLS]
            count = list_bits(movable(state, params, row, side), first, moves, count)
    return count


@lean_kernel
def play(state: np.ndarray, params: np.ndarray, action: int) -> None:
    plane, cell = divmod(action, params[ROWS] * params[COLS])
    step(state, params, cell // params[COLS], cell % params[COLS], plane % 3 - 1)


@lean_kernel
def playout(state: np.ndarray, params: np.ndarray, weights: np.ndarray, rng: np.ndarray, limit: int) -> int:
    """Draw a piece and a side until they make a legal move. The foremost piece always has one."""
    places, listed = scratch(PLACES, np.int32), scratch(2, np.int64)  # row * LANE + col, MAX_PIECES a player
    for player in range(2):
        count = 0
        for row in range(params[ROWS]):
            count = list_bits(state[row_of(player, row)], LANE * row, places[MAX_PIECES * player :], count)
        listed[player] = count
    length = 0
    while state[RESULT] == ONGOING and length < limit:
        mover = state[MOVER]
        piece, side = divmod(int(random_below(rng, 3 * listed[mover])), 3)
        mine, side = places[MAX_PIECES * mover :], side - 1
        row, col = divmod(mine[piece], LANE)
        if movable(state, params, row, side) >> col & 1:
            mine[piece] += side - LANE * sign_of(mover)
            step(state, params, row, col, side)
            length += 1
            if state[COUNTS + 1 - mover] < listed[1 - mover]:  # strike the captured piece off its list
                theirs = places[MAX_PIECES * (1 - mover) :]
                listed[1 - mover] -= 1
                for other in range(listed[1 - mover]):
                    if theirs[other] == mine[piece]:
                        theirs[other] = theirs[listed[1 - mover]]
    return length


@lean_kernel
def planes(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """Each side's pieces, ones and empty cells; the cells that each side attacks once and twice; the pieces
    that can go straight, go diagonally and capture; and how far each row is from the mover's home.
    """
    mover, cols = state[MOVER], params[COLS]
    for row in range(params[ROWS]):
        mine, ahead = state[row_of(mover, row)], row - sign_of(mover)
        behind = pieces_in(state, params, mover, row + sign_of(mover))
        foes = pieces_in(state, params, 1 - mover, ahead)
        straight = diagonal = 0
        if 0 <= ahead < params[ROWS]:
            for side in range(-1, 2):
                pieces = movable(state, params, row, side)
                straight, diagonal = (straight, diagonal | pieces) if side else (pieces, diagonal)
        facts = (mine, state[row_of(1 - mover, row)], (1 << cols) - 1, empty_in(state, params, row))
        attacks = (
            behind << 1 | behind >> 1,
            behind << 1 & behind >> 1,
            foes << 1 | foes >> 1,
            foes << 1 & foes >> 1,
        )
        paint(out, row * cols, cols, facts + attacks + (straight, diagonal, mine & attacks[2], mine))
        out[row, :, PROGRESS_PLANE] = progress(params, mover, row)


@lean_kernel
def heuristic(state: np.ndarray, params: np.ndarray) -> float:
    """Count pieces: more on the home row, which they guard, and the further on they stand unattacked."""
    lead = 0.0
    for player in range(2):
        for row in range(params[ROWS]):
            pieces, gone = state[row_of(player, row)], progress(params, player, row) / (params[ROWS] - 1)
            foes = pieces_in(state, params, 1 - player, row - sign_of(player))
            safe = count_bits(pieces & ~(foes << 1 | foes >> 1))
            lead += sign_of(player) * (count_bits(pieces) * (1.0 if gone else 1.3) + 2 * safe * gone**3)
    return common.squash(lead / 4)


def make(rows: int = 6, cols: int = 6) -> Game:
    require("breakthrough", "rows", rows, 3, MAX_SIDE)
    require("breakthrough", "cols", cols, 2, MAX_SIDE)
    home_rows = 2 if rows >= 6 else 1

    def move_cells(action: int) -> tuple[int, ...]:
        plane, cell = divmod(action, rows * cols)
        row, col = cell // cols + (1 if plane >= 3 else -1), cell % cols + plane % 3 - 1
        return (cell, row * cols + col) if 0 <= row < rows and 0 <= col < cols else (cell,)

    game: Game = common.game(
        name="breakthrough",
        label="breakthrough" if (rows, cols) == (6, 6) else f"breakthrough{rows}x{cols}",
        options={"rows": rows, "cols": cols},
        rows=rows,
        cols=cols,
        state_size=STONES + 2 * rows + 2,
        max_length=2 * cols * sum(rows - 2 - row for row in range(home_rows)) + 1,
        action_planes=6,
        params=(rows, cols, home_rows),
        init=init,
        legal=legal,
        play=play,
        planes=planes,
        heuristic=heuristic,
        playout=playout,
        plane_max=(1,) * PROGRESS_PLANE + (rows - 1,),
        symmetries=(symmetry("mirror", rows, cols, planes=(2, 1, 0, 5, 4, 3)),),
        second_view=symmetry("flip", rows, cols, planes=(3, 4, 5, 0, 1, 2)),
        move_name=lambda action: "-".join(map(game.cell_name, move_cells(action))),
        move_cells=move_cells,
        row_names=common.rising(rows),
    )
    return game
