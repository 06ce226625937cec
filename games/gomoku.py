"""Gomoku, free style: `line` stones in a row win, and so do more."""

import numpy as np

from games import common
from games.common import COLS, LANE, MAX_SIDE, MOVER, RESULT, STONES, empty_in, list_empty, require, row_of
from games.contract.game import Game
from games.contract.rules import DRAW, ONGOING
from games.contract.symmetry import all_symmetries
from games.jit.bits import count_bits, paint
from games.jit.compiler import inline_kernel, lean_kernel, scratch
from games.rng import random_below

LINE = 2  # a parameter
PLY = -1  # the state's last word counts the stones
MAX_AREA = MAX_SIDE * MAX_SIDE
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))

# The fields of a row of `survey`. With a line of five, the last five are the cells that make five,
# a four, two fours (an open one counts twice), a three and two threes.
OWN, EMPTY, WIN, FOUR, FOURS, THREE, THREES = range(7)
FIELDS = 7
SURVEY_SIZE = FIELDS * MAX_SIDE


@inline_kernel
def completes_line(state: np.ndarray, params: np.ndarray, player: int, row: int, col: int) -> bool:
    """Gather each line through the cell into a bitboard, two to a word, and look for a run."""
    size, line = params[COLS], params[LINE]
    straight, slanting = state[row_of(player, row)] << LANE, 0
    for other in range(size):
        stones = state[row_of(player, other)] << MAX_SIDE  # so that no shift below is negative
        straight |= (stones >> MAX_SIDE + col & 1) << other
        slanting |= (stones >> min(MAX_SIDE + col + other - row, 63) & 1) << other
        slanting |= (stones >> min(MAX_SIDE + col - other + row, 63) & 1) << other + LANE
    for _ in range(line - 1):
        straight &= straight >> 1
        slanting &= slanting >> 1
    return (straight | slanting) != 0


@inline_kernel
def play(state: np.ndarray, params: np.ndarray, action: int) -> None:
    mover, size = state[MOVER], params[COLS]
    row, col = common.locate(action, params)
    state[row_of(mover, row)] |= 1 << col
    state[MOVER] = 1 - mover
    state[PLY] += 1
    if state[PLY] >= 2 * params[LINE] - 1 and completes_line(state, params, mover, row, col):
        state[RESULT] = common.sign_of(mover)
    elif state[PLY] == size * size:
        state[RESULT] = DRAW


@lean_kernel
def playout(state: np.ndarray, params: np.ndarray, weights: np.ndarray, rng: np.ndarray, limit: int) -> int:
    empty = scratch(MAX_AREA, np.int32)
    count, length = list_empty(state, params, empty), 0
    while state[RESULT] == ONGOING and length < limit:
        pick = random_below(rng, count - length)
        play(state, params, empty[pick])
        length += 1
        empty[pick] = empty[count - length]
    return length


@lean_kernel
def survey(state: np.ndarray, params: np.ndarray, rows: np.ndarray) -> None:
    """Fill FIELDS bitboards for each row: the mover's in the low lane, the opponent's in the high one."""
    size, line, mover = params[COLS], params[LINE], state[MOVER]
    rows[: FIELDS * size] = 0
    for row in range(size):
        rows[FIELDS * row + OWN] = state[row_of(mover, row)] | state[row_of(1 - mover, row)] << LANE
        rows[FIELDS * row + EMPTY] = empty_in(state, params, row) * (1 | 1 << LANE)
    for down, across in DIRECTIONS:
        indent = line - 1 if across < 0 else 0
        for top in range(size - down * (line - 1)):
            # The lines from this row that hold no enemy stone, by how many stones they lack.
            none, one, two, three = -1, 0, 0, 0
            for step in range(line):
                at, shift = np.uint32(FIELDS * (top + step * down)), indent + step * across
                own, empty = rows[at + OWN] >> shift, rows[at + EMPTY] >> shift
                three, two = three & own | two & empty, two & own | one & empty
                one, none = one & own | none & empty, none & own
            for step in range(line):
                at, shift = np.uint32(FIELDS * (top + step * down)), indent + step * across
                empty = rows[at + EMPTY]
                rows[at + WIN] |= empty & one << shift
                rows[at + FOURS] |= rows[at + FOUR] & two << shift
                rows[at + FOUR] |= empty & two << shift
                rows[at + THREES] |= rows[at + THREE] & three << shift
                rows[at + THREE] |= empty & three << shift


@lean_kernel
def planes(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """Each side's stones, ones and empty cells; then each side's WIN, FOUR, FOURS and THREES."""
    size, rows = params[COLS], scratch(SURVEY_SIZE, np.int64)
    survey(state, params, rows)
    for row in range(size):
        at = FIELDS * row
        facts = (rows[at + OWN], rows[at + OWN] >> LANE, (1 << size) - 1, rows[at + EMPTY])
        win, four, fours, threes = rows[at + WIN], rows[at + FOUR], rows[at + FOURS], rows[at + THREES]
        theirs = (win >> LANE, four >> LANE, fours >> LANE, threes >> LANE)
        paint(out, row * size, size, facts + (win, four, fours, threes) + theirs)  # noqa: RUF005


# Of each field: to the mover, and to the other player.
WORTH = np.array([[0, 0, 400, 4, 40, 1, 3], [0, 0, 30, 3, 12, 1, 2]])


@lean_kernel
def heuristic(state: np.ndarray, params: np.ndarray) -> float:
    """Count each side's threats. The mover's weigh more, since the mover can carry one out."""
    rows, lead = scratch(SURVEY_SIZE, np.int64), 0
    survey(state, params, rows)
    for row in range(params[COLS]):
        for field in range(WIN, FIELDS):
            both = rows[FIELDS * row + field]
            lead += WORTH[0, field] * count_bits(both << LANE) - WORTH[1, field] * count_bits(both >> LANE)
    return common.squash(common.sign_of(state[MOVER]) * lead / 60)


def make(size: int = 9, line: int = 5) -> Game:
    require("gomoku", "size", size, 3, MAX_SIDE)
    require(f"gomoku of size {size}", "line", line, 2, size)
    return common.game(
        name="gomoku",
        label="gomoku" if (size, line) == (9, 5) else f"gomoku{size}x{line}",
        options={"size": size, "line": line},
        rows=size,
        cols=size,
        state_size=STONES + 2 * size + 1,
        max_length=size * size,
        params=(size, size, line),
        legal=list_empty,
        play=play,
        planes=planes,
        heuristic=heuristic,
        playout=playout,
        plane_max=(1,) * 12,
        symmetries=all_symmetries(size, size),
        row_names=common.rising(size),
        board="intersections",
    )
