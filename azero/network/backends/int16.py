"""The tower in 16-bit integers, by Winograd's method.

x86 multiplies twice as many of these at once as it does floats, and unlike bytes they have the spare bits
that Winograd's transforms need.
"""

from collections.abc import Mapping

import numpy as np

from azero.network.backends import winograd
from azero.network.backends.graph import HeadsGraph, Ranges
from azero.network.backends.onnx_runtime import BackEnd, OnnxEvaluator
from azero.network.backends.simd import COLUMNS, HAS_INT16
from azero.network.backends.winograd import INT16_TOP, convolve, new_work, normalise
from azero.network.encoding import BYTE_MAX
from azero.network.settings import Shape
from games.errors import UserError
from games.jit.compiler import flat_view, kernel

HEADROOM = 1.5  # beyond the ranges that int8 makes do with
MOST_SUM = 0.9 * 2**31  # the rest is for the weights' rounding errors


def suits(shape: Shape) -> bool:
    return HAS_INT16 and winograd.fits(shape.channels)


def _quantised(weight: np.ndarray, most_input: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights as `convolve` takes them, and each output's step: the finest at which no input overflows."""
    exact = winograd.transformed(weight)
    reach = np.maximum(weight.clip(0).sum((1, 2, 3)), (-weight).clip(0).sum((1, 2, 3))) * most_input
    steps = np.maximum(np.abs(exact).max(0).max(1).ravel() / (2**15 - 1), reach / MOST_SUM) + 1e-30
    rounded = np.rint(exact / steps.reshape(-1, 1, COLUMNS)).astype(np.int16)
    return rounded.reshape(*exact.shape[:2], -1, 2, COLUMNS).swapaxes(3, 4).reshape(exact.shape), steps


@kernel
def _trunk(
    planes: np.ndarray, stem: np.ndarray, blocks: np.ndarray, factors: np.ndarray, unit: float
) -> np.ndarray:
    """Float features, for bytes (boards, rows, cols, planes). `factors` is each layer's for `normalise`."""
    count, rows, cols, depth = planes.shape
    channels = stem.shape[1] * COLUMNS
    work = new_work(count, rows, cols, max(channels, stem.shape[2]), np.int16, np.int32)
    features = np.empty((count, rows, cols, channels), np.float32)
    inputs = np.zeros((work.boards, rows, cols, stem.shape[2]), np.int16)
    room = np.empty((3, work.boards, rows, cols, channels), np.int16)
    sums = np.empty((work.boards, rows, cols, channels), np.int32)
    for start in range(0, count, work.boards):
        size = min(work.boards, count - start)
        x, middle, other, y = room[0][:size], room[1][:size], room[2][:size], sums[:size]
        source, target = planes[start : start + size].reshape(-1, depth), inputs.reshape(-1, stem.shape[2])
        for cell in range(len(source)):
            for plane in range(depth):
                target[cell, plane] = source[cell, plane]
        convolve(inputs[:size], stem, y, work)
        normalise(y, x[:0], x, factors[0], INT16_TOP)
        for layer in range(0, len(blocks), 2):
            convolve(x, blocks[layer], y, work)
            normalise(y, x[:0], middle, factors[layer + 1], INT16_TOP)
            convolve(middle, blocks[layer + 1], y, work)
            normalise(y, x, other, factors[layer + 2], INT16_TOP)
            x, other = other, x
        last, result = flat_view(x, np.int16), flat_view(features[start : start + size], np.float32)
        for i in range(len(last)):
            result[i] = np.float32(last[i]) * np.float32(unit)
    return features


class Int16Evaluator(BackEnd):
    """Runs on one thread, where the shape `suits`."""

    name = "int16"

    def __init__(self, shape: Shape, weights: Mapping[str, np.ndarray], ranges: Ranges) -> None:
        def unit(*activations: str) -> float:
            return HEADROOM * max(1e-6, *(float(ranges[name][1]) for name in activations)) / INT16_TOP

        graph, self._input = HeadsGraph(shape, weights), (shape.rows, shape.cols, shape.planes)
        blocks = [f"blocks.{block}" for block in range(shape.blocks)]
        self._unit = unit("stem", *blocks)  # shared, so that a skip is a plain addition
        layers = [("stem", 1 / BYTE_MAX, self._unit)]
        for block in blocks:
            middle = unit(f"{block}.first")
            layers += [(f"{block}.first", self._unit, middle), (f"{block}.second", middle, self._unit)]
        convolutions, factors = [], []
        for name, input_unit, output_unit in layers:
            weight, bias = graph.folded(name)
            inputs, most = (shape.planes, BYTE_MAX) if name == "stem" else (shape.channels, INT16_TOP)
            if weight.shape != (shape.channels, inputs, 3, 3):  # the kernels check no bounds
                raise UserError("a convolution has the wrong size")
            rounded, steps = _quantised(weight, most)
            convolutions.append(rounded)
            factors.append([steps * input_unit / output_unit, bias / output_unit + 0.5])  # the half rounds
        self._stem, self._blocks = convolutions[0], np.array(convolutions[1:])
        self._factors = np.tile(np.array(factors, np.float32), shape.cols)
        self._heads = OnnxEvaluator(graph.build(), self.name, 1)

    def run(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        if planes.shape[1:] != self._input:
            raise UserError(f"the network takes inputs of shape {self._input}, not {planes.shape[1:]}")
        planes = np.require(planes, np.uint8, ["C", "W"])  # any other kind of array would compile anew
        return self._heads.run(_trunk(planes, self._stem, self._blocks, self._factors, self._unit))
