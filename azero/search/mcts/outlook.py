"""The score and the ownership that a search expects, from the same positions as its value."""

import math
from typing import Any

import numpy as np

from azero.network.encoding import score_unit, turn_planes
from azero.search.boards import Boards
from azero.search.mcts.expansion import draw_leaf
from azero.search.mcts.search import MCTS
from azero.search.mcts.tree import Forest, mean_utility, mean_value, tree_of
from games.jit.compiler import lean_kernel

MOST_SAMPLES, NODES_A_SAMPLE = 32, 24
SUREST = 1 - 1e-6


def margin_of(mcts: MCTS, nodes: list[Any], weights: list[float]) -> float | None:
    """Player 0's expected margin over some nodes. It is the part of their utility that is not the result."""
    share = mcts.settings.score_weight
    if not (share and sum(weights)):
        return None
    squashed = [(mean_utility(node) - (1 - share) * mean_value(node)) / share for node in nodes]
    mean = float(np.dot(squashed, weights)) / sum(weights)
    return math.atanh(max(-SUREST, min(SUREST, mean))) * score_unit(mcts.game.area)


@lean_kernel
def _draw(
    forest: Forest, t: int, boards: Boards, slots: np.ndarray, turns: np.ndarray, out: np.ndarray
) -> None:
    tree = tree_of(forest, t)
    for i, slot in enumerate(slots):
        draw_leaf(tree, slot, boards)
        turn_planes(boards.encoder, tree.nodes[slot].mover, turns[i], out[i])


def ownership_of(mcts: MCTS, t: int) -> np.ndarray:
    """Player 0's, by the network, over positions spread evenly through tree `t`. Shape (rows, cols)."""
    nodes, encoder = mcts.forest.nodes[t, : mcts.forest.statuses[t]["nodes"]], mcts.encoder
    count = min(MOST_SAMPLES, 1 + len(nodes) // NODES_A_SAMPLE)
    slots = np.arange(count) * len(nodes) // count
    slots = np.where(nodes["edges"][slots] > 0, slots, nodes["parent"][slots])  # before the end of a game
    turns, movers = np.arange(count) % encoder.cells.shape[1], nodes["mover"][slots]
    planes = np.empty((count, *encoder.full.shape), np.uint8)
    _draw(mcts.forest, t, mcts.leaves.boards, slots, turns, planes)
    owners = np.take_along_axis(mcts.ask(mcts.network, planes).ownership, encoder.cells[movers, turns], 1)
    mean: np.ndarray = (1 - 2 * movers) @ owners / count
    return mean.reshape(mcts.game.rows, mcts.game.cols)
