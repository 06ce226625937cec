"""A round of search: gather leaves, ask the network about them, and hand its answers back."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from azero.alphago.apv import Rollouts
from azero.network.encoding import Encoder
from azero.search.mcts.expansion import Evaluator, Model, gather, scatter, tree_width
from azero.search.mcts.tree import Forest
from azero.search.settings import SearchSettings
from games import Game

T = TypeVar("T")


class Leaves:
    """Answers leaves with the game's rules and a network, and under APV-MCTS with rollouts too."""

    follows_rules = True

    def __init__(
        self,
        game: Game,
        encoder: Encoder,
        evaluator: Evaluator,
        settings: SearchSettings,
        rollout_weights: np.ndarray | None = None,
    ) -> None:
        self.evaluator, self.width = evaluator, tree_width(encoder)  # of a node's state
        self.rollouts = Rollouts(game, settings, rollout_weights) if settings.name == "apv" else None
        self.evaluations, self.seconds = 0, 0.0  # the network's work so far
        # Sequential halving starts afresh at each move, though the cache still saves the evaluations.
        self.keeps_trees = self.follows_rules and settings.name != "gumbel"

    def answer(self, forest: Forest, model: Model, per_tree: int, most_nodes: int) -> None:
        """Take up to `per_tree` leaves from each tree that holds fewer than `most_nodes`."""
        if count := (self.rollouts.gather if self.rollouts else gather)(forest, model, per_tree, most_nodes):
            outputs = self._ask(self.evaluator, model.planes[:count])
            scatter(forest, model, outputs.policy, outputs.value, outputs.score)
        if self.rollouts:
            self.rollouts.collect(forest)

    def _ask(self, network: Callable[[np.ndarray], T], inputs: np.ndarray) -> T:
        started = time.perf_counter()
        outputs = network(inputs)
        self.seconds += time.perf_counter() - started
        self.evaluations += len(inputs)
        return outputs
