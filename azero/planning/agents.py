"""The agent contract, and the agents that learn action values from experience."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from azero.planning import learning
from azero.planning.heap import new_queue
from azero.planning.memory import as_model, new_memory, with_room
from azero.planning.models import Environment, Model, checked_index, checked_step
from azero.planning.tables import epsilon_greedy, greedy_policy
from azero.validation import check_counts, check_fractions, check_sizes
from games.errors import UserError
from games.rng import new_rng


class Agent(ABC):
    """Subclasses write `act`, and usually `begin` and `learn`. States and actions are numbers from 0."""

    def begin(self, problem: Environment, rng: np.random.Generator) -> None:
        """Start a run, knowing nothing. Draw all random numbers from `rng`, so that a seed repeats."""
        self.problem, self.rng = problem, rng

    @abstractmethod
    def act(self, state: int) -> int:
        """The action to take."""

    def learn(self, state: int, action: int, reward: float, next_state: int | None) -> None:  # noqa: B027
        """Take note of a real step. `next_state` is None if it ended the episode."""


def kernel_rng(rng: np.random.Generator) -> np.ndarray:
    """A generator for kernels, seeded from NumPy's."""
    return new_rng(int(rng.integers(2**63)))


@dataclass(kw_only=True, eq=False)
class QLearning(Agent):
    """One update for each real step, and no model. Acts ε-greedily, and breaks ties at random."""

    alpha: float = 0.1  # the step size
    epsilon: float = 0.1
    initial: float = 0.0  # every action value at first

    method: ClassVar[int] = learning.Q_LEARNING

    def __post_init__(self) -> None:
        check_fractions(alpha=self.alpha, epsilon=self.epsilon)

    def begin(self, problem: Environment, rng: np.random.Generator) -> None:
        super().begin(problem, rng)
        q = problem.action_values(self.initial)
        remembered = problem.states if isinstance(self, DynaQ) else 0
        self.bits = kernel_rng(rng)
        self.learner = learning.Learner(
            method=self.method,
            gamma=float(problem.gamma),
            alpha=float(self.alpha),
            epsilon=float(self.epsilon),
            planning_steps=int(getattr(self, "planning_steps", 0)),
            kappa=float(getattr(self, "kappa", 0)),
            theta=float(getattr(self, "theta", 0)),
            q=q,
            twins=np.tile(q, (2 if self.method == learning.DOUBLE_Q else 0, 1, 1)),
            memory=new_memory(remembered, problem.actions, getattr(self, "stochastic", False)),
            queue=new_queue(q.size if self.method == learning.PRIORITIZED_SWEEPING else 0),
            updates=np.zeros(1, np.int64),
        )

    def ready_for(self, steps: int) -> learning.Learner:
        """The arrays that the kernels work on, with room to remember `steps` more steps."""
        return self.learner

    def act(self, state: int) -> int:
        state = checked_index("a state", state, self.problem.states)
        return epsilon_greedy(self.q[state], float(self.epsilon), self.bits)

    def learn(self, state: int, action: int, reward: float, next_state: int | None) -> None:
        state = checked_index("a state", state, self.problem.states)
        successor, reward = checked_step(next_state, reward, self.problem.states)
        action = checked_action(self.problem, state, action)
        learning.learn_step(self.ready_for(1), state, action, reward, successor, self.bits)

    @property
    def q(self) -> np.ndarray:
        """The action values (states, actions)."""
        return self.learner.q

    @property
    def policy(self) -> np.ndarray:
        """The greedy policy's probabilities (states, actions)."""
        return greedy_policy(self.q)

    @property
    def updates(self) -> int:
        """One for each real step, and one for each planning step."""
        return int(self.learner.updates[0])


@dataclass(kw_only=True, eq=False)
class DoubleQ(QLearning):
    """Q-learning with two estimates, which removes the bias of a maximum over noise. `q` is their mean."""

    method: ClassVar[int] = learning.DOUBLE_Q


@dataclass(kw_only=True, eq=False)
class DynaQ(QLearning):
    """Q-learning that also learns a model, and imagines `planning_steps` steps after each real one."""

    planning_steps: int = 5
    stochastic: bool = False  # model each outcome by its frequency, not just the last one

    method: ClassVar[int] = learning.DYNA_Q

    def __post_init__(self) -> None:
        super().__post_init__()
        check_counts(0, planning_steps=self.planning_steps)

    def ready_for(self, steps: int) -> learning.Learner:
        memory = with_room(self.learner.memory, steps)
        if memory is not self.learner.memory:
            self.learner = self.learner._replace(memory=memory)
        return self.learner

    def learned_model(self) -> Model:
        """The model so far, for any other planner. It allows only the actions that have been tried."""
        memory = self.learner.memory
        starts = self.problem.starts if isinstance(self.problem, Model) else memory.visited[:1]
        return as_model(memory, starts, self.problem.gamma)


@dataclass(kw_only=True, eq=False)
class DynaQPlus(DynaQ):
    """Dyna-Q that plans with a bonus of `kappa` × √(steps since the action was really tried)."""

    kappa: float = 1e-3

    method: ClassVar[int] = learning.DYNA_Q_PLUS

    def __post_init__(self) -> None:
        super().__post_init__()
        check_sizes(kappa=self.kappa)


@dataclass(kw_only=True, eq=False)
class PrioritizedSweeping(DynaQ):
    """Plans backwards from whatever changed, largest change first. Ignores changes up to `theta`."""

    theta: float = 1e-4

    method: ClassVar[int] = learning.PRIORITIZED_SWEEPING

    def __post_init__(self) -> None:
        super().__post_init__()
        check_counts(planning_steps=self.planning_steps)
        check_sizes(theta=self.theta)


def checked_action(problem: Environment, state: int, action: int) -> int:
    action = checked_index("an action", action, problem.actions)
    if not problem.allowed[state, action]:
        raise UserError(f"state {state} does not allow action {action}")
    return action
