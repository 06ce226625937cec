"""A list of layers in 16-bit integers, by Winograd's method.

x86 multiplies twice as many of these at once as it does floats, and unlike bytes they have the spare bits
that Winograd's transforms need.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from azero.network.backends import winograd
from azero.network.backends.graph import HeadsGraph, Ranges
from azero.network.backends.onnx_runtime import BackEnd, OnnxEvaluator
from azero.network.backends.simd import COLUMNS, HAS_INT16
from azero.network.backends.winograd import INT16_TOP, convolve, new_work, normalise
from azero.network.encoding import BYTE_MAX
from azero.network.layers import KINDS
from azero.network.settings import Shape
from games.jit.compiler import flat_view, kernel

HEADROOM = 1.5  # beyond the ranges that int8 makes do with
MOST_SUM = 0.9 * 2**31  # the rest is for the weights' rounding errors
CONVOLUTION, RESIDUAL, POOLING = map(KINDS.index, ("convolution", "residual", "pooling"))


def suits(shape: Shape) -> bool:
    even = all(layer.channels == shape.channels for layer in shape.layers)
    return HAS_INT16 and even and winograd.fits(shape.channels)


def _quantised(weight: np.ndarray, most_input: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights as `convolve` takes them, and each output's step: the finest at which no input overflows."""
    exact = winograd.transformed(weight)
    reach = np.maximum(weight.clip(0).sum((1, 2, 3)), (-weight).clip(0).sum((1, 2, 3))) * most_input
    steps = np.maximum(np.abs(exact).max(0).max(1).ravel() / (2**15 - 1), reach / MOST_SUM) + 1e-30
    rounded = np.rint(exact / steps.reshape(-1, 1, COLUMNS)).astype(np.int16)
    return rounded.reshape(*exact.shape[:2], -1, 2, COLUMNS).swapaxes(3, 4).reshape(exact.shape), steps


class Program(NamedTuple):
    """The layers, as compiled code reads them."""

    kinds: np.ndarray  # int64 (layers,)
    weights: np.ndarray  # int16: every convolution's, one after another
    starts: np.ndarray  # int64 (convolutions,): where in those each begins
    factors: np.ndarray  # float32 (convolutions, 2, cols × channels): for `normalise`
    dense: np.ndarray  # float32 (dense layers, channels + 1, channels): each input's weights, then the bias
    unit: float  # what 1 stands for between layers; it is shared, so that a skip is a plain addition


@kernel
def _affine(x: np.ndarray, dense: np.ndarray) -> np.ndarray:
    y = dense[-1].copy()
    for i in range(len(x)):
        for j in range(len(y)):
            y[j] += x[i] * dense[i, j]
    return y


@kernel
def _pool(x: np.ndarray, out: np.ndarray, squeeze: np.ndarray, shift: np.ndarray, unit: float) -> None:
    for board in range(len(x)):
        cells, results = x[board].reshape(-1, x.shape[3]), out[board].reshape(-1, x.shape[3])
        mean = (cells.sum(0) * (unit / len(cells))).astype(np.float32)
        steps = np.rint(_affine(np.maximum(_affine(mean, squeeze), np.float32(0)), shift) / unit).astype(
            np.int32
        )
        for cell in range(len(cells)):
            for i in range(len(steps)):
                results[cell, i] = min(max(cells[cell, i] + steps[i], 0), INT16_TOP)


