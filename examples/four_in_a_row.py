"""A game for azero: take turns to place a stone, and get four in a row on a 5x5 board.

Change it into your own. A `@games.kernel` is compiled by Numba, so keep to numbers, arrays and loops.

    azero selfplay game.path=FILE               checks the rules, then trains
    games.check(games.load("FILE"))             only checks them
    games.load("FILE", compiled=False)          runs them as plain Python, for print() and debuggers
"""

import numpy as np

import games

ROWS, COLS, LINE = 5, 5, 4
AREA = ROWS * COLS

# The state is one flat array of integers. It starts with the cells, row by row from the top left:
# 0 is empty, 1 is player 0's stone and 2 is player 1's. Whatever else a position needs comes after.
MOVER, RESULT, STONES, STATE_SIZE = range(AREA, AREA + 4)


@games.kernel
def init(state: np.ndarray, params: np.ndarray) -> None:
    """Set up the first position. The state arrives full of zeros."""
    state[RESULT] = games.ONGOING


@games.kernel
def legal(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    """Write the legal actions to the start of `moves`, and return how many. Here an action is a cell."""
    count = 0
    for cell in range(AREA):
        if state[cell] == 0:
            moves[count] = cell
            count += 1
    return count


@games.kernel
def run_length(state: np.ndarray, cell: int, down: int, across: int) -> int:
    """How many stones of the same colour follow the one at `cell`, in one direction."""
    row, col, length = cell // COLS + down, cell % COLS + across, 0
    while 0 <= row < ROWS and 0 <= col < COLS and state[row * COLS + col] == state[cell]:
        row, col, length = row + down, col + across, length + 1
    return length


@games.kernel
def play(state: np.ndarray, params: np.ndarray, action: int) -> None:
    """Make a legal move, in place."""
    mover = state[MOVER]
    state[action] = mover + 1
    state[MOVER] = 1 - mover
    state[STONES] += 1
    if state[STONES] == AREA:
        state[RESULT] = games.DRAW
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
        if 1 + run_length(state, action, down, across) + run_length(state, action, -down, -across) >= LINE:
            state[RESULT] = games.FIRST_WINS if mover == 0 else games.SECOND_WINS


@games.kernel
def to_play(state: np.ndarray, params: np.ndarray) -> int:
    """Who moves: 0 or 1. A player may move several times running."""
    return state[MOVER]


@games.kernel
def outcome(state: np.ndarray, params: np.ndarray) -> int:
    """ONGOING, FIRST_WINS, SECOND_WINS or DRAW."""
    return state[RESULT]


def make() -> games.Game:
    """See help(games.Game) for the optional parts: input planes, a score, move names and more."""
    return games.Game(
        name="my_game",
        rows=ROWS,
        cols=COLS,
        state_size=STATE_SIZE,
        max_length=AREA,
        init=init,
        legal=legal,
        play=play,
        to_play=to_play,
        outcome=outcome,
        symmetries=games.all_symmetries(ROWS, COLS),  # leave out any turn of the board that changes the rules
    )
