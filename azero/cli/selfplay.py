"""`azero selfplay`: train a network by self-play."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from azero.alphazero.settings import Settings
from azero.cli.settings import Job, parse_jobs

if TYPE_CHECKING:
    from azero.runs.run import Outcome

ABOUT = """
Teach a network a game by self-play. The same command again resumes, and a larger budget continues.

  azero selfplay                                  ten minutes of 9x9 Go
  azero selfplay game=connect4 run.minutes=5
  azero selfplay game=file game.path=my_game.py
  azero selfplay --multirun seed=1,2,3
"""


def main(arguments: list[str]) -> None:
    run("selfplay", arguments, ABOUT)


def run(command: str, arguments: list[str], about: str) -> None:
    jobs = parse_jobs(command, Settings, arguments, about)
    for settings, given in [_prepared(job) for job in jobs]:
        from azero.cli.progress import Display
        from azero.muzero.learner import MUZERO
        from azero.runs.run import train
        from azero.runs.state import ALPHAZERO

        with Display() as display:
            outcome = train(settings, given, display.show, MUZERO if settings.net.dynamics else ALPHAZERO)
        again = [command, *(word for word in arguments if not word.startswith("run.minutes="))]
        print(_summary(outcome, settings, again))
        if outcome.signal is not None:
            sys.exit(128 + outcome.signal)


def _prepared(job: Job[Settings]) -> tuple[Settings, set[str]]:
    """The job's settings, with its budget and folder settled, and the names of those that the user chose."""
    settings, run = job.settings, job.settings.run
    given = {f"{key}.name" if key in ("search", "runtime") else key for key in job.given}
    if run.games is not None and "run.minutes" not in given:
        run = replace(run, minutes=None)
    folder = settings.default_folder(settings.game.make())
    if job.sweep is not None:
        # A sweep's jobs sit beside a plain run's folder, never inside it.
        run = replace(run, dir=str(Path(run.dir or f"{folder}-sweep", re.sub(r"[^\w.,=+-]", "_", job.sweep))))
    return replace(settings, run=run), given


def _summary(outcome: "Outcome", settings: Settings, arguments: list[str]) -> str:
    status, counters, folder = outcome.status, outcome.status.counters, str(outcome.folder)
    minutes = counters.seconds / 60
    lines = [
        f"\n{'Done' if outcome.signal is None else 'Stopped and saved'}: {minutes:.1f} minutes, "
        f"{counters.games:,} games, {status.steps:,} training steps."
    ]
    if status.rating is not None:
        lines.append(
            f"Elo {status.rating.elo:+.0f} ± {status.rating.margin:.0f}, where UCT with 100 simulations is 0."
        )
    own = ["game=file", f"game.path={settings.game.path}"] if settings.game.path else []
    own += [f"net.path={settings.net.path}"] if settings.net.path else []
    commands = [
        ["azero", "serve", f"checkpoint={folder}", *own],
        ["azero", "play", f"checkpoint={folder}", *own],
        ["azero", "evaluate", folder, "uct:10000", *own],
        ["tensorboard", "--logdir", folder],
    ]
    if outcome.signal is not None:
        lines.append("The same command resumes the run.")
    elif settings.run.games is None:
        commands.append(["azero", *arguments, f"run.minutes={max(1, round(3 * minutes))}"])
    quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return "\n".join([*lines, "\nNext:", *(f"  {quote(command)}" for command in commands)])
