"""Hex. Black joins the top to the bottom, and White the left to the right.

A cell touches the two beside it, the two above it (same column and the next) and the two below it.
With `swap`, White may answer the first move by taking it over: the stone is mirrored and turns white.
"""

import numpy as np

from games import common
from games.common import COLS, LANE, MAX_SIDE, MOVER, RESULT, STONES, empty_in, list_empty, require, row_of
from games.contract.game import Game
from games.contract.rules import ONGOING
from games.contract.symmetry import symmetry
from games.errors import UserError
from games.jit.bits import lowest_bit, paint
from games.jit.compiler import inline_kernel, lean_kernel, scratch
from games.rng import random_below

SWAP = 2  # a parameter
PLY = -1  # after the stones, the state has each player's `linked` rows, then the number of moves made
MAX_ACTIONS = MAX_SIDE * MAX_SIDE + 1
MAX_LINKED = MAX_SIDE + 2
BOTH = 1 | 1 << LANE  # copies a row into both lanes


@inline_kernel
def linked(params: np.ndarray, player: int) -> slice:
    """Where the state holds the player's stones that reach their first edge (low lane) and second (high).

    Row `r` is at `r + 1`, between two rows that stand for the top and bottom edges.
    """
    start = STONES + 2 * params[COLS] + player * (params[COLS] + 2)
    return slice(start, start + params[COLS] + 2)


@inline_kernel
def touching(links: np.ndarray, params: np.ndarray, player: int, row: int) -> int:
    """The cells of `row` that touch an edge of `player` or a stone linked to it, by lane."""
    above, here, below = links[np.uint32(row)], links[np.uint32(row + 1)], links[np.uint32(row + 2)]
    sides = player * (1 | 1 << LANE + params[COLS] - 1)
    return sides | above | below | (above | here) >> 1 | (here | below) << 1


@lean_kernel
def spread(
    links: np.ndarray, state: np.ndarray, params: np.ndarray, player: int, row: int, last: int
) -> bool:
    """Extend `links` through the player's stones, which are new from `row` to `last`. Do the edges meet?"""
    met = 0
    while row <= last:
        stones = state[row_of(player, row)] * BOTH
        reached = stones & touching(links, params, player, row)
        if reached == links[row + 1] & stones:
            row += 1
            continue
        while stones & (reached << 1 | reached >> 1) & ~reached:
            reached |= stones & (reached << 1 | reached >> 1)
        links[row + 1] |= reached
        met |= reached & reached >> LANE
        row, last = max(row - 1, 0), min(max(last, row + 1), params[COLS] - 1)
    return met != 0


@lean_kernel
def init(state: np.ndarray, params: np.ndarray) -> None:
    state[RESULT] = ONGOING
    links, full = state[linked(params, 0)], (1 << params[COLS]) - 1
    links[0], links[-1] = full, full << LANE


