"""The Go board: stones in chains, with liberties kept up to date move by move.

Points are numbered along rows of size + 1, with a border all round, so a neighbour is one addition
away. A chain counts a liberty once for each of its stones that touches it. The count, sum and sum of
squares of these pseudo-liberties tell in constant time whether it is captured or in atari.
"""

from typing import Any

import numba
import numpy as np

from games.jit.compiler import flat_view, inline_kernel, lean_kernel, scratch

MAX_SIZE = 19
MAX_POINTS = (MAX_SIZE + 2) * (MAX_SIZE + 1) + 1

SIZE, HALF_KOMI = range(2)  # params
MOVER, KO, PASSES, HASH, LAST, BEFORE_LAST, MOVES, HEADER = range(8)  # state; the points follow
EMPTY, BLACK, WHITE, BORDER = range(4)
NOWHERE = 0  # a border point, which stands for a pass and for no ko

signed: Any = np.int64  # a cast whose result a type checker takes for an int

POINT = np.dtype(
    [
        ("liberties", np.int64),  # at a chain's head: count, sum and sum of squares, packed
        ("head", np.int16),
        ("next", np.int16),  # round the chain
        ("stones", np.int16),  # at a chain's head
        ("colour", np.int8),
        ("held", np.int8),  # the colours that have ever stood here, as bits
    ],
    align=True,
)
ZOBRIST = np.random.SeedSequence(19).generate_state(3 * MAX_POINTS, np.uint64).view(np.int64).reshape(3, -1)


def state_size(size: int) -> int:
    return HEADER + ((size + 2) * (size + 1) + 1) * POINT.itemsize // 8


@numba.njit(inline="always")  # a lean kernel cannot return an array, so this is spliced into its callers
def points_of(state: np.ndarray) -> Any:
    return flat_view(state[HEADER:], POINT)


@inline_kernel
def point_at(size: int, row: int, col: int) -> int:
    return (row + 1) * (size + 1) + col + 1


@inline_kernel
def point_of(size: int, action: int) -> int:
    return NOWHERE if action == size * size else action + action // size + size + 2


@inline_kernel
def neighbours(size: int, point: int) -> tuple[Any, Any, Any, Any]:
    # Unsigned, so that indexing skips the test for a negative index.
    return (
        np.uint64(point - size - 1),
        np.uint64(point - 1),
        np.uint64(point + 1),
        np.uint64(point + size + 1),
    )


@inline_kernel
def _liberty(point: Any) -> Any:
    at = signed(point)
    return 1 | at << 12 | at * at << 32


@inline_kernel
def chain_at(board: Any, point: Any) -> Any:
    return board[np.uint16(board[point].head)]


@inline_kernel
def _all_alike(liberties: int) -> bool:
    """Pseudo-liberties are all one point exactly when their variance is zero."""
    count, total, squares = liberties & 0xFFF, liberties >> 12 & 0xFFFFF, liberties >> 32
    return count * squares == total * total


@inline_kernel
def in_atari(chain: Any) -> bool:
    return _all_alike(chain.liberties)


