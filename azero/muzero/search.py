"""MuZero's search (Schrittwieser et al., 2020): the rules answer the root, and a learned model the rest.

A node's state is a latent: bytes (rows, cols, channels). To make a move, its first few planes are replaced
by marks that name the action, and the dynamics network turns that into the next latent. A whole tree
keeps the view and the symmetry that its root was shown in, since the model cannot turn a latent round.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from azero.network.encoding import BYTE_MAX, Encoder, draw_planes
from azero.search.mcts.expansion import LEAF, Evaluator, Model, Outputs, add_to_batch, apply_rules, scatter
from azero.search.mcts.puct import next_leaf
from azero.search.mcts.search import Leaves
from azero.search.mcts.tree import NONE, Forest, expand
from azero.search.settings import SearchSettings
from games import Game
from games.jit.compiler import copy_into, flat_view, inline_kernel, lean_kernel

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


class LearnedModel(Protocol):
    channels: int

    def represent(self, planes: np.ndarray) -> Imagined:
        """From real positions."""

    def imagine(self, marked: np.ndarray) -> Imagined:
        """From latents that are marked with an action."""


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


class Dream(NamedTuple):
    """Working space for the leaves below the roots."""

    codes: np.ndarray
    on_board: int  # how many actions belong to a cell
    symmetries: np.ndarray  # int32 (trees,): each root's
    leaves: np.ndarray  # LEAF (batch,)
    marked: np.ndarray  # uint8 (batch, rows, cols, channels)


@lean_kernel
def _gather(forest: Forest, model: Model, dream: Dream, per_tree: int, most_nodes: int) -> tuple[int, int]:
    """Like model.gather. Returns how many roots wait in `model`, and how many other leaves in `dream`."""
    roots = others = 0
    for t in range(len(forest.trees)):
        limit, nodes = others + per_tree, forest.nodes[t]
        while others < limit and forest.trees[t].nodes < most_nodes:
            slot = next_leaf(forest, t)
            if slot == NONE:
                break
            if slot == 0:
                if apply_rules(forest, model, t, 0):
                    draw_planes(model.encoder, forest.states[t, 0, :-1], model.params[t], nodes[0].mover)
                    add_to_batch(forest, model, t, 0, np.uint64(0), roots)
                    dream.symmetries[t] = model.leaves[roots].symmetry
                    roots += 1
                continue
            leaf, marked = dream.leaves[others], dream.marked[others]
            leaf.tree, leaf.slot, leaf.facing, leaf.symmetry = t, slot, nodes[0].mover, dream.symmetries[t]
            latent = flat_view(forest.states[t, nodes[slot].parent], np.uint8)
            copy_into(flat_view(marked, np.uint8), latent[: marked.size])
            action = model.encoder.actions[leaf.facing, leaf.symmetry, nodes[slot].action]
            mark(marked, dream.codes, dream.on_board, action)
            others += 1
    return roots, others


@lean_kernel
def _settle(
    forest: Forest, model: Model, policy: np.ndarray, value: np.ndarray, latent: np.ndarray, again: np.ndarray
) -> None:
    """Give each of `model.leaves` its latent and, below the root, its mover and its moves."""
    for index in range(len(latent)):
        leaf, logits = model.leaves[index], policy[index]
        nodes, state = forest.nodes[leaf.tree], forest.states[leaf.tree, leaf.slot]
        copy_into(flat_view(state, np.uint8), flat_view(latent[index], np.uint8))
        if leaf.slot == 0:
            continue
        places, top, count = model.encoder.actions[leaf.facing, leaf.symmetry], -math.inf, 0
        for logit in logits:
            top = max(top, logit)
        for action in range(0 if abs(value[index]) > DECIDED else len(logits)):
            if not logits[places[action]] < top + math.log(FAINTEST_PRIOR):
                model.moves[count] = action
                count += 1
        mover = nodes[nodes[leaf.slot].parent].mover
        expand(forest, leaf.tree, leaf.slot, mover if again[index] > 0 else 1 - mover, model.moves[:count])


class LatentLeaves(Leaves):
    follows_rules = False

    def __init__(
        self,
        game: Game,
        encoder: Encoder,
        evaluator: Evaluator,
        settings: SearchSettings,
        learned: LearnedModel,
    ) -> None:
        super().__init__(game, encoder, evaluator, settings)
        self._game, self._learned = game, learned
        self.width = max(self.width, -(-game.area * learned.channels // 8))
        self._dream = self._room(0, 0)

    def _room(self, trees: int, batch: int) -> Dream:
        game = self._game
        return Dream(
            action_codes(game.action_planes, game.extra_actions),
            game.action_planes * game.area,
            np.zeros(trees, np.int32),
            np.zeros(batch, LEAF),
            np.empty((batch, game.rows, game.cols, self._learned.channels), np.uint8),
        )

    def answer(self, forest: Forest, model: Model, per_tree: int, most_nodes: int) -> None:
        if (len(self._dream.symmetries), len(self._dream.leaves)) != (len(forest.trees), len(model.leaves)):
            self._dream = self._room(len(forest.trees), len(model.leaves))
        dream = self._dream
        roots, others = _gather(forest, model, dream, per_tree, most_nodes)
        for network, inputs, waiting in (
            (self._learned.represent, model.planes[:roots], model),
            (self._learned.imagine, dream.marked[:others], model._replace(leaves=dream.leaves)),
        ):
            if len(inputs):
                outputs, latent, again = self._ask(network, inputs)
                _settle(forest, waiting, outputs.policy, outputs.value, latent, again)
                scatter(forest, waiting, outputs.policy, outputs.value, outputs.score)


def leaves_for(
    game: Game,
    encoder: Encoder,
    evaluator: Evaluator,
    settings: SearchSettings,
    rollout_weights: np.ndarray | None = None,
) -> Leaves:
    """Search in the evaluator's `learned` model, if it has one. Rollouts need the real rules all the same."""
    learned = getattr(evaluator, "learned", None)
    if learned is None or settings.name == "apv":
        return Leaves(game, encoder, evaluator, settings, rollout_weights)
    return LatentLeaves(game, encoder, evaluator, settings, learned)
