"""`azero plan`: run a planning experiment, and write its picture and its numbers."""

import itertools
import json
import re
from dataclasses import asdict, dataclass, field, make_dataclass
from pathlib import Path

from omegaconf import MISSING

from azero.cli.settings import Job, parse_jobs
from azero.planning.experiments import EXPERIMENTS, Experiment, Report
from azero.validation import check_counts
from games.errors import UserError
from games.paths import user_path

DEFAULT_EXPERIMENT = "dyna_maze"
ABOUT = """Run a planning experiment, and write NAME.png and NAME.json into the folder `out`.
Earlier results stay: a second run writes NAME-2.png and NAME-2.json.
Each experiment has settings of its own: see azero plan experiment=NAME --help."""


@dataclass
class Settings:
    experiment: Experiment = MISSING
    seed: int = 0
    out: str = "results/plan"

    def __post_init__(self) -> None:
        check_counts(0, 2**63, seed=self.seed)


def jobs(arguments: list[str]) -> list[tuple[str, Job[Settings]]]:
    """Each job with its experiment's name. The name decides the schema, so that overrides are typed."""
    chosen = [word for word in arguments if re.match(r"\+{0,2}experiment=", word)]
    others = [word for word in arguments if word not in chosen]
    names = chosen[-1].partition("=")[2] if chosen else DEFAULT_EXPERIMENT
    found: list[tuple[str, Job[Settings]]] = []
    for name in names.split(",") if {"-m", "--multirun"} & set(others) else [names]:
        if name not in EXPERIMENTS:
            hint = "; to run several, add --multirun" if "," in name else ""
            raise UserError(f"experiment={name} is not one of {', '.join(EXPERIMENTS)}{hint}")
        schema: type[Settings] = make_dataclass(
            "Plan", [("experiment", EXPERIMENTS[name], field(default=MISSING))], bases=(Settings,)
        )
        found += [(name, job) for job in parse_jobs("plan", schema, [f"experiment={name}", *others], ABOUT)]
    return found


def _summary(report: Report) -> str:
    def number(value: float | None) -> str:
        return "never" if value is None else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"

    return "\n".join(
        f"  {measure}: " + "; ".join(f"{name} {number(value)}" for name, value in row.items())
        for measure, row in report.findings.items()
    )


def _new_files(folder: Path, name: str) -> tuple[Path, Path]:
    """Names for a picture and its numbers that no earlier result has."""
    folder.mkdir(parents=True, exist_ok=True)
    stems = (name if number == 1 else f"{name}-{number}" for number in itertools.count(1))
    pairs = ((folder / f"{stem}.png", folder / f"{stem}.json") for stem in stems)
    return next(pair for pair in pairs if not any(path.exists() for path in pair))


def main(arguments: list[str]) -> None:
    for name, job in jobs(arguments):
        settings = job.settings
        sweep = re.sub(r"[^\w=,.-]+", "_", (job.sweep or "").replace("experiment.", ""))[:100]
        report = settings.experiment.run(settings.seed)
        picture, numbers = _new_files(user_path(settings.out), f"{name}-{sweep}" if "=" in sweep else name)
        record = {"experiment": name, "seed": settings.seed, "settings": asdict(settings.experiment)}
        numbers.write_text(json.dumps(record | report.numbers()), encoding="utf-8")
        report.figure.savefig(picture)
        print(f"{picture.stem}\n{_summary(report)}\nwrote {picture} and {numbers}", flush=True)
