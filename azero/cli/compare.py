"""`azero compare`: several runs, rated in one pool."""

from azero.arena.settings import CompareSettings
from azero.cli.settings import parse

ABOUT = """
Rate the checkpoints of several runs in one pool, and plot Elo against minutes and network evaluations.
Runs that differ only in their seed are grouped. A folder of runs, as --multirun leaves, stands for them all.

  azero compare checkpoints/fast checkpoints/baseline games=40
"""


def main(arguments: list[str]) -> None:
    settings = parse("compare", CompareSettings, arguments, ABOUT, positional="runs")
    from azero.arena.evaluation import rate_runs
    from azero.arena.runs import find_runs

    rate_runs("compare", settings, find_runs(settings.runs, settings.checkpoints))
