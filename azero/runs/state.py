"""All that a run has learned and counted, and its passage to and from the run folder."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from azero.alphazero.episodes import Episodes, concatenate
from azero.alphazero.learner import Learner
from azero.alphazero.replay import Replay
from azero.alphazero.settings import Settings
from azero.network import checkpoint as checkpoints
from azero.network.checkpoint import Checkpoint, describe_game
from azero.network.encoding import draw_planes, new_encoder, row_of
from azero.network.settings import shape_of
from azero.plugins import Sources
from azero.runs.folder import RunFolder, as_dict, set_aside
from azero.runs.ladder import Ladder
from games import Game
from games.errors import UserError

log = logging.getLogger(__name__)

PROBE_SIZE = 64
MAX_ROLLBACKS = 3


@dataclass
class Counters:
    seconds: float = 0.0  # of work
    games: int = 0
    positions: int = 0  # that the learner owes `train.reuse` uses to
    samples: int = 0
    simulations: int = 0
    evaluations: int = 0
    dropped: int = 0  # games from weights that were too old
    worker_seconds: float = 0.0  # in self-play
    inference_seconds: float = 0.0  # the network's part of that
    match_seconds: float = 0.0
    starts: int = 0  # each gives the workers new seeds


class Method(NamedTuple):
    """What a run learns by. The learner takes the replay's `lesson`."""

    replay: Callable[[Game, Settings], Replay]
    learner: type[Learner]


def _replay(game: Game, settings: Settings) -> Replay:
    return Replay(new_encoder(game, *settings.net.inputs), settings.replay)


ALPHAZERO = Method(_replay, Learner)


