"""Deciding what a command means for a folder that already holds a run."""

from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from azero import methods
from azero.network.checkpoint import describe_game
from azero.plugins import PATHS
from azero.run_files import flatten
from azero.runs.folder import RunFolder, as_dict
from games import Game
from games.errors import UserError

BUDGET = ("run.minutes", "run.games")
# These describe the machine or where things are, not the run, so they always come from the command.
OF_THE_MOMENT = (
    "workers",
    "train.learners",
    "device",
    "runtime.",
    "game.",
    "run.dir",
    "net.inference",
    *PATHS,
)
MAY_CHANGE = (*BUDGET, "run.keep", "train.precision", "play.parallel")


def _updated[T](settings: T, values: Mapping[str, Any], prefix: str = "") -> T:
    assert is_dataclass(settings) and not isinstance(settings, type)
    changes = {}
    for field in fields(settings):
        key, value = prefix + field.name.rstrip("_"), getattr(settings, field.name)
        changes[field.name] = (
            _updated(value, values, f"{key}.") if is_dataclass(value) else values.get(key, value)
        )
    return replace(settings, **changes)


def check_game(stored: Mapping[str, Any], game: Game, where: str, options: bool) -> None:
    """Raise UserError unless `game` has the rules of the stored run and, if asked, its `options` too."""
    found = describe_game(game)
    if stored["label"] != found["label"]:
        raise UserError(f"game: {where} is a run of {stored['label']}, not {found['label']}")
    for name, value in stored["options"].items() if options else ():
        if found["options"].get(name) != value:
            raise UserError(
                f"game.{name}: {where} has {value}, not {found['options'].get(name)}; choose another run.dir"
            )
    if stored["fingerprint"] != found["fingerprint"]:
        raise UserError(
            f"game.path: the rules or planes have changed since {where} began; choose another run.dir"
        )


def reconciled[T](settings: T, given: Collection[str], game: Game, folder: RunFolder) -> T:
    """The stored run's settings, with the changes that a resume may make.

    `given` names the settings that the user chose. Any that contradicts the run raises UserError. The
    others follow the run, so a new release's defaults never disturb an old one.
    """
    (stored_game, old), new = folder.describe(), flatten(as_dict(settings))
    if old["method"] != new["method"]:
        command = methods.named(old["method"]).command
        raise UserError(f"run.dir: {folder.path} is a run of azero {command}, and resumes only so")
    check_game(stored_game, game, str(folder.path), options=True)
    for key in PATHS:  # never taken from the folder: opening a stranger's run must not run their code
        if key in old and (old[key] is None) != (new[key] is None):
            need = f"{key}={old[key]}" if old.get(key) else f"no {key}"
            raise UserError(f"{key}: {folder.path} was started with {need}, and resumes only so")
    given = {*given, *BUDGET} if set(BUDGET) & set(given) else set(given)
    kept = {key: value for key, value in old.items() if key in new and not key.startswith(OF_THE_MOMENT)}
    kept["game.sizes"] = old.get("game.sizes") or []  # its games are on those boards
    for key in [key for key in kept if key in given]:
        if key in MAY_CHANGE:
            del kept[key]
        elif new[key] is not None and new[key] != kept[key]:
            advice = "leave it out to resume, or choose another run.dir"
            advice += f" with run.from={folder.path}" * key.startswith("net.")
            raise UserError(f"{key}={new[key]} contradicts {folder.path}, which has {kept[key]}; {advice}")
    try:
        return _updated(settings, kept)
    except TypeError as error:
        raise UserError(f"settings.yaml in {folder.path} has a value of the wrong type") from error
