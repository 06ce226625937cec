"""Inference in torch, for networks that cannot be exported. backends/cuda.py builds on it."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from azero.network.backends.models import as_input, load_weights, make_model
from azero.network.backends.onnx_runtime import BackEnd
from azero.network.settings import Shape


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
