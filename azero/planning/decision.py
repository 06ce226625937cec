"""Decision-time planning: think about the current state only, choose a move, and forget the rest."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike

from azero.planning.agents import Agent, kernel_rng
from azero.planning.models import (
    Environment,
    SampleModel,
    checked_index,
    checked_policy,
    checked_values,
    imagined,
    table_of,
)
from azero.planning.tables import (
    END,
    FORBIDDEN,
    NONE,
    Table,
    best_target,
    draw,
    draw_action,
    epsilon_greedy,
    expected_target,
    reach,
    specialised,
)
from azero.validation import check_counts
from games.errors import UserError
from games.jit.compiler import lean_kernel

NEGLIGIBLE = 1e-4  # a rollout with no depth limit stops when the discount falls to this,
LONGEST = 10_000  # or after this many steps


@dataclass(eq=False)
class FixedPolicy(Agent):
    """Follows `policy`: probabilities (states, actions), or one action a state. None is uniformly random."""

    policy: ArrayLike | None = None

    def begin(self, problem: Environment, rng: np.random.Generator) -> None:
        super().begin(problem, rng)
        self._policy, self._bits = _policy_or_random(self.policy, problem), kernel_rng(rng)

    def act(self, state: int) -> int:
        return draw_action(self._policy, checked_index("a state", state, self.problem.states), self._bits)


def _policy_or_random(policy: ArrayLike | None, problem: Environment) -> np.ndarray:
    return problem.random_policy() if policy is None else checked_policy(policy, problem)


@dataclass(kw_only=True, eq=False)
class Planner(Agent):
    """An agent that searches afresh for each move. Subclasses write `search`."""

    values: ArrayLike = 0.0  # what a state is taken to be worth where the search stops: one, or (states,)
    model: SampleModel | None = None  # what to plan with; None is the problem itself, as it is at step 0

    def begin(self, problem: Environment, rng: np.random.Generator) -> None:
        super().begin(problem, rng)
        self._model = model = self.model or problem
        if (model.states, model.actions) != (problem.states, problem.actions):
            raise UserError("the planner's model and the problem differ in their states or actions")
        self._world, self._bits = imagined(model, rng), kernel_rng(rng)
        self._values, self._blank = checked_values(self.values, model), model.action_values()
        self._gamma = float(model.gamma)

    def on(self, problem: Environment, seed: int = 0) -> Self:
        """Get ready to answer `act` and `action_values` outside a run. Returns the planner."""
        self.begin(problem, np.random.default_rng(seed))
        return self

    @abstractmethod
    def search(self, state: int, q: np.ndarray) -> None:
        """Estimate each action's value in `q` (actions,). It comes in as 0, or -inf if not allowed."""

    def action_values(self, state: int) -> np.ndarray:
        """(actions,): what one search makes of each action."""
        state = checked_index("a state", state, self.problem.states)
        q = self._blank[state].copy()
        self.search(state, q)
        return q

    def act(self, state: int) -> int:
        return epsilon_greedy(self.action_values(state), 0.0, self._bits)


@lean_kernel
def _back_up_layers(
    table: Table,
    found: np.ndarray,
    distance: np.ndarray,
    depth: int,
    leaves: np.ndarray,
    gamma: float,
    layers: np.ndarray,
    q: np.ndarray,
) -> None:
    """Expectimax from `found[0]`. A state met twice at one depth is valued only once."""
    deeper, here = layers[0], layers[1]
    for state in found:
        deeper[state] = leaves[state]
    for level in range(depth - 1, 0, -1):
        for state in found:
            if distance[state] > level:
                break
            here[state] = best_target(table, state, deeper, gamma)
        deeper, here = here, deeper
    for action in range(len(q)):
        q[action] = expected_target(table, found[0], action, deeper, gamma)
    for state in found:
        distance[state] = NONE


@dataclass(kw_only=True, eq=False)
class HeuristicSearch(Planner):
    """Looks `depth` steps ahead over every action and outcome, and backs `values` up from there."""

    depth: int = 2

    def __post_init__(self) -> None:
        check_counts(1, LONGEST, depth=self.depth)

    def begin(self, problem: Environment, rng: np.random.Generator) -> None:
        super().begin(problem, rng)
        self._table, self._anything = table_of(self._model, "heuristic search"), self._model.random_policy()
        self._found, self._distance = np.empty(problem.states, np.int64), np.full(problem.states, NONE)
        self._layers = np.empty((2, problem.states))
        self.examined = 0  # states, summed over the run's searches

    def search(self, state: int, q: np.ndarray) -> None:
        table, depth, self._found[0] = self._table, int(self.depth), state
        found = self._found[: reach(table, self._anything, self._found, 1, self._distance, depth)]
        _back_up_layers(table, found, self._distance, depth, self._values, self._gamma, self._layers, q)
        self.examined += len(found)


@register_jitable(_nrt=False)  # compiled in a kernel, and plain Python outside one
def play_out(
    world: Any, state: int, policy: np.ndarray, depth: int, values: np.ndarray, gamma: float, rng: np.ndarray
) -> float:
    """The return of following `policy` from `state` for at most `depth` steps, and then trusting `values`."""
    total, discount = 0.0, 1.0
    for _ in range(depth):
        if state == END:
            break
        state, reward = draw(world, state, draw_action(policy, state, rng), rng)
        total += discount * reward
        discount *= gamma
    return total if state == END else total + discount * values[state]


@dataclass(kw_only=True, eq=False)
class SamplingPlanner(Planner):
    """A planner that judges states by playing them out."""

    policy: ArrayLike | None = None  # the base policy, as `FixedPolicy` takes it
    depth: int | None = None  # a simulation's most steps; None is until the discount is negligible

    def __post_init__(self) -> None:
        check_counts(1, 100 * LONGEST, depth=self.depth)

    def begin(self, problem: Environment, rng: np.random.Generator) -> None:
        super().begin(problem, rng)
        self._policy = _policy_or_random(self.policy, self._model)
        horizon = math.log(NEGLIGIBLE, max(self._gamma, NEGLIGIBLE)) if self._gamma < 1 else LONGEST
        self._depth = int(self.depth or min(math.ceil(horizon), LONGEST))


@lean_kernel
def _average_rollouts(
    world: Any,
    state: int,
    rollouts: int,
    policy: np.ndarray,
    depth: int,
    values: np.ndarray,
    gamma: float,
    q: np.ndarray,
    rng: np.ndarray,
) -> None:
    for action in range(len(q)):
        if q[action] != FORBIDDEN:
            for _ in range(rollouts):
                successor, reward = draw(world, state, action, rng)
                q[action] += reward + gamma * play_out(
                    world, successor, policy, depth - 1, values, gamma, rng
                )
            q[action] /= rollouts


@dataclass(kw_only=True, eq=False)
class Rollout(SamplingPlanner):
    """Tries each action `rollouts` times, following the base policy after it, and takes the best mean."""

    rollouts: int = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        check_counts(rollouts=self.rollouts)

    def search(self, state: int, q: np.ndarray) -> None:
        how = self._policy, self._depth, self._values, self._gamma
        specialised(_average_rollouts, self._world)(
            self._world, state, int(self.rollouts), *how, q, self._bits
        )
