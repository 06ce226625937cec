"""This machine's speed at each part of a run, on one core."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from azero.alphazero.learner import Learner
from azero.alphazero.settings import Settings
from azero.arena.agent import Agent
from azero.arena.match import openings
from azero.hardware import has_bfloat16
from azero.network.checkpoint import Checkpoint
from azero.network.inference import Inference
from azero.network.settings import PRECISIONS
from azero.plugins import Sources
from azero.runs.training import Training
from azero.runs.worker import Play, Spec, Worker
from azero.search.flat_monte_carlo import Rollout
from azero.search.uct import UCT
from games import Game
from games.contract.fingerprint import first_decision

BATCHES = {"cpu": (1, 16, 64), "cuda": (1, 64, 1024)}


class Figure(NamedTuple):
    part: str
    what: str
    amount: float
    unit: str


def rate(work: Callable[[], float], seconds: float) -> float:
    """How much `work` says it does in a second. A first call, which may compile, is not counted."""
    work()
    done, started = 0.0, time.perf_counter()
    while not done or time.perf_counter() - started < seconds:
        done += work()
    return done / (time.perf_counter() - started)


def figures(
    game: Game, settings: Settings, device: str, trained: Checkpoint | None, seconds: float
) -> Iterator[Figure]:
    """Each takes about `seconds`. Without a `trained` network, one with random weights stands in."""
    state = Training(settings, game, Sources(), device)
    state.learner.use_threads(1)
    checkpoint = trained or state.checkpoint()
    for part, what, player in (
        ("rules", "random playouts", Rollout(2000)),
        ("search", "UCT", UCT(10_000, proofs=False)),
    ):
        speed = rate(lambda: player.analyze(first_decision(game)).simulations, seconds)  # noqa: B023
        yield Figure(part, what, speed, "playouts/s" if part == "rules" else "simulations/s")

    def one_move() -> float:
        position = next(supply)  # a new one each time, or the cache would answer everything
        return agent.analyze(position, 800).simulations

    agent, supply = Agent(checkpoint, game, device=device), openings(game, 0)
    yield Figure(
        "search", f"PUCT on one position, {agent.inference.name}", rate(one_move, seconds), "simulations/s"
    )
    yield from _inference(game, checkpoint, device, seconds / 2)

    worker, weights = Worker(Spec(game, settings, Sources(), device), [0]), checkpoint.to_bytes()
    worker.work(Play(0, 3 * seconds), weights)  # gets past the openings, where the cache answers most
    report = worker.work(Play(0, 5 * seconds), weights)  # a run refills its workers about as often
    what = f"{settings.play.parallel} games at once, {report.back_end}"
    yield Figure("self-play", what, report.simulations / report.seconds, "simulations/s")
    yield Figure(
        "self-play", "of which the network answers", report.evaluations / report.seconds, "evaluations/s"
    )
    yield Figure(
        "self-play",
        "search, rules and bookkeeping",
        100 * (1 - report.inference_seconds / report.seconds),
        "% of the time",
    )

    # Training needs a finished game, which on a large board only a hurried search gives in time.
    hurried = replace(
        settings, play=replace(settings.play, parallel=1), search=replace(settings.search, simulations=2)
    )
    report = Worker(Spec(game, hurried, Sources(), device), [0]).work(Play(0, games=1), weights)
    assert report.episodes is not None
    state.add(report.episodes)
    rng, batch = np.random.default_rng(0), settings.train.batch or 1
    for precision in ["float32"] + ["bfloat16"] * has_bfloat16(device):
        learner = Learner(state.shape, replace(settings.train, precision=precision), Sources(), device, 0)

        def step(learner: Learner = learner) -> float:
            learner.step(state.replay.sample(batch, rng), 0.0)
            learner.take_figures()  # waits for a GPU to finish
            return batch

        yield Figure("training", f"{precision}, batch {batch}", rate(step, seconds), "samples/s")


def _inference(game: Game, checkpoint: Checkpoint, device: str, seconds: float) -> Iterator[Figure]:
    choices = [("cpu", each) for each in PRECISIONS] + [("cuda", "auto")] * (device == "cuda")
    for where, precision in choices:
        inference = Inference(checkpoint.shape(game), where, precision=precision)
        inference.load(checkpoint)
        if precision not in (inference.name, "auto"):  # it is missing here, or too inaccurate
            continue
        for size in BATCHES[where]:
            planes = np.resize(checkpoint.probe, (size, *checkpoint.probe.shape[1:]))
            speed = rate(lambda: len(inference(planes).value), seconds)  # noqa: B023
            yield Figure("inference", f"{inference.name}, batch {size}", speed, "evaluations/s")
