"""Inference on CUDA: half precision, with each convolution, its batch norm and its ReLU in one kernel."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count

import numpy as np
import torch
from torch import Tensor, nn

from azero.network.backends.captured import Captured
from azero.network.backends.graph import FloatGraph
from azero.network.backends.pytorch import TorchEvaluator
from azero.network.backends.tower import Convolution, Tower
from azero.network.settings import Shape

LANES = 3  # so that one batch travels while another is computed

_spare: defaultdict[tuple[Shape, str | None], list["CudaEvaluator"]] = defaultdict(list)
_made = count()


class Folded(nn.Conv2d):
    """A `Convolution` whose batch norm has been folded into its weight and bias."""

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        geometry = (1, 1), (self.kernel_size[0] // 2,) * 2, (1, 1), 1
        if skip is None:
            return torch.cudnn_convolution_relu(x, self.weight, self.bias, *geometry)
        return torch.cudnn_convolution_add_relu(x, self.weight, skip, 1, self.bias, *geometry)


def padded(rows: int) -> int:
    """The captured batch size that serves `rows`. Small batches all take about the same time."""
    power = max(16, 1 << (rows - 1).bit_length())
    step = min(power, max(128, power // 8))
    return -(-rows // step) * step


class CudaEvaluator(TorchEvaluator):
    """New weights are copied into the old tensors, so a graph is captured only once for each batch size.

    Graphs are never destroyed, so one that is no longer needed waits for the next network of its shape.
    """

    name = "cuda fp16"

    def __init__(self, shape: Shape, source: str | None) -> None:
        super().__init__(shape, source)
        ours = self.model.named_modules() if source is None else ()
        self._folded = {name: each.conv for name, each in ours if isinstance(each, Convolution)}
        for name, conv in self._folded.items():
            self.model.set_submodule(name, Folded(conv.in_channels, conv.out_channels, conv.kernel_size[0]))
        if source is None and isinstance(self.model, Tower):
            self.model.trunk = [self.model.get_submodule(layer.name) for layer in shape.layers]
        self.model.to("cuda", torch.float16, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._captured = Captured(self._answer, next(_made) % LANES, capture=source is None)
        self._spares = _spare[shape, source]

    @classmethod
    def made(cls, shape: Shape, source: str | None) -> "CudaEvaluator":
        try:
            return _spare[shape, source].pop()
        except IndexError:
            return cls(shape, source)

    def release(self) -> None:
        self._spares.append(self)

    def load(self, weights: Mapping[str, np.ndarray]) -> None:
        prefixes, graph = tuple(f"{name}." for name in self._folded), FloatGraph(self.shape, weights)
        own = {name: each for name, each in weights.items() if not name.startswith(prefixes)}
        for name in self._folded:
            own[f"{name}.weight"], own[f"{name}.bias"] = graph.folded(name)
        super().load(own)
        torch.cuda.current_stream().synchronize()

    def _answer(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        return self.forward(inputs["planes"], torch.float16)

    def run(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        outputs = self._captured({"planes": planes}, padded(len(planes)))
        return {head: each[: len(planes)] for head, each in outputs.items()}
