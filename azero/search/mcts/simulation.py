"""One simulation: select, expand, evaluate, back up (Silver et al., 2017, figure 2).

The four steps are handed in as kernels, and compiled into the loop, so that choosing them costs nothing.

    select(tree, node) -> edge
    expand(tree, leaf, work)                                give a new leaf its moves, or end the game there
    evaluate(tree, leaf, work) -> known, value, utility     if not known, its caller backs it up later
    back_up(tree, leaf, value, utility)
"""

from functools import cache
from typing import Any

from azero.search.mcts.chance import MOST_ROLLS, select_roll
from azero.search.mcts.root import Kernel, Root
from azero.search.mcts.tree import NONE, UNPROVEN, Forest, Tree, add_node, is_done, tree_of
from games.errors import UserError
from games.jit.compiler import inline_kernel, lean_kernel
from games.rng import CHANCE

FINISHED, IN_FLIGHT, STALLED = range(3)


@inline_kernel
def back_up(tree: Tree, slot: int, value: float, utility: float) -> None:
    """N ← N + 1 and W ← W + v, from a leaf up to the root. This lifts the simulation's virtual loss."""
    while slot != NONE:
        node = tree.nodes[slot]
        node.N += 1
        node.W += utility
        node.Z += value
        node.pending -= 1
        slot = node.parent


@inline_kernel
def _add_virtual_loss(tree: Tree, slot: int) -> None:
    while slot != NONE:
        tree.nodes[slot].pending += 1
        slot = tree.nodes[slot].parent


@inline_kernel
def _is_leaf(tree: Tree, node: Any) -> bool:
    ends = node.edges == 0 or node.depth >= tree.status.max_depth
    return node.proof != UNPROVEN or (node.mover != CHANCE and (ends or node.N < tree.config.ripe))


@cache
def simulator(root: Root, select: Kernel, expand: Kernel, evaluate: Kernel, back_up: Kernel) -> Kernel:
    """The search that is made of these parts, as the kernel `simulate_all`."""
    add_noise, select_at_root = root.add_noise, root.select or select

    @inline_kernel
    def descend(tree: Tree) -> int:
        """Select down to a leaf, which may be new. Returns NONE if it is another simulation's to evaluate."""
        slot = 0
        while True:
            node = tree.nodes[slot]
            if node.mover == CHANCE:
                edge = tree.edges[node.first_edge + select_roll(tree, node)]
            else:
                edge = tree.edges[
                    node.first_edge + (select(tree, node) if slot else select_at_root(tree, node))
                ]
            if edge.child == NONE:
                edge.child = add_node(tree, slot, edge.action)
                return edge.child
            slot = edge.child
            if _is_leaf(tree, tree.nodes[slot]):
                return slot if tree.nodes[slot].evaluated else NONE

    @inline_kernel
    def select_leaf(tree: Tree) -> int:
        """The leaf of the next simulation, or NONE if the search is done or must wait for the network."""
        if tree.status.nodes == 0:
            return add_node(tree, NONE, NONE)
        if tree.nodes[0].N and not tree.status.prepared:
            add_noise(tree)
            tree.status.prepared = True
        leaf = descend(tree) if tree.status.prepared and not is_done(tree) else NONE
        tree.status.started += leaf != NONE
        return leaf

    @inline_kernel
    def expand_to_a_player(tree: Tree, leaf: int, work: Any) -> int:
        """Expand a new leaf and, while it belongs to chance, an outcome of it. Returns the last."""
        for _ in range(MOST_ROLLS + 1):
            expand(tree, leaf, work)
            node = tree.nodes[leaf]
            if node.mover != CHANCE:
                return leaf
            edge = tree.edges[node.first_edge + select_roll(tree, node)]
            leaf = edge.child = add_node(tree, leaf, edge.action)
        raise UserError("search allows 64 rolls in a row at most")

    @inline_kernel
    def simulate(tree: Tree, work: Any) -> int:
        leaf = select_leaf(tree)
        if leaf == NONE:
            return STALLED
        if not tree.nodes[leaf].evaluated:
            leaf = expand_to_a_player(tree, leaf, work)
        _add_virtual_loss(tree, leaf)
        known, value, utility = evaluate(tree, leaf, work)
        if known:
            back_up(tree, leaf, value, utility)
        return FINISHED if known else IN_FLIGHT

    @lean_kernel
    def simulate_all(forest: Forest, work: Any, per_tree: int, most_nodes: int) -> None:
        """Simulate in each tree until it has `per_tree` more in flight, stalls, or holds `most_nodes`."""
        for t in range(len(forest.statuses)):
            tree, in_flight, ending = tree_of(forest, t), 0, FINISHED
            while ending != STALLED and in_flight < per_tree and tree.status.nodes < most_nodes:
                ending = simulate(tree, work)
                in_flight += ending == IN_FLIGHT

    return simulate_all
