"""Choosing and running the fastest faithful form of a network."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np

from azero.network.backends import int16
from azero.network.backends.graph import FloatGraph, Int8Graph
from azero.network.backends.onnx_runtime import BackEnd, OnnxEvaluator, as_outputs, int8_weight_max
from azero.network.checkpoint import Checkpoint
from azero.network.settings import PRECISIONS, Shape
from azero.search.mcts.expansion import Evaluator, Outputs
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


class Inference:
    """An evaluator that can be refilled with new weights of the same shape."""

    def __init__(
        self, shape: Shape, *, device: str, threads: int, precision: str, source: str | None = None
    ) -> None:
        """`precision` is a `net.inference` setting, and `source` the text of a user's network file."""
        self.shape, self.device, self.threads, self.precision, self.source = (
            shape,
            device,
            threads,
            precision,
            source,
        )
        self.name = ""  # of the back end in use
        self._on_torch = device == "cuda" or source in _unexportable
        self._evaluator: BackEnd | None = None
        self._value: Inference | None = None  # where the checkpoint has a value network of its own
        self._limits = [MAX_POLICY_ERROR, MAX_VALUE_ERROR]  # on integers, for the answers that are used

    def __call__(self, planes: np.ndarray) -> Outputs:
        outputs = self._own(planes)
        return outputs if self._value is None else self._value(planes)._replace(policy=outputs.policy)

    def only(self, policy: bool, value: bool) -> Evaluator:
        """An evaluator that runs no network whose answers would be ignored."""
        if not (policy or value):
            return self._blank
        return self if self._value is None or (policy and value) else self._value if value else self._own

    def _blank(self, planes: np.ndarray) -> Outputs:
        policy = np.zeros((len(planes), self.shape.actions), np.float32)
        return as_outputs({"policy": policy, "value": np.zeros(len(planes), np.float32)})

    def _own(self, planes: np.ndarray) -> Outputs:
        return as_outputs(self.run(planes))

    def run(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        assert self._evaluator is not None, "no weights have been loaded"
        return self._evaluator.run(planes)

    def load(self, checkpoint: Checkpoint) -> None:
        self._value, self._limits[1] = None, np.inf if checkpoint.value_weights else MAX_VALUE_ERROR
        if checkpoint.value_weights:
            self._value = Inference(
                self.shape,
                device=self.device,
                threads=self.threads,
                precision=self.precision,
                source=self.source,
            )
            self._value._limits[0] = np.inf
            self._value.load(replace(checkpoint, weights=checkpoint.value_weights, value_weights={}))
        if not self._on_torch:
            evaluator = self._tower(checkpoint) if self.source is None else self._exported(checkpoint)
            if evaluator is not None:
                self._evaluator, self.name = evaluator, evaluator.name
                return
        from azero.network.backends import pytorch as torch_inference

        if not isinstance(self._evaluator, torch_inference.TorchEvaluator):
            self._evaluator = torch_inference.make(self.shape, self.source, self.device, self.threads)
        self._evaluator.load(checkpoint.weights)
        self.name, self._on_torch = self._evaluator.name, True

    def _tower(self, checkpoint: Checkpoint) -> BackEnd:
        shape, weights, probe = self.shape, checkpoint.weights, checkpoint.probe
        graph = FloatGraph(shape, weights)

        def plain() -> BackEnd:
            return OnnxEvaluator(FloatGraph(shape, weights).build(), "float", self.threads)

        try:
            sizes = max(1, shape.action_planes + shape.ownership), 1 + shape.score + shape.extra_actions
            if (len(weights["per_cell.bias"]), len(weights["whole.bias"])) != sizes:
                raise UserError("the heads have the wrong size")
            if self.precision == "float":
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
        from azero.network.models import make_model

        model = make_model(self.shape, self.source, checkpoint.weights)
        try:
            plain = export.to_onnx(model, checkpoint.probe)
            evaluator = OnnxEvaluator(plain, "float", self.threads)
            reference = evaluator(checkpoint.probe)
            export.check_agrees(model, checkpoint.probe, reference)
        except Exception as error:  # whatever a user's code or the exporter may raise
            reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
            log.warning("The network cannot be exported to ONNX, so it runs on plain torch: %s", reason)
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
            if name in makers and np.less_equal(errors(reference, made(name)(probe)), self._limits).all():
                return made(name)
        return made("float")
