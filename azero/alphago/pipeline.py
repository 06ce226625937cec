"""Running the stages in a folder, new or resumed."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, cast

from azero.alphago import stages
from azero.alphago.settings import STAGES, Settings
from azero.alphago.workshop import Show, Workshop
from azero.network.checkpoint import describe_game
from azero.runs.folder import RunFolder
from azero.runs.resume import reconciled
from games.errors import UserError

FREE = ("stage", "study", "search")  # these never follow the stored run
ADJUSTABLE = ("minutes", "epochs", "reinforce")  # these follow it, unless they are given


def _resumed(settings: Settings, given: Collection[str], folder: RunFolder) -> Settings:
    game, stored = folder.describe()
    if "reinforce" not in stored:
        raise UserError(f"run.dir: {folder.path} is a self-play run; choose another folder")
    if not any(folder.path.glob("games/state/*")):  # a command that found no games must not bind the run
        return settings
    options = {name: value for name, value in game["options"].items() if f"game.{name}" not in given}
    settings = replace(settings, game=replace(settings.game, **options))
    fixed = {key for key in given if key.partition(".")[0] not in FREE + ADJUSTABLE}
    result = cast(Settings, reconciled(cast(Any, settings), fixed, settings.game.make(), folder))
    result = replace(result, **{name: getattr(settings, name) for name in FREE})
    for group, _, name in (key.partition(".") for key in given):
        if group in ADJUSTABLE and name:
            setattr(getattr(result, group), name, getattr(getattr(settings, group), name))
    return result


def run(
    settings: Settings,
    given: Collection[str] = (),
    show: Show = lambda stage, progress, figures: None,
    finished: Callable[[str, Mapping[str, float]], None] = lambda stage, figures: None,
) -> Workshop:
    """Run `settings.stage` in `settings.run.dir`. `given` names the settings that the user chose.

    After each stage, the folder's checkpoint holds all that has been learned. Raises UserError.
    """
    folder = RunFolder(settings.run.dir)
    with folder:
        if folder.exists:
            settings = _resumed(settings, given, folder)
        shop = Workshop(settings, folder, show)
        folder.write_settings(cast(Any, settings), describe_game(shop.game))
        if settings.stage == "study":
            from azero.alphago.study import study

            study(shop)
            return shop
        names = list(STAGES) if settings.stage == "all" else [settings.stage]
        if settings.stage in ("supervised", "rollout") and "games" not in shop.results:
            names.insert(0, "games")
        for name in names:
            shop.record(name, stages.BY_NAME[name](shop))
            if "supervised" in shop.results:
                stages.assembled(shop).write(folder.checkpoint_path("000000"))
            finished(name, shop.results[name])
    return shop
