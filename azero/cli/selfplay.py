"""`azero selfplay`: train a network by self-play."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from azero import methods
from azero.arena.rating import score_interval
from azero.cli.settings import parse_jobs, split
from azero.progress import Display
from azero.signals import Interrupt

if TYPE_CHECKING:
    from azero.runs.training import Training

ABOUT = """
Teach a network a game by self-play. The same command again resumes, and a larger budget continues.

  azero selfplay                                  ten minutes of 9x9 Go
  azero selfplay game=connect4 run.minutes=5
  azero selfplay game=file game.path=my_game.py
  azero selfplay --multirun seed=1,2,3
"""
MEANINGS = {
    "run.minutes": "the budget for the whole run, in minutes of work",
    "run.games": "or in self-play games",
    "run.dir": "the run folder; by default checkpoints/<game and size>",
    "run.from": "a run, a checkpoint or a shipped network to start from",
    "game.size": "the board's side, where the game has a choice",
    "game.sizes": "in Go, several to train on at once; by default [9,13,19] for 19",
    "game.komi": "in Go, the points that White is given",
    "game.path": "with game=file, the Python file of your own game",
    "seed": "of the first weights and of every random choice",
    "workers": "how many play at once; by default one a core",
    "device": "auto, cpu or cuda",
    "net.blocks": "the tower's depth; by default chosen from the board, the budget and the machine",
    "net.channels": "its width, chosen likewise; a multiple of 16 is fastest",
    "net.path": "a Python file with your own network",
    "search.simulations": "for each move of self-play",
    "search.path": "a Python file with your own selection rule",
    "train.reuse": "how often each position is trained on",
    "train.batch": "positions in one step; by default 128, and more in a long run or on a GPU",
    "train.rate": "the learning rate, which falls as the budget is spent",
    "train.loss_path": "a Python file with your own loss",
    "eval.games": "the most games that rate each checkpoint; 0 plays none",
}


def main(arguments: list[str]) -> None:
    run(arguments, ABOUT, MEANINGS)


def run(arguments: list[str], about: str, meanings: Mapping[str, str]) -> None:
    method = methods.of_self_play(split(arguments)[1])
    for job in parse_jobs(method.command, method.settings, arguments, about, meanings=meanings):
        from azero.runs.run import default_folder, prepare, train

        settings, game = job.settings, job.settings.game.make()
        if job.sweep is not None:  # a sweep's jobs sit beside a plain run's folder, never inside it
            parent = settings.run.dir or f"{default_folder(settings, game)}-sweep"
            settings.run.dir = str(Path(parent, re.sub(r"[^\w.,=+-]", "_", job.sweep)))
        state = prepare(settings, job.given, game)
        try:
            with Display() as display:
                train(state, display.show)
        except Interrupt:
            print(_summary(state, None), flush=True)
            raise
        print(
            _summary(state, [word for word in arguments if not word.startswith(("run.minutes=", "method="))])
        )


def _summary(state: "Training", arguments: list[str] | None) -> str:
    """`arguments` are those that would continue the run, if it is done."""
    settings, counters, folder = state.settings, state.counters, str(state.folder.path)
    minutes, ending = counters.seconds / 60, "Stopped and saved" if arguments is None else "Done"
    lines = [
        f"\n{ending}: {minutes:.1f} minutes, {counters.games:,} games, {counters.steps:,} training steps."
    ]
    last = state.folder.checkpoint_names()[-1]
    if result := state.ladder.against_shipped(last):
        low, high = score_interval(*result)
        lines.append(
            f"It scores {result[0]:.0%} against the shipped {state.game.label} ({low:.0%} to {high:.0%})."
        )
    if rating := state.ladder.ratings().get(last):
        lines.append(f"Elo {rating.elo:+.0f} ± {rating.margin:.0f}, where UCT with 100 simulations is 0.")
    own = ["game=file", f"game.path={settings.game.path}"] if settings.game.path else []
    own += [f"net.path={settings.net.path}"] if settings.net.path else []
    commands = [
        ["azero", "serve", f"checkpoint={folder}", *own],
        ["azero", "play", f"checkpoint={folder}", *own],
        ["azero", "evaluate", folder, "uct:10000", *own],
        ["tensorboard", "--logdir", folder],
    ]
    if arguments is None:
        lines.append("The same command resumes the run.")
    elif settings.run.games is None:
        commands.append(
            ["azero", state.method.command, *arguments, f"run.minutes={max(1, round(3 * minutes))}"]
        )
    quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return "\n".join([*lines, "\nNext:", *(f"  {quote(command)}" for command in commands)])