class State:
    def __init__(
        self,
        settings: Settings,
        game: Game,
        sources: Sources,
        device: str,
        folder: RunFolder,
        method: Method = ALPHAZERO,
    ) -> None:
        self.settings, self.game, self.sources, self.folder = settings, game, sources, folder
        self.counters, self.ladder = Counters(), Ladder()
        self.replay = method.replay(game, settings)
        train = settings.train
        if settings.in_turns and train.precision == "auto" and device == "cpu":  # which would time both
            train = replace(train, precision="float32")
        self.learner = method.learner(shape_of(game, settings.net), train, sources, device, settings.seed)
        self._description = describe_game(game)
        self._unsaved: deque[Episodes] = deque()
        self._unsaved_rows = 0
        self._files: list[tuple[str, int]] = []  # the replay's, each with its number of positions
        self._sound, self._rollbacks = self.learner.state(), 0

    def add(self, episodes: Episodes) -> None:
        self.replay.add(episodes)
        self._unsaved.append(episodes)
        self._unsaved_rows += episodes.rows
        # With many workers, games can leave the window before the next save, and need never be written.
        while self._unsaved_rows - self._unsaved[0].rows > len(self.replay):
            self._unsaved_rows -= self._unsaved.popleft().rows

    def check_weights(self) -> None:
        """Go back to the last finite weights if these are not. Raises UserError if that keeps happening."""
        header, arrays = self.learner.state()
        if all(np.isfinite(array).all() for array in arrays.values()):
            self._rollbacks *= header["steps"] == self._sound[0]["steps"]
            self._sound = header, arrays
            return
        self._sound[0]["steps"] = header["steps"]
        self.learner.restore(*self._sound)
        self.learner.take_figures()
        self._rollbacks += 1
        if self._rollbacks >= MAX_ROLLBACKS:
            raise UserError(
                "the loss keeps becoming infinite or NaN; lower train.rate, or check your own loss or network"
            )
        log.warning("The loss became infinite or NaN, so training went back to its last sound weights.")

    def checkpoint(self) -> Checkpoint:
        """The network as players get it."""
        self.check_weights()
        counters, steps = self.counters, self.learner.steps
        progress = {
            "minutes": counters.seconds / 60,
            "games": counters.games,
            "steps": steps,
            "evaluations": counters.evaluations,
        }
        # People share checkpoints, so the settings go in without this machine's paths and addresses.
        settings = {
            key: value
            if not isinstance(value, dict)
            else {k: v for k, v in value.items() if not k.endswith("path")}
            for key, value in as_dict(self.settings).items()
            if key != "runtime"
        }
        settings["run"] = {"minutes": self.settings.run.minutes, "games": self.settings.run.games}
        kind = "muzero" if self.settings.net.dynamics else "tower" if self.sources.network is None else "file"
        weights, notes = self.learner.weights(), {"settings": settings}
        return Checkpoint(kind, self._description, self.settings.net, weights, self._probe(), progress, notes)

    def _probe(self) -> np.ndarray:
        rng = np.random.default_rng(self.learner.steps)
        if len(self.replay):
            return self.replay.sample(PROBE_SIZE, rng).planes
        encoder, position, probe = self.replay.encoder, self.game.start(), []
        for _ in range(PROBE_SIZE):
            draw_planes(encoder, row_of(encoder, position), position.params, position.to_play)
            probe.append(encoder.full.copy())
            position = position.play(int(rng.choice(position.legal_actions())))
            position = self.game.start() if position.over else position
        return np.array(probe)

    def save(self) -> None:
        """New games go down first, then the state that names them, so a kill at any moment is harmless."""
        self.check_weights()
        previous = {name for name, _ in self._files}
        if self._unsaved:
            episodes = concatenate(self._unsaved)
            self._files.append((self.folder.add_replay(episodes), episodes.rows))
            self._unsaved, self._unsaved_rows = deque(), 0
        while len(self._files) > 1 and sum(rows for _, rows in self._files[1:]) >= len(self.replay):
            del self._files[0]
        header = {
            "counters": asdict(self.counters),
            "ladder": asdict(self.ladder),
            "learner": self._sound[0],
            "replay": {"total": self.replay.total, "files": self._files},
        }
        self.folder.add_state(header, self._sound[1], previous | {name for name, _ in self._files})

    def load(self) -> bool:
        """Take up from the folder's newest sound state. Returns whether it held anything to take up."""
        self.folder.verify_checkpoints()
        names = self.folder.checkpoint_names()
        header, arrays = next(self.folder.states(repair=True), ({}, {}))
        if header:
            self.counters, self.ladder = Counters(**header["counters"]), Ladder(**header["ladder"])
            self.learner.restore(header["learner"], arrays)
            self._load_replay(header["replay"])
        elif names:
            newest = checkpoints.read(self.folder.checkpoint_path(names[-1]))
            log.warning(
                "%s has no saved state, so it goes on from checkpoint %s.", self.folder.path, names[-1]
            )
            self.learner.start_from(newest.weights)
            self.learner.steps, self.counters.games = (
                int(newest.progress["steps"]),
                int(newest.progress["games"]),
            )
            self.counters.seconds = 60 * newest.progress["minutes"]
        if names and self.ladder.best not in names:
            self.ladder.best = names[-1]
        self._sound = self.learner.state()
        return bool(header or names)

    def _load_replay(self, stored: dict[str, Any]) -> None:
        parts = []
        for name, rows in stored["files"]:
            try:
                parts.append(self._fitting(self.folder, name))
                self._files.append((name, rows))
            except ValueError as error:
                set_aside(self.folder.path / "replay" / name.rpartition("/")[2], error)
        self.replay.total = stored["total"] - sum(part.rows for part in parts)
        if parts:
            self.replay.add(concatenate(parts))

    def _fitting(self, folder: RunFolder, name: str) -> Episodes:
        episodes, game = folder.read_replay(name), self.game
        widths = (len(game.params),), (game.area if game.ownership else 0,)
        largest = max(episodes.actions.max(initial=0), episodes.targets.max(initial=0))
        if (episodes.params.shape[1:], episodes.owners.shape[1:]) != widths or largest >= game.actions:
            raise UserError(f"{folder.path / 'replay' / name} does not hold games of {game.label}")
        return episodes

    def inherit(self, other: RunFolder) -> None:
        """Start from another run's replay and, if they fit, its weights. That run is only read."""
        header, _ = next(other.states(repair=False), ({}, {}))
        parts = [self._fitting(other, name) for name, _ in header["replay"]["files"]] if header else []
        if parts:
            self.replay.total = header["replay"]["total"] - sum(part.rows for part in parts)
            self.add(concatenate(parts))
        try:
            theirs, ours = checkpoints.read(checkpoints.find(other.path)), self.replay.encoder
            encoder = new_encoder(self.game, *theirs.net.inputs)
            if (encoder.history, encoder.used) != (ours.history, ours.used):
                raise UserError("its network has other input planes")
            self.learner.start_from(theirs.weights)
            log.info("Starting from the weights and %d positions of %s.", len(self.replay), other.path)
        except ValueError as error:
            if not parts:
                raise UserError(f"run.from: {other.path} has no replay, and {error}") from error
            self.counters.positions = len(self.replay)
            log.info(
                "Starting a new network on %d positions of %s, whose own does not fit.",
                len(self.replay),
                other.path,
            )
        self._sound = self.learner.state()
