"""What a network looks like. Free of torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from azero.muzero.search import action_codes
from azero.network.encoding import plane_count
from azero.validation import check_choice, check_ranges
from games import Game
from games.errors import UserError

PRECISIONS = ("int8", "int16", "float")  # of inference on a CPU, from the coarsest


@dataclass
class NetSettings:
    blocks: int | None = None  # None: chosen from the game, the budget and the hardware
    channels: int | None = None
    history: int = 0  # earlier boards among the input planes
    hints: bool = True  # the game's hand-made planes, such as liberties
    tactics: bool = True  # those of them that read ahead, such as ladders
    extra_heads: bool = True  # ownership and score, where the game offers them
    dynamics: bool = False  # MuZero: learn the rules too, and search in that model
    dynamics_blocks: int | None = None  # of that model; default half of `blocks`, rounded up
    path: str | None = None  # a Python file with your own make_network(shape)
    inference: str = "auto"  # on a CPU: int8 or int16 where accurate, float, or auto for the fastest

    def __post_init__(self) -> None:
        check_ranges(
            self, "net.", blocks=(1, 80), channels=(4, 1024), history=(0, 16), dynamics_blocks=(1, 80)
        )
        check_choice("net.inference", self.inference, ("auto", *PRECISIONS))
        if self.dynamics and self.path is not None:
            raise UserError("net.path: MuZero has its own networks, and cannot take yours")

    @property
    def inputs(self) -> tuple[int, bool, bool]:
        """What an encoder needs to know."""
        return self.history, self.hints, self.tactics


def migrated(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Stored `net` settings, in today's terms. Networks of format 1 have no tactical planes."""
    return {"tactics": False, **stored}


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
    blocks: int
    channels: int
    dynamics: int = 0  # the blocks of MuZero's dynamics network

    @property
    def actions(self) -> int:
        return self.action_planes * self.rows * self.cols + self.extra_actions

    @property
    def flat_head(self) -> bool:
        """Actions that belong to no cell need to know where things are, which pooling forgets."""
        return self.extra_actions > 2 or self.action_planes == 0


def shape_of(game: Game, net: NetSettings) -> Shape:
    assert net.blocks is not None and net.channels is not None
    marks = action_codes(game.action_planes, game.extra_actions).shape[1] if net.dynamics else 0
    if net.channels < 2 * marks:
        raise UserError(f"net.channels must be at least {2 * marks} for MuZero in {game.label}")
    return Shape(
        rows=game.rows,
        cols=game.cols,
        planes=plane_count(game, *net.inputs),
        action_planes=game.action_planes,
        extra_actions=game.extra_actions,
        ownership=net.extra_heads and game.ownership is not None,
        score=net.extra_heads and game.score is not None,
        blocks=net.blocks,
        channels=net.channels,
        dynamics=(net.dynamics_blocks or -(-net.blocks // 2)) if net.dynamics else 0,
    )


# The residual tower's fixed sizes, which its torch module and its ONNX graph share.
HIDDEN = 64
FLAT_CHANNELS = 8
NORM_EPSILON = 1e-5
LATENT_MAX = 6.0  # the feature that fills a byte of a MuZero latent
