"""AlphaGo, as a method: APV-MCTS for any network, and checkpoints that hold a separate value network."""

from dataclasses import replace
from typing import Any

import numpy as np

from azero.alphago.apv import APV
from azero.alphago.settings import Settings
from azero.alphazero.method import Method
from azero.network.backends.onnx_runtime import as_outputs
from azero.network.checkpoint import Checkpoint
from azero.network.encoding import Encoder, Evaluator, Outputs
from azero.network.inference import Inference
from azero.network.settings import Shape
from azero.search.mcts.search import MCTS
from azero.search.settings import SearchSettings
from games import Game

ROLLOUT, VALUE = "rollout/weights", "value/"  # among a checkpoint's extras


def value_network(checkpoint: Checkpoint) -> Checkpoint:
    """The network that answers for every head but the policy. Until that stage, the policy's own does."""
    stored = checkpoint.extras.items()
    weights = {name.removeprefix(VALUE): each for name, each in stored if name.startswith(VALUE)}
    return replace(checkpoint, weights=weights or checkpoint.weights)


class TwoNetworks(Inference):
    def __init__(self, shape: Shape, **options: Any) -> None:
        super().__init__(shape, **options)
        # Each may be as inexact as it likes about the answers that the other gives.
        self.value = Inference(shape, **options, limits=(np.inf, self.limits[1]))
        self.limits = self.limits[0], np.inf

    def __call__(self, planes: np.ndarray) -> Outputs:
        return self.value(planes)._replace(policy=self.policy(planes).policy)

    def policy(self, planes: np.ndarray) -> Outputs:
        return super().__call__(planes)

    def load(self, checkpoint: Checkpoint) -> None:
        super().load(checkpoint)
        self.value.load(value_network(checkpoint))


def needed(network: Any, actions: int, policy: bool, value: bool) -> Evaluator:
    """An evaluator that runs no network whose answers would be ignored."""

    def blank(planes: np.ndarray) -> Outputs:
        logits = np.zeros((len(planes), actions), np.float32)
        return as_outputs({"policy": logits, "value": logits[:, 0].copy()})

    if isinstance(network, TwoNetworks) and policy != value:
        return network.policy if policy else network.value
    return network if policy or value else blank


class AlphaGo(Method):
    name = command = "alphago"
    settings = Settings
    searches = (*Method.searches, "apv")

    def module(self, checkpoint: Checkpoint, shape: Shape, source: str | None) -> Any:
        from azero.alphago.networks import Joined

        return Joined(
            *(Method().module(each, shape, source) for each in (checkpoint, value_network(checkpoint)))
        )

    def inference(self, shape: Shape, **options: Any) -> TwoNetworks:
        return TwoNetworks(shape, **options)

    def search(
        self, game: Game, encoder: Encoder, network: Any, settings: SearchSettings, rule: str | None
    ) -> MCTS:
        if settings.name != "apv":
            return MCTS(game, encoder, network, settings, rule)
        evaluator = needed(network, game.actions, settings.policy, value=settings.lam < 1)
        return APV(game, encoder, evaluator, settings, rule, network.extras.get(ROLLOUT))
