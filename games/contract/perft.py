"""Counting sequences of moves, to compare a game's rules with published figures."""

from typing import Any

import numpy as np

from games.contract import rules
from games.contract.game import Game
from games.contract.rules import ONGOING
from games.errors import UserError
from games.jit.compiler import copy_into, lean_kernel


def perft(game: Game, depth: int) -> int:
    """How many sequences of exactly `depth` legal moves there are from the first position."""
    if depth < 0:
        raise UserError(f"depth must be 0 or more, not {depth}")
    if not 0 < depth <= game.max_length:
        return int(depth == 0)
    start = game.start()
    states, moves = np.tile(start.state, (depth, 1)), np.empty((depth, game.actions), np.int32)
    return int(_perft(game.rules, start.params, states, moves, *np.zeros((2, depth), np.int64)))


@lean_kernel
def _perft(
    game: Any,
    params: np.ndarray,
    states: np.ndarray,
    moves: np.ndarray,
    untried: np.ndarray,
    seen: np.ndarray,
) -> int:
    """A depth-first walk. Each array has a row for each ply."""
    total = ply = 0
    while True:
        if rules.outcome(game, states[ply], params, ply) == ONGOING:
            seen[ply] = rules.repeat_key(game, states[ply], params)
            untried[ply] = rules.allowed(game, states[ply], params, seen[: ply + 1], moves[ply])
        if ply == len(states) - 1:
            total, untried[ply] = total + untried[ply], 0
        while untried[ply] == 0:
            if ply == 0:
                return total
            ply -= 1
        untried[ply] -= 1
        copy_into(states[ply + 1], states[ply])
        rules.play(game, states[ply + 1], params, moves[ply, untried[ply]])
        ply += 1
