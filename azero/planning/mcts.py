"""Monte Carlo tree search on a sample model: selection, expansion, simulation and backup."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from azero.planning.decision import SamplingPlanner, play_out
from azero.planning.models import MAX_PAIRS, Environment, checked_index
from azero.planning.tables import END, FORBIDDEN, NONE, draw, epsilon_greedy, specialised
from azero.search.bandit import ucb1
from azero.validation import check_choice, check_counts, check_fractions, check_sizes
from games.jit.compiler import lean_kernel

ROOT = 0

# A node is one outcome of an edge, and an edge's nodes are linked through `sibling`. `reward` is that of the
# latest step into the node, and `estimate` is the return of the rollout that was made when it was added.
NODE = np.dtype(
    [(name, "i8") for name in ("state", "parent", "action", "sibling", "visits")]
    + [("reward", "f8"), ("estimate", "f8")]
)
EDGE = np.dtype([("visits", "i8"), ("mean", "f8"), ("child", "i8")])


class Tree(NamedTuple):
    nodes: np.ndarray  # (nodes,) of NODE; the first is the root
    edges: np.ndarray  # (nodes, actions) of EDGE; `mean` is the mean return after taking the action


class _Rules(NamedTuple):
    ucb: bool
    exploration: float
    epsilon: float
    gamma: float
    depth: int
    blank: np.ndarray  # (states, actions): 0, or FORBIDDEN
    policy: np.ndarray  # (states, actions)
    values: np.ndarray  # (states,)
    scores: np.ndarray  # (actions,): scratch


@lean_kernel
def select(tree: Tree, node: int, rules: _Rules, rng: np.ndarray) -> int:
    """The tree policy. Under either rule, untried actions score highest."""
    here = tree.nodes[node]
    for action in range(len(rules.scores)):
        edge = tree.edges[node, action]
        if rules.blank[here.state, action] == FORBIDDEN:
            rules.scores[action] = FORBIDDEN
        elif rules.ucb:
            rules.scores[action] = ucb1(edge["mean"], edge.visits, here.visits, rules.exploration)
        else:
            rules.scores[action] = edge["mean"] if edge.visits else math.inf
    return epsilon_greedy(rules.scores, 0.0 if rules.ucb else rules.epsilon, rng)


@lean_kernel
def descend(tree: Tree, size: int, node: int, action: int, state: int, reward: float) -> int:
    """The child of an edge that holds `state`. If there is none, it is added, as node number `size`."""
    edge = tree.edges[node, action]
    index = edge.child
    while index != NONE and tree.nodes[index].state != state:
        index = tree.nodes[index].sibling
    if index == NONE:
        index, child = size, tree.nodes[size]
        child.state, child.parent, child.action = state, node, action
        child.sibling, edge.child = edge.child, size
    tree.nodes[index].reward = reward
    return index


@lean_kernel
def back_up(tree: Tree, node: int, value: float, gamma: float) -> None:
    """Average the return into each edge from `node`, which is worth `value`, up to the root."""
    tree.nodes[node].visits += 1
    while node != ROOT:
        child = tree.nodes[node]
        node, value = child.parent, child.reward + gamma * value
        edge = tree.edges[node, child.action]
        tree.nodes[node].visits += 1
        edge.visits += 1
        edge["mean"] += (value - edge["mean"]) / edge.visits


@lean_kernel
def _grow(world: Any, tree: Tree, simulations: int, rules: _Rules, rng: np.ndarray) -> int:
    size = 1
    for _ in range(simulations):
        node, state, depth = ROOT, tree.nodes[ROOT]["state"], rules.depth
        while node < size and state != END and depth > 0:
            action = select(tree, node, rules, rng)
            state, reward = draw(world, state, action, rng)
            node = descend(tree, size, node, action, state, reward)
            depth -= 1
        value = play_out(world, state, rules.policy, depth, rules.values, rules.gamma, rng)
        if node == size:
            tree.nodes[node]["estimate"] = value
            size += 1
        back_up(tree, node, value, rules.gamma)
    return size


@dataclass(kw_only=True, eq=False)
class MCTS(SamplingPlanner):
    """Grows a tree by one node a simulation, and plays the most visited action. With "ucb" it is UCT."""

    simulations: int = 1000
    selection: str = "ucb"  # or "epsilon"
    exploration: float = 1.0  # UCB's constant; make it about as large as the spread of the returns
    epsilon: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_counts(simulations=self.simulations)
        check_choice("selection", self.selection, ("ucb", "epsilon"))
        check_sizes(exploration=self.exploration)
        check_fractions(epsilon=self.epsilon)

    def begin(self, problem: Environment, rng: np.random.Generator) -> None:
        super().begin(problem, rng)
        check_counts(1, MAX_PAIRS // problem.actions, simulations=self.simulations)
        settings = float(self.exploration), float(self.epsilon), self._gamma, self._depth
        tables = self._blank, self._policy, self._values, np.empty(problem.actions)
        self._rules = _Rules(self.selection == "ucb", *settings, *tables)

    def tree(self, state: int) -> Tree:
        """The tree of one search from `state`."""
        room = int(self.simulations) + 1
        tree = Tree(np.zeros(room, NODE), np.zeros((room, self.problem.actions), EDGE))
        tree.nodes["state"][ROOT] = checked_index("a state", state, self.problem.states)
        tree.nodes["parent"][ROOT] = tree.edges["child"] = NONE
        size = specialised(_grow, self._world)(self._world, tree, room - 1, self._rules, self._bits)
        return Tree(tree.nodes[:size], tree.edges[:size])

    def search(self, state: int, q: np.ndarray) -> None:
        """An action that was never tried counts as not allowed."""
        edges = self.tree(state).edges[ROOT]
        q[:] = np.where(edges["visits"] > 0, edges["mean"], FORBIDDEN)

    def act(self, state: int) -> int:
        edges = self.tree(state).edges[ROOT]
        most_visited = edges["visits"] == edges["visits"].max()
        return epsilon_greedy(np.where(most_visited, edges["mean"], FORBIDDEN), 0.0, self._bits)
