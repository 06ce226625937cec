"""What the pipeline's stages share: its folder, its results, its networks and its threads."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from azero import hardware
from azero.alphago import examples, policy_play
from azero.alphago.settings import Settings
from azero.alphazero.episodes import Episodes, concatenate
from azero.alphazero.learner import Learner
from azero.alphazero.replay import Replay
from azero.alphazero.settings import ReplaySettings
from azero.files import SUFFIX
from azero.network import checkpoint as checkpoints
from azero.network.checkpoint import Checkpoint, describe_game
from azero.network.encoding import Encoder, Evaluator, new_encoder
from azero.network.inference import Inference
from azero.network.settings import shape_of
from azero.plugins import Sources
from azero.runs.folder import RunFolder
from azero.runs.loop import Loop, Show
from azero.runs.state import State
from azero.runs.training import probe_of
from games.errors import UserError

Figures = dict[str, float]

RESULTS = "results.json"
COSTS = ("minutes", "core_minutes", "games", "steps", "evaluations")


def in_words(figures: Mapping[str, float]) -> dict[str, str]:
    shown = {name.replace("_", " ").replace("/", " "): value for name, value in figures.items() if value}
    return {name: f"{value:,}" if isinstance(value, int) else f"{value:.3f}" for name, value in shown.items()}


class Pipeline:
    def __init__(self, settings: Settings, folder: RunFolder, show: Show) -> None:
        self.settings, self.folder, self.show = settings, folder, show
        self.game, self.device = settings.game.make(), hardware.choose_device(settings.device)
        self.shape, self.workers = shape_of(self.game, settings.net), settings.workers or hardware.cores()
        self.sources = Sources.named_in(settings)
        self.turns = self.encoder().actions[0]  # (symmetries, actions)
        path = folder.path / RESULTS
        try:
            self.results: dict[str, Figures] = json.loads(path.read_bytes()) if path.exists() else {}
        except ValueError as error:
            raise UserError(f"{path} is damaged; remove it, and it will be rebuilt") from error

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

    def costs(self) -> Figures:
        """The work of the stages so far, as a checkpoint counts it."""
        return {name: sum(each.get(name, 0) for each in self.results.values()) for name in COSTS}

    def evaluator(self, checkpoint: Checkpoint) -> Inference:
        """On a CPU, several threads may use it at once."""
        inference = Inference(self.shape, self.device, 1, self.settings.net.inference, self.sources.network)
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
        return Stage(self, "games").split()

    def record(self, stage: str, figures: Figures) -> None:
        self.results[stage] = figures
        self.folder.write_text(RESULTS, json.dumps(self.results, indent=2))

    def together[T](self, tasks: Sequence[Callable[[], T]]) -> list[T]:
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


class Stage(State):
    """A stage's state, in a folder of its own, as it was left."""

    def __init__(self, run: Pipeline, name: str, learner: Learner | None = None) -> None:
        super().__init__(RunFolder(run.folder.path / name), run.game, learner)
        self.run, self.name, self.games = run, name, self.load()[1]
        self._charged = self.counters.seconds if self.counters.worker_seconds else 0.0
        self.rng = np.random.default_rng(
            [run.settings.seed, *name.encode(), self.counters.games + self.counters.steps]
        )

    def add(self, episodes: Episodes) -> None:
        super().add(episodes)
        self.games.append(episodes)
        self.counters.games += episodes.games

    def split(self) -> tuple[Episodes, Episodes]:
        if not self.games:
            raise UserError(f"{self.folder.path} has lost its games; remove it, and run that stage again")
        return examples.split(concatenate(self.games), self.run.settings.held_out, self.run.turns)

    def loop(self, seconds: float, figures: Callable[[], Figures], **options: Any) -> Loop:
        def show() -> None:
            self.run.show(self.name, loop.progress(), in_words(loop.latest))

        curves, every = self.run.folder.path / "tensorboard" / self.name, min(10, max(2, seconds / 10))
        loop = Loop(self, curves, figures, show, seconds, log_seconds=every, **options)
        return loop

    def checkpoint(self, learner: Learner, replay: Replay) -> Checkpoint:
        """The learner's network, with some of the replay's positions to calibrate it."""
        self.check_weights()
        run, probe = self.run, probe_of(self.game, replay, 0)
        kind = "tower" if run.sources.network is None else "file"
        about = describe_game(self.game), run.settings.net, run.shape.layers
        return Checkpoint("alphazero", *about, learner.weights(), probe, kind, run.costs())

    def _charge(self) -> None:
        """Count the latest seconds once for each worker, since a resume may have another number of them."""
        self.counters.worker_seconds += (self.counters.seconds - self._charged) * self.run.workers
        self._charged = self.counters.seconds

    def header(self) -> dict[str, Any]:
        self._charge()
        return super().header()

    def costs(self) -> Figures:
        self._charge()
        counted = asdict(self.counters)
        counted |= {"minutes": counted["seconds"] / 60, "core_minutes": counted["worker_seconds"] / 60}
        return {name: counted[name] for name in COSTS}
