"""APV-MCTS (Silver et al., 2016): every simulation ends in a rollout, and a new leaf also asks the network.

The tree, its selection rule and its two back-ups are in tree.py and puct.py. One thread owns the tree.
It hands each batch of rollouts to another thread, runs the network meanwhile, and backs the rollouts up
whenever they have come back. Until then their paths carry a virtual loss.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from azero.search.mcts.expansion import Model, open_leaf, score_unit, utility_of
from azero.search.mcts.puct import next_leaf
from azero.search.mcts.tree import NONE, UNPROVEN, Forest, back_up_rollout
from azero.search.playouts import playout_weights
from azero.search.settings import SearchSettings
from games import Game
from games.contract import rules
from games.jit.compiler import copy_into, kernel, lean_kernel
from games.rng import random_bits

JOB = np.dtype(
    [
        ("seed", np.uint64),
        ("value", np.float64),  # the rollout's result, for player 0
        ("score", np.float64),  # in units of `score_unit`
        ("tree", np.int32),
        ("slot", np.int32),
        ("ply", np.int64),
    ]
)


class Jobs(NamedTuple):
    """A batch of rollouts. It shares no memory with the tree, so any thread may run it."""

    jobs: np.ndarray  # JOB (rollouts,)
    rows: np.ndarray  # int64 (rollouts, state and parameters)


@lean_kernel
def _gather(forest: Forest, model: Model, per_tree: int, most_nodes: int, out: Jobs) -> tuple[int, int]:
    """Start up to `per_tree` simulations in each tree. Returns how many need the network, and a rollout."""
    size, batch, count = model.encoder.rules.state_size, 0, 0
    for t in range(len(forest.trees)):
        limit = count + per_tree
        while count < limit and forest.trees[t].nodes < most_nodes:
            slot = next_leaf(forest, t)
            if slot == NONE:
                break
            node = forest.nodes[t, slot]
            if node.edges == 0:
                batch = open_leaf(forest, model, t, slot, batch)
            if node.proof == UNPROVEN:
                job, row = out.jobs[count], out.rows[count]
                job.tree, job.slot, job.ply = t, slot, model.plies[t] + node.depth
                job.seed = random_bits(forest.rng)
                copy_into(row, forest.states[t, slot, :size])
                copy_into(row[size:], model.params[t])
                count += 1
    return batch, count


@kernel
def roll_out(game: Any, weights: np.ndarray, jobs: np.ndarray, rows: np.ndarray) -> None:
    """Play each of `rows` out in place, and write the result to its job: see Jobs."""
    rng, moves = np.empty(1, np.uint64), np.empty(game.actions, np.int32)
    for i in range(len(jobs)):
        job, state, params = jobs[i], rows[i, : game.state_size], rows[i, game.state_size :]
        rng[0] = job.seed
        rules.playout(game, state, params, weights, rng, game.max_length - job.ply, moves)
        job.value = rules.outcome(game, state, params, game.max_length)
        job.score = rules.score(game, state, params) / score_unit(game.rows * game.cols)


@lean_kernel
def _back_up(forest: Forest, jobs: np.ndarray) -> None:
    for job in jobs:
        back_up_rollout(
            forest, job.tree, job.slot, job.value, utility_of(forest.config, job.value, job.score)
        )


class Rollouts:
    """The rollouts of one forest. A round of search is `gather`, the network, `scatter`, then `collect`."""

    def __init__(self, game: Game, settings: SearchSettings, weights: np.ndarray | None = None) -> None:
        self.count = 0  # of rollouts so far
        self._game, self._needed = game, settings.lam > 0
        self._weights = playout_weights(game, settings.rollouts, weights)
        self._threads = (settings.rollout_threads or 0) * self._needed
        self._pool = ThreadPoolExecutor(self._threads, "rollouts") if self._threads else None
        self._away: list[Future[Jobs]] = []
        self._own: Jobs | None = None  # the batch that no other thread had time for

    def gather(self, forest: Forest, model: Model, per_tree: int, most_nodes: int) -> int:
        """Like model.gather, and it sets the rollouts going."""
        most, width = per_tree * len(forest.trees), self._game.state_size + model.params.shape[1]
        out = Jobs(np.zeros(most, JOB), np.empty((most, width), np.int64))
        batch, count = _gather(forest, model, per_tree, most_nodes, out)
        out = Jobs(out.jobs[:count], out.rows[:count])
        self.count += count * self._needed
        if count == 0:  # the search is done, or can do nothing more until it has some results
            self.collect(forest, wait=True)
        elif self._pool and len(self._away) <= self._threads:  # one batch waits, so that no thread idles
            self._away.append(self._pool.submit(self._run, out))
        else:
            self._own = out
        return batch

    def _run(self, batch: Jobs) -> Jobs:
        if self._needed:  # at λ = 0 a simulation only counts as a visit
            roll_out(self._game.rules, self._weights, *batch)
        return batch

    def collect(self, forest: Forest, wait: bool = False) -> None:
        """Back up the rollouts that have ended or, with `wait`, all of them."""
        own, self._own = self._own, None
        if own is not None:
            _back_up(forest, self._run(own).jobs)
        for future in [future for future in self._away if wait or future.done()]:
            self._away.remove(future)
            _back_up(forest, future.result().jobs)

    def abandon(self) -> None:
        """Forget the rollouts under way, whose tree is gone."""
        self._away, self._own = [], None
