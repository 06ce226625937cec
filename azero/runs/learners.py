"""Who takes a run's training steps: one learner, a given number, or as many as pay."""

from typing import Any

import numpy as np

from azero.runs.ray_runtime import RayRuntime
from azero.runs.runtime import Runtime
from azero.runs.team import Team
from azero.runs.training import Training

TRIAL_SECONDS = 30.0  # of training, between two choices
LEAST_SHARE = 32  # rows of a batch, for each learner's batch norm
WORKERS_FOR_EACH = 2
GAIN = 0.85  # more learners stay if a step then takes under this share of the time


class Hiring:
    """Twice as many learners while they hold the workers back, and while that pays."""

    def __init__(self, batch: int) -> None:
        self._batch, self._settled = batch, False
        self._before: tuple[int, float] | None = None  # the number and the step's seconds, before a trial

    def choose(self, learners: int, step_seconds: float, workers: int, held_back: bool) -> int:
        """How many there should be, now that `learners` have been training for a while."""
        before, self._before, more = self._before, None, 2 * learners
        if before and step_seconds > GAIN * before[1]:
            self._settled = True
            return before[0]
        fits = self._batch % more == 0 and more * LEAST_SHARE <= self._batch
        if self._settled or not (held_back and fits and more * WORKERS_FOR_EACH <= workers):
            return learners
        self._before = learners, step_seconds
        return more


class Learners:
    def __init__(self, state: Training, runtime: Runtime) -> None:
        settings, self._team = state.settings, None
        self._steps: Team | Any = state.learner
        automatic = settings.train.learners is None and state.device == "cpu"
        if isinstance(runtime, RayRuntime) and (automatic or (settings.train.learners or 1) > 1):
            self._steps = self._team = Team(
                state.learner, state.make_learner, runtime, settings.runtime.patience
            )
            self._team.resize(settings.train.learners or 1)
        self._hiring, self._seconds = Hiring(settings.train.batch or 1) if automatic else None, list[float]()
        self._tried = 0.0  # the sum of those

    def __len__(self) -> int:
        return self._team.size if self._team else 1

    def step(self, lesson: Any, progress: float) -> None:
        self._steps.step(lesson, progress)

    def value_errors(self) -> np.ndarray | None:
        return self._steps.value_errors()

    def reconsider(self, step_seconds: float, workers: int, held_back: bool) -> None:
        """After each step."""
        if self._hiring is None or self._team is None or self._team.starting:
            return
        self._seconds.append(step_seconds)
        self._tried += step_seconds
        if self._tried >= TRIAL_SECONDS:
            size = self._hiring.choose(len(self), float(np.median(self._seconds)), workers, held_back)
            self._seconds, self._tried = [], 0.0
            if size != len(self):
                self._team.resize(size)

    def close(self) -> None:
        if self._team:
            self._team.close()
