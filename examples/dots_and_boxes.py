"""Dots and Boxes. Draw a line between two dots; whoever closes a box takes it and moves again.

The board is a grid of dots (even row and column), boxes (odd row and column) and the lines between them.
"""

import numpy as np

import games

EMPTY, DOT = 0, 3  # a drawn line or a taken box is 1 + its player
MOVER, LINES_LEFT, LEAD = -3, -2, -1  # the state is the grid, then these
SIDE = 0  # the one parameter: the grid's width


@games.kernel
def init(state, params):
    side = params[SIDE]
    for row in range(0, side, 2):
        state[row * side : (row + 1) * side : 2] = DOT
    state[LINES_LEFT] = side * side // 2


@games.kernel
def legal(state, params, moves):
    count = 0
    for cell in range(1, params[SIDE] ** 2, 2):  # the width is odd, so lines are the odd cells
        if state[cell] == EMPTY:
            moves[count] = cell
            count += 1
    return count


@games.kernel
def sides_drawn(state, side, box):
    return (state[box - 1] > 0) + (state[box + 1] > 0) + (state[box - side] > 0) + (state[box + side] > 0)


@games.kernel
def play(state, params, line):
    side, mover = params[SIDE], state[MOVER]
    state[line] = 1 + mover
    state[LINES_LEFT] -= 1
    state[MOVER] = 1 - mover
    row, col = divmod(line, side)
    for r, c in ((row - 1, col), (row + 1, col)) if row % 2 == 0 else ((row, col - 1), (row, col + 1)):
        if 0 < r < side and 0 < c < side and sides_drawn(state, side, r * side + c) == 4:
            state[r * side + c] = 1 + mover
            state[LEAD] += 1 if mover == 0 else -1
            state[MOVER] = mover  # the same player again


@games.kernel
def to_play(state, params):
    return state[MOVER]


@games.kernel
def outcome(state, params):
    return games.ONGOING if state[LINES_LEFT] else np.sign(state[LEAD])


@games.kernel
def score(state, params):
    return state[LEAD]


@games.kernel
def planes(state, params, out):
    """The mover's boxes, the opponent's, the free lines, and the open boxes with 0, 1, 2 and 3 sides."""
    side = params[SIDE]
    for cell in range(side * side):
        row, col = divmod(cell, side)
        if cell % 2:
            out[row, col, 2] = state[cell] == EMPTY
        elif state[cell] == EMPTY:
            out[row, col, 4 + sides_drawn(state, side, cell)] = 1
        elif state[cell] != DOT:
            out[row, col, 0 if state[cell] == 1 + state[MOVER] else 1] = 1
        out[row, col, 3] = 1  # ones show a convolution where the board ends


def make(size=3):
    """A board of `size` by `size` boxes."""
    if not 1 <= size <= 12:
        raise games.UserError(f"game.size must be from 1 to 12, not {size}")
    side = 2 * size + 1
    return games.Game(
        name="dots_and_boxes",
        rows=side,
        cols=side,
        params=(side,),
        state_size=side * side + 3,
        max_length=side * side // 2,
        init=init,
        legal=legal,
        play=play,
        to_play=to_play,
        outcome=outcome,
        score=score,
        planes=planes,
        plane_max=(1,) * 8,
        symmetries=games.all_symmetries(side, side),
    )
