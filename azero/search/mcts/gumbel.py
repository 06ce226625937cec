"""Gumbel AlphaZero's root: sequential halving among sampled moves (Danihelka et al., 2022)."""

import math
from typing import Any

import numpy as np

from azero.search.mcts.proofs import is_blunder
from azero.search.mcts.puct import TINY
from azero.search.mcts.tree import NONE, Tree, edges_of, mean_utility, sign_of, visits_of
from games.jit.compiler import inline_kernel, lean_kernel
from games.rng import random_unit

C_VISIT = 50.0


@lean_kernel
def add_noise(tree: Tree) -> None:
    """Note g(a) + logit(a) for each move, where g is Gumbel noise."""
    for i, edge in enumerate(tree.edges[edges_of(tree.nodes[0])]):
        g = -math.log(-math.log(random_unit(tree.rng))) if tree.status.explore else 0.0
        tree.noise[i] = g + math.log(edge.P + TINY)


@lean_kernel
def halving_visits(candidates: int, budget: int, simulation: int) -> int:
    """How many visits the move that gets this simulation should have had, under sequential halving."""
    phases = max(1, math.ceil(math.log2(candidates)))
    visits = 0
    while True:
        rounds = max(1, budget // (phases * candidates))
        if simulation < rounds * candidates:
            return visits + simulation // candidates
        simulation -= rounds * candidates
        visits += rounds
        candidates = max(2, candidates // 2)


@inline_kernel
def _sigma(tree: Tree) -> tuple[float, float]:
    """The slope of σ(q), and v_mix, which stands in for the q of an unvisited move."""
    root = tree.nodes[0]
    most = total = 0
    prior = weighted = 0.0
    for edge in tree.edges[edges_of(root)]:
        N = visits_of(tree, edge)
        if N:
            most, total = max(most, N), total + N
            prior += edge.P + TINY
            weighted += (edge.P + TINY) * mean_utility(tree.nodes[edge.child])
    v_mix = (root.V + total * weighted / (prior + TINY)) / (1 + total)
    return (C_VISIT + most) * tree.config.value_scale, sign_of(root) * v_mix


@inline_kernel
def _completed_q(tree: Tree, edge: Any, v_mix: float) -> float:
    return sign_of(tree.nodes[0]) * mean_utility(tree.nodes[edge.child]) if visits_of(tree, edge) else v_mix


@lean_kernel
def _best_with(tree: Tree, wanted: Any) -> int:
    """The best move by g + logit + σ(q) of those with `wanted` visits, or the nearest count below.

    A proven blunder drops out of the race, and the next move in line takes its place.
    """
    root, (slope, v_mix) = tree.nodes[0], _sigma(tree)
    best, best_tier, best_rank = 0, -2, -math.inf
    for i, edge in enumerate(tree.edges[edges_of(root)]):
        N = 0 if edge.child == NONE else tree.nodes[edge.child].N + tree.nodes[edge.child].pending
        tier, rank = N if N <= wanted else -1, tree.noise[i] + slope * _completed_q(tree, edge, v_mix)
        if (tier > best_tier or (tier == best_tier and rank > best_rank)) and not is_blunder(
            tree, root, edge
        ):
            best, best_tier, best_rank = i, tier, rank
    return best


@inline_kernel
def select(tree: Tree, root: Any) -> int:
    candidates = min(tree.config.candidates, root.edges)
    return _best_with(tree, halving_visits(candidates, tree.status.budget, tree.status.started))


@inline_kernel
def weigh(tree: Tree, logits: np.ndarray) -> None:
    """The improved policy's logits: logit + σ(completed q)."""
    slope, v_mix = _sigma(tree)
    for i, edge in enumerate(tree.edges[edges_of(tree.nodes[0])]):
        logits[i] = math.log(edge.P + TINY) + slope * _completed_q(tree, edge, v_mix)


@inline_kernel
def choose(tree: Tree, pi: np.ndarray, tau: float) -> int:
    """The winner of the last phase. The noise has done the sampling, so τ has no part."""
    return _best_with(tree, np.int64(tree.nodes[0].N))
