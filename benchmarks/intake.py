"""How many positions a second the trainer's side can take in: through Ray, into the replay and onto disk.

    python benchmarks/intake.py RUN_DIR

Actors that hand back RUN_DIR's stored games stand in for workers, each report as large as one worker's
share of a 500-worker run. The learner is left idle, since it would run on a GPU.
"""

import argparse
import tempfile
import time

from azero.alphazero.episodes import concatenate
from azero.alphazero.settings import EvalSettings, RunSettings, Settings
from azero.network import checkpoint as checkpoints
from azero.plugins import Sources
from azero.runs.folder import RunFolder
from azero.runs.ray_runtime import RayRuntime
from azero.runs.scheduler import Scheduler
from azero.runs.sizing import resolved
from azero.runs.state import stored_games
from azero.runs.training import Training
from azero.runs.worker import Report, Spec

SLICE_SECONDS = 5


class StandIn:
    def __init__(self, episodes):
        self.episodes = episodes

    def work(self, task, weights):
        return Report(task.seconds, self.episodes, [task.version] * self.episodes.games, back_end="none")


class Replaying(RayRuntime):
    episodes = None

    def spawn(self, spec, seed):
        return self._ray.remote(StandIn).remote(self.episodes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--seconds", type=float, default=32)
    arguments = parser.parse_args()
    stored, game = RunFolder(arguments.run), checkpoints.read(checkpoints.find(arguments.run)).matching_game()
    header, _ = stored.newest_state()
    rate = header["counters"]["positions"] / header["counters"]["worker_seconds"]
    episodes = concatenate(stored_games(stored, game))
    episodes = episodes.between(0, round(SLICE_SECONDS * rate * episodes.games / episodes.rows))

    settings = Settings(run=RunSettings(minutes=arguments.seconds / 60), eval=EvalSettings(games=0))
    settings = resolved(settings, game, 2, "cpu")
    with tempfile.TemporaryDirectory() as path, RunFolder(path) as folder:
        runtime = Replaying(settings.runtime, 2, "cpu")
        runtime.episodes = episodes
        try:
            state = Training(settings, game, Sources(), "cpu", folder.path)
            scheduler = Scheduler(state, runtime, Spec(game, settings, Sources(), "cpu"), lambda *shown: None)
            scheduler.sharing.backlog = lambda: 0.0
            started, counters = time.process_time(), state.counters
            scheduler.run()
            busy = (time.process_time() - started) / counters.seconds
        finally:
            runtime.close()
    intake, size = (
        counters.positions / counters.seconds,
        sum(column.nbytes for column in episodes) / episodes.rows,
    )
    print(f"one worker makes {rate:,.0f} positions a second, of {size:.0f} bytes each")
    print(f"the trainer takes in {intake:,.0f} a second, on {busy:.2f} cores")
    print(f"that is {intake / rate:,.0f} workers")


if __name__ == "__main__":
    main()
