"""Leapers: a game file with an 8x10 board, 4,000 actions and positions that repeat.

A piece leaps to any cell within three rows and columns, or waits. The first to take three pieces wins.
Action plane 7 * (down + 3) + (across + 3) is a leap from the action's cell, and plane 49 is the wait.
"""

import games

ROWS, COLS, REACH, GOAL = 8, 10, 3, 3
AREA, SPAN = ROWS * COLS, 2 * REACH + 1
WAIT = SPAN * SPAN
MOVER, TAKEN = AREA, AREA + 1


@games.kernel
def init(state, params):
    state[:COLS], state[AREA - COLS : AREA] = 2, 1


@games.kernel
def target(action):
    """The cell where the piece lands, or -1 off the board."""
    plane, cell = divmod(action, AREA)
    if plane == WAIT:
        return cell
    row, col = cell // COLS + plane // SPAN - REACH, cell % COLS + plane % SPAN - REACH
    return row * COLS + col if 0 <= row < ROWS and 0 <= col < COLS else -1


@games.kernel
def legal(state, params, moves):
    count, mine = 0, 1 + state[MOVER]
    for cell in range(AREA):
        if state[cell] == mine:
            for action in range(cell, (WAIT + 1) * AREA, AREA):
                if action >= WAIT * AREA or (target(action) >= 0 and state[target(action)] != mine):
                    moves[count] = action
                    count += 1
    return count


@games.kernel
def play(state, params, action):
    mover = state[MOVER]
    state[action % AREA] = 0
    state[TAKEN + mover] += state[target(action)] != 0
    state[target(action)] = 1 + mover
    state[MOVER] = 1 - mover


@games.kernel
def to_play(state, params):
    return state[MOVER]


@games.kernel
def outcome(state, params):
    if state[TAKEN] == GOAL:
        return games.FIRST_WINS
    return games.SECOND_WINS if state[TAKEN + 1] == GOAL else games.ONGOING


@games.kernel
def score(state, params):
    return state[TAKEN] - state[TAKEN + 1]


def turn(name):
    """The leaps turn as the cells of a 7x7 board do."""
    return games.symmetry(name, ROWS, COLS, planes=[*games.symmetry(name, SPAN, SPAN).cells, WAIT])


def make():
    def move_cells(action):
        return (action % AREA, max(0, target(action)))

    game = games.Game(
        name="leapers",
        rows=ROWS,
        cols=COLS,
        state_size=AREA + 3,
        max_length=40,
        action_planes=WAIT + 1,
        init=init,
        legal=legal,
        play=play,
        to_play=to_play,
        outcome=outcome,
        score=score,
        symmetries=(turn("mirror"),),
        second_view=turn("flip"),
        move_name=lambda action: "-".join(map(game.cell_name, move_cells(action))),
        move_cells=move_cells,
    )
    return game
