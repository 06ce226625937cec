"""A training run's settings. The defaults are `recipe=fast`; configs/recipe has the other."""

from dataclasses import dataclass, field, replace
from math import ceil, inf, log
from pathlib import Path

from azero import hardware
from azero.network.settings import NetSettings
from azero.search.settings import SearchSettings
from azero.validation import check_choice, check_ranges
from games import Game, GameSettings
from games.errors import UserError


@dataclass
class RunSettings:
    dir: str | None = None  # default: checkpoints/<game and size>
    minutes: float | None = 10.0  # of work, for the whole run
    games: int | None = None
    from_: str | None = None  # another run, whose replay and weights start this one
    keep: int = 30  # the most checkpoints kept on disk

    def __post_init__(self) -> None:
        check_ranges(self, "run.", minutes=(0.001, inf), games=(1, inf), keep=(8, inf))
        if self.minutes is None and self.games is None:
            raise UserError("a run needs a budget: run.minutes or run.games")


@dataclass
class PlaySettings:
    """How self-play games go."""

    parallel: int | None = None  # games that each worker plays at once; default 32, or 1024 on a GPU
    temperature: float = 1.0  # search=puct: for the opening moves; afterwards the most visited is played
    opening_moves: int | None = None  # search=puct: how many those are; default a quarter of the cells
    random_share: float | None = None  # of games, which start with some uniformly random moves
    random_moves: int | None = None  # at most; default enough for a million openings
    shortlist: bool = True  # skip moves that the game calls senseless, such as an early pass in Go
    lopsided: float = 0.8  # a value past this, either way, is lopsided
    lopsided_share: float = 0.3  # of lopsided positions, which are searched in full and trained on
    hurry_share: float = 0.8  # of games that stay lopsided, which are finished with almost no search
    resign: bool = False  # AlphaGo Zero's, with a threshold that calibrates itself

    def __post_init__(self) -> None:
        shares = dict.fromkeys(("random_share", "lopsided", "lopsided_share", "hurry_share"), (0, 1))
        counts = {"parallel": (1, 65_536), "opening_moves": (0, inf), "random_moves": (1, 1000)}
        check_ranges(self, "play.", temperature=(0, 100), **counts, **shares)


@dataclass
class ReplaySettings:
    capacity: int = 2_000_000  # the most positions in the window
    window: int | None = None  # positions at first; default 15 for each game in play, and at least 1,000
    growth: float = 0.15  # the share of all positions so far that is added to that
    outcome_weight: float = 0.3  # the result's share of the value target; the rest is a λ-return
    lam: float = 0.92  # of that return, over the search's values
    max_age: int = 30  # games from weights more versions old than this are dropped
    priority: float = 0.0  # α: a position is drawn in proportion to its value's error ** α; 0 is uniform
    correction: float = 1.0  # β: how much of that bias the importance weights undo

    def __post_init__(self) -> None:
        sizes = {"capacity": (1, 10**9), "window": (1, inf), "max_age": (1, inf)}
        shares = dict.fromkeys(("growth", "outcome_weight", "lam", "priority", "correction"), (0, 1))
        check_ranges(self, "replay.", **sizes, **shares)


@dataclass
class TrainSettings:
    batch: int | None = None  # default 128, or 256 in a long run, or 1024 on a GPU
    reuse: float = 4.0  # how often each position is trained on
    optimizer: str = "muon"  # muon (for the tower, with Adam for the rest), adam or sgd
    rate: float = 0.003  # Adam's or SGD's
    muon_rate: float = 0.015
    final_rate: float = 0.1  # the rates fall linearly to this share by the end of the budget
    weight_decay: float = 0.02
    average: int = 150  # players get the weights averaged over about this many steps
    value_weight: float = 1.5  # the policy's is 1
    ownership_weight: float = 2.0
    score_weight: float = 0.5
    unroll: int = 3  # MuZero: how many moves the dynamics network is trained to follow
    board_weight: float = 10.0  # MuZero: of the loss for guessing the input planes after each of them
    precision: str = "auto"  # float32, or bfloat16 mixed with it; auto takes the faster
    loss_path: str | None = None  # a Python file with your own extra_losses(outputs, batch)
    optimizer_path: str | None = None  # a Python file with your own make_optimizer(model)

    def __post_init__(self) -> None:
        check_choice("train.optimizer", self.optimizer, ("muon", "adam", "sgd"))
        check_choice("train.precision", self.precision, ("auto", "float32", "bfloat16"))
        names = ("rate", "muon_rate", "weight_decay", "value_weight", "ownership_weight", "score_weight")
        check_ranges(self, "train.", **dict.fromkeys(names, (0, inf)))
        check_ranges(self, "train.", unroll=(1, 50), board_weight=(0, inf))
        check_ranges(
            self, "train.", batch=(2, 65_536), reuse=(0.01, 1000), final_rate=(0, 1), average=(1, inf)
        )


@dataclass
class EvalSettings:
    """The matches that rate each new checkpoint during the run."""

    games: int = 120  # for each checkpoint at most; 0 turns the matches off
    share: float = 0.06  # nor more than this share of the self-play games since the last one
    simulations: int = 16
    gate: bool = False  # self-play keeps its network until a new one scores over 55% in `games` games

    def __post_init__(self) -> None:
        check_ranges(self, "eval.", games=(0, 100_000), share=(0, 1), simulations=(0, 100_000))
        if self.gate and self.games < 2:
            raise UserError("eval.gate needs eval.games to be at least 2")


