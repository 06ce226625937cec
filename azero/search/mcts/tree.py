"""The search tree's storage. It knows no rules, no network and no method.

Slot 0 is the root, and a child's slot is above its parent's. The paper keeps N, W and Q on an edge; here
they are on the node that the edge leads to. Every value in a node is for player 0, so passes and double
moves need no special case. A node's state is an opaque row, which the expander fills.
"""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from azero.search.settings import SearchSettings
from games.jit.compiler import copy_into, inline_kernel, lean_kernel, view_kernel
from games.rng import new_rng

NONE = -1
UNPROVEN = 2  # where a proof is an outcome: 1, 0 or -1
NO_LIMIT = 2**30

NODE = np.dtype(
    [
        ("W", np.float64),  # the total utility, which search maximises: the result, and a little of the score
        ("Z", np.float64),  # the total of the result alone
        ("V", np.float32),  # the utility of the node's own evaluation, or the exact one once it is proven
        ("N", np.int32),  # visits; its own evaluation counts as one
        ("pending", np.int32),  # simulations in flight through it, each a virtual loss
        ("parent", np.int32),
        ("action", np.int32),  # from the parent
        ("first_edge", np.int32),
        ("edges", np.int32),
        ("depth", np.int32),
        ("plies", np.int32),  # of a proven node, to the end of the game
        ("mover", np.int8),
        ("proof", np.int8),
        ("evaluated", np.bool_),
    ],
    align=True,
)
EDGE = np.dtype([("action", np.int32), ("child", np.int32), ("P", np.float32)], align=True)
STATUS = np.dtype(
    [
        ("nodes", np.int32),  # slots in use
        ("edges", np.int32),
        ("budget", np.int32),  # simulations wanted from this search
        ("started", np.int32),
        ("max_depth", np.int32),
        ("explore", np.bool_),  # whether the root gets noise
        ("prepared", np.bool_),  # whether the root is ready to be searched from
    ],
    align=True,
)
_NUMBERS = {name: type(value) for name, value in vars(SearchSettings()).items() if isinstance(value, Real)}
CONFIG = np.dtype(
    [
        *_NUMBERS.items(),  # the settings that are numbers; None is NaN
        ("ripe", np.int64),  # the visits that a node needs before search goes below it
        ("trust_proofs", np.bool_),  # a proven root ends the search; off, it goes on for a better score
    ],
    align=True,
)


class Forest(NamedTuple):
    """One tree for each game that is being searched."""

    statuses: np.ndarray  # STATUS (trees,)
    nodes: np.ndarray  # NODE (trees, slots)
    edges: np.ndarray  # EDGE (trees, edge slots): legal moves only, each node's in one run
    states: np.ndarray  # int64 (trees, slots, width)
    noise: np.ndarray  # float64 (trees, actions): by root edge
    spare: np.ndarray  # float64 (4, actions): working space for a selection rule
    config: Any  # one CONFIG record
    rng: np.ndarray


class Tree(NamedTuple):
    """A view of one tree of a forest."""

    number: Any
    status: Any
    nodes: np.ndarray
    edges: np.ndarray
    states: np.ndarray
    noise: np.ndarray
    spare: np.ndarray
    config: Any
    rng: np.ndarray


def new_forest(
    settings: SearchSettings, trees: int, slots: int, actions: int, width: int, seed: int | list[int] | None
) -> Forest:
    numbers = [np.nan if (value := getattr(settings, name)) is None else value for name in _NUMBERS]
    return Forest(
        np.zeros(trees, STATUS),
        np.empty((trees, slots), NODE),
        np.empty((trees, slots * actions), EDGE),
        np.empty((trees, slots, width), np.int64),
        np.empty((trees, actions)),
        np.empty((4, actions)),
        np.array([(*numbers, 1, True)], CONFIG)[0],
        new_rng(seed),
    )


def grown(forest: Forest, spare: int) -> Forest:
    """`forest`, or a larger copy, with room in every tree for `spare` more nodes."""

    def widen(array: np.ndarray, used: int, more: int) -> np.ndarray:
        if used + more <= array.shape[1]:
            return array
        larger = np.empty((len(array), 2 * used + more, *array.shape[2:]), array.dtype)
        raw = f"V{array.itemsize}"  # NumPy copies records field by field, but raw bytes at full speed
        larger.view(raw)[:, :used] = array.view(raw)[:, :used]
        return larger

    nodes, edges = int(forest.statuses["nodes"].max()), int(forest.statuses["edges"].max())
    return forest._replace(
        nodes=widen(forest.nodes, nodes, spare),
        states=widen(forest.states, nodes, spare),
        edges=widen(forest.edges, edges, spare * forest.noise.shape[1]),
    )


