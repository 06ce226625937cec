"""A model learned from experience, as linked lists in arrays."""

from typing import NamedTuple

import numpy as np

from azero.planning.models import Model
from azero.planning.tables import END, NONE, best_value
from games.jit.compiler import inline_kernel, lean_kernel
from games.rng import random_below

# An edge is one (state, action, next state) that has happened. `sibling` links the edges out of a pair,
# and `other_way_in` those into a state.
EDGE = np.dtype(
    [(name, "i8") for name in ("state", "action", "next", "count", "sibling", "other_way_in")]
    + [("reward", "f8")]
)
PAIR = np.dtype([(name, "i8") for name in ("first_edge", "last_edge", "count", "last_step")])
STATE = np.dtype([(name, "i8") for name in ("way_in", "departures")])
TOTALS = np.dtype([(name, "i8") for name in ("steps", "edges", "visited")])


class Memory(NamedTuple):
    """A deterministic memory predicts a pair's last outcome; a stochastic one, all of them by frequency."""

    stochastic: bool
    pairs: np.ndarray  # (states, actions) of PAIR
    states: np.ndarray  # (states,) of STATE
    visited: np.ndarray  # (states,): those acted in, in order
    edges: np.ndarray  # of EDGE
    totals: np.ndarray  # (1,) of TOTALS


def new_memory(states: int, actions: int, stochastic: bool) -> Memory:
    pairs, by_state = np.zeros((states, actions), PAIR), np.zeros(states, STATE)
    pairs["first_edge"] = by_state["way_in"] = NONE
    visited = np.zeros(states, np.int64)
    return Memory(bool(stochastic), pairs, by_state, visited, np.zeros(0, EDGE), np.zeros(1, TOTALS))


def with_room(memory: Memory, steps: int) -> Memory:
    """`memory`, with room for the edges of `steps` more steps."""
    needed = memory.totals["edges"].item() + steps
    if needed <= len(memory.edges):
        return memory
    edges = np.zeros(2 * needed, EDGE)
    edges[: len(memory.edges)] = memory.edges
    return memory._replace(edges=edges)


def as_model(memory: Memory, starts: np.ndarray, gamma: float) -> Model:
    """What has been learned. Untried actions are not allowed in it, and states never left end the episode."""
    edges = memory.edges[: memory.totals["edges"].item()]
    pairs = memory.pairs[edges["state"], edges["action"]]
    chance = (
        edges["count"] / pairs["count"] if memory.stochastic else pairs["last_edge"] == np.arange(len(edges))
    )
    states, actions = memory.pairs.shape
    outcomes = edges["state"], edges["action"], chance, edges["next"], edges["reward"]
    return Model(states, actions, *outcomes, starts, gamma)


@lean_kernel
def remember(memory: Memory, state: int, action: int, reward: float, successor: int) -> None:
    totals, pair = memory.totals[0], memory.pairs[state, action]
    index = pair.first_edge
    while index != NONE and memory.edges[index].next != successor:
        index = memory.edges[index].sibling
    if index == NONE:
        index = totals.edges
        totals.edges += 1
        edge = memory.edges[index]
        edge.state, edge.action, edge.next = state, action, successor
        edge.sibling, pair.first_edge = pair.first_edge, index
        if successor != END:
            edge.other_way_in, memory.states[successor].way_in = memory.states[successor].way_in, index
    edge = memory.edges[index]
    edge["count"] += 1
    edge.reward = edge.reward + (reward - edge.reward) / edge["count"] if memory.stochastic else reward
    if memory.states[state].departures == 0:
        memory.visited[totals.visited] = state
        totals.visited += 1
    memory.states[state].departures += 1
    totals.steps += 1
    pair["count"] += 1
    pair.last_edge, pair.last_step = index, totals.steps


@inline_kernel
def recall(memory: Memory, state: int, action: int, rng: np.ndarray) -> tuple[int, float]:
    """A sampled next state and reward. An untried action is taken to stay put, for nothing."""
    pair = memory.pairs[state, action]
    if pair["count"] == 0:
        return state, 0.0
    index = pair.last_edge
    if memory.stochastic:
        index, skip = pair.first_edge, random_below(rng, pair["count"])
        while skip >= memory.edges[index]["count"]:
            skip -= memory.edges[index]["count"]
            index = memory.edges[index].sibling
    return memory.edges[index].next, memory.edges[index].reward


@inline_kernel
def recalled_target(memory: Memory, state: int, action: int, q: np.ndarray, gamma: float) -> float:
    """The expected update of a pair that has been tried, by the learned model."""
    pair = memory.pairs[state, action]
    if not memory.stochastic:
        edge = memory.edges[pair.last_edge]
        return edge.reward + gamma * best_value(q, edge.next)
    total, index = 0.0, pair.first_edge
    while index != NONE:
        edge = memory.edges[index]
        total += edge["count"] * (edge.reward + gamma * best_value(q, edge.next))
        index = edge.sibling
    return total / pair["count"]
