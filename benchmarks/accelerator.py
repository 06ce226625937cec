"""How busy a run keeps a GPU, shown without one: a stand-in drives the real scheduling code.

It does one job at a time at a stated speed, answers at random and learns nothing.
Other arguments are settings of the run.
"""

import argparse
import tempfile
import threading
import time

import numpy as np

from azero import cli, hardware
from azero.alphazero.learner import Learner
from azero.alphazero.method import Method
from azero.network.inference import Inference


class Card:
    def __init__(self, latency):
        self.latency, self.jobs, self._free, self._lock = latency, [], 0.0, threading.Lock()

    def work(self, kind, seconds):
        with self._lock:
            start = max(time.monotonic(), self._free)
            self._free = end = start + seconds
            self.jobs.append((kind, start, end))
        time.sleep(max(0, end + self.latency - time.monotonic()))


def stand_in(card, evaluations, samples):
    class StandInInference(Inference):
        def __post_init__(self):
            super().__post_init__()
            self.name, self._rng, shape = "stand-in", np.random.default_rng(0), self.shape
            widths = {"policy": shape.actions, "ownership": shape.rows * shape.cols}
            self._answers = {
                head: self._rng.random((1 << 13, widths.get(head, 1)), "f") - 0.5 for head in shape.heads
            }

        def load(self, checkpoint):
            """Its answers depend on no weights."""

        def run(self, planes):
            if self.device == "cuda":
                card.work("inference", len(planes) / evaluations)
            first = self._rng.integers(1 + len(self._answers["value"]) - len(planes))
            return {head: each[first : first + len(planes)] for head, each in self._answers.items()}

    class StandInLearner(Learner):
        def __init__(self, shape, settings, sources, device, seed, timed):
            super().__init__(shape, settings, sources, "cpu", seed, timed=False)

        def step(self, lesson, progress):
            self.steps += 1
            card.work("training", len(lesson.value) / samples)

    hardware.choose_device = lambda device: "cuda" if device == "auto" else device
    Method.inference = lambda self, shape, **options: StandInInference(shape, **options)
    Method.learner = lambda self: StandInLearner


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=0.0005, help="seconds added to each answer")
    parser.add_argument("--evaluations", type=float, default=100_000, help="a second")
    parser.add_argument("--samples", type=float, default=30_000, help="trained on in a second")
    arguments, settings = parser.parse_known_args()
    stand_in(card := Card(arguments.latency), arguments.evaluations, arguments.samples)
    with tempfile.TemporaryDirectory() as folder:
        usual = "run.minutes=1 eval.games=0 net.blocks=1 net.channels=16".split()
        cli.main(["selfplay", *usual, *settings, f"run.dir={folder}/run"])
    began, ended = card.jobs[0][1], card.jobs[-1][2]
    first_step = next(start for kind, start, _ in card.jobs if kind == "training") - began
    busy = sum(end - start for _, start, end in card.jobs) / (ended - began)
    print(f"\nThe stand-in was {busy:.0%} busy, and training began after {first_step:.1f} s.")


if __name__ == "__main__":
    main()
