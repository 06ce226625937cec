"""Drawing the learner's batches from the replay: as they are needed, or ahead of time on other threads."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from azero.alphazero.replay import Replay

THREADS = 3


class Lessons:
    def __init__(self, replay: Replay, size: int, rng: np.random.Generator, ahead: bool) -> None:
        """Drawing `ahead` pays when the learner does not work on this machine's cores."""
        self._replay, self._size, self._rng = replay, size, rng
        self._pool = ThreadPoolExecutor(THREADS, "lessons") if ahead else None
        self._coming: deque[tuple[Future[Any], Replay]] = deque()

    def next(self) -> tuple[Any, Replay]:
        """A lesson, and the replay whose last draw it is."""
        if self._pool is None:
            return self._replay.lesson(self._size, self._rng), self._replay
        while len(self._coming) <= THREADS:
            replay = self._replay.snapshot()
            self._coming.append((self._pool.submit(replay.lesson, self._size, *self._rng.spawn(1)), replay))
        lesson, replay = self._coming.popleft()
        return lesson.result(), replay

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
