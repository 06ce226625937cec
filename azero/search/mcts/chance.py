"""Nodes that belong to chance. A simulation never ends at one: it goes on to one of the outcomes."""

import math
from typing import Any

from azero.search.mcts.tree import NONE, Tree, edges_of
from games.jit.compiler import lean_kernel
from games.rng import random_unit

MOST_ROLLS = 64  # in a row, below a player's move


@lean_kernel
def select_roll(tree: Tree, node: Any) -> int:
    """An outcome, drawn by how far its visits fall short of its probability.

    The first is a fair roll. Later ones keep the node's mean nearer its expectation than fresh rolls would.
    """
    total, best, best_rank = node.N + node.pending + 1, 0, -math.inf
    for i, edge in enumerate(tree.edges[edges_of(node)]):
        visits = 0 if edge.child == NONE else tree.nodes[edge.child].N + tree.nodes[edge.child].pending
        owed = edge.P * total - visits
        rank = owed / -math.log(random_unit(tree.rng))  # the highest wins in proportion to `owed`
        if owed > 0 and rank > best_rank:
            best, best_rank = i, rank
    return best