@view_kernel
def tree_of(forest: Forest, t: int) -> Tree:
    statuses, nodes, edges, states, noise, spare, config, rng = forest
    return Tree(np.int64(t), statuses[t], nodes[t], edges[t], states[t], noise[t], spare, config, rng)


@inline_kernel
def edges_of(node: Any) -> slice:
    return slice(node.first_edge, node.first_edge + node.edges)


@inline_kernel
def visits_of(tree: Tree, edge: Any) -> int:
    """N(s, a)."""
    return 0 if edge.child == NONE else tree.nodes[edge.child].N


@inline_kernel
def mean_utility(node: Any) -> float:
    """Q, for player 0."""
    return node.V if node.proof != UNPROVEN else node.W / node.N


@inline_kernel
def mean_value(node: Any) -> float:
    return node.proof if node.proof != UNPROVEN else node.Z / node.N


@inline_kernel
def sign_of(node: Any) -> int:
    """What turns a value for player 0 into a value for the node's mover. Chance counts as player 0."""
    return 1 - 2 * max(0, node.mover)


@inline_kernel
def add_node(tree: Tree, parent: int, action: int) -> int:
    slot = tree.status.nodes
    tree.status.nodes += 1
    node = tree.nodes[slot]
    node.parent, node.action, node.proof, node.evaluated = parent, action, UNPROVEN, False
    node.W = node.Z = node.V = 0.0
    node.N = node.pending = node.edges = node.plies = node.mover = 0
    node.first_edge = tree.status.edges
    node.depth = 0 if parent == NONE else tree.nodes[parent].depth + 1
    return slot


@inline_kernel
def add_edges(tree: Tree, node: Any, mover: int, moves: np.ndarray) -> None:
    """Give a new leaf its moves. Their priors come with its evaluation."""
    node.mover, node.first_edge, node.edges = mover, tree.status.edges, len(moves)
    tree.status.edges += len(moves)
    edges = tree.edges[edges_of(node)]
    for i in range(len(moves)):
        edges[i].action, edges[i].child = moves[i], NONE


@lean_kernel
def begin(forest: Forest, t: int, budget: int, explore: bool, max_depth: int) -> None:
    """Start a search from tree `t`'s root, on top of whatever the tree holds."""
    status = forest.statuses[t]
    status.budget, status.explore, status.max_depth = budget, explore, max_depth
    status.started, status.prepared = 0, False


@inline_kernel
def is_done(tree: Tree) -> bool:
    """Whether the tree wants no more simulations in this search."""
    solved = tree.nodes[0].proof != UNPROVEN and tree.config.trust_proofs
    return tree.status.prepared and (tree.status.started >= tree.status.budget or solved)


@lean_kernel
def keep_subtree(forest: Forest, t: int, action: int, most: int) -> None:
    """Make the child reached by `action` the root. If it is missing or over `most` visits, start afresh."""
    status, nodes, edges = forest.statuses[t], forest.nodes[t], forest.edges[t]
    root, used = NONE, status.nodes
    for edge in edges[: nodes[0].edges if used else 0]:
        if edge.action == action:
            root = edge.child
    status.nodes = status.edges = 0
    if root == NONE or nodes[root].edges == 0 or nodes[root].N > most:
        return
    # One pass upwards moves each kept node down. It marks its children as kept through `pending`, which
    # is otherwise 0 between searches, by leaving there 1 + the new place of the edge that leads to them.
    for old in range(root, used):
        link = nodes[old].pending - 1
        if old != root and link == NONE:
            continue
        new, first = status.nodes, nodes[old].first_edge
        nodes[new] = nodes[old]
        copy_into(forest.states[t, new], forest.states[t, old])
        node = nodes[new]
        node.pending, node.first_edge = 0, status.edges
        node.depth -= 1
        if old == root:
            node.parent = NONE
        else:
            edges[link].child = new
        for i in range(node.edges):
            edges[status.edges] = edges[first + i]
            child = edges[status.edges].child
            status.edges += 1
            if child != NONE:
                nodes[child].parent, nodes[child].pending = new, status.edges
        status.nodes += 1
