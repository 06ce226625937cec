"""A training run's settings. The defaults are `recipe=fast`. azero.configuration applies any other."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from math import inf

from azero import hardware
from azero.network.settings import NetSettings
from azero.search.settings import SearchSettings, untuned
from azero.validation import check_choice, check_ranges
from games import GameSettings
from games.errors import UserError

SMALLEST_WINDOW = 1000
FINAL_RATE = 0.1


@dataclass
class RunSettings:
    dir: str | None = None  # default: checkpoints/<game and size>
    minutes: float | None = 10.0  # of work, for the whole run
    games: int | None = None
    from_: str | None = None  # another run, whose replay and weights start this one
    records: str | None = None  # a file or a folder of SGF games to learn from first
    keep: int = 30  # the most checkpoints kept on disk

    def __post_init__(self) -> None:
        check_ranges(self, "run.", minutes=(0.001, inf), games=(1, inf), keep=(8, inf))
        if self.minutes is None and self.games is None:
            raise UserError("a run needs a budget: run.minutes or run.games")


@dataclass
class PlaySettings:
    """How self-play games go."""

    parallel: int | None = None  # games that each worker plays at once; default 32, or 256 on a GPU
    temperature: float = 1.0  # τ, for the opening moves; afterwards the most visited is played
    random_share: float | None = None  # of games, which start with some uniformly random moves
    shortlist: bool = True  # skip moves that the game calls senseless, such as an early pass in Go
    lopsided: float = 0.8  # a value past this, either way, is lopsided, and seldom searched in full
    resign: bool = False  # AlphaGo Zero's, with a threshold that calibrates itself

    def __post_init__(self) -> None:
        shares = dict.fromkeys(("random_share", "lopsided"), (0, 1))
        check_ranges(self, "play.", parallel=(1, 65_536), temperature=(0, 100), **shares)


@dataclass
class ReplaySettings:
    capacity: int = 2_000_000  # the most positions in the window
    window: int | None = None  # positions at first; default 15 for each game in play, and at least 1,000
    growth: float = 0.15  # the share of all positions so far that is added to that
    outcome_weight: float = 0.3  # the result's share of the value target; the rest is a λ-return
    lam: float = 0.92  # of that return, over the search's values
    max_age: int = 30  # a game is dropped if its moves were made, on average, more versions ago than this
    priority: float = 0.0  # α: a position is drawn in proportion to its value's error ** α; 0 is uniform
    correction: float = 1.0  # β: how much of that bias the importance weights undo

    def __post_init__(self) -> None:
        sizes = {"capacity": (1, 10**9), "window": (1, inf), "max_age": (1, inf)}
        shares = dict.fromkeys(("growth", "outcome_weight", "lam", "priority", "correction"), (0, 1))
        check_ranges(self, "replay.", **sizes, **shares)


@dataclass
class TrainSettings:
    batch: int | None = None  # default 128, or 256 in a long run, or 1024 on a GPU
    learners: int | None = None  # that share each batch, on Ray; default as many as pay, or one on a GPU
    reuse: float = 4.0  # how often each position is trained on
    optimizer: str = "muon"  # muon (for the tower, with Adam for the rest), adam or sgd
    rate: float = 0.003  # Adam's or SGD's
    muon_rate: float = 0.015
    final_rate: float | None = None  # the rates fall in a line to this share; default 0.1, or 0.02 if long
    weight_decay: float = 0.02
    average: int = 150  # players get the weights averaged over about this many steps
    value_weight: float = 1.5  # the policy's is 1
    precision: str = "auto"  # float32, or bfloat16 mixed with it; auto takes the faster
    loss_path: str | None = None  # a Python file with your own loss(outputs, batch) or extra_losses
    optimizer_path: str | None = None  # a Python file with your own make_optimizer(model)

    def __post_init__(self) -> None:
        check_choice("train.optimizer", self.optimizer, ("muon", "adam", "sgd"))
        check_choice("train.precision", self.precision, ("auto", "float32", "bfloat16"))
        names = ("rate", "muon_rate", "weight_decay", "value_weight")
        check_ranges(self, "train.", **dict.fromkeys(names, (0, inf)), learners=(1, 1024))
        check_ranges(
            self, "train.", batch=(2, 65_536), reuse=(0.01, 1000), final_rate=(0, 1), average=(1, inf)
        )


@dataclass
class EvalSettings:
    """The matches that rate each new checkpoint during the run."""

    games: int = 120  # for each checkpoint, at most; 0 turns the matches off
    gate: bool = False  # self-play keeps its network until a new one scores over 55% in `games` games

    def __post_init__(self) -> None:
        check_ranges(self, "eval.", games=(0, 100_000))
        if self.gate and self.games < 2:
            raise UserError("eval.gate needs eval.games to be at least 2")


@dataclass
class RuntimeSettings:
    name: str = "ray" if find_spec("ray") else "local"  # local is threads in this process
    address: str | None = None  # HOST:PORT of a Ray cluster; default a private Ray on this machine
    gpus: float = 0.0  # on a cluster: each worker's share of a GPU
    patience: float = 60.0  # seconds before a silent worker is replaced

    def __post_init__(self) -> None:
        check_choice("runtime", self.name, ("ray", "local"))
        check_ranges(self, "runtime.", gpus=(0, 1), patience=(1, inf))
        if self.address is not None:
            host, _, port = self.address.rpartition(":")
            if self.name != "ray":
                raise UserError("runtime.address needs runtime=ray")
            if not host or "/" in host or not port.isdecimal() or int(port) > 65_535:
                raise UserError(f"runtime.address must be HOST:PORT, not {self.address!r}")


@dataclass
class Settings:
    method: str = "alphazero"
    recipe: str = "fast"  # only a record of which was applied
    seed: int = 0
    workers: int | None = None  # default: one a core
    device: str = "auto"
    game: GameSettings = field(default_factory=GameSettings)
    run: RunSettings = field(default_factory=RunSettings)
    net: NetSettings = field(default_factory=NetSettings)
    search: SearchSettings = field(default_factory=lambda: untuned("gumbel", simulations=24))
    play: PlaySettings = field(default_factory=PlaySettings)
    replay: ReplaySettings = field(default_factory=ReplaySettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    eval: EvalSettings = field(default_factory=EvalSettings)
    runtime: RuntimeSettings = field(default_factory=RuntimeSettings)

    def __post_init__(self) -> None:
        check_ranges(self, "", seed=(0, 2**32 - 1), workers=(1, 10_000))
        check_ranges(self.search, "search.", simulations=(2, 100_000))
        check_choice("device", self.device, hardware.DEVICES)
        if (self.train.learners or 1) > 1 and self.runtime.name != "ray":
            raise UserError("train.learners over 1 needs runtime=ray")

    def ignored(self) -> dict[str, str]:
        """The settings that have no effect beside the others, each with the reason."""
        train, own_optimizer = self.train, self.train.optimizer_path is not None
        cases = [
            (self.search.name == "gumbel", "with search=gumbel", "play.temperature"),
            (train.optimizer != "muon", f"with train.optimizer={train.optimizer}", "train.muon_rate"),
            (own_optimizer, "with train.optimizer_path", "train.optimizer train.rate train.muon_rate"),
            (own_optimizer, "with train.optimizer_path", "train.weight_decay"),
            (self.replay.outcome_weight == 1, "with replay.outcome_weight=1", "replay.lam"),
            (self.replay.priority == 0, "without replay.priority", "replay.correction"),
            (not self.net.extra_heads, "without net.extra_heads", "search.score_weight"),
            (bool(self.game.sizes), "with game.sizes", "game.size"),
            (True, "in training, which counts by area", "game.rules"),
            (self.net.path is not None, "with net.path", "net.pooling"),
            (self.runtime.address is None, "without runtime.address", "runtime.gpus"),
        ]
        reasons = {name: reason for holds, reason, names in cases if holds for name in names.split()}
        return self.search.ignored(exploring=True) | reasons

    @property
    def in_turns(self) -> bool:
        """Whether play and training take turns, with no eye on the clock, so that a seed repeats exactly."""
        return self.runtime.name == "local" and self.workers == 1 and self.run.minutes is None
