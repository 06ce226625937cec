"""UCT (Kocsis and Szepesvári, 2006) with random rollouts and an optional solver (Winands et al., 2008).

The tree stores no states: each simulation replays its path from the root. A node's children lie side by
side, and those that have been tried come first. Node 0 is the root.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from azero.search.bandit import uncertainty, urgency
from azero.search.mcts.proofs import prover
from azero.search.pacing import slices
from azero.search.player import Analysis, Budget, Candidate, Player
from games import Game, Position
from games.contract import rules
from games.contract.rules import DRAW, ONGOING
from games.errors import UserError
from games.jit.compiler import copy_into, inline_kernel, lean_kernel
from games.rng import CHANCE, new_rng, random_below, random_unit

NODE = np.dtype(
    [
        ("visits", np.int32),
        ("total", np.int32),  # the sum of the results, for the player who chose this node
        ("first", np.int32),  # the first child; 0 until the node is expanded
        ("count", np.int32),  # how many children there are
        ("tried", np.int32),  # how many of them have been visited
        ("mover", np.int8),
        ("sign", np.int8),  # -1 if player 1 moves here, else +1
        ("can_draw", np.bool_),  # whether a child is a proven draw
        ("result", np.int8),  # the exact value for player 0, or ONGOING while it is unknown
        ("repeat_key", np.int64),
    ],
    align=True,
)
ROOT = 0
SETTLED = -1.0e6  # as a mean, keeps selection away from a move whose result is proven
LINES = 3  # how many of the best candidates get a continuation


class Tree(NamedTuple):
    """Each array has one entry a node. Selection reads only `mean` and `spread`."""

    nodes: np.ndarray  # NODE
    action: np.ndarray  # int32: the move that leads to the node
    mean: np.ndarray  # float32: total / visits
    spread: np.ndarray  # float32: uncertainty(visits)


class Walk(NamedTuple):
    """One simulation's working memory."""

    state: np.ndarray  # int64 (state_size,)
    moves: np.ndarray  # int32 (actions,)
    path: np.ndarray  # int64: the node at each depth
    seen: np.ndarray  # int64: the game's repeat keys before the root, then the path's


@inline_kernel
def _select(tree: Tree, first: int, count: int, weight: np.float32) -> int:
    """The child with the highest UCB1 value."""
    mean, spread = tree.mean[first : first + count], tree.spread[first : first + count]
    best, best_value = 0, np.float32(-np.inf)
    for child in range(count):
        value = mean[child] + weight * spread[child]
        best = child if value > best_value else best
        best_value = value if value > best_value else best_value
    return first + best


@inline_kernel
def _rolled(game: Any, tree: Tree, node: Any, walk: Walk, params: np.ndarray, rng: np.ndarray) -> int:
    """Which of the node's children a fresh roll leads to, counted from its first."""
    action, place = rules.random_roll(game, walk.state, params, rng, walk.moves), 0
    while place < node.count - 1 and tree.action[node.first + place] != action:
        place += 1
    return place


@inline_kernel
def _try_child(tree: Tree, node: Any, place: int) -> int:
    """Start the untried child at that place among the node's."""
    child, drawn = node.first + node.tried, node.first + place
    tree.action[child], tree.action[drawn] = tree.action[drawn], tree.action[child]
    node.tried += 1
    fresh = tree.nodes[child]
    fresh.visits, fresh.total, fresh.first, fresh.tried, fresh.can_draw = 0, 0, 0, 0, False
    return child


@inline_kernel
def _worth(tree: Tree, node: Any, i: int) -> float:
    known = i < node.tried and tree.nodes[node.first + i].result != ONGOING
    return node.sign * tree.nodes[node.first + i].result if known else math.nan


_proving_move = prover(_worth)


@lean_kernel
def _prove(tree: Tree, path: np.ndarray, depth: int) -> None:
    """Carry the exact result at the end of the path as far up as it holds."""
    for level in range(depth, 0, -1):
        child, parent = path[level], tree.nodes[path[level - 1]]
        worth = parent.sign * tree.nodes[child].result
        if worth < 1 and parent.mover != CHANCE:
            tree.mean[child] = SETTLED
            parent.can_draw |= worth == 0
        move = _proving_move(tree, parent, parent.count)
        if move < 0:
            return
        parent.result = tree.nodes[parent.first + move].result


