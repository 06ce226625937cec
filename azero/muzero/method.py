"""MuZero, as a method."""

from typing import Any

from azero.alphazero.method import Method
from azero.muzero.inference import DYNAMICS, LatentInference
from azero.muzero.search import LatentMCTS, action_codes
from azero.muzero.settings import Settings
from azero.muzero.targets import UnrolledReplay
from azero.network.checkpoint import Checkpoint
from azero.network.encoding import new_encoder
from azero.network.layers import tower
from azero.network.settings import Shape, shape_of
from games import Game, UserError


class MuZero(Method):
    name = command = "muzero"
    settings = Settings
    mixes_sizes = has_dense_layers = False
    fewest_channels = 32

    def shape(self, game: Game, net: Any) -> Shape:
        if game.chances:
            raise UserError(f"MuZero's model has no chance in it, so it cannot learn {game.label}")
        marks = action_codes(game.action_planes, game.extra_actions).shape[1]
        if net.channels < 2 * marks:
            raise UserError(f"net.channels must be at least {2 * marks} for MuZero in {game.label}")
        dynamics = tower(net.dynamics_blocks or -(-net.blocks // 2), net.channels)
        renamed = (each._replace(name=DYNAMICS + each.name) for each in dynamics)
        return shape_of(game, net, (*tower(net.blocks, net.channels, net.pooling or 0), *renamed))

    def module(self, checkpoint: Checkpoint, shape: Shape, source: str | None) -> Any:
        from azero.muzero.networks import Networks
        from azero.network.backends.models import load_weights

        return load_weights(Networks(shape).eval(), checkpoint.weights)

    def inference(self, shape: Shape, **options: Any) -> LatentInference:
        return LatentInference(shape, **options)

    def search(self, *arguments: Any) -> LatentMCTS:
        return LatentMCTS(*arguments)

    def overlaps(self, settings: Any) -> bool:
        return False

    def node_bytes(self, game: Game, channels: int) -> int:
        return max(super().node_bytes(game, channels), game.area * channels)

    def replay(self, game: Game, settings: Any) -> UnrolledReplay:
        return UnrolledReplay(
            game, new_encoder(game, *settings.net.inputs), settings.replay, settings.train.unroll
        )

    def learner(self) -> Any:
        from azero.muzero.learner import UnrolledLearner

        return UnrolledLearner
