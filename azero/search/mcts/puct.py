"""AlphaZero's rules: PUCT to select, Dirichlet noise to explore, and visit counts to play by."""

import math
from typing import Any

import numpy as np

from azero.search.mcts.proofs import is_blunder
from azero.search.mcts.tree import NONE, Tree, edges_of, mean_utility, sign_of, visits_of
from games.jit.compiler import inline_kernel, lean_kernel
from games.rng import random_gamma, random_unit

C_BASE = 19652.0  # exploration grows slowly with the visits, as in AlphaZero
CONCENTRATION = 10.83  # the noise's α, summed over the legal moves: the paper's 0.03 on 361 points
TINY = 1e-30


@inline_kernel
def first_play_value(tree: Tree, node: Any) -> float:
    """The Q of a move that has not been tried."""
    reduction = tree.config.first_play
    return 0.0 if math.isnan(reduction) else sign_of(node) * mean_utility(node) - reduction


@inline_kernel
def statistics(tree: Tree, node: Any, edge: Any, untried: float) -> tuple[float, int]:
    """Q(s, a), for the mover, and N(s, a). A simulation in flight counts as a loss."""
    if edge.child == NONE:
        return untried, 0
    child = tree.nodes[edge.child]
    W = sign_of(node) * mean_utility(child) * child.N if child.N else 0.0
    N = child.N + child.pending
    return (W - child.pending) / N, N


@inline_kernel
def select(tree: Tree, node: Any) -> int:
    """The edge with the highest Q(s, a) + U(s, a), where U = c P(s, a) sqrt(N(s)) / (1 + N(s, a))."""
    total, untried = node.N + node.pending, first_play_value(tree, node)
    c = (tree.config.c_puct + math.log1p(total / C_BASE)) * math.sqrt(total)
    best, best_score = 0, -math.inf
    for i, edge in enumerate(tree.edges[edges_of(node)]):
        Q, N = statistics(tree, node, edge, untried)
        U = c * edge.P / (1 + N) if N else c * edge.P  # most moves are untried, and dividing is slow
        if Q + U > best_score and not is_blunder(tree, node, edge):
            best, best_score = i, Q + U
    return best


@lean_kernel
def add_noise(tree: Tree) -> None:
    """P(s, a) = (1 - ε) p_a + ε η_a at the root, where η is drawn from a Dirichlet distribution."""
    edges, epsilon, eta, total = tree.edges[edges_of(tree.nodes[0])], tree.config.noise, tree.noise, 0.0
    if not (tree.status.explore and epsilon):
        return
    for i in range(len(edges)):
        eta[i] = random_gamma(tree.rng, CONCENTRATION / len(edges)) + TINY
        total += eta[i]
    for i in range(len(edges)):
        edges[i].P += epsilon * (eta[i] / total - edges[i].P)


@inline_kernel
def weigh(tree: Tree, logits: np.ndarray) -> None:
    """π(a) ∝ N(s, a), as logits. The prior counts only when no move worth playing was visited."""
    for i, edge in enumerate(tree.edges[edges_of(tree.nodes[0])]):
        logits[i] = math.log(visits_of(tree, edge) + TINY * (edge.P + TINY))


@lean_kernel
def sample(pi: np.ndarray, tau: float, rng: np.ndarray) -> int:
    """An index drawn in proportion to π ** (1 / τ), without computing that power, which can overflow."""
    best, best_rank = 0, -math.inf
    for i in range(len(pi)):
        if pi[i] > 0:
            rank = math.log(pi[i]) - tau * math.log(-math.log(random_unit(rng)))
            if rank > best_rank:
                best, best_rank = i, rank
    return best


@inline_kernel
def choose(tree: Tree, pi: np.ndarray, tau: float) -> int:
    """The edge to play. At τ = 0 it is the most visited, give or take a bonus for Q, which breaks a tie.

    Visits lag behind the values, so a move that was found late may be the better one.
    """
    if tau > 0:
        return sample(pi, tau, tree.rng)
    root, best, best_rank = tree.nodes[0], 0, -math.inf
    for i, edge in enumerate(tree.edges[edges_of(root)]):
        Q = sign_of(root) * mean_utility(tree.nodes[edge.child]) if visits_of(tree, edge) else 0.0
        rank = pi[i] * math.exp((tree.config.value_bonus + 1e-9) * Q) if pi[i] > 1e-9 else -1.0
        if rank > best_rank:
            best, best_rank = i, rank
    return best
