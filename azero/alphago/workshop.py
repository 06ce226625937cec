"""What the stages share: the run's folder, networks and threads, and a clock that survives a restart."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from azero import hardware
from azero.alphago import examples, policy_play
from azero.alphago.settings import Settings
from azero.alphazero.episodes import Episodes, concatenate
from azero.alphazero.learner import Learner
from azero.alphazero.replay import Replay
from azero.alphazero.settings import ReplaySettings
from azero.files import write_atomic
from azero.network import checkpoint as checkpoints
from azero.network.checkpoint import SUFFIX, Checkpoint, describe_game
from azero.network.encoding import Encoder, new_encoder
from azero.network.inference import Inference
from azero.network.settings import shape_of
from azero.plugins import Sources, read_source
from azero.runs.folder import RunFolder
from azero.runs.metrics import Metrics
from azero.runs.state import PROBE_SIZE
from azero.search.mcts.expansion import Evaluator
from games.errors import UserError

T = TypeVar("T")
Show = Callable[[str, float, Mapping[str, float]], None]  # a stage, how much of it is done, and its figures

SAVE_SECONDS = 10.0
RESULTS = "results.json"


class Workshop:
    def __init__(self, settings: Settings, folder: RunFolder, show: Show) -> None:
        self.settings, self.folder, self.show = settings, folder, show
        self.game, self.device = settings.game.make(), hardware.choose_device(settings.device)
        self.shape, self.workers = shape_of(self.game, settings.net), settings.workers or hardware.cores()
        self.sources = Sources(
            read_source("net.path", settings.net.path),
            read_source("train.loss_path", settings.train.loss_path),
            read_source("train.optimizer_path", settings.train.optimizer_path),
        )
        self.turns = self.encoder().actions[0]  # (symmetries, actions)
        path = folder.path / RESULTS
        self.results: dict[str, dict[str, float]] = json.loads(path.read_bytes()) if path.exists() else {}

    def encoder(self) -> Encoder:
        return new_encoder(self.game, *self.settings.net.inputs)

    def replay(self, episodes: Episodes) -> Replay:
        """All these games' positions, with the outcome as the value's target."""
        replay = Replay(self.encoder(), ReplaySettings(10**9, 10**9, outcome_weight=1.0))
        replay.add(episodes)
        return replay

    def learner(self, start: Checkpoint | None = None, **changes: Any) -> Learner:
        train = replace(self.settings.train, **changes)
        learner = Learner(self.shape, train, self.sources, self.device, self.settings.seed)
        learner.use_threads(self.workers)
        if start is not None:
            learner.start_from(start.weights)
        return learner

    def checkpoint(self, learner: Learner, replay: Replay) -> Checkpoint:
        """The learner's network, with some of the replay's positions to calibrate it."""
        weights, probe = learner.weights(), replay.sample(PROBE_SIZE, np.random.default_rng(0)).planes
        if not all(np.isfinite(weight).all() for weight in weights.values()):
            raise UserError("the loss became infinite or NaN; lower train.rate and train.muon_rate")
        kind = "tower" if self.sources.network is None else "file"
        return Checkpoint(kind, describe_game(self.game), self.settings.net, weights, probe, self.progress())

    def progress(self) -> dict[str, float]:
        """The work of the stages so far, as a checkpoint counts it."""
        names = ("minutes", "core_minutes", "games", "steps", "evaluations")
        return {name: sum(each.get(name, 0) for each in self.results.values()) for name in names}

    def evaluator(self, checkpoint: Checkpoint) -> Inference:
        """On a CPU, several threads may use it at once."""
        precision, source = self.settings.net.inference, self.sources.network
        inference = Inference(self.shape, device=self.device, threads=1, precision=precision, source=source)
        inference.load(checkpoint)
        return inference

    def path_of(self, stage: str) -> Path:
        return self.folder.path / f"{stage}{SUFFIX}"

    def require(self, stage: str) -> None:
        if stage not in self.results:
            raise UserError(f"{self.folder.path} has not been through the stage {stage}: run that first")

    def network(self, stage: str) -> Checkpoint:
        self.require(stage)
        return checkpoints.read(self.path_of(stage))

    def examples(self) -> tuple[Episodes, Episodes]:
        """The games to train on, and those that are held out."""
        self.require("games")
        return examples.split(Stage(self, "games").games(), self.settings.held_out, self.turns)

    def record(self, stage: str, figures: Mapping[str, float]) -> None:
        self.results[stage] = dict(figures)
        write_atomic(self.folder.path / RESULTS, json.dumps(self.results, indent=2).encode())

    def together(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        with ThreadPoolExecutor(len(tasks)) as pool:
            return list(pool.map(lambda task: task(), tasks))

    def play(
        self,
        policies: Sequence[Evaluator],
        plan: np.ndarray,
        taught: np.ndarray,
        rng: np.random.Generator,
        vary: bool = True,
        lessons: list[policy_play.Lesson] | None = None,
    ) -> Episodes:
        """`policy_play.play` on every thread. With `vary`, the komi varies as it does in self-play."""
        params = np.tile(np.array(self.game.params, np.int64), (len(plan), 1))
        for each in params if vary else ():
            self.game.vary(each, rng)  # type: ignore[misc]
        threads = min(len(plan), self.workers if self.device == "cpu" else 1)
        shares = zip(*(np.array_split(each, threads) for each in (plan, taught, params)), strict=True)
        play = partial(policy_play.play, self.game, lessons=lessons)
        tasks = [
            partial(play, self.encoder(), policies, *share, int(rng.integers(2**63))) for share in shares
        ]
        return concatenate(self.together(tasks))


class Stage:
    """A piece of work with a folder of its own. It saves every few seconds, and resumes from there."""

    def __init__(self, workshop: Workshop, name: str, seconds: float = 0.0) -> None:
        self.workshop, self.name, self.seconds = workshop, name, seconds
        self.folder = RunFolder(workshop.folder.path / name)
        self.header, self.arrays = next(self.folder.states(repair=True), ({}, {}))
        counters = dict.fromkeys(("minutes", "core_minutes", "games", "steps", "evaluations"), 0)
        self.counters: dict[str, float] = self.header.get("counters", counters)
        self._files: list[str] = self.header.get("files", [])
        self._unsaved: list[Episodes] = []
        entropy = [
            workshop.settings.seed,
            *name.encode(),
            int(self.counters["games"] + self.counters["steps"]),
        ]
        self.rng = np.random.default_rng(entropy)

    def add(self, episodes: Episodes) -> None:
        """Keep these games."""
        self._unsaved.append(episodes)
        self.counters["games"] += episodes.games

    def games(self) -> Episodes:
        return concatenate([*map(self.folder.read_replay, self._files), *self._unsaved])

    def restore(self, learner: Learner) -> None:
        if self.header:
            learner.restore(self.header["learner"], self.arrays)

    def save(self, learner: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        if self._unsaved:
            self._files, self._unsaved = (
                [*self._files, self.folder.add_replay(concatenate(self._unsaved))],
                [],
            )
        header = {"counters": self.counters, "files": self._files, "learner": learner}
        self.folder.add_state(header, arrays, set(self._files))

    def work(
        self,
        figures: Callable[[], Mapping[str, float]],
        state: Callable[[], tuple[Mapping[str, Any], Mapping[str, np.ndarray]]] = lambda: ({}, {}),
        done: Callable[[], float] = lambda: 0.0,
        axis: str = "steps",
    ) -> Iterator[float]:
        """Yield the share of the budget that is spent, once for each turn of work, until all of it is.

        That is the larger of the time's share and `done()`. Figures are plotted against the counter `axis`.
        """
        counters, workshop = self.counters, self.workshop

        def progress() -> float:
            return min(1.0, max(60 * counters["minutes"] / self.seconds, done()))

        if progress() == 1:
            return
        metrics = Metrics(workshop.folder.path / "tensorboard" / self.name, int(counters[axis]))
        started = last = saved = time.monotonic()
        try:
            while progress() < 1:
                yield progress()
                now = time.monotonic()
                spent = now - last if last > started else min(now - last, 1.0)  # the first turn may compile
                counters["minutes"] += spent / 60
                counters["core_minutes"] += spent / 60 * workshop.workers
                last = now
                if now - saved >= min(SAVE_SECONDS, max(2, self.seconds / 10)) or progress() == 1:
                    saved, latest = now, figures()
                    self.save(*state())
                    metrics.scalars(latest, int(counters[axis]))
                    metrics.flush()
                    workshop.show(self.name, progress(), latest)
        finally:
            metrics.close()
