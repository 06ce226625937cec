"""AlphaZero's search, of several games at once. Other methods' searches are subclasses."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from azero.network.encoding import Encoder, Evaluator
from azero.search.boards import Boards
from azero.search.mcts import expansion, puct, simulation
from azero.search.mcts.chance import MOST_ROLLS
from azero.search.mcts.expansion import LAST_LEAF, LAST_TREE, LEAF, WAITING, Leaves
from azero.search.mcts.own_rule import selection_from
from azero.search.mcts.root import GUMBEL, PUCT, Kernel
from azero.search.mcts.tree import NO_LIMIT, Forest, new_forest
from azero.search.player import Ban
from azero.search.settings import SearchSettings
from games import Game


class MCTS:
    """`plant` makes the trees, `attach` gives them their games, and each `step` runs one batch."""

    parts: tuple[Kernel, ...] = (puct.select, expansion.expand, expansion.evaluate, simulation.back_up)
    follows_rules = True  # below the root too
    forest: Forest
    leaves: Leaves

    def __init__(
        self,
        game: Game,
        encoder: Encoder,
        network: Evaluator,
        settings: SearchSettings,
        rule: str | None = None,
    ) -> None:
        """`rule` is the text of a user's selection rule."""
        self.game, self.encoder, self.network, self.settings = game, encoder, network, settings
        self.root = GUMBEL if settings.name == "gumbel" else PUCT
        select, *others = self.parts
        self.simulate = simulation.simulator(self.root, selection_from(rule) if rule else select, *others)
        self.keeps_trees = self.follows_rules and not self.root.planned  # from one move to the next
        self.extra_nodes = MOST_ROLLS * bool(game.chances)  # that one simulation may add, beyond its leaf
        self.width = encoder.width + 1  # of a node's state
        self.evaluations, self.seconds = 0, 0.0  # the network's work so far
        self._cache = expansion.new_cache(game.actions)

    def plant(self, trees: int, slots: int, seed: int | list[int]) -> None:
        self.forest = new_forest(self.settings, trees, slots, self.game.actions, self.width, seed)

    def attach(self, boards: Boards, batch: int, shortlist: bool = False, lookahead: bool = False) -> None:
        self.leaves = Leaves(
            boards,
            shortlist,
            lookahead,
            np.empty((0, self.game.actions), np.int32),
            np.empty(self.game.state_size, np.int64),
            np.zeros(3, np.int64),
            np.empty(batch, LEAF),
            np.empty((batch, *self.encoder.full.shape), np.uint8),
            *self._cache,
        )

    def ban(self, bans: Iterable[Ban]) -> None:
        """Until the next `attach`."""
        depths = np.zeros((2, self.game.actions), np.int32)
        for player, move, depth in bans:
            depths[player, self.game.names.index(move)] = min(depth, NO_LIMIT)
        self.leaves = self.leaves._replace(bans=depths)

    def step(self, per_tree: int, most_nodes: int) -> None:
        """Run up to `per_tree` simulations that need the network, in each tree of under `most_nodes`."""
        self.simulate(self.forest, self.leaves, per_tree, most_nodes)
        if len(planes := self.take_batch(self.leaves)):
            p, v, score, _ = self.ask(self.network, planes)
            expansion.back_up_batch(self.forest, self.leaves, p, v, score)

    def settle(self) -> None:
        """Wait for any simulations that outlast their step."""

    def size(self) -> int:
        """How far the largest tree has grown, which limits its batch."""
        return int(self.forest.statuses["nodes"].max())

    def take_batch(self, leaves: Leaves) -> np.ndarray:
        count, leaves.counters[WAITING] = leaves.counters[WAITING], 0
        return leaves.planes[:count]

    def ask[T](self, network: Callable[[Any], T], inputs: np.ndarray) -> T:
        started = time.perf_counter()
        outputs = network(inputs)
        self.seconds += time.perf_counter() - started
        self.evaluations += len(inputs)
        return outputs

    def forget_answers(self) -> None:
        """Empty the cache, because the network has changed."""
        self._cache[0][:] = 0

    def last_line(self) -> tuple[int, list[int]]:
        """The tree that was expanded last, and the actions from its root to that leaf."""
        t, slot, actions = self.leaves.counters[LAST_TREE], self.leaves.counters[LAST_LEAF], list[int]()
        while 0 < slot < self.forest.statuses[t]["nodes"]:
            actions.insert(0, int(self.forest.nodes[t, slot]["action"]))
            slot = self.forest.nodes[t, slot]["parent"]
        return t, actions
