"""MuZero's search (Schrittwieser et al., 2020): the rules answer the root, and a learned model the rest.

A node's state is a latent: bytes (rows, cols, channels). To make a move, its first few planes are replaced
by marks that name the action, and the dynamics network turns that into the next latent. A whole tree
keeps the view and the symmetry that its root was shown in, since the model cannot turn a latent round.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from azero.network.encoding import BYTE_MAX, Encoder, Outputs
from azero.search.boards import Boards
from azero.search.mcts import expansion, puct, simulation
from azero.search.mcts.expansion import LEAF, WAITING, Leaves, add_to_batch, back_up_batch, draw_leaf
from azero.search.mcts.search import MCTS
from azero.search.mcts.tree import Forest, Tree, add_edges, mean_utility, mean_value, tree_of
from azero.search.settings import SearchSettings
from games import Game
from games.jit.compiler import copy_into, flat_view, inline_kernel, lean_kernel

LATENT_MAX = 6.0  # the feature that fills a byte of a latent
MOST_ONE_HOT = 12  # more kinds of action than this are marked in binary
# The model never sees an illegal move played, so it has no idea what one leads to. It does learn to give
# them no prior, and a move under this share of the best one's is left out.
FAINTEST_PRIOR = 0.002
# Nor does it know that a game is over, and its values drift once it has gone further past the end than
# training unrolls. So a node with a value beyond this gets no moves, and every visit counts that value.
DECIDED = 0.97


class Imagined(NamedTuple):
    outputs: Outputs
    latent: np.ndarray  # uint8 (batch, rows, cols, channels)
    again: np.ndarray  # float32 (batch,): a logit, that the player who has just moved moves again


def action_codes(action_planes: int, extra_actions: int) -> np.ndarray:
    """The marks, as bytes (kind, plane). Each plane of actions is a kind, and so is each extra action."""
    kinds = np.arange(action_planes + extra_actions)[:, None]
    if len(kinds) <= MOST_ONE_HOT:
        return (BYTE_MAX * np.eye(len(kinds))).astype(np.uint8)
    return (BYTE_MAX * ((kinds + 1) >> np.arange(len(kinds).bit_length()) & 1)).astype(np.uint8)


@inline_kernel
def mark(latent: np.ndarray, codes: np.ndarray, on_board: int, action: int) -> None:
    """Write an action's code at its cell or, for those from `on_board` on, at every cell."""
    area, depth, flat = latent.shape[0] * latent.shape[1], latent.shape[2], flat_view(latent, np.uint8)
    extra = action >= on_board
    code = codes[on_board // area + action - on_board if extra else action // area]
    for plane in range(len(code)):
        for cell in range(area):
            flat[cell * depth + plane] = code[plane] if extra else 0
        flat[action % area * depth + plane] = code[plane]


class LatentLeaves(NamedTuple):
    """Two batches: roots, for the representation, and the leaves below them, for the dynamics."""

    roots: Leaves
    below: Leaves  # its planes are marked latents
    symmetries: np.ndarray  # int32 (trees,): each root's
    codes: np.ndarray
    on_board: int  # how many actions belong to a cell


@inline_kernel
def expand(tree: Tree, leaf: int, work: LatentLeaves) -> None:
    """Only a root has rules. Any other leaf gets its moves along with its evaluation."""
    if leaf == 0:
        expansion.expand(tree, leaf, work.roots)


@inline_kernel
def evaluate(tree: Tree, leaf: int, work: LatentLeaves) -> tuple[bool, float, float]:
    node, below = tree.nodes[leaf], work.below
    if node.evaluated:
        return True, mean_value(node), mean_utility(node)
    if leaf == 0:
        draw_leaf(tree, leaf, work.roots.boards)
        work.symmetries[tree.number] = add_to_batch(tree, leaf, np.uint64(0), work.roots)
        return False, 0.0, 0.0
    entry, marked = below.waiting[below.counters[WAITING]], below.planes[below.counters[WAITING]]
    below.counters[WAITING] += 1
    entry.tree, entry.slot = tree.number, leaf
    entry.facing, entry.symmetry = tree.nodes[0].mover, work.symmetries[tree.number]
    copy_into(flat_view(marked, np.uint8), flat_view(tree.states[node.parent], np.uint8)[: marked.size])
    action = below.boards.encoder.actions[entry.facing, entry.symmetry, node.action]
    mark(marked, work.codes, work.on_board, action)
    return False, 0.0, 0.0


@lean_kernel
def _grow(
    forest: Forest,
    leaves: Leaves,
    policy: np.ndarray,
    value: np.ndarray,
    latent: np.ndarray,
    again: np.ndarray,
) -> None:
    """Give each waiting leaf its latent and, below the root, its mover and its moves."""
    moves = leaves.boards.moves
    for i in range(len(latent)):
        leaf, logits = leaves.waiting[i], policy[i]
        tree = tree_of(forest, leaf.tree)
        copy_into(flat_view(tree.states[leaf.slot], np.uint8), flat_view(latent[i], np.uint8))
        if leaf.slot == 0:
            continue
        places, top, count = leaves.boards.encoder.actions[leaf.facing, leaf.symmetry], -math.inf, 0
        for logit in logits:
            top = max(top, logit)
        for action in range(0 if abs(value[i]) > DECIDED else len(logits)):
            if not logits[places[action]] < top + math.log(FAINTEST_PRIOR):
                moves[count] = action
                count += 1
        node = tree.nodes[leaf.slot]
        mover = tree.nodes[node.parent].mover
        add_edges(tree, node, mover if again[i] > 0 else 1 - mover, moves[:count])


class LatentMCTS(MCTS):
    """`model` has `channels`, and `represent` and `imagine`, which return what is `Imagined`."""

    parts = (puct.select, expand, evaluate, simulation.back_up)
    follows_rules = False

    def __init__(
        self, game: Game, encoder: Encoder, model: Any, settings: SearchSettings, rule: str | None = None
    ) -> None:
        super().__init__(game, encoder, model, settings, rule)
        self.model, self.width = model, max(self.width, -(-game.area * model.channels // 8))

    def attach(self, boards: Boards, batch: int, shortlist: bool = False, lookahead: bool = False) -> None:
        super().attach(boards, batch, shortlist)
        game = self.game
        latents = np.empty((batch, game.rows, game.cols, self.model.channels), np.uint8)
        below = self.leaves._replace(counters=np.zeros(3, np.int64), waiting=np.zeros(batch, LEAF))
        self._work = LatentLeaves(
            self.leaves,
            below._replace(planes=latents),
            np.zeros(len(boards.plies), np.int32),
            action_codes(game.action_planes, game.extra_actions),
            game.action_planes * game.area,
        )

    def step(self, per_tree: int, most_nodes: int) -> None:
        model, work = self.model, self._work._replace(roots=self.leaves)
        self.simulate(self.forest, work, per_tree, most_nodes)
        for network, leaves in (model.represent, work.roots), (model.imagine, work.below):
            if len(inputs := self.take_batch(leaves)):
                (p, v, score, _), latent, again = self.ask(network, inputs)
                _grow(self.forest, leaves, p, v, latent, again)
                back_up_batch(self.forest, leaves, p, v, score)
