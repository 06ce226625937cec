"""Inference in torch: on CUDA, and for networks that cannot be exported."""

import logging
import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from azero.network.backends.models import as_input, load_weights, make_model
from azero.network.backends.onnx_runtime import BackEnd
from azero.network.settings import Shape

log = logging.getLogger(__name__)

_CAPTURING = threading.Lock()  # torch allows one capture at a time in a process


class TorchEvaluator(BackEnd):
    name = "torch"

    def __init__(self, shape: Shape, source: str | None) -> None:
        self.shape, self.model = shape, make_model(shape, source)

    def load(self, weights: Mapping[str, np.ndarray]) -> None:
        load_weights(self.model, weights)

    def forward(self, planes: Tensor, dtype: torch.dtype) -> dict[str, Tensor]:
        with torch.no_grad():
            outputs = self.model(as_input(planes, dtype))
        heads = self.shape.heads + ["features", "hidden"] * self.shape.taps
        return {head: outputs[head].float().contiguous() for head in heads}

    def run(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        outputs = self.forward(torch.tensor(planes), torch.float32)
        return {head: tensor.numpy() for head, tensor in outputs.items()}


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
    """Half precision, replayed as CUDA graphs on a stream of its own, through pinned buffers.

    New weights are copied into the old tensors, so a graph is captured only once for each batch size.
    """

    name = "cuda fp16"

    def __init__(self, shape: Shape, source: str | None) -> None:
        super().__init__(shape, source)
        self._stream = torch.cuda.Stream()
        self._captures: dict[int, _Capture] = {}
        self._capturable = True
        with torch.cuda.stream(self._stream):
            self.model.to("cuda", torch.float16, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def load(self, weights: Mapping[str, np.ndarray]) -> None:
        with torch.cuda.stream(self._stream):
            super().load(weights)

    def _capture(self, size: int) -> _Capture:
        host = torch.zeros(
            size, self.shape.rows, self.shape.cols, self.shape.planes, dtype=torch.uint8
        ).pin_memory()
        planes, graph = host.cuda(), None
        for _ in range(3):  # libraries pick their algorithms on the first calls, which must not be captured
            outputs = self.forward(planes, torch.float16)
        self._stream.synchronize()
        if self._capturable:
            try:
                graph = torch.cuda.CUDAGraph()
                with (
                    _CAPTURING,
                    torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"),
                ):
                    outputs = self.forward(planes, torch.float16)
            except RuntimeError:
                log.warning("The network cannot be captured as a CUDA graph, so it runs on plain torch.")
                graph, self._capturable = None, False
        mirrors = {
            head: torch.empty_like(tensor, device="cpu").pin_memory() for head, tensor in outputs.items()
        }
        return _Capture(graph, host, planes, outputs, mirrors)

    def run(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        count, size = len(planes), padded(len(planes))
        with torch.cuda.stream(self._stream):
            if size not in self._captures:
                self._captures[size] = self._capture(size)
            graph, host, on_card, outputs, mirrors = self._captures[size]
            host.numpy()[:count] = planes
            on_card.copy_(host, non_blocking=True)
            if graph is None:
                outputs = self.forward(on_card, torch.float16)
            else:
                graph.replay()
            for head, mirror in mirrors.items():
                mirror.copy_(outputs[head], non_blocking=True)
        self._stream.synchronize()
        return {head: mirror.numpy()[:count] for head, mirror in mirrors.items()}


def make(shape: Shape, source: str | None, device: str, threads: int) -> TorchEvaluator:
    torch.set_num_threads(threads)
    return (CudaEvaluator if device == "cuda" else TorchEvaluator)(shape, source)
