"""Data-parallel training: the trainer's learner, and copies of it on Ray that each take a share of a batch.

All apply the mean of their gradients, so the trainer's learner always holds the whole state. While copies
are starting, or after one is lost, it trains alone on whole batches.
"""

import logging
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from azero.alphazero.learner import Learner
from azero.runs import gradients
from azero.runs.gradients import Meeting
from azero.runs.pool import MAX_FAILURES
from azero.runs.runtime import WorkerLost

if TYPE_CHECKING:
    from azero.runs.ray_runtime import RayRuntime

log = logging.getLogger(__name__)

RENEWAL_STEPS = 500  # processors round differently, so the copies get the trainer's state this often


def share_of(lesson: Any, rank: int, size: int) -> Any:
    """Every `size`th row, which keeps the steps of an unrolled sample together."""
    if isinstance(lesson, tuple):
        return type(lesson)(*(share_of(part, rank, size) for part in lesson))
    return lesson[rank::size].copy()


class Copy:
    """A Ray actor."""

    def __init__(self, make_learner: Callable[[], Learner]) -> None:
        self.learner = learner = make_learner()
        learner.use_threads(1)
        learner.before_each_update(lambda: gradients.average(learner.model))

    def ready(self) -> None:
        """Answers once the learner is made."""

    def join(self, meeting: Meeting, rank: int) -> None:
        gradients.join(meeting, rank)

    def restore(self, state: Any, experience: float) -> None:
        self.learner.restore(*state)
        self.learner.experience = experience

    def step(self, lesson: Any, progress: float) -> np.ndarray:
        self.learner.step(share_of(lesson, 0, 1), progress)  # a copy, since Ray's arrays are read-only
        self.learner.take_figures()
        return self.learner.value_errors()


class Team:
    def __init__(
        self, learner: Learner, make_learner: Callable[[], Learner], runtime: "RayRuntime", patience: float
    ) -> None:
        self.learner, self._make_learner, self._runtime = learner, make_learner, runtime
        self.size = 1  # how many are training now
        self._patience, self._failures, self._trouble = patience, 0, ""
        self._copies: list[Any] = []
        self._answers: list[Any] = []  # the futures of their last calls
        self._steps = -1  # that they have taken
        learner.before_each_update(self._average)

    @property
    def starting(self) -> bool:
        return len(self._copies) >= self.size

    def resize(self, size: int) -> None:
        """Start so many learners in all, without waiting for them."""
        self.close()
        if size > 1:
            self._copies = self._runtime.spread(Copy, size - 1, self.learner.device, self._make_learner)
        self._answers = [copy.ready.remote() for copy in self._copies]

    def step(self, lesson: Any, progress: float) -> None:
        if self.starting and len(self._runtime.wait(self._answers, 0)) == len(self._copies):
            self._meet()
        if self.size > 1:
            self._hand_out(lesson, progress)
        self.learner.step(share_of(lesson, 0, self.size) if self.size > 1 else lesson, progress)
        self._steps = self.learner.steps
        if self._trouble:
            self._start_again()

    def value_errors(self) -> np.ndarray | None:
        """For each row of the last step, unless a lost learner had some."""
        try:
            others = [self._runtime.result(answer) for answer in self._answers[: self.size - 1]]
        except WorkerLost:
            return None
        errors = np.stack([self.learner.value_errors(), *others], 1).ravel()
        return errors if len(errors) == self.learner.settings.batch else None

    def _meet(self) -> None:
        host, size = self._runtime.own_address(), 1 + len(self._copies)
        try:
            for answer in self._answers:
                self._runtime.result(answer)
            with socket.create_server((host, 0)) as listener:
                meeting = Meeting(host, listener.getsockname()[1], size, self._patience)
                for rank, copy in enumerate(self._copies, 1):
                    copy.join.remote(meeting, rank)
                gradients.join(meeting, 0, listener)
        except (WorkerLost, RuntimeError) as error:
            self._trouble = str(error)
        else:
            self.size, self._steps = size, -1
            log.info("%d learners share each batch.", size)

    def _hand_out(self, lesson: Any, progress: float) -> None:
        if self._steps != self.learner.steps or self._steps % RENEWAL_STEPS == 0:
            self._failures *= self._steps != self.learner.steps  # they have lasted
            state = self.learner.state()
            for copy in self._copies:
                copy.restore.remote(state, self.learner.experience)
        self._answers = [
            copy.step.remote(share_of(lesson, rank, self.size), progress)
            for rank, copy in enumerate(self._copies, 1)
        ]

    def _average(self) -> None:
        try:
            if self.size > 1:
                gradients.average(self.learner.model)
        except RuntimeError:  # the step goes on, with the trainer's own share
            self._trouble = "it did not send its gradients"

    def _start_again(self) -> None:
        reason, self._trouble, self._failures = self._trouble.splitlines()[0], "", self._failures + 1
        if self._failures < MAX_FAILURES:
            log.warning("Replacing a learner: %s", reason)
            self.resize(1 + len(self._copies))
        else:
            log.warning("A learner failed %d times in a row, so one trains alone: %s", MAX_FAILURES, reason)
            self.close()

    def close(self) -> None:
        for copy in self._copies:
            self._runtime.kill(copy)
        if self.size > 1:  # any other group is that of the program that called azero
            gradients.leave()
        self._copies, self._answers, self.size = [], [], 1
