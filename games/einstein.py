"""EinStein würfelt nicht. Roll a die, and step the cube of that number towards the far corner.

If that cube is gone, the nearest higher or lower one moves. A step captures any cube, one's own too. Reaching
the far corner, or taking every enemy cube, wins. Black starts at the top left, and moves first. Before
that, chance sets out each side's cubes, one at a time.

An action is a cell in one of seven planes: Black's steps across, diagonally and down, White's opposite
ones, and the setting out of a cube. The six extra actions are the die's faces.
"""

import numpy as np

from games.contract.game import Game
from games.contract.rules import ONGOING
from games.contract.symmetry import symmetry
from games.jit.compiler import inline_kernel, lean_kernel
from games.rng import CHANCE

SIDE, AREA, CUBES = 5, 25, 6
SETTING_OUT, FIRST_FACE = 6 * AREA, 7 * AREA  # actions
STEPS = (1, SIDE + 1, SIDE)  # Black's, in cells
HOME = (0, 1, 2, 5, 6, 10)  # Black's; White's lie opposite
GONE = -1
# The state: where each of Black's cubes is, then each of White's, then these.
MOVER, DIE, SET_OUT, RESULT, STATE_SIZE = range(2 * CUBES, 2 * CUBES + 5)
OWN, ENEMY, ONES, MOVABLE, ODDS, NUMBERS = 0, 1, 2, 3, 4, 6  # planes; the last two for each side


@inline_kernel
def opposite(cell: int, player: int) -> int:
    """The cell that is to `player` what `cell` is to Black."""
    return AREA - 1 - cell if player else cell


@inline_kernel
def cube_at(state: np.ndarray, cell: int) -> int:
    for cube in range(2 * CUBES):
        if state[cube] == cell:
            return cube
    return GONE


@inline_kernel
def may_move(state: np.ndarray, cube: int, die: int) -> bool:
    """Whether it is on the board, and no other cube of its side is as near the die's number on its way."""
    wanted = cube // CUBES * CUBES + die - 1
    for other in range(min(cube, wanted), max(cube, wanted) + 1):
        if (state[other] != GONE) != (other == cube):
            return False
    return True


@lean_kernel
def init(state: np.ndarray, params: np.ndarray) -> None:
    state[: 2 * CUBES], state[RESULT] = GONE, ONGOING


@lean_kernel
def to_play(state: np.ndarray, params: np.ndarray) -> int:
    return state[MOVER] if state[DIE] else CHANCE


@lean_kernel
def outcome(state: np.ndarray, params: np.ndarray) -> int:
    return state[RESULT]


@lean_kernel
def legal(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    mover, count = state[MOVER], 0
    for i in range(CUBES):
        cube = CUBES * mover + i
        if state[SET_OUT] < 2 * CUBES:
            cell = opposite(HOME[i], state[SET_OUT] // CUBES)
            moves[count] = SETTING_OUT + cell
            count += cube_at(state, cell) == GONE
        elif not state[DIE]:
            moves[count] = FIRST_FACE + i
            count += 1
        elif may_move(state, cube, state[DIE]):
            row, col = divmod(opposite(state[cube], mover), SIDE)
            for way in range(3):
                moves[count] = (3 * mover + way) * AREA + state[cube]
                count += (way == 2 or col < SIDE - 1) and (way == 0 or row < SIDE - 1)
    return count


@lean_kernel
def chances(state: np.ndarray, params: np.ndarray, rolls: np.ndarray, out: np.ndarray) -> None:
    out[:] = 1 / len(rolls)


@lean_kernel
def play(state: np.ndarray, params: np.ndarray, action: int) -> None:
    mover, (plane, cell) = state[MOVER], divmod(action, AREA)
    if action >= FIRST_FACE:
        state[DIE] = 1 + action - FIRST_FACE
    elif action >= SETTING_OUT:
        state[state[SET_OUT]] = cell
        state[SET_OUT] += 1
    else:
        target = cell + (1 - 2 * mover) * STEPS[plane % 3]
        if cube_at(state, target) != GONE:
            state[cube_at(state, target)] = GONE
        state[cube_at(state, cell)] = target
        state[MOVER], state[DIE] = 1 - mover, 0
        enemies = 0
        for cube in range(CUBES * (1 - mover), CUBES * (2 - mover)):
            enemies += state[cube] != GONE
        if not enemies or target == opposite(AREA - 1, mover):
            state[RESULT] = 1 - 2 * mover


@lean_kernel
def cells(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    for cube in range(2 * CUBES):
        if state[cube] != GONE:
            out[state[cube]] = 1 + cube // CUBES


@lean_kernel
def planes(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """Each side's cubes, ones, and the cubes that may move; how many faces move each cube; their numbers."""
    out[:, :, ONES] = 1
    for cube in range(2 * CUBES):
        if state[cube] != GONE:
            here, side = out[state[cube] // SIDE, state[cube] % SIDE], int(cube // CUBES != state[MOVER])
            here[OWN + side] = here[NUMBERS + CUBES * side + cube % CUBES] = 1
            here[MOVABLE] = not side and may_move(state, cube, state[DIE])
            for die in range(1, CUBES + 1):
                here[ODDS + side] += may_move(state, cube, die)


def labels(state: np.ndarray, params: np.ndarray) -> list[str]:
    numbers = {cell: str(cube % CUBES + 1) for cube, cell in enumerate(state[: 2 * CUBES].tolist())}
    return [numbers.get(cell, "") for cell in range(AREA)]


def move_cells(action: int) -> tuple[int, ...]:
    plane, cell = divmod(action, AREA)
    if action >= SETTING_OUT:
        return ()
    target = cell + (1 - 2 * (plane // 3)) * STEPS[plane % 3]
    return (cell, target) if 0 <= target < AREA and abs(target % SIDE - cell % SIDE) < 2 else (cell,)


def make() -> Game:
    def move_name(action: int) -> str:
        if action >= FIRST_FACE:
            return str(1 + action - FIRST_FACE)
        return "-".join(map(game.cell_name, move_cells(action) or (action % AREA,)))

    game: Game = Game(
        name="einstein",
        rows=SIDE,
        cols=SIDE,
        state_size=STATE_SIZE,
        max_length=2 * CUBES + 2 * 2 * CUBES * 2 * (SIDE - 1),
        action_planes=7,
        extra_actions=CUBES,
        init=init,
        legal=legal,
        play=play,
        to_play=to_play,
        outcome=outcome,
        chances=chances,
        cells=cells,
        planes=planes,
        plane_max=(1, 1, 1, 1, CUBES, CUBES, *[1] * 2 * CUBES),
        symmetries=(symmetry("transpose", SIDE, SIDE, planes=(2, 1, 0, 5, 4, 3, 6), extras=CUBES),),
        second_view=symmetry("half_turn", SIDE, SIDE, planes=(3, 4, 5, 0, 1, 2, 6), extras=CUBES),
        move_name=move_name,
        move_cells=move_cells,
        labels=labels,
    )
    return game