@lean_kernel
def _simulate(
    game: Any,
    tree: Tree,
    walk: Walk,
    root: np.ndarray,
    params: np.ndarray,
    ply: int,
    history: int,
    weights: np.ndarray,
    rng: np.ndarray,
    exploration: float,
    proofs: bool,
    max_depth: int,
    simulations: int,
    used: int,
) -> tuple[int, int]:
    """Grow a tree of `used` nodes. Returns the nodes now in use, and the moves made in rollouts.

    The root is `ply` moves into the game, and `history` of `walk.seen` come before it.
    """
    nodes, state, path = tree.nodes, walk.state, walk.path
    rollout_moves = 0
    for _ in range(simulations):
        if nodes[ROOT].result != ONGOING:
            break
        copy_into(state, root)
        node, depth = nodes[ROOT], 0
        while node.result == ONGOING and depth < max_depth:
            walk.seen[history + depth] = node.repeat_key
            if node.first == 0:
                if used + game.actions > len(nodes):
                    break  # a full tree stops growing, and its leaves go on averaging rollouts
                seen = walk.seen[: history + depth + 1]
                node.count = rules.allowed(game, state, params, seen, tree.action[used : used + game.actions])
                node.mover = rules.to_play(game, state, params)
                node.sign = 1 - 2 * max(0, node.mover)
                node.first = used
                used += node.count
            is_new = node.tried < node.count
            if node.mover == CHANCE:
                place = _rolled(game, tree, node, walk, params, rng)
                is_new = place >= node.tried
                child = _try_child(tree, node, place) if is_new else node.first + place
            elif is_new:
                child = _try_child(tree, node, node.tried + random_below(rng, node.count - node.tried))
            else:
                child = _select(tree, node.first, node.count, np.float32(exploration * urgency(node.visits)))
            rules.play(game, state, params, tree.action[child])
            depth += 1
            path[depth], node = child, nodes[child]
            if is_new:
                node.result = rules.outcome(game, state, params, ply + depth)
                node.repeat_key = rules.repeat_key(game, state, params)
                break

        result = node.result
        if result == ONGOING:
            limit = game.max_length - ply - depth
            rollout_moves += rules.playout(game, state, params, weights, rng, limit, walk.moves)
            result = rules.outcome(game, state, params, game.max_length)
        if game.players == 1:  # a win or a loss, whose mean is the puzzle's worth
            result = 1 if 2 * random_unit(rng) - 1 < rules.worth(game, state, params, result) else -1

        nodes[ROOT].visits += 1
        for level in range(depth, 0, -1):
            child, parent = path[level], nodes[path[level - 1]]
            visited = nodes[child]
            visited.visits += 1
            visited.total += parent.sign * result
            tree.mean[child] = np.float32(visited.total) / np.float32(visited.visits)
            tree.spread[child] = uncertainty(visited.visits)
            if parent.can_draw and visited.total < 0:
                result = DRAW  # the move was only being checked: its player would take the draw
        if proofs and node.result != ONGOING:
            _prove(tree, path, depth)
    return used, rollout_moves


