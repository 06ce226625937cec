"""A list of layers and its heads as an ONNX graph, in float or int8, built straight from its weights.

This takes milliseconds and no torch, where exporting and quantising take a third of a second. That
matters, since self-play gets new weights every few seconds.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from azero.network.encoding import BYTE_MAX
from azero.network.settings import NORM_EPSILON, Shape

Ranges = Mapping[str, tuple[float, float]]  # the lowest and highest value of each named activation
ORT = "com.microsoft"
OPSET = 17


class FloatGraph:
    """Activations are float (batch, channels, rows, cols)."""

    INPUT = TensorProto.UINT8

    def __init__(self, shape: Shape, weights: Mapping[str, np.ndarray]) -> None:
        self.shape, self.weights = shape, weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.activations: list[str] = []  # those that int8 needs a range for

    def op(self, kind: str, *inputs: str | np.ndarray, name: str = "", **attributes: Any) -> str:
        names = []
        for each in inputs:
            if not isinstance(each, str):
                self.constants.append(numpy_helper.from_array(each, f"c{len(self.constants)}"))
            names.append(each if isinstance(each, str) else self.constants[-1].name)
        name = name or f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def folded(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        """The weight and bias of a convolution with its batch norm folded in."""
        gain, shift, mean, variance = (
            self.weights[f"{layer}.norm.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + NORM_EPSILON)
        return self.weights[f"{layer}.conv.weight"] * gain[:, None, None, None], shift - mean * gain

    def watch(self, activation: str) -> str:
        self.activations.append(activation)
        return activation

    def input(self) -> str:
        scaled = self.op("Mul", self.op("Cast", "planes", to=TensorProto.FLOAT), np.array(1 / BYTE_MAX, "f"))
        return self.op("Transpose", scaled, perm=[0, 3, 1, 2])

    def conv(self, x: str, layer: str, relu: bool = True) -> str:
        weight, bias = self.folded(layer)
        x = self.op("Conv", x, weight, bias, pads=[weight.shape[2] // 2] * 4, name="" if relu else layer)
        return self.watch(self.op("Relu", x, name=layer) if relu else x)

    def add_relu(self, x: str, y: str, name: str) -> str:
        return self.watch(self.op("Relu", self.op("Add", x, y), name=name))

    def mean(self, x: str, name: str) -> str:
        """Over the board, as float (batch, channels)."""
        return self.op("Flatten", self.watch(self.op("GlobalAveragePool", x, name=name)))

    def spread(self, x: str, name: str) -> str:
        """Float (batch, channels) as an activation of one cell, which can be added to every cell."""
        return self.watch(self.op("Unsqueeze", x, np.array([2, 3]), name=name))

    def by_cell(self, x: str) -> str:
        """`x` as float (batch, rows, cols, channels)."""
        return self.op("Transpose", x, perm=[0, 2, 3, 1])

    def linear(self, x: str, layer: str) -> str:
        weight = np.ascontiguousarray(self.weights[f"{layer}.weight"].T)
        return self.op("Add", self.op("MatMul", x, weight), self.weights[f"{layer}.bias"])

    def columns(self, x: str, start: int, stop: int, name: str = "") -> str:
        return self.op("Slice", x, np.array([start]), np.array([stop]), np.array([1]), name=name)

    def convolution(self, x: str, name: str) -> str:
        return self.conv(x, name)

    def residual(self, x: str, name: str) -> str:
        return self.add_relu(x, self.conv(self.conv(x, f"{name}.first"), f"{name}.second", relu=False), name)

    def pooling(self, x: str, name: str) -> str:
        squeezed = self.op("Relu", self.linear(self.mean(x, f"{name}.mean"), f"{name}.squeeze"))
        return self.add_relu(x, self.spread(self.linear(squeezed, f"{name}.shift"), f"{name}.shift"), name)

    def trunk(self) -> str:
        x = self.input()
        for layer in self.shape.layers:
            x = getattr(self, layer.kind)(x, layer.name)
        return x

    def build(self, watched: bool = False) -> bytes:
        """The serialised model. If `watched`, every one of `activations` is an output too."""
        shape, area = self.shape, self.shape.rows * self.shape.cols
        x = self.trunk()
        summary = self.conv(x, "summary")
        summary = (
            self.op("Flatten", self.by_cell(summary)) if shape.flat_head else self.mean(summary, "pooled")
        )
        hidden, cells = self.op("Relu", self.linear(summary, "hidden"), name="hidden"), self.by_cell(x)
        whole = self.linear(hidden, "whole")
        weight, bias = self.weights["per_cell.weight"], self.weights["per_cell.bias"]
        per_cell = self.op("MatMul", cells, np.ascontiguousarray(weight.T))
        per_cell = self.op("Flatten", self.op("Transpose", per_cell, perm=[0, 3, 1, 2]))
        per_cell = self.op("Add", per_cell, np.repeat(bias, area))
        on_board, first_extra = shape.action_planes * area, 1 + shape.score
        extras = self.columns(whole, first_extra, first_extra + shape.extra_actions)
        outputs = [
            self.op("Concat", self.columns(per_cell, 0, on_board), extras, axis=1, name="policy"),
            self.op("Tanh", self.columns(whole, 0, 1), name="value"),
        ]
        if shape.score:
            outputs.append(self.columns(whole, 1, 2, name="score"))
        if shape.ownership:
            outputs.append(
                self.op("Tanh", self.columns(per_cell, on_board, on_board + area), name="ownership")
            )
        if shape.taps:
            outputs += [self.op("Identity", cells, name="features"), hidden]
        return self.serialised(outputs + self.activations * watched)

    def serialised(self, outputs: list[str]) -> bytes:
        depth = self.shape.planes if self.INPUT == TensorProto.UINT8 else self.shape.channels
        planes = helper.make_tensor_value_info(
            "planes", self.INPUT, ["n", self.shape.rows, self.shape.cols, depth]
        )
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "tower", [planes], results, self.constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(ORT, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())


class DenseGraph(FloatGraph):
    """For dense layers. Activations are (batch, channels), so that a whole batch is one matrix product."""

    dense, dense_residual = FloatGraph.convolution, FloatGraph.residual

    def input(self) -> str:
        return self.op("Flatten", super().input())

    def conv(self, x: str, layer: str, relu: bool = True) -> str:
        weight, bias = self.folded(layer)
        x = self.op("Gemm", x, weight[:, :, 0, 0], bias, transB=1)
        return self.op("Relu", x) if relu else x

    def mean(self, x: str, name: str) -> str:
        return x

    def by_cell(self, x: str) -> str:
        return self.op("Unsqueeze", x, np.array([1, 2]))


class HeadsGraph(FloatGraph):
    """The heads alone. They take the trunk's features, as float (batch, rows, cols, channels)."""

    INPUT = TensorProto.FLOAT

    def trunk(self) -> str:
        return "planes"

    def conv(self, x: str, layer: str, relu: bool = True) -> str:
        weight, bias = self.folded(layer)
        lines = self.op("Reshape", x, np.array([-1, self.shape.channels]))
        x = self.op("Relu", self.op("Gemm", lines, weight[:, :, 0, 0], bias, transB=1))
        return self.op("Reshape", x, np.array([-1, self.shape.rows * self.shape.cols, len(bias)]))

    def mean(self, x: str, name: str) -> str:
        return self.op("ReduceMean", x, axes=[1], keepdims=0)

    def by_cell(self, x: str) -> str:
        return x


