"""Inference for MuZero: two towers that share their heads."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from azero.muzero.search import Imagined, action_codes, mark
from azero.network.backends.onnx_runtime import as_outputs
from azero.network.checkpoint import Checkpoint
from azero.network.inference import Inference
from azero.network.settings import Shape

DYNAMICS = "dynamics."


def _imagined(named: Mapping[str, np.ndarray]) -> Imagined:
    return Imagined(as_outputs(named), named["latent"], named["again"].ravel())


class LearnedInference(Inference):
    """Called on real positions, it is an ordinary network. It is also search's `LearnedModel`."""

    def __init__(self, shape: Shape, **options: Any) -> None:
        super().__init__(shape, **options)
        self.channels = shape.channels
        self._dynamics = Inference(replace(shape, planes=shape.channels, blocks=shape.dynamics), **options)

    @property
    def learned(self) -> "LearnedInference":
        return self

    def represent(self, planes: np.ndarray) -> Imagined:
        return _imagined(self.run(planes))

    def imagine(self, marked: np.ndarray) -> Imagined:
        return _imagined(self._dynamics.run(marked))

    def load(self, checkpoint: Checkpoint) -> None:
        stored = checkpoint.weights.items()
        first = {name: each for name, each in stored if not name.startswith((DYNAMICS, "board."))}
        second = {name.removeprefix(DYNAMICS): each for name, each in stored if name.startswith(DYNAMICS)}
        second |= {name: each for name, each in first.items() if not name.startswith(("stem.", "blocks."))}
        super().load(replace(checkpoint, weights=first))
        probe = self._marked(self.represent(checkpoint.probe))
        self._dynamics.load(replace(checkpoint, weights=second, probe=probe))

    def _marked(self, imagined: Imagined) -> np.ndarray:
        """The latents, each marked with a move that its policy might play."""
        shape, logits, marked = self.shape, imagined.outputs.policy, imagined.latent.copy()
        codes = action_codes(shape.action_planes, shape.extra_actions)
        actions = (logits + np.random.default_rng(0).gumbel(size=logits.shape)).argmax(1)
        for latent, action in zip(marked, actions, strict=True):
            mark(latent, codes, shape.actions - shape.extra_actions, action)
        return marked


def make_inference(
    shape: Shape, *, device: str, threads: int, precision: str, source: str | None
) -> Inference:
    kind = LearnedInference if shape.dynamics else Inference
    return kind(shape, device=device, threads=threads, precision=precision, source=source)
