"""Training batches that follow a game for some moves from each sampled position."""

from typing import Any, NamedTuple

import numpy as np

from azero.alphazero.episodes import Episodes
from azero.alphazero.replay import Batch, Replay, replay_to, write_outcomes, write_position
from azero.alphazero.settings import ReplaySettings
from azero.muzero.search import action_codes, mark
from azero.network.encoding import Encoder, play_row
from games import Game
from games.contract import rules
from games.jit.compiler import kernel
from games.rng import new_rng, random_below


class Steps(NamedTuple):
    """What each move of an unrolled batch did. The rows are step after step, without the roots."""

    marks: np.ndarray  # uint8 (steps × batch, rows, cols, marks): the action
    again: np.ndarray  # float32: 1 if the same player is still to move
    played: np.ndarray  # float32: 0 for a move made up after the end of the game


class Unrolled(NamedTuple):
    batch: Batch  # the roots, then each step; all of a sample's rows have its root's view and symmetry
    steps: Steps


@kernel
def _fill(
    encoder: Encoder,
    episodes: Episodes,
    values: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    on_board: int,
    rng: np.ndarray,
    batch: Batch,
    steps: Steps,
) -> None:
    game, state, count = encoder.rules, np.empty(encoder.width, np.int64), len(rows)
    for first in range(count):
        g, move, entry = rows[first].game, rows[first].move, rows[first].entry
        params, start = episodes.params[g], move - rows[first].ply
        end = start + episodes.lengths[g]
        # Search seldom plays a blunder, yet the model must know what follows one. So the first position
        # after a random opening is often reached through that opening's last move.
        unknown = move > start and not episodes.counts[start:move].any() and random_below(rng, 2) == 0
        move -= unknown
        view = mover = replay_to(encoder, episodes, g, start, move, state)
        turn: Any = random_below(rng, encoder.cells.shape[1])
        for i in range(first, len(batch.value), count):
            if i >= count:
                before, played = mover, move < end
                action: Any = np.int64(episodes.actions[move]) if played else random_below(rng, game.actions)
                mark(steps.marks[i - count], codes, on_board, encoder.actions[view, turn, action])
                if played:
                    play_row(encoder, state, params, action)
                    entry += episodes.counts[move]
                mover = rules.to_play(game, state[: game.state_size], params) if played else 1 - mover
                steps.again[i - count], steps.played[i - count] = mover == before, played
                move += 1
            # The end absorbs: whatever is played after it, the result stands.
            entries = range(entry, entry + (episodes.counts[move] if move < end else 0))
            write_position(encoder, episodes, g, state, entries, mover, view, turn, batch, i)
            value = values[move] if move < end else episodes.outcomes[g]
            write_outcomes(encoder, episodes, g, value, mover, view, turn, batch, i)
        if unknown:  # what came of a random move says nothing of the position before it
            batch.weight[first] = 0


class UnrolledReplay(Replay):
    def __init__(self, game: Game, encoder: Encoder, settings: ReplaySettings, steps: int) -> None:
        super().__init__(encoder, settings)
        self._game, self._steps = game, steps
        self._codes = action_codes(game.action_planes, game.extra_actions)

    def lesson(self, count: int, rng: np.random.Generator) -> Unrolled:
        game, moves = self._game, self._steps * count
        rows, weights = self.draw(count, rng)
        batch = self.blank(np.tile(weights, 1 + self._steps))
        marks = np.empty((moves, game.rows, game.cols, self._codes.shape[1]), np.uint8)
        steps = Steps(marks, np.empty(moves, np.float32), np.empty(moves, np.float32))
        on_board, seed = game.action_planes * game.area, new_rng(int(rng.integers(2**63)))
        _fill(self.own_encoder(), self.episodes, self.values, rows, self._codes, on_board, seed, batch, steps)
        return Unrolled(batch, steps)
