"""`azero muzero`: self-play that learns the rules too."""

from azero.cli.selfplay import run

ABOUT = """
Teach a network a game, and its rules, by self-play. Search knows the legal moves only at its root.
The settings, the run folder and resuming are those of azero selfplay.

  azero muzero game=tictactoe run.minutes=2
  azero muzero game=connect4 run.minutes=20 train.unroll=5
"""


def main(arguments: list[str]) -> None:
    run("muzero", arguments, ABOUT)
