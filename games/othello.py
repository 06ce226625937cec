"""Othello. A player who cannot move plays `pass`; the game ends when neither can move."""

import numpy as np

from games import common
from games.common import COLS, MOVER, RESULT, STONES, sign_of, squash
from games.contract.game import Game
from games.contract.rules import ONGOING
from games.contract.symmetry import symmetry
from games.errors import UserError
from games.jit.bits import bitboard, count_bits, list_bits, lowest_bit, paint, shift_down
from games.jit.compiler import inline_kernel, lean_kernel
from games.rng import random_below

LEGAL = STONES + 2  # the state's last word: where the mover can play
# Parameters: the pass action, two bitboards, then for each axis its step and the cells at neither end of it.
PASS, BOARD, CORNERS = range(2, 5)
STEPS, INNER = 5, 9
FILLED_PLANE = 11


@inline_kernel
def runs(sources: int, discs: int, params: np.ndarray, axis: int) -> tuple[int, int]:
    """The unbroken runs of `discs` that start beside `sources`, each way along `axis`."""
    step, discs = params[STEPS + axis], discs & params[INNER + axis]
    up, down = discs & sources << step, discs & shift_down(sources, step)
    for _ in range(5):
        up |= discs & up << step
        down |= discs & shift_down(down, step)
    return up, down


@lean_kernel
def playable(mine: int, theirs: int, params: np.ndarray) -> int:
    ends = 0
    for axis in range(4):
        up, down = runs(mine, theirs, params, axis)
        ends |= up << params[STEPS + axis] | shift_down(down, params[STEPS + axis])
    return ends & params[BOARD] & ~(mine | theirs)


@inline_kernel
def stable(discs: int, params: np.ndarray) -> int:
    """Discs that can never turn, because along each axis they touch the edge or another such disc."""
    safe = 0
    while True:
        grown = discs
        for axis in range(4):
            step = params[STEPS + axis]
            grown &= ~params[INNER + axis] | safe << step | shift_down(safe, step)
        if grown == safe:
            return safe
        safe = grown


@inline_kernel
def frontier(empty: int, params: np.ndarray) -> int:
    """The discs that have an empty cell beside them and another cell opposite it."""
    found = 0
    for axis in range(4):
        step = params[STEPS + axis]
        found |= params[INNER + axis] & (empty << step | shift_down(empty, step))
    return found & ~empty


@lean_kernel
def init(state: np.ndarray, params: np.ndarray) -> None:
    size = params[COLS]
    centre = (size // 2 - 1) * (size + 1)
    state[STONES], state[STONES + 1] = (2 | 1 << size) << centre, (1 | 2 << size) << centre
    state[RESULT], state[LEGAL] = ONGOING, playable(state[STONES], state[STONES + 1], params)


@lean_kernel
def legal(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    moves[0] = params[PASS]
    return max(1, list_bits(state[LEGAL], 0, moves, 0))


@lean_kernel
def play(state: np.ndarray, params: np.ndarray, action: int) -> None:
    mover = state[MOVER]
    mine, theirs = state[STONES + mover], state[STONES + 1 - mover]
    if action != params[PASS]:
        won = disc = 1 << action
        for axis in range(4):
            up, down = runs(disc, theirs, params, axis)
            won |= up if mine & up << params[STEPS + axis] else 0
            won |= down if mine & shift_down(down, params[STEPS + axis]) else 0
        mine, theirs = mine | won, theirs & ~won
    state[STONES + mover], state[STONES + 1 - mover] = mine, theirs
    state[MOVER], state[LEGAL] = 1 - mover, playable(theirs, mine, params)
    if not state[LEGAL] and not playable(mine, theirs, params):
        state[RESULT] = np.sign(count_bits(state[STONES]) - count_bits(state[STONES + 1]))


@inline_kernel
def random_bit(bits: int, rng: np.ndarray) -> int:
    """The index of one of the set bits, each as likely as another."""
    for _ in range(random_below(rng, count_bits(bits))):
        bits &= bits - 1
    return lowest_bit(bits)


@lean_kernel
def playout(state: np.ndarray, params: np.ndarray, weights: np.ndarray, rng: np.ndarray, limit: int) -> int:
    length = 0
    while state[RESULT] == ONGOING and length < limit:
        play(state, params, random_bit(state[LEGAL], rng) if state[LEGAL] else params[PASS])
        length += 1
    return length


@lean_kernel
def score(state: np.ndarray, params: np.ndarray) -> float:
    return count_bits(state[STONES]) - count_bits(state[STONES + 1])


@lean_kernel
def ownership(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    for cell in range(len(out)):
        out[cell] = (state[STONES] >> cell & 1) - (state[STONES + 1] >> cell & 1)


@lean_kernel
def planes(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """Each side's discs, ones and empty cells; each side's moves and stable discs; the frontier, the
    corners, whether the mover is due the last cell, and how many discs there are.
    """
    mine, theirs = state[STONES + state[MOVER]], state[STONES + 1 - state[MOVER]]
    empty = params[BOARD] & ~(mine | theirs)
    facts = (mine, theirs, params[BOARD], empty)
    sides = (state[LEGAL], playable(theirs, mine, params), stable(mine, params), stable(theirs, params))
    shape = (frontier(empty, params), params[CORNERS], -(count_bits(empty) & 1), empty)
    paint(out, 0, params[PASS], facts + sides + shape)
    out[:, :, FILLED_PLANE] = count_bits(mine | theirs)


@lean_kernel
def heuristic(state: np.ndarray, params: np.ndarray) -> float:
    """Corners, stable discs and mobility count for a side, and its frontier against it."""
    exposed, lead = frontier(params[BOARD] & ~(state[STONES] | state[STONES + 1]), params), 0
    for player in range(2):
        mine, theirs = state[STONES + player], state[STONES + 1 - player]
        lasting = 12 * count_bits(mine & params[CORNERS]) + 3 * count_bits(stable(mine, params))
        passing = 2 * count_bits(playable(mine, theirs, params)) - count_bits(mine & exposed)
        lead += sign_of(player) * (lasting + passing)
    return squash(lead / 40)


def make(size: int = 8) -> Game:
    if not isinstance(size, int) or size not in (4, 6, 8):
        raise UserError(f"game.size must be 4, 6 or 8 in othello, not {size!r}")
    area = size * size
    across = bitboard(cell for cell in range(area) if 0 < cell % size < size - 1)
    down = bitboard(range(size, area - size))
    corners = bitboard((0, size - 1, area - size, area - 1))
    steps, inner = (1, size, size - 1, size + 1), (across, down, across & down, across & down)
    turns = ("half_turn", "transpose", "antitranspose")  # the others change the first position
    game: Game = common.game(
        name="othello",
        label="othello" if size == 8 else f"othello{size}",
        options={"size": size},
        rows=size,
        cols=size,
        state_size=LEGAL + 1,
        max_length=2 * (area - 4),
        extra_actions=1,
        params=(size, size, area, bitboard(range(area)), corners, *steps, *inner),
        init=init,
        legal=legal,
        play=play,
        cells=common.small_cells,
        planes=planes,
        score=score,
        ownership=ownership,
        heuristic=heuristic,
        playout=playout,
        plane_max=(1,) * FILLED_PLANE + (area,),
        symmetries=tuple(symmetry(turn, size, size, extras=1) for turn in turns),
        move_name=lambda action: game.cell_name(action) if action < area else "pass",
    )
    return game
