"""The search trees' storage, and how results flow up them.

A forest holds one tree for each game being searched. It knows no rules and no network: a node's state
is an opaque row that the model fills. Slot 0 is the root, and a child's slot is above its parent's.
Every value in a node is for player 0, so passes and double moves need no special case.
"""

from typing import Any, NamedTuple

import numpy as np

from azero.search.settings import SearchSettings
from games.contract.rules import ONGOING
from games.jit.compiler import copy_into, inline_kernel, lean_kernel
from games.rng import new_rng

NONE = -1
UNPROVEN = ONGOING
NO_LIMIT = 2**30

NODE = np.dtype(
    [
        ("utility_sum", np.float64),  # what search maximises: the result, and a little of the score
        ("value_sum", np.float64),  # the result alone
        ("utility", np.float32),  # the node's own evaluation, or its exact utility once proven
        ("visits", np.int32),  # its own evaluation counts as one
        ("pending", np.int32),  # simulations in flight through it, each a virtual loss
        ("parent", np.int32),
        ("action", np.int32),  # from the parent
        ("first_edge", np.int32),
        ("edges", np.int32),
        ("depth", np.int32),
        ("plies", np.int32),  # of a proven node, to the end of the game
        ("mover", np.int8),
        ("proof", np.int8),  # an outcome, or UNPROVEN
    ],
    align=True,
)
# APV-MCTS keeps a node's two kinds of evidence apart, and its NODE holds their mix. N_r is the node's visits.
TALLY = np.dtype(
    [
        ("evaluations", np.int64),  # N_v
        ("network_value", np.float64),  # W_v
        ("network_utility", np.float64),
        ("rollout_value", np.float64),  # W_r
        ("rollout_utility", np.float64),
    ]
)
EDGE = np.dtype([("action", np.int32), ("child", np.int32), ("prior", np.float32)], align=True)
TREE = np.dtype(
    [
        ("nodes", np.int32),  # slots in use
        ("edges", np.int32),
        ("budget", np.int32),  # simulations wanted from this search
        ("started", np.int32),
        ("max_depth", np.int32),
        ("explore", np.bool_),  # whether the root gets noise
        ("prepared", np.bool_),  # whether it has had it
    ],
    align=True,
)
CONFIG = np.dtype(
    [
        ("c_puct", np.float64),
        ("first_play", np.float64),  # NaN starts an unvisited move at 0
        ("score_weight", np.float64),
        ("value_scale", np.float64),
        ("noise", np.float64),
        ("concentration", np.float64),
        ("sharpness", np.float32),  # multiplies the policy's logits
        ("lam", np.float64),
        ("candidates", np.int64),
        ("virtual_loss", np.int64),
        ("expand_after", np.int64),
        ("gumbel", np.bool_),
        ("apv", np.bool_),
        ("proofs", np.bool_),
        ("trust_proofs", np.bool_),  # a proven root ends the search; off, it goes on for a better score
    ],
    align=True,
)


class Forest(NamedTuple):
    trees: np.ndarray  # TREE (trees,)
    nodes: np.ndarray  # NODE (trees, slots)
    edges: np.ndarray  # EDGE (trees, edge slots): legal moves only, each node's in one run
    states: np.ndarray  # int64 (trees, slots, width)
    tallies: np.ndarray  # TALLY (trees, slots); no slots unless the search is APV-MCTS
    ranks: np.ndarray  # float64 (trees, actions): Gumbel noise plus logit, by root edge
    config: Any  # one CONFIG record
    rng: np.ndarray


