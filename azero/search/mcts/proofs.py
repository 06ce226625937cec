"""Exact results, backed up by minimax beside the averages (Winands et al., 2008)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from azero.search.mcts.tree import NO_LIMIT, NONE, UNPROVEN, Tree, edges_of, sign_of, visits_of
from games.jit.compiler import inline_kernel, lean_kernel
from games.rng import CHANCE


def prover(worth_of: Callable[[Any, Any, int], float]) -> Callable[[Any, Any, int], int]:
    """The rule of proof, for any tree. `worth_of(tree, node, i)` is what the node's move `i` is proven to
    bring its mover: 1 or more for a win, and NaN if nothing is proven.
    """

    @lean_kernel
    def proving_move(tree: Any, node: Any, moves: int) -> int:
        """The move that settles `node`: one that wins, or the best when all are proven. Else NONE.

        A roll is settled only when all of its outcomes agree.
        """
        best, best_worth, worst_worth, complete = NONE, -math.inf, math.inf, True
        for i in range(moves):
            worth = worth_of(tree, node, i)
            complete &= not math.isnan(worth)
            worst_worth = min(worst_worth, worth)
            if worth > best_worth:
                best, best_worth = i, worth
        if node.mover == CHANCE:
            return best if complete and np.sign(worst_worth) == np.sign(best_worth) else NONE
        return best if complete or best_worth >= 1 else NONE

    return proving_move


@inline_kernel
def _worth(tree: Tree, node: Any, i: int) -> float:
    """By result, then the quickest win or the slowest loss."""
    slot = tree.edges[node.first_edge + i].child
    if slot == NONE or tree.nodes[slot].proof == UNPROVEN:
        return math.nan
    return sign_of(node) * tree.nodes[slot].proof * (2.0 - tree.nodes[slot].plies / NO_LIMIT)


proving_move = prover(_worth)


@lean_kernel
def end_game(tree: Tree, leaf: int, outcome: int, utility: float) -> None:
    """Mark a new leaf as the end of the game, and prove as many of its ancestors as that settles."""
    node = tree.nodes[leaf]
    node.proof, node.V, node.evaluated = outcome, utility, True
    while tree.config.proofs and node.parent != NONE:
        node = tree.nodes[node.parent]
        move = proving_move(tree, node, node.edges)
        if move == NONE:
            break
        child = tree.nodes[tree.edges[edges_of(node)][move].child]
        node.proof, node.V, node.plies, node.evaluated = child.proof, child.V, child.plies + 1, True


@inline_kernel
def is_blunder(tree: Tree, node: Any, edge: Any) -> bool:
    """Whether the move is proven to lose, where some other move may not."""
    if edge.child == NONE:
        return False
    proof = tree.nodes[edge.child].proof
    return tree.config.proofs and proof == -sign_of(node) and node.proof != proof


@inline_kernel
def overrule(tree: Tree, logits: np.ndarray) -> None:
    """Take the moves that proofs rule out from the root's policy."""
    root = tree.nodes[0]
    decided = tree.config.trust_proofs and root.proof != UNPROVEN and root.proof != -sign_of(root)
    for i, edge in enumerate(tree.edges[edges_of(root)]):
        if decided:
            as_good = visits_of(tree, edge) and tree.nodes[edge.child].proof == root.proof
            logits[i] = 0.0 if as_good else -math.inf
        elif is_blunder(tree, root, edge):
            logits[i] = -math.inf
