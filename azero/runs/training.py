"""The state of a self-play run: its learner, its replay and its checkpoints."""

import logging
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from azero import methods
from azero.alphazero.episodes import Episodes, concatenate
from azero.alphazero.replay import Replay
from azero.alphazero.settings import Settings
from azero.network import checkpoint as checkpoints
from azero.network.checkpoint import Checkpoint, describe_game
from azero.network.encoding import new_encoder, planes_of
from azero.network.growth import grown
from azero.plugins import Sources
from azero.runs.folder import RunFolder, as_dict
from azero.runs.ladder import Ladder, PuzzleLadder, spare_curve
from azero.runs.state import State, stored_games
from games import Game, UserError
from games.contract.fingerprint import decisions

if TYPE_CHECKING:
    from azero.alphazero.learner import Learner

log = logging.getLogger(__name__)

PROBE_SIZE = 64
APPRENTICE_SAMPLES = 800_000  # the most experience that counts for a grown network, or on a new board
HEAD_START = 20_000  # the most positions that a trained network waits for


def probe_of(game: Game, replay: Replay, seed: int) -> np.ndarray:
    """Inputs that calibrate inference in integers: from the replay or, if it is empty, random games."""
    if len(replay):
        return replay.sample(PROBE_SIZE, np.random.default_rng(seed)).planes
    return planes_of(replay.encoder, list(islice(decisions(game), PROBE_SIZE)))[:, 0]


