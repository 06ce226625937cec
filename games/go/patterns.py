"""The fast rollout policy: a linear softmax over local features, after Silver et al. (2016).

A move's chance is in proportion to the product of its features' weights, so a weight is the exponential
of a linear one. Every move has a 3x3 pattern, which knows the chains in atari, and a place on the board.
Moves that answer the last one have more. The patterns are kept up to date move by move.
"""

from typing import Any

import numpy as np

from games.errors import UserError
from games.go.board import (
    BLACK,
    BORDER,
    EMPTY,
    KO,
    LAST,
    MAX_POINTS,
    MOVER,
    NOWHERE,
    PASSES,
    WHITE,
    can_play,
    chain_at,
    in_atari,
    is_eye,
    last_liberty,
    move,
    neighbours,
    point_of,
    points_of,
    signed,
    stones_in_atari_after,
)
from games.jit.compiler import copy_into, inline_kernel, lean_kernel, scratch
from games.rng import mix, random_unit

LINES = 5  # from the edge, that are told apart
DIAMOND = 12  # the points within two steps of the last move
SHAPES = 1 << 13  # of the stones round the last move, once they are hashed
LARGEST_SACRIFICE = 6  # the largest dead shape: a larger chain is never put in atari, which keeps a seki

# Where each kind of feature starts among the weights.
PATTERN = 0
PLACE = PATTERN + 6**4 * 3**4
SELF_ATARI = PLACE + LINES * LINES  # by the chain's size, 0 for none. Weights over 1 count as 1.
CAPTURE = SELF_ATARI + LARGEST_SACRIFICE + 1  # of the last stone, by its chain's size
ESCAPE = CAPTURE + 4  # from the last move's atari, by the chain's size and the empty points ahead
RESCUE = ESCAPE + 4 * 4  # from that atari, by a capture
NEAR = RESCUE + 1  # by the point of the diamond
SQUARE_REPLY = NEAR + DIAMOND  # by that, and the last move's 3x3 pattern
DIAMOND_REPLY = SQUARE_REPLY + SHAPES * DIAMOND  # by that, and the whole diamond
WEIGHTS = DIAMOND_REPLY + SHAPES * DIAMOND

MOST_REPLIES = 3 * DIAMOND + 1 + 2 * 4
MOST_FEATURES = 3 * MAX_POINTS + MOST_REPLIES
FEATURE = np.dtype([("point", np.uint32), ("weight", np.uint32)])


def _digits() -> np.ndarray:
    """What a neighbour adds to a point's pattern, by its direction and colour. Black's view is the low half.

    A side is empty, own, the opponent's, the edge, own in atari or the opponent's in atari. A corner is
    one of the first three, since the sides show where the edge is.
    """
    sides = [np.array([0, 1 | 2 << 32, 2 | 1 << 32, 3 | 3 << 32]) * 6**side for side in range(4)]
    corners = [np.array([0, 1 | 2 << 32, 2 | 1 << 32, 0]) * 6**4 * 3**corner for corner in range(4)]
    return np.array(sides + corners, np.int64)


DIGITS = _digits()


@inline_kernel
def _around(size: int, point: int) -> tuple[Any, ...]:
    """The four sides, then the four corners. In each four, direction i is opposite to 3 - i."""
    up, left, right, down = neighbours(size, point)
    one = np.uint64(1)
    return up, left, right, down, up - one, up + one, down - one, down + one


@inline_kernel
def _is_stone_in_atari(board: Any, point: Any) -> bool:
    chain = chain_at(board, point)  # a chain that was set up, not played, may have no liberty at all
    return (board[point].head != NOWHERE) & (chain.liberties != 0) & in_atari(chain)


@inline_kernel
def _ataris_at(board: Any, size: int, point: int) -> int:
    """What the chains in atari add to a point's pattern: as much as the edge would."""
    sides, total = neighbours(size, point), 0
    for side in range(4):
        total += DIGITS[side, BORDER] * _is_stone_in_atari(board, sides[side])
    return total


@inline_kernel
def _spread(colours: np.ndarray, size: int, point: int, colour: int, sign: int) -> None:
    """Add a stone to its neighbours' patterns, or take it away."""
    around = _around(size, point)
    for direction in range(8):
        colours[around[direction]] += sign * DIGITS[direction ^ 3, colour]


