"""What a simulation of a game in plain Python costs, beyond the game's own methods and the network.

The game is examples/nim.py. Search's calls of its methods are recorded, then timed again by themselves.
"""

import runpy
import time
from pathlib import Path

import numpy as np

import games
from azero.arena.match import openings
from azero.network.encoding import Outputs, new_encoder
from azero.search.mcts.search import MCTS
from azero.search.mcts.searcher import Searcher
from azero.search.player import Budget
from azero.search.settings import SearchSettings

METHODS = ("copy", "to_play", "legal", "play", "outcome", "planes")
EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "nim.py"


def searched(kind):
    """Seconds outside the network, and simulations, for 32 positions at once."""
    game, rng = games.from_class(kind), np.random.default_rng(0)

    def network(planes):
        values = rng.random((2, len(planes)), np.float32) - 0.5
        return Outputs(
            rng.random((len(planes), game.actions), np.float32), *values, np.zeros((len(planes), 0))
        )

    mcts, supply = (
        MCTS(game, new_encoder(game, 0, True), network, SearchSettings(proofs=False)),
        openings(game, 0),
    )
    positions, started = [next(supply) for _ in range(32)], time.perf_counter()
    for _ in Searcher(mcts, 0).run(positions, Budget(200)):
        pass
    return time.perf_counter() - started - mcts.seconds, int(mcts.forest.statuses["started"].sum())


def own_seconds():
    kind, calls = runpy.run_path(str(EXAMPLE))["Nim"], []
    plain = {name: getattr(kind, name) for name in METHODS}

    def recorded(method):
        def call(self, *arguments):
            calls.append((method, plain["copy"](self), arguments))
            return method(self, *arguments)

        return call

    for name, method in plain.items():
        setattr(kind, name, recorded(method))
    searched(kind)
    started = time.perf_counter()
    for method, position, arguments in calls:
        method(position, *arguments)
    return time.perf_counter() - started


def main():
    seconds, simulations = min(searched(runpy.run_path(str(EXAMPLE))["Nim"]) for _ in range(7))
    own = min(own_seconds() for _ in range(3))
    total, own = (1e6 * each / simulations for each in (seconds, own))
    print(f"{total:.1f} µs a simulation, of which the game takes {own:.1f} and azero {total - own:.1f}")


if __name__ == "__main__":
    main()
