"""The settings of `azero alphago`."""

from dataclasses import dataclass, field
from math import inf

from azero.alphazero.settings import TrainSettings
from azero.hardware import DEVICES
from azero.network.settings import NetSettings
from azero.search.settings import SearchSettings, untuned
from azero.validation import check_choice, check_ranges
from games import GameSettings
from games.errors import UserError

STAGES = ("games", "supervised", "rollout", "reinforcement", "value")
SHARES = {"games": 0.22, "supervised": 0.2, "rollout": 0.03, "reinforcement": 0.2, "value": 0.35}


@dataclass
class RunSettings:
    dir: str = "checkpoints/alphago"
    minutes: float = 20.0  # of work, for all the stages

    def __post_init__(self) -> None:
        check_ranges(self, "run.", minutes=(0.001, inf))


@dataclass
class Minutes:
    """A stage's own budget, in place of its share of `run.minutes`."""

    games: float | None = None
    supervised: float | None = None
    rollout: float | None = None
    reinforcement: float | None = None
    value: float | None = None

    def __post_init__(self) -> None:
        check_ranges(self, "minutes.", **dict.fromkeys(STAGES, (0.0001, inf)))


@dataclass
class Epochs:
    """A stage ends early once it has seen each position so often, since more would only overfit."""

    supervised: float = 16.0
    rollout: float = 16.0
    value: float = 8.0

    def __post_init__(self) -> None:
        check_ranges(self, "epochs.", **dict.fromkeys(vars(self), (0.001, inf)))


@dataclass
class ReinforceSettings:
    games: int = 128  # against one opponent, between updates
    rate: float = 0.1  # the learning rates, as a share of those in `train`
    temperature_rate: float = 4.0  # the learning rate of the logits' overall scale
    sharpen: float = 0.0  # a penalty on the policy's entropy
    pool_every: int = 10  # updates between additions to the pool of opponents
    test_games: int = 400  # against the supervised policy, at the end

    def __post_init__(self) -> None:
        games = dict.fromkeys(("games", "test_games"), (2, 100_000))
        check_ranges(
            self,
            "reinforce.",
            **games,
            rate=(0, 100),
            temperature_rate=(0, 1000),
            sharpen=(-10, 10),
            pool_every=(1, inf),
        )


@dataclass
class StudySettings:
    games: int = 40  # in each match
    seconds: float = 0.02  # for each move
    positions: int = 100  # held out, at each move number
    rollouts: int = 32  # averaged, for each prediction
    zero: str | None = None  # a self-play run to compare with; by default one is trained for as long

    def __post_init__(self) -> None:
        counts = dict.fromkeys(("games", "positions", "rollouts"), (1, 100_000))
        check_ranges(self, "study.", **counts, seconds=(0, 3600))


@dataclass
class Settings:
    method: str = "alphago"
    stage: str = "all"  # or one of STAGES, or study
    sgf: list[str] = field(default_factory=list)  # files, folders or collections to learn from
    replay: str | None = None  # or a self-play run, whose stored games are learned from
    teacher: str | None = None  # or a network that plays the games; by default the shipped one
    held_out: float = 0.05  # the share of the games that is only tested on
    seed: int = 0
    workers: int | None = None  # threads; default one a core
    device: str = "auto"
    game: GameSettings = field(default_factory=GameSettings)
    run: RunSettings = field(default_factory=RunSettings)
    minutes: Minutes = field(default_factory=Minutes)
    epochs: Epochs = field(default_factory=Epochs)
    net: NetSettings = field(default_factory=lambda: NetSettings(blocks=4, channels=32))
    train: TrainSettings = field(default_factory=lambda: TrainSettings(batch=256))
    reinforce: ReinforceSettings = field(default_factory=ReinforceSettings)
    study: StudySettings = field(default_factory=StudySettings)
    search: SearchSettings = field(default_factory=lambda: untuned("apv"))  # in the study

    def __post_init__(self) -> None:
        check_choice("the stage", self.stage, ("all", *STAGES, "study"))
        check_choice("method", self.method, [Settings.method])
        check_choice("device", self.device, DEVICES)
        check_ranges(self, "", seed=(0, 2**32 - 1), workers=(1, 1024), held_out=(0.001, 0.5))
        if self.game.name not in ("go", "go9"):
            raise UserError(f"azero alphago learns Go, not {self.game.name}")
        if sum(map(bool, (self.sgf, self.replay, self.teacher))) > 1:
            raise UserError("the games come from one of sgf, replay and teacher")
        if None in (self.net.blocks, self.net.channels, self.train.batch):
            raise UserError("net.blocks, net.channels and train.batch must be numbers")

    def ignored(self) -> dict[str, str]:
        fixed = dict.fromkeys(("search.lam", "search.policy"), "in the study, whose players set their own")
        return (
            self.search.ignored(["apv"])
            | fixed
            | dict.fromkeys(("train.reuse", "train.learners", "game.rules", "game.sizes"), "in azero alphago")
        )

    def seconds(self, stage: str) -> float:
        return 60 * (getattr(self.minutes, stage) or SHARES[stage] * self.run.minutes)
