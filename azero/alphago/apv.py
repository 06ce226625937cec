"""APV-MCTS (Silver et al., 2016): every simulation ends in a rollout, and a new leaf also asks the network.

One thread owns the tree. It hands each batch of rollouts to another thread, runs the network meanwhile, and
backs the rollouts up whenever they have come back. Until then their paths carry a virtual loss.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from azero.alphago import tallies
from azero.network.encoding import Encoder, Evaluator
from azero.search.mcts import expansion
from azero.search.mcts.expansion import Leaves, take_answer, utility_of
from azero.search.mcts.search import MCTS
from azero.search.mcts.tree import UNPROVEN, Forest, Tree, tree_of
from azero.search.playouts import playout_weights
from azero.search.settings import SearchSettings
from games import Game
from games.contract import rules
from games.jit.compiler import copy_into, inline_kernel, kernel, lean_kernel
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
Jobs = tuple[np.ndarray, np.ndarray]  # JOB (rollouts,), and int64 (rollouts, state and parameters)


class Work(NamedTuple):
    """The network's batch, and the rollouts', which shares no memory with the tree: any thread may run it."""

    leaves: Leaves
    jobs: np.ndarray
    rows: np.ndarray
    queued: np.ndarray  # int64 (1,): how many jobs there are


@inline_kernel
def expand(tree: Tree, leaf: int, work: Work) -> None:
    expansion.expand(tree, leaf, work.leaves)
    tallies.clear(tree, leaf)


@inline_kernel
def evaluate(tree: Tree, leaf: int, work: Work) -> tuple[bool, float, float]:
    """Start a rollout, unless the leaf is proven. The network is asked only the first time."""
    node, boards = tree.nodes[leaf], work.leaves.boards
    if node.proof != UNPROVEN:
        return True, float(node.proof), np.float64(node.V)
    if not node.evaluated:
        cached, value, utility = expansion.evaluate(tree, leaf, work.leaves)
        if cached:
            tallies.back_up_network(tree, leaf, value, utility)
    job, row, size = work.jobs[work.queued[0]], work.rows[work.queued[0]], boards.encoder.rules.state_size
    work.queued[0] += 1
    job.tree, job.slot, job.ply = tree.number, leaf, boards.plies[tree.number] + node.depth
    job.seed = random_bits(tree.rng)
    copy_into(row, tree.states[leaf, :size])
    copy_into(row[size:], boards.params[tree.number])
    return False, 0.0, 0.0


@kernel
def roll_out(game: Any, weights: np.ndarray, jobs: np.ndarray, rows: np.ndarray) -> None:
    """Play each of `rows` out in place, and write the result to its job."""
    rng, moves = np.empty(1, np.uint64), np.empty(game.actions, np.int32)
    for i in range(len(jobs)):
        job, state, params = jobs[i], rows[i, : game.state_size], rows[i, game.state_size :]
        rng[0] = job.seed
        rules.playout(game, state, params, weights, rng, game.max_length - job.ply, moves)
        job.value = rules.outcome(game, state, params, game.max_length)
        job.score = rules.score(game, state, params) / game.score_unit


@lean_kernel
def _back_up_answers(forest: Forest, leaves: Leaves, p: np.ndarray, v: np.ndarray, score: np.ndarray) -> None:
    for i in range(len(v)):
        waiting = leaves.waiting[i]
        tree = tree_of(forest, waiting.tree)
        value, utility = take_answer(tree, leaves, waiting, p[i], v[i], score[i])
        tallies.back_up_network(tree, waiting.slot, value, utility)


@lean_kernel
def _back_up_rollouts(forest: Forest, jobs: np.ndarray) -> None:
    for job in jobs:
        utility = utility_of(forest.config, job.value, job.score)
        tallies.back_up_rollout(tree_of(forest, job.tree), job.slot, job.value, utility)


class APV(MCTS):
    parts = (tallies.select, expand, evaluate, tallies.back_up_both)

    def __init__(
        self,
        game: Game,
        encoder: Encoder,
        network: Evaluator,
        settings: SearchSettings,
        rule: str | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        """`weights` replace the shipped ones of the rollout policy."""
        super().__init__(game, encoder, network, settings, rule)
        self.width += tallies.WORDS
        self.rollouts = 0  # so far
        self._weights = playout_weights(game, settings.rollouts, weights)
        self._threads = (settings.rollout_threads or 0) if settings.lam else 0
        self._pool = ThreadPoolExecutor(self._threads, "rollouts") if self._threads else None

    def plant(self, trees: int, slots: int, seed: int | list[int]) -> None:
        super().plant(trees, slots, seed)
        self.forest.config["ripe"] = self.settings.expand_after
        self._away: list[Future[Jobs]] = []

    def size(self) -> int:
        return int(self.forest.nodes["N"][:, 0].max()) if super().size() else 0

    def step(self, per_tree: int, most_nodes: int) -> None:
        most, width = per_tree * len(self.forest.statuses), self.game.state_size + len(self.game.params)
        work = Work(
            self.leaves, np.zeros(most, JOB), np.empty((most, width), np.int64), np.zeros(1, np.int64)
        )
        self.simulate(self.forest, work, per_tree, most_nodes)
        jobs: Jobs | None = work.jobs[: (count := int(work.queued[0]))], work.rows[:count]
        self.rollouts += count if self.settings.lam else 0
        if count == 0:  # the search is done, or can do nothing more until it has some results
            return self.settle()
        if self._pool and len(self._away) <= self._threads:  # one batch waits, so that no thread idles
            self._away.append(self._pool.submit(self._roll_out, jobs))
            jobs = None
        if len(planes := self.take_batch(self.leaves)):
            p, v, score, _ = self.ask(self.network, planes)
            _back_up_answers(self.forest, self.leaves, p, v, score)
        if jobs is not None:  # no other thread had time for them
            _back_up_rollouts(self.forest, self._roll_out(jobs)[0])
        self._collect([future for future in self._away if future.done()])

    def settle(self) -> None:
        self._collect(list(self._away))

    def _roll_out(self, jobs: Any) -> Jobs:
        if self.settings.lam:  # at λ = 0 a simulation only counts as a visit
            roll_out(self.game.rules, self._weights, *jobs)
        return jobs

    def _collect(self, futures: list[Future[Jobs]]) -> None:
        for future in futures:
            self._away.remove(future)
            _back_up_rollouts(self.forest, future.result()[0])
