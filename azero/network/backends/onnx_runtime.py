"""What every back end offers, and the one that runs an ONNX graph."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache

import numpy as np

from azero.network.backends.graph import Int8Graph
from azero.network.encoding import BYTE_MAX, Outputs
from azero.network.settings import Shape

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library loads
import onnxruntime


def as_outputs(named: Mapping[str, np.ndarray]) -> Outputs:
    count = len(named["policy"])
    score = named["score"].reshape(count) if "score" in named else np.zeros(count, np.float32)
    ownership = (
        named["ownership"].reshape(count, -1) if "ownership" in named else np.zeros((count, 0), np.float32)
    )
    return Outputs(named["policy"], named["value"].reshape(count), score, ownership)


class BackEnd(ABC):
    name: str

    @abstractmethod
    def run(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        """Every output, by name, for bytes (batch, rows, cols, planes)."""

    def __call__(self, planes: np.ndarray) -> Outputs:
        return as_outputs(self.run(planes))


class OnnxEvaluator(BackEnd):
    def __init__(self, model: bytes, name: str, threads: int, optimise: bool = True) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.log_severity_level = 4  # errors arrive as exceptions
        options.enable_mem_pattern = False  # it plans memory anew for each batch size
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if not optimise:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self.name = name
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self._outputs, self._session.run(self._outputs, {"planes": planes}), strict=True))


@cache
def int8_weight_max() -> int:
    """127, or 63 where that can overflow: x86 without VNNI adds pairs of products in 16 bits."""
    shape, ones = Shape(3, 3, 32, 1, 0, False, False, ()), np.ones(32, np.float32)
    weights = {f"stem.norm.{part}": ones for part in ("weight", "bias", "running_mean", "running_var")}
    weights["stem.conv.weight"], exact = np.ones((32, 32, 3, 3), np.float32), 32 * 3 * 3
    graph = Int8Graph(shape, weights, {"stem": (0, exact)}, 127)
    model = OnnxEvaluator(graph.serialised([graph.conv(graph.input(), "stem")]), "int8", 1, optimise=False)
    return 127 if model.run(np.full((1, 3, 3, 32), BYTE_MAX, np.uint8))["stem"].max() == BYTE_MAX else 63