@kernel
def _trunk(planes: np.ndarray, program: Program, padded: int, channels: int) -> np.ndarray:
    """Float features, for bytes (boards, rows, cols, planes). A few boards at a time go through."""
    (count, rows, cols, depth), (kinds, weights, starts, factors, dense, unit) = planes.shape, program
    work = new_work(count, rows, cols, max(channels, padded), np.int16, np.int32)
    features = np.empty((count, rows, cols, channels), np.float32)
    inputs = np.zeros((work.boards, rows, cols, padded), np.int16)
    room = np.empty((3, work.boards, rows, cols, channels), np.int16)
    sums = np.empty((work.boards, rows, cols, channels), np.int32)
    for start in range(0, count, work.boards):
        size = min(work.boards, count - start)
        x, middle, y, no_skip = inputs[:size], room[2][:size], sums[:size], room[2][:0]
        source, target = planes[start : start + size].reshape(-1, depth), inputs.reshape(-1, padded)
        for cell in range(len(source)):
            for plane in range(depth):
                target[cell, plane] = source[cell, plane]
        c = d = 0  # the next convolution, and the next dense layer
        for layer, kind in enumerate(kinds):
            out = room[layer % 2][:size]
            if kind == CONVOLUTION:
                convolve(x, weights[starts[c] :], y, work)
                normalise(y, no_skip, out, factors[c], INT16_TOP)
                c += 1
            elif kind == RESIDUAL:
                convolve(x, weights[starts[c] :], y, work)
                normalise(y, no_skip, middle, factors[c], INT16_TOP)
                convolve(middle, weights[starts[c + 1] :], y, work)
                normalise(y, x, out, factors[c + 1], INT16_TOP)
                c += 2
            elif kind == POOLING:
                _pool(x, out, dense[d], dense[d + 1], unit)
                d += 2
            x = out
        last, result = flat_view(x, np.int16), flat_view(features[start : start + size], np.float32)
        for i in range(len(last)):
            result[i] = np.float32(last[i]) * np.float32(unit)
    return features


def _program(graph: HeadsGraph, ranges: Ranges) -> Program:
    def unit_of(*activations: str) -> float:
        return HEADROOM * max(1e-6, *(float(ranges[name][1]) for name in activations)) / INT16_TOP

    shape, unit = graph.shape, unit_of(*(layer.name for layer in graph.shape.layers))
    weights, factors, dense = list[np.ndarray](), [], []

    def add_convolution(name: str, input_unit: float, output_unit: float) -> None:
        weight, bias = graph.folded(name)
        inputs, most = (shape.channels, INT16_TOP) if weights else (shape.planes, BYTE_MAX)
        if weight.shape != (shape.channels, inputs, 3, 3):  # the kernels check no bounds
            raise ValueError("a convolution has the wrong size")
        rounded, steps = _quantised(weight, most)
        weights.append(rounded.ravel())
        factors.append([steps * input_unit / output_unit, bias / output_unit + 0.5])  # the half rounds

    for kind, name, _ in shape.layers:
        if kind == "convolution":
            add_convolution(name, unit if weights else 1 / BYTE_MAX, unit)
        elif kind == "residual":
            add_convolution(f"{name}.first", unit, middle := unit_of(f"{name}.first"))
            add_convolution(f"{name}.second", middle, unit)
        elif kind == "pooling":
            for part in (f"{name}.squeeze", f"{name}.shift"):
                dense.append(np.vstack([graph.weights[f"{part}.weight"].T, graph.weights[f"{part}.bias"]]))
    return Program(
        np.array([KINDS.index(layer.kind) for layer in shape.layers]),
        np.concatenate(weights),
        np.cumsum([0, *map(len, weights)]),
        np.tile(np.array(factors, np.float32), shape.cols),
        np.array(dense, np.float32).reshape(len(dense), shape.channels + 1, shape.channels),
        unit,
    )


class Int16Evaluator(BackEnd):
    """Runs on one thread, where the shape `suits`."""

    name = "int16"

    def __init__(self, shape: Shape, weights: Mapping[str, np.ndarray], ranges: Ranges) -> None:
        graph, self._input = HeadsGraph(shape, weights), (shape.rows, shape.cols, shape.planes)
        self._program = _program(graph, ranges), winograd.padded(shape.planes), shape.channels
        self._heads = OnnxEvaluator(graph.build(), self.name, 1)

    def run(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        if planes.shape[1:] != self._input:
            raise ValueError(f"the network takes inputs of shape {self._input}, not {planes.shape[1:]}")
        planes = np.require(planes, np.uint8, ["C", "W"])  # any other kind of array would compile anew
        return self._heads.run(_trunk(planes, *self._program))
