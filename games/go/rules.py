"""Go's kernels: no suicide, positional superko, and two passes end the game."""

import numpy as np

from games.contract.rules import ONGOING
from games.go import patterns
from games.go.board import (
    BLACK,
    BORDER,
    EMPTY,
    HASH,
    KO,
    MAX_POINTS,
    MOVER,
    MOVES,
    NOWHERE,
    PASSES,
    SIZE,
    can_play,
    chain_at,
    hash_after,
    in_atari,
    is_eye,
    mark_playable,
    move,
    neighbours,
    place,
    point_at,
    point_of,
    points_of,
    signed,
)
from games.go.scoring import score
from games.jit.compiler import lean_kernel, scratch
from games.rng import mix, random_below

NO_PASS_SHARE = 0.37  # self-play does not pass until it has made this many moves for each point


@lean_kernel
def init(state: np.ndarray, params: np.ndarray) -> None:
    board, size = points_of(state), params[SIZE]
    for point in range(len(board)):
        board[point].colour = BORDER
    for action in range(size * size):
        board[point_of(size, action)].colour = EMPTY


@lean_kernel
def set_stones(state: np.ndarray, params: np.ndarray, contents: np.ndarray) -> None:
    """Put `contents` (one colour a cell) on an empty board."""
    for cell in range(len(contents)):
        if contents[cell] != EMPTY:
            place(state, params[SIZE], point_of(params[SIZE], cell), contents[cell])


@lean_kernel
def legal(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    size, playable = params[SIZE], scratch(MAX_POINTS, np.uint8)
    mark_playable(state, size, playable)
    count = 0
    for row in range(size):
        for col in range(size):
            moves[np.uint64(count)] = row * size + col
            count += playable[np.uint64(point_at(size, row, col))]
    moves[count] = size * size
    return count + 1


@lean_kernel
def play(state: np.ndarray, params: np.ndarray, action: int) -> None:
    move(state, params[SIZE], point_of(params[SIZE], action), scratch(MAX_POINTS, np.int16), 0)


@lean_kernel
def to_play(state: np.ndarray, params: np.ndarray) -> int:
    return state[MOVER]


@lean_kernel
def outcome(state: np.ndarray, params: np.ndarray) -> int:
    return ONGOING if state[PASSES] < 2 else int(np.sign(score(state, params)))


@lean_kernel
def cells(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    board, size = points_of(state), params[SIZE]
    for row in range(size):
        for col in range(size):
            out[row * size + col] = board[point_at(size, row, col)].colour


@lean_kernel
def key(state: np.ndarray, params: np.ndarray) -> int:
    return state[HASH] ^ np.int64(mix(state[KO] << 3 | state[PASSES] << 1 | state[MOVER]))


@lean_kernel
def repeat_key(state: np.ndarray, params: np.ndarray) -> int:
    return state[HASH]


@lean_kernel
def drop_repeats(
    state: np.ndarray, params: np.ndarray, seen: np.ndarray, moves: np.ndarray, count: int
) -> int:
    board, size, colour = points_of(state), params[SIZE], BLACK + state[MOVER]
    kept = 0
    for action in moves[:count]:
        point = point_of(size, action)
        repeats = False
        if board[point].held & colour:  # otherwise this stone makes the position new
            after = hash_after(state, size, point, colour)
            for i in range(len(seen)):
                repeats |= seen[i] == after
        moves[kept] = action
        kept += not repeats
    return kept


@lean_kernel
def sensible(state: np.ndarray, params: np.ndarray, moves: np.ndarray, count: int) -> int:
    """Leave out early passes, and filling one's own eye where that rescues nothing."""
    board, size, colour = points_of(state), params[SIZE], BLACK + state[MOVER]
    kept = 0
    for action in moves[:count]:
        point = point_of(size, action)
        keep = True
        if point == NOWHERE:  # the last of the moves
            keep = kept == 0 or state[MOVES] >= NO_PASS_SHARE * size * size
        elif is_eye(board, size, point, colour):
            keep = False
            for near in neighbours(size, point):
                keep |= board[near].colour == colour and in_atari(chain_at(board, near))
        moves[kept] = action
        kept += keep
    return kept


@lean_kernel
def playout(state: np.ndarray, params: np.ndarray, weights: np.ndarray, rng: np.ndarray, limit: int) -> int:
    """Uniformly random moves that fill no own eye, with a pass only when there is none. Simple ko only.

    With weights, the moves follow the learned policy of games.go.patterns instead.
    """
    board, size = points_of(state), params[SIZE]
    if len(weights):
        return patterns.playout(state, size, weights, rng, limit)
    empty = scratch(MAX_POINTS, np.int16)
    count = length = 0
    for point in range(len(board)):
        empty[count] = point
        count += board[point].colour == EMPTY
    while length < limit and state[PASSES] < 2:
        colour = BLACK + state[MOVER]
        chosen, untried = NOWHERE, count
        while untried:
            index = random_below(rng, untried)
            point = signed(empty[index])
            if not is_eye(board, size, point, colour) and can_play(state, size, point, colour):
                count -= 1
                chosen, empty[index] = point, empty[count]
                break
            untried -= 1
            empty[index], empty[untried] = empty[untried], point
        count = move(state, size, chosen, empty, count)
        length += 1
    return length
