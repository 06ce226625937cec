"""AlphaZero's training loop: play, learn, hand out the new weights, and rate checkpoints."""

from contextlib import closing
from math import inf

import numpy as np

from azero.runs.ladder import last_rival
from azero.runs.learners import Learners
from azero.runs.lessons import Lessons
from azero.runs.loop import Loop, Show
from azero.runs.monitor import RECENT_GAMES, Monitor
from azero.runs.pool import Pool
from azero.runs.runtime import Runtime
from azero.runs.sharing import Sharing
from azero.runs.training import Training
from azero.runs.worker import Report, Spec

CHECKPOINTS = 20  # in a run of moderate length
FEWEST_CHECKPOINTS, MATCH_SHARE = 4, 0.1  # they come further apart while their matches take more of the time


class Scheduler:
    def __init__(self, state: Training, runtime: Runtime, spec: Spec, show: Show) -> None:
        self.state, self.settings = state, state.settings
        self.counters, self.ladder = state.counters, state.ladder
        self.counters.starts += 1
        seed = [self.settings.seed, self.counters.starts, self.counters.games]
        self._show, self._published = show, self.counters.steps
        size, ahead = (
            self.settings.train.batch or 1,
            state.device == "cuda" or bool(self.settings.runtime.address),
        )
        self.learners = Learners(state, runtime)
        self.lessons = Lessons(state.replay, size, np.random.default_rng(seed), ahead)
        self._last_name = max(state.folder.checkpoint_names(), default="")
        self.pool = Pool(runtime, spec, seed, lambda: self.loop.now)
        self.sharing, self.monitor = Sharing(state, self.pool), Monitor(state, self.pool)
        self.loop: Loop = Loop(
            state,
            state.folder.path / "tensorboard",
            self.monitor.figures,
            self._show_progress,
            seconds=60 * (self.settings.run.minutes or inf),
            done=lambda: self.counters.games / (self.settings.run.games or inf),
            behind=lambda: self.sharing.backlog() >= 1,
            ready=lambda: bool(self.monitor.back_end) or self.loop.behind(),
        )

    def run(self) -> None:
        with closing(self.pool), closing(self.lessons), closing(self.learners), self.loop:
            self._begin()
            for progress in self.loop:
                behind = self.loop.behind()
                self.play(wait=not behind)
                if behind:
                    self.learn(progress)
                if self._weights_are_due():
                    self.publish()
                if self._checkpoint_is_due():
                    self.add_checkpoint()
            self._finish()

    def play(self, wait: bool) -> None:
        """Keep the workers busy, and put the games that they have finished in the replay."""
        self.pool.boards = self.state.boards_in_play(self.loop.progress())
        if self.loop.done() < 1:
            self.sharing.give_out_games()
        for report in self._collect(0.1 * wait):
            self._take_games(report)
        self.monitor.seconds["intake"] += self.loop.tick()

    def learn(self, progress: float) -> None:
        """One gradient step, on positions drawn from the replay."""
        lesson, replay = self.lessons.next()
        self.state.learner.use_threads(self.sharing.learner_threads() if len(self.learners) == 1 else 1)
        self.learners.step(lesson, progress)
        if replay.settings.priority and (errors := self.learners.value_errors()) is not None:
            replay.reprioritize(errors)
        self.counters.steps += 1
        self.counters.samples += self.settings.train.batch or 1
        self.sharing.note_step(seconds := self.loop.tick())
        self.monitor.seconds["learner"] += seconds
        self.learners.reconsider(seconds, len(self.pool), self.monitor.limit() == "learner")

    def publish(self) -> None:
        """Give the workers the newest weights or, under the gate, the best."""
        if self.settings.eval.gate and self.ladder.best is not None:
            self.pool.publish(self.state.folder.checkpoint_path(self.ladder.best).read_bytes())
        else:
            self.pool.publish(self.state.checkpoint().to_bytes())
        self._published = self.counters.steps

    def add_checkpoint(self) -> None:
        """Store the network, unless it has learned nothing since the last one, and have it rated."""
        folder, ladder = self.state.folder, self.ladder
        checkpoint, newest = self.state.checkpoint(), self._newest()
        if self.counters.steps > newest["steps"]:
            name = self._last_name = folder.add_checkpoint(checkpoint, ladder.places)
            ladder.places[name], ladder.best = checkpoint.progress, ladder.best or name
            folder.thin(self.settings.run.keep, [ladder.best, *ladder.finals])
            self._rate(name, self.counters.games - int(newest["games"]))
            self.monitor.look_at(name, checkpoint, self.loop.metrics)
            self.state.save()

    def _begin(self) -> None:
        self.monitor.ratings = self.ladder.write(self.state.folder)
        for name in self.state.folder.checkpoint_names()[-3:]:
            if name not in self.monitor.ratings:  # the run was stopped before its matches were over
                self._rate(name, RECENT_GAMES)
        if not self._last_name:
            self.add_checkpoint()
        self.publish()

    def _finish(self) -> None:
        self.add_checkpoint()
        if self.loop.progress() == 1 and self._last_name not in self.ladder.finals:
            self.ladder.finals.append(self._last_name)
        self.state.save()
        while self.pool.rating and self.loop.signal is None:
            self.pool.dispatch(0.0)
            self._collect(0.1)
        self.ladder.write(self.state.folder)

    def _collect(self, timeout: float) -> list[Report]:
        """Take in the results of matches. Returns the reports of self-play."""
        reports = self.pool.collect(timeout)
        self.loop.tick()
        for report in (each for each in reports if each.results):
            name = report.results[0][0]
            self.counters.match_seconds += report.seconds
            if self.ladder.record(report.results) and self.settings.eval.gate:
                self.publish()
            self.monitor.ratings = ratings = self.ladder.write(self.state.folder)
            if name in ratings:
                self.loop.metrics.scalars(
                    self.ladder.curves(ratings[name]), int(self.ladder.places[name]["steps"])
                )
        return [report for report in reports if not report.results]

    def _take_games(self, report: Report) -> None:
        counters, oldest = self.counters, self.pool.version - self.settings.replay.max_age
        self.monitor.back_end = report.back_end
        counters.simulations += report.simulations
        counters.evaluations += report.evaluations
        counters.worker_seconds += report.seconds
        counters.inference_seconds += report.inference_seconds
        if report.episodes is None:
            return
        fresh = np.array(report.versions) >= oldest
        wanted = fresh & (counters.games + fresh.cumsum() <= (self.settings.run.games or inf))
        counters.dropped += int((~fresh).sum())
        if wanted.any():
            episodes = report.episodes if wanted.all() else report.episodes.where(wanted)
            self.state.add(episodes)
            self.monitor.note_games(episodes)
            counters.games += episodes.games
            counters.positions += episodes.rows

    def _weights_are_due(self) -> bool:
        if self.settings.eval.gate or self.counters.steps <= self._published:
            return False
        if self.settings.in_turns:
            return not self.loop.behind()
        # Early on the network changes fast, and workers need it more often.
        return self.loop.every("publish", min(max(self.counters.seconds / 30, 1), 5))

    def _checkpoint_is_due(self) -> bool:
        counters, newest = self.counters, self._newest()
        # Early checkpoints come closer together, because a match tells little across a wide gap in strength.
        interval = np.clip(min(self.loop.seconds / CHECKPOINTS, counters.seconds / 3), 4, 600)
        if self.pool.rating or counters.match_seconds > MATCH_SHARE * len(self.pool) * counters.seconds:
            interval = max(interval, min(self.loop.seconds / FEWEST_CHECKPOINTS, 600))
        by_time = counters.seconds - 60 * newest["minutes"] >= interval and not self.settings.in_turns
        games = max(100, (self.settings.run.games or inf) / CHECKPOINTS)
        by_games = counters.games - newest["games"] >= games
        near_the_end = self.loop.progress() >= 1 - 0.4 / CHECKPOINTS
        return (by_time or by_games) and counters.steps > newest["steps"] and not near_the_end

    def _newest(self) -> dict[str, float]:
        """The progress at the last checkpoint that is still there."""
        return self.ladder.places.get(self._last_name, {"steps": -1, "games": 0})

    def _rate(self, name: str, played: int) -> None:
        settings, game = self.settings, self.state.game
        # Matches are on the largest board, where a game costs more than most of self-play's do.
        worth = (min(settings.game.sizes or [game.rows]) / game.rows) ** 2
        played = int(worth * played)
        if settings.run.minutes and not settings.in_turns:  # the early ones borrow from later
            played = max(
                played, int(min(RECENT_GAMES, 40 * settings.run.minutes) * min(1, 81 / game.area) ** 2)
            )
        if settings.eval.games:
            matches = self.ladder.plan(name, self.state.folder, game, settings.eval, played, settings.seed)
            if name == self._last_name and self.loop.progress() == 1:
                matches.opponents.extend(last_rival(game, settings.eval, worth * self.counters.games))
            self.pool.matches.append(matches)

    def _show_progress(self) -> None:
        if self.loop.latest and self.loop.working:
            progress = self.loop.progress()
            self._show(self.state.game.label, progress, self.monitor.facts(progress, self.loop.latest))
