"""A method: the parts that a run trains and an agent plays with. These are AlphaZero's.

Another method overrides some, and has a line in azero/methods.py. Torch loads only for those that need it.
"""

from typing import TYPE_CHECKING, Any

from azero.alphazero.replay import Replay
from azero.alphazero.settings import Settings
from azero.network.encoding import Encoder, new_encoder
from azero.network.settings import Shape, shape_of
from azero.search.mcts.search import MCTS
from azero.search.settings import SearchSettings
from games import Game

if TYPE_CHECKING:
    from torch import nn

    from azero.alphazero.learner import Learner
    from azero.network.checkpoint import Checkpoint
    from azero.network.inference import Inference


class Method:
    name = "alphazero"
    command = "selfplay"  # that trains it
    settings: type[Any] = Settings
    searches: tuple[str, ...] = ("puct", "gumbel")
    mixes_sizes = True  # one network can train on several boards at once
    fewest_channels = 16  # of a tower whose size is chosen automatically

    def shape(self, game: Game, net: Any) -> Shape:
        """Of a new network."""
        return shape_of(game, net)

    def module(self, checkpoint: "Checkpoint", shape: Shape, source: str | None) -> "nn.Module":
        from azero.network.backends.models import load_weights, make_model

        return load_weights(make_model(shape, source), checkpoint.weights)

    def inference(self, shape: Shape, **options: Any) -> "Inference":
        from azero.network.inference import Inference

        return Inference(shape, **options)

    def search(
        self, game: Game, encoder: Encoder, network: Any, settings: SearchSettings, rule: str | None
    ) -> MCTS:
        return MCTS(game, encoder, network, settings, rule)

    def overlaps(self, settings: SearchSettings) -> bool:
        """Whether that search is the plain one, which can keep several threads in batches."""
        return settings.name in Method.searches

    def node_bytes(self, game: Game, channels: int) -> int:
        """About how large a state the search keeps for each node."""
        return 8 * game.state_size

    def replay(self, game: Game, settings: Any) -> Replay:
        return Replay(new_encoder(game, *settings.net.inputs), settings.replay)

    def learner(self) -> "type[Learner]":
        from azero.alphazero.learner import Learner

        return Learner
