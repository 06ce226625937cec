"""The updates of Q-learning, Double Q-learning, Dyna-Q, Dyna-Q+ and prioritized sweeping."""

import math
from typing import NamedTuple

import numpy as np

from azero.planning.heap import Queue, pop, push
from azero.planning.memory import Memory, recall, recalled_target, remember
from azero.planning.tables import END, FORBIDDEN, NONE, best_value, epsilon_greedy, kernel_or_method
from games.jit.compiler import inline_kernel, lean_kernel
from games.rng import random_below

Q_LEARNING, DOUBLE_Q, DYNA_Q, DYNA_Q_PLUS, PRIORITIZED_SWEEPING = range(5)


class Learner(NamedTuple):
    """An agent's settings and tables. The tables that its method does not use are empty."""

    method: int
    gamma: float
    alpha: float
    epsilon: float
    planning_steps: int
    kappa: float
    theta: float
    q: np.ndarray  # (states, actions)
    twins: np.ndarray  # (2, states, actions): Double Q-learning's two estimates, of which q is the mean
    memory: Memory
    queue: Queue  # of pairs
    updates: np.ndarray  # (1,): one for each real step, and one for each planning step


@inline_kernel
def q_update(agent: Learner, state: int, action: int, reward: float, successor: int) -> None:
    """Q-learning's sample update. Dyna applies it to real and imagined steps alike."""
    target = reward + agent.gamma * best_value(agent.q, successor)
    agent.q[state, action] += agent.alpha * (target - agent.q[state, action])


@inline_kernel
def double_update(
    agent: Learner, state: int, action: int, reward: float, successor: int, rng: np.ndarray
) -> None:
    """One estimate picks the next action and the other values it, so that lucky noise is not believed."""
    twins, mine = agent.twins, random_below(rng, 2)
    target = reward
    if successor != END:
        target += agent.gamma * twins[1 - mine, successor, epsilon_greedy(twins[mine, successor], 0.0, rng)]
    twins[mine, state, action] += agent.alpha * (target - twins[mine, state, action])
    agent.q[state, action] = (twins[0, state, action] + twins[1, state, action]) / 2


@inline_kernel
def replay(agent: Learner, rng: np.ndarray) -> None:
    """Dyna's planning: imagine steps from visited states. Dyna-Q+ pays a bonus for long-untried actions."""
    memory, curious = agent.memory, agent.method == DYNA_Q_PLUS
    totals, actions = memory.totals[0], agent.q.shape[1]
    for _ in range(agent.planning_steps):
        state = memory.visited[random_below(rng, totals.visited)]
        action = int(random_below(rng, actions))
        while agent.q[state, action] == FORBIDDEN if curious else memory.pairs[state, action]["count"] == 0:
            action = int(random_below(rng, actions))
        successor, reward = recall(memory, state, action, rng)
        if curious:
            reward += agent.kappa * math.sqrt(totals.steps - memory.pairs[state, action].last_step)
        q_update(agent, state, action, reward, successor)
    agent.updates[0] += agent.planning_steps


@inline_kernel
def consider(agent: Learner, state: int, action: int) -> None:
    """Queue a pair if an update would change it by more than theta."""
    error = abs(recalled_target(agent.memory, state, action, agent.q, agent.gamma) - agent.q[state, action])
    if error > agent.theta:
        push(agent.queue, state * agent.q.shape[1] + action, error)


@inline_kernel
def sweep_backwards(agent: Learner) -> None:
    """Prioritized sweeping's planning: update the most surprised pair, then consider what leads to it."""
    memory, q = agent.memory, agent.q
    for _ in range(agent.planning_steps):
        if agent.queue.length[0] == 0:
            break
        state, action = divmod(pop(agent.queue), q.shape[1])
        target = recalled_target(memory, state, action, q, agent.gamma)
        q[state, action] += agent.alpha * (target - q[state, action])
        agent.updates[0] += 1
        index = memory.states[state].way_in
        while index != NONE:
            edge = memory.edges[index]
            consider(agent, edge.state, edge.action)
            index = edge.other_way_in


@lean_kernel
def learn_step(
    agent: Learner, state: int, action: int, reward: float, successor: int, rng: np.ndarray
) -> None:
    """All that an agent does after one real step. Its memory must have room for one more edge."""
    agent.updates[0] += 1
    if agent.method == Q_LEARNING:
        q_update(agent, state, action, reward, successor)
    elif agent.method == DOUBLE_Q:
        double_update(agent, state, action, reward, successor, rng)
    elif agent.method == PRIORITIZED_SWEEPING:
        remember(agent.memory, state, action, reward, successor)
        consider(agent, state, action)
        sweep_backwards(agent)
    else:
        q_update(agent, state, action, reward, successor)
        remember(agent.memory, state, action, reward, successor)
        replay(agent, rng)


@kernel_or_method
def choose(agent: Learner, state: int, rng: np.ndarray) -> int:
    return epsilon_greedy(agent.q[state], agent.epsilon, rng)


@kernel_or_method
def observe(agent: Learner, state: int, action: int, reward: float, successor: int, rng: np.ndarray) -> None:
    learn_step(agent, state, action, reward, successor, rng)
