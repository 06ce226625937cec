"""The replay buffer: a growing window on the newest positions, sampled under random symmetries."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from azero.alphazero.episodes import Episodes
from azero.alphazero.settings import SMALLEST_WINDOW, ReplaySettings
from azero.network.encoding import Encoder, draw_planes, first_row, play_row, turn_planes
from games.contract import rules
from games.jit.compiler import inline_kernel, kernel
from games.rng import new_rng, random_below, random_unit

# A position to train on. Its offsets count from the first game in the buffer.
ROW = np.dtype([("move", np.int64), ("entry", np.int64), ("game", np.int32), ("ply", np.int32)])
LEAST_ERROR, MOST_ERROR = 0.05, 2.0  # the first is added to every error, so that no position is left out


class Batch(NamedTuple):
    """Everything is for the player to move, and turned by the same symmetry."""

    planes: np.ndarray  # uint8 (batch, rows, cols, planes)
    policy: np.ndarray  # float32 (batch, actions)
    value: np.ndarray  # float32 (batch,): the target
    outcome: np.ndarray  # float32 (batch,): how the game ended
    score: np.ndarray  # float32 (batch,) in units of `score_unit`
    ownership: np.ndarray  # float32 (batch, cells), or no columns
    finished: np.ndarray  # float32 (batch,): 0 where a resignation left score and ownership unknown
    weight: np.ndarray  # float32 (batch,): multiplies the losses


@kernel
def _index(
    episodes: Episodes, game: int, move: int, entry: int, outcome_weight: float, lam: float
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `episodes`, which start at these offsets in the buffer, and each move's value target."""
    rows, values = np.empty(np.count_nonzero(episodes.counts), ROW), np.empty_like(episodes.values)
    row, at, entry = len(rows), len(episodes.actions), entry + len(episodes.targets)
    for g in range(len(episodes.lengths) - 1, -1, -1):
        outcome = lam_return = float(episodes.outcomes[g])
        for ply in range(episodes.lengths[g] - 1, -1, -1):
            at -= 1
            lam_return += (1 - lam) * (episodes.values[at] - lam_return)
            values[at] = lam_return + outcome_weight * (outcome - lam_return)
            if episodes.counts[at]:
                row, entry = row - 1, entry - episodes.counts[at]
                rows[row].game, rows[row].move = game + g, move + at
                rows[row].entry, rows[row].ply = entry, ply
    return rows, values


@inline_kernel
def replay_to(encoder: Encoder, episodes: Episodes, g: int, start: int, move: int, state: np.ndarray) -> int:
    """Play game `g`, whose moves begin at `start`, up to `move`. Returns the player to move."""
    first_row(encoder, state, episodes.params[g])
    for action in episodes.actions[start:move]:
        play_row(encoder, state, episodes.params[g], action)
    return rules.to_play(encoder.rules, state[: encoder.rules.state_size], episodes.params[g])


@inline_kernel
def write_position(
    encoder: Encoder,
    episodes: Episodes,
    g: int,
    state: np.ndarray,
    entries: range,
    mover: int,
    view: int,
    turn: int,
    batch: Batch,
    i: int,
) -> None:
    """Row `i`'s planes and policy, as player `view` faces the board, under the symmetry `turn`."""
    draw_planes(encoder, state, episodes.params[g], mover)
    turn_planes(encoder, view, turn, batch.planes[i])
    total, places = 0.0, encoder.actions[view, turn]
    for entry in entries:
        total += episodes.weights[entry]
    for entry in entries:
        batch.policy[i, places[episodes.targets[entry]]] = episodes.weights[entry] / total


@inline_kernel
def write_outcomes(
    encoder: Encoder,
    episodes: Episodes,
    g: int,
    value: float,
    mover: int,
    view: int,
    turn: int,
    batch: Batch,
    i: int,
) -> None:
    """Row `i`'s other targets. `value` is for player 0."""
    sign, unit = 1 - 2 * mover, encoder.rules.score_unit
    batch.value[i], batch.outcome[i] = sign * value, sign * episodes.outcomes[g]
    batch.score[i], batch.finished[i] = sign * episodes.scores[g] / unit, episodes.finished[g]
    for cell in range(batch.ownership.shape[1]):
        batch.ownership[i, encoder.cells[view, turn, cell]] = sign * episodes.owners[g, cell]


@kernel
def _fill(
    encoder: Encoder,
    episodes: Episodes,
    values: np.ndarray,
    rows: np.ndarray,
    turns: np.ndarray,
    batch: Batch,
) -> None:
    state = np.empty(encoder.width, np.int64)
    for i in range(len(rows)):
        row, g = rows[i], rows[i].game
        mover = replay_to(encoder, episodes, g, row.move - row.ply, row.move, state)
        entries = range(row.entry, row.entry + episodes.counts[row.move])
        write_position(encoder, episodes, g, state, entries, mover, mover, turns[i], batch, i)
        write_outcomes(encoder, episodes, g, values[row.move], mover, mover, turns[i], batch, i)


