"""Fitting the fast rollout policy of games.go.patterns: softmax regression, by AdaGrad."""

import math

import numpy as np

from azero.alphazero.episodes import Episodes
from games.go import board, patterns, rules
from games.jit.compiler import kernel

RATE = 0.12
CAUTION = 1.0  # AdaGrad's starting sum, which keeps a rare pattern's weight near 1
WIDEST = 9.0  # a linear weight stays within this, so that products of their exponentials stay finite

WEIGHT = np.dtype([("linear", np.float32), ("squares", np.float32)])


def new_fit() -> np.ndarray:
    """float32 (weights, 2): each linear weight, and the sum of its squared gradients."""
    return np.tile(np.array([0, CAUTION], np.float32), (patterns.WEIGHTS, 1))


def tempered(fit: np.ndarray) -> np.ndarray:
    """The fit as rollouts use it: surer of itself, and keener to answer the last move.

    Good players leave a settled place alone, but a rollout that does so upsets it. These factors were chosen
    by how well rollouts then agree with a trained value network.
    """
    result = fit.copy()
    linear = result[:, 0]
    linear[: patterns.PLACE] *= 1.2
    linear[patterns.PLACE :] *= 1.5
    linear[patterns.SELF_ATARI : patterns.CAPTURE] *= 2
    linear[patterns.CAPTURE : patterns.ESCAPE] += math.log(4)
    linear[patterns.NEAR : patterns.SQUARE_REPLY] += math.log(8)
    return result


def weights_of(fit: np.ndarray) -> np.ndarray:
    """What the playout takes, in the precision in which it is stored."""
    return np.minimum(np.exp(fit[:, 0]), np.finfo(np.float16).max).astype(np.float16)


@kernel
def _learn(
    fit: np.ndarray, features: np.ndarray, playable: np.ndarray, played: int, rate: float, chances: np.ndarray
) -> tuple[bool, float]:
    """One position. Returns whether the played point was the favourite, and its chance."""
    chances[:] = 0
    for feature in features:
        chances[feature.point] += fit[feature.weight].linear
    total = rival = 0.0
    for point in range(len(playable)):
        chances[point] = math.exp(chances[point]) if playable[point] > 0 else 0.0
        total += chances[point]
        rival = max(rival, chances[point] * (point != played))
    for feature in features[: len(features) * (rate > 0)]:
        weight = fit[feature.weight]
        if playable[feature.point] > 0:
            gradient = (feature.point == played) - chances[feature.point] / total
            weight.squares += gradient * gradient
            top = 0.0 if patterns.SELF_ATARI <= feature.weight < patterns.CAPTURE else WIDEST
            weight.linear = min(
                top, max(-WIDEST, weight.linear + rate * gradient / math.sqrt(weight.squares))
            )
        elif playable[feature.point] < 0 and feature.weight < patterns.PLACE:
            weight.linear = -np.inf  # eyes and suicides are refused anyway; this saves drawing them first
    return chances[played] > rival, chances[played] / total


@kernel
def _visit(
    fit: np.ndarray, games: Episodes, order: np.ndarray, turns: np.ndarray, rate: float, state: np.ndarray
) -> tuple[int, int, int, float]:
    starts, size = np.cumsum(games.lengths) - games.lengths, games.params[0, board.SIZE]
    features, points = np.empty(patterns.MOST_FEATURES, patterns.FEATURE), len(board.points_of(state))
    playable, chances = np.empty(points, np.int8), np.empty(points)
    moves = hits = fitted = 0
    loss = 0.0
    for entry in order:
        g, turn = divmod(entry, len(turns))
        state[:] = 0
        rules.init(state, games.params[g])
        for at in range(starts[g], starts[g] + games.lengths[g]):
            action = turns[turn, games.actions[at]]
            if games.counts[at] or games.values[at]:  # self-play's quick moves too: they show the endgame
                count = patterns.describe(state, size, features, playable)
                moves += 1
                played = board.point_of(size, action)
                if playable[played] > 0:
                    hit, chance = _learn(fit, features[:count], playable, played, rate, chances)
                    hits, fitted, loss = hits + hit, fitted + 1, loss - math.log(chance)
            rules.play(state, games.params[g], action)
    return moves, hits, fitted, loss


def visit(
    fit: np.ndarray, games: Episodes, order: np.ndarray, turns: np.ndarray, rate: float
) -> dict[str, float]:
    """Go through some games, learning unless `rate` is 0. Returns the accuracy and the loss.

    `turns` is (symmetries, actions), and an entry of `order` is game × symmetries + symmetry. A move that the
    policy cannot make, such as a pass, counts as a miss, and is left out of the loss.
    """
    state = np.empty(board.state_size(games.params[0, board.SIZE]), np.int64)
    moves, hits, fitted, loss = _visit(
        fit.view(WEIGHT)[:, 0], games, order, turns.astype(np.int64), float(rate), state
    )
    return {"accuracy": hits / max(1, moves), "loss": loss / max(1, fitted)}
