"""A game for azero, with chance: Pig. Roll a die as often as you dare, then hold to bank the turn's total.

A 1 loses that total and ends the turn. The first to reach the goal wins. Try `game.goal=30`.
"""

import games

ROLL, HOLD, FIRST_FACE = 0, 1, 2  # the actions: a player's two, then the outcomes of the die
TURN, MOVER, ROLLING, STATE_SIZE = range(2, 6)  # the state starts with each player's banked points
GOAL = 0  # the one parameter


@games.kernel
def init(state, params):
    """Nobody has any points."""


@games.kernel
def to_play(state, params):
    return games.CHANCE if state[ROLLING] else state[MOVER]


@games.kernel
def legal(state, params, moves):
    """When chance is to play, these are the outcomes of its roll."""
    first, count = (FIRST_FACE, 6) if state[ROLLING] else (ROLL, 2 if state[TURN] else 1)
    for i in range(count):
        moves[i] = first + i
    return count


@games.kernel
def chances(state, params, rolls, out):
    """The probability of each of `rolls`."""
    out[:] = 1 / 6


@games.kernel
def play(state, params, action):
    face = action - FIRST_FACE + 1
    state[ROLLING] = action == ROLL
    if action == HOLD:
        state[state[MOVER]] += state[TURN]
    if action == HOLD or face == 1:
        state[TURN], state[MOVER] = 0, 1 - state[MOVER]
    elif face > 1:
        state[TURN] += face


@games.kernel
def outcome(state, params):
    if state[state[MOVER]] + state[TURN] < params[GOAL]:
        return games.ONGOING
    return games.FIRST_WINS if state[MOVER] == 0 else games.SECOND_WINS


@games.kernel
def planes(state, params, out):
    own, other = state[state[MOVER]], state[1 - state[MOVER]]
    out[0, 0, 0], out[0, 0, 1], out[0, 0, 2], out[0, 0, 3] = own, other, state[TURN], own + state[TURN]


def make(goal=100):
    return games.Game(
        name="pig",
        rows=1,
        cols=1,
        params=(goal,),
        state_size=STATE_SIZE,
        max_length=20 * goal + 100,
        action_planes=0,
        extra_actions=FIRST_FACE + 6,
        init=init,
        legal=legal,
        play=play,
        to_play=to_play,
        outcome=outcome,
        chances=chances,
        planes=planes,
        plane_max=(goal,) * 4,
        draw=lambda state, params: f"First {state[0]}, Second {state[1]}; this turn {state[TURN]}",
        move_name=lambda action: ("roll", "hold", *"123456")[action],
        player_names=("First", "Second"),
    )
