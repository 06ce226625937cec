"""How many positions a second the trainer's side can take in: through Ray, into the replay and onto disk.

    python benchmarks/intake.py RUN_DIR

Actors that hand back RUN_DIR's stored games stand in for workers, each report as large as one worker's
share of a 500-worker run. The learner is left idle, since it would run on a GPU.
"""

import argparse
import tempfile
import time

from azero.alphazero.episodes import concatenate
from azero.alphazero.settings import EvalSettings, RunSettings, Settings, resolved
from azero.network import checkpoint as checkpoints
from azero.plugins import Sources
from azero.runs.folder import RunFolder
from azero.runs.ray_runtime import RayRuntime
from azero.runs.scheduler import Loop
from azero.runs.state import State
from azero.runs.worker import Report, Spec

WORKERS, SLICE_SECONDS = 500, 5


class StandIn:
    def __init__(self, episodes):
        self.episodes = episodes

    def work(self, task, weights):
        return Report(seconds=task.seconds, version=task.version, episodes=self.episodes)


class Replaying(RayRuntime):
    episodes = None

    def spawn(self, spec, seed):
        return self._ray.remote(StandIn).remote(self.episodes)


class IntakeOnly(Loop):
    def _backlog(self):
        return 0.0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--seconds", type=float, default=32)
    arguments = parser.parse_args()
    stored, game = RunFolder(arguments.run), checkpoints.read(checkpoints.find(arguments.run)).matching_game()
    header, _ = next(stored.states(repair=False))
    rate = header["counters"]["positions"] / header["counters"]["worker_seconds"]
    episodes = concatenate([stored.read_replay(name) for name, _ in header["replay"]["files"]])
    episodes = episodes.between(0, round(SLICE_SECONDS * rate * episodes.games / episodes.rows))

    settings = Settings(run=RunSettings(minutes=arguments.seconds / 60), eval=EvalSettings(games=0))
    settings = resolved(settings, game, 2, "cpu")
    with tempfile.TemporaryDirectory() as path, RunFolder(path) as folder:
        runtime = Replaying(settings.runtime, 2, "cpu")
        runtime.episodes = episodes
        try:
            loop = IntakeOnly(
                State(settings, game, Sources(), "cpu", folder),
                runtime,
                Spec(game, settings, None, "cpu"),
                id,
            )
            started = time.process_time()
            counters = loop.run().counters
            busy = (time.process_time() - started) / counters.seconds
        finally:
            runtime.close()
    intake, size = (
        counters.positions / counters.seconds,
        sum(column.nbytes for column in episodes) / episodes.rows,
    )
    print(f"one worker makes {rate:,.0f} positions a second, of {size:.0f} bytes each")
    print(f"the trainer takes in {intake:,.0f} a second, on {busy:.2f} cores")
    print(f"that is {intake / rate:,.0f} workers (goal {WORKERS})")


if __name__ == "__main__":
    main()
