"""A distribution model as arrays, and the kernels that every planner is made of.

States and actions are numbers from 0. A *pair* is `state * actions + action`. An action that a state does
not allow has no outcomes, and its action value is minus infinity everywhere in this package.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numba.extending import overload

from games.jit.compiler import inline_kernel, kernel, lean_kernel
from games.rng import random_below, random_unit

END = -1  # the next state of a transition that ends the episode
NONE = -1  # no entry, in a linked list or an index
FORBIDDEN = -np.inf  # the value of an action that its state does not allow
TIE = 1e-9  # action values this close, relative to their size, differ only by rounding

OUTCOME = np.dtype([("next", "i8"), ("reward", "f8"), ("probability", "f8"), ("cumulative", "f8")])


class Table(NamedTuple):
    """The outcomes of `pair` are `outcomes[first[pair] : first[pair + 1]]`. One more row holds the starts."""

    first: np.ndarray  # (states * actions + 2,)
    outcomes: np.ndarray  # of OUTCOME
    actions: int


def kernel_or_method[F: Callable[..., Any]](function: F) -> F:
    """Let one loop serve both arrays and plain Python objects.

    In a kernel, the result is `function`. Called from Python, as it is from a kernel's `py_func`, it calls
    the method of the same name on its first argument.
    """

    @functools.wraps(function)
    def call(owner: Any, *arguments: Any) -> Any:
        return getattr(owner, function.__name__)(*arguments)

    overload(call, jit_options={"_nrt": False, "forceinline": True}, strict=False)(lambda *_: function)
    return cast(F, call)


def specialised[F: Callable[..., Any]](loop: F, world: Any) -> F:
    """The kernel `loop` if `world` is a `Table`, and otherwise the same code as plain Python."""
    return loop if isinstance(world, Table) else cast(Any, loop).py_func


@inline_kernel
def draw_outcome(table: Table, row: int, rng: np.ndarray) -> tuple[int, float]:
    low, high = table.first[row], table.first[row + 1] - 1
    if low < high:
        point = random_unit(rng)
        while low < high:
            middle = (low + high) // 2
            if table.outcomes[middle].cumulative < point:
                low = middle + 1
            else:
                high = middle
    return table.outcomes[low].next, table.outcomes[low].reward


@kernel_or_method
def draw(table: Table, state: int, action: int, rng: np.ndarray) -> tuple[int, float]:
    """A sampled next state (or END) and reward."""
    return draw_outcome(table, state * table.actions + action, rng)


@kernel_or_method
def draw_start(table: Table, rng: np.ndarray) -> int:
    return draw_outcome(table, len(table.first) - 2, rng)[0]


@inline_kernel
def expected_target(table: Table, state: int, action: int, values: np.ndarray, gamma: float) -> float:
    """The expected update: the mean of reward + gamma * values[next] over all outcomes."""
    pair = state * table.actions + action
    if table.first[pair] == table.first[pair + 1]:
        return FORBIDDEN
    total = 0.0
    for i in range(table.first[pair], table.first[pair + 1]):
        outcome = table.outcomes[i]
        future = 0.0 if outcome.next == END else values[outcome.next]
        total += outcome.probability * (outcome.reward + gamma * future)
    return total


@inline_kernel
def best_target(table: Table, state: int, values: np.ndarray, gamma: float) -> float:
    """The Bellman optimality update of one state."""
    best = FORBIDDEN
    for action in range(table.actions):
        best = max(best, expected_target(table, state, action, values, gamma))
    return best


@inline_kernel
def best_value(q: np.ndarray, state: int) -> float:
    """The greatest of `q[state]`, or 0 at END."""
    if state == END:
        return 0.0
    best = q[state, 0]
    for action in range(1, q.shape[1]):
        best = max(best, q[state, action])
    return best


@lean_kernel
def epsilon_greedy(q: np.ndarray, epsilon: float, rng: np.ndarray) -> int:
    """An action for the values `q` (actions,): any allowed one with chance `epsilon`, else a random best."""
    explore = epsilon > 0 and random_unit(rng) < epsilon
    choice, best, ties = 0, FORBIDDEN, 0
    for action in range(len(q)):
        value = 0.0 if explore and q[action] != FORBIDDEN else q[action]
        if value > best:
            choice, best, ties = action, value, 1
        elif value == best:
            ties += 1
            if random_below(rng, ties) == 0:
                choice = action
    return choice


@inline_kernel
def draw_action(policy: np.ndarray, state: int, rng: np.ndarray) -> int:
    """An action from `policy`, whose shape is (states, actions) and whose rows sum to 1."""
    point, choice = random_unit(rng), 0
    for action in range(policy.shape[1]):
        if policy[state, action] > 0:
            choice = action
            point -= policy[state, action]
            if point < 0:
                break
    return choice


@kernel
def greedy_policy(q: np.ndarray) -> np.ndarray:
    """The policy (states, actions) that shares each state's probability among its best actions in `q`."""
    policy = np.zeros(q.shape)
    for state in range(len(q)):
        best = best_value(q, state)
        ties = 0
        for action in range(q.shape[1]):
            if q[state, action] >= best - TIE * abs(best):
                policy[state, action] = 1.0
                ties += 1
        for action in range(q.shape[1]):
            policy[state, action] /= ties
    return policy


@lean_kernel
def reach(
    table: Table, policy: np.ndarray, found: np.ndarray, roots: int, distance: np.ndarray, depth: int
) -> int:
    """Extend `found[:roots]` with the states that `policy` can reach in `depth` steps, nearest first.

    `distance` (states,) comes in as NONE throughout, and is filled in for those found. Returns their number.
    """
    for i in range(roots):
        distance[found[i]] = 0
    head, size = 0, roots
    while head < size and distance[found[head]] < depth:
        state = found[head]
        head += 1
        for action in range(table.actions):
            if policy[state, action] > 0:
                pair = state * table.actions + action
                for i in range(table.first[pair], table.first[pair + 1]):
                    successor = table.outcomes[i].next
                    if successor != END and distance[successor] == NONE:
                        distance[successor] = distance[state] + 1
                        found[size] = successor
                        size += 1
    return size
