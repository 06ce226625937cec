"""The two policies at the root: AlphaZero's, and Gumbel's sequential halving (Danihelka et al., 2022)."""

import math
from typing import Any

import numpy as np

from azero.search.mcts.tree import NONE, UNPROVEN, Forest, best_proven, mean_utility, mean_value, sign_of
from games.jit.compiler import inline_kernel, lean_kernel
from games.rng import random_gamma, random_unit

C_VISIT = 50.0
TINY = 1e-30


@lean_kernel
def prepare(forest: Forest, t: int) -> None:
    """Give the root its noise, once a search."""
    tree, config, ranks = forest.trees[t], forest.config, forest.ranks[t]
    edges = forest.edges[t, : forest.nodes[t, 0].edges]
    tree.prepared = True
    if config.gumbel:
        for i in range(len(edges)):
            noise = -math.log(-math.log(random_unit(forest.rng))) if tree.explore else 0.0
            ranks[i] = noise + math.log(edges[i].prior + TINY)
    elif tree.explore and config.noise > 0:
        total = 0.0
        for i in range(len(edges)):
            ranks[i] = random_gamma(forest.rng, config.concentration / len(edges)) + TINY
            total += ranks[i]
        for i in range(len(edges)):
            edges[i].prior += config.noise * (ranks[i] / total - edges[i].prior)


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
def visits_of(nodes: np.ndarray, edge: Any) -> int:
    return 0 if edge.child == NONE else nodes[edge.child].visits


@inline_kernel
def is_blunder(forest: Forest, node: Any, child: Any) -> bool:
    """Whether the move is proven to lose, where some other move may not."""
    return forest.config.proofs and child.proof == -sign_of(node) and node.proof != child.proof


@inline_kernel
def _sigma(forest: Forest, t: int) -> tuple[float, float]:
    """The slope of σ(q), and the q that stands in for an unvisited move."""
    nodes = forest.nodes[t]
    root = nodes[0]
    most = total = 0
    prior = weighted = 0.0
    for edge in forest.edges[t, : root.edges]:
        visits = visits_of(nodes, edge)
        if visits:
            most, total = max(most, visits), total + visits
            prior += edge.prior + TINY
            weighted += (edge.prior + TINY) * mean_utility(nodes[edge.child])
    mixed = (root.utility + total * weighted / (prior + TINY)) / (1 + total)
    return (C_VISIT + most) * forest.config.value_scale, sign_of(root) * mixed


@lean_kernel
def gumbel_edge(forest: Forest, t: int, wanted: int) -> int:
    """The best move by g + logit + σ(q) of those with `wanted` visits, or the nearest count below.

    A proven blunder drops out of the race, and the next move in line takes its place.
    """
    nodes, edges = forest.nodes[t], forest.edges[t]
    slope, unvisited = _sigma(forest, t)
    best, best_tier, best_rank = 0, -math.inf, -math.inf
    for i in range(nodes[0].edges):
        visits, q = 0, unvisited
        if edges[i].child != NONE:
            child = nodes[edges[i].child]
            if is_blunder(forest, nodes[0], child):
                continue
            visits = child.visits + child.pending
            if child.visits:
                q = sign_of(nodes[0]) * mean_utility(child)
        tier, rank = float(visits if visits <= wanted else -1), forest.ranks[t, i] + slope * q
        if tier > best_tier or (tier == best_tier and rank > best_rank):
            best, best_tier, best_rank = i, tier, rank
    return best


@lean_kernel
def improved_policy(forest: Forest, t: int, policy: np.ndarray) -> None:
    """Write the search's policy, by root edge: softmax(logit + σ(completed q)), or the visit counts."""
    nodes, root = forest.nodes[t], forest.nodes[t, 0]
    edges = forest.edges[t, : root.edges]
    slope, unvisited = _sigma(forest, t)
    decided = forest.config.trust_proofs and root.proof != UNPROVEN and root.proof != -sign_of(root)
    top = -math.inf
    for i in range(len(edges)):
        edge, visits = edges[i], visits_of(nodes, edges[i])
        if decided:
            policy[i] = 0.0 if visits and nodes[edge.child].proof == root.proof else -math.inf
        elif visits and is_blunder(forest, root, nodes[edge.child]):
            policy[i] = -math.inf
        elif forest.config.gumbel:
            q = sign_of(root) * mean_utility(nodes[edge.child]) if visits else unvisited
            policy[i] = math.log(edge.prior + TINY) + slope * q
        else:  # the prior only counts when no move worth playing was visited
            policy[i] = math.log(visits + TINY * (edge.prior + TINY))
        top = max(top, policy[i])
    total = 0.0
    for i in range(len(edges)):
        policy[i] = math.exp(policy[i] - top)
        total += policy[i]
    for i in range(len(edges)):
        policy[i] /= total


@lean_kernel
def sample(weights: np.ndarray, temperature: float, rng: np.ndarray) -> int:
    """An index drawn in proportion to weight ** (1 / temperature), without computing that power."""
    best, best_rank = 0, -math.inf
    for i in range(len(weights)):
        if weights[i] > 0:
            rank = math.log(weights[i]) - temperature * math.log(-math.log(random_unit(rng)))
            if rank > best_rank:
                best, best_rank = i, rank
    return best


@lean_kernel
def conclude(forest: Forest, t: int, temperature: float, policy: np.ndarray) -> tuple[int, float]:
    """End a search: write its policy, and return the edge to play and the root's value for player 0."""
    nodes, root = forest.nodes[t], forest.nodes[t, 0]
    edges = forest.edges[t, : root.edges]
    improved_policy(forest, t, policy)
    proven = best_proven(nodes, edges, 0) if forest.config.trust_proofs and root.proof != UNPROVEN else NONE
    chosen, weight, value, top = NONE, 0.0, 0.0, -math.inf
    for i in range(len(edges)):
        rank = policy[i]
        if visits_of(nodes, edges[i]):
            child = nodes[edges[i].child]
            weight += policy[i]
            value += policy[i] * mean_value(child)
            rank *= 1 + 1e-9 * sign_of(root) * mean_utility(child)  # breaks a tie in visits
            rank += 2 * (edges[i].child == proven)
        if rank > top:
            chosen, top = i, rank
    if proven == NONE and forest.config.gumbel:
        chosen = gumbel_edge(forest, t, root.visits)
    elif proven == NONE and temperature > 0:
        chosen = sample(policy[: len(edges)], temperature, forest.rng)
    return chosen, value / weight if root.proof == UNPROVEN and weight > 0 else mean_value(root)
