"""A worker: plays self-play games and rating matches. It never touches the run folder."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from azero import hardware, methods
from azero.alphazero.episodes import Episodes, concatenate, widened
from azero.alphazero.selfplay import SelfPlay
from azero.alphazero.settings import Settings
from azero.arena.agent import Agent, new_search
from azero.arena.levels import Level, LevelPlayer
from azero.arena.match import play_match
from azero.arena.rating import Row
from azero.network import checkpoint as checkpoints
from azero.network.inference import Inference
from azero.plugins import Sources
from azero.search.flat_monte_carlo import Random
from azero.search.player import Budget, Player
from azero.search.uct import UCT
from games import Game
from games.catalog import on_boards
from games.contract import checker
from games.contract.fingerprint import first_decision

ANCHOR, ANCHOR_SIMULATIONS = "uct100", 100  # Elo 0 in every run: never change it
MATCH_LEVEL = Level(simulations=16)
STUCK_SECONDS = 5.0
# Of each game, in a batch. A GPU needs large batches, and filling them with more games would make each slow.
LEAVES = {"cpu": 1, "cuda": 4}


@dataclass(frozen=True)
class Spec:
    """What every worker of a run is made from."""

    game: Game
    settings: Settings
    sources: Sources
    device: str


@dataclass(frozen=True)
class Play:
    """Play on for some seconds or, with no eye on the clock, until some games have ended."""

    version: int  # of the weights
    seconds: float = 0.0
    games: int = 0
    boards: int = 1  # how many of the run's sizes of board, from the smallest up


class Opponent(NamedTuple):
    name: str
    checkpoint: bytes | None  # None for the anchor
    games: int
    level: Level = MATCH_LEVEL


@dataclass(frozen=True)
class Matches:
    """A checkpoint plays each opponent."""

    name: str
    checkpoint: bytes
    opponents: list[Opponent]
    seed: int


@dataclass
class Report:
    seconds: float = 0.0
    episodes: Episodes | None = None
    versions: list[float] = field(default_factory=list)  # of each game: the mean over its moves
    simulations: int = 0
    evaluations: int = 0
    inference_seconds: float = 0.0
    back_end: str = ""
    results: list[Row] = field(default_factory=list)  # of matches


def anchor_in_words(game: Game) -> str:
    """Rules in plain Python are too slow for rollouts by the thousand."""
    return "random play" if game.plain else f"UCT with {ANCHOR_SIMULATIONS} simulations"


def settle(future: Future[Any], work: Callable[[], Any]) -> None:
    """Do `work`, and give `future` its result or its error."""
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)


class Worker:
    def __init__(self, spec: Spec, seed: list[int], network: checkpoints.Checkpoint | None = None) -> None:
        """It plays with `network`, or else with those that come with its tasks."""
        game, settings = spec.game, spec.settings
        method = methods.named(network.method if network else settings.method)
        self.spec, self.stop, self._version, self._failed = spec, threading.Event(), 0, False
        precision = settings.net.inference
        if settings.in_turns and precision == "auto":  # which would time them
            precision = "int8" if hardware.has_fast_int8() else "int16"
        boards, self._selfplays = on_boards(game, settings.game.sizes), list[tuple[Inference, SelfPlay]]()
        play = replace(settings.play, parallel=-(-(settings.play.parallel or 1) // len(boards)))
        for board in boards:
            shape = network.shape(board) if network else method.shape(board, settings.net)
            self.inference = method.inference(
                shape, device=spec.device, precision=precision, source=spec.sources.network
            )
            inputs, rule = settings.net.inputs, spec.sources.selection
            mcts = new_search(method, board, inputs, self.inference, settings.search, rule)
            self.selfplay = SelfPlay(mcts, play, seed, LEAVES[spec.device])
            self._selfplays.append((self.inference, self.selfplay))
        if network:
            self._load(network, 0)

    def _load(self, network: checkpoints.Checkpoint, version: int) -> None:
        for inference, selfplay in self._selfplays:
            inference.load(network.fitted(selfplay.game))
            selfplay.note_new_weights(version - self._version)
        self._version = version

    def work(self, task: Play | Matches, weights: bytes | None) -> Report:
        """Do a task. `weights`, a checkpoint, comes with the first Play of each version."""
        if self._failed:  # its trees were left half-way, and compiled code trusts them
            raise RuntimeError("the worker has failed already")
        started, self._failed = time.perf_counter(), True
        if weights is not None and isinstance(task, Play):
            self._load(checkpoints.read(weights), task.version)
        loading = time.perf_counter() - started
        job = partial(self._play, task) if isinstance(task, Play) else partial(self._matches, task)
        report = job() if self.spec.game.source is None else self._watched(job)
        self._failed = False
        report.inference_seconds += loading
        report.seconds = time.perf_counter() - started
        return report

    def _watched(self, job: Callable[[], Report]) -> Report:
        """A user's rules may raise, or never return. The checker then tries the positions that they had."""
        future: Future[Report] = Future()
        threading.Thread(target=settle, args=(future, job), daemon=True).start()
        checked, count = False, self.selfplay.simulations
        while not wait([future], STUCK_SECONDS).done:
            before, count = count, self.selfplay.simulations
            if count == before and not checked:
                self._check_lines()
            checked = count == before
        if future.exception():
            self._check_lines()
        return future.result()

    def _check_lines(self) -> None:
        for actions, params in self.selfplay.lines():
            checker.check_line(self.spec.game, actions, params)

    def _totals(self) -> np.ndarray:
        """Simulations, evaluations and the network's seconds so far."""
        each = ((play.simulations, play.mcts.evaluations, play.mcts.seconds) for _, play in self._selfplays)
        return np.sum(list(each), 0)

    def _play(self, task: Play) -> Report:
        def step() -> list[tuple[Episodes, float]]:
            return [each for _, selfplay in self._selfplays[: task.boards] for each in selfplay.step()]

        before, deadline = self._totals(), time.perf_counter() + task.seconds
        ended = step()
        while (len(ended) < task.games or time.perf_counter() < deadline) and not self.stop.is_set():
            ended += step()
        simulations, evaluations, seconds = (self._totals() - before).tolist()
        return Report(
            episodes=concatenate([widened(game, self.spec.game.area) for game, _ in ended])
            if ended
            else None,
            versions=[float(task.version - age) for _, age in ended],
            simulations=int(simulations),
            evaluations=int(evaluations),
            inference_seconds=seconds,
            back_end=self.inference.name,
        )

    def _matches(self, task: Matches) -> Report:
        player, report = self.player(task.name, task.checkpoint, task.seed), Report()
        for name, checkpoint, games, level in task.opponents:
            if self.spec.game.players == 1:
                result = play_match(player, player, self.spec.game, games, task.seed, stop=self.stop.is_set)
                report.results += [(task.name, name, *result.attempts)] if result.games else []
                continue
            opponent = self.player(name, checkpoint, task.seed + 1, level)
            report.results.append(
                play_match(player, opponent, self.spec.game, games, task.seed, stop=self.stop.is_set).row
            )
        return report

    def player(self, name: str, data: bytes | None, seed: int, level: Level = MATCH_LEVEL) -> Player:
        if data is None:
            anchor = Random(seed) if self.spec.game.plain else UCT(ANCHOR_SIMULATIONS, seed)
            anchor.name = name
            return anchor
        checkpoint = checkpoints.read(data)
        agent = Agent(
            checkpoint,
            self.spec.game,
            name=name,
            device=self.spec.device,
            seed=seed,
            network_source=self.spec.sources.network if checkpoint.kind == "file" else None,
            inference=self.inference.precision,
        )
        return LevelPlayer(agent, level, seed)


def warm_up(spec: Spec, checkpoint: checkpoints.Checkpoint) -> None:
    """Compile what workers run, here and once, so that they all find it in the cache."""
    settings, data = spec.settings, checkpoint.to_bytes()
    small = replace(settings, play=replace(settings.play, parallel=2))
    if spec.device == "cuda":  # a CPU's kernels in integers would never be used
        small.net = replace(settings.net, inference="float")
    worker = Worker(replace(spec, settings=small, device="cpu"), [0])
    worker.work(Play(0), data)
    for player in (worker.player("", data, 0), worker.player(ANCHOR, None, 0)):
        player.analyze_many([position := first_decision(spec.game)] * 2, Budget(2))
        first = player.analyze(position, 2)
        if not (position := position.play(first.move).rolled()).over:
            player.analyze(position, 2)
