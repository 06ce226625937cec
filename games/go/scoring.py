"""Area scoring as the board stands: every stone counts as alive."""

import numpy as np

from games.go.board import (
    BLACK,
    BORDER,
    EMPTY,
    HALF_KOMI,
    MAX_POINTS,
    SIZE,
    WHITE,
    neighbours,
    point_at,
    points_of,
)
from games.jit.compiler import lean_kernel, scratch


@lean_kernel
def ownership(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """A point belongs to the colour on it, or else to the only colour that its empty region touches."""
    board, size = points_of(state), params[SIZE]
    owner, region = scratch(MAX_POINTS, np.int8), scratch(MAX_POINTS, np.int16)
    for point in range(len(board)):
        owner[point] = board[point].colour
    for row in range(size):
        for col in range(size):
            point = point_at(size, row, col)
            if owner[point] == EMPTY:
                region[0], owner[point] = point, BORDER
                done, found, touches = 0, 1, 0
                while done < found:
                    for near in neighbours(size, region[done]):
                        if owner[near] == EMPTY:
                            region[found], owner[near] = near, BORDER
                            found += 1
                        elif board[near].colour != BORDER:
                            touches |= board[near].colour
                    done += 1
                for member in region[:found]:
                    owner[member] = touches or BORDER
            out[row * size + col] = (owner[point] == BLACK) - (owner[point] == WHITE)


@lean_kernel
def score(state: np.ndarray, params: np.ndarray) -> float:
    owners = scratch(MAX_POINTS, np.int8)[: params[SIZE] ** 2]
    ownership(state, params, owners)
    return owners.sum() - params[HALF_KOMI] / 2
