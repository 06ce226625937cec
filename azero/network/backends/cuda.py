"""Inference on CUDA: half precision, replayed as graphs, through pinned buffers.

Three rules keep threads from harming each other. Torch hands out streams from a pool of 32, so each thread
takes one, once. No thread replays while another captures. And no graph is ever destroyed, since that can
free workspace that the others use: an evaluator that is no longer needed waits for the next network of its
shape.
"""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from azero.network.backends.pytorch import TorchEvaluator
from azero.network.settings import Shape

log = logging.getLogger(__name__)


class Turns:
    """Any number of threads may replay at once, or else one may capture."""

    def __init__(self) -> None:
        self._changed, self._replays = threading.Condition(), 0
        self._entry = threading.Lock()  # a capture holds it while it waits, so that no new replay begins

    @contextmanager
    def replaying(self) -> Iterator[None]:
        with self._entry, self._changed:
            self._replays += 1
        try:
            yield
        finally:
            with self._changed:
                self._replays -= 1
                self._changed.notify_all()

    @contextmanager
    def capturing(self) -> Iterator[None]:
        with self._entry:
            with self._changed:
                self._changed.wait_for(lambda: not self._replays)
            yield


_turns, _own = Turns(), threading.local()
_spare: defaultdict[tuple[Shape, str | None], list["CudaEvaluator"]] = defaultdict(list)


@contextmanager
def _own_stream() -> Iterator[torch.cuda.Stream]:
    """This thread's stream. Its work is done on leaving, so another thread may go on with the results."""
    if not hasattr(_own, "stream"):
        _own.stream = torch.cuda.Stream()
    with torch.cuda.stream(_own.stream):
        yield _own.stream
    _own.stream.synchronize()


class _Capture(NamedTuple):
    graph: torch.cuda.CUDAGraph | None  # None if the network cannot be captured
    host_planes: Tensor  # pinned
    planes: Tensor
    outputs: dict[str, Tensor]
    host_outputs: dict[str, Tensor]  # pinned


def padded(count: int) -> int:
    """The captured batch size that serves `count`: four sizes to each doubling, so under a fifth is waste."""
    step = max(8, 1 << max(0, (count - 1).bit_length() - 3))
    return -(-count // step) * step


class CudaEvaluator(TorchEvaluator):
    """New weights are copied into the old tensors, so a graph is captured only once for each batch size."""

    name = "cuda fp16"

    def __init__(self, shape: Shape, source: str | None) -> None:
        super().__init__(shape, source)
        self._captures: dict[int, _Capture] = {}
        self._capturable, self._spares = True, _spare[shape, source]
        with _turns.replaying(), _own_stream():
            self.model.to("cuda", torch.float16, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def made(cls, shape: Shape, source: str | None) -> "CudaEvaluator":
        try:
            return _spare[shape, source].pop()
        except IndexError:
            return cls(shape, source)

    def release(self) -> None:
        self._spares.append(self)

    def load(self, weights: Mapping[str, np.ndarray]) -> None:
        with _turns.replaying(), _own_stream():
            super().load(weights)

    def _capture(self, size: int, stream: torch.cuda.Stream) -> _Capture:
        shape = self.shape
        host = torch.zeros(size, shape.rows, shape.cols, shape.planes, dtype=torch.uint8).pin_memory()
        planes, graph = host.cuda(), None
        for _ in range(3):  # libraries pick their algorithms on the first calls, which must not be captured
            outputs = self.forward(planes, torch.float16)
        stream.synchronize()
        if self._capturable:
            try:
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                    outputs = self.forward(planes, torch.float16)
            except RuntimeError:
                log.warning("The network cannot be captured as a CUDA graph, so it runs on plain torch.")
                graph, self._capturable = None, False
        mirrors = {head: torch.empty_like(each, device="cpu").pin_memory() for head, each in outputs.items()}
        return _Capture(graph, host, planes, outputs, mirrors)

    def run(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        count, size = len(planes), padded(len(planes))
        if size not in self._captures:
            with _turns.capturing(), _own_stream() as stream:
                self._captures[size] = self._capture(size, stream)
        graph, host, on_card, outputs, mirrors = self._captures[size]
        host.numpy()[:count] = planes
        with _turns.replaying(), _own_stream():
            on_card.copy_(host, non_blocking=True)
            if graph is None:
                outputs = self.forward(on_card, torch.float16)
            else:
                graph.replay()
            for head, mirror in mirrors.items():
                mirror.copy_(outputs[head], non_blocking=True)
        return {head: mirror.numpy()[:count] for head, mirror in mirrors.items()}
