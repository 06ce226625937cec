"""Expanding leaves by a game's rules, and evaluating them by a network, in batches and through a cache."""

import math
from typing import Any, NamedTuple

import numpy as np

from azero.network.encoding import draw_planes, play_row, score_unit, turn_planes
from azero.search.boards import Boards
from azero.search.mcts.proofs import end_game
from azero.search.mcts.root import softmax
from azero.search.mcts.simulation import back_up
from azero.search.mcts.tree import (
    Forest,
    Tree,
    add_edges,
    edges_of,
    mean_utility,
    mean_value,
    sign_of,
    tree_of,
)
from games.contract import rules
from games.jit.compiler import copy_into, flat_view, inline_kernel, lean_kernel
from games.rng import hash_words, random_below

CACHE_FLOATS = 1 << 22
LOOKAHEAD_WORDS = 4096  # the most state that a leaf may copy in looking for an immediate win

# The network sees a leaf from the side of player `facing`, under a symmetry. A key of 0 is never cached.
LEAF = np.dtype(
    [("key", np.uint64), *((name, np.int32) for name in ("tree", "slot", "facing", "symmetry"))], align=True
)
WAITING, LAST_TREE, LAST_LEAF = range(3)  # the counters: the batch's size, and what was expanded last
VALUE, UTILITY, PRIORS = range(3)  # the columns of a cached answer


class Leaves(NamedTuple):
    """The games at the roots of a forest, and the batch of their leaves that waits for the network."""

    boards: Boards
    shortlist: bool  # whether to search only the game's `sensible` moves
    lookahead: bool  # whether a move that wins at once becomes the only one
    bans: np.ndarray  # int32 (player, action): the depth from which it may be played; no rows if all may
    trial: np.ndarray  # int64 (state size,): where those are tried
    counters: np.ndarray  # int64 (3,)
    waiting: np.ndarray  # LEAF (batch,)
    planes: np.ndarray  # uint8 (batch, rows, cols, planes)
    keys: np.ndarray  # uint64 (entries,): a direct-mapped cache; 0 marks an empty entry
    answers: np.ndarray  # float32 (entries, PRIORS + actions)


def new_cache(actions: int) -> tuple[np.ndarray, np.ndarray]:
    entries = 1 << int(math.log2(CACHE_FLOATS / (PRIORS + actions)))
    return np.zeros(entries, np.uint64), np.empty((entries, PRIORS + actions), np.float32)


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


@lean_kernel
def _unbanned(moves: np.ndarray, bans: np.ndarray, depth: int) -> int:
    """Put the moves that are allowed at this depth first, and count them. If none is, all are."""
    kept = 0
    for action in moves:
        if depth >= bans[action]:
            moves[kept] = action
            kept += 1
    return kept or len(moves)


@inline_kernel
def _note_path(tree: Tree, leaf: int, boards: Boards) -> int:
    """Add the repeat keys from the root to `leaf` to the game's own. Returns how many there are in all."""
    game, t, key = boards.encoder.rules, tree.number, boards.encoder.width
    count = boards.seen_counts[t]
    if game.repeat_key:
        state = tree.states[leaf, : game.state_size]
        tree.states[leaf, key] = rules.repeat_key(game, state, boards.params[t])
        while leaf > 0:
            boards.seen[t, count] = tree.states[leaf, key]
            count += 1
            leaf = tree.nodes[leaf].parent
    return count


@inline_kernel
def expand(tree: Tree, leaf: int, leaves: Leaves) -> None:
    """Play the move into `leaf`, and list the moves from it. Its state is an encoder's row, then a key."""
    boards, t, node = leaves.boards, tree.number, tree.nodes[leaf]
    game, params, moves = boards.encoder.rules, boards.params[t], boards.moves
    ply = boards.plies[t] + node.depth
    leaves.counters[LAST_TREE], leaves.counters[LAST_LEAF] = t, leaf
    row = tree.states[leaf, : boards.encoder.width]
    if leaf == 0:
        copy_into(row, boards.rows[t])
    else:
        copy_into(row, tree.states[node.parent, : len(row)])
        play_row(boards.encoder, row, params, node.action)
    state = row[: game.state_size]
    outcome = rules.outcome(game, state, params, ply)
    if outcome != rules.ONGOING:
        margin = rules.score(game, state, params) / score_unit(game.rows * game.cols)
        end_game(tree, leaf, outcome, utility_of(tree.config, outcome, margin))
        return
    count = rules.allowed(game, state, params, boards.seen[t, : _note_path(tree, leaf, boards)], moves)
    if leaves.shortlist:
        count = rules.sensible(game, state, params, moves, count)
    mover = rules.to_play(game, state, params)
    if len(leaves.bans):
        count = _unbanned(moves[:count], leaves.bans[mover], node.depth)
    if leaves.lookahead and count * game.state_size <= LOOKAHEAD_WORDS:
        count = _only_win(game, state, params, ply, moves[:count], leaves.trial)
    add_edges(tree, node, mover, moves[:count])


