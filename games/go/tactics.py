"""Reading ladders, for the network's input. A small tower cannot follow one across the board."""

from typing import Any

import numpy as np

from games.go.board import (
    BLACK,
    BORDER,
    EMPTY,
    KO,
    MAX_POINTS,
    MAX_SIZE,
    MOVER,
    NOWHERE,
    can_play,
    chain_at,
    in_atari,
    is_eye,
    last_liberty,
    move,
    neighbours,
    points_of,
    signed,
    state_size,
    stones_in_atari_after,
)
from games.jit.compiler import copy_into, inline_kernel, lean_kernel, scratch

# What `read` marks. Each has two bytes a point: for the mover, then for the opponent.
CAUGHT = 0  # the side's stones in atari that cannot run, or with two liberties that a ladder would take
ATTACK = 2  # where the side would capture, or start a ladder that works
SELF_ATARI = 4  # where its stone would have one liberty or none, and capture nothing
EYE = 6
MARKS = 8

BRANCHES = 8  # the most lines of attack that wait their turn
MOST_STEPS = 200  # past this many ataris, the chain counts as having escaped
ROOM = BRANCHES * state_size(MAX_SIZE)


@inline_kernel
def _liberties(board: Any, size: int, stone: int) -> tuple[int, int, bool]:
    """Two of the chain's liberties, or NOWHERE for each that it lacks, and whether it has more."""
    first = second = NOWHERE
    for _ in range(chain_at(board, stone).stones):
        for near in neighbours(size, stone):
            point = signed(near)
            if board[near].colour == EMPTY and point != first and point != second:
                if second != NOWHERE:
                    return first, second, True
                first, second = point, first
        stone = signed(board[stone].next)
    return first, second, False


@inline_kernel
def _can_capture(board: Any, size: int, stone: int) -> bool:
    """Whether the chain touches an enemy in atari."""
    enemy, found = BORDER - board[stone].colour, False
    for _ in range(chain_at(board, stone).stones):
        for near in neighbours(size, stone):
            found |= (board[near].colour == enemy) & in_atari(chain_at(board, near))
        stone = signed(board[stone].next)
    return found


@inline_kernel
def _open_sides(board: Any, size: int, point: int, taken: int) -> int:
    count = 0
    for near in neighbours(size, point):
        count += (board[near].colour == EMPTY) & (signed(near) != taken)
    return count


@lean_kernel
def _play(state: np.ndarray, size: int, point: int, colour: int) -> None:
    state[MOVER] = colour - BLACK
    move(state, size, point, scratch(MAX_POINTS, np.int16), 0)


@inline_kernel
def _is_atari_to_try(state: np.ndarray, size: int, point: int, way_out: int, colour: int) -> bool:
    return _open_sides(points_of(state), size, way_out, point) < 3 and can_play(state, size, point, colour)


@lean_kernel
def _is_caught(stack: np.ndarray, width: int, size: int, stone: int) -> bool:
    """Whether a chain in atari is lost though its owner moves first. `stack` starts with the state.

    The chain only runs, and escapes with a third liberty or a chance to capture. So only the attacker has
    choices, and a stack of states holds those still to be tried.
    """
    top, colour = 0, signed(points_of(stack[:width])[stone].colour)
    for _ in range(MOST_STEPS):
        state = stack[top * width : (top + 1) * width]
        board = points_of(state)
        top -= 1
        if in_atari(chain_at(board, stone)) and not _can_capture(board, size, stone):
            way_out = last_liberty(chain_at(board, stone))
            if not can_play(state, size, way_out, colour):
                return True
            _play(state, size, way_out, colour)
            one, other, more = _liberties(board, size, stone)
            if other == NOWHERE:
                return True
            try_one = not more and _is_atari_to_try(state, size, one, other, BORDER - colour)
            try_other = not more and _is_atari_to_try(state, size, other, one, BORDER - colour)
            if try_one and try_other and top + 2 < BRANCHES:
                branch = stack[(top + 2) * width : (top + 3) * width]
                copy_into(branch, state)
                _play(branch, size, other, BORDER - colour)
                top += 1
            if try_one or try_other:
                _play(state, size, one if try_one else other, BORDER - colour)
                top += 1
        if top < 0:
            break
    return False


@lean_kernel
def read(state: np.ndarray, size: int, liberties: np.ndarray, marks: np.ndarray) -> None:
    """Fill `marks`, which has MARKS zeroed bytes a point. `liberties` has each chain's, at its head."""
    board, mover, stack = points_of(state), BLACK + state[MOVER], scratch(ROOM, np.int64)
    trial = stack[: len(state)]
    for point in range(size + 2, len(board) - size - 1):
        colour = signed(board[point].colour)
        if colour == EMPTY:
            if _open_sides(board, size, point, NOWHERE) < 2:
                for side, player in enumerate((mover, BORDER - mover)):
                    marks[MARKS * point + SELF_ATARI + side] = (
                        stones_in_atari_after(board, size, point, player) > 0
                    )
                    marks[MARKS * point + EYE + side] = is_eye(board, size, point, player)
        elif 0 < liberties[point] <= 2:
            side, caught = int(colour != mover), False
            one, other, _ = _liberties(board, size, point)
            for attack, way_out in ((one, other), (other, one)):
                if attack == NOWHERE:
                    continue
                copy_into(trial, state)
                if (colour == mover) == (way_out != NOWHERE):  # a ko binds only the player to move
                    trial[KO] = NOWHERE
                if way_out == NOWHERE:
                    marks[MARKS * attack + ATTACK + 1 - side] = 1
                    caught = _is_caught(stack, len(state), size, point)
                elif _is_atari_to_try(trial, size, attack, way_out, BORDER - colour):
                    _play(trial, size, attack, BORDER - colour)
                    if _is_caught(stack, len(state), size, point):
                        marks[MARKS * attack + ATTACK + 1 - side] = caught = True
            stone = point
            for _ in range(board[point].stones * caught):
                marks[MARKS * stone + CAUGHT + side] = 1
                stone = signed(board[stone].next)
