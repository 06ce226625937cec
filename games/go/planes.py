"""What the network sees of a Go position, from the mover's side."""

import numpy as np

from games.compiler import lean_kernel, scratch
from games.go.board import (
    BEFORE_LAST,
    BLACK,
    EMPTY,
    HALF_KOMI,
    LAST,
    MAX_POINTS,
    MOVER,
    PASSES,
    SIZE,
    can_play,
    neighbours,
    point_at,
    points_of,
)

# The bare facts. Komi takes three planes: to the half point near even, as a share of the board, and
# whether it lies just above or just below a komi that allows a draw.
OWN, OPPONENT, ONES, PASSED, KOMI_FINE, KOMI_COARSE, KOMI_PARITY, PLAIN_PLANES = range(8)
# Hints. Each side has three planes, for its stones with one, two and three liberties.
OWN_LIBERTIES, OPPONENT_LIBERTIES, FORBIDDEN, LAST_MOVE, MOVE_BEFORE = 7, 10, 13, 14, 15

FINE_RANGE = 25  # in half points, each way
PLANE_MAX = (1, 1, 1, 1, 2 * FINE_RANGE, 254, 2, *[1] * 9)


@lean_kernel
def planes(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    board, size, own = points_of(state), params[SIZE], BLACK + state[MOVER]
    liberties = scratch(MAX_POINTS, np.int16)  # by chain head; empty points and the border share head 0
    liberties[: len(board)] = 0
    for point in range(len(board)):
        if board[point].colour == EMPTY:
            up, left, right, down = neighbours(size, point)
            a, b, c, d = board[up].head, board[left].head, board[right].head, board[down].head
            liberties[a] += 1
            liberties[b] += b != a
            liberties[c] += (c != a) & (c != b)
            liberties[d] += (d != a) & (d != b) & (d != c)
    komi = params[HALF_KOMI] if state[MOVER] else -params[HALF_KOMI]
    fine = FINE_RANGE + max(-FINE_RANGE, min(FINE_RANGE, komi))
    coarse = 127 + int(127 * komi / (2 * size * size))
    parity = (1, 2, 1, 0)[(komi + 2 * size) % 4]
    for row in range(size):
        for col in range(size):
            point, here = point_at(size, row, col), out[row, col]
            here[ONES], here[PASSED] = 1, state[PASSES] > 0
            here[KOMI_FINE], here[KOMI_COARSE], here[KOMI_PARITY] = fine, coarse, parity
            here[LAST_MOVE], here[MOVE_BEFORE] = point == state[LAST], point == state[BEFORE_LAST]
            if board[point].colour == EMPTY:
                here[FORBIDDEN] = not can_play(state, size, point, own)
            else:
                mine, count = board[point].colour == own, liberties[board[point].head]
                here[OWN if mine else OPPONENT] = 1
                if 1 <= count <= 3:
                    here[(OWN_LIBERTIES if mine else OPPONENT_LIBERTIES) + count - 1] = 1
