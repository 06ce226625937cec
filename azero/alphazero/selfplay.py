"""Self-play: many games at once, each moving as soon as its own search is done."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from azero.alphazero import shortcuts
from azero.alphazero.episodes import WEIGHT_MAX, Episodes
from azero.alphazero.settings import PlaySettings
from azero.search.boards import Boards, final_counts, make_move, new_boards, roll
from azero.search.mcts.root import Kernel
from azero.search.mcts.search import MCTS
from azero.search.mcts.tree import NO_LIMIT, NONE, Forest, begin, grown, is_done, keep_subtree, tree_of
from games.contract.rules import ONGOING
from games.jit.compiler import inline_kernel, lean_kernel

FAINTEST_TARGET = 0.002  # moves under this share of the best move's probability are not stored

PLAN = np.dtype(
    [
        ("tau", np.float64),  # the temperature of the opening moves; afterwards it is 0
        ("opening_moves", np.int64),
        ("simulations", np.int64),
        ("kept_visits", np.int64),  # the largest subtree that the next search may start from
        ("simulated", np.int64),  # counts the simulations of finished searches
    ]
)


class Records(NamedTuple):
    """What is stored of the games in progress, besides their moves. The columns are those of Episodes."""

    values: np.ndarray  # (games, longest length)
    counts: np.ndarray
    targets: np.ndarray  # (games, longest length × actions); only the start of a row is ever touched
    weights: np.ndarray
    entries: np.ndarray  # int64 (games,): how much of those two is filled
    pi: np.ndarray  # float64 (actions,): the last search's policy, by root edge


@inline_kernel
def _store_target(records: Records, g: int, ply: int, edges: np.ndarray) -> None:
    pi, faintest = records.pi[: len(edges)], 0.0
    for probability in pi:
        faintest = max(faintest, FAINTEST_TARGET * probability)
    for i, edge in enumerate(edges):
        if pi[i] >= faintest:
            records.targets[g, records.entries[g]] = edge.action
            records.weights[g, records.entries[g]] = int(pi[i] * WEIGHT_MAX + 0.5)
            records.entries[g] += 1
            records.counts[g, ply] += 1


@lean_kernel
def _begin_search(forest: Forest, g: int, action: Any, plan: Any, pace: Any) -> None:
    """Go on from the subtree below `action`. A search explores only if its policy will be trained on."""
    keep_subtree(forest, g, action, plan.kept_visits)
    simulations, trained = shortcuts.next_search(pace, plan.simulations, forest.rng)
    begin(forest, g, simulations, trained, NO_LIMIT)


@cache
def _mover(conclude: Kernel) -> Kernel:
    @inline_kernel
    def play_move(forest: Forest, boards: Boards, records: Records, g: int, plan: Any) -> tuple[int, float]:
        """One move of self-play: store π beside s, and play a ~ π. Returns its edge, and the root's value."""
        ply, trained = boards.plies[g], forest.statuses[g].explore
        tau = plan.tau if trained and ply < plan.opening_moves else 0.0
        chosen, value = conclude(forest, g, tau, records.pi)
        edges = forest.edges[g, : forest.nodes[g, 0].edges]
        records.values[g, ply] = value
        if trained:
            _store_target(records, g, ply, edges)
        make_move(boards, g, edges[chosen].action)
        return chosen, value

    @lean_kernel
    def advance(
        forest: Forest, boards: Boards, records: Records, plan: Any, paces: np.ndarray, limits: Any
    ) -> bool:
        """Make a move in each game whose search is done. Returns whether that ended any."""
        ended = False
        for g in range(len(paces)):
            if is_done(tree_of(forest, g)) and forest.nodes[g, 0].pending == 0:
                plan.simulated += forest.statuses[g].started
                chosen, value = play_move(forest, boards, records, g, plan)
                edge = forest.edges[g, chosen]
                shortcuts.consider_resigning(forest, boards, g, paces[g], limits, edge, value)
                shortcuts.note_value(paces[g], limits, value)
                ply = boards.plies[g]
                roll(boards, g, forest.rng)
                records.values[g, ply : boards.plies[g]] = value
                _begin_search(
                    forest, g, np.int64(edge.action if ply == boards.plies[g] else NONE), plan, paces[g]
                )
                ended |= boards.outcomes[g] != ONGOING
        return ended

    return advance