class Training(State):
    def __init__(
        self, settings: Settings, game: Game, sources: Sources, device: str, path: str | Path = ""
    ) -> None:
        self.settings, self.sources, self.device = settings, sources, device
        self.method, self.description = methods.named(settings.method), describe_game(game)
        self.shape, self.replay = self.method.shape(game, settings.net), self.new_replay(game)
        learner, timed = self.learner_class(), not settings.in_turns
        self.make_learner = partial(
            learner, self.shape, settings.train, sources, device, settings.seed, timed
        )
        self.learner = self.make_learner()
        super().__init__(RunFolder(path), game, self.learner)
        self.ladder = Ladder() if game.players == 2 else PuzzleLadder()

    def new_replay(self, game: Game) -> Replay:
        return self.method.replay(game, self.settings)

    def learner_class(self) -> "type[Learner]":
        return self.method.learner()

    def start_from(self, checkpoint: Checkpoint) -> None:
        """Its tower may be smaller than this run's. Raises UserError."""
        weights = checkpoint.fitted(self.game).weights
        if self._outgrows(checkpoint):
            weights = grown(weights, self.learner.weights())
        self.learner.start_from(weights)

    def _outgrows(self, checkpoint: Checkpoint) -> bool:
        ours = (
            self.sources.network is None
            and checkpoint.kind == "tower"
            and checkpoint.method == self.method.name
        )
        return (
            ours
            and checkpoint.layers != self.shape.layers
            and checkpoint.net.extra_heads == self.settings.net.extra_heads
        )

    def probes(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """A checkpoint's probe, and its extras."""
        return probe_of(self.game, self.replay, self.counters.steps), {}

    def boards_in_play(self, progress: float) -> int:
        """How many sizes of board self-play should use by now, from the smallest up."""
        return 1

    def on_one_board(self, episodes: Episodes) -> tuple[Game, Episodes]:
        """Those of the games that are worth showing, and the game that they are of."""
        return self.game, episodes

    def window(self) -> float:
        return len(self.replay)

    def header(self) -> dict[str, Any]:
        header = super().header() | {"ladder": vars(self.ladder)}
        header["replay"]["total"] = self.replay.total
        return header

    def add(self, episodes: Episodes) -> None:
        self.replay.add(episodes)
        super().add(episodes)

    def checkpoint(self) -> Checkpoint:
        """The network as players get it."""
        if self.learner.has_diverged():
            self.check_weights()
        counters, settings = self.counters, as_dict(self.settings)
        # People share checkpoints, so the settings go in without this machine's paths and addresses.
        del settings["runtime"], settings["run"]["dir"], settings["run"]["from"]
        settings["run"]["records"] = settings["run"]["records"] and "FILE"
        for group in (each for each in settings.values() if isinstance(each, dict)):
            group |= {name: "FILE" for name, path in group.items() if name.endswith("path") and path}
        progress = {name: getattr(counters, name) for name in ("games", "steps", "evaluations")}
        progress["minutes"] = counters.seconds / 60
        progress["samples"] = counters.inherited + self._samples_in(counters.steps)
        probe, extras = self.probes()
        return Checkpoint(
            self.method.name,
            self.description,
            self.settings.net,
            self.shape.layers,
            self.learner.weights(),
            probe,
            kind="tower" if self.sources.network is None else "file",
            progress=progress,
            notes={"settings": settings},
            extras=extras,
        )

    def resume(self) -> bool:
        """Take up whatever the folder holds, and rebuild what it has lost. Returns whether it had begun."""
        (header, parts), newest = self.load(), None
        self.ladder = ladder = self.ladder.of(self.folder, header)
        if not ladder.results:
            spare_curve(self.folder)
        for name, newest in self.folder.sound_checkpoints():
            ladder.places.setdefault(name, newest.progress)
        if newest is not None and not header:
            log.warning("%s has no saved state, so it goes on from its newest checkpoint.", self.folder.path)
            self._go_on_from(newest)
        self.replay.total = header["replay"]["total"] if header else self.replay.total
        if parts:
            held = concatenate(parts)
            played = self.replay.total or held.rows * self.counters.games // held.games
            self.replay.total = max(0, played - held.rows)
            self.replay.add(held)
        self._rewrite_last_checkpoint()
        if ladder.best not in (names := self.folder.checkpoint_names()):
            ladder.best = max(names, default=None)
        settled = ladder.places[ladder.finals[-1]]["steps"] if ladder.finals else 0
        self.learner.experience = self.counters.inherited + self._samples_in(settled)
        return bool(header or ladder.places)

    def _rewrite_last_checkpoint(self) -> None:
        """If it is lost, and the state has its very weights."""
        last = max(self.ladder.places, default=None)
        if last is None or last in self.folder.checkpoint_names():
            return
        if self.ladder.places[last]["steps"] == self.counters.steps:
            log.warning("Writing checkpoint %s again, from the saved state.", last)
            self.checkpoint().write(self.folder.checkpoint_path(last))

    def _samples_in(self, steps: float) -> int:
        return int(steps) * (self.settings.train.batch or 1)

    def _go_on_from(self, checkpoint: Checkpoint) -> None:
        counters, progress = self.counters, checkpoint.progress
        counters.seconds, counters.positions = 60 * progress["minutes"], 0
        counters.games = max(counters.games, int(progress["games"]))
        counters.evaluations = int(progress["evaluations"])
        counters.steps = self.learner.steps = int(progress["steps"])
        counters.inherited = max(0, int(progress.get("samples", 0)) - self._samples_in(counters.steps))
        self.start_from(checkpoint)
        self._note_sound()

    def _take_over(self, checkpoint: Checkpoint) -> None:
        """A trained network needs a window as wide as its own was, and games in it before it learns."""
        settings, progress = self.settings, checkpoint.progress
        batch = checkpoint.notes.get("settings", {}).get("train", {}).get("batch") or self._samples_in(1)
        self.counters.inherited = int(progress.get("samples", progress.get("steps", 0) * batch))
        if self._outgrows(checkpoint) or self.game.rows not in checkpoint.sizes:  # it has much to learn
            self.counters.inherited = min(self.counters.inherited, APPRENTICE_SAMPLES)
        self.replay.total = max(self.replay.total, int(self.counters.inherited / settings.train.reuse))
        wanted = min(HEAD_START, int(settings.replay.growth * self.replay.total))
        self.counters.unused = max(0, wanted - len(self.replay))
        if self.counters.unused:
            log.info("Training begins once self-play has made %d positions.", self.counters.unused)

    def study(self, episodes: Episodes) -> None:
        """Start from games that others played. The window holds them all, until self-play's push them out."""
        growth = self.settings.replay.growth
        self.replay.total += int(episodes.rows / growth) if growth else 0
        self.add(episodes)
        self.counters.positions += min(episodes.rows, len(self.replay))
        self.counters.unused = 0

    def inherit(self, other: RunFolder) -> None:
        """Start from another run's replay and, if they fit, its weights. That run is only read."""
        theirs = checkpoints.read(checkpoints.find(other.path))
        same_board = theirs.game["label"] == self.game.label
        if parts := stored_games(other, self.game, self.settings.game.sizes) if same_board else []:
            held, header = concatenate(parts), other.newest_state()[0]
            self.replay.total = max(0, header.get("replay", {}).get("total", 0) - held.rows)
            self.add(held)
        ours, count = self.replay.encoder, len(self.replay)
        try:
            encoder = new_encoder(self.game, *theirs.net.inputs)
            if (encoder.history, encoder.used) != (ours.history, ours.used):
                raise UserError("its network has other input planes")
            self.start_from(theirs)
            self._take_over(theirs)
            log.info("Starting from the weights and %d positions of %s.", count, other.path)
        except UserError as error:
            if not parts:
                raise UserError(f"run.from: {other.path} has no replay, and {error}") from error
            self.counters.positions = count
            log.info("Starting a new network on %d positions of %s: its own does not fit.", count, other.path)
        self._note_sound()
