"""The loop of any resumable work: its budget and its clock, its saves, its curves and its progress.

with Loop(state, ...) as loop:
    for progress in loop:
        ...  # one short turn of work
"""

import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Self

from azero import signals
from azero.runs.metrics import Metrics
from azero.runs.state import State

Show = Callable[[str, float, Mapping[str, str]], None]  # a title, the share that is done, and some facts

SAVE_SECONDS = 15.0
SHOW_SECONDS = 0.5
LONGEST_GAP = 20.0  # an idle gap of more than this between two looks at the clock was a suspension


@dataclass
class Loop:
    """Whatever ends it, the state is saved. A signal waits for the turn, then is raised as Interrupt."""

    state: State
    curves: Path  # TensorBoard's folder
    figures: Callable[[], Mapping[str, float]]  # of the work since the last call, for the curves
    show: Callable[[], None]
    seconds: float = inf  # the budget in time
    done: Callable[[], float] = lambda: 0.0  # the share of any other budget that is spent
    behind: Callable[[], bool] = lambda: False  # whether that budget has left work to catch up on
    ready: Callable[[], bool] = lambda: True  # whether start-up is over, which takes a turn at least
    axis: str = "steps"  # the counter that curves are drawn against
    log_seconds: float = 2.0

    def __post_init__(self) -> None:
        self.counters = self.state.counters
        self.now = 0.0  # in seconds; it stands still while the process is suspended
        self.working = False  # whether time is charged to the budget, which start-up is not
        self.latest: dict[str, float] = {}  # each curve's last figure
        self.signal: int | None = None
        self._clocks, self._last = (time.monotonic(), time.process_time()), dict[str, float]()

    def __enter__(self) -> Self:
        self._exit = ExitStack()
        self._exit.enter_context(
            signals.handled_by(self._request_stop, (signal.SIGINT, *signals.TERMINATING))
        )
        self.metrics = Metrics(self.curves, getattr(self.counters, self.axis))
        self._exit.callback(self.metrics.close)
        return self

    def __exit__(self, error: type | None, *details: object) -> None:
        with self._exit:
            self.state.save()
        if self.signal is not None and error is None:
            raise signals.Interrupt(self.signal)

    def _request_stop(self, number: int) -> None:
        if self.signal == number == signal.SIGINT:  # a second Ctrl-C does not wait for the turn
            raise signals.Interrupt(number)
        self.signal = number

    def __iter__(self) -> Iterator[float]:
        """Yield the share of the budget that is spent, once for each turn, until all of it is."""
        logged = True
        while (
            self.signal is None
            and self.counters.seconds < self.seconds
            and (self.done() < 1 or self.behind())
        ):
            yield self.progress()
            self.tick()
            self.working |= self.ready()
            if logged := self.every("log", max(self.log_seconds, self.counters.seconds / 300)):
                self._log()
            if self.every("save", SAVE_SECONDS):
                self.metrics.flush()
                self.state.save()
                self.state.check_weights()
            if self.every("show", SHOW_SECONDS):
                self.show()
        self.working = False
        if self.signal is None:
            self.state.check_weights(patience=1)
        if not logged:
            self._log()

    def progress(self) -> float:
        return min(1.0, max(self.counters.seconds / self.seconds, self.done()))

    def tick(self) -> float:
        """Advance the clocks. Returns the seconds since the last look."""
        (wall, busy), self._clocks = self._clocks, (time.monotonic(), time.process_time())
        gap = min(self._clocks[0] - wall, max(LONGEST_GAP, self._clocks[1] - busy))
        self.now += gap
        self.counters.seconds += gap * self.working
        return gap

    def every(self, what: str, seconds: float) -> bool:
        """Whether `what` is due again."""
        due = self.now - self._last.setdefault(what, self.now) >= seconds
        if due:
            self._last[what] = self.now
        return due

    def _log(self) -> None:
        self.latest |= (figures := self.figures())
        self.metrics.scalars(figures, getattr(self.counters, self.axis))
