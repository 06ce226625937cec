"""Setting a self-play run up, new or resumed, with everything checked before anything starts."""

import logging
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import games
from azero import hardware, methods
from azero.alphazero.settings import Settings
from azero.configuration import refuse_ignored
from azero.network import checkpoint as checkpoints
from azero.plugins import Sources
from azero.runs import records
from azero.runs.folder import RunFolder
from azero.runs.loop import Show
from azero.runs.ray_runtime import RayRuntime
from azero.runs.resume import check_game, reconciled
from azero.runs.runtime import LocalRuntime, Runtime
from azero.runs.scheduler import Scheduler
from azero.runs.sizes import MixedTraining
from azero.runs.sizing import GAMES_AT_ONCE, default_workers, resolved, with_small_boards, workers_device
from azero.runs.training import Training
from azero.runs.worker import Spec, warm_up
from games import Game, UserError
from games.catalog import on_boards

log = logging.getLogger(__name__)


def default_folder(settings: Settings, game: Game) -> Path:
    return Path("checkpoints", game.label + f"-{settings.method}" * (settings.method != Settings.method))


def prepare(settings: Settings, given: Collection[str], game: Game) -> Training:
    """The run that these settings start or resume. `given` names those that the user chose."""
    if settings.run.games is not None and "run.minutes" not in given:
        settings = replace(settings, run=replace(settings.run, minutes=None))
    device, sources = hardware.choose_device(settings.device), Sources.named_in(settings)
    learners = settings.train.learners or 1
    if device == "cuda" and learners == 1 and not any(key.startswith("runtime.") for key in given):
        # Threads share a card, where processes take turns at it.
        settings = replace(settings, runtime=replace(settings.runtime, name="local"))
    if game.source is not None:
        games.check(game)
    folder = RunFolder(settings.run.dir or default_folder(settings, game))
    asked = settings.game
    settings = (
        reconciled(settings, given, game, folder) if folder.exists else with_small_boards(settings, game)
    )
    refuse_ignored(replace(settings, game=asked), given)
    if game.players == 1 and (settings.eval.gate or settings.play.resign):
        raise UserError("eval.gate and play.resign are for two players, and a puzzle has one")
    begun = folder.files("checkpoints") or folder.files("state")
    parent = None if settings.run.from_ is None or begun else RunFolder(settings.run.from_)
    if parent is not None:
        settings = _following(settings, given, game, parent)
    if (
        "play.parallel" not in given and settings.play.parallel in GAMES_AT_ONCE
    ):  # the workers may have changed
        settings = replace(settings, play=replace(settings.play, parallel=None))
    free_search = not folder.exists and not any(key.startswith("search.") for key in given)
    settings = resolved(settings, game, hardware.cores(), device, free_search)
    if (settings.train.batch or 1) % learners or settings.train.batch == learners:
        raise UserError(f"train.learners={learners} cannot share train.batch={settings.train.batch} evenly")
    state = _kind_of_training(settings, game)(settings, game, sources, device, folder.path)
    if parent is not None:
        state.inherit(parent)
    if settings.run.records is not None and not begun:
        state.study(records.for_training(settings.run.records, on_boards(game, settings.game.sizes)))
    return state


def _kind_of_training(settings: Settings, game: Game) -> type[Training]:
    if len(on_boards(game, settings.game.sizes)) == 1:
        return Training
    if max(settings.game.sizes or ()) != game.rows:
        raise UserError(f"game.sizes must end at {game.rows}, the size of the game")
    if settings.net.path is not None or not methods.named(settings.method).mixes_sizes:
        raise UserError("game.sizes needs azero's own network, and azero selfplay")
    return MixedTraining


def train(state: Training, show: Show) -> None:
    """Train until the budget is spent. A signal saves, and is then raised as `signals.Interrupt`."""
    settings, game, folder, device = state.settings, state.game, state.folder, state.device
    spec = Spec(game, settings, state.sources, workers_device(settings, device))
    warm_up(spec, state.checkpoint())
    with folder:
        verb = "Resuming" if state.resume() else "Starting"
        size = f"a {settings.net.blocks}x{settings.net.channels}"
        net = "your own" if state.sources.network else size
        log.info("%s %s in %s, with %s network on %s.", verb, game.label, folder.path, net, state.device)
        with closing(
            _runtime(settings, state.device)
        ) as runtime:  # first, since Ray replaces a signal handler
            folder.write_settings(settings, state.description)
            Scheduler(state, runtime, spec, show).run()


def _following(settings: Settings, given: Collection[str], game: Game, parent: RunFolder) -> Settings:
    """A run that starts from another has that one's tower and tactics, unless the user chooses them."""
    try:
        newest = checkpoints.read(checkpoints.find(parent.path))
    except UserError as error:
        raise UserError(f"run.from: {error}") from error
    if newest.game["label"] == game.label or not newest.suits(game):
        check_game(newest.game, game, str(parent.path), options=False)
    names = ("blocks", "channels", "pooling", "dense", "tactics")
    free = [name for name in names if f"net.{name}" not in given or getattr(settings.net, name) is None]
    return replace(settings, net=replace(settings.net, **{name: getattr(newest.net, name) for name in free}))


def _runtime(settings: Settings, device: str) -> Runtime:
    workers = settings.workers or default_workers(settings, hardware.cores(), device)
    if settings.runtime.name == "local":
        return LocalRuntime(workers)
    limit = settings.workers if settings.runtime.address else workers
    return RayRuntime(settings.runtime, limit, device, settings.train.learners or 1)
