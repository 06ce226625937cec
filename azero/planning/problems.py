"""Problems by name."""

from pathlib import Path

import numpy as np

from azero.planning.grids import DATA
from azero.planning.gym import from_gymnasium
from azero.planning.maze import Maze
from azero.planning.models import MAX_OUTCOMES, Environment, Model, Seed
from azero.planning.racetrack import Racetrack
from azero.planning.tables import END
from azero.planning.transitions import read_table
from azero.validation import check_counts, check_fractions
from games.errors import UserError
from games.paths import user_path


def branching_task(
    states: int = 1000, branching: int = 3, actions: int = 2, ending: float = 0.1, seed: Seed = 0
) -> Model:
    """A random task. An action ends the episode with chance `ending`, or else leads to one of `branching`
    equally likely states. Each outcome has its own reward, drawn once from N(0, 1)."""
    check_counts(states=states, branching=branching, actions=actions)
    check_counts(1, MAX_OUTCOMES, **{"the number of outcomes": states * actions * (branching + 1)})
    check_fractions(ending=ending)
    rng, shape = np.random.default_rng(seed), (states, actions, branching + 1)
    successor = rng.integers(states, size=shape)
    successor[..., -1] = END
    state, action, _ = np.indices(shape, sparse=True)
    chance = [(1 - ending) / branching] * branching + [ending]
    return Model(states, actions, state, action, chance, successor, rng.normal(size=shape))


def load(name: str | Path, gamma: float | None = None) -> Environment:
    """A built-in problem, `gym:ID`, or a file: a table (.csv, .tsv), a racetrack (.track) or else a maze.

    `gamma` replaces the problem's own discount.
    """
    check_fractions(gamma=gamma)
    drawn = {path.stem: path for path in sorted(DATA.iterdir())}
    path = drawn.get(str(name), user_path(name))
    problem: Environment
    if name == "branching":
        problem = branching_task()
    elif str(name).startswith("gym:"):
        problem = from_gymnasium(str(name).removeprefix("gym:"))
    elif not path.is_file():
        raise UserError(f"the problem {str(name)!r} is not a file, gym:ID, {', '.join(drawn)} or branching")
    elif path.suffix.lower() in (".csv", ".tsv"):
        problem = read_table(path)
    else:
        problem = Racetrack.read(path) if path.suffix.lower() == ".track" else Maze.read(path)
    if gamma is not None:
        problem.gamma = gamma
    return problem
