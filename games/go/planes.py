"""What the network sees of a Go position, from the mover's side."""

import numpy as np

from games.go import tactics
from games.go.board import (
    BEFORE_LAST,
    EMPTY,
    HALF_KOMI,
    LAST,
    MAX_POINTS,
    MOVER,
    NOWHERE,
    PASSES,
    SIZE,
    mark_playable,
    neighbours,
    point_at,
    points_of,
    signed,
)
from games.jit.compiler import flat_view, lean_kernel, scratch

# The bare facts. Komi takes three planes: to the half point near even, as a share of the board, and
# whether it lies just above or just below a komi that allows a draw.
OWN, OPPONENT, ONES, PASSED, KOMI_FINE, KOMI_COARSE, KOMI_PARITY, PLAIN_PLANES = range(8)
# Hints. Each side has three planes, for its stones with one, two and three liberties.
OWN_LIBERTIES, OPPONENT_LIBERTIES, FORBIDDEN, LAST_MOVE, MOVE_BEFORE = 7, 10, 13, 14, 15
STATIC_PLANES = 16  # the marks of games.go.tactics follow

FINE_RANGE = 25  # in half points, each way
PLANE_MAX = (1, 1, 1, 1, 2 * FINE_RANGE, 254, 2, *[1] * (9 + tactics.MARKS))


def _looks() -> np.ndarray:
    """The static planes of one point as two words, by side (none, own, opponent) and detail.

    For a stone the detail is its liberties, up to four. For an empty point it is whether it is playable.
    """
    looks = np.zeros((3, 5, STATIC_PLANES), np.uint8)
    looks[0, 0, FORBIDDEN] = looks[1, :, OWN] = looks[2, :, OPPONENT] = 1
    for count in (1, 2, 3):
        looks[1, count, OWN_LIBERTIES + count - 1] = looks[2, count, OPPONENT_LIBERTIES + count - 1] = 1
    return looks.view(np.uint64)


LOOKS = _looks()


@lean_kernel
def _count_liberties(state: np.ndarray, size: int, liberties: np.ndarray) -> None:
    """True liberties, by chain head."""
    board, empty = points_of(state), scratch(MAX_POINTS, np.uint16)
    count = 0
    for point in range(len(board)):
        liberties[point], empty[np.uint64(count)] = 0, point
        count += board[point].colour == EMPTY
    for point in empty[:count]:
        up, left, right, down = neighbours(size, signed(point))
        a, b, c, d = board[up].head, board[left].head, board[right].head, board[down].head
        liberties[np.uint16(a)] += 1
        liberties[np.uint16(b)] += b != a
        liberties[np.uint16(c)] += (c != a) & (c != b)
        liberties[np.uint16(d)] += (d != a) & (d != b) & (d != c)
    liberties[NOWHERE] = 0  # the head of every empty point


@lean_kernel
def planes(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    board, size, mover = points_of(state), params[SIZE], state[MOVER]
    liberties, playable = scratch(MAX_POINTS, np.uint16), scratch(MAX_POINTS, np.uint8)
    _count_liberties(state, size, liberties)
    mark_playable(state, size, playable)
    marks = scratch(MAX_POINTS, np.uint64)
    marks[: len(board)] = 0
    tactics.read(state, size, liberties, flat_view(marks, np.uint8))
    komi, everywhere = params[HALF_KOMI] if mover else -params[HALF_KOMI], out[0, 0]
    everywhere[ONES], everywhere[PASSED] = 1, state[PASSES] > 0
    everywhere[KOMI_FINE] = FINE_RANGE + max(-FINE_RANGE, min(FINE_RANGE, komi))
    everywhere[KOMI_COARSE] = 127 + int(127 * komi / (2 * size * size))
    everywhere[KOMI_PARITY] = (1, 2, 1, 0)[(komi + 2 * size) % 4]
    words = flat_view(out, np.uint64)
    common = words[0]  # those planes all lie in a point's first word
    for row in range(size):
        for col in range(size):
            point, at = np.uint64(point_at(size, row, col)), np.uint64(3 * (row * size + col))
            side = np.uint8((board[point].colour << mover) % 3)  # swaps the colours for White
            detail = np.uint8(min(4, liberties[np.uint16(board[point].head)]) + playable[point])
            words[at], words[at + np.uint64(1)] = LOOKS[side, detail, 0] | common, LOOKS[side, detail, 1]
            words[at + np.uint64(2)] = marks[point]
    for plane, played in ((LAST_MOVE, state[LAST]), (MOVE_BEFORE, state[BEFORE_LAST])):
        if played != NOWHERE:
            out[played // (size + 1) - 1, played % (size + 1) - 1, plane] = 1
