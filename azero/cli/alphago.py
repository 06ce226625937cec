"""`azero alphago`: the 2016 pipeline, and its experiments."""

import time
from collections.abc import Mapping

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from azero.alphago.settings import Settings
from azero.cli.progress import LINE_SECONDS
from azero.cli.settings import parse_jobs
from games.errors import UserError

ABOUT = """
Train a Go player as AlphaGo was trained in 2016. The same command again resumes.

  azero alphago                        every stage, from games that the shipped network plays
  azero alphago sgf=my_games/          from SGF files, folders or collections
  azero alphago supervised sgf=a.sgf   one stage: games, supervised, rollout, reinforcement or value
  azero alphago study                  the paper's experiments, on a finished run
  azero play checkpoint=checkpoints/alphago search=apv
"""


def _words(figures: Mapping[str, float]) -> str:
    shown = {name.replace("_", " ").replace("/", " "): value for name, value in figures.items() if value}
    return ", ".join(
        f"{name} {value:,}" if isinstance(value, int) else f"{name} {value:.3f}"
        for name, value in shown.items()
    )


class Display:
    """A bar on a terminal, and plain lines anywhere else."""

    def __init__(self) -> None:
        console = Console(markup=False, highlight=False)
        columns = (
            TextColumn("{task.description}"),
            BarColumn(20),
            TaskProgressColumn(),
            TextColumn("{task.fields[words]}"),
        )
        self.bar = Progress(*columns, console=console, transient=True, disable=not console.is_interactive)
        self._task, self._due = self.bar.add_task("starting", total=1, words=""), 0.0

    def show(self, stage: str, progress: float, figures: Mapping[str, float]) -> None:
        self.bar.update(self._task, description=stage, completed=progress, words=_words(figures))
        if self.bar.disable and time.monotonic() >= self._due:
            self._due = time.monotonic() + 0.9 * LINE_SECONDS
            print(f"{stage} {progress:.0%}  {_words(figures)}".strip(), flush=True)

    def finished(self, stage: str, figures: Mapping[str, float]) -> None:
        print(f"Done with {stage}: {_words(figures)}", flush=True)


def main(arguments: list[str]) -> None:
    job, *others = parse_jobs("alphago", Settings, arguments, ABOUT, positional="stage")
    if others:
        raise UserError("azero alphago does not take --multirun")
    from azero.alphago.pipeline import run

    display = Display()
    with display.bar:
        shop = run(job.settings, set(job.given), display.show, display.finished)
    if "supervised" in shop.results and job.settings.stage != "study":
        print(f"The player is in {shop.folder.path}: give that to any command, with search=apv.")
