"""Running the stages in a folder, new or resumed."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from azero.alphago import stages
from azero.alphago.context import Pipeline, in_words
from azero.alphago.settings import STAGES, Settings
from azero.configuration import refuse_ignored
from azero.network.checkpoint import describe_game
from azero.runs.folder import RunFolder
from azero.runs.loop import Show
from azero.runs.resume import reconciled

FREE = ("stage", "study", "search")  # these never follow the stored run
ADJUSTABLE = ("minutes", "epochs", "reinforce")  # these follow it, unless they are given


def _resumed(settings: Settings, given: Collection[str], folder: RunFolder) -> Settings:
    game, stored = folder.describe()
    if stored["method"] == settings.method and not any(folder.path.glob("games/replay/*")):
        return settings  # a command that found no games must not bind the run
    options = {name: value for name, value in game["options"].items() if f"game.{name}" not in given}
    options = options if game["name"] == "go" else {}
    settings = replace(settings, game=replace(settings.game, **options))
    fixed = {key for key in given if key.partition(".")[0] not in FREE + ADJUSTABLE}
    result = reconciled(settings, fixed, settings.game.make(), folder)
    result = replace(result, **{name: getattr(settings, name) for name in FREE})
    for group, _, name in (key.partition(".") for key in given):
        if group in ADJUSTABLE and name:
            setattr(getattr(result, group), name, getattr(getattr(settings, group), name))
    return result


def run_stages(
    settings: Settings, given: Collection[str], show: Show, finished: Callable[[str, Mapping[str, str]], None]
) -> Pipeline:
    """Run `settings.stage` in `settings.run.dir`. `given` names the settings that the user chose.

    After each stage, the folder's checkpoint holds all that has been learned. Raises UserError.
    """
    refuse_ignored(settings, given)
    with RunFolder(settings.run.dir) as folder:
        if folder.exists:
            settings = _resumed(settings, given, folder)
        run = Pipeline(settings, folder, show)
        folder.write_settings(settings, describe_game(run.game))
        if settings.stage == "study":
            from azero.alphago.study import study

            study(run)
            return run
        names = list(STAGES) if settings.stage == "all" else [settings.stage]
        if settings.stage in ("supervised", "rollout") and "games" not in run.results:
            names.insert(0, "games")
        for name in names:
            run.record(name, stages.BY_NAME[name](run))
            if "supervised" in run.results:
                stages.assembled(run).write(folder.checkpoint_path("000000"))
            finished(name, in_words(run.results[name]))
    return run
