"""Games in which policy networks play with no search, all advancing together.

Moves are sampled at temperature 1. As in a rollout, nobody fills an own eye, nor passes while there is
another move, so a game ends with its dead stones captured and can be counted as it stands.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from azero.alphazero.episodes import Episodes
from azero.network.encoding import Encoder, Evaluator, draw_planes, turn_planes
from azero.runs.records import from_moves
from azero.search.boards import Boards, final_counts, list_sensible, make_move, new_boards, start
from azero.search.mcts.root import softmax
from games import Game
from games.contract import rules
from games.jit.compiler import kernel
from games.rng import new_rng, random_unit

UNIFORM = -1  # in a plan: a uniformly random move
BATCH = 128  # positions that a network is shown at once


class Lesson(NamedTuple):
    """One policy's moves, as it saw them: turned by a symmetry, and for the player to move."""

    planes: np.ndarray  # uint8 (moves, rows, cols, planes)
    policy: np.ndarray  # float32 (moves, actions): what the move was drawn from; 0 where it was not on offer
    played: np.ndarray  # int64 (moves,)
    value: np.ndarray  # float32 (moves,): the network's own estimate
    outcome: np.ndarray  # float32 (moves,)


@kernel
def _show(boards: Boards, batch: np.ndarray, turns: np.ndarray, planes: np.ndarray) -> None:
    for i, g in enumerate(batch):
        draw_planes(boards.encoder, boards.rows[g], boards.params[g], boards.plies[g] % 2)
        turn_planes(boards.encoder, boards.plies[g] % 2, turns[i], planes[i])


@kernel
def _sample(
    boards: Boards, batch: np.ndarray, turns: np.ndarray, logits: np.ndarray, rng: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Make a move in each game. Returns the policies and the moves, as the network numbers actions."""
    policies, played = np.zeros((len(batch), logits.shape[1]), np.float32), np.empty(len(batch), np.int64)
    for i, g in enumerate(batch):
        count = list_sensible(boards, g)
        count -= count > 1 and boards.moves[count - 1] == logits.shape[1] - 1  # the pass comes last
        places = boards.encoder.actions[boards.plies[g] % 2, turns[i]][boards.moves[:count]]
        chances = logits[i][places]
        softmax(chances, np.float32(1))
        chosen = np.searchsorted(np.cumsum(chances[:-1]), random_unit(rng))
        for place, chance in zip(places, chances):  # noqa: B905  Numba's zip has no `strict`
            policies[i, place] = chance
        played[i] = places[chosen]
        make_move(boards, g, boards.moves[chosen])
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
    boards, rng, draws = new_boards(game, encoder, len(plan)), np.random.default_rng(seed), new_rng(seed)
    boards.params[:] = params
    for g in range(len(plan)):
        start(boards, g)
        for action in () if openings is None else openings[g].astype(np.int32):
            make_move(boards, g, action)
    planes = np.empty((BATCH, *encoder.full.shape), np.uint8)
    flat, shown = np.zeros((BATCH, game.actions), np.float32), list[tuple[np.ndarray, ...]]()
    while len(live := np.flatnonzero(boards.outcomes == rules.ONGOING)):
        movers = plan[live, boards.plies[live]]
        for policy in np.unique(movers):
            turn = live[movers == policy]
            for batch in np.array_split(turn, math.ceil(len(turn) / BATCH)):
                turns = rng.integers(encoder.cells.shape[1], size=len(batch))
                if policy == UNIFORM:
                    _sample(boards, batch, turns, flat, draws)
                    continue
                _show(boards, batch, turns, planes)
                plies, outputs = boards.plies[batch], policies[policy](planes[: len(batch)])
                choices = _sample(boards, batch, turns, outputs.policy, draws)
                if lessons is not None and policy == 0:
                    shown.append((batch, plies, planes[: len(batch)].copy(), *choices, outputs.value.copy()))
    if lessons is not None:
        games, plies, *seen = map(np.concatenate, zip(*shown, strict=True))
        lessons.append(
            Lesson._make([*seen, (boards.outcomes[games] * (1 - 2 * (plies % 2))).astype(np.float32)])
        )
    played = np.arange(game.max_length) < boards.plies[:, None]
    episodes = from_moves(game, params, boards.plies, boards.outcomes, boards.actions[played], taught[played])
    episodes.finished[:] = True
    for g in range(len(plan)):
        episodes.scores[g], episodes.owners[g] = final_counts(game, boards, g)
    return episodes