@kernel
def _by_rejection(priorities: np.ndarray, ceiling: float, count: int, rng: np.ndarray) -> np.ndarray:
    """Indices drawn in proportion to `priorities`, none of which is above `ceiling`.

    Errors are bounded both ways, so a draw takes at most 41 tries on average, whatever the window's size.
    Unlike a sum tree, this needs no upkeep as priorities change and the window slides.
    """
    drawn, done = np.empty(count, np.int64), 0
    while done < count:
        drawn[done] = random_below(rng, len(priorities))
        done += random_unit(rng) * ceiling < priorities[drawn[done]]
    return drawn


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
        self._clear()

    def _clear(self) -> None:
        self._columns: list[_Column] = []
        self._rows, self._drawn = _Column(np.empty(0, ROW)), np.empty(0, np.int64)
        self._values, self._priorities = (_Column(np.empty(0, np.float32)) for _ in range(2))

    def __len__(self) -> int:
        """How many positions the window holds."""
        wanted = int((self.settings.window or SMALLEST_WINDOW) + self.settings.growth * self.total)
        return min(len(self._rows.array), self.settings.capacity, wanted)

    @property
    def episodes(self) -> Episodes:
        """The games held: those in the window, and a few older ones."""
        return Episodes(*(column.array for column in self._columns))

    @property
    def values(self) -> np.ndarray:
        """The value target at each move of `episodes`, for player 0."""
        return self._values.array

    def add(self, episodes: Episodes) -> None:
        self.total += episodes.rows
        self._append(episodes)
        if len(self._rows.array) > 1.25 * len(self):
            held, priorities = self.episodes, self._priorities.array
            kept = held.between(int(self._rows.array[-len(self)]["game"]), held.games)
            self._clear()
            self._append(kept)
            self._priorities.array[:] = priorities[-kept.rows :]

    def _append(self, episodes: Episodes) -> None:
        self._columns = self._columns or [_Column(column[:0]) for column in episodes]
        held, settings = self.episodes, self.settings
        offsets = held.games, len(held.actions), len(held.targets)
        rows, values = _index(episodes, *offsets, float(settings.outcome_weight), float(settings.lam))
        self._rows.append(rows)
        self._values.append(values)
        self._priorities.append(self._priority((values - episodes.values)[episodes.counts > 0]))
        for column, more in zip(self._columns, episodes, strict=True):
            column.append(more)

    def mean_age(self) -> float:
        """How many games ago the window's middle position was played."""
        return float(self.episodes.games - self._rows.array[-(len(self) + 1) // 2]["game"])

    def _priority(self, errors: np.ndarray) -> np.ndarray:
        """`fmin` turns a NaN into the largest error."""
        return np.asarray(
            (np.fmin(np.abs(errors), MOST_ERROR) + LEAST_ERROR) ** self.settings.priority, np.float32
        )

    def pick(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Places in the window, counted back from its end."""
        if not self.settings.priority:
            return -1 - rng.integers(len(self), size=count)
        ceiling, seed = (
            (MOST_ERROR + LEAST_ERROR) ** self.settings.priority,
            new_rng(int(rng.integers(2**63))),
        )
        return _by_rejection(self._priorities.array[-len(self) :], ceiling, count, seed) - len(self)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Rows from the window, and their importance weights, which have a mean of 1."""
        self._drawn = self.pick(count, rng)
        weights = self._priorities.array[self._drawn] ** -self.settings.correction
        return self._rows.array.take(self._drawn), weights / weights.mean()

    def reprioritize(self, errors: np.ndarray) -> None:
        """Note the value's error on each row of the last draw. Until then, a row has that of its search."""
        self._priorities.array[self._drawn] = self._priority(errors)

    def snapshot(self) -> Self:
        """The window as it is now, for another thread to draw from. Arrays only grow, so none is copied."""
        frozen = copy(self)
        frozen._columns = [*map(copy, self._columns)]
        frozen._rows, frozen._values = copy(self._rows), copy(self._values)
        frozen._priorities = copy(self._priorities)
        return frozen

    def own_encoder(self) -> Encoder:
        """With working buffers that no other thread has."""
        encoder, own = self.encoder, self.encoder.own.copy()
        return encoder._replace(own=own, full=own if encoder.full is encoder.own else encoder.full.copy())

    def blank(self, weights: np.ndarray) -> Batch:
        count, encoder = len(weights), self.encoder
        cells = min(encoder.cells.shape[2], self.episodes.owners.shape[1])
        shapes = [(encoder.actions.shape[2],), (), (), (), (cells,), ()]
        targets = [np.zeros((count, *shape), np.float32) for shape in shapes]
        return Batch(np.empty((count, *encoder.full.shape), np.uint8), *[*targets, weights])

    def sample(self, count: int, rng: np.random.Generator) -> Batch:
        rows, weights = self.draw(count, rng)
        batch, turns = self.blank(weights), rng.integers(self.encoder.cells.shape[1], size=count)
        _fill(self.own_encoder(), self.episodes, self.values, rows, turns, batch)
        return batch

    def lesson(self, count: int, rng: np.random.Generator) -> Any:
        """What the learner takes for one step."""
        return self.sample(count, rng)
