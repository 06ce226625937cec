"""Answering the tree's leaves with a game's rules and a network, through a cache."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from azero.network.encoding import Encoder, draw_planes, play_row, turn_planes
from azero.search.mcts.puct import next_leaf
from azero.search.mcts.tree import NONE, Forest, back_up, back_up_network, expand, finish, sign_of
from games import Game
from games.contract import rules
from games.errors import UserError
from games.jit.compiler import copy_into, flat_view, inline_kernel, lean_kernel
from games.rng import hash_words, random_below

CACHE_FLOATS = 1 << 22
LOOKAHEAD_WORDS = 4096  # the most state that a leaf may copy in looking for an immediate win


class Outputs(NamedTuple):
    """A network's answers, all float32 and for the player to move."""

    policy: np.ndarray  # (batch, actions): logits
    value: np.ndarray  # (batch,) in [-1, 1]
    score: np.ndarray  # (batch,) in units of `score_unit`; zeros without that head
    ownership: np.ndarray  # (batch, cells) in [-1, 1]; (batch, 0) without that head


class Evaluator(Protocol):
    def __call__(self, planes: np.ndarray) -> Outputs:
        """`planes` is uint8 (batch, rows, cols, planes). The result is valid until the next call."""


@lean_kernel
def score_unit(area: int) -> float:
    """A clear margin on this board: 15 points on 9x9."""
    return math.sqrt(area) * 5 / 3


# The network sees a leaf from the side of player `facing`, under a symmetry. A key of 0 is never cached.
LEAF = np.dtype(
    [("key", np.uint64), *((name, np.int32) for name in ("tree", "slot", "facing", "symmetry"))], align=True
)
VALUE, UTILITY, PRIORS = range(3)  # the columns of a cached answer


class Model(NamedTuple):
    """The games at the roots of a forest, and the working space for answering their leaves."""

    encoder: Encoder
    roots: np.ndarray  # int64 (trees, width): each root's row
    params: np.ndarray  # int64 (trees, parameters)
    plies: np.ndarray  # int64 (trees,): how far each game has come
    seen: np.ndarray  # int64 (trees, room): each game's repeat keys, then those of the path being searched
    seen_counts: np.ndarray  # int64 (trees,)
    shortlist: bool  # whether to search only the game's `sensible` moves
    lookahead: bool  # whether a move that wins at once becomes the only one
    trial: np.ndarray  # int64 (state size,): where those are tried
    moves: np.ndarray  # int32 (actions,)
    leaves: np.ndarray  # LEAF (batch,): those waiting for the network
    planes: np.ndarray  # uint8 (batch, rows, cols, planes)
    keys: np.ndarray  # uint64 (entries,): a direct-mapped cache; 0 marks an empty entry
    answers: np.ndarray  # float32 (entries, PRIORS + actions)


def tree_width(encoder: Encoder) -> int:
    """A node's state is the encoder's row, then the position's repeat key."""
    return encoder.width + 1


def new_model(
    game: Game,
    encoder: Encoder,
    *,
    trees: int,
    batch: int,
    room: int,
    shortlist: bool = False,
    lookahead: bool = False,
) -> Model:
    entries = 1 << int(math.log2(CACHE_FLOATS / (PRIORS + game.actions)))
    return Model(
        encoder,
        np.zeros((trees, encoder.width), np.int64),
        np.zeros((trees, len(game.params)), np.int64),
        np.zeros(trees, np.int64),
        np.zeros((trees, room if game.repeat_key else 0), np.int64),
        np.zeros(trees, np.int64),
        shortlist,
        lookahead,
        np.empty(game.state_size, np.int64),
        np.empty(game.actions, np.int32),
        np.empty(batch, LEAF),
        np.empty((batch, *encoder.full.shape), np.uint8),
        np.zeros(entries, np.uint64),
        np.empty((entries, PRIORS + game.actions), np.float32),
    )


@inline_kernel
def utility_of(config: Any, value: float, score: float) -> float:
    return value + config.score_weight * (math.tanh(score) - value)


@lean_kernel
def _only_win(
    game: Any, state: np.ndarray, params: np.ndarray, ply: int, moves: np.ndarray, trial: np.ndarray
) -> int:
    """If one of `moves` wins at once, put it first and return 1. Otherwise return how many there are.

    A network can be blind to an ending that its own games rarely reach, such as losing every disc in
    Othello. It then gives the move so small a prior that no search would ever try it.
    """
    win = 1 - 2 * rules.to_play(game, state, params)
    for action in moves:
        copy_into(trial, state)
        rules.play(game, trial, params, action)
        if rules.outcome(game, trial, params, ply + 1) == win:
            moves[0] = action
            return 1
    return len(moves)


