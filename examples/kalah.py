"""A game for azero, with counters: Kalah. Sow a pit's seeds one by one, and end with most in your store.

A last seed in your store gives another move, and one in an empty pit of yours takes the pit opposite. Try
`game.seeds=3`. Counts are no board, so the game has one cell, and gets a network of dense layers.
"""

import numpy as np

import games

PITS = 6
SIDE = PITS + 1  # the state has each player's pits and store, in the order of sowing, then the mover
MOVER = 2 * SIDE
SEEDS = 0  # the one parameter
STEPS = 14  # a pit's seeds are shown as "at least 1", "at least 2" and so on, beside their number


@games.kernel
def init(state, params):
    state[:MOVER] = params[SEEDS]
    state[PITS] = state[SIDE + PITS] = 0


@games.kernel
def legal(state, params, moves):
    count = 0
    for pit in range(PITS):
        if state[SIDE * state[MOVER] + pit]:
            moves[count] = pit
            count += 1
    return count


@games.kernel
def play(state, params, action):
    first = SIDE * state[MOVER]
    at, store, hand = first + action, first + PITS, state[first + action]
    state[at] = 0
    while hand:
        at = (at + 1) % MOVER
        if at != (store + SIDE) % MOVER:
            state[at] += 1
            hand -= 1
    across = 2 * PITS - at
    if first <= at < store and state[at] == 1 and state[across]:
        state[store] += 1 + state[across]
        state[at] = state[across] = 0
    if at != store:
        state[MOVER] = 1 - state[MOVER]


@games.kernel
def to_play(state, params):
    return state[MOVER]


@games.kernel
def score(state, params):
    """At the end, each player keeps the seeds on their side."""
    return state[:SIDE].sum() - state[SIDE:MOVER].sum()


@games.kernel
def outcome(state, params):
    if state[:PITS].any() and state[SIDE : SIDE + PITS].any():
        return games.ONGOING
    return np.sign(score(state, params))


@games.kernel
def planes(state, params, out):
    """All that play depends on, starting from the mover's first pit."""
    for place in range(MOVER):
        seeds, first = state[(place + SIDE * state[MOVER]) % MOVER], (STEPS + 1) * place
        out[0, 0, first] = seeds
        out[0, 0, first + 1 : first + 1 + min(seeds, STEPS)] = 1


def draw(state, params):
    north, south = ("".join(f"{n:3}" for n in pits) for pits in (state[2 * PITS : PITS : -1], state[:PITS]))
    return f"North {state[SIDE + PITS]:2}{north}\nSouth   {south}  {state[PITS]}\npit       1  2  3  4  5  6"


def make(seeds=4):
    return games.Game(
        name="kalah",
        rows=1,
        cols=1,
        params=(seeds,),
        state_size=MOVER + 1,
        max_length=300,
        action_planes=0,
        extra_actions=PITS,
        init=init,
        legal=legal,
        play=play,
        to_play=to_play,
        outcome=outcome,
        score=score,
        score_unit=3 * seeds,
        planes=planes,
        plane_max=(2 * PITS * seeds, *[1] * STEPS) * MOVER,
        draw=draw,
        move_name=lambda pit: str(pit + 1),
        player_names=("South", "North"),
    )
