"""Where workers run. This is the interface, and the local runtime; ray_runtime.py has the other."""

import concurrent.futures
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, Protocol

from azero.runs.worker import Matches, Play, Report, Spec, Worker, settle

CLOSING_SECONDS = 5.0


class WorkerLost(Exception):
    """The worker's process or machine is gone."""


class Runtime(Protocol):
    def capacity(self) -> int:
        """How many workers there should be now."""

    def spawn(self, spec: Spec, seed: list[int]) -> Any:
        """Start a worker, and return its handle without waiting."""

    def share(self, weights: bytes) -> Any:
        """Store weights once, for all workers. The result goes to `submit`."""

    def submit(self, worker: Any, task: Play | Matches, weights: Any) -> Any:
        """Queue a task, and return its future."""

    def wait(self, futures: Sequence[Any], timeout: float) -> set[Any]:
        """The futures that are done, as soon as there is one, or after `timeout` seconds."""

    def result(self, future: Any) -> Report:
        """Raises WorkerLost, or the worker's own error."""

    def kill(self, worker: Any) -> None: ...

    def close(self) -> None: ...


class _Thread(threading.Thread):
    """Unlike an executor's thread, it cannot keep the process from ending if it hangs."""

    def __init__(self, spec: Spec, seed: list[int]) -> None:
        super().__init__(name="worker", daemon=True)
        self.made: Future[Worker] = Future()
        self.tasks: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self.tasks.put((self.made, partial(Worker, spec, seed)))
        self.start()

    def run(self) -> None:
        while task := self.tasks.get():
            settle(*task)


class LocalRuntime:
    """Threads in this process. Search and inference release the GIL, so they do run side by side."""

    def __init__(self, workers: int) -> None:
        self._workers, self._ending = workers, list[_Thread]()

    def capacity(self) -> int:
        return self._workers

    def spawn(self, spec: Spec, seed: list[int]) -> _Thread:
        return _Thread(spec, seed)

    def share(self, weights: bytes) -> bytes:
        return weights

    def submit(self, worker: _Thread, task: Play | Matches, weights: Any) -> Any:
        future: Future[Report] = Future()
        worker.tasks.put((future, lambda: worker.made.result().work(task, weights)))
        return future

    def wait(self, futures: Sequence[Any], timeout: float) -> set[Any]:
        return concurrent.futures.wait(futures, timeout, concurrent.futures.FIRST_COMPLETED).done

    def result(self, future: Any) -> Report:
        report: Report = future.result()
        return report

    def kill(self, worker: _Thread) -> None:
        worker.tasks.put(None)
        worker.made.add_done_callback(lambda made: None if made.exception() else made.result().stop.set())
        self._ending.append(worker)

    def close(self) -> None:
        """A thread that is still in a library's code when Python ends can crash it."""
        deadline = time.monotonic() + CLOSING_SECONDS
        for worker in self._ending:
            worker.join(max(0, deadline - time.monotonic()))