@inline_kernel
def apply_rules(forest: Forest, model: Model, t: int, slot: int) -> int:
    """Work out a new leaf's state. Returns how many moves it has, now in `model.moves`; 0 ends the game."""
    game, nodes, states, params = model.encoder.rules, forest.nodes[t], forest.states[t], model.params[t]
    node, row = nodes[slot], states[slot]
    state = row[: game.state_size]
    if slot == 0:
        copy_into(row, model.roots[t])
    else:
        copy_into(row, states[node.parent])
        play_row(model.encoder, row[:-1], params, node.action)
    outcome = rules.outcome(game, state, params, model.plies[t] + node.depth)
    if outcome != rules.ONGOING:
        margin = rules.score(game, state, params) / score_unit(game.rows * game.cols)
        finish(forest, t, slot, outcome, utility_of(forest.config, outcome, margin))
        return 0
    seen = model.seen_counts[t]
    if game.repeat_key:
        row[-1] = rules.repeat_key(game, state, params)
        step = slot
        while step > 0:
            model.seen[t, seen] = states[step, -1]
            seen += 1
            step = nodes[step].parent
    count = rules.allowed(game, state, params, model.seen[t, :seen], model.moves)
    if count == 0:
        raise UserError("the game is not over, yet it has no legal move")
    if model.shortlist:
        count = rules.sensible(game, state, params, model.moves, count)
    if model.lookahead and count * game.state_size <= LOOKAHEAD_WORDS:
        count = _only_win(game, state, params, model.plies[t] + node.depth, model.moves[:count], model.trial)
    expand(forest, t, slot, rules.to_play(game, state, params), model.moves[:count])
    return count


@inline_kernel
def _answer(forest: Forest, t: int, slot: int, answer: np.ndarray) -> None:
    node = forest.nodes[t, slot]
    edges, priors = forest.edges[t, node.first_edge :], answer[PRIORS:]
    for i in range(node.edges):
        edges[i].prior = priors[i]
    value, utility = sign_of(node) * answer[VALUE], sign_of(node) * answer[UTILITY]
    if forest.config.apv:
        back_up_network(forest, t, slot, value, utility)
    else:
        back_up(forest.nodes[t], slot, value, utility)


@inline_kernel
def add_to_batch(forest: Forest, model: Model, t: int, slot: int, key: Any, index: int) -> None:
    """Put the leaf whose planes have just been drawn at `index`, under a random symmetry."""
    leaf, encoder = model.leaves[index], model.encoder
    leaf.key, leaf.tree, leaf.slot, leaf.facing = key, t, slot, forest.nodes[t, slot].mover
    leaf.symmetry = random_below(forest.rng, encoder.cells.shape[1])
    turn_planes(encoder, leaf.facing, leaf.symmetry, model.planes[index])


@inline_kernel
def open_leaf(forest: Forest, model: Model, t: int, slot: int, batch: int) -> int:
    """Answer a new leaf by the rules or the cache, or else add it to the `batch`. Returns its new size."""
    count = apply_rules(forest, model, t, slot)
    if count == 0:
        return batch
    encoder, mover = model.encoder, forest.nodes[t, slot].mover
    draw_planes(encoder, forest.states[t, slot, :-1], model.params[t], mover)
    # The key covers all that the answer depends on: the planes, their view, and the moves.
    key = hash_words(flat_view(encoder.full, np.uint32), hash_words(model.moves[:count], mover))
    entry = key & np.uint64(len(model.keys) - 1)
    if model.keys[entry] == key:
        _answer(forest, t, slot, model.answers[entry])
        return batch
    add_to_batch(forest, model, t, slot, key, batch)
    return batch + 1


@lean_kernel
def gather(forest: Forest, model: Model, per_tree: int, most_nodes: int) -> int:
    """Search until each tree has `per_tree` leaves that only the network can answer, is done, or holds
    `most_nodes`. Returns how many leaves there are; their inputs start `model.planes`.
    """
    batch = 0
    for t in range(len(forest.trees)):
        limit = batch + per_tree
        while batch < limit and forest.trees[t].nodes < most_nodes:
            slot = next_leaf(forest, t)
            if slot == NONE:
                break
            batch = open_leaf(forest, model, t, slot, batch)
    return batch


@lean_kernel
def scatter(forest: Forest, model: Model, policy: np.ndarray, value: np.ndarray, score: np.ndarray) -> None:
    """Hand the network's outputs to the leaves that `gather` collected."""
    sharpness = forest.config.sharpness
    for index in range(len(value)):
        leaf, logits = model.leaves[index], policy[index]
        node = forest.nodes[leaf.tree, leaf.slot]
        edges = forest.edges[leaf.tree, node.first_edge : node.first_edge + node.edges]
        places = model.encoder.actions[leaf.facing, leaf.symmetry]
        entry = leaf.key & np.uint64(len(model.keys) - 1)
        model.keys[entry] = leaf.key
        answer = model.answers[entry]
        answer[VALUE], answer[UTILITY] = value[index], utility_of(forest.config, value[index], score[index])
        priors = answer[PRIORS : PRIORS + len(edges)]
        top, total = np.float32(-np.inf), np.float32(0)
        for i in range(len(edges)):  # the softmax is over the legal moves alone, so it is always finite
            priors[i] = logits[places[np.uint32(edges[i].action)]]
            top = max(top, priors[i])
        for i in range(len(edges)):
            priors[i] = math.exp(sharpness * (priors[i] - top))
            total += priors[i]
        for i in range(len(edges)):
            priors[i] /= total
        _answer(forest, leaf.tree, leaf.slot, answer)