@lean_kernel
def survey(state: np.ndarray, size: int, colours: np.ndarray, ataris: np.ndarray, empty: np.ndarray) -> int:
    """Work out each point's pattern, which is `colours + ataris`, and list the empty points. Counts those."""
    board, count = points_of(state), 0
    for point in range(len(board)):
        colours[point] = ataris[point] = 0
        if board[point].colour != BORDER:
            around = _around(size, point)
            for direction in range(8):
                colours[point] += DIGITS[direction, board[around[direction]].colour]
        if board[point].colour == EMPTY:
            ataris[point], empty[count] = _ataris_at(board, size, point), point
            count += 1
    return count


@lean_kernel
def advance(
    state: np.ndarray,
    size: int,
    index: int,
    colours: np.ndarray,
    ataris: np.ndarray,
    empty: np.ndarray,
    count: int,
) -> int:
    """Play at `empty[index]`, or pass at -1, and keep `survey`'s results true. Returns the new count."""
    if index < 0:
        return move(state, size, NOWHERE, empty, count)
    board, colour, point = points_of(state), BLACK + state[MOVER], signed(empty[index])
    empty[index], before = empty[count - 1], count - 1
    count = move(state, size, point, empty, before)
    _spread(colours, size, point, colour, 1)
    up, left, right, down = neighbours(size, point)
    for near in (np.uint64(point), up, left, right, down):
        if _is_stone_in_atari(board, near):
            liberty = last_liberty(chain_at(board, near))
            ataris[liberty] = _ataris_at(board, size, liberty)
    if count > before:  # a capture can end an atari anywhere along a chain
        for i in range(count):
            if i >= before:
                _spread(colours, size, signed(empty[i]), BLACK + WHITE - colour, -1)
            if i >= before or ataris[empty[i]]:
                ataris[empty[i]] = _ataris_at(board, size, signed(empty[i]))
    return count


@inline_kernel
def _seen_by(mover: int, pattern: int) -> Any:
    return np.uint32(pattern >> 32 * mover)


@inline_kernel
def _place(size: int, point: int) -> int:
    row, col = point // (size + 1) - 1, point % (size + 1) - 1
    a, b = min(row, size - 1 - row, LINES - 1), min(col, size - 1 - col, LINES - 1)
    return PLACE + LINES * min(a, b) + max(a, b)


@inline_kernel
def _note(features: np.ndarray, count: int, point: Any, weight: int) -> int:
    features[count].point, features[count].weight = point, weight
    return count + 1


@lean_kernel
def _ways_out(board: Any, size: int, head: int, features: np.ndarray, count: int) -> int:
    """Note how a chain may leave atari: by running, and by the first capture that can be found."""
    liberty, stone, room = last_liberty(board[head]), head, 0
    for near in neighbours(size, liberty):
        room += board[near].colour == EMPTY
    count = _note(features, count, liberty, ESCAPE + 4 * (min(4, board[head].stones) - 1) + room)
    for _ in range(board[head].stones):
        for near in neighbours(size, stone):
            if (board[near].head != head) & _is_stone_in_atari(board, near):
                return _note(features, count, last_liberty(chain_at(board, near)), RESCUE)
        stone = board[stone].next
    return count


@inline_kernel
def _replies(state: np.ndarray, size: int, colours: np.ndarray, features: np.ndarray) -> int:
    """Write the features that depend on the last move. Some may be of points that are not empty."""
    board, last, mover = points_of(state), state[LAST], state[MOVER]
    if last == NOWHERE:
        return 0
    around, diamond = _around(size, last), scratch(DIAMOND, np.uint64)
    ataris = _ataris_at(board, size, last)
    square = whole = signed(_seen_by(mover, colours[last] + ataris))
    for direction in range(8):
        diamond[direction] = around[direction]
    for side in range(4):
        near = signed(around[side])
        diamond[8 + side] = near if board[near].colour == BORDER else 2 * near - last
        whole = 4 * whole + _seen_by(mover, DIGITS[0, board[diamond[8 + side]].colour])
    square_row = SQUARE_REPLY + DIAMOND * signed(mix(square) % np.uint64(SHAPES))
    diamond_row = DIAMOND_REPLY + DIAMOND * signed(mix(whole) % np.uint64(SHAPES))
    count = 0
    for first in (NEAR, square_row, diamond_row):
        for i in range(DIAMOND):
            count = _note(features, count, diamond[i], first + i)
    if _is_stone_in_atari(board, last):
        chain = chain_at(board, last)
        count = _note(features, count, last_liberty(chain), CAPTURE + min(4, chain.stones) - 1)
    for side in range(4 if ataris else 0):
        if (board[around[side]].colour == BLACK + mover) & _is_stone_in_atari(board, around[side]):
            count = _ways_out(board, size, signed(board[around[side]].head), features, count)
    return count