def new_forest(
    settings: SearchSettings,
    *,
    trees: int,
    slots: int,
    actions: int,
    width: int,
    seed: int | list[int] | None,
) -> Forest:
    config = np.zeros(1, CONFIG)[0]
    for name in set(CONFIG.names or ()) & set(vars(settings)) - {"first_play"}:
        config[name] = getattr(settings, name)
    config["first_play"] = np.nan if settings.first_play is None else settings.first_play
    config["gumbel"], config["trust_proofs"] = settings.name == "gumbel", True
    config["sharpness"] = settings.policy / settings.prior_temperature
    config["apv"] = settings.name == "apv"
    return Forest(
        np.zeros(trees, TREE),
        np.empty((trees, slots), NODE),
        np.empty((trees, slots * actions), EDGE),
        np.empty((trees, slots, width), np.int64),
        np.empty((trees, slots if config["apv"] else 0), TALLY),
        np.empty((trees, actions)),
        config,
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

    nodes, edges = int(forest.trees["nodes"].max()), int(forest.trees["edges"].max())
    return forest._replace(
        nodes=widen(forest.nodes, nodes, spare),
        states=widen(forest.states, nodes, spare),
        tallies=widen(forest.tallies, nodes, spare) if forest.config["apv"] else forest.tallies,
        edges=widen(forest.edges, edges, spare * forest.ranks.shape[1]),
    )


@inline_kernel
def add_node(forest: Forest, t: int, parent: int, action: int) -> int:
    slot = forest.trees[t].nodes
    forest.trees[t].nodes += 1
    node = forest.nodes[t, slot]
    node.parent, node.action, node.proof = parent, action, UNPROVEN
    node.utility_sum = node.value_sum = node.utility = 0.0
    node.visits = node.pending = node.edges = node.plies = node.mover = 0
    node.first_edge = forest.trees[t].edges
    node.depth = 0 if parent == NONE else forest.nodes[t, parent].depth + 1
    if forest.config.apv:
        tally = forest.tallies[t, slot]
        tally.evaluations = 0
        tally.network_value = tally.network_utility = tally.rollout_value = tally.rollout_utility = 0.0
    return slot


@lean_kernel
def begin(forest: Forest, t: int, budget: int, explore: bool, max_depth: int) -> None:
    """Start a search from tree `t`'s root, on top of whatever the tree holds."""
    tree = forest.trees[t]
    tree.budget, tree.explore, tree.max_depth, tree.started, tree.prepared = (
        budget,
        explore,
        max_depth,
        0,
        False,
    )


@lean_kernel
def clear(forest: Forest, t: int) -> None:
    forest.trees[t].nodes = forest.trees[t].edges = 0


@inline_kernel
def expand(forest: Forest, t: int, slot: int, mover: int, moves: np.ndarray) -> None:
    """Give a new leaf its legal moves. The model then writes their priors, and calls `back_up`."""
    node = forest.nodes[t, slot]
    node.mover, node.first_edge, node.edges = mover, forest.trees[t].edges, len(moves)
    forest.trees[t].edges += len(moves)
    edges = forest.edges[t, node.first_edge :]
    for i in range(len(moves)):
        edges[i].action, edges[i].child = moves[i], NONE


@inline_kernel
def mean_utility(node: Any) -> float:
    return node.utility if node.proof != UNPROVEN else node.utility_sum / node.visits


@inline_kernel
def mean_value(node: Any) -> float:
    return node.proof if node.proof != UNPROVEN else node.value_sum / node.visits


@inline_kernel
def sign_of(node: Any) -> int:
    """What turns a value for player 0 into a value for the node's mover."""
    return 1 - 2 * node.mover


@lean_kernel
def back_up(nodes: np.ndarray, slot: int, value: float, utility: float) -> None:
    """Finish the simulation that is pending at `slot`."""
    if nodes[slot].visits == 0:
        nodes[slot].utility = utility
    while slot != NONE:
        node = nodes[slot]
        node.visits += 1
        node.pending -= 1
        node.value_sum += value
        node.utility_sum += utility
        slot = node.parent


@inline_kernel
def _mix(node: Any, tally: Any, lam: float) -> None:
    """Make the node's means Q = (1 - λ) W_v / N_v + λ W_r / N_r, for the rest of the search to read."""
    scale = (1 - lam) * node.visits / max(1, tally.evaluations)
    node.value_sum = scale * tally.network_value + lam * tally.rollout_value
    node.utility_sum = scale * tally.network_utility + lam * tally.rollout_utility


@lean_kernel
def back_up_network(forest: Forest, t: int, slot: int, value: float, utility: float) -> None:
    """APV-MCTS: count the network's opinion of `slot`. The simulation is not over until its rollout is."""
    if forest.config.lam == 1:
        value = utility = 0.0
    while slot != NONE:
        node, tally = forest.nodes[t, slot], forest.tallies[t, slot]
        tally.evaluations += 1
        tally.network_value += value
        tally.network_utility += utility
        _mix(node, tally, forest.config.lam)
        slot = node.parent


@lean_kernel
def back_up_rollout(forest: Forest, t: int, slot: int, value: float, utility: float) -> None:
    """APV-MCTS: finish the simulation that is pending at `slot`, and lift its virtual loss."""
    while slot != NONE:
        node, tally = forest.nodes[t, slot], forest.tallies[t, slot]
        node.visits += 1
        node.pending -= 1
        tally.rollout_value += value
        tally.rollout_utility += utility
        _mix(node, tally, forest.config.lam)
        slot = node.parent


@inline_kernel
def back_up_known(forest: Forest, t: int, slot: int, value: float, utility: float) -> None:
    """Finish a simulation whose result needs neither the network nor a rollout."""
    if forest.config.apv:
        back_up_network(forest, t, slot, value, utility)
        back_up_rollout(forest, t, slot, value, utility)
    else:
        back_up(forest.nodes[t], slot, value, utility)


@inline_kernel
def preference(child: Any, sign: int) -> float:
    """Orders proven moves for their mover: by result, then the quickest win or the slowest loss."""
    result = sign * child.proof
    return result * (2.0 - child.plies / NO_LIMIT)


@lean_kernel
def best_proven(nodes: np.ndarray, edges: np.ndarray, slot: int) -> int:
    """The child that proves `slot`'s result: a win, or the best when every move is proven. Else NONE."""
    node = nodes[slot]
    best, complete = NONE, True
    for edge in edges[node.first_edge : node.first_edge + node.edges]:
        if edge.child == NONE or nodes[edge.child].proof == UNPROVEN:
            complete = False
        elif best == NONE or preference(nodes[edge.child], sign_of(node)) > preference(
            nodes[best], sign_of(node)
        ):
            best = edge.child
    return best if best != NONE and (complete or nodes[best].proof == sign_of(node)) else NONE


@lean_kernel
def finish(forest: Forest, t: int, slot: int, outcome: int, utility: float) -> None:
    """Mark a new leaf as the end of the game, and prove as many of its ancestors as that settles."""
    nodes = forest.nodes[t]
    back_up_known(forest, t, slot, float(outcome), utility)
    nodes[slot].proof, nodes[slot].utility = outcome, utility
    slot = nodes[slot].parent
    while forest.config.proofs and slot != NONE:
        best = best_proven(nodes, forest.edges[t], slot)
        if best == NONE:
            break
        node = nodes[slot]
        node.proof, node.utility, node.plies = nodes[best].proof, nodes[best].utility, nodes[best].plies + 1
        slot = node.parent


@lean_kernel
def keep_subtree(forest: Forest, t: int, action: int, most: int) -> None:
    """Make the child reached by `action` the root. If it is missing or over `most` nodes, start afresh."""
    tree, nodes, edges = forest.trees[t], forest.nodes[t], forest.edges[t]
    root = NONE
    for edge in edges[: nodes[0].edges if tree.nodes else 0]:
        if edge.action == action:
            root = edge.child
    used = tree.nodes
    clear(forest, t)
    if root == NONE or nodes[root].edges == 0 or nodes[root].visits > most:
        return
    # One pass upwards moves each kept node down. It marks its children as kept through `pending`, which
    # is otherwise 0 between searches, by leaving there 1 + the new place of the edge that leads to them.
    for old in range(root, used):
        link = nodes[old].pending - 1
        if old != root and link == NONE:
            continue
        new, first = tree.nodes, nodes[old].first_edge
        nodes[new] = nodes[old]
        copy_into(forest.states[t, new], forest.states[t, old])
        if forest.config.apv:
            forest.tallies[t, new] = forest.tallies[t, old]
        node = nodes[new]
        node.pending, node.first_edge = 0, tree.edges
        node.depth -= 1
        if old == root:
            node.parent = NONE
        else:
            edges[link].child = new
        for i in range(node.edges):
            edges[tree.edges] = edges[first + i]
            child = edges[tree.edges].child
            tree.edges += 1
            if child != NONE:
                nodes[child].parent, nodes[child].pending = new, tree.edges
        tree.nodes += 1


@lean_kernel
def main_line(nodes: np.ndarray, edges: np.ndarray, slot: int, actions: np.ndarray) -> int:
    """Write the action into `slot`, then the proving or else most visited ones below it. Returns how many."""
    length = 0
    while slot != NONE and length < len(actions):
        node = nodes[slot]
        actions[length] = node.action
        length += 1
        slot = best_proven(nodes, edges, slot)
        if slot == NONE:
            for edge in edges[node.first_edge : node.first_edge + node.edges]:
                if edge.child != NONE and (slot == NONE or nodes[edge.child].visits > nodes[slot].visits):
                    slot = edge.child
    return length
