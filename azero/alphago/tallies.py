"""APV-MCTS's statistics: the network's evidence and the rollouts', kept apart, and selection by their mix.

A node's tally is the end of its state. N_r is the node's own N, and its W and Z hold the mix.
"""

import math
from typing import Any

import numpy as np

from azero.search.mcts.proofs import is_blunder
from azero.search.mcts.puct import first_play_value
from azero.search.mcts.tree import NONE, UNPROVEN, Tree, edges_of, sign_of
from games.jit.compiler import flat_view, inline_kernel, lean_kernel, view_kernel

# As in a node, W totals utilities, and Z results alone.
TALLY = np.dtype([("N_v", np.int64), *((name, np.float64) for name in ("W_v", "Z_v", "W_r", "Z_r"))])
WORDS = TALLY.itemsize // 8


@view_kernel
def tally_of(tree: Tree, slot: int) -> Any:
    return flat_view(tree.states[slot, -WORDS:], TALLY)[0]


@inline_kernel
def clear(tree: Tree, slot: int) -> None:
    tree.states[slot, -WORDS:] = 0


@lean_kernel
def select(tree: Tree, node: Any) -> int:
    """The edge with the highest Q + c P sqrt(Σ N_r) / (1 + N_r). Virtual loss spares W_v and N_v."""
    config, sign, total = tree.config, sign_of(node), 0
    for edge in tree.edges[edges_of(node)]:
        if edge.child != NONE:
            total += tree.nodes[edge.child].N + config.virtual_loss * tree.nodes[edge.child].pending
    c, untried = config.c_puct * math.sqrt(max(1, total)), first_play_value(tree, node)
    best, best_score = 0, -math.inf
    for i, edge in enumerate(tree.edges[edges_of(node)]):
        N_r, Q = 0, untried
        if edge.child != NONE:
            child, tally = tree.nodes[edge.child], tally_of(tree, edge.child)
            lost = config.virtual_loss * child.pending
            N_r = child.N + lost
            network = sign * tally.W_v / tally.N_v if tally.N_v else -1.0
            Q = (1 - config.lam) * network + config.lam * (sign * tally.W_r - lost) / N_r
            Q = Q if child.proof == UNPROVEN else sign * child.V
        score = Q + c * edge.P / (1 + N_r)
        if score > best_score and not is_blunder(tree, node, edge):
            best, best_score = i, score
    return best


@inline_kernel
def _mix(node: Any, tally: Any, lam: float) -> None:
    """Make the node's means (1 - λ) W_v / N_v + λ W_r / N_r, for the rest of the search to read."""
    scale = (1 - lam) * node.N / max(1, tally.N_v)
    node.W = scale * tally.W_v + lam * tally.W_r
    node.Z = scale * tally.Z_v + lam * tally.Z_r


@lean_kernel
def back_up_network(tree: Tree, slot: int, value: float, utility: float) -> None:
    """Count the network's opinion of `slot`. The simulation is not over until its rollout is."""
    if tree.config.lam == 1:
        value = utility = 0.0
    while slot != NONE:
        node, tally = tree.nodes[slot], tally_of(tree, slot)
        tally.N_v += 1
        tally.W_v += utility
        tally.Z_v += value
        _mix(node, tally, tree.config.lam)
        slot = node.parent


@lean_kernel
def back_up_rollout(tree: Tree, slot: int, value: float, utility: float) -> None:
    """Finish the simulation that is pending at `slot`, and lift its virtual loss."""
    while slot != NONE:
        node, tally = tree.nodes[slot], tally_of(tree, slot)
        node.N += 1
        node.pending -= 1
        tally.W_r += utility
        tally.Z_r += value
        _mix(node, tally, tree.config.lam)
        slot = node.parent


@inline_kernel
def back_up_both(tree: Tree, slot: int, value: float, utility: float) -> None:
    """Finish a simulation whose result needs neither the network nor a rollout."""
    back_up_network(tree, slot, value, utility)
    back_up_rollout(tree, slot, value, utility)
