"""Tic-tac-toe. The state is one bit a cell for each player, and the number of moves made."""

import numpy as np

from games.contract.game import Game
from games.contract.rules import DRAW, FIRST_WINS, ONGOING, SECOND_WINS
from games.contract.symmetry import all_symmetries
from games.jit.compiler import lean_kernel
from games.rng import random_below

PLY = 2
LINES = (0o700, 0o070, 0o007, 0o444, 0o222, 0o111, 0o421, 0o124)
HAS_LINE = np.array([any(marks & line == line for line in LINES) for marks in range(512)])
# By the set of taken cells: the free ones come first.
FREE = np.array([sorted(range(9), key=lambda cell: taken >> cell & 1) for taken in range(512)], np.int8)


@lean_kernel
def init(state: np.ndarray, params: np.ndarray) -> None:
    """The zeroed state is the empty board."""


@lean_kernel
def legal(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    for i in range(9):
        moves[i] = FREE[state[0] | state[1], i]
    return 9 - state[PLY]


@lean_kernel
def to_play(state: np.ndarray, params: np.ndarray) -> int:
    return state[PLY] & 1


@lean_kernel
def play(state: np.ndarray, params: np.ndarray, action: int) -> None:
    state[to_play(state, params)] |= 1 << action
    state[PLY] += 1


@lean_kernel
def outcome(state: np.ndarray, params: np.ndarray) -> int:
    if HAS_LINE[state[0]]:
        return FIRST_WINS
    if HAS_LINE[state[1]]:
        return SECOND_WINS
    return DRAW if state[PLY] == 9 else ONGOING


@lean_kernel
def playout(state: np.ndarray, params: np.ndarray, weights: np.ndarray, rng: np.ndarray, limit: int) -> int:
    if outcome(state, params) != ONGOING:
        return 0
    first = ply = state[PLY]
    mine, theirs = state[ply & 1], state[~ply & 1]
    while ply < 9 and ply - first < limit and not HAS_LINE[theirs]:
        mine, theirs = theirs, mine | 1 << FREE[mine | theirs, random_below(rng, 9 - ply)]
        ply += 1
    state[ply & 1], state[~ply & 1], state[PLY] = mine, theirs, ply
    return ply - first


@lean_kernel
def cells(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    for cell in range(9):
        out[cell] = (state[0] >> cell & 1) + 2 * (state[1] >> cell & 1)


def make() -> Game:
    return Game(
        name="tictactoe",
        rows=3,
        cols=3,
        state_size=3,
        max_length=9,
        init=init,
        legal=legal,
        play=play,
        to_play=to_play,
        outcome=outcome,
        cells=cells,
        playout=playout,
        symmetries=all_symmetries(3, 3),
        player_names=("X", "O"),
    )
