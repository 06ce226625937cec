"""What a search does at its root, and what it concludes there."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from azero.search.mcts import gumbel, puct
from azero.search.mcts.proofs import overrule, proving_move
from azero.search.mcts.tree import NONE, UNPROVEN, Forest, edges_of, mean_value, tree_of, visits_of
from games.jit.compiler import inline_kernel, lean_kernel

Kernel = Callable[..., Any]


@inline_kernel
def softmax(x: np.ndarray, sharpness: Any) -> None:
    """In place, of `sharpness` times `x`."""
    top, total = x[0], x.dtype.type(0)
    for each in x:
        top = max(top, each)
    for i in range(len(x)):
        x[i] = math.exp(sharpness * (x[i] - top))
        total += x[i]
    for i in range(len(x)):
        x[i] /= total


def _conclusion(weigh: Kernel, choose: Kernel) -> Kernel:
    @lean_kernel
    def conclude(forest: Forest, t: int, tau: float, policy: np.ndarray) -> tuple[int, float]:
        """Write π by root edge. Returns the edge to play, and the root's value under π, for player 0."""
        tree = tree_of(forest, t)
        root = tree.nodes[0]
        pi = policy[: root.edges]
        weigh(tree, pi)
        overrule(tree, pi)
        softmax(pi, 1.0)
        solved = tree.config.trust_proofs and root.proof != UNPROVEN
        proven = proving_move(tree, root, root.edges) if solved else NONE
        weight = value = 0.0
        for i, edge in enumerate(tree.edges[edges_of(root)]):
            if visits_of(tree, edge):
                weight += pi[i]
                value += pi[i] * mean_value(tree.nodes[edge.child])
        value = value / weight if root.proof == UNPROVEN and weight > 0 else mean_value(root)
        return choose(tree, pi, tau) if proven == NONE else proven, value

    return conclude


class Root(NamedTuple):
    add_noise: Kernel  # (tree), once a search
    select: Kernel | None  # (tree, root) -> edge; None selects as at any other node
    conclude: Kernel
    planned: bool  # it shares out a budget that it must know beforehand, so it cannot go on from an old tree


PUCT = Root(puct.add_noise, None, _conclusion(puct.weigh, puct.choose), planned=False)
GUMBEL = Root(gumbel.add_noise, gumbel.select, _conclusion(gumbel.weigh, gumbel.choose), planned=True)
