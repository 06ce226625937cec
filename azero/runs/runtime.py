"""Where workers run. This is the interface, and the local runtime; ray_runtime.py has the other."""

import concurrent.futures
from collections.abc import Sequence
from typing import Any, Protocol

from azero.runs.worker import Matches, Play, Report, Spec, Worker


class WorkerLost(Exception):
    """The worker's process or machine is gone."""


class Runtime(Protocol):
    remote: bool  # whether workers run on other cores than the trainer's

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


class _Thread:
    def __init__(self, spec: Spec, seed: list[int]) -> None:
        self.executor = concurrent.futures.ThreadPoolExecutor(1, "worker")
        self.made = self.executor.submit(Worker, spec, seed)


class LocalRuntime:
    """Threads in this process. Search and inference release the GIL, so they do run side by side."""

    remote = False

    def __init__(self, workers: int) -> None:
        self._workers = workers

    def capacity(self) -> int:
        return self._workers

    def spawn(self, spec: Spec, seed: list[int]) -> _Thread:
        return _Thread(spec, seed)

    def share(self, weights: bytes) -> bytes:
        return weights

    def submit(self, worker: _Thread, task: Play | Matches, weights: Any) -> Any:
        return worker.executor.submit(lambda: worker.made.result().work(task, weights))

    def wait(self, futures: Sequence[Any], timeout: float) -> set[Any]:
        return concurrent.futures.wait(futures, timeout, concurrent.futures.FIRST_COMPLETED).done

    def result(self, future: Any) -> Report:
        report: Report = future.result()
        return report

    def kill(self, worker: _Thread) -> None:
        worker.executor.shutdown(wait=False, cancel_futures=True)
        if not worker.made.cancelled() and worker.made.exception() is None:
            worker.made.result().stop.set()

    def close(self) -> None:
        pass
