"""What any resumable work has learned, played and counted, and its passage to and from its folder."""

import logging
from collections import deque
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from azero.alphazero.episodes import Episodes, concatenate
from azero.files import Damaged
from azero.runs.folder import RunFolder, set_aside
from games import Game, UserError

if TYPE_CHECKING:
    from azero.alphazero.learner import Learner

log = logging.getLogger(__name__)

MAX_ROLLBACKS = 3


@dataclass
class Counters:
    seconds: float = 0.0  # of work
    steps: int = 0
    games: int = 0
    positions: int = 0  # that the learner must use `train.reuse` times each
    samples: int = 0
    inherited: int = 0  # samples that the first weights had been trained on, in other runs
    unused: int = 0  # positions that filled the window before training began, and call for no samples
    simulations: int = 0
    evaluations: int = 0
    dropped: int = 0  # games from weights that were too old
    worker_seconds: float = 0.0  # in self-play
    inference_seconds: float = 0.0  # the network's part of that
    match_seconds: float = 0.0
    starts: int = 0  # each gives the workers new seeds
    rollbacks: int = 0  # since the weights were last found sound


def read_games(folder: RunFolder, name: str, game: Game) -> Episodes:
    episodes = folder.read_replay(name)
    widths = (len(game.params),), (game.area if game.ownership else 0,)
    largest = max(episodes.actions.max(initial=0), episodes.targets.max(initial=0))
    if (episodes.params.shape[1:], episodes.owners.shape[1:]) != widths or largest >= game.actions:
        raise Damaged(f"{folder.path / 'replay' / name} does not hold games of {game.label}")
    return episodes


def stored_games(folder: RunFolder, game: Game, sizes: Iterable[int] | None = None) -> list[Episodes]:
    """Another run's games on `game`'s board and those `sizes`. It is only read, and may still be training."""
    parts = [read_games(folder, path.name, game) for path in folder.files("replay") if path.exists()]
    if game.any_size:
        parts = [part.where(np.isin(part.params[:, 0], [game.rows, *(sizes or ())])) for part in parts]
    return [part for part in parts if part.games]


class State:
    def __init__(self, folder: RunFolder, game: Game, learner: "Learner | None" = None) -> None:
        self.folder, self.game, self._learner = folder, game, learner
        self.counters = Counters()
        self.arrays: dict[str, np.ndarray] = {}  # of the work's own, which are saved beside the learner's
        self._unsaved: deque[Episodes] = deque()
        self._unsaved_rows = 0
        self._files: list[tuple[str, int]] = []  # of games, each with its number of positions
        self._note_sound()

    def window(self) -> float:
        """How many of the newest positions are worth keeping."""
        return inf

    def header(self) -> dict[str, Any]:
        return {
            "counters": asdict(self.counters),
            "learner": self._sound[0],
            "replay": {"files": self._files},
        }

    def add(self, episodes: Episodes) -> None:
        self._unsaved.append(episodes)
        self._unsaved_rows += episodes.rows
        # With many workers, games can leave the window before the next save, and need never be written.
        while self._unsaved_rows - self._unsaved[0].rows > self.window():
            self._unsaved_rows -= self._unsaved.popleft().rows

    def _note_sound(self) -> None:
        self._sound = self._learner.state() if self._learner else ({}, {})
        self._sound_counts = self.counters.steps, self.counters.samples

    def check_weights(self, patience: int = MAX_ROLLBACKS) -> None:
        """Go back to the last sound weights if these have diverged. Gives up after `patience` times."""
        learner, counters, sound = self._learner, self.counters, self._sound
        if learner is not None and learner.steps != sound[0]["steps"]:
            counts = self._sound_counts
            self._note_sound()
            if learner.has_diverged() or not all(np.isfinite(each).all() for each in self._sound[1].values()):
                learner.restore(*sound)
                learner.take_figures()
                self._sound, self._sound_counts = sound, counts
                counters.steps, counters.samples = counts
                counters.rollbacks += 1
                log.warning("Training diverged, and went back to its last sound weights.")
            else:
                counters.rollbacks = 0
        if counters.rollbacks >= patience:
            raise UserError(
                "training diverged; start a new run with a lower train.rate and train.muon_rate, "
                "or check your own loss or network"
            )

    def save(self) -> None:
        """New games go down first, then the state that names them, so a kill at any moment is harmless."""
        self.check_weights(patience=2**62)
        if self._unsaved:
            episodes = concatenate(self._unsaved)
            self._files.append((self.folder.add_replay(episodes), episodes.rows))
            self._unsaved, self._unsaved_rows = deque(), 0
        needed = self._files[0][0] if self._files else ""  # by the resume point before this one
        while len(self._files) > 1 and sum(rows for _, rows in self._files[1:]) >= self.window():
            del self._files[0]
        self.folder.add_state(self.header(), self._sound[1] | self.arrays, needed)

    def load(self) -> tuple[dict[str, Any], list[Episodes]]:
        """Take up from the newest sound resume point. Returns its header, and the stored games."""
        header, arrays = self.folder.newest_state(repair=True)
        if header:
            self.counters = Counters(**{"steps": header["learner"].get("steps", 0)} | header["counters"])
            self.arrays = {name: array for name, array in arrays.items() if "/" not in name}
            if self._learner:
                self._learner.restore(header["learner"], arrays)
            self._note_sound()
        named = [name for name, _ in header["replay"]["files"]] if header else []
        # Games that reached the disk after that point are as good as those that it names.
        later = [path.name for path in self.folder.files("replay") if path.name > max(named, default="")]
        parts = []
        for name in named + later:
            try:
                parts.append(read_games(self.folder, name, self.game))
            except Damaged as error:
                set_aside(self.folder.path / "replay" / name.rpartition("/")[2], error)
                continue
            self._files.append((name, parts[-1].rows))
            if name in later:
                self.counters.games += parts[-1].games
                self.counters.positions += parts[-1].rows
        return header, parts
