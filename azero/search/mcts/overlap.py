"""One search on several cores: this thread owns the tree, while others each run the network on a batch."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from azero.network.encoding import Outputs
from azero.search.mcts.expansion import Leaves, back_up_batch
from azero.search.mcts.search import MCTS


class OverlappedMCTS(MCTS):
    """Batches are backed up in the order of their sending, so a seed still repeats a search."""

    def __init__(self, *arguments: Any, threads: int) -> None:
        super().__init__(*arguments)
        self._threads, self._pool = threads, ThreadPoolExecutor(threads, "network")

    def plant(self, trees: int, slots: int, seed: int | list[int]) -> None:
        super().plant(trees, slots, seed)
        self._away: deque[tuple[Leaves, Future[Outputs]]] = deque()

    def step(self, per_tree: int, most_nodes: int) -> None:
        waiting, planes = np.empty_like(self.leaves.waiting), np.empty_like(self.leaves.planes)
        leaves = self.leaves._replace(waiting=waiting, planes=planes)
        while True:
            self.simulate(self.forest, leaves, per_tree, most_nodes)
            if len(planes := self.take_batch(leaves)) or not self._away:
                break
            self._back_up_oldest()  # the search could not go on without it
        if len(planes):
            self._away.append((leaves, self._pool.submit(self.ask, self.network, planes)))
        if len(self._away) == self._threads:
            self._back_up_oldest()

    def settle(self) -> None:
        while self._away:
            self._back_up_oldest()

    def _back_up_oldest(self) -> None:
        leaves, answer = self._away.popleft()
        p, v, score, _ = answer.result()
        back_up_batch(self.forest, leaves, p, v, score)
