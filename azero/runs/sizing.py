"""The sizes that a new run chooses from its game, its budget and its machine."""

from dataclasses import replace
from math import inf

from azero import hardware, methods
from azero.alphazero.settings import FINAL_RATE, SMALLEST_WINDOW, Settings
from azero.search.settings import untuned
from games import Game, UserError

# The tower for a run of up to so many core-minutes on 81 cells, as (limit, blocks, channels).
TOWERS = (
    (2, 4, 16),
    (5, 3, 32),
    (12, 4, 32),
    (50, 5, 32),
    (400, 6, 48),
    (3000, 8, 64),
    (20_000, 6, 128),
    (inf, 10, 128),
)
POOLED_BLOCKS = 5  # an automatic tower this deep gets two pooling blocks
SMALL_BOARDS = (9, 13)
DENSE_WIDTH = 4  # times as many channels, where there is one cell
LONG_RUN = 50  # core-minutes
# From so many core-minutes on, the default search is wider. It costs a short run about what it gains.
WIDE_RUN, WIDE_SEARCH = 400, untuned("gumbel", simulations=48, candidates=16)
LONG_FINAL_RATE = 0.02
GPU_CORES = 300  # a rough guess at how many cores a GPU is worth
GPU_WORKERS = {"local": 14, "ray": 4}  # more threads only queue for Python, and more processes for the card
TRAINER_CORES = 2  # beside a GPU: for the scheduler, and for drawing batches
GAMES_AT_ONCE = 32, 256  # for each worker, on a CPU and on a GPU
GAMES_PER_CORE_MINUTE = 500
USUAL_TREE_BYTES, MOST_TREE_BYTES = 2 << 30, 16 << 30


def workers_device(settings: Settings, device: str) -> str:
    """That of the trainer, `device`, unless the workers are on a cluster."""
    if settings.runtime.address is None:
        return device
    return "cuda" if settings.runtime.gpus else "cpu"


def with_small_boards(settings: Settings, game: Game) -> Settings:
    """A new network for a large board learns the game on smaller ones too."""
    unset = settings.game.sizes is None and settings.run.from_ is None and settings.net.path is None
    if not (unset and game.any_size and methods.named(settings.method).mixes_sizes):
        return settings
    smaller = [size for size in SMALL_BOARDS if size + 2 < game.rows]
    return replace(settings, game=replace(settings.game, sizes=[*smaller, game.rows] if smaller else []))


def default_workers(settings: Settings, cores: int, device: str) -> int:
    if device == "cpu":
        return cores
    return min(max(2, cores - TRAINER_CORES), GPU_WORKERS[settings.runtime.name])


def resolved(settings: Settings, game: Game, cores: int, device: str, free_search: bool = False) -> Settings:
    """`settings` with every choice that shapes the run made. They are stored, so they never change.

    `free_search` says that neither the user nor a stored run has chosen the search.
    """
    run, net, play, gpu = (
        settings.run,
        settings.net,
        settings.play,
        workers_device(settings, device) == "cuda",
    )
    method = methods.named(settings.method)
    workers = settings.workers or default_workers(settings, cores, workers_device(settings, device))
    effort = min(
        (run.games or inf) / GAMES_PER_CORE_MINUTE,
        (run.minutes or inf) * (GPU_CORES if gpu else workers * hardware.core_speed()),
    )
    effort_on_81 = effort * min(1, 81 / game.area)
    if free_search and effort_on_81 > WIDE_RUN and settings.search == Settings().search:
        settings = replace(settings, search=replace(WIDE_SEARCH))
    _, blocks, channels = next(tower for tower in TOWERS if effort_on_81 <= tower[0])
    blocks = min(blocks, 2) if game.area <= 16 else blocks
    channels = max(channels, 32 if game.area <= 16 else method.fewest_channels)
    dense = (
        game.area == 1 and method.has_dense_layers and net.path is None if net.dense is None else net.dense
    )
    channels *= DENSE_WIDTH if dense else 1
    pooled = blocks >= POOLED_BLOCKS and not (net.blocks or net.path or dense)
    pooling = 2 * pooled if net.pooling is None else net.pooling
    node_bytes = method.node_bytes(game, net.channels or channels) + 12 * game.actions
    tree_bytes = 4 * settings.search.simulations * node_bytes
    parallel = min(GAMES_AT_ONCE[gpu], -(-(run.games or 10**9) // 8), max(1, USUAL_TREE_BYTES // tree_bytes))
    parallel = play.parallel or parallel
    if parallel * tree_bytes > MOST_TREE_BYTES:
        raise UserError(
            f"play.parallel × search.simulations needs over {MOST_TREE_BYTES >> 30} GB of trees a worker"
        )
    # A confident network plays one opening over and over, unless the game itself varies, as Go's komi does.
    random_share = (0.3 if game.vary else 0.8) if play.random_share is None else play.random_share
    # Early games go stale within seconds, but the window must hold those that end at about the same time.
    window = max(SMALLEST_WINDOW, 15 * parallel * workers)
    batch = 1024 if gpu and device == "cuda" else 256 if effort > LONG_RUN else 128
    final_rate = LONG_FINAL_RATE if effort > WIDE_RUN else FINAL_RATE
    final_rate = final_rate if settings.train.final_rate is None else settings.train.final_rate
    return replace(
        settings,
        game=replace(settings.game, sizes=settings.game.sizes or []),
        net=replace(
            net, blocks=net.blocks or blocks, channels=net.channels or channels, pooling=pooling, dense=dense
        ),
        play=replace(play, parallel=parallel, random_share=random_share),
        replay=replace(settings.replay, window=settings.replay.window or window),
        train=replace(settings.train, batch=settings.train.batch or batch, final_rate=final_rate),
    )
