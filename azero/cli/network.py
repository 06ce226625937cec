"""What every command that opens a network shares: its settings, and the agent made from them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from azero.hardware import DEVICES
from azero.network.settings import PlayingSettings
from azero.search.settings import SearchSettings
from azero.validation import check_choice, check_ranges
from games import AUTO, Game, GameSettings
from games.errors import UserError

if TYPE_CHECKING:
    from azero.arena.agent import Agent

GO_NETWORKS, LARGEST_FOR_GO9 = ("go9", "go"), 11


@dataclass
class NetworkSettings:
    """A command's configs/COMMAND.yaml must list `COMMAND_schema`, `game: null` and `search: null`."""

    checkpoint: str | None = None  # a shipped name, a file or a run folder; by default the game's, or Go's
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
        if self.checkpoint is None and self.game.name in ("file", "openspiel"):
            raise UserError("this game needs the network that you trained for it: add checkpoint=RUN_DIR")
        if self.checkpoint is None and self.game.name in (AUTO, "go"):
            return GO_NETWORKS[(self.game.size or 0) > LARGEST_FOR_GO9]
        return self.checkpoint or self.game.name

    def make_game(self) -> Game:
        """The checkpoint's game, with any options that were given, such as `game.komi`."""
        from azero.network import checkpoint

        stored = checkpoint.read(checkpoint.find(self.source))
        return stored.matching_game(stored.game_under(self.game))

    def make_agent(self, source: str | None = None) -> "Agent":
        """An agent for this network, or for `source`, another of the same game. Raises UserError."""
        from azero.arena.agent import load
        from azero.network import checkpoint

        agent = load(
            source or self.source,
            game=self.make_game(),
            network=self.net.path,
            search=self.search,
            device=self.device,
            threads=self.threads,
            seed=self.seed,
            inference=self.net.inference,
        )
        if not (source or self.checkpoint) and self.source in GO_NETWORKS:
            agent.choose_among({name: checkpoint.read(checkpoint.shipped()[name]) for name in GO_NETWORKS})
        return agent
