"""AlphaGo's tree policy, which gives a search its priors where there is no policy network.

It is the rollout policy as it was fitted, before it is tempered for rollouts.
"""

from typing import Any

import numpy as np

from azero.alphago.apv import APV
from azero.alphago.method import ROLLOUT, AlphaGo, needed
from azero.network.encoding import Encoder, Outputs
from azero.search.mcts.expansion import Leaves
from azero.search.mcts.tree import Forest
from azero.search.settings import SearchSettings
from games import Game
from games.go import board, patterns
from games.jit.compiler import kernel

PASS, REFUSED = 5.0, 10.0  # how far under the best logit are a pass, and a move that rollouts never make


@kernel
def _logits(forest: Forest, leaves: Leaves, count: int, linear: np.ndarray) -> np.ndarray:
    """For each waiting leaf, as a network would give them."""
    game, features = leaves.boards.encoder.rules, np.empty(patterns.MOST_FEATURES, patterns.FEATURE)
    logits, size = np.empty((count, game.actions), np.float32), game.rows
    for i, leaf in enumerate(leaves.waiting[:count]):
        state = forest.states[leaf.tree, leaf.slot, : game.state_size]
        playable, sums = np.empty(len(board.points_of(state)), np.int8), np.zeros(len(board.points_of(state)))
        for feature in features[: patterns.describe(state, size, features, playable)]:
            sums[feature.point] += linear[feature.weight]
        best = sums[playable > 0].max() if (playable > 0).any() else 0.0
        places = leaves.boards.encoder.actions[leaf.facing, leaf.symmetry]
        for action in range(size * size):
            point = board.point_of(size, action)
            logits[i, places[action]] = sums[point] if playable[point] > 0 else best - REFUSED
        logits[i, places[-1]] = best - PASS
    return logits


class WithTreePolicy(AlphaGo):
    def __init__(self, linear: np.ndarray) -> None:
        self._linear = np.ascontiguousarray(linear)

    def search(
        self, game: Game, encoder: Encoder, network: Any, settings: SearchSettings, rule: str | None
    ) -> APV:
        values = needed(network, game.actions, policy=False, value=settings.lam < 1)

        def evaluate(planes: np.ndarray) -> Outputs:
            return values(planes)._replace(
                policy=_logits(mcts.forest, mcts.leaves, len(planes), self._linear)
            )

        mcts = APV(game, encoder, evaluate, settings, rule, network.extras.get(ROLLOUT))
        return mcts