class Int8Graph(FloatGraph):
    """Activations are uint8 (batch, rows, cols, channels), and weights are int8 with a scale a channel.

    A ReLU costs nothing: its output's range starts at 0, and the conversion to a byte clips there.
    """

    def __init__(
        self, shape: Shape, weights: Mapping[str, np.ndarray], ranges: Ranges, weight_max: int
    ) -> None:
        super().__init__(shape, weights)
        self.ranges, self.weight_max = {**ranges, "planes": (0.0, 1.0)}, weight_max

    def grid(self, activation: str) -> tuple[np.ndarray, np.ndarray]:
        """The scale and zero point of an activation's bytes."""
        low, high = self.ranges[activation]
        low, high = min(low, 0.0), max(high, 1e-6)
        scale = (high - low) / BYTE_MAX
        return np.array(scale, np.float32), np.array(round(-low / scale), np.uint8)

    def input(self) -> str:
        return "planes"

    def conv(self, x: str, layer: str, relu: bool = True) -> str:
        weight, bias = self.folded(layer)
        input_scale, pads = self.grid(x)[0], [weight.shape[2] // 2] * 4
        # The floor keeps the bias of a channel whose weights have all but vanished inside an int32.
        floor = np.abs(bias) / input_scale / 2**30 + 1e-12
        scales = np.maximum(np.abs(weight).max((1, 2, 3)) / self.weight_max, floor).astype(np.float32)
        # Each weight's rounding error is carried into the next. Inputs are positive and much alike across
        # a kernel, so errors would otherwise add up to a bias, which pooling hands straight to the value.
        totals = np.rint(np.cumsum(weight.reshape(len(scales), -1) / scales[:, None], 1, dtype=np.float64))
        steps = np.diff(totals, prepend=0).clip(-self.weight_max, self.weight_max)
        weight = steps.reshape(weight.shape).astype(np.int8)
        bias = np.rint(bias / (scales * input_scale)).astype(np.int32)
        inputs = (x, *self.grid(x), weight, scales, np.zeros(len(scales), np.int8), *self.grid(layer), bias)
        return self.op("QLinearConv", *inputs, name=layer, domain=ORT, channels_last=1, pads=pads)

    def add_relu(self, x: str, y: str, name: str) -> str:
        return self.op(
            "QLinearAdd", x, *self.grid(x), y, *self.grid(y), *self.grid(name), name=name, domain=ORT
        )

    def mean(self, x: str, name: str) -> str:
        inputs = (x, *self.grid(x), *self.grid(name))
        pooled = self.op("QLinearGlobalAveragePool", *inputs, name=name, domain=ORT, channels_last=1)
        return self.op("Flatten", self.by_cell(pooled))

    def spread(self, x: str, name: str) -> str:
        return self.op(
            "QuantizeLinear", self.op("Unsqueeze", x, np.array([1, 2])), *self.grid(name), name=name
        )

    def by_cell(self, x: str) -> str:
        return self.op("DequantizeLinear", x, *self.grid(x))
