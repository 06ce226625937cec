"""A game with double moves, repeating positions and a longest length, and its exact solution.

Take 0 to 3 counters from a pile. Whoever takes 3 moves again, and whoever takes the last one wins.
"""

from functools import cache

from games import FIRST_WINS, ONGOING, SECOND_WINS, Game
from games.jit.compiler import lean_kernel

PILE, MOVER, LAST_MOVER = 0, 1, 2
START, FEWEST = 0, 1


@lean_kernel
def init(state, params):
    state[PILE] = params[START]


@lean_kernel
def legal(state, params, moves):
    count = 0
    for take in range(params[FEWEST], min(state[PILE], 3) + 1):
        moves[count] = take
        count += 1
    return count


@lean_kernel
def play(state, params, action):
    state[PILE] -= action
    state[LAST_MOVER] = state[MOVER]
    state[MOVER] ^= action != 3


@lean_kernel
def to_play(state, params):
    return state[MOVER]


@lean_kernel
def outcome(state, params):
    return ONGOING if state[PILE] else SECOND_WINS if state[LAST_MOVER] else FIRST_WINS


@cache
def make(pile=14, fewest=1, max_length=100):
    return Game(
        name="pile",
        rows=1,
        cols=1,
        state_size=3,
        max_length=max_length,
        action_planes=0,
        extra_actions=4,
        params=(pile, fewest),
        init=init,
        legal=legal,
        play=play,
        to_play=to_play,
        outcome=outcome,
    )


def minimax(position, depth=10**9, guess=None, known=None):
    """The value for player 0, by plain search. `guess` values the positions `depth` moves ahead."""
    known = {} if known is None else known
    if position.over:
        return position.outcome
    if depth == 0:
        return guess(position)
    key = (position.state.tobytes(), position.ply, frozenset(position.seen.tolist()))
    if key not in known:
        values = [minimax(position.play(move), depth - 1, guess, known) for move in position.legal_actions()]
        known[key] = min(values) if position.to_play else max(values)
    return known[key]
