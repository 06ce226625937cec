"""What every command that opens a network shares: its settings, and the agent made from them."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from azero.arena.settings import AUTO
from azero.hardware import DEVICES
from azero.network.settings import PlayingSettings
from azero.search.settings import SearchSettings
from azero.validation import check_choice, check_ranges
from games import Game, GameSettings
from games.errors import UserError

if TYPE_CHECKING:
    from azero.arena.agent import Agent


@dataclass
class NetworkSettings:
    """A command's configs/COMMAND.yaml must list `COMMAND_schema`, `game: null` and `search: null`."""

    checkpoint: str | None = None  # a shipped name, a file or a run folder; by default the game's, or go9
    device: str = "auto"
    threads: int = 1  # that run the network, on a CPU
    seed: int | None = None
    game: GameSettings = field(default_factory=lambda: GameSettings(name=AUTO))
    search: SearchSettings = field(default_factory=SearchSettings)
    net: PlayingSettings = field(default_factory=PlayingSettings)

    def __post_init__(self) -> None:
        check_choice("device", self.device, DEVICES)
        check_ranges(self, "", threads=(1, 1024), seed=(0, 2**63 - 1))

    def ignored(self) -> dict[str, str]:
        return self.search.ignored() | {"game.sizes": "outside training"}

    @property
    def source(self) -> str:
        """The network to open: the one named, or else the shipped one that is called after the game."""
        if self.checkpoint is None and self.game.name == "file":
            raise UserError("game=file needs the network that you trained for it: add checkpoint=RUN_DIR")
        return self.checkpoint or ("go9" if self.game.name in (AUTO, "go") else self.game.name)

    def make_game(self) -> Game:
        """The checkpoint's game, with any options that were given, such as `game.komi`."""
        if self.game.name == "file":
            return self.game.make()
        from azero.network import checkpoint

        stored = checkpoint.read(checkpoint.find(self.source))
        name, options = stored.game["name"], stored.game["options"]
        if self.game.name not in (AUTO, name) or stored.game["fingerprint"]:
            return stored.matching_game(None if self.game.name == AUTO else self.game.make())
        unset = {key: value for key, value in options.items() if getattr(self.game, key) is None}
        return replace(self.game, name=name, **unset).make()

    def make_agent(self, source: str | None = None) -> "Agent":
        """An agent for this network, or for `source`, another of the same game. Raises UserError."""
        from azero.arena.agent import load

        return load(
            source or self.source,
            game=self.make_game(),
            network=self.net.path,
            search=self.search,
            device=self.device,
            threads=self.threads,
            seed=self.seed,
            inference=self.net.inference,
        )
