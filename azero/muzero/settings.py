"""The settings of `azero muzero`: those of self-play, and a few of its own."""

from dataclasses import dataclass, field
from math import inf

from azero.alphazero import settings as plain
from azero.network.settings import NetSettings
from azero.validation import check_ranges
from games.errors import UserError


@dataclass
class ModelSettings(NetSettings):
    dynamics_blocks: int | None = None  # default half of `blocks`, rounded up

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ranges(self, "net.", dynamics_blocks=(1, 80))
        if self.path is not None:
            raise UserError("net.path: MuZero has its own networks, and cannot take yours")


@dataclass
class UnrollSettings(plain.TrainSettings):
    unroll: int = 3  # how many moves the dynamics network is trained to follow
    board_weight: float = 10.0  # of the loss for guessing the input planes after each of them

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ranges(self, "train.", unroll=(1, 50), board_weight=(0, inf))


@dataclass
class Settings(plain.Settings):
    method: str = "muzero"
    net: ModelSettings = field(default_factory=ModelSettings)
    train: UnrollSettings = field(default_factory=UnrollSettings)
