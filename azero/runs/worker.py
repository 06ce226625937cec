"""A worker: plays self-play games and rating matches. It never touches the run folder."""

import threading
import time
from dataclasses import dataclass, field, replace

from azero import hardware
from azero.alphazero.episodes import Episodes, concatenate
from azero.alphazero.selfplay import SelfPlay
from azero.alphazero.settings import Settings
from azero.arena.agent import Agent, fitted
from azero.arena.match import play_match
from azero.muzero.inference import make_inference
from azero.network import checkpoint as checkpoints
from azero.network.settings import shape_of
from azero.search.player import Player
from azero.search.settings import SearchSettings
from azero.search.uct import UCT
from games import Game

ANCHOR, ANCHOR_SIMULATIONS = "uct100", 100  # Elo 0 in every run: never change it


@dataclass(frozen=True)
class Spec:
    """What every worker of a run is made from."""

    game: Game
    settings: Settings
    network_source: str | None
    device: str


@dataclass(frozen=True)
class Play:
    """Play on for some seconds or, with no eye on the clock, until some games have ended."""

    version: int  # of the weights
    seconds: float = 0.0
    games: int = 0


@dataclass(frozen=True)
class Matches:
    """A checkpoint plays each opponent: (name, checkpoint or None for the anchor, games)."""

    name: str
    checkpoint: bytes
    opponents: list[tuple[str, bytes | None, int]]
    seed: int


@dataclass
class Report:
    seconds: float = 0.0
    version: int = 0
    episodes: Episodes | None = None
    simulations: int = 0
    evaluations: int = 0
    inference_seconds: float = 0.0
    back_end: str = ""
    results: list[tuple[str, str, int, int, int]] = field(default_factory=list)  # of matches


class Worker:
    def __init__(self, spec: Spec, seed: list[int]) -> None:
        settings, shape = spec.settings, shape_of(spec.game, spec.settings.net)
        self.spec, self.stop = spec, threading.Event()
        precision = settings.net.inference
        if settings.in_turns and precision == "auto":  # which would time them
            precision = "int8" if hardware.has_fast_int8() else "int16"
        self.inference = make_inference(
            shape, device=spec.device, threads=1, precision=precision, source=spec.network_source
        )
        self.selfplay = SelfPlay(spec.game, settings, fitted(settings.search, shape), self.inference, seed)

    def work(self, task: Play | Matches, weights: bytes | None) -> Report:
        """Do a task. `weights`, a checkpoint, comes with the first Play of each version."""
        started = time.perf_counter()
        if weights is not None:
            self.inference.load(checkpoints.read(weights))
            self.selfplay.forget_answers()
        loading = time.perf_counter() - started
        report = self._play(task) if isinstance(task, Play) else self._matches(task)
        report.inference_seconds += loading
        report.seconds = time.perf_counter() - started
        return report

    def _play(self, task: Play) -> Report:
        selfplay, deadline = self.selfplay, time.perf_counter() + task.seconds
        before = selfplay.simulations, selfplay.leaves.evaluations, selfplay.leaves.seconds
        ended = selfplay.step()
        while (len(ended) < task.games or time.perf_counter() < deadline) and not self.stop.is_set():
            ended += selfplay.step()
        return Report(
            version=task.version,
            episodes=concatenate(ended) if ended else None,
            simulations=selfplay.simulations - before[0],
            evaluations=selfplay.leaves.evaluations - before[1],
            inference_seconds=selfplay.leaves.seconds - before[2],
            back_end=self.inference.name,
        )

    def _matches(self, task: Matches) -> Report:
        player, report = self.player(task.name, task.checkpoint, task.seed), Report()
        for name, checkpoint, games in task.opponents:
            opponent = self.player(name, checkpoint, task.seed + 1)
            report.results.append(
                play_match(player, opponent, self.spec.game, games, task.seed, stop=self.stop.is_set).row
            )
        return report

    def player(self, name: str, data: bytes | None, seed: int) -> Player:
        if data is None:
            anchor = UCT(ANCHOR_SIMULATIONS, seed)
            anchor.name = name
            return anchor
        spec, checkpoint = self.spec, checkpoints.read(data)
        checkpoint.net = replace(checkpoint.net, inference=self.inference.precision)
        search = SearchSettings(simulations=spec.settings.eval.simulations)
        return Agent(
            checkpoint,
            spec.game,
            name=name,
            search=search,
            device=spec.device,
            seed=seed,
            network_source=spec.network_source,
        )


def warm_up(spec: Spec, checkpoint: checkpoints.Checkpoint) -> None:
    """Compile what workers run, here and once, so that they all find it in the cache."""
    settings, data = spec.settings, checkpoint.to_bytes()
    small = replace(
        settings, play=replace(settings.play, parallel=2), eval=replace(settings.eval, simulations=2)
    )
    worker = Worker(replace(spec, settings=small, device="cpu"), [0])
    worker.work(Play(0), data)
    for player in (worker.player("", data, 0), worker.player(ANCHOR, None, 0)):
        player.analyze_many([spec.game.start()] * 2)
        first = player.analyze(position := spec.game.start())
        if not (position := position.play(first.move)).over:
            player.analyze(position)
