"""Planning on a given model: where to update (uniform or on-policy), and how (expected or sample)."""

from typing import Any, NamedTuple

import numpy as np

from azero.planning.models import SampleModel, Seed, imagined, table_of
from azero.planning.tables import (
    END,
    FORBIDDEN,
    best_value,
    draw,
    draw_start,
    epsilon_greedy,
    expected_target,
    greedy_policy,
    specialised,
)
from azero.validation import check_choice, check_counts, check_fractions
from games.errors import UserError
from games.jit.compiler import lean_kernel
from games.rng import new_rng


class _Sweep(NamedTuple):
    on_policy: bool
    expected: bool
    gamma: float
    epsilon: float
    alpha: float  # 0 stands for 1 / (the pair's number of updates)
    step_limit: int
    q: np.ndarray  # (states, actions)
    values: np.ndarray  # (states,): the greatest of each row of q
    counts: np.ndarray  # (states, actions)


@lean_kernel
def _update(
    world: Any, sweep: _Sweep, updates: int, state: int, place: int, rng: np.ndarray
) -> tuple[int, int]:
    """Returns where it stops: `state`, and `place`, which is the episode's age or the sweep's action."""
    q, values = sweep.q, sweep.values
    for _ in range(updates):
        if sweep.on_policy:
            if state == END or place >= sweep.step_limit:
                state, place = draw_start(world, rng), 0
            action = epsilon_greedy(q[state], sweep.epsilon, rng)
        else:
            while state == END or place == q.shape[1] or q[state, place] == FORBIDDEN:
                if state == END or place == q.shape[1]:
                    state, place = (state + 1) % len(q), 0
                else:
                    place += 1
            action = place
        place += 1
        sweep.counts[state, action] += 1
        successor, reward = END, 0.0
        if sweep.on_policy or not sweep.expected:
            successor, reward = draw(world, state, action, rng)
        if sweep.expected:
            q[state, action] = expected_target(world, state, action, values, sweep.gamma)
        else:
            target = reward + (0.0 if successor == END else sweep.gamma * values[successor])
            alpha = sweep.alpha if sweep.alpha > 0 else 1 / sweep.counts[state, action]
            q[state, action] += alpha * (target - q[state, action])
        values[state] = best_value(q, state)
        if sweep.on_policy:
            state = successor
    return state, place


class Sweeper:
    """Improves action values one pair at a time.

    `order` is "uniform" (all pairs in turn) or "trajectory" (along imagined ε-greedy episodes). `update` is
    "expected", which needs a distribution model, or "sample", whose step size is `alpha` or, if that is
    None, 1 over the pair's number of updates.
    """

    def __init__(
        self,
        model: SampleModel,
        order: str = "uniform",
        update: str = "expected",
        epsilon: float = 0.1,
        alpha: float | None = None,
        seed: Seed = 0,
    ) -> None:
        check_choice("order", order, ("uniform", "trajectory"))
        check_choice("update", update, ("expected", "sample"))
        check_fractions(epsilon=epsilon, alpha=alpha)
        if alpha == 0:
            raise UserError("alpha must be above 0")
        expected = update == "expected"
        self._world = table_of(model, "an expected update") if expected else imagined(model, seed)
        self.q = model.action_values()  # (states, actions)
        settings = float(model.gamma), float(epsilon), float(alpha or 0), int(model.step_limit)
        tables = self.q, np.zeros(model.states), np.zeros(self.q.shape, np.int64)
        self._sweep = _Sweep(order == "trajectory", expected, *settings, *tables)
        self._position, self._rng = (END, 0), new_rng(seed)

    def plan(self, updates: int) -> "Sweeper":
        """Make so many more updates. Returns the sweeper."""
        check_counts(0, updates=updates)
        loop = specialised(_update, self._world)
        self._position = loop(self._world, self._sweep, int(updates), *self._position, self._rng)
        return self

    @property
    def policy(self) -> np.ndarray:
        """The greedy policy's probabilities (states, actions)."""
        return greedy_policy(self.q)
