"""What a network looks like. Free of torch."""

from dataclasses import dataclass

from azero.network.encoding import plane_count
from azero.network.layers import Layer, dense_tower, tower
from azero.validation import check_choice, check_ranges
from games import Game, UserError

PRECISIONS = ("int8", "int16", "float")  # of inference on a CPU, from the coarsest

# The heads' fixed sizes.
HIDDEN = 64
FLAT_CHANNELS = 8
NORM_EPSILON = 1e-5


@dataclass
class PlayingSettings:
    """How to run a network here. A checkpoint stores neither."""

    path: str | None = None  # a Python file with your own make_network(shape)
    inference: str = "auto"  # on a CPU: int8 or int16 where accurate, float, or auto for the fastest

    def __post_init__(self) -> None:
        check_choice("net.inference", self.inference, ("auto", *PRECISIONS))


@dataclass
class Design:
    """What a checkpoint stores of a network's settings."""

    blocks: int | None = None  # None: chosen from the game, the budget and the hardware
    channels: int | None = None
    pooling: int | None = None  # global-pooling blocks, besides the residual ones; None: two in a deep tower
    dense: bool | None = None  # dense layers in place of convolutions; None: if the input is not a board
    history: int = 0  # earlier boards among the input planes
    hints: bool = True  # the game's hand-made planes, such as liberties
    tactics: bool = True  # those of them that read ahead, such as ladders
    extra_heads: bool = True  # ownership and score, where the game offers them

    def __post_init__(self) -> None:
        check_ranges(self, "net.", blocks=(1, 80), channels=(4, 1024), pooling=(0, 80), history=(0, 16))

    @property
    def inputs(self) -> tuple[int, bool, bool]:
        """What an encoder needs to know."""
        return self.history, self.hints, self.tactics


@dataclass
class NetSettings(PlayingSettings, Design):
    def __post_init__(self) -> None:
        Design.__post_init__(self)
        PlayingSettings.__post_init__(self)


@dataclass(frozen=True)
class Shape:
    """All that building a network needs to know."""

    rows: int
    cols: int
    planes: int  # of the input
    action_planes: int
    extra_actions: int
    ownership: bool
    score: bool
    layers: tuple[Layer, ...]
    taps: bool = False  # whether the trunk's `features` and the heads' `hidden` layer are outputs too

    @property
    def blocks(self) -> int:
        return sum(layer.kind.endswith("residual") for layer in self.layers)

    @property
    def channels(self) -> int:
        return self.layers[-1].channels

    @property
    def actions(self) -> int:
        return self.action_planes * self.rows * self.cols + self.extra_actions

    @property
    def heads(self) -> list[str]:
        return ["policy", "value"] + ["score"] * self.score + ["ownership"] * self.ownership

    @property
    def dense(self) -> bool:
        return self.layers[0].kind == "dense"

    @property
    def summary_channels(self) -> int:
        return FLAT_CHANNELS if self.flat_head and not self.dense else self.channels

    @property
    def flat_head(self) -> bool:
        """Actions that belong to no cell need to know where things are, which pooling forgets."""
        return self.extra_actions > 2 or self.action_planes == 0


def shape_of(game: Game, net: Design, layers: tuple[Layer, ...] | None = None) -> Shape:
    """By default the layers are the tower that `net` describes."""
    assert net.blocks is not None and net.channels is not None
    if net.dense and game.area > 1:
        raise UserError(f"net.dense is for an input that is not a board, and {game.label} has one")
    if layers is None:
        layers = (
            dense_tower(net.blocks, net.channels)
            if net.dense
            else tower(net.blocks, net.channels, net.pooling or 0)
        )
    return Shape(
        rows=game.rows,
        cols=game.cols,
        planes=plane_count(game, *net.inputs),
        action_planes=game.action_planes,
        extra_actions=game.extra_actions,
        ownership=net.extra_heads and game.ownership is not None,
        score=net.extra_heads and game.score is not None,
        layers=layers,
    )
