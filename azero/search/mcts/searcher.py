"""PUCT search of given positions: many at once for matches, or one, with its tree kept, for play."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from azero.muzero.search import leaves_for
from azero.network.encoding import Encoder, draw_planes, row_of, turn_planes
from azero.search.mcts import tree
from azero.search.mcts.expansion import Evaluator, new_model, score_unit
from azero.search.mcts.gumbel import conclude
from azero.search.player import Analysis, Budget, Candidate
from azero.search.settings import SearchSettings
from games import Game, Position

MAX_TREE_BYTES = 2 << 30  # a search ends early rather than let its tree outgrow this
LONGEST_LINE = 30
LONGEST_ROUND = 10_000  # in simulations
GROWTH = 64  # nodes that a tree may gain in one round, beyond its batch


class Searcher:
    """Not for use by two threads at once."""

    def __init__(
        self,
        game: Game,
        encoder: Encoder,
        evaluator: Evaluator,
        settings: SearchSettings,
        seed: int | None = None,
        batch: int = 16,
        *,
        rollout_weights: np.ndarray | None = None,
        leaf_evaluator: Evaluator | None = None,
    ) -> None:
        """`batch` is the most leaves that one tree has in flight. A `leaf_evaluator` answers them in place of
        `evaluator`, and `rollout_weights` replace the shipped ones.
        """
        self.game, self.encoder, self.evaluator, self.batch = game, encoder, evaluator, batch
        self.settings = settings
        self._leaves = leaves_for(game, encoder, leaf_evaluator or evaluator, settings, rollout_weights)
        self.rollouts = self._leaves.rollouts
        self._seeds = np.random.default_rng(seed)
        self._model = new_model(game, encoder, trees=0, batch=0, room=0)
        self.forest: tree.Forest  # made by each search
        self._root: Position | None = None  # of the tree that is kept
        self._in_flight = False  # an interrupt in mid-batch leaves the tree unfit to keep

    @property
    def evaluations(self) -> int:
        return self._leaves.evaluations

    def run(self, positions: Sequence[Position], budget: Budget) -> Iterator[None]:
        """Search, yielding after each batch. `analysis` may be read at any yield, and afterwards."""
        deadline = np.inf if budget.seconds is None else time.monotonic() + budget.seconds * len(positions)
        simulations = budget.simulations
        if simulations is None:
            # Sequential halving must know its budget, so a clock can only cut it short.
            open_ended = budget.seconds is not None and self.settings.name != "gumbel"
            simulations = tree.NO_LIMIT if open_ended else self.settings.simulations
        self._plant(positions, simulations, budget.depth or tree.NO_LIMIT)
        trees, model, rollouts = self.forest.trees, self._model, self.rollouts
        while True:
            # Virtual loss blurs a small tree, so the batch grows with it.
            nodes, started = int(trees["nodes"].max()), trees["started"].sum()
            grown = int(self.forest.nodes["visits"][:, 0].max()) if rollouts and nodes else nodes
            per_tree = max(1, min(self.batch // len(trees), grown // 12))
            self.forest = tree.grown(self.forest, per_tree + GROWTH)
            if self.settings.name != "gumbel":  # simulations that add no node must not outlast the clock
                trees["budget"] = min(simulations, int(started) + LONGEST_ROUND)
            self._in_flight = True
            self._leaves.answer(self.forest, model, per_tree, nodes + per_tree + GROWTH)
            self._in_flight = False
            if not trees["prepared"].all():
                continue
            yield
            size = nodes * self.forest.states.strides[1] + int(trees["edges"].max()) * tree.EDGE.itemsize
            if trees["started"].sum() == started or time.monotonic() > deadline or size > MAX_TREE_BYTES:
                return self._settle()

    def _settle(self) -> None:
        """Take in the rollouts that are still under way."""
        if self.rollouts and not self._in_flight:
            self._in_flight = True
            self.rollouts.collect(self.forest, wait=True)
            self._in_flight = False

    def _plant(self, positions: Sequence[Position], simulations: int, depth: int) -> None:
        count = len(positions)
        if self._root is not None:  # its search may have been left half-way
            self._settle()
        path = self._path_to(positions[0]) if count == 1 and self._leaves.keeps_trees else None
        if path is None:
            if self.rollouts:
                self.rollouts.abandon()
            seed, width = int(self._seeds.integers(2**63)), self._leaves.width
            self.forest = tree.new_forest(
                self.settings, trees=count, slots=1, actions=self.game.actions, width=width, seed=seed
            )
        for action in path or ():
            tree.keep_subtree(self.forest, 0, action, tree.NO_LIMIT)
        self._positions, self._root = positions, positions[0] if count == 1 else None
        room = self.game.max_length + max(len(position.seen) for position in positions) + 1
        batch, lookahead = max(count, self.batch), self.settings.proofs and self._leaves.follows_rules
        model = new_model(self.game, self.encoder, trees=count, batch=batch, room=room, lookahead=lookahead)
        self._model = model = model._replace(keys=self._model.keys, answers=self._model.answers)
        for t, position in enumerate(positions):
            model.roots[t], model.params[t] = row_of(self.encoder, position), position.params
            model.plies[t], model.seen_counts[t] = position.ply, len(position.seen)
            model.seen[t, : len(position.seen)] = position.seen
            tree.begin(self.forest, t, simulations, False, depth)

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
        """Where tree `t`'s search stands. Without `detail`, the candidates are left out."""
        names, nodes = self.game.names, self.forest.nodes[t]
        root = nodes[0]
        edges, sign = self.forest.edges[t, : root["edges"]], 1 - 2 * int(root["mover"])
        policy = np.empty(len(edges))
        chosen, value = conclude(self.forest, t, 0.0, policy)
        moves = [names[action] for action in edges["action"].tolist()]
        result = Analysis(
            move=moves[chosen],
            value=sign * value + 0.0,
            policy=dict.fromkeys(self._positions[t].legal_moves(), 0.0)
            | dict(zip(moves, policy.tolist(), strict=True)),
            simulations=int(self.forest.trees[t]["started"]),
            proven=bool(root["proof"] != tree.UNPROVEN),
        )
        if not detail:
            return result
        candidates = [
            Candidate(
                move,
                int(nodes[child]["visits"]),
                sign * float(tree.mean_value(nodes[child])) + 0.0,
                prior,
                self._line(t, child),
            )
            for move, (_, child, prior) in zip(moves, edges.tolist(), strict=True)
            if child != tree.NONE and nodes[child]["visits"]
        ]
        candidates.sort(key=lambda each: (each.move == result.move, each.visits, each.value), reverse=True)
        return replace(result, candidates=tuple(candidates))

    def _line(self, t: int, slot: int) -> tuple[str, ...]:
        actions = np.empty(LONGEST_LINE, np.int32)
        length = tree.main_line(self.forest.nodes[t], self.forest.edges[t], slot, actions)
        position = self._positions[t]
        for index, action in enumerate(() if self._leaves.follows_rules else actions[:length].tolist()):
            if action not in position.legal_actions():  # a learned model can imagine the impossible
                length = index
                break
            position = position.play(action)
        return tuple(self.game.names[action] for action in actions[:length])

    def evaluate(self, positions: Sequence[Position], symmetries: int = 1) -> list[Analysis]:
        """The network's own opinion, with no search, averaged over the first few symmetries."""
        encoder, turns = self.encoder, min(symmetries, self.encoder.cells.shape[1])
        planes = np.empty((len(positions), turns, *encoder.full.shape), np.uint8)
        for position, inputs in zip(positions, planes, strict=True):
            draw_planes(encoder, row_of(encoder, position), position.params, position.to_play)
            for turn in range(turns):
                turn_planes(encoder, position.to_play, turn, inputs[turn])
        outputs = self.evaluator(planes.reshape(-1, *encoder.full.shape))
        self._leaves.evaluations += len(positions) * turns
        results = []
        for index, position in enumerate(positions):
            logits, value, score, owners = (out[index * turns : (index + 1) * turns] for out in outputs)
            mover, moves = position.to_play, position.legal_moves() or [""]
            places = encoder.actions[mover, :turns][:, list(position.legal_actions()) or [0]]
            legal = np.take_along_axis(logits, places, 1).mean(0, dtype=np.float64)
            priors = np.exp(legal - legal.max())
            ownership = None
            if owners.size:
                ownership = (1 - 2 * mover) * np.take_along_axis(
                    owners, encoder.cells[mover, :turns], 1
                ).mean(0)
            results.append(
                Analysis(
                    move=moves[int(priors.argmax())],
                    value=float(value.mean()),
                    policy={}
                    if position.over
                    else dict(zip(moves, (priors / priors.sum()).tolist(), strict=True)),
                    score=float(score.mean()) * score_unit(self.game.area) if score.any() else None,
                    ownership=None
                    if ownership is None
                    else ownership.reshape(self.game.rows, self.game.cols),
                )
            )
        return results
