"""Agents at work on problems: one run, or many runs of several agents."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from azero.planning.agents import Agent, QLearning, checked_action, kernel_rng
from azero.planning.learning import choose, observe
from azero.planning.models import Environment, Interpreted, Seed, check_problem, inherits, simulator
from azero.planning.plots import Curves
from azero.planning.tables import END, Table, draw, draw_start, kernel_or_method, specialised
from azero.validation import MAX_COUNT, check_choice, check_counts
from games.errors import UserError
from games.jit.compiler import lean_kernel

CHUNK = 4096  # steps between returns to Python, where Ctrl-C is heard and the model's arrays can grow
MEASURES = {
    "episodes": {
        "lengths": "steps per episode",
        "returns": "reward per episode",
        "discounted_returns": "discounted return",
    },
    "steps": {"cumulative_reward": "cumulative reward", "rewards": "reward"},
}


@kernel_or_method
def was_truncated(world: Table) -> bool:
    return False


@lean_kernel
def interact(
    world: Any,
    agent: Any,
    state: int,
    age: int,
    episodes: int,
    step_limit: int,
    rewards: np.ndarray,
    ended: np.ndarray,
    world_rng: np.ndarray,
    agent_rng: Any,
) -> tuple[int, int, int]:
    """Take steps until `rewards` and `ended` are full or `episodes` more have ended.

    Goes on from `state` (END between episodes), `age` steps into its episode. Returns the steps taken, and
    the new state and age.
    """
    steps = 0
    while steps < len(rewards) and episodes > 0:
        if state == END:
            state, age = draw_start(world, world_rng), 0
        action = choose(agent, state, agent_rng)
        successor, reward = draw(world, state, action, world_rng)
        observe(agent, state, action, reward, successor, agent_rng)
        age += 1
        state = END if age >= step_limit or was_truncated(world) else successor
        rewards[steps], ended[steps] = reward, state == END
        steps += 1
        if state == END:
            episodes -= 1
    return steps, state, age


@dataclass(frozen=True)
class _InterpretedAgent:
    """Any agent, with the methods that `interact` calls on a `Learner`."""

    agent: Agent
    problem: Environment

    def choose(self, state: int, _: Any) -> int:
        return checked_action(self.problem, state, self.agent.act(state))

    def observe(self, state: int, action: int, reward: float, successor: int, _: Any) -> None:
        self.agent.learn(state, action, reward, None if successor == END else successor)


@dataclass(frozen=True)
class History:
    """What happened in a run. The measures by episode cover those that ended."""

    rewards: np.ndarray  # (steps,)
    ends: np.ndarray  # (episodes,): the number of steps taken when each ended
    gamma: float

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.ends, prepend=0)

    @property
    def returns(self) -> np.ndarray:
        """Each episode's total reward."""
        return self._by_episode(1.0)

    @property
    def discounted_returns(self) -> np.ndarray:
        return self._by_episode(self.gamma)

    @property
    def cumulative_reward(self) -> np.ndarray:
        """(steps,): the reward so far."""
        return np.cumsum(self.rewards)

    def _by_episode(self, gamma: float) -> np.ndarray:
        episode = np.repeat(np.arange(len(self.ends)), self.lengths)
        age = np.arange(len(episode)) - (self.ends - self.lengths)[episode]
        return np.bincount(episode, self.rewards[: len(episode)] * gamma**age, len(self.ends))


class Trial:
    """One run of `agent` on `problem`, which can be stopped, inspected and continued.

    It is compiled from end to end if both are built in. If either is plain Python, the same loop is
    interpreted.
    """

    def __init__(self, agent: Agent, problem: Environment, seed: Seed = 0) -> None:
        check_problem(problem)
        self.agent, self.problem = agent, problem
        self.steps = 0
        self._state, self._age = END, 0
        self._rng, agent_rng = np.random.default_rng(seed).spawn(2)
        self._bits = kernel_rng(self._rng)
        agent.begin(problem, agent_rng)

    def advance(self, episodes: int | None = None, steps: int | None = None) -> History:
        """Go on for so many more episodes or steps, whichever comes first, and return that stretch."""
        if episodes is None and steps is None:
            raise UserError("give a number of episodes or of steps")
        check_counts(episodes=episodes, steps=steps)
        episodes_left, last_step = int(episodes or MAX_COUNT), self.steps + (steps or math.inf)
        first_step, all_rewards, all_ended = self.steps, [], []
        while episodes_left and self.steps < last_step:
            if self.steps - first_step >= MAX_COUNT:
                raise UserError(f"{episodes:,} episodes took more than {MAX_COUNT:,} steps")
            environment, next_change = self.problem.at(self.steps)
            size = int(min(CHUNK, min(last_step, next_change) - self.steps))
            rewards, ended = np.empty(size), np.empty(size, bool)
            world, agent, agent_bits = self._stand_ins(environment, size)
            place = self._state, self._age, episodes_left, int(self.problem.step_limit)
            taken, self._state, self._age = specialised(interact, world)(
                world, agent, *place, rewards, ended, self._bits, agent_bits
            )
            self.steps += taken
            episodes_left -= int(ended[:taken].sum())
            all_rewards.append(rewards[:taken])
            all_ended.append(ended[:taken])
        ends = np.flatnonzero(np.concatenate(all_ended)) + 1
        return History(np.concatenate(all_rewards), ends, self.problem.gamma)

    def _stand_ins(self, environment: Environment, steps: int) -> tuple[Any, Any, np.ndarray | None]:
        """The world, the agent and its generator for `interact`: arrays for both, or else for neither."""
        agent, world = self.agent, simulator(environment, self._rng)
        if (
            isinstance(world, Table)
            and isinstance(agent, QLearning)
            and inherits(agent, QLearning, "act", "learn")
        ):
            return world, agent.ready_for(steps), agent.bits
        return Interpreted(environment, self._rng), _InterpretedAgent(agent, self.problem), None


def run(
    agent: Agent, problem: Environment, episodes: int | None = None, steps: int | None = None, seed: Seed = 0
) -> History:
    """Start `agent` afresh and run it for so many episodes or steps. It keeps what it learned."""
    return Trial(agent, problem, seed).advance(episodes, steps)


def compare(
    agents: Mapping[str, Agent],
    problem: Environment,
    runs: int = 30,
    episodes: int | None = None,
    steps: int | None = None,
    measure: str | None = None,
    seed: int = 0,
) -> Curves:
    """Run each agent `runs` times, all with the same seeds, and collect a measure of `History`.

    By `episodes`, that is "lengths" (the default), "returns" or "discounted_returns". By `steps`, it is
    "cumulative_reward" (the default) or "rewards".
    """
    if (episodes is None) == (steps is None):
        raise UserError("give either a number of episodes or a number of steps")
    check_counts(runs=runs, episodes=episodes, steps=steps)
    unit, count = ("steps", steps) if steps else ("episodes", episodes or 0)
    check_counts(**{f"runs times {unit}": runs * count})
    measure = measure or next(iter(MEASURES[unit]))
    check_choice(f"a measure by {unit}", measure, MEASURES[unit])
    curves = Curves(unit, MEASURES[unit][measure], np.arange(1, count + 1))
    for name, agent in agents.items():
        histories = (run(agent, problem, episodes, steps, [seed, i]) for i in range(runs))
        curves.runs[name] = np.array([getattr(history, measure) for history in histories])
    return curves