class UCT(Player):
    """Monte Carlo tree search with one rollout a simulation. Use one instance a thread.

    `exploration` is UCB1's constant, for values in [-1, 1]. With `proofs`, exact wins, draws and losses are
    backed up as such, and the search stops once the root is solved. `weights` go to the game's playout
    policy. The tree never has more than `max_nodes` nodes, of 44 bytes each.
    """

    def __init__(
        self,
        simulations: int | None = None,
        seed: int | None = None,
        proofs: bool = True,
        *,
        depth: int | None = None,
        seconds: float | None = None,
        exploration: float = math.sqrt(2),
        weights: np.ndarray | None = None,
        max_nodes: int = 8_000_000,
    ) -> None:
        if not 0 <= exploration <= 1000:
            raise UserError(f"exploration must be from 0 to 1000, not {exploration}")
        if not 1 <= max_nodes < 2**31:
            raise UserError(f"max_nodes must be from 1 to {2**31 - 1:,}, not {max_nodes}")
        self.budget = Budget(simulations, depth, seconds)
        self.name = "uct" if simulations is None else f"uct:{simulations}"
        self.proofs, self.exploration, self.max_nodes = bool(proofs), float(exploration), max_nodes
        self.weights = np.array(() if weights is None else weights, np.float32).ravel()
        self.rollout_moves = 0  # counts the moves made in all rollouts so far
        self._rng = new_rng(seed)
        self._tree: Tree | None = None

    def _empty_tree(self, game: Game) -> Tree:
        # The system supplies memory only as it is touched, so a short search uses little of this.
        size = max(self.max_nodes, 1 + game.actions)
        if self._tree is None or len(self._tree.nodes) != size:
            self._tree = Tree(*(np.empty(size, kind) for kind in (NODE, np.int32, np.float32, np.float32)))
        self._tree.nodes[ROOT] = 0
        self._tree.nodes["result"][ROOT] = ONGOING
        return self._tree

    def search(self, position: Position, budget: Budget) -> Analysis:
        game, tree = position.game, self._empty_tree(position.game)
        longest = game.max_length - position.ply
        history = max(len(position.seen) - 1, 0)
        walk = Walk(
            state=np.empty_like(position.state),
            moves=np.empty(game.actions, np.int32),
            path=np.zeros(longest + 1, np.int64),
            seen=np.concatenate([position.seen, np.zeros(longest + 1, np.int64)]),
        )
        tree.nodes["repeat_key"][ROOT] = walk.seen[history]
        where = (game.rules, tree, walk, position.state, position.params, position.ply, history)
        proofs = self.proofs and game.players == 2
        how = (self.weights, self._rng, self.exploration, proofs, min(budget.depth or longest, longest))
        used, _ = _simulate(*where, *how, 0, 1)  # compiles, or loads, before the clock starts
        for size in slices(budget, self.budget.simulations or 10_000):
            used, rollout_moves = _simulate(*where, *how, size, used)
            self.rollout_moves += rollout_moves
            if tree.nodes["result"][ROOT] != ONGOING:
                break
        return _report(tree, position)


def _ranked(tree: Tree, parent: int, puzzle: bool) -> list[tuple[int, int, float]]:
    """(child, visits, value) for each move tried, best first: by what is proven, then visits, then value."""
    _, _, first, _, tried, _, sign, can_draw, _, _ = tree.nodes[parent].item()
    rows = []
    for child, (visits, total, *_, result, _) in enumerate(tree.nodes[first : first + tried].tolist(), first):
        if result == ONGOING or puzzle:
            rows.append((-0.5 if can_draw and total < 0 else 0.5 * can_draw, visits, total / visits, child))
        else:
            rows.append((sign * result, visits, float(sign * result), child))
    return [(child, visits, value) for _, visits, value, child in sorted(rows, reverse=True)]


def _report(tree: Tree, position: Position) -> Analysis:
    names, root, puzzle = position.game.names, tree.nodes[ROOT], position.game.players == 1
    legal = sorted(tree.action[root["first"] : root["first"] + root["count"]].tolist())
    candidates: list[Candidate] = []
    for child, visits, value in _ranked(tree, ROOT, puzzle):
        line = [names[tree.action[child]]]
        while len(candidates) < LINES and (replies := _ranked(tree, child, puzzle)):
            child = replies[0][0]
            line.append(names[tree.action[child]])
        candidates.append(Candidate(line[0], visits, value, 1 / len(legal), tuple(line)))
    best, simulations, proven = candidates[0], int(root["visits"]), bool(root["result"] != ONGOING)
    policy = {names[action]: 0.0 for action in legal}
    if proven or root["can_draw"]:  # visits go to the moves in doubt, so they no longer measure merit
        policy[best.move] = 1.0
    else:
        policy |= {each.move: each.visits / simulations for each in candidates}
    return Analysis(best.move, best.value, policy, tuple(candidates), simulations, proven)
