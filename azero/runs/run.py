"""Setting a run up: new or resumed, with everything checked before anything starts."""

import logging
import signal
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import games
from azero import hardware
from azero.alphazero.settings import GPU_WORKERS, Settings, resolved
from azero.network import checkpoint as checkpoints
from azero.network.checkpoint import describe_game
from azero.plugins import Sources, read_source
from azero.runs.folder import RunFolder
from azero.runs.resume import check_game, reconciled
from azero.runs.runtime import LocalRuntime, Runtime
from azero.runs.scheduler import Loop, Status
from azero.runs.state import ALPHAZERO, Method, State
from azero.runs.worker import Spec, warm_up
from games.errors import UserError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    folder: Path
    game: games.Game
    status: Status
    signal: int | None  # the one that stopped the run early


def train(
    settings: Settings,
    given: Collection[str] = (),
    show: Callable[[Status], None] = lambda status: None,
    method: Method = ALPHAZERO,
) -> Outcome:
    """Start the run in `settings.run.dir`, or resume it. `given` names the settings that the user chose."""
    game, device = settings.game.make(), hardware.choose_device(settings.device)
    sources = Sources(
        read_source("net.path", settings.net.path),
        read_source("train.loss_path", settings.train.loss_path),
        read_source("train.optimizer_path", settings.train.optimizer_path),
    )
    if game.source is not None:
        games.check(game)
    folder = RunFolder(settings.run.dir or settings.default_folder(game))
    if folder.exists:
        if "recipe" not in folder.describe()[1]:
            raise UserError(f"run.dir: {folder.path} is not a self-play run; choose another folder")
        settings = reconciled(settings, given, game, folder)
    parent = (
        None if settings.run.from_ is None or folder.checkpoint_names() else RunFolder(settings.run.from_)
    )
    if parent is not None:
        settings = _following(settings, given, game, parent)
    free_search = not folder.exists and not any(key.startswith("search.") for key in given)
    settings = resolved(settings, game, hardware.cores(), device, free_search)
    state = State(settings, game, sources, device, folder, method)
    if parent is not None:
        state.inherit(parent)
    remote = settings.runtime.address is not None
    spec = Spec(
        game, settings, sources.network, ("cuda" if settings.runtime.gpus else "cpu") if remote else device
    )
    warm_up(spec, state.checkpoint())
    with folder:
        verb = "Resuming" if state.load() else "Starting"
        net = (
            "your own network"
            if sources.network
            else f"a {settings.net.blocks}x{settings.net.channels} network"
        )
        log.info("%s %s in %s, with %s on %s.", verb, game.label, folder.path, net, device)
        runtime = _runtime(settings, device)
        try:
            folder.write_settings(settings, describe_game(game))
            loop = Loop(state, runtime, spec, show)
            with _stopping(loop.stop) as signals:  # after Ray starts, since that replaces a handler
                status = loop.run()
        finally:
            runtime.close()
    return Outcome(folder.path, game, status, next(iter(signals), None))


def _following(settings: Settings, given: Collection[str], game: games.Game, parent: RunFolder) -> Settings:
    """A run that starts from another has that one's tower and tactics, unless the user chooses them."""
    try:
        newest = checkpoints.read(checkpoints.find(parent.path))
    except ValueError as error:
        raise UserError(f"run.from: {error}") from error
    check_game(newest.game, game, str(parent.path), options=False)
    net = settings.net if "net.tactics" in given else replace(settings.net, tactics=newest.net.tactics)
    net = replace(net, blocks=net.blocks or newest.net.blocks, channels=net.channels or newest.net.channels)
    return replace(settings, net=net)


def _runtime(settings: Settings, device: str) -> Runtime:
    workers = settings.workers
    if workers is None and settings.runtime.address is None:
        workers = min(hardware.cores(), GPU_WORKERS) if device == "cuda" else hardware.cores()
    if settings.runtime.name == "local":
        return LocalRuntime(workers or 1)
    from azero.runs.ray_runtime import RayRuntime

    return RayRuntime(settings.runtime, workers, device)


@contextmanager
def _stopping(stop: threading.Event) -> Iterator[list[int]]:
    """Turn Ctrl-C and SIGTERM into a request to save and stop. Yields the list of signals that came."""
    received: list[int] = []

    def request(number: int, frame: object) -> None:
        received.append(number)
        stop.set()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, request) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
