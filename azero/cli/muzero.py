"""`azero muzero`: self-play that learns the rules too."""

from azero.cli.selfplay import MEANINGS as SHARED
from azero.cli.selfplay import run

ABOUT = """
Teach a network a game, and its rules, by self-play. Search knows the legal moves only at its root.
The settings, the run folder and resuming are those of azero selfplay.

  azero muzero game=tictactoe run.minutes=2
  azero muzero game=connect4 run.minutes=20 train.unroll=5
"""
MEANINGS = {key: meaning for key, meaning in SHARED.items() if key not in ("net.path", "game.sizes")} | {
    "net.dynamics_blocks": "the depth of the network that learns the rules; by default half the tower's",
    "train.unroll": "how many moves it is trained to follow",
}


def main(arguments: list[str]) -> None:
    run([*arguments, "method=muzero"], ABOUT, MEANINGS)
