"""Walking down a tree to the next leaf that needs an answer."""

import math

from azero.search.mcts.gumbel import gumbel_edge, halving_visits, is_blunder, prepare
from azero.search.mcts.tree import (
    NONE,
    UNPROVEN,
    Forest,
    add_node,
    back_up_known,
    mean_utility,
    mean_value,
    sign_of,
)
from games.jit.compiler import inline_kernel, lean_kernel

C_BASE = 19652.0  # exploration grows slowly with the visits, as in AlphaZero


@inline_kernel
def _puct_edge(forest: Forest, t: int, slot: int) -> int:
    """The edge with the highest Q + c P sqrt(N) / (1 + n), where a pending simulation counts as a loss."""
    nodes, config = forest.nodes[t], forest.config
    node = nodes[slot]
    edges = forest.edges[t, node.first_edge : node.first_edge + node.edges]
    sign, total = sign_of(node), node.visits + node.pending
    push = (config.c_puct + math.log1p(total / C_BASE)) * math.sqrt(total)
    unvisited = 0.0 if math.isnan(config.first_play) else sign * mean_utility(node) - config.first_play
    best, best_score = 0, -math.inf
    for i in range(len(edges)):
        if edges[i].child == NONE:
            score = unvisited + push * edges[i].prior
        else:
            child = nodes[edges[i].child]
            if is_blunder(forest, node, child):
                continue
            n = child.visits + child.pending
            won = sign * mean_utility(child) * child.visits if child.visits else 0.0
            score = (won - child.pending) / n + push * edges[i].prior / (1 + n)
        if score > best_score:
            best, best_score = i, score
    return best


@lean_kernel
def _apv_edge(forest: Forest, t: int, slot: int) -> int:
    """The edge with the highest Q + c P sqrt(sum of N_r) / (1 + N_r). Virtual loss spares W_v and N_v."""
    nodes, config = forest.nodes[t], forest.config
    node = nodes[slot]
    edges = forest.edges[t, node.first_edge : node.first_edge + node.edges]
    sign, total = sign_of(node), 0
    for edge in edges:
        if edge.child != NONE:
            total += nodes[edge.child].visits + config.virtual_loss * nodes[edge.child].pending
    push = config.c_puct * math.sqrt(max(1, total))
    unvisited = 0.0 if math.isnan(config.first_play) else sign * mean_utility(node) - config.first_play
    best, best_score = 0, -math.inf
    for i in range(len(edges)):
        n, q = 0, unvisited
        if edges[i].child != NONE:
            child, tally = nodes[edges[i].child], forest.tallies[t, edges[i].child]
            if is_blunder(forest, node, child):
                continue
            lost = config.virtual_loss * child.pending
            n = child.visits + lost
            network = sign * tally.network_utility / tally.evaluations if tally.evaluations else -1.0
            q = (1 - config.lam) * network + config.lam * (sign * tally.rollout_utility - lost) / n
            if child.proof != UNPROVEN:
                q = sign * child.utility
        score = q + push * edges[i].prior / (1 + n)
        if score > best_score:
            best, best_score = i, score
    return best


@inline_kernel
def is_done(forest: Forest, t: int) -> bool:
    """Whether tree `t` wants no more simulations in this search."""
    tree, root = forest.trees[t], forest.nodes[t, 0]
    if not tree.prepared:
        return False
    return tree.started >= tree.budget or (root.proof != UNPROVEN and forest.config.trust_proofs)


@lean_kernel
def next_leaf(forest: Forest, t: int) -> int:
    """Run simulations until one reaches a new node, and return its slot. The model must answer it.

    The node holds its parent's slot and the action from there; the first leaf of an empty tree is the
    root. Returns NONE when the search is done, or must wait for answers that are in flight. APV-MCTS
    also returns old leaves, which have their moves, for another rollout.
    """
    tree, nodes, config = forest.trees[t], forest.nodes[t], forest.config
    if tree.nodes == 0:
        nodes[add_node(forest, t, NONE, NONE)].pending = 1
        return 0
    if nodes[0].visits == 0:
        return NONE
    if not tree.prepared:
        prepare(forest, t)
    ripe = config.expand_after if config.apv else 1
    while not is_done(forest, t):
        slot = 0
        while True:
            if slot == 0 and config.gumbel:
                wanted = halving_visits(min(config.candidates, nodes[0].edges), tree.budget, tree.started)
                index = gumbel_edge(forest, t, wanted)
            elif config.apv:
                index = _apv_edge(forest, t, slot)
            else:
                index = _puct_edge(forest, t, slot)
            edge = forest.edges[t, nodes[slot].first_edge + index]
            new = edge.child == NONE
            if new:
                edge.child = add_node(forest, t, slot, edge.action)
            slot = edge.child
            leaf = nodes[slot]
            if (
                leaf.visits < ripe
                or leaf.edges == 0
                or leaf.proof != UNPROVEN
                or leaf.depth >= tree.max_depth
            ):
                break
        answered = forest.tallies[t, slot].evaluations if config.apv else leaf.visits
        if not (answered or new):
            return NONE
        tree.started += 1
        step = slot
        while step != NONE:
            nodes[step].pending += 1
            step = nodes[step].parent
        if new or (config.apv and leaf.proof == UNPROVEN):
            return slot
        back_up_known(forest, t, slot, mean_value(leaf), mean_utility(leaf))
    return NONE
