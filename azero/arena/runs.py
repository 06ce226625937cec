"""Training runs as a comparison sees them: their settings, and some of their checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from azero.network import checkpoint
from azero.run_files import SETTINGS_FILE, read_settings
from games.errors import UserError
from games.paths import user_path

PROGRESS = ("minutes", "games", "steps", "evaluations")
INCIDENTAL = ("seed", "run.dir")  # runs that differ only in these are repeats of one experiment


@dataclass(frozen=True)
class Stage:
    """One checkpoint of a run."""

    name: str
    path: Path
    progress: dict[str, float]  # by the names in PROGRESS


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    settings: dict[str, Any]  # by dotted name
    stages: tuple[Stage, ...]  # oldest first


def read_run(folder: Path, most: int) -> Run:
    """A run with at most `most` checkpoints, evenly spread, the newest among them. Raises UserError."""
    settings = read_settings(folder)
    if not (paths := checkpoint.in_run(folder)):
        raise UserError(f"{folder} has no checkpoint yet")
    stages = []
    for index in np.unique(np.linspace(len(paths) - 1, 0, most).round().astype(int)):
        path, progress = paths[index], checkpoint.read(paths[index]).progress
        name = f"{folder.as_posix()}/{path.stem}"
        stages.append(Stage(name, path, {key: progress.get(key, 0) for key in PROGRESS}))
    return Run(folder.as_posix(), settings, tuple(stages))


def _is_run(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).is_file() or bool(checkpoint.in_run(folder))


def find_runs(sources: Sequence[str], most: int) -> list[Run]:
    """The runs in these folders or directly under them, as a sweep leaves them. Each comes once."""
    folders: dict[Path, Path] = {}
    for source in sources:
        folder = user_path(source)
        inside = sorted(folder.iterdir()) if folder.is_dir() else []
        if not (found := [each for each in (folder, *inside) if _is_run(each)]):
            raise UserError(f"{source} is not a run folder, nor a folder of runs")
        for each in found:
            folders.setdefault(each.resolve(), each)
    return [read_run(folder, most) for folder in folders.values()]


def differences(runs: Sequence[Run]) -> list[str]:
    """The settings on which the runs disagree."""
    keys = dict.fromkeys(key for run in runs for key in run.settings if key not in INCIDENTAL)
    keys = {key: None for key in keys if all(key in run.settings for run in runs)}  # methods have their own
    return [key for key in keys if any(run.settings.get(key) != runs[0].settings.get(key) for run in runs)]


def group_seeds(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """The runs by experiment. Each is called after the fewest settings that set it apart."""

    def variants(keys: list[str]) -> int:
        return len({repr([run.settings.get(key) for key in keys]) for run in runs})

    telling: list[str] = []
    for key in sorted(differences(runs), key=lambda key: not key.startswith("recipe")):
        if variants([*telling, key]) > variants(telling):
            telling.append(key)
    groups: dict[str, list[Run]] = {}
    for run in runs:
        label = " ".join(f"{key}={run.settings.get(key)}" for key in telling)
        groups.setdefault(label or ("all runs" if len(runs) > 1 else run.name), []).append(run)
    return groups