@dataclass
class RuntimeSettings:
    name: str = "ray"  # ray, or local for threads in this process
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
    recipe: str = "fast"
    seed: int = 0
    workers: int | None = None  # default: one a core
    device: str = "auto"
    game: GameSettings = field(default_factory=GameSettings)
    run: RunSettings = field(default_factory=RunSettings)
    net: NetSettings = field(default_factory=NetSettings)
    search: SearchSettings = field(default_factory=lambda: SearchSettings("gumbel", simulations=24))
    play: PlaySettings = field(default_factory=PlaySettings)
    replay: ReplaySettings = field(default_factory=ReplaySettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    eval: EvalSettings = field(default_factory=EvalSettings)
    runtime: RuntimeSettings = field(default_factory=RuntimeSettings)

    def __post_init__(self) -> None:
        check_ranges(self, "", seed=(0, 2**32 - 1), workers=(1, 10_000))
        check_ranges(self.search, "search.", simulations=(2, 100_000))
        check_choice("device", self.device, ("auto", "cpu", "cuda"))

    def default_folder(self, game: Game) -> Path:
        return Path("checkpoints", game.label + "-muzero" * self.net.dynamics)

    @property
    def in_turns(self) -> bool:
        """Whether play and training take turns, with no eye on the clock, so that a seed repeats exactly."""
        return self.runtime.name == "local" and self.workers == 1 and self.run.minutes is None


# The tower for a run of up to so many core-minutes on 81 cells, as (limit, blocks, channels).
TOWERS = (
    (2, 4, 16),
    (5, 3, 32),
    (12, 4, 32),
    (50, 5, 32),
    (400, 6, 48),
    (3000, 6, 64),
    (20_000, 6, 128),
    (inf, 10, 128),
)
LONG_RUN = 50  # core-minutes
# From so many core-minutes on, the default search is wider. It costs a short run about what it gains.
WIDE_RUN, WIDE_SEARCH = 400, SearchSettings("gumbel", simulations=48, candidates=16)
SMALLEST_WINDOW = 1000
GPU_CORES = 300  # a rough guess at how many cores a GPU is worth
GPU_WORKERS = 4  # more processes than this only queue for the card
GAMES_PER_CORE_MINUTE = 500
USUAL_TREE_BYTES, MOST_TREE_BYTES = 2 << 30, 16 << 30


def resolved(settings: Settings, game: Game, cores: int, device: str, free_search: bool = False) -> Settings:
    """`settings` with every choice that shapes the run made. They are stored, so they never change.

    `free_search` says that neither the user nor a stored run has chosen the search.
    """
    run, net, play, gpu = settings.run, settings.net, settings.play, device == "cuda"
    workers = settings.workers or (min(cores, GPU_WORKERS) if gpu else cores)
    effort = min(
        (run.games or inf) / GAMES_PER_CORE_MINUTE,
        (run.minutes or inf) * (GPU_CORES if gpu else workers * hardware.core_speed()),
    )
    effort_on_81 = effort * min(1, 81 / game.area)
    if free_search and effort_on_81 > WIDE_RUN and settings.search == Settings().search:
        settings = replace(settings, search=replace(WIDE_SEARCH))
    _, blocks, channels = next(tower for tower in TOWERS if effort_on_81 <= tower[0])
    blocks = min(blocks, 2) if game.area <= 16 else blocks
    channels = max(channels, 32) if net.dynamics or game.area <= 16 else channels
    state_bytes = max(8 * game.state_size, net.dynamics * game.area * (net.channels or channels))
    tree_bytes = 4 * settings.search.simulations * (state_bytes + 12 * game.actions)
    parallel = min(1024 if gpu else 32, -(-(run.games or 10**9) // 8), max(1, USUAL_TREE_BYTES // tree_bytes))
    parallel = play.parallel or parallel
    if parallel * tree_bytes > MOST_TREE_BYTES:
        raise UserError(
            f"play.parallel × search.simulations needs over {MOST_TREE_BYTES >> 30} GB of trees a worker"
        )
    # A confident network plays one opening over and over, unless the game itself varies, as Go's komi does.
    random_share = (0.3 if game.vary else 0.8) if play.random_share is None else play.random_share
    branching = max(2, len(game.start().legal_actions()))
    random_moves = play.random_moves or max(1, min(ceil(log(1e6, branching)), game.max_length // 2))
    # Early games go stale within seconds, but the window must hold those that end at about the same time.
    window = max(SMALLEST_WINDOW, 15 * parallel * workers)
    batch = 1024 if gpu else 256 if effort > LONG_RUN else 128
    return replace(
        settings,
        net=replace(net, blocks=net.blocks or blocks, channels=net.channels or channels),
        play=replace(
            play,
            parallel=parallel,
            random_share=random_share,
            random_moves=random_moves,
            opening_moves=max(8, game.area // 4) if play.opening_moves is None else play.opening_moves,
        ),
        replay=replace(settings.replay, window=settings.replay.window or window),
        train=replace(settings.train, batch=settings.train.batch or batch),
    )
