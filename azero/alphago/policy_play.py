"""Games in which policy networks play with no search, all advancing together.

Moves are sampled at temperature 1. As in a rollout, nobody fills an own eye, nor passes while there is
another move, so a game ends with its dead stones captured and can be counted as it stands.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from azero.alphago.examples import from_moves
from azero.alphazero.episodes import Episodes
from azero.network.encoding import Encoder, draw_planes, first_row, play_row, turn_planes
from azero.search.mcts.expansion import Evaluator
from games import Game
from games.contract import rules
from games.jit.compiler import kernel
from games.rng import new_rng, random_below, random_unit

UNIFORM = -1  # in a plan: a uniformly random move
BATCH = 128  # positions that a network is shown at once


class Boards(NamedTuple):
    encoder: Encoder
    params: np.ndarray  # int64 (games, parameters)
    rows: np.ndarray  # int64 (games, width)
    seen: np.ndarray  # int64 (games, longest length + 1): the repeat key after each ply
    actions: np.ndarray  # uint16 (games, longest length)
    lengths: np.ndarray  # int32 (games,)
    outcomes: np.ndarray  # int8 (games,)
    turns: np.ndarray  # int64 (games,): the symmetry under which the network last saw each
    rng: np.ndarray


class Lesson(NamedTuple):
    """One policy's moves, as it saw them: turned by a symmetry, and for the player to move."""

    planes: np.ndarray  # uint8 (moves, rows, cols, planes)
    policy: np.ndarray  # float32 (moves, actions): what the move was drawn from; 0 where it was not on offer
    played: np.ndarray  # int64 (moves,)
    value: np.ndarray  # float32 (moves,): the network's own estimate
    outcome: np.ndarray  # float32 (moves,)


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
            _make_move(boards, g, action)


@kernel
def _show(boards: Boards, batch: np.ndarray, planes: np.ndarray) -> None:
    encoder = boards.encoder
    for i, g in enumerate(batch):
        mover, boards.turns[g] = boards.lengths[g] % 2, random_below(boards.rng, encoder.cells.shape[1])
        draw_planes(encoder, boards.rows[g], boards.params[g], mover)
        turn_planes(encoder, mover, boards.turns[g], planes[i])


@kernel
def _sample(boards: Boards, batch: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Make a move in each game. Returns the policies and the moves, as the network numbers actions."""
    game, policies = boards.encoder.rules, np.zeros((len(batch), logits.shape[1]), np.float32)
    played = np.empty(len(batch), np.int64)
    moves, chances = np.empty(game.actions, np.int32), np.empty(game.actions)
    for i, g in enumerate(batch):
        state, params, ply = boards.rows[g, : game.state_size], boards.params[g], boards.lengths[g]
        count = rules.allowed(game, state, params, boards.seen[g, : ply + 1], moves)
        count = rules.sensible(game, state, params, moves, count)
        count -= count > 1 and moves[count - 1] == game.actions - 1  # the pass comes last
        places = boards.encoder.actions[ply % 2, boards.turns[g]]
        for j in range(count):
            chances[j] = logits[i, places[moves[j]]]
        top, total = chances[:count].max(), 0.0
        for j in range(count):
            chances[j] = math.exp(chances[j] - top)
            total += chances[j]
        mark, chosen = random_unit(boards.rng) * total, 0
        for j in range(count):
            policies[i, places[moves[j]]] = chances[j] / total
            chosen = j if mark > 0 else chosen
            mark -= chances[j]
        played[i] = places[moves[chosen]]
        _make_move(boards, g, moves[chosen])
    return policies, played


def play(
    game: Game,
    encoder: Encoder,
    policies: Sequence[Evaluator],
    plan: np.ndarray,
    taught: np.ndarray,
    params: np.ndarray,
    seed: int,
    openings: np.ndarray | None = None,
    lessons: list[Lesson] | None = None,
) -> Episodes:
    """Play games to their end, after the forced `openings` (games, plies) if there are any.

    `plan` and `taught` are (games, longest length). The first says which of `policies` makes each move, or
    UNIFORM. The second says which moves are to be trained on. `lessons` gains the first policy's moves.
    """
    count = len(plan)
    boards = Boards(
        encoder,
        params,
        np.empty((count, encoder.width), np.int64),
        np.empty((count, game.max_length + 1), np.int64),
        np.empty(plan.shape, np.uint16),
        np.zeros(count, np.int32),
        np.full(count, rules.ONGOING, np.int8),
        np.zeros(count, np.int64),
        new_rng(seed),
    )
    _open(boards, np.empty((count, 0), np.int32) if openings is None else openings.astype(np.int32))
    planes = np.empty((BATCH, *encoder.full.shape), np.uint8)
    flat, shown = np.zeros((BATCH, game.actions), np.float32), list[tuple[np.ndarray, ...]]()
    while len(live := np.flatnonzero(boards.outcomes == rules.ONGOING)):
        movers = plan[live, boards.lengths[live]]
        for policy in np.unique(movers):
            turn = live[movers == policy]
            for batch in np.array_split(turn, math.ceil(len(turn) / BATCH)):
                if policy == UNIFORM:
                    _sample(boards, batch, flat)
                    continue
                _show(boards, batch, planes)
                plies, outputs = boards.lengths[batch], policies[policy](planes[: len(batch)])
                choices = _sample(boards, batch, outputs.policy)
                if lessons is not None and policy == 0:
                    shown.append((batch, plies, planes[: len(batch)].copy(), *choices, outputs.value.copy()))
    if lessons is not None:
        games, plies, *seen = map(np.concatenate, zip(*shown, strict=True))
        lessons.append(
            Lesson._make([*seen, (boards.outcomes[games] * (1 - 2 * (plies % 2))).astype(np.float32)])
        )
    played = np.arange(game.max_length) < boards.lengths[:, None]
    episodes = from_moves(
        game, params, boards.lengths, boards.outcomes, boards.actions[played], taught[played]
    )
    episodes.finished[:] = True
    for g, state in enumerate(boards.rows[:, : game.state_size]):
        episodes.scores[g] = game.kernels.score(state, params[g])
        game.kernels.ownership(state, params[g], episodes.owners[g])
    return episodes
