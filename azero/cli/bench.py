"""`azero bench`: this machine's speed."""

from dataclasses import dataclass, field

from azero import hardware
from azero.alphazero.settings import Settings
from azero.cli.settings import parse
from azero.validation import check_ranges
from games import GameSettings

ABOUT = """
Measure the rules, search, inference, self-play and training on one core. 9x9 takes under a minute.
It uses the game's shipped network, or one with random weights if there is none or you give a size.

  azero bench
  azero bench game=go game.size=19 net.blocks=10 net.channels=128
"""


@dataclass
class Size:
    blocks: int | None = None
    channels: int | None = None


@dataclass
class BenchSettings:
    seconds: float = 1.0  # for each figure
    device: str = "auto"
    game: GameSettings = field(default_factory=GameSettings)
    net: Size = field(default_factory=Size)

    def __post_init__(self) -> None:
        check_ranges(self, "", seconds=(0.001, 600))


def main(arguments: list[str]) -> None:
    chosen = parse("bench", BenchSettings, arguments, ABOUT)
    from azero.network import checkpoint as checkpoints
    from azero.network.settings import NetSettings
    from azero.runs.bench import figures
    from azero.runs.sizing import resolved

    game, device = chosen.game.make(), hardware.choose_device(chosen.device)
    shipped = checkpoints.shipped().get(game.label) if chosen.net == Size() else None
    trained = None if shipped is None else checkpoints.read(shipped)
    net = NetSettings(**vars(trained.net if trained else chosen.net))
    settings = resolved(Settings(net=net), game, hardware.cores(), device)
    weights = "random" if trained is None else "shipped"
    size = f"{settings.net.blocks}x{settings.net.channels}"
    print(f"{game.label} on {device}, with a {size} network and {weights} weights")
    for part, what, amount, unit in figures(game, settings, device, trained, chosen.seconds):
        print(f"{part:<11}{what:<36}{amount:>12,.0f} {unit}", flush=True)
