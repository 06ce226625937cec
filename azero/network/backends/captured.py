"""Running a function of tensors on a GPU as one CUDA graph: its inputs' upload, its work, and its download.

A graph costs Python one call, so many threads can feed one card. Four rules keep them apart.

- Torch hands out streams from a pool of 32, so a few are taken once, as lanes. A lane's graphs run one after
  another, and so can share their memory and the libraries' workspace.
- One lock covers all that is put on a lane. Torch refuses a replay while any thread captures.
- One thread does all the capturing, since cuDNN plans each convolution anew for every thread.
- No graph is destroyed, since that can free workspace that the others use.
"""

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

type Arrays = Mapping[str, np.ndarray]
type Function = Callable[[dict[str, Tensor]], Mapping[str, Tensor]]

REHEARSALS = 2  # plain calls before a capture: libraries choose their algorithms, and optimisers their state
MOST_GRAPHS = 32  # of one function

_lock, _capturer = threading.Lock(), ThreadPoolExecutor(1, "capturer")
_graphs: list[torch.cuda.CUDAGraph] = []


class Lane(NamedTuple):
    stream: torch.cuda.Stream
    pool: Any


@cache
def _lane(number: int, urgent: bool) -> Lane:
    return Lane(torch.cuda.Stream(priority=-urgent), torch.cuda.graph_pool_handle())


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    done: torch.cuda.Event
    inputs: Arrays  # in pinned memory, which the graph reads
    outputs: Arrays  # and writes


class Captured:
    """`function`, on arrays. It must not wait for the GPU, nor change Python's objects after its first calls.

    A user's code promises neither, and is run plainly, with `capture` off. Not for two threads at once.
    """

    def __init__(self, function: Function, lane: int, urgent: bool = False, capture: bool = True) -> None:
        self._function, self._capture = function, capture
        with _lock:
            self._lane = _lane(lane, urgent)
        self._calls, self._graphs = Counter[Any](), dict[Any, _Graph]()

    def __call__(self, arrays: Arrays, rows: int | None = None) -> Arrays:
        """The results are valid until the next call. Given `rows`, every input is padded to so many."""
        shapes = tuple(each.shape if rows is None else (rows, *each.shape[1:]) for each in arrays.values())
        if shapes not in self._graphs:
            return _capturer.submit(self._rehearse, arrays, shapes).result()
        graph, done, inputs, outputs = self._graphs[shapes]
        for name, array in arrays.items():
            inputs[name][: len(array)] = array
        with _lock, torch.cuda.stream(self._lane.stream):
            graph.replay()
            done.record(self._lane.stream)
        done.synchronize()
        return outputs

    def _rehearse(self, arrays: Arrays, shapes: Any) -> Arrays:
        padded = (np.resize(array, shape) for array, shape in zip(arrays.values(), shapes, strict=True))
        inputs = dict(zip(arrays, map(torch.from_numpy, padded), strict=True))
        self._calls[shapes] += 1
        with _lock, torch.cuda.stream(self._lane.stream):
            outputs = {name: each.cpu() for name, each in self._on_card(inputs).items()}
            if self._capture and self._calls[shapes] >= REHEARSALS and len(self._graphs) < MOST_GRAPHS:
                self._graphs[shapes] = self._captured(_pinned(inputs), _pinned(outputs))
        return _as_arrays(outputs)

    def _on_card(self, inputs: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        return self._function({name: each.to("cuda", non_blocking=True) for name, each in inputs.items()})

    def _captured(self, inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor]) -> _Graph:
        _graphs.append(graph := torch.cuda.CUDAGraph())
        graph.capture_begin(self._lane.pool, capture_error_mode="thread_local")
        try:
            for name, each in self._on_card(inputs).items():
                outputs[name].copy_(each, non_blocking=True)
        finally:
            graph.capture_end()
        return _Graph(graph, torch.cuda.Event(), _as_arrays(inputs), _as_arrays(outputs))


def _pinned(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: each.contiguous().pin_memory() for name, each in tensors.items()}


def _as_arrays(tensors: Mapping[str, Tensor]) -> Arrays:
    return {name: each.numpy() for name, each in tensors.items()}
