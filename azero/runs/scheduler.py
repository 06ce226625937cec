"""The training loop: takes in games, trains, and shares the machine's cores between the two."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from azero import hardware
from azero.alphazero.episodes import Episodes, concatenate
from azero.arena.agent import Agent
from azero.arena.rating import Rating
from azero.files import write_atomic
from azero.network.backends.fused import MAX_THREADS
from azero.network.checkpoint import Checkpoint
from azero.runs import health
from azero.runs.metrics import Metrics
from azero.runs.pool import Pool
from azero.runs.runtime import Runtime
from azero.runs.state import Counters, State
from azero.runs.worker import Report, Spec

log = logging.getLogger(__name__)

SAVE_SECONDS = 15.0
SLICE_SECONDS = 0.25  # of a worker's time between reports, with a few workers
BACKLOG_SECONDS = 4.0  # the nearer the learner comes to being this far behind, the more workers rest
LONGEST_GAP = 20.0  # more than this between two looks at the clock was a suspension, not work
CHECKPOINTS = 20  # in a run of moderate length
RECENT_GAMES = 400


@dataclass(frozen=True)
class Status:
    counters: Counters
    steps: int
    progress: float  # the share of the budget spent
    seconds_left: float | None
    figures: dict[str, float]  # the latest value of each TensorBoard curve
    rating: Rating | None  # of the newest rated checkpoint
    workers: int
    back_end: str


class Loop:
    def __init__(self, state: State, runtime: Runtime, spec: Spec, show: Callable[[Status], None]) -> None:
        self.state, self.settings, self.counters, self.show = state, state.settings, state.counters, show
        self.counters.starts += 1
        seed = [self.settings.seed, self.counters.starts, self.counters.games]
        self.stop = threading.Event()
        self.pool = Pool(runtime, spec, seed, lambda: self._now)
        self.metrics = Metrics(state.folder.path / "tensorboard", state.learner.steps)
        self._rng, self._cores = np.random.default_rng(seed), hardware.cores()
        self._now, self._wall, self._working = 0.0, time.monotonic(), False
        self._last: dict[str, float] = {}
        self._batch, self._step_seconds = self.settings.train.batch or 1, 0.0
        self._recent: deque[Episodes] = deque()
        self._logged = replace(self.counters)
        self._figures: dict[str, float] = {}
        self._ratings, self._back_end, self._said = state.ladder.ratings(), "", set[str]()
        self._published_steps = state.learner.steps

    def run(self) -> Status:
        """Train until the budget is spent or `stop` is set. The state is saved, whatever ends it."""
        try:
            self._begin()
            while not self.stop.is_set() and not self._spent():
                self._turn()
            self._working = False
            self._log()
            if self.state.learner.steps > self._newest()["steps"]:
                self._checkpoint()
            self.state.save()
            while self.pool.rating and not self.stop.is_set():
                self.pool.dispatch(0.0)
                self._collect(0.1, games=False)
        finally:
            try:
                self.state.save()
            finally:
                self.pool.close()
                self.metrics.close()
        return self.status()

    def _begin(self) -> None:
        ladder = self.state.ladder
        if not ladder.places:
            self._checkpoint()
        elif (
            newest := max(ladder.places)
        ) not in self._ratings and newest in self.state.folder.checkpoint_names():
            self._rate(newest, RECENT_GAMES)
        self._publish()

    def _turn(self) -> None:
        settings, behind = self.settings, self._backlog() >= 1
        if settings.in_turns:
            if not behind:
                self.pool.dispatch(1.0, games=max(1, (settings.play.parallel or 1) // 2))
                self._collect(0.1)
        else:
            share = 1 - min(1, self._backlog() * self._step_seconds / BACKLOG_SECONDS)
            seconds = max(SLICE_SECONDS, len(self.pool) / 100)
            self.pool.dispatch(share if self._games_left() else 0.0, seconds)
            self._collect(0.0 if behind else 0.1)
        if behind:
            self._train()
        self._chores()

    def _tick(self) -> float:
        """Advance the clocks. Returns the seconds since the last look."""
        wall = time.monotonic()
        gap, self._wall = min(wall - self._wall, max(LONGEST_GAP, 2 * self._step_seconds)), wall
        self._now += gap
        self.counters.seconds += gap * self._working
        return gap

    def _every(self, what: str, seconds: float) -> bool:
        due = self._now - self._last.setdefault(what, self._now) >= seconds
        if due:
            self._last[what] = self._now
        return due

    def _games_left(self) -> int:
        return max(0, (self.settings.run.games or 2**62) - self.counters.games)

    def _backlog(self) -> float:
        """How many batches the learner is behind."""
        owed = self.settings.train.reuse * self.counters.positions - self.counters.samples
        return max(0.0, owed / self._batch) if len(self.state.replay) else 0.0

    def _progress(self) -> float:
        run, counters = self.settings.run, self.counters
        return min(
            1.0, max(counters.seconds / 60 / (run.minutes or np.inf), counters.games / (run.games or np.inf))
        )

    def _spent(self) -> bool:
        out_of_time = self.counters.seconds >= 60 * (self.settings.run.minutes or np.inf)
        return out_of_time or (not self._games_left() and self._backlog() < 1)

    def _collect(self, timeout: float, games: bool = True) -> None:
        reports = self.pool.collect(timeout)
        self._tick()
        for report in reports:
            if report.results:
                self._take_results(report)
            elif games:
                self._take_games(report)

    def _take_games(self, report: Report) -> None:
        counters, episodes = self.counters, report.episodes
        self._working, self._back_end = True, report.back_end  # start-up is not charged to the budget
        counters.simulations += report.simulations
        counters.evaluations += report.evaluations
        counters.worker_seconds += report.seconds
        counters.inference_seconds += report.inference_seconds
        if episodes is None or not self._games_left():
            return
        if self.pool.version - report.version > self.settings.replay.max_age:
            counters.dropped += episodes.games
            return
        if episodes.games > self._games_left():
            episodes = episodes.between(0, self._games_left())
        self.state.add(episodes)
        counters.games += episodes.games
        counters.positions += episodes.rows
        self._recent.append(episodes)
        while sum(part.games for part in self._recent) - self._recent[0].games >= RECENT_GAMES:
            self._recent.popleft()

    def _take_results(self, report: Report) -> None:
        ladder, name = self.state.ladder, report.results[0][0]
        self.counters.match_seconds += report.seconds
        if ladder.record(report.results) and self.settings.eval.gate:
            self._publish()
        self._ratings = ladder.ratings()
        if name in self._ratings:
            self.metrics.elo(self._ratings[name], int(ladder.places[name]["steps"]))
        write_atomic(self.state.folder.path / "elo.csv", ladder.table().encode())

    def _train(self) -> None:
        # Torch's threads wait for each other, so it gets only the cores that no worker is using.
        taken = self.pool.busy * min(1, self._cores / max(1, len(self.pool)))
        threads = 1 if self.settings.in_turns else min(MAX_THREADS, max(1, int(self._cores - taken)))
        learner, replay = self.state.learner, self.state.replay
        learner.use_threads(threads)
        learner.step(replay.lesson(self._batch, self._rng), self._progress())
        if replay.settings.priority:
            replay.reprioritize(learner.value_errors())
        self.counters.samples += self._batch
        self._working = True
        self._step_seconds += 0.1 * (self._tick() - self._step_seconds)

    def _chores(self) -> None:
        settings, counters = self.settings, self.counters
        budget = 60 * (settings.run.minutes or np.inf)
        if not settings.eval.gate and self.state.learner.steps > self._published_steps:
            # Early on the network changes fast, and workers need it more often.
            if (
                self._backlog() < 1
                if settings.in_turns
                else self._every("publish", np.clip(counters.seconds / 30, 1, 5))
            ):
                self._publish()
        newest = self._newest()
        # Early checkpoints come closer together, because a match tells little across a wide gap in strength.
        interval = np.clip(min(budget / CHECKPOINTS, counters.seconds / 3), 4, 600)
        by_time = counters.seconds - 60 * newest["minutes"] >= interval
        by_games = counters.games - newest["games"] >= max(100, (settings.run.games or np.inf) / CHECKPOINTS)
        due = by_games or (by_time and not settings.in_turns)
        if due and self.state.learner.steps > newest["steps"] and self._progress() < 1 - 0.4 / CHECKPOINTS:
            self._checkpoint()
        if self._every("log", max(2.0, counters.seconds / 300)):
            self._log()
        if self._every("save", SAVE_SECONDS):
            self.metrics.flush()
            self.state.save()
        if self._every("show", 0.5):
            self.show(self.status())

    def _newest(self) -> dict[str, float]:
        """The progress at the last checkpoint."""
        return self.state.ladder.places[max(self.state.ladder.places)]

    def _publish(self) -> None:
        state, self._published_steps = self.state, self.state.learner.steps
        if self.settings.eval.gate and state.ladder.best is not None:
            self.pool.publish(state.folder.checkpoint_path(state.ladder.best).read_bytes())
        else:
            self.pool.publish(state.checkpoint().to_bytes())

    def _checkpoint(self) -> None:
        state, ladder, checkpoint = self.state, self.state.ladder, self.state.checkpoint()
        played = self.counters.games - self._newest()["games"] if ladder.places else 0
        name = state.folder.add_checkpoint(checkpoint, self.settings.run.keep, ladder.best)
        ladder.places[name], ladder.best = checkpoint.progress, ladder.best or name
        self._rate(name, int(played))
        if self._recent:
            self._look_at_games(name, checkpoint)
        state.save()

    def _rate(self, name: str, played: int) -> None:
        if self.settings.run.minutes and not self.settings.in_turns:  # the early ones borrow from later
            played = max(played, int(min(RECENT_GAMES, 40 * self.settings.run.minutes)))
        if matches := self.state.ladder.plan(
            name, self.state.folder, self.settings.eval, played, self.settings.seed
        ):
            self.pool.matches.append(matches)

    def _look_at_games(self, name: str, checkpoint: Checkpoint) -> None:
        game, recent = self.state.game, concatenate(self._recent)
        write_atomic(
            self.state.folder.path / "games" / f"{name}.txt", health.sample_games(game, recent).encode()
        )
        for kind, advice in health.diagnose(game, recent, list(self._ratings.values())).items():
            if kind not in self._said:
                self._said.add(kind)
                log.warning(advice)
        plain = replace(checkpoint, net=replace(checkpoint.net, inference="float"))
        agent = Agent(plain, game, network_source=self.state.sources.network)
        middle = game.start()
        for action in recent.actions[: recent.lengths[0] // 2].tolist():
            if action in middle.legal_actions() and not middle.play(action).over:
                middle = middle.play(action)
        positions = {"opening": game.start(), "middle_game": middle}
        for (title, position), analysis in zip(
            positions.items(), agent.evaluate(list(positions.values())), strict=True
        ):
            self.metrics.pictures(title, position, analysis, self.state.learner.steps)

    def _log(self) -> None:
        now, then, replay = self.counters, self._logged, self.state.replay
        figures = self.state.learner.take_figures()
        if now.seconds > then.seconds:
            for name in ("games", "positions", "samples", "simulations", "evaluations"):
                figures[f"per_second/{name}"] = (getattr(now, name) - getattr(then, name)) / (
                    now.seconds - then.seconds
                )
        if self._recent and len(replay):
            figures |= health.game_figures(concatenate(self._recent)) | {
                "replay/positions": len(replay),
                "replay/age_in_games": replay.mean_age(),
                "replay/reuse": now.samples / max(1, now.positions),
                "progress/minutes": now.seconds / 60,
                "progress/games": now.games,
                "workers/count": len(self.pool),
                "workers/dropped_games": now.dropped,
                "workers/network_share": now.inference_seconds / now.worker_seconds,
                "workers/match_share": now.match_seconds / (now.worker_seconds + now.match_seconds),
            }
        self.metrics.scalars(figures, self.state.learner.steps)
        self._logged, self._figures = replace(now), self._figures | figures

    def status(self) -> Status:
        progress, counters = self._progress(), self.counters
        left = counters.seconds * (1 - progress) / progress if progress else None
        rating = next(reversed(self._ratings.values()), None)
        steps = self.state.learner.steps
        return Status(
            replace(counters), steps, progress, left, self._figures, rating, len(self.pool), self._back_end
        )