class SelfPlay:
    def __init__(self, mcts: MCTS, play: PlaySettings, seed: list[int], leaves: int = 1) -> None:
        """Each game adds up to so many `leaves` to a batch."""
        game, count, simulations = mcts.game, play.parallel or 1, mcts.settings.simulations
        self.mcts, self.game, self.boards = mcts, game, new_boards(game, mcts.encoder, count)
        kept = 3 * simulations if mcts.keeps_trees else 0
        mcts.plant(count, kept + simulations + 1, seed)
        mcts.attach(self.boards, count * leaves, shortlist=play.shortlist)
        # A won game goes on while the score can grow, so that dead stones are captured before the end.
        mcts.forest.config["trust_proofs"] = mcts.settings.score_weight == 0
        self._plan = np.array([(play.temperature, max(8, game.area // 4), simulations, kept, 0)], PLAN)[0]
        self._records = Records(
            values=np.empty((count, game.max_length), np.float32),
            counts=np.empty((count, game.max_length), np.uint16),
            targets=np.empty((count, game.max_length * game.actions), np.uint16),
            weights=np.empty((count, game.max_length * game.actions), np.uint16),
            entries=np.empty(count, np.int64),
            pi=np.empty(game.actions),
        )
        self._paces, self._limits = shortcuts.new_paces(count), shortcuts.new_limits(game, play)
        self._calibration = shortcuts.Calibration(self._limits) if play.resign else None
        self._advance, self._rng = _mover(mcts.root.conclude), np.random.default_rng(seed)
        self._ages = np.zeros(count)  # of each game's moves, summed, in versions of the weights
        self._leaves = leaves
        self._empty = list(range(count))  # the boards that need a new game

    @property
    def simulations(self) -> int:
        """Those of searches under way too, so that a short timing does not depend on where it ends."""
        return int(self._plan["simulated"] + self.mcts.forest.statuses["started"].sum())

    def note_new_weights(self, versions: int) -> None:
        """The network is so many versions newer than it was."""
        self.mcts.forget_answers()
        self._ages += versions * self.boards.plies

    def step(self) -> list[tuple[Episodes, float]]:
        """Run one batch through the network. Returns the games that ended, each with its moves' mean age."""
        while self._empty:
            self._start(self._empty.pop(0))
        most_nodes = NO_LIMIT
        if extra := self.mcts.extra_nodes:  # rolls make a tree's size unforeseeable
            self.mcts.forest = grown(self.mcts.forest, 2 * extra)
            most_nodes = int(self.mcts.forest.statuses["nodes"].max()) + extra
        self.mcts.step(self._leaves, most_nodes)
        if self._advance(self.mcts.forest, self.boards, self._records, self._plan, self._paces, self._limits):
            self._empty = np.flatnonzero(self.boards.outcomes != ONGOING).tolist()
        return [(self._finish(g), self._ages[g] / self.boards.plies[g]) for g in self._empty]

    def _start(self, g: int) -> None:
        forest, records = self.mcts.forest, self._records
        self.boards.params[g] = self.game.params
        if self.game.vary:
            self.game.vary(self.boards.params[g], self._rng)
        records.values[g] = records.counts[g] = records.entries[g] = self._ages[g] = 0
        shortcuts.open_game(self.boards, g, self._paces[g], self._limits, forest.rng)
        _begin_search(forest, g, NONE, self._plan, self._paces[g])

    def _finish(self, g: int) -> Episodes:
        boards, records, pace = self.boards, self._records, self._paces[g]
        length, (score, owners) = boards.plies[g], final_counts(self.game, boards, g)
        pace["effort"] = 1
        if self._calibration:
            self._calibration.note(pace, boards.outcomes[g])
        return Episodes(
            boards.params[g, None].copy(),
            np.array([length], np.int32),
            boards.outcomes[g, None].copy(),
            np.array([not pace["resigned"]]),
            np.array([score], np.float32),
            owners[None],
            *(column[g, :length].copy() for column in (boards.actions, records.values, records.counts)),
            *(column[g, : records.entries[g]].copy() for column in (records.targets, records.weights)),
        )

    def lines(self) -> list[tuple[list[int], np.ndarray]]:
        """The actions and parameters of each position that the rules may be at, the likeliest first."""
        boards, (searched, below) = self.boards, self.mcts.last_line()
        lines = [(boards.actions[g, :ply].tolist(), boards.params[g]) for g, ply in enumerate(boards.plies)]
        return [(lines[searched][0] + below, lines[searched][1]), *lines]
