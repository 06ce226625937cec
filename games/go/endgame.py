"""Who will own each point of a finished game, by random play that is careful enough to keep a seki."""

from typing import Any

import numpy as np

from games.go import scoring
from games.go.board import (
    BLACK,
    BORDER,
    EMPTY,
    LAST,
    MAX_POINTS,
    MOVER,
    NOWHERE,
    PASSES,
    SIZE,
    can_play,
    chain_at,
    in_atari,
    is_eye,
    move,
    neighbours,
    points_of,
    signed,
)
from games.jit.compiler import copy_into, kernel, lean_kernel, scratch
from games.rng import random_below, random_unit

ANSWERS = 0.6  # the chance that an atari gets an answer
LARGEST_DEAD_EYE = 6  # in points


@lean_kernel
def _kills_an_eye(board: Any, size: int, point: int) -> bool:
    """Whether the chain at `point`, once captured, leaves room for only one eye: it has a vital point."""
    stones, stone = chain_at(board, point).stones, point
    most = links = 0
    for _ in range(stones):
        friends = 0
        for near in neighbours(size, stone):
            friends += board[near].colour == board[point].colour
        most, links, stone = max(most, friends), links + friends, board[stone].next
    loops = links // 2 - (stones - 1)
    return stones <= LARGEST_DEAD_EYE and most + min(loops, 1) >= stones - 1


@lean_kernel
def _has_room(board: Any, size: int, stone: int) -> bool:
    """Whether the chain at `stone` has a liberty that no enemy stone touches."""
    enemy = BORDER - board[stone].colour
    for _ in range(chain_at(board, stone).stones):
        for near in neighbours(size, stone):
            private = board[near].colour == EMPTY
            for beside in neighbours(size, signed(near) if private else stone):
                private &= board[beside].colour != enemy
            if private:
                return True
        stone = board[stone].next
    return False


@lean_kernel
def _fills_the_last_eye(board: Any, size: int, point: int) -> bool:
    """Whether no chain round that at `point` has room elsewhere. Otherwise a sacrifice joins them up."""
    enemy, stone = BORDER - board[point].colour, point
    for _ in range(chain_at(board, point).stones):
        for near in neighbours(size, stone):
            if board[near].colour == enemy and _has_room(board, size, signed(near)):
                return False
        stone = board[stone].next
    return True


@lean_kernel
def _try(state: np.ndarray, size: int, point: int, trial: np.ndarray) -> bool:
    """Play at `point`, unless that is illegal, fills an eye, or gives a chain away for nothing."""
    board, colour = points_of(state), BLACK + state[MOVER]
    if (
        board[point].colour != EMPTY
        or is_eye(board, size, point, colour)
        or not can_play(state, size, point, colour)
    ):
        return False
    copy_into(trial, state)
    captured = move(trial, size, point, scratch(MAX_POINTS, np.int16), 0)
    after = points_of(trial)
    chain = chain_at(after, point)
    if not captured and in_atari(chain) and chain.stones > 1:  # a lone stone may be a throw-in
        if not (_kills_an_eye(after, size, point) and _fills_the_last_eye(after, size, point)):
            return False
    copy_into(state, trial)
    return True


@lean_kernel
def _a_liberty(board: Any, size: int, stone: int) -> Any:
    for _ in range(chain_at(board, stone).stones):
        for near in neighbours(size, stone):
            if board[near].colour == EMPTY:
                return np.int64(near)
        stone = board[stone].next
    return NOWHERE


@lean_kernel
def _answer(state: np.ndarray, size: int, trial: np.ndarray) -> bool:
    """Capture the last stone if it is in atari, or extend a chain that it has put in atari."""
    board, last = points_of(state), state[LAST]
    if last == NOWHERE:
        return False
    for stone in (last, last - size - 1, last - 1, last + 1, last + size + 1):
        if EMPTY < board[stone].colour < BORDER and in_atari(chain_at(board, stone)):
            if _try(state, size, _a_liberty(board, size, stone), trial):
                return True
    return False


@lean_kernel
def _play_anywhere(state: np.ndarray, size: int, trial: np.ndarray, rng: np.ndarray) -> None:
    """Any acceptable move, or else a pass."""
    board, empty, untried = points_of(state), scratch(MAX_POINTS, np.int16), 0
    for point in range(len(board)):
        empty[untried] = point
        untried += board[point].colour == EMPTY
    while untried:
        index = random_below(rng, untried)
        if _try(state, size, empty[index], trial):
            return
        untried -= 1
        empty[index] = empty[untried]
    move(state, size, NOWHERE, empty, 0)


@kernel
def mean_owners(start: np.ndarray, params: np.ndarray, games: int, rng: np.ndarray) -> np.ndarray:
    """Shape (area,), from -1 for White to +1 for Black: the mean over that many games from state `start`."""
    size, state, trial = params[SIZE], start.copy(), start.copy()
    total, owners = np.zeros(size * size), np.zeros(size * size, np.int8)
    for _ in range(games):
        copy_into(state, start)
        for _ in range(3 * size * size):
            if state[PASSES] >= 2:
                break
            if random_unit(rng) > ANSWERS or not _answer(state, size, trial):
                _play_anywhere(state, size, trial, rng)
        scoring.ownership(state, params, owners)
        for cell in range(len(total)):
            total[cell] += owners[cell] / games
    return total
