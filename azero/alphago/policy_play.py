"""Games in which policy networks play with no search, all advancing together.

Moves are sampled at temperature 1. As in a rollout, nobody fills an own eye, nor passes while there is
another move, so a game ends with its dead stones captured and can be counted as it stands.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from azero.alphago.examples import from_moves
from azero.search.encoding import Encoder, draw_planes, first_row, play_row, turn_planes
from azero.search.model import Evaluator
from azero.training.episodes import Episodes
from games import Game, rules
from games.compiler import kernel
from games.rng import new_rng, random_below, random_unit

UNIFORM = -1  # in a plan: a uniformly random move
BATCH = 128  # positions that a network is shown at once


class Boards(NamedTuple):
    encoder: Encoder
    params: np.ndarray  # int64 (games, parameters)
    rows: np.ndarray  # int64 (games, width)
    seen: np.ndarray  # int64 (games, longest length + 1): the repeat key after each ply
    actions: np.ndarray  # uint16 (games, longest length)
    values: np.ndarray  # float32, like `actions`: the mover's own estimate, for player 0
    lengths: np.ndarray  # int32 (games,)
    outcomes: np.ndarray  # int8 (games,)
    turns: np.ndarray  # int64 (games,): the symmetry under which the network last saw each
    rng: np.ndarray


@kernel
def _make_move(boards: Boards, g: int, action: int) -> None:
    game, params, ply = boards.encoder.rules, boards.params[g], boards.lengths[g] + 1
    play_row(boards.encoder, boards.rows[g], params, action)
    state = boards.rows[g, : game.state_size]
    boards.actions[g, ply - 1], boards.lengths[g] = action, ply
    boards.seen[g, ply] = rules.repeat_key(game, state, params)
    boards.outcomes[g] = rules.outcome(game, state, params, ply)


@kernel
def _open(boards: Boards, openings: np.ndarray) -> None:
    game = boards.encoder.rules
    for g in range(len(openings)):
        first_row(boards.encoder, boards.rows[g], boards.params[g])
        boards.seen[g, 0] = rules.repeat_key(game, boards.rows[g, : game.state_size], boards.params[g])
        for action in openings[g]:
            _make_move(boards, g, np.int64(action))


@kernel
def _show(boards: Boards, batch: np.ndarray, planes: np.ndarray) -> None:
    encoder = boards.encoder
    for i, g in enumerate(batch):
        mover, boards.turns[g] = boards.lengths[g] % 2, random_below(boards.rng, encoder.cells.shape[1])
        draw_planes(encoder, boards.rows[g], boards.params[g], mover)
        turn_planes(encoder, mover, boards.turns[g], planes[i])


@kernel
def _sample(boards: Boards, batch: np.ndarray, logits: np.ndarray, values: np.ndarray) -> None:
    game = boards.encoder.rules
    moves = np.empty(game.actions, np.int32)
    for i, g in enumerate(batch):
        state, params, ply = boards.rows[g, : game.state_size], boards.params[g], boards.lengths[g]
        count = rules.allowed(game, state, params, boards.seen[g, : ply + 1], moves)
        count = rules.sensible(game, state, params, moves, count)
        places, passing = boards.encoder.actions[ply % 2, boards.turns[g]], game.actions - 1
        best, best_rank = passing, -math.inf
        for action in moves[:count]:
            rank = logits[i, places[action]] - math.log(-math.log(random_unit(boards.rng)))
            if rank > best_rank and action != passing:
                best, best_rank = action, rank
        boards.values[g, ply] = (1 - 2 * (ply % 2)) * values[i]
        _make_move(boards, g, best)


def play(
    game: Game,
    encoder: Encoder,
    policies: Sequence[Evaluator],
    plan: np.ndarray,
    taught: np.ndarray,
    params: np.ndarray,
    seed: int,
    openings: np.ndarray | None = None,
) -> Episodes:
    """Play games to their end, after the forced `openings` (games, plies) if there are any.

    `plan` and `taught` are (games, longest length). The first says which of `policies` makes each move, or
    UNIFORM. The second says which moves are to be trained on.
    """
    count = len(plan)
    boards = Boards(
        encoder,
        params,
        np.empty((count, encoder.width), np.int64),
        np.empty((count, game.max_length + 1), np.int64),
        np.empty(plan.shape, np.uint16),
        np.zeros(plan.shape, np.float32),
        np.zeros(count, np.int32),
        np.full(count, rules.ONGOING, np.int8),
        np.zeros(count, np.int64),
        new_rng(seed),
    )
    _open(boards, np.empty((count, 0), np.uint16) if openings is None else openings)
    planes = np.empty((BATCH, *encoder.full.shape), np.uint8)
    flat = np.zeros((BATCH, game.actions), np.float32), np.zeros(BATCH, np.float32)
    while len(live := np.flatnonzero(boards.outcomes == rules.ONGOING)):
        movers = plan[live, boards.lengths[live]]
        for policy in np.unique(movers):
            turn = live[movers == policy]
            for batch in np.array_split(turn, math.ceil(len(turn) / BATCH)):
                if policy == UNIFORM:
                    _sample(boards, batch, *flat)
                else:
                    _show(boards, batch, planes)
                    outputs = policies[policy](planes[: len(batch)])
                    _sample(boards, batch, outputs.policy, outputs.value)
    played = np.arange(game.max_length) < boards.lengths[:, None]
    episodes = from_moves(
        game, params, boards.lengths, boards.outcomes, boards.actions[played], taught[played]
    )
    episodes.finished[:], episodes.values[:] = True, boards.values[played]
    for g, state in enumerate(boards.rows[:, : game.state_size]):
        episodes.scores[g] = game.kernels.score(state, params[g])
        game.kernels.ownership(state, params[g], episodes.owners[g])
    return episodes
