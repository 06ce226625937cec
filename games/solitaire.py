"""English peg solitaire. A peg jumps over a neighbour into a hole, and the neighbour is taken off.

One peg left, anywhere, solves it. The score is minus the number of pegs beyond that one. An action is the
jumping peg's cell in one of four planes: up, right, down and left.
"""

import numpy as np

from games.contract.game import Game
from games.contract.rules import ONGOING, SOLVED, UNSOLVED
from games.contract.symmetry import Symmetry, all_symmetries
from games.jit.compiler import inline_kernel, lean_kernel, scratch

SIDE, AREA, PEGS = 7, 49, 32
HOLE, PEG, WALL = 0, 1, 3  # the state is the cells, then the number of pegs
WAYS = ((-1, 0), (0, 1), (1, 0), (0, -1))
MOST_MOVES = 4 * AREA


@inline_kernel
def content(state: np.ndarray, row: int, col: int) -> int:
    return state[row * SIDE + col] if 0 <= row < SIDE and 0 <= col < SIDE else WALL


@lean_kernel
def init(state: np.ndarray, params: np.ndarray) -> None:
    for cell in range(AREA):
        state[cell] = PEG if 2 <= cell // SIDE <= 4 or 2 <= cell % SIDE <= 4 else WALL
    state[AREA // 2], state[AREA] = HOLE, PEGS


@lean_kernel
def legal(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    count = 0
    for cell in range(AREA):
        row, col = divmod(cell, SIDE)
        for way in range(4 * (state[cell] == PEG)):
            down, across = WAYS[way]
            over, onto = (
                content(state, row + down, col + across),
                content(state, row + 2 * down, col + 2 * across),
            )
            if over == PEG and onto == HOLE:
                moves[count] = way * AREA + cell
                count += 1
    return count


@lean_kernel
def play(state: np.ndarray, params: np.ndarray, action: int) -> None:
    (down, across), cell = WAYS[action // AREA], action % AREA
    step = down * SIDE + across
    state[cell], state[cell + step], state[cell + 2 * step] = HOLE, HOLE, PEG
    state[AREA] -= 1


@lean_kernel
def to_play(state: np.ndarray, params: np.ndarray) -> int:
    return 0


@lean_kernel
def outcome(state: np.ndarray, params: np.ndarray) -> int:
    if state[AREA] == 1:
        return SOLVED
    return ONGOING if legal(state, params, scratch(MOST_MOVES, np.int32)) else UNSOLVED


@lean_kernel
def score(state: np.ndarray, params: np.ndarray) -> float:
    return 1 - state[AREA]


@lean_kernel
def ownership(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """Which pegs will be stranded is the best lesson in why a game fails."""
    for cell in range(AREA):
        out[cell] = state[cell] == PEG


@lean_kernel
def planes(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """Pegs, holes, ones, and the number of pegs."""
    for cell in range(AREA):
        here = out[cell // SIDE, cell % SIDE]
        here[0], here[1], here[2], here[3] = state[cell] == PEG, state[cell] == HOLE, 1, state[AREA]


def move_cells(action: int) -> tuple[int, ...]:
    (down, across), cell = WAYS[action // AREA], action % AREA
    row, col = cell // SIDE + 2 * down, cell % SIDE + 2 * across
    return (cell, row * SIDE + col) if 0 <= row < SIDE and 0 <= col < SIDE else (cell,)


def _with_ways(turn: Symmetry) -> Symmetry:
    """A turn of the board also turns each jump, as it does the neighbours of the centre."""
    beside = [AREA // 2 + down * SIDE + across for down, across in WAYS]
    ways = [beside.index(turn.cells[cell]) for cell in beside]
    return Symmetry(turn.cells, np.concatenate([way * AREA + turn.cells for way in ways]))


def make() -> Game:
    game: Game = Game(
        name="solitaire",
        players=1,
        rows=SIDE,
        cols=SIDE,
        state_size=AREA + 1,
        max_length=PEGS - 1,
        action_planes=4,
        init=init,
        legal=legal,
        play=play,
        to_play=to_play,
        outcome=outcome,
        score=score,
        ownership=ownership,
        planes=planes,
        plane_max=(1, 1, 1, PEGS),
        score_unit=6.0,
        symmetries=tuple(map(_with_ways, all_symmetries(SIDE, SIDE))),
        move_name=lambda action: "-".join(map(game.cell_name, move_cells(action))),
        move_cells=move_cells,
    )
    return game
