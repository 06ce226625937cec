"""Searching given positions within a budget: many at once for matches, or one, with its tree kept."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from azero.search.boards import new_boards, set_up
from azero.search.mcts import tree
from azero.search.mcts.outlook import margin_of
from azero.search.mcts.proofs import proving_move
from azero.search.mcts.search import MCTS
from azero.search.mcts.tree import NO_LIMIT, NONE, Forest, edges_of, tree_of, visits_of
from azero.search.player import Analysis, Budget, Candidate
from games import Position
from games.contract import checker
from games.jit.compiler import lean_kernel

MAX_TREE_BYTES = 2 << 30  # a search ends early rather than let its tree outgrow this
LONGEST_LINE = 30
LONGEST_ROUND = 10_000  # in simulations
GROWTH = 64  # nodes that a tree may gain in one round, beyond its batch


@lean_kernel
def _main_line(forest: Forest, t: int, slot: int, actions: np.ndarray) -> int:
    """Write the action into `slot`, then the proving or else most visited ones below it. Returns how many."""
    one = tree_of(forest, t)
    for length in range(len(actions)):
        node = one.nodes[slot]
        actions[length], edges = node.action, one.edges[edges_of(node)]
        best = proving_move(one, node, node.edges)
        if best == NONE:
            for i, edge in enumerate(edges):
                if edge.child != NONE and (
                    best == NONE or visits_of(one, edge) > visits_of(one, edges[best])
                ):
                    best = i
        if best == NONE:
            return length + 1
        slot = edges[best].child
    return len(actions)


class Searcher:
    """Not for use by two threads at once."""

    def __init__(self, mcts: MCTS, seed: int | None = None, batch: int = 16) -> None:
        """`batch` is the most leaves that one tree has in flight."""
        self.mcts, self.game, self.batch = mcts, mcts.game, batch
        self._seeds = np.random.default_rng(seed)
        self._root: Position | None = None  # of the tree that is kept
        self._in_flight = False  # an interrupt in mid-batch leaves the tree unfit to keep
        self._banned = False  # and so do moves that were left out of it

    def run(self, positions: Sequence[Position], budget: Budget) -> Iterator[None]:
        """Search, yielding after each batch. `analysis` may be read at any yield, and afterwards."""
        mcts, simulations = self.mcts, budget.simulations
        deadline = np.inf if budget.seconds is None else time.monotonic() + budget.seconds * len(positions)
        if simulations is None:
            open_ended = budget.seconds is not None and not mcts.root.planned
            simulations = NO_LIMIT if open_ended else mcts.settings.simulations
        self._plant(positions, simulations, budget)
        statuses = mcts.forest.statuses
        while True:
            nodes, started = int(statuses["nodes"].max()), statuses["started"].sum()
            # Virtual loss blurs a small tree, so the batch grows with it.
            per_tree = max(1, min(self.batch // len(statuses), mcts.size() // 12))
            mcts.forest = tree.grown(mcts.forest, per_tree + GROWTH)
            if not mcts.root.planned:  # simulations that add no node must not outlast the clock
                statuses["budget"] = min(simulations, int(started) + LONGEST_ROUND)
            self._in_flight = True
            self._step(per_tree, nodes + per_tree + GROWTH)
            self._in_flight = False
            if not statuses["prepared"].all():
                continue
            yield
            size = nodes * mcts.forest.states.strides[1] + int(statuses["edges"].max()) * tree.EDGE.itemsize
            if statuses["started"].sum() == started or time.monotonic() > deadline or size > MAX_TREE_BYTES:
                return self._settle()

    def _step(self, per_tree: int, most_nodes: int) -> None:
        try:
            self.mcts.step(per_tree, most_nodes)
        except Exception:
            if self.game.source is not None:  # if a user's rules are at fault, say where
                t, below = self.mcts.last_line()
                checker.check_line(self.game, [*self.positions[t].actions, *below], self.positions[t].params)
            raise

    def _settle(self) -> None:
        if not self._in_flight:
            self._in_flight = True
            self.mcts.settle()
            self._in_flight = False

    def _plant(self, positions: Sequence[Position], simulations: int, budget: Budget) -> None:
        mcts, count = self.mcts, len(positions)
        if self._root is not None:  # its search may have been left half-way
            self._settle()
        keeps = count == 1 and mcts.keeps_trees and not (budget.bans or self._banned)
        path, self._banned = self._path_to(positions[0]) if keeps else None, bool(budget.bans)
        if path is None:
            mcts.plant(count, 1, int(self._seeds.integers(2**63)))
        for action in path or ():
            tree.keep_subtree(mcts.forest, 0, action, NO_LIMIT)
        self.positions, self._root = positions, positions[0] if count == 1 else None
        boards = new_boards(self.game, mcts.encoder, count, max(len(each.seen) for each in positions))
        mcts.attach(boards, max(count, self.batch), lookahead=mcts.settings.proofs)
        if budget.bans:
            mcts.ban(budget.bans)
        for t, position in enumerate(positions):
            set_up(boards, t, position)
            tree.begin(mcts.forest, t, simulations, False, budget.depth or NO_LIMIT)

    def _path_to(self, position: Position) -> list[int] | None:
        """The actions that lead from the kept root to `position`, if a few do."""
        root = self._root
        actions: list[int] = []
        if root is None or self._in_flight:
            return None
        earlier = position
        while earlier is not root:
            if earlier.previous is None or earlier.action is None or len(actions) == 4:
                return None
            actions.insert(0, earlier.action)
            earlier = earlier.previous
        # A front end may have changed the komi or the mover on the way.
        for action in actions:
            if action not in root.legal_actions():
                return None
            root = root.play(action)
        same = np.array_equal(root.state, position.state) and np.array_equal(root.params, position.params)
        return actions if same and root.ply == position.ply else None

    def analysis(self, t: int, detail: bool = True) -> Analysis:
        """Where tree `t`'s search stands. Without `detail`, the candidates and the score are left out."""
        forest = self.mcts.forest
        nodes = forest.nodes[t]
        edges, sign = forest.edges[t, : nodes[0]["edges"]], 1 - 2 * int(nodes[0]["mover"])
        pi = np.empty(len(edges))
        chosen, value = self.mcts.root.conclude(forest, t, 0.0, pi)
        moves = [self.game.names[action] for action in edges["action"].tolist()]
        unsearched = dict.fromkeys(self.positions[t].legal_moves(), 0.0)
        result = Analysis(
            move=moves[chosen],
            value=sign * value + 0.0,
            policy=unsearched | dict(zip(moves, pi.tolist(), strict=True)),
            simulations=int(forest.statuses[t]["started"]),
            proven=bool(nodes[0]["proof"] != tree.UNPROVEN),
        )
        if not detail:
            return result
        candidates, searched, weights = [], [], []
        for move, (_, slot, prior), weight in zip(moves, edges.tolist(), pi.tolist(), strict=True):
            if slot != NONE and (visits := int((node := nodes[slot])["N"])):
                value, score = sign * float(tree.mean_value(node)) + 0.0, margin_of(self.mcts, [node], [1])
                candidates.append(
                    Candidate(move, visits, value, prior, self._line(t, slot), score and sign * score)
                )
                searched.append(node)
                weights.append(weight)
        candidates.sort(key=lambda each: (each.move == result.move, each.visits, each.value), reverse=True)
        score = margin_of(self.mcts, searched, weights)
        return replace(result, candidates=tuple(candidates), score=score and sign * score)

    def _line(self, t: int, slot: int) -> tuple[str, ...]:
        actions, position = np.empty(LONGEST_LINE, np.int32), self.positions[t]
        length = _main_line(self.mcts.forest, t, slot, actions)
        for index, action in enumerate(() if self.mcts.follows_rules else actions[:length].tolist()):
            if action not in position.legal_actions():  # a learned model can imagine the impossible
                length = index
                break
            position = position.play(action)
        return tuple(self.game.names[action] for action in actions[:length])
