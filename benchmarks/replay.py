"""The replay buffer at its default capacity and ten times that, filled with copies of a run's games."""

import argparse
import time

import numpy as np
import psutil

import azero
from azero.alphazero.episodes import concatenate
from azero.alphazero.replay import Replay
from azero.alphazero.settings import ReplaySettings
from azero.network.encoding import new_encoder
from azero.runs.folder import RunFolder

BATCH, BATCHES = 128, 300


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    folder = RunFolder(parser.parse_args().run)
    agent, (state, _) = azero.load(folder.path), next(folder.states(repair=False))
    episodes = concatenate([folder.read_replay(name) for name, _ in state["replay"]["files"]])
    encoder, rng = new_encoder(agent.game, *agent.checkpoint.net.inputs), np.random.default_rng(0)
    warm = Replay(encoder, ReplaySettings())
    warm.add(episodes)
    warm.sample(BATCH, rng)
    for share in (1, 10):
        capacity = share * ReplaySettings().capacity
        replay, started = (
            Replay(encoder, ReplaySettings(capacity=capacity, window=capacity)),
            time.perf_counter(),
        )
        while replay.total < 1.5 * capacity:  # so that old games are dropped too
            replay.add(episodes)
        filled = time.perf_counter()
        for _ in range(BATCHES):
            replay.sample(BATCH, rng)
        print(
            f"{len(replay):,} positions: {replay.total / (filled - started):,.0f} added a second,",
            f"{(time.perf_counter() - filled) / BATCHES * 1000:.2f} ms a batch of {BATCH},",
            f"{psutil.Process().memory_info().rss >> 20:,} MB for the process",
        )


if __name__ == "__main__":
    main()
