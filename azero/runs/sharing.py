"""Sharing a machine's cores between the workers and the learner.

The learner must use each position `train.reuse` times. The further behind it is, the more workers rest,
and it takes their cores as threads.
"""

from azero import hardware
from azero.runs.pool import Pool
from azero.runs.training import Training

SLICE_SECONDS = 0.25  # of a worker's time between reports, with a few workers
BACKLOG_SECONDS = 4.0  # when the learner is this far behind, every worker rests


class Sharing:
    def __init__(self, state: Training, pool: Pool) -> None:
        self._state, self._pool, self._cores = state, pool, hardware.cores()
        self._step_seconds = 0.0

    def backlog(self) -> float:
        """How many batches the learner is behind."""
        train, counters = self._state.settings.train, self._state.counters
        samples = train.reuse * (counters.positions - counters.unused) - counters.samples
        return max(0.0, samples / (train.batch or 1)) if len(self._state.replay) else 0.0

    def note_step(self, seconds: float) -> None:
        self._step_seconds += 0.1 * (seconds - self._step_seconds)

    def give_out_games(self) -> None:
        settings, pool = self._state.settings, self._pool
        if not settings.in_turns:
            share = 1 - min(1, int(self.backlog()) * self._step_seconds / BACKLOG_SECONDS)
            pool.dispatch(share, max(SLICE_SECONDS, len(pool) / 100))
        elif self.backlog() < 1:
            pool.dispatch(1.0, games=max(1, (settings.play.parallel or 1) // 2))

    def learner_threads(self) -> int:
        """Torch's threads wait for each other, so it gets only the cores that no worker is using."""
        taken = self._pool.busy * min(1, self._cores / max(1, len(self._pool)))
        return 1 if self._state.settings.in_turns else max(1, int(self._cores - taken))