@inline_kernel
def draw_leaf(tree: Tree, leaf: int, boards: Boards) -> None:
    row = tree.states[leaf, : boards.encoder.width]
    draw_planes(boards.encoder, row, boards.params[tree.number], tree.nodes[leaf].mover)


@inline_kernel
def add_to_batch(tree: Tree, leaf: int, key: Any, leaves: Leaves) -> int:
    """Queue the leaf that has just been drawn, under a random symmetry, which it returns."""
    encoder, index = leaves.boards.encoder, leaves.counters[WAITING]
    leaves.counters[WAITING] += 1
    entry = leaves.waiting[index]
    entry.key, entry.tree, entry.slot, entry.facing = key, tree.number, leaf, tree.nodes[leaf].mover
    entry.symmetry = random_below(tree.rng, encoder.cells.shape[1])
    turn_planes(encoder, entry.facing, entry.symmetry, leaves.planes[index])
    return entry.symmetry


@inline_kernel
def _take(tree: Tree, node: Any, answer: np.ndarray) -> tuple[float, float]:
    """Give a leaf its priors. Returns its value and utility, for player 0."""
    for i, edge in enumerate(tree.edges[edges_of(node)]):
        edge.P = answer[PRIORS + i]
    node.V, node.evaluated = sign_of(node) * answer[UTILITY], True
    return float(sign_of(node) * answer[VALUE]), float(sign_of(node) * answer[UTILITY])


@inline_kernel
def evaluate(tree: Tree, leaf: int, leaves: Leaves) -> tuple[bool, float, float]:
    """(p, v) = f(s), if that is known already. Otherwise the leaf joins the network's next batch."""
    node, boards = tree.nodes[leaf], leaves.boards
    if node.evaluated:
        return True, mean_value(node), mean_utility(node)
    draw_leaf(tree, leaf, boards)
    # The key covers all that the answer depends on: the planes, their view, and the moves.
    key = hash_words(boards.moves[: node.edges], node.mover)
    key = hash_words(flat_view(boards.encoder.full, np.uint32), key)
    entry = key & np.uint64(len(leaves.keys) - 1)
    if leaves.keys[entry] == key:
        value, utility = _take(tree, node, leaves.answers[entry])
        return True, value, utility
    add_to_batch(tree, leaf, key, leaves)
    return False, 0.0, 0.0


@inline_kernel
def take_answer(
    tree: Tree, leaves: Leaves, waiting: Any, logits: np.ndarray, value: float, score: float
) -> tuple[float, float]:
    """Cache what the network says of a `waiting` leaf, and `_take` it."""
    node, entry = tree.nodes[waiting.slot], waiting.key & np.uint64(len(leaves.keys) - 1)
    leaves.keys[entry], answer = waiting.key, leaves.answers[entry]
    answer[VALUE], answer[UTILITY] = value, utility_of(tree.config, value, score)
    priors = answer[PRIORS : PRIORS + node.edges]
    places = leaves.boards.encoder.actions[waiting.facing, waiting.symmetry]
    for i, edge in enumerate(tree.edges[edges_of(node)]):
        priors[i] = logits[places[np.uint32(edge.action)]]
    if node.edges:  # the softmax is over the legal moves alone, so it is always finite
        softmax(priors, np.float32(tree.config.policy / tree.config.prior_temperature))
    return _take(tree, node, answer)


@lean_kernel
def back_up_batch(forest: Forest, leaves: Leaves, p: np.ndarray, v: np.ndarray, score: np.ndarray) -> None:
    """Finish the simulations that waited for the network."""
    for i in range(len(v)):
        waiting = leaves.waiting[i]
        tree = tree_of(forest, waiting.tree)
        value, utility = take_answer(tree, leaves, waiting, p[i], v[i], score[i])
        back_up(tree, waiting.slot, value, utility)