@inline_kernel
def _sacrifice(state: np.ndarray, size: int, point: int) -> int:
    """How many stones a move here puts in atari, or -1 if the policy never makes it."""
    board, colour = points_of(state), BLACK + state[MOVER]
    if is_eye(board, size, point, colour) or not can_play(state, size, point, colour):
        return -1
    stones = stones_in_atari_after(board, size, point, colour)
    return stones if stones <= LARGEST_SACRIFICE else -1


@lean_kernel
def describe(state: np.ndarray, size: int, features: np.ndarray, playable: np.ndarray) -> int:
    """For training: write every FEATURE of the position, and return how many there are.

    `playable`, by point, gets 1 where the policy may move, -1 where the pattern alone forbids it, else 0.
    Each empty point's first feature is its pattern.
    """
    colours, ataris = scratch(MAX_POINTS, np.int64), scratch(MAX_POINTS, np.int64)
    empty, board, colour = scratch(MAX_POINTS, np.uint16), points_of(state), BLACK + state[MOVER]
    count = 0
    playable[:] = 0
    for point in empty[: survey(state, size, colours, ataris, empty)]:
        at = signed(point)
        count = _note(features, count, at, PATTERN + _seen_by(state[MOVER], colours[at] + ataris[at]))
        stones = _sacrifice(state, size, at)
        if stones >= 0:
            playable[at] = 1
            count = _note(features, count, at, _place(size, at))
            count = _note(features, count, at, SELF_ATARI + stones) if stones else count
        elif at != state[KO] and (is_eye(board, size, at, colour) or not can_play(state, size, at, colour)):
            playable[at] = -1
    return count + _replies(state, size, colours, features[count:])


@lean_kernel
def playout(state: np.ndarray, size: int, weights: np.ndarray, rng: np.ndarray, limit: int) -> int:
    """Play on by the policy, with a pass only when it has no move. Simple ko only."""
    if len(weights) != WEIGHTS:
        raise UserError("these are not the weights of Go's rollout policy")
    colours, ataris = scratch(MAX_POINTS, np.int64), scratch(MAX_POINTS, np.int64)
    places, factors = scratch(MAX_POINTS, np.float32), scratch(MAX_POINTS, np.float32)
    sums, empty = scratch(MAX_POINTS, np.float32), scratch(MAX_POINTS, np.uint16)
    judged, replies = scratch(MAX_POINTS, np.int32), scratch(MOST_REPLIES, FEATURE)
    points = len(points_of(state))
    places[:points], judged[:points] = 0, -1
    for action in range(size * size):
        places[point_of(size, action)] = weights[_place(size, point_of(size, action))]
    count, length = survey(state, size, colours, ataris, empty), 0
    while length < limit and state[PASSES] < 2:
        copy_into(factors, places[:points])
        for i in range(_replies(state, size, colours, replies)):
            factors[replies[i].point] *= weights[replies[i].weight]
        chosen, untried, mover = -1, count, state[MOVER]
        while chosen < 0:
            total = np.float32(0)
            for i in range(untried):
                point = empty[np.uint64(i)]
                total += weights[_seen_by(mover, colours[point] + ataris[point])] * factors[point]
                sums[np.uint64(i)] = total
            if not total > 0:
                break
            mark, index = np.float32(random_unit(rng)) * total, 0
            for i in range(untried - 1):
                index += sums[np.uint64(i)] < mark
            point = empty[index]
            # Self-atari is dear to work out, so it is judged only once drawn: rejection makes that exact.
            stones = 0 if judged[point] == length else _sacrifice(state, size, signed(point))
            if stones < 0:
                untried -= 1
                empty[index], empty[untried] = empty[untried], point
            elif stones == 0 or random_unit(rng) < weights[SELF_ATARI + stones]:
                chosen = index
            else:
                judged[point] = length
                factors[point] *= weights[SELF_ATARI + stones]
        count = advance(state, size, chosen, colours, ataris, empty, count)
        length += 1
    return length
