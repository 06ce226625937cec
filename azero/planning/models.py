"""What an agent can know of a problem: nothing but its own steps, samples, or the whole distribution."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from azero.planning.tables import END, FORBIDDEN, OUTCOME, Table, greedy_policy
from azero.validation import check_counts, check_fractions
from games.errors import UserError

MAX_PAIRS = 20_000_000
MAX_OUTCOMES = 20_000_000
MAX_NAMED_STATES = 1_000_000
ROUNDING = 2e-3  # probabilities may miss 1 by this much, as three times 0.333 do

Seed = int | list[int] | None
Transition = tuple[Hashable, Hashable, float, Hashable | None, float]  # see `Model.from_transitions`


class Environment(ABC):
    """A problem that can only be lived through: `sample` is asked about the current state alone.

    States and actions are numbers from 0. A subclass sets `states`, `actions` and, if not 1, `gamma`.
    """

    states: int
    actions: int
    gamma: float = 1.0
    step_limit: int = 1_000_000  # an episode that lasts this long is cut short
    truncated: bool = False  # `sample` may set this to cut the episode short; `start` then clears it

    @abstractmethod
    def start(self, rng: np.random.Generator) -> int:
        """The first state of a new episode."""

    @abstractmethod
    def sample(self, state: int, action: int, rng: np.random.Generator) -> tuple[int | None, float]:
        """The next state, or None if the episode ends, and the reward."""

    @cached_property
    def allowed(self) -> np.ndarray:
        """(states, actions): whether the state allows the action."""
        return np.ones((self.states, self.actions), bool)

    def at(self, step: int) -> tuple["Environment", float]:
        """The problem as it stands after `step` real steps, and the step at which it next changes."""
        return self, math.inf

    def action_values(self, initial: float = 0.0) -> np.ndarray:
        """A new table (states, actions): `initial`, or minus infinity where the action is not allowed."""
        check_problem(self)
        if not math.isfinite(initial):
            raise UserError(f"the initial value must be finite, not {initial}")
        return np.where(self.allowed, float(initial), FORBIDDEN)

    def random_policy(self) -> np.ndarray:
        """(states, actions): each allowed action equally likely."""
        return greedy_policy(self.action_values())


class SampleModel(Environment):
    """An environment whose `sample` works from any state, so that a planner can imagine with it."""

    def estimate(self, samples: int, seed: Seed = 0) -> "Model":
        """A distribution model, from `samples` draws of each allowed action and of the start."""
        check_counts(1, MAX_OUTCOMES // int(self.allowed.sum()), samples=samples)
        world = Interpreted(self, seed)
        state, action = (np.repeat(index, samples) for index in np.nonzero(self.allowed))
        drawn = [world.draw(s, a) for s, a in zip(state.tolist(), action.tolist(), strict=True)]
        successor, reward = zip(*drawn, strict=True)
        starts = [world.draw_start() for _ in range(samples)]
        return Model(
            self.states, self.actions, state, action, 1 / samples, successor, reward, starts, self.gamma
        )


class Model(SampleModel):
    """A distribution model: every outcome of every action, with its probability. Runs compiled.

    The five arrays give one outcome an entry, in any order; a single number stands for all entries.
    `next_state` is END (-1) where the episode ends. Episodes start at a random one of `starts`. An action
    with no outcome is not allowed in that state, and a state with none at all ends the episode.
    """

    def __init__(
        self,
        states: int,
        actions: int,
        state: ArrayLike,
        action: ArrayLike,
        probability: ArrayLike,
        next_state: ArrayLike,
        reward: ArrayLike,
        starts: Sequence[int] | np.ndarray | Mapping[int, float] = (0,),
        gamma: float = 1.0,
        state_names: Sequence[Any] | None = None,
        action_names: Sequence[Any] | None = None,
    ) -> None:
        self.states, self.actions, self.gamma = states, actions, float(gamma)
        check_problem(self)
        self.state_names: Sequence[Any] = range(states) if state_names is None else state_names
        self.action_names: Sequence[Any] = range(actions) if action_names is None else action_names
        weights = starts if isinstance(starts, Mapping) else None
        start = _indices("a start", list(starts), 0, states)
        start_weight = np.array(list(weights.values()), float) if weights else np.ones(len(start))
        if not ((start_weight >= 0).all() and 0 < start_weight.sum() < math.inf):
            raise UserError("a model needs a start state, and no start's weight may be negative")
        self.start_probability = np.bincount(start, start_weight / start_weight.sum(), states)
        self.starts = np.flatnonzero(self.start_probability)
        columns = np.broadcast_arrays(
            _indices("a state", state, 0, states) * actions + _indices("an action", action, 0, actions),
            np.asarray(probability, float),
            _indices("a next state", next_state, END, states),
            np.asarray(reward, float),
        )
        self.table = self._tabulate(*(column.ravel() for column in columns))

    def _tabulate(
        self, pair: np.ndarray, chance: np.ndarray, successor: np.ndarray, reward: np.ndarray
    ) -> Table:
        pairs = self.states * self.actions
        check_counts(1, MAX_OUTCOMES, **{"the number of outcomes": len(pair)})
        total, listed = np.bincount(pair, chance, pairs), np.bincount(pair, minlength=pairs) > 0
        for wrong, fault in (
            (pair[~(chance >= 0)], "a probability is negative or not a number"),
            (pair[~np.isfinite(reward)], "a reward is not a finite number"),
            (np.flatnonzero(listed & (abs(total - 1) > ROUNDING)), "the probabilities sum to {:g}, not 1"),
        ):
            if len(wrong):
                state, action = divmod(int(wrong[0]), self.actions)
                where = f"state {self.state_names[state]}, action {self.action_names[action]}"
                raise UserError(f"{where}: {fault.format(total[wrong[0]])}")
        final = np.bincount(pair // self.actions, minlength=self.states) == 0
        successor = np.where(final[successor], END, successor)
        exits = np.flatnonzero(final) * self.actions  # so that every state has a value: here, 0
        rows = np.concatenate([pair, exits, np.full(len(self.starts), pairs)])
        chance = np.concatenate(
            [chance / total[pair], np.ones(len(exits)), self.start_probability[self.starts]]
        )
        order = np.flatnonzero(chance)
        order = order[np.argsort(rows[order], kind="stable")]
        rows = rows[order]
        first = np.concatenate([[0], np.cumsum(np.bincount(rows))])
        outcomes = np.empty(len(order), OUTCOME)
        outcomes["next"] = np.concatenate([successor, np.full(len(exits), END), self.starts])[order]
        outcomes["reward"] = np.concatenate([reward, np.zeros(len(exits) + len(self.starts))])[order]
        outcomes["probability"] = chance[order]
        running = np.concatenate([[0], np.cumsum(chance[order])])
        outcomes["cumulative"] = running[1:] - running[first[rows]]
        return Table(first, outcomes, int(self.actions))

    @staticmethod
    def from_transitions(
        transitions: Iterable[Transition], starts: Iterable[Hashable] | None = None, gamma: float = 1.0
    ) -> "Model":
        """A model from rows of (state, action, probability, next state or None, reward).

        States and actions are any hashable names, numbered in order of first appearance. Episodes start in
        the first row's state, unless `starts` names others.
        """
        states: dict[Hashable, int] = {}
        actions: dict[Hashable, int] = {}
        rows = [
            (
                states.setdefault(state, len(states)),
                actions.setdefault(action, len(actions)),
                probability,
                END if successor is None else states.setdefault(successor, len(states)),
                reward,
            )
            for state, action, probability, successor, reward in transitions
        ]
        if not rows:
            raise UserError("a model needs at least one transition")
        try:
            first = [0] if starts is None else [states[start] for start in starts]
        except KeyError as error:
            raise UserError(f"the start {error} is not a state of the model") from None
        state, action, chance, successor, reward = zip(*rows, strict=True)
        names = list(states), list(actions)
        return Model(
            len(states), len(actions), state, action, chance, successor, reward, first, gamma, *names
        )

    @staticmethod
    def from_function(
        outcomes: Callable[[Any, Any], Iterable[tuple[float, Any, float]]],
        starts: Iterable[Hashable],
        actions: Iterable[Hashable],
        gamma: float = 1.0,
    ) -> "Model":
        """A model of the states that can be reached from `starts`.

        `outcomes(state, action)` gives (probability, next state or None, reward) for each outcome, and
        nothing for an action that is not allowed. It is called once a pair; planning then runs compiled.
        """
        starts, actions = list(starts), list(actions)
        queue = list(dict.fromkeys(starts))
        seen = {None, *queue}
        rows: list[Transition] = []
        for state in queue:
            for action in actions:
                for probability, successor, reward in outcomes(state, action) or ():
                    rows.append((state, action, probability, successor, reward))
                    if probability > 0 and successor not in seen:
                        seen.add(successor)
                        queue.append(successor)
            if len(queue) > MAX_NAMED_STATES or len(rows) > MAX_OUTCOMES:
                raise UserError(f"the model passes {MAX_NAMED_STATES:,} states or {MAX_OUTCOMES:,} outcomes")
        return Model.from_transitions(rows, starts, gamma)

    @cached_property
    def allowed(self) -> np.ndarray:
        return (np.diff(self.table.first[:-1]) > 0).reshape(self.states, self.actions)

    def outcomes(self, state: int, action: int) -> list[tuple[float, int | None, float]]:
        """(probability, next state or None, reward) for each outcome."""
        return [
            (probability, None if successor == END else successor, reward)
            for successor, reward, probability, _ in self._row(state, action).tolist()
        ]

    def _row(self, state: int, action: int) -> np.ndarray:
        if not (0 <= state < self.states and 0 <= action < self.actions):
            raise UserError(f"there is no state {state} with an action {action}")
        pair = state * self.actions + action
        return self.table.outcomes[self.table.first[pair] : self.table.first[pair + 1]]

    def start(self, rng: np.random.Generator) -> int:
        return _pick(self.table.outcomes[self.table.first[-2] :], rng)[0]

    def sample(self, state: int, action: int, rng: np.random.Generator) -> tuple[int | None, float]:
        row = self._row(state, action)
        if not len(row):
            raise UserError(f"state {state} does not allow action {action}")
        successor, reward = _pick(row, rng)
        return None if successor == END else successor, reward


def _pick(row: np.ndarray, rng: np.random.Generator) -> tuple[int, float]:
    return row.item(0 if len(row) == 1 else row["cumulative"][:-1].searchsorted(rng.random()))[:2]


def _indices(what: str, values: ArrayLike, low: int, high: int) -> np.ndarray:
    array = np.asarray(values)
    if array.size and (array.dtype.kind not in "iu" or array.min() < low or array.max() >= high):
        raise UserError(f"{what} must be a whole number from {low} to {high - 1}")
    return array.astype(np.int64, copy=False)


def check_problem(problem: Environment) -> None:
    check_counts(states=problem.states, actions=problem.actions, step_limit=problem.step_limit)
    check_counts(1, MAX_PAIRS, **{"states times actions": problem.states * problem.actions})
    check_fractions(gamma=problem.gamma)


def checked_index(what: str, value: Any, size: int) -> int:
    """`value` as an int below `size`. Kernels check no bounds, so all that comes from Python passes here."""
    if not (isinstance(value, int | np.integer) and 0 <= value < size):
        raise UserError(f"{what} must be a whole number from 0 to {size - 1}, not {value!r}")
    return int(value)


def checked_step(successor: int | None, reward: float, states: int) -> tuple[int, float]:
    """A next state and reward from Python, as kernels take them."""
    if not math.isfinite(reward):
        raise UserError(f"a reward must be a finite number, not {reward}")
    return END if successor is None else checked_index("a next state", successor, states), float(reward)


def checked_policy(policy: ArrayLike, problem: Environment) -> np.ndarray:
    """Probabilities (states, actions), from the same or from one action a state (states,)."""
    array = np.asarray(policy)
    if array.shape == (problem.states,):
        array = _indices("a policy's action", array, 0, problem.actions)[:, None] == np.arange(
            problem.actions
        )
    if array.shape != (problem.states, problem.actions):
        raise UserError(
            f"a policy's shape must be ({problem.states},) or ({problem.states}, {problem.actions})"
        )
    array = np.ascontiguousarray(array, float)
    wrong = ~(array >= 0).all(axis=1) | (abs((array * problem.allowed).sum(axis=1) - 1) > ROUNDING)
    if (wrong := wrong | (array * ~problem.allowed).any(axis=1)).any():
        raise UserError(
            f"the policy in state {wrong.argmax()} is not a distribution over its allowed actions"
        )
    return array / array.sum(axis=1, keepdims=True)


def checked_values(values: ArrayLike, problem: Environment) -> np.ndarray:
    """A new array (states,), from the same or from one number for all."""
    array = np.asarray(values, float)
    if array.shape not in ((), (problem.states,)) or not np.isfinite(array).all():
        raise UserError(f"state values must be one finite number, or {problem.states} of them")
    return np.full(problem.states, array)


class Interpreted:
    """A plain Python environment, with the methods that the loops call on a `Table`."""

    def __init__(self, environment: Environment, seed: Seed | np.random.Generator) -> None:
        self.environment, self.rng = environment, np.random.default_rng(seed)

    def draw(self, state: int, action: int, _: Any = None) -> tuple[int, float]:
        successor, reward = self.environment.sample(int(state), int(action), self.rng)
        return checked_step(successor, reward, self.environment.states)

    def draw_start(self, _: Any = None) -> int:
        return checked_index("a start", self.environment.start(self.rng), self.environment.states)

    def was_truncated(self) -> bool:
        return self.environment.truncated


def inherits(instance: object, base: type, *methods: str) -> bool:
    """Whether `instance` is a `base` that overrides none of `methods`, so that kernels can stand in."""
    return isinstance(instance, base) and all(
        getattr(getattr(instance, name), "__func__", None) is getattr(base, name) for name in methods
    )


def simulator(environment: Environment, seed: Seed | np.random.Generator) -> Any:
    """What the loops draw from: a `Table` where there is one, or else an `Interpreted`."""
    if isinstance(environment, Model) and inherits(environment, Model, "start", "sample"):
        return environment.table
    return Interpreted(environment, seed)


def table_of(model: Environment, purpose: str) -> Table:
    if not isinstance(model, Model):
        raise UserError(f"{purpose} needs a distribution model; a sample model's `estimate` makes one")
    return model.table


def imagined(model: Environment, seed: Seed | np.random.Generator) -> Any:
    """The `simulator` of a model that a planner may sample from any state."""
    if not isinstance(model, SampleModel):
        raise UserError("planning needs a model; learn one from the environment with DynaQ's `learned_model`")
    return simulator(model, seed)
