"""Inference for MuZero: two towers that share their heads."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from azero.muzero.search import LATENT_MAX, Imagined, action_codes, mark
from azero.network.backends.onnx_runtime import as_outputs
from azero.network.checkpoint import Checkpoint
from azero.network.encoding import BYTE_MAX
from azero.network.inference import Inference
from azero.network.settings import Shape
from games.jit.compiler import kernel

DYNAMICS = "dynamics."  # begins the names of that network's layers
HEADS = ("per_cell.", "summary.", "hidden.", "whole.")


def representation_of(shape: Shape) -> Shape:
    return replace(
        shape, layers=tuple(layer for layer in shape.layers if not layer.name.startswith(DYNAMICS))
    )


@kernel
def _as_bytes(features: np.ndarray) -> np.ndarray:
    step = np.float32(LATENT_MAX / BYTE_MAX)
    return np.minimum(np.rint(features / step), np.float32(BYTE_MAX)).astype(np.uint8)


class LatentInference(Inference):
    """Called on real positions, it is an ordinary network. It is also the model that LatentMCTS takes."""

    def __init__(self, shape: Shape, **options: Any) -> None:
        super().__init__(replace(representation_of(shape), taps=True), **options)
        layers = tuple(layer for layer in shape.layers if layer not in self.shape.layers)
        self.dynamics = Inference(replace(self.shape, planes=shape.channels, layers=layers), **options)
        self.channels = shape.channels

    def represent(self, planes: np.ndarray) -> Imagined:
        """From real positions."""
        return self._imagined(self.run(planes))

    def imagine(self, marked: np.ndarray) -> Imagined:
        """From latents that are marked with an action."""
        return self._imagined(self.dynamics.run(marked))

    def _imagined(self, named: Mapping[str, np.ndarray]) -> Imagined:
        weights, bias = self._again
        again = np.einsum("ij,j->i", named["hidden"], weights[0]) + bias  # not BLAS, which wakes threads
        return Imagined(as_outputs(named), _as_bytes(named["features"]), again)

    def load(self, checkpoint: Checkpoint) -> None:
        def part(shape: Shape) -> dict[str, np.ndarray]:
            prefixes = (*(f"{layer.name}." for layer in shape.layers), *HEADS)
            return {name: each for name, each in checkpoint.weights.items() if name.startswith(prefixes)}

        super().load(replace(checkpoint, weights=part(self.shape)))
        self._again = checkpoint.weights["again.weight"], checkpoint.weights["again.bias"]
        probe = self._marked(self.represent(checkpoint.probe))
        self.dynamics.load(replace(checkpoint, weights=part(self.dynamics.shape), probe=probe))

    def _marked(self, imagined: Imagined) -> np.ndarray:
        """The latents, each marked with a move that its policy might play."""
        shape, logits, marked = self.shape, imagined.outputs.policy, imagined.latent
        codes = action_codes(shape.action_planes, shape.extra_actions)
        actions = (logits + np.random.default_rng(0).gumbel(size=logits.shape)).argmax(1)
        for latent, action in zip(marked, actions, strict=True):
            mark(latent, codes, shape.actions - shape.extra_actions, action)
        return marked