@lean_kernel
def legal(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    count = list_empty(state, params, moves)
    if params[SWAP] and state[PLY] == 1:
        moves[count] = params[COLS] ** 2
        count += 1
    return count


@lean_kernel
def play(state: np.ndarray, params: np.ndarray, action: int) -> None:
    mover, size = state[MOVER], params[COLS]
    row, col = common.locate(action, params)
    if row == size:  # the swap
        while not state[row_of(1 - mover, col)]:
            col += 1
        row = lowest_bit(state[row_of(1 - mover, col)])
        state[row_of(1 - mover, col)] = state[linked(params, 1 - mover)][col + 1] = 0
    state[row_of(mover, row)] |= 1 << col
    if spread(state[linked(params, mover)], state, params, mover, row, row):
        state[RESULT] = common.sign_of(mover)
    state[MOVER] = 1 - mover
    state[PLY] += 1


@lean_kernel
def playout(state: np.ndarray, params: np.ndarray, weights: np.ndarray, rng: np.ndarray, limit: int) -> int:
    """More stones never change the winner, so share out all the empty cells and look only then."""
    size, moves, length = params[COLS], scratch(MAX_ACTIONS, np.int32), 0
    while True:
        if state[RESULT] != ONGOING or length >= limit:
            return length
        count = legal(state, params, moves)
        if length + count <= limit and not (params[SWAP] and state[PLY] < 2):
            break
        play(state, params, moves[random_below(rng, count)])
        length += 1
    mover = state[MOVER]
    for left in range(count, count // 2, -1):
        pick = random_below(rng, left)
        row, col = common.locate(moves[pick], params)
        state[row_of(mover, row)] |= 1 << col
        moves[pick] = moves[left - 1]
    for row in range(size):
        state[row_of(1 - mover, row)] |= empty_in(state, params, row)
    won = spread(state[linked(params, mover)], state, params, mover, 0, size - 1)
    state[RESULT] = common.sign_of(mover if won else 1 - mover)
    state[MOVER] ^= count & 1
    state[PLY] += count
    return length + count


@lean_kernel
def planes(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """Each side's stones, empty cells, and whether a swap is still to be decided; then each side's stones
    that reach one of its edges, and each side's winning cells. None depends on a direction.
    """
    size, mover = params[COLS], state[MOVER]
    my_links, their_links = state[linked(params, mover)], state[linked(params, 1 - mover)]
    undecided = -params[SWAP] if state[PLY] < 2 else 0
    for row in range(size):
        empty, mine, theirs = empty_in(state, params, row), my_links[row + 1], their_links[row + 1]
        wins, losses = touching(my_links, params, mover, row), touching(their_links, params, 1 - mover, row)
        facts = (state[row_of(mover, row)], state[row_of(1 - mover, row)], empty, undecided)
        links = (mine | mine >> LANE, theirs | theirs >> LANE)
        threats = (empty & wins & wins >> LANE, empty & losses & losses >> LANE)
        paint(out, row * size, size, facts + links + threats)


@lean_kernel
def stones_needed(state: np.ndarray, params: np.ndarray, player: int) -> int:
    """The fewest more stones that would join the player's edges, found by growing from the first."""
    size, links, grown = params[COLS], scratch(MAX_LINKED, np.int64), scratch(MAX_LINKED, np.int64)
    for row, both in enumerate(state[linked(params, player)]):
        links[row] = both
    for needed in range(1, size * size):
        for row in range(size):
            near = empty_in(state, params, row) * BOTH & touching(links, params, player, row)
            if near & near >> LANE:
                return needed
            grown[row] = near & (1 << LANE) - 1
        for row in range(size):
            links[row + 1] |= grown[row]
        spread(links, state, params, player, 0, size - 1)
    return size * size


@lean_kernel
def heuristic(state: np.ndarray, params: np.ndarray) -> float:
    """Who needs fewer stones, with the move worth half a stone, and central stones to settle ties."""
    if state[RESULT] != ONGOING:
        return 0.99 * state[RESULT]
    size, lead = params[COLS], 0.5 * common.sign_of(state[MOVER])
    for player in range(2):
        central = 0
        for row in range(size):
            for col in range(size):
                margin = min(row, col, size - 1 - row, size - 1 - col)
                central += margin * (state[row_of(player, row)] >> col & 1)
        lead += common.sign_of(player) * (0.5 * central / size - stones_needed(state, params, player))
    return common.squash(lead / 3)


def make(size: int = 7, swap: bool = False) -> Game:
    require("hex", "size", size, 2, MAX_SIDE)
    if not isinstance(swap, bool):
        raise UserError(f"game.swap must be true or false, not {swap!r}")
    extras = int(swap)
    game: Game = common.game(
        name="hex",
        label="hex" if (size, swap) == (7, False) else f"hex{size}" + "-swap" * swap,
        options={"size": size, "swap": swap},
        rows=size,
        cols=size,
        state_size=STONES + 2 * size + 2 * (size + 2) + 1,
        max_length=size * size + extras,
        extra_actions=extras,
        params=(size, size, extras),
        init=init,
        legal=legal,
        play=play,
        planes=planes,
        heuristic=heuristic,
        playout=playout,
        plane_max=(1,) * 8,
        symmetries=(symmetry("half_turn", size, size, extras=extras),),
        second_view=symmetry("transpose", size, size, extras=extras),
        move_name=lambda action: game.cell_name(action) if action < game.area else "swap",
        board="hexagons",
    )
    return game
