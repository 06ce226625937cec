"""MuZero's self-play beside AlphaZero's, and the cost of prioritized sampling, on one core.

    python benchmarks/muzero.py MUZERO_RUN ALPHAZERO_RUN

The two networks must be for one game, with towers of one size. The exit status is 1 if a goal is missed.
"""

import argparse
import sys

import numpy as np
import psutil

from azero.alphazero.episodes import concatenate
from azero.alphazero.settings import ReplaySettings, Settings
from azero.network import checkpoint as checkpoints
from azero.network.settings import NetSettings
from azero.plugins import Sources
from azero.runs.bench import rate
from azero.runs.sizing import resolved
from azero.runs.training import Training
from azero.runs.worker import Play, Spec, Worker

SPEED_GOAL, COST_GOAL, POSITIONS = 0.5, 0.05, 1_000_000
ROUNDS, SECONDS = 3, 5  # a run gives its workers new weights, which empties their caches, this often


def selfplay(stored, game):
    """Each network's simulations a second, taken in turns, and the last one's games."""
    settings = [resolved(Settings(net=NetSettings(**vars(each.net))), game, 1, "cpu") for each in stored]
    specs = [Spec(game, each, Sources(), "cpu") for each in settings]
    workers, reports = [Worker(spec, [0], each) for spec, each in zip(specs, stored, strict=True)], [[], []]
    for _ in range(1 + ROUNDS):
        for worker, checkpoint, own in zip(workers, stored, reports, strict=True):
            own.append(worker.work(Play(0, SECONDS), checkpoint.to_bytes()))
    speeds = [sum(r.simulations for r in own[1:]) / sum(r.seconds for r in own[1:]) for own in reports]
    return speeds, concatenate([r.episodes for r in reports[1] if r.episodes is not None])


def sampling(net, game, episodes):
    """The seconds of a step, and of its drawing and reprioritizing when every priority is the lowest."""
    replay = ReplaySettings(POSITIONS, POSITIONS, priority=1.0)
    settings = resolved(Settings(net=NetSettings(**vars(net)), replay=replay), game, 1, "cpu")
    state, rng = Training(settings, game, Sources(), "cpu"), np.random.default_rng(0)
    replay, batch = state.replay, settings.train.batch
    state.learner.use_threads(1)
    while len(replay) < POSITIONS:
        replay.add(episodes._replace(values=np.repeat(episodes.outcomes, episodes.lengths).astype("f")))

    def draw():
        replay.draw(batch, rng)
        replay.reprioritize(np.zeros(batch))
        return 1

    drawing, lesson = 1 / rate(draw, 1), replay.lesson(batch, rng)
    return 1 / rate(lambda: state.learner.step(lesson, 0) or 1, 2), drawing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs=2)
    stored = [checkpoints.read(checkpoints.find(each)) for each in parser.parse_args().networks]
    if [each.method for each in stored] != ["muzero", "alphazero"] or stored[0].net != stored[1].net:
        sys.exit("give a MuZero network, then an AlphaZero one of the same size")
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:1])
    game = stored[1].matching_game(stored[0].matching_game())
    (ours, theirs), episodes = selfplay(stored, game)
    print(f"Simulations a second: MuZero {ours:,.0f}, AlphaZero {theirs:,.0f}: {ours / theirs:.2f}x")
    step, drawing = sampling(stored[1].net, game, episodes)
    print(f"Prioritized sampling: {1000 * drawing:.2f} ms, {drawing / step:.1%} of a step")
    sys.exit(ours < SPEED_GOAL * theirs or drawing > COST_GOAL * step)


if __name__ == "__main__":
    main()
