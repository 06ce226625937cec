"""`azero alphago`: the 2016 pipeline, and its experiments."""

from collections.abc import Mapping

from azero.alphago.settings import Settings
from azero.cli.settings import parse_jobs
from azero.progress import Display
from games.errors import UserError

ABOUT = """
Train a Go player as AlphaGo was trained in 2016. The same command again resumes.

  azero alphago                        every stage, from games that the shipped network plays
  azero alphago sgf=my_games/          from SGF files, folders or collections
  azero alphago supervised sgf=a.sgf   one stage: games, supervised, rollout, reinforcement or value
  azero alphago study                  the paper's experiments, on a finished run
  azero play checkpoint=checkpoints/alphago search=apv
"""


def _finished(stage: str, facts: Mapping[str, str]) -> None:
    print(f"Done with {stage}: {', '.join(map(' '.join, facts.items()))}", flush=True)


def main(arguments: list[str]) -> None:
    job, *others = parse_jobs("alphago", Settings, arguments, ABOUT, positional="stage")
    if others:
        raise UserError("azero alphago does not take --multirun")
    from azero.alphago.pipeline import run_stages

    with Display() as display:
        run = run_stages(job.settings, job.given, display.show, _finished)
    if "supervised" in run.results and job.settings.stage != "study":
        print(f"The player is in {run.folder.path}: give that to any command, with search=apv.")