@inline_kernel
def last_liberty(chain: Any) -> int:
    """Of a chain in atari."""
    return signed(np.uint32(chain.liberties >> 12 & 0xFFFFF) // np.uint32(chain.liberties & 0xFFF))


@inline_kernel
def stones_in_atari_after(board: Any, size: int, point: int, colour: int) -> int:
    """The size of the chain that a legal move here leaves in atari; 0 if it does not, or if it captures."""
    around, liberties, stones, captures = neighbours(size, point), 0, 1, False
    for i in range(4):
        near, chain = board[around[i]], chain_at(board, around[i])
        joins = new = near.colour == colour
        for earlier in range(i):
            new &= board[around[earlier]].head != near.head
        liberties += (
            (near.colour == EMPTY) * _liberty(around[i]) + new * chain.liberties - joins * _liberty(point)
        )
        stones += new * chain.stones
        captures |= (near.colour == BORDER - colour) & in_atari(chain)
    return stones * (_all_alike(liberties) & ~captures)


@inline_kernel
def _gives_breath(board: Any, point: Any, colour: int) -> bool:
    """Whether a stone next to `point` would get a liberty from it: directly, by joining or by capturing."""
    found, atari = board[point].colour, in_atari(chain_at(board, point))
    return (found == EMPTY) | ((found == colour) & ~atari) | ((found == BORDER - colour) & atari)


@inline_kernel
def can_play(state: np.ndarray, size: int, point: int, colour: int) -> bool:
    """Whether a stone on this empty point is neither suicide nor the retaking of a ko."""
    board, result = points_of(state), False
    for near in neighbours(size, point):
        result |= _gives_breath(board, near, colour)
    return result & (point != state[KO])


@inline_kernel
def mark_playable(state: np.ndarray, size: int, playable: np.ndarray) -> None:
    """`can_play` for the mover at every point on the board.

    Like the other whole-board loops it has no branch on the stones, which no processor can predict.
    """
    board, breath = points_of(state), scratch(MAX_POINTS, np.uint8)
    for point in range(len(board)):
        breath[point] = _gives_breath(board, point, BLACK + state[MOVER])
    for point in range(size + 2, len(board) - size - 1):
        up, left, right, down = neighbours(size, point)
        empty = board[np.uint64(point)].colour == EMPTY
        playable[np.uint64(point)] = (breath[up] | breath[left] | breath[right] | breath[down]) & empty
    playable[state[KO]] = 0


@inline_kernel
def is_eye(board: Any, size: int, point: int, colour: int) -> bool:
    """Whether `colour` surrounds this empty point, and holds enough diagonals to make it a real eye."""
    up, left, right, down = neighbours(size, point)
    if not board[up].colour & board[left].colour & board[right].colour & board[down].colour & colour:
        return False
    enemies = on_edge = 0
    for corner in (point - size - 2, point - size, point + size, point + size + 2):
        enemies += board[corner].colour == BORDER - colour
        on_edge |= board[corner].colour == BORDER
    return enemies + on_edge < 2


@inline_kernel
def _join(board: Any, one: Any, other: Any) -> None:
    """Merge two chains, given by their heads. The smaller is renamed."""
    if board[one].stones < board[other].stones:
        one, other = other, one
    board[one].stones += board[other].stones
    board[one].liberties += board[other].liberties
    stone = other
    while board[stone].head != one:
        board[stone].head = one
        stone = np.uint16(board[stone].next)
    board[one].next, board[other].next = board[other].next, board[one].next


@inline_kernel
def place(state: np.ndarray, size: int, point: int, colour: int) -> None:
    """Put a stone on an empty point, and capture nothing."""
    board = points_of(state)
    stone = board[np.uint64(point)]
    liberties = 0
    for near in neighbours(size, point):
        liberties += _liberty(near) if board[near].colour == EMPTY else 0
        # An empty point's head is NOWHERE, whose liberties nobody reads: that saves a branch.
        chain_at(board, near).liberties -= _liberty(point)
    stone.colour, stone.head, stone.next, stone.stones, stone.liberties = colour, point, point, 1, liberties
    stone.held |= colour
    state[HASH] ^= ZOBRIST[colour, point]
    for near in neighbours(size, point):
        if board[near].colour == colour and board[near].head != stone.head:
            _join(board, np.uint16(board[near].head), np.uint16(stone.head))


@lean_kernel
def _capture(state: np.ndarray, size: int, first: int, freed: np.ndarray, count: int) -> int:
    board = points_of(state)
    stone = first
    for _ in range(chain_at(board, first).stones):
        state[HASH] ^= ZOBRIST[board[stone].colour, stone]
        board[stone].colour, board[stone].head = EMPTY, NOWHERE
        for near in neighbours(size, stone):
            chain_at(board, near).liberties += _liberty(stone)
        freed[count] = stone
        count += 1
        stone = board[stone].next
    return count


@inline_kernel
def move(state: np.ndarray, size: int, point: int, freed: np.ndarray, count: int) -> int:
    """Play at `point`, or pass. Captured points are appended to `freed[:count]`; returns the new count."""
    board = points_of(state)
    colour = BLACK + state[MOVER]
    state[MOVER] ^= 1
    state[MOVES] += 1
    state[BEFORE_LAST], state[LAST], state[KO] = state[LAST], point, NOWHERE
    if point == NOWHERE:
        state[PASSES] += 1
        return count
    state[PASSES] = 0
    place(state, size, point, colour)
    before = count
    for near in neighbours(size, point):
        if (board[near].colour == BORDER - colour) & (chain_at(board, near).liberties == 0):
            count = _capture(state, size, signed(near), freed, count)
    if count == before + 1 and chain_at(board, point).stones == 1 and in_atari(chain_at(board, point)):
        state[KO] = freed[before]
    board[NOWHERE].liberties = 0
    return count


@lean_kernel
def hash_after(state: np.ndarray, size: int, point: int, colour: int) -> int:
    """The hash of the stones after a legal move at `point`."""
    board = points_of(state)
    result = state[HASH] ^ ZOBRIST[colour, point]
    around = neighbours(size, point)
    for i in range(4):
        stone = board[around[i]].head
        captured = board[stone].colour == BORDER - colour and in_atari(board[stone])
        for earlier in range(i):
            captured &= board[around[earlier]].head != stone
        if captured:
            for _ in range(board[stone].stones):
                result ^= ZOBRIST[BORDER - colour, stone]
                stone = board[stone].next
    return result
