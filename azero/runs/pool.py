"""Keeping workers fed, up to date and alive, on any runtime."""

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from azero.runs.runtime import Runtime, WorkerLost
from azero.runs.worker import Matches, Play, Report, Spec
from games.errors import UserError

log = logging.getLogger(__name__)

QUEUE = 2  # tasks a worker holds, so that it never waits for the trainer
MAX_FAILURES = 3  # in a row, of a worker and its replacements
SLOW_TASK = 10  # starting up and playing matches may take this many times the patience
CAPACITY_SECONDS = 2.0


@dataclass
class _Slot:
    worker: Any
    since: float  # when it last answered, or was given work after a rest
    failures: int = 0
    started: bool = False
    version: int = -1  # of the last weights that it was sent
    tasks: deque[tuple[Any, Play | Matches]] = field(default_factory=deque)


class Pool:
    def __init__(self, runtime: Runtime, spec: Spec, seed: list[int], clock: Callable[[], float]) -> None:
        """`clock` gives seconds, and should stand still while this process is suspended."""
        self.runtime, self.spec, self.clock = runtime, spec, clock
        self.version = 0
        self.boards = 1  # how many sizes of board are in play
        self.matches: deque[Matches] = deque()  # waiting for a worker
        self._seed, self._spawned, self._sized = seed, 0, -CAPACITY_SECONDS
        self._slots: list[_Slot] = []
        self._weights: Any = None

    def __len__(self) -> int:
        return len(self._slots)

    @property
    def busy(self) -> int:
        return sum(bool(slot.tasks) for slot in self._slots)

    @property
    def rating(self) -> bool:
        """Whether any matches are waiting or being played."""
        return bool(self.matches) or any(
            isinstance(task, Matches) for slot in self._slots for _, task in slot.tasks
        )

    def publish(self, weights: bytes) -> None:
        self.version += 1
        self._weights = self.runtime.share(weights)

    def _spawn(self, failures: int = 0) -> _Slot:
        self._spawned += 1
        return _Slot(self.runtime.spawn(self.spec, [*self._seed, self._spawned]), self.clock(), failures)

    def _resize(self) -> None:
        if self.clock() - self._sized >= CAPACITY_SECONDS:
            self._sized, capacity = self.clock(), self.runtime.capacity()
            self._slots += [self._spawn() for _ in range(capacity - len(self._slots))]
            # When a node leaves, its workers' replacements have nowhere to start.
            for slot in [slot for slot in self._slots if not slot.started][: len(self._slots) - capacity]:
                self._retire(slot)
                self._slots.remove(slot)

    def dispatch(self, share: float, seconds: float = 0.0, games: int = 0) -> None:
        """Hand out matches, and keep `share` of the workers playing, in slices of `seconds` or `games`."""
        self._resize()
        active = round(share * len(self._slots))
        # On a cluster, a worker that has not started may have nowhere to.
        for slot in [slot for slot in self._slots if slot.started] or self._slots[:1] * (not active):
            if self.matches and len(slot.tasks) < QUEUE:
                self._submit(slot, self.matches.popleft(), None)
        for slot in self._slots[:active]:
            while len(slot.tasks) < (QUEUE if seconds else 1):
                self._submit(
                    slot,
                    Play(self.version, seconds, games, self.boards),
                    self._weights if slot.version < self.version else None,
                )
                slot.version = self.version

    def _submit(self, slot: _Slot, task: Play | Matches, weights: Any) -> None:
        if not slot.tasks:
            slot.since = self.clock()
        slot.tasks.append((self.runtime.submit(slot.worker, task, weights), task))

    def collect(self, timeout: float) -> list[Report]:
        """The reports that are in, waiting up to `timeout` for one. Replaces workers that fail or hang."""
        futures = [future for slot in self._slots for future, _ in slot.tasks]
        if not futures:
            time.sleep(timeout)
            return []
        done, reports, now = self.runtime.wait(futures, timeout), [], self.clock()
        for index, slot in enumerate(self._slots):
            try:
                while slot.tasks and slot.tasks[0][0] in done:
                    reports.append(self.runtime.result(slot.tasks[0][0]))
                    slot.tasks.popleft()
                    slot.since, slot.started = now, True
                    slot.failures *= reports[-1].episodes is None  # only a finished game shows it is well
                if slot.tasks and now - slot.since > (limit := self._limit(slot)):
                    raise WorkerLost(f"it gave no answer for {limit:.0f} seconds")
            except UserError:  # it would be the same on any worker
                raise
            except Exception as error:  # whatever a game's or a network's code may raise
                reason = str(error) if isinstance(error, WorkerLost) else f"{type(error).__name__}: {error}"
                if slot.failures + 1 >= MAX_FAILURES:
                    raise ChildProcessError(
                        f"a worker failed {MAX_FAILURES} times in a row: {reason}"
                    ) from error
                log.warning("Replacing a worker: %s", reason)
                self._retire(slot)
                self._slots[index] = self._spawn(slot.failures + 1)
        return reports

    def _limit(self, slot: _Slot) -> float:
        task, patience = slot.tasks[0][1], self.spec.settings.runtime.patience
        if slot.started and isinstance(task, Play) and task.seconds:
            return patience + task.seconds
        return SLOW_TASK * patience if not self.spec.settings.in_turns else float("inf")

    def _retire(self, slot: _Slot) -> None:
        self.matches.extend(task for _, task in slot.tasks if isinstance(task, Matches))
        self.runtime.kill(slot.worker)

    def close(self) -> None:
        for slot in self._slots:
            self.runtime.kill(slot.worker)
