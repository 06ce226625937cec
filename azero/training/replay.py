"""The replay buffer: a growing window on the newest positions, sampled under random symmetries."""

from typing import NamedTuple

import numpy as np

from azero.search.encoding import Encoder, draw_planes, first_row, play_row, turn_planes
from azero.search.model import score_unit
from azero.training.episodes import Episodes
from azero.training.settings import ReplaySettings
from games import rules
from games.compiler import kernel

# A position to train on. Its offsets count from the first game in the buffer.
ROW = np.dtype(
    [("move", np.int64), ("entry", np.int64), ("game", np.int32), ("ply", np.int32), ("value", np.float32)],
    align=True,
)


class Batch(NamedTuple):
    """Everything is for the player to move, and turned by the same symmetry."""

    planes: np.ndarray  # uint8 (batch, rows, cols, planes)
    policy: np.ndarray  # float32 (batch, actions)
    value: np.ndarray  # float32 (batch,): the target
    outcome: np.ndarray  # float32 (batch,): how the game ended
    score: np.ndarray  # float32 (batch,) in units of `score_unit`
    ownership: np.ndarray  # float32 (batch, cells), or no columns
    finished: np.ndarray  # float32 (batch,): 0 where a resignation left score and ownership unknown


@kernel
def _index(
    episodes: Episodes, game: int, move: int, entry: int, outcome_weight: float, lam: float
) -> np.ndarray:
    """The rows of `episodes`, which start at the given offsets in the buffer."""
    rows = np.empty(np.count_nonzero(episodes.counts), ROW)
    row, at, entry = len(rows), len(episodes.actions), entry + len(episodes.targets)
    for g in range(len(episodes.lengths) - 1, -1, -1):
        outcome = lam_return = float(episodes.outcomes[g])
        for ply in range(episodes.lengths[g] - 1, -1, -1):
            at -= 1
            lam_return += (1 - lam) * (episodes.values[at] - lam_return)
            if episodes.counts[at]:
                row, entry = row - 1, entry - episodes.counts[at]
                rows[row].game, rows[row].move, rows[row].entry, rows[row].ply = (
                    game + g,
                    move + at,
                    entry,
                    ply,
                )
                rows[row].value = lam_return + outcome_weight * (outcome - lam_return)
    return rows


@kernel
def _fill(encoder: Encoder, episodes: Episodes, rows: np.ndarray, turns: np.ndarray, batch: Batch) -> None:
    game, state = encoder.rules, np.empty(encoder.width, np.int64)
    for i in range(len(rows)):
        row, params = rows[i], episodes.params[rows[i].game]
        first_row(encoder, state, params)
        for action in episodes.actions[row.move - row.ply : row.move]:
            play_row(encoder, state, params, action)
        mover = rules.to_play(game, state[: game.state_size], params)
        draw_planes(encoder, state, params, mover)
        turn_planes(encoder, mover, turns[i], batch.planes[i])
        entries = range(row.entry, row.entry + episodes.counts[row.move])
        total = 0.0
        for entry in entries:
            total += episodes.weights[entry]
        for entry in entries:
            batch.policy[i, encoder.actions[mover, turns[i], episodes.targets[entry]]] = (
                episodes.weights[entry] / total
            )
        sign = 1 - 2 * mover
        batch.value[i], batch.outcome[i] = sign * row.value, sign * episodes.outcomes[row.game]
        batch.score[i] = sign * episodes.scores[row.game] / score_unit(game.rows * game.cols)
        batch.finished[i] = episodes.finished[row.game]
        for cell in range(episodes.owners.shape[1]):
            batch.ownership[i, encoder.cells[mover, turns[i], cell]] = sign * episodes.owners[row.game, cell]


class _Column:
    """An array that can be appended to in amortised constant time."""

    def __init__(self, first: np.ndarray) -> None:
        self._store, self._length = first.copy(), len(first)

    @property
    def array(self) -> np.ndarray:
        return self._store[: self._length]

    def append(self, more: np.ndarray) -> None:
        length = self._length + len(more)
        if length > len(self._store):
            store = np.empty((length * 3 // 2, *more.shape[1:]), more.dtype)
            store[: self._length] = self.array
            self._store = store
        self._store[self._length : length], self._length = more, length


class Replay:
    def __init__(self, encoder: Encoder, settings: ReplaySettings) -> None:
        self.encoder, self.settings = encoder, settings
        self.total = 0  # positions ever added
        self._columns: list[_Column] = []
        self._rows = _Column(np.empty(0, ROW))

    def __len__(self) -> int:
        """How many positions the window holds."""
        wanted = min(self.settings.capacity, int(self.settings.window + self.settings.growth * self.total))
        return min(len(self._rows.array), wanted)

    @property
    def episodes(self) -> Episodes:
        """The games held: those in the window, and a few older ones."""
        return Episodes(*(column.array for column in self._columns))

    def add(self, episodes: Episodes) -> None:
        self.total += episodes.rows
        self._append(episodes)
        if len(self._rows.array) > 1.25 * len(self):
            held = self.episodes
            kept = held.between(int(self._rows.array[-len(self)]["game"]), held.games)
            self._columns, self._rows = [], _Column(np.empty(0, ROW))
            self._append(kept)

    def _append(self, episodes: Episodes) -> None:
        self._columns = self._columns or [_Column(column[:0]) for column in episodes]
        held, settings = self.episodes, self.settings
        offsets = held.games, len(held.actions), len(held.targets)
        self._rows.append(_index(episodes, *offsets, float(settings.outcome_weight), float(settings.lam)))
        for column, more in zip(self._columns, episodes, strict=True):
            column.append(more)

    def mean_age(self) -> float:
        """How many games ago the window's middle position was played."""
        return float(self.episodes.games - self._rows.array[-(len(self) + 1) // 2]["game"])

    def sample(self, count: int, rng: np.random.Generator) -> Batch:
        encoder, episodes = self.encoder, self.episodes
        rows = self._rows.array.take(-1 - rng.integers(len(self), size=count))
        shapes = [(encoder.actions.shape[2],), (), (), (), episodes.owners.shape[1:], ()]
        planes = np.empty((count, *encoder.full.shape), np.uint8)
        batch = Batch(planes, *(np.zeros((count, *shape), np.float32) for shape in shapes))
        _fill(encoder, episodes, rows, rng.integers(encoder.cells.shape[1], size=count), batch)
        return batch
