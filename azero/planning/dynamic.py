"""Dynamic programming on a distribution model: value iteration, policy evaluation and RTDP."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from azero.planning.models import Model, Seed, checked_policy, checked_values, table_of
from azero.planning.tables import (
    END,
    NONE,
    Table,
    best_target,
    draw,
    draw_start,
    epsilon_greedy,
    expected_target,
    greedy_policy,
    reach,
)
from azero.validation import check_counts, check_sizes
from games.errors import UserError
from games.jit.compiler import lean_kernel
from games.rng import new_rng

TOLERANCE = 1e-9
MAX_SWEEPS = 100_000


@dataclass(frozen=True)
class Solution:
    values: np.ndarray  # (states,)
    q: np.ndarray  # (states, actions): one step of lookahead on `values`
    start_value: float  # the mean of `values` over the starts
    counts: np.ndarray  # (states,): how often each was updated

    @property
    def policy(self) -> np.ndarray:
        """The greedy policy's probabilities (states, actions)."""
        return greedy_policy(self.q)

    @property
    def updates(self) -> int:
        return int(self.counts.sum())


@lean_kernel
def _look_ahead(table: Table, values: np.ndarray, gamma: float, q: np.ndarray) -> None:
    for state in range(len(values)):
        for action in range(table.actions):
            q[state, action] = expected_target(table, state, action, values, gamma)


def _solution(model: Model, values: np.ndarray, counts: np.ndarray) -> Solution:
    q = np.empty((model.states, model.actions))
    _look_ahead(model.table, values, float(model.gamma), q)
    return Solution(values, q, float(model.start_probability @ values), counts)


def _converge(sweep: Callable[[], float], tolerance: float) -> int:
    """Repeat `sweep` until the largest change, which it returns, is within `tolerance`. Returns the count."""
    check_sizes(tolerance=tolerance)
    for sweeps in range(1, MAX_SWEEPS + 1):
        if sweep() <= tolerance:
            return sweeps
    raise UserError(
        f"values still change after {MAX_SWEEPS:,} sweeps; if episodes can be endless, lower gamma"
    )


@lean_kernel
def _optimal_sweep(table: Table, values: np.ndarray, gamma: float) -> float:
    change = 0.0
    for state in range(len(values) - 1, -1, -1):  # models tend to number their starts first
        value = best_target(table, state, values, gamma)
        change = max(change, abs(value - values[state]))
        values[state] = value
    return change


def value_iteration(model: Model, tolerance: float = TOLERANCE, initial: ArrayLike = 0.0) -> Solution:
    """Sweep all states, in place, until none changes by more than `tolerance`."""
    table, values = table_of(model, "value iteration"), checked_values(initial, model)
    sweeps = _converge(lambda: _optimal_sweep(table, values, float(model.gamma)), tolerance)
    return _solution(model, values, np.full(model.states, sweeps))


@lean_kernel
def _policy_sweep(
    table: Table, policy: np.ndarray, order: np.ndarray, values: np.ndarray, gamma: float
) -> float:
    change = 0.0
    for i in range(len(order) - 1, -1, -1):  # the farthest from the start first, as value flows backwards
        state, value = order[i], 0.0
        for action in range(table.actions):
            if policy[state, action] > 0:
                value += policy[state, action] * expected_target(table, state, action, values, gamma)
        change = max(change, abs(value - values[state]))
        values[state] = value
    return change


def evaluate_policy(model: Model, policy: ArrayLike, tolerance: float = TOLERANCE) -> Solution:
    """The exact values of `policy`: probabilities (states, actions), or one action a state."""
    table, probabilities = table_of(model, "policy evaluation"), checked_policy(policy, model)
    values, order = np.zeros(model.states), np.arange(model.states)
    sweeps = _converge(
        lambda: _policy_sweep(table, probabilities, order, values, float(model.gamma)), tolerance
    )
    return _solution(model, values, np.full(model.states, sweeps))


def reachable(model: Model, policy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The states that `policy` can reach from the starts, nearest first, and every state's distance."""
    found, distance = np.empty(model.states, np.int64), np.full(model.states, NONE)
    found[: len(model.starts)] = model.starts
    return found[: reach(model.table, policy, found, len(model.starts), distance, model.states)], distance


def greedy_start_value(model: Model, q: np.ndarray, values: np.ndarray, tolerance: float) -> float:
    """What acting greedily on `q` earns from the start. It sweeps only the states that this can reach.

    `values` (states,) is the first guess and is updated, which makes the next evaluation quick.
    """
    policy = greedy_policy(q)
    order = reachable(model, policy)[0]
    _converge(lambda: _policy_sweep(model.table, policy, order, values, float(model.gamma)), tolerance)
    return float(model.start_probability[model.starts] @ values[model.starts])


@lean_kernel
def _rtdp_episode(
    table: Table,
    values: np.ndarray,
    gamma: float,
    counts: np.ndarray,
    q: np.ndarray,
    limit: int,
    rng: np.ndarray,
) -> None:
    state = draw_start(table, rng)
    for _ in range(limit):
        for action in range(table.actions):
            q[action] = expected_target(table, state, action, values, gamma)
        best = epsilon_greedy(q, 0.0, rng)
        values[state] = q[best]
        counts[state] += 1
        state = draw(table, state, best, rng)[0]
        if state == END:
            break


def rtdp(model: Model, episodes: int, initial: ArrayLike = 0.0, seed: Seed = 0) -> Solution:
    """Real-time dynamic programming: act greedily, and update only the states on the way.

    It finds an optimal policy for the states that matter if `initial` is nowhere below the true values.
    """
    check_counts(episodes=episodes)
    table, values = table_of(model, "RTDP"), checked_values(initial, model)
    counts, q, rng = np.zeros(model.states, np.int64), np.empty(model.actions), new_rng(seed)
    for _ in range(episodes):
        _rtdp_episode(table, values, float(model.gamma), counts, q, int(model.step_limit), rng)
    return _solution(model, values, counts)
