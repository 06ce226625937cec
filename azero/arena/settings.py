"""Settings of `azero evaluate` and `azero compare`."""

import re
from dataclasses import dataclass, field

from azero.arena.rating import SequentialTest
from azero.hardware import DEVICES
from azero.network.settings import PlayingSettings
from azero.search.settings import SearchSettings
from azero.validation import check_choice, check_ranges
from games import GameSettings
from games.errors import UserError

AUTO = "auto"  # as the game's name: whatever the checkpoints were trained on
MAX_PLAYERS = 1000


@dataclass
class MatchSettings:
    games: int = 100  # in each match
    opening: int | None = None  # random moves that start each pair of games; by default two, or a few more
    seed: int = 0
    workers: int | None = None  # games in progress at once, or batches of them; by default one a core
    device: str = "auto"
    timeout: float = 60.0  # seconds that an outside engine may take over one answer
    out: str | None = None  # by default a new folder under results/
    anchor: str = "uct:100"  # the player rated 0 beside runs; this one is also 0 on the training curve
    checkpoints: int = 12  # how many of a run's checkpoints to rate, at most
    rounds: int = 3  # matches that each of them starts
    game: GameSettings = field(default_factory=lambda: GameSettings(name=AUTO))
    search: SearchSettings = field(default_factory=SearchSettings)
    net: PlayingSettings = field(default_factory=PlayingSettings)

    def __post_init__(self) -> None:
        check_choice("device", self.device, DEVICES)
        check_ranges(
            self,
            "",
            games=(1, 1_000_000),
            opening=(0, 1000),
            seed=(0, 2**63 - 1),
            workers=(1, 1024),
            timeout=(0.01, 1_000_000),
            checkpoints=(1, MAX_PLAYERS),
            rounds=(1, 100),
        )

    def ignored(self) -> dict[str, str]:
        """A player may choose a search of its own."""
        players = " ".join([self.anchor, *getattr(self, "players", ())]).replace("lam=", "search=apv,")
        ignored = self.search.ignored(re.findall(r"search=(\w+)", players))
        return ignored | dict.fromkeys(("game.rules", "game.sizes"), "in a match")


@dataclass
class EvaluateSettings(MatchSettings):
    players: list[str] = field(default_factory=list)
    sprt: list[float] | None = None  # [LOW,HIGH]: stop once the first player's lead in Elo is told apart
    sprt_error: float = SequentialTest.error

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= len(self.players) <= MAX_PLAYERS:
            raise UserError(f"name from 2 to {MAX_PLAYERS} players, or one run; see azero evaluate --help")
        if self.test() and len(self.players) != 2:
            raise UserError("sprt needs exactly two players")

    def test(self) -> SequentialTest | None:
        if self.sprt is not None and len(self.sprt) != 2:
            raise UserError("sprt takes two Elo differences, such as sprt=[0,50]")
        return SequentialTest(self.sprt[0], self.sprt[1], self.sprt_error) if self.sprt else None


@dataclass
class CompareSettings(MatchSettings):
    runs: list[str] = field(default_factory=list)  # run folders, or folders of them
    games: int = 20
    checkpoints: int = 8
    search: SearchSettings = field(default_factory=lambda: SearchSettings(simulations=50))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.runs:
            raise UserError("name the run folders to compare; see azero compare --help")
