"""Games written out by hand, as self-play would record them."""

import numpy as np

from azero.alphazero.episodes import WEIGHT_MAX, Episodes


def episode(game, moves, targets, values=None, outcome=None):
    """One game. `targets` gives, by ply, the policy by move name."""
    line = [game.start()]
    for move in moves.split():
        line.append(line[-1].play(move))
    end, owners = line[-1], np.zeros(game.area if game.ownership else 0, np.int8)
    if game.ownership:
        game.kernels.ownership(end.state, end.params, owners)
    entries = [(line[ply].action_of(move), p) for ply in sorted(targets) for move, p in targets[ply].items()]
    return Episodes(
        end.params[None],
        np.array([end.ply], np.int32),
        np.array([end.outcome if outcome is None else outcome], np.int8),
        np.array([True]),
        np.array([end.score or 0], np.float32),
        owners[None],
        np.array([each.action for each in line[1:]], np.uint16),
        np.array(values or [0] * end.ply, np.float32),
        np.array([len(targets.get(ply, ())) for ply in range(end.ply)], np.uint16),
        np.array([action for action, _ in entries], np.uint16),
        np.array([round(p * WEIGHT_MAX) for _, p in entries], np.uint16),
    )
