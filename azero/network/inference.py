"""Choosing and running the fastest faithful form of a network."""

import logging
import time
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from azero.network.backends import int16
from azero.network.backends.graph import DenseGraph, FloatGraph, Int8Graph
from azero.network.backends.onnx_runtime import BackEnd, OnnxEvaluator, as_outputs, int8_weight_max
from azero.network.checkpoint import Checkpoint
from azero.network.encoding import Evaluator, Outputs
from azero.network.settings import PRECISIONS, Shape
from games.errors import UserError

log = logging.getLogger(__name__)

MAX_POLICY_ERROR = 0.02  # mean KL divergence from the float network, in nats
MAX_VALUE_ERROR = 0.04  # mean absolute difference
HEADROOM = 1.1  # other positions reach a little further than the probe's
LONG_SECONDS = 0.02  # a timing this long has little noise

_unexportable: set[str | None] = set()  # users' sources, so that each is tried and reported once


def errors(reference: Outputs, other: Outputs) -> tuple[float, float]:
    """How far `other` strays: the policies' mean KL divergence, and the values' mean difference."""
    p, q = (out.policy - np.logaddexp.reduce(out.policy, 1, keepdims=True) for out in (reference, other))
    return float((np.exp(p) * (p - q)).sum(1).mean()), float(np.abs(reference.value - other.value).mean())


def _seconds(evaluator: Evaluator, planes: np.ndarray) -> float:
    times: list[float] = []
    while len(times) < (2 if times and times[-1] > LONG_SECONDS else 4):  # the first may compile
        started = time.perf_counter()
        evaluator(planes)
        times.append(time.perf_counter() - started)
    return min(times)


@dataclass
class Inference:
    """An evaluator that can be refilled with new weights of the same shape."""

    shape: Shape
    device: str = "cpu"
    threads: int = 1
    precision: str = "auto"  # a `net.inference` setting, or `torch`
    source: str | None = None  # the text of a user's network file
    limits: tuple[float, float] = (MAX_POLICY_ERROR, MAX_VALUE_ERROR)  # on the errors of integers

    def __post_init__(self) -> None:
        self.name = ""  # of the back end in use
        self.extras: Mapping[str, np.ndarray] = {}  # the checkpoint's
        self._evaluator: BackEnd | None = None

    def __call__(self, planes: np.ndarray) -> Outputs:
        return as_outputs(self.run(planes))

    def run(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        assert self._evaluator is not None, "no weights have been loaded"
        return self._evaluator.run(planes)

    def load(self, checkpoint: Checkpoint) -> None:
        evaluator = None
        if self.device == "cpu" and self.precision != "torch" and self.source not in _unexportable:
            evaluator = self._tower(checkpoint) if self.source is None else self._exported(checkpoint)
        self._evaluator = evaluator or self._on_torch(checkpoint)
        self.name, self.extras = self._evaluator.name, checkpoint.extras

    def _on_torch(self, checkpoint: Checkpoint) -> BackEnd:
        import torch

        from azero.network.backends.cuda import CudaEvaluator
        from azero.network.backends.pytorch import TorchEvaluator

        evaluator = self._evaluator
        if not isinstance(evaluator, TorchEvaluator):
            torch.set_num_threads(self.threads)
            if self.device == "cuda":
                evaluator = on_card = CudaEvaluator.made(self.shape, self.source)
                weakref.finalize(self, on_card.release)
            else:
                evaluator = TorchEvaluator(self.shape, self.source)
        evaluator.load(checkpoint.weights)
        return evaluator

    def _tower(self, checkpoint: Checkpoint) -> BackEnd:
        shape, weights, probe = self.shape, checkpoint.weights, checkpoint.probe
        graph = FloatGraph(shape, weights)

        def plain() -> BackEnd:
            model = (DenseGraph if shape.dense else FloatGraph)(shape, weights)
            return OnnxEvaluator(model.build(), "float", self.threads)

        try:
            sizes = max(1, shape.action_planes + shape.ownership), 1 + shape.score + shape.extra_actions
            if (len(weights["per_cell.bias"]), len(weights["whole.bias"])) != sizes:
                raise ValueError("the heads have the wrong size")
            if self.precision == "float" or shape.dense:  # which costs too little to be worth rounding
                evaluator = plain()
                evaluator(probe[:1])
                return evaluator
            watched = OnnxEvaluator(graph.build(watched=True), "float", self.threads, optimise=False).run(
                probe
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower class
            raise UserError("the checkpoint's weights do not fit the network that it describes") from error
        ranges = {
            name: (HEADROOM * watched[name].min(), HEADROOM * watched[name].max())
            for name in graph.activations
        }

        def in_bytes() -> BackEnd:
            model = Int8Graph(shape, weights, ranges, int8_weight_max()).build()
            return OnnxEvaluator(model, "int8", self.threads, optimise=False)

        makers: dict[str, Callable[[], BackEnd]] = {"int8": in_bytes}
        if int16.suits(shape):
            makers["int16"] = partial(int16.Int16Evaluator, shape, weights, ranges)
        return self._choose(makers | {"float": plain}, as_outputs(watched), probe)

    def _exported(self, checkpoint: Checkpoint) -> BackEnd | None:
        from azero.network.backends import export
        from azero.network.backends.models import load_weights, make_model

        model = load_weights(make_model(self.shape, self.source), checkpoint.weights)
        try:
            plain = export.on_bytes(model, checkpoint.probe)
            evaluator = OnnxEvaluator(plain, "float", self.threads)
            reference = evaluator(checkpoint.probe)
            export.check_agrees(model, checkpoint.probe, reference)
        except Exception as error:  # whatever a user's code or the exporter may raise
            log.warning(
                "The network cannot be exported to ONNX, so it runs on plain torch: %s", export.reason(error)
            )
            _unexportable.add(self.source)
            return None
        makers: dict[str, Callable[[], BackEnd]] = {}
        if self.precision in ("auto", "int8") and (quantised := export.quantised(plain, checkpoint.probe)):
            makers["int8"] = partial(OnnxEvaluator, quantised, "int8", self.threads)
        return self._choose(makers | {"float": lambda: evaluator}, reference, checkpoint.probe)

    def _choose(
        self, makers: Mapping[str, Callable[[], BackEnd]], reference: Outputs, probe: np.ndarray
    ) -> BackEnd:
        """The back end of `precision` if it is accurate, or else the next finer one that is.

        For auto, they are timed once. The fastest is tried first from then on, even if it fails today.
        """

        @cache
        def made(name: str) -> BackEnd:
            return makers[name]()

        if self.precision == "auto":
            self.precision = min(makers, key=lambda name: _seconds(made(name), probe[:16]))
        for name in PRECISIONS[PRECISIONS.index(self.precision) : -1]:
            if name in makers and np.less_equal(errors(reference, made(name)(probe)), self.limits).all():
                return made(name)
        return made("float")
