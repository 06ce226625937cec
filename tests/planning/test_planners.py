"""Every planner against an exact solution, found here by linear algebra and by brute force."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from azero import planning
from azero.planning import heap
from azero.planning.dynamic import greedy_start_value
from games.errors import UserError

tasks = st.builds(
    lambda states, branching, seed, gamma: with_gamma(
        planning.branching_task(states, branching, seed=seed), gamma
    ),
    st.integers(1, 5),
    st.integers(1, 3),
    st.integers(0, 1000),
    st.sampled_from([0.0, 0.5, 0.9, 1.0]),
)


def with_gamma(model, gamma):
    model.gamma = gamma
    return model


def solve(model, policy):
    """The values of `policy` (states, actions), from its linear Bellman equations."""
    moves, rewards = np.zeros((model.states, model.states)), np.zeros(model.states)
    for state, action in np.ndindex(policy.shape):
        for probability, successor, reward in model.outcomes(state, action):
            rewards[state] += policy[state, action] * probability * reward
            if successor is not None:
                moves[state, successor] += policy[state, action] * probability
    return np.linalg.solve(np.eye(model.states) - model.gamma * moves, rewards)


def expectimax(model, state, action, depth, leaves):
    def worth(state):
        if state is None or depth == 1:
            return 0 if state is None else leaves[state]
        return max(expectimax(model, state, a, depth - 1, leaves) for a in range(model.actions))

    return sum(p * (reward + model.gamma * worth(to)) for p, to, reward in model.outcomes(state, action))


@pytest.fixture
def task():
    return with_gamma(planning.branching_task(4, 2, ending=0.3, seed=3), 0.8)


@given(tasks)
def test_value_iteration_matches_the_best_of_all_policies(model):
    policies = itertools.product(np.eye(model.actions), repeat=model.states)
    best = np.max([solve(model, np.array(policy)) for policy in policies], axis=0)
    solution = planning.value_iteration(model)
    assert solution.values == pytest.approx(best, abs=1e-6)
    assert solve(model, solution.policy) == pytest.approx(best, abs=1e-6)
    assert greedy_start_value(model, solution.q, np.zeros(model.states), 1e-9) == pytest.approx(
        best[0], abs=1e-6
    )


@given(tasks, st.integers(0, 1000))
def test_policy_evaluation_solves_the_bellman_equations(model, seed):
    policy = np.random.default_rng(seed).dirichlet([1, 1], model.states)
    assert planning.evaluate_policy(model, policy).values == pytest.approx(solve(model, policy), abs=1e-6)


@given(tasks)
def test_rtdp_from_optimistic_values_finds_the_value_of_the_start(model):
    found = planning.rtdp(model, 1500, initial=40).start_value
    assert found == pytest.approx(planning.value_iteration(model).start_value, abs=1e-3)


@given(tasks, st.integers(1, 4))
def test_heuristic_search_is_expectimax(model, depth):
    leaves = np.arange(model.states) - 1.5
    planner = planning.HeuristicSearch(depth=depth, values=leaves).on(model)
    for state in range(model.states):
        expected = [expectimax(model, state, action, depth, leaves) for action in range(model.actions)]
        assert planner.action_values(state) == pytest.approx(expected)


@pytest.mark.parametrize("order", ["uniform", "trajectory"])
@pytest.mark.parametrize(("update", "error"), [("expected", 1e-6), ("sample", 0.06)])
def test_sweeps_converge(task, order, update, error):
    sweeper = planning.Sweeper(task, order, update, epsilon=0.5).plan(1_000_000)
    assert sweeper.q == pytest.approx(planning.value_iteration(task).q, abs=error)


@pytest.mark.parametrize(
    "agent",
    [
        planning.QLearning(alpha=0.002, epsilon=1),
        planning.DoubleQ(alpha=0.004, epsilon=1),
        planning.DynaQ(alpha=0.002, epsilon=1, stochastic=True),
        planning.DynaQPlus(alpha=0.002, epsilon=1, stochastic=True, kappa=1e-5),
        planning.PrioritizedSweeping(alpha=1, epsilon=1, stochastic=True),
    ],
    ids=lambda agent: type(agent).__name__,
)
def test_learners_converge_on_a_stochastic_task(task, agent):
    planning.run(agent, task, steps=1_500_000)
    assert agent.q == pytest.approx(planning.value_iteration(task).q, abs=0.15)


@pytest.mark.parametrize("kind", [planning.DynaQ, planning.PrioritizedSweeping])
def test_learners_solve_a_deterministic_maze_exactly(kind):
    maze, agent = planning.load("dyna_maze"), kind(alpha=1, epsilon=1)
    planning.run(agent, maze, steps=50_000)
    assert agent.q == pytest.approx(planning.value_iteration(maze).q, abs=1e-4)
    assert planning.value_iteration(agent.learned_model()).start_value == pytest.approx(0.95**13)


def test_a_learned_model_keeps_frequencies_or_only_the_last_outcome():
    problem = planning.branching_task(3)
    expected = {True: [(0.75, 1, 2.0), (0.25, 2, 5.0)], False: [(1.0, 1, 3.0)]}
    for stochastic, outcomes in expected.items():
        agent = planning.DynaQ(stochastic=stochastic)
        agent.begin(problem, np.random.default_rng(0))
        for step in (1, 0, 0, None), (2, 0, 0, None), (0, 1, 1, 1), (0, 1, 5, 2), (0, 1, 2, 1), (0, 1, 3, 1):
            agent.learn(*step)
        assert agent.learned_model().outcomes(0, 1) == outcomes
        assert agent.learned_model().outcomes(0, 0) == []


def test_double_q_is_free_of_maximisation_bias():
    """Example 6.7: going left is worth -0.1, but the best of many noisy estimates looks better than that."""
    gambles = [("B", arm, 0.5, None, reward) for arm in range(10) for reward in (-1.1, 0.9)]
    model = planning.Model.from_transitions([("A", 0, 1, "B", 0), ("A", 1, 1, None, 0), *gambles])
    agents = {"single": planning.QLearning(), "double": planning.DoubleQ()}
    went_left = {
        name: mean - 1 for name, mean in planning.compare(agents, model, 100, episodes=60).means.items()
    }
    assert went_left["single"][20:].mean() > 0.5 > 0.3 > went_left["double"][20:].mean()


def test_rollout_estimates_the_base_policys_action_values(task):
    policy = np.tile([0.8, 0.2], (task.states, 1))
    planner = planning.Rollout(rollouts=50_000, policy=policy).on(task)
    assert planner.action_values(0) == pytest.approx(planning.evaluate_policy(task, policy).q[0], abs=0.03)


@pytest.mark.parametrize("kind", [planning.Rollout, planning.MCTS])
def test_a_depth_limit_ends_in_the_given_values(kind):
    chain = planning.Model.from_transitions([(i, "on", 1, i + 1, 1) for i in range(9)], gamma=0.5)
    planner = kind(depth=3, values=np.arange(10) * 8.0).on(chain)
    assert planner.action_values(0) == pytest.approx([1 + 0.5 + 0.25 + 24 / 8])


@pytest.mark.parametrize("selection", ["ucb", "epsilon"])
def test_mcts_approaches_the_optimal_values(task, selection):
    exact = planning.value_iteration(task)
    planner = planning.MCTS(simulations=50_000, selection=selection, exploration=2).on(task)
    for state in range(task.states):
        assert planner.act(state) == exact.q[state].argmax()
    assert planner.action_values(0).max() == pytest.approx(exact.values[0], abs=0.2)


@given(tasks, st.integers(1, 200))
def test_a_trees_counts_add_up(model, simulations):
    nodes, edges = planning.MCTS(simulations=simulations).on(model).tree(0)
    arrivals = np.zeros(edges.shape, int)
    np.add.at(arrivals, (nodes["parent"][1:], nodes["action"][1:]), nodes["visits"][1:])
    assert edges["visits"][0].sum() == simulations >= len(nodes) - 1
    assert (arrivals == edges["visits"]).all()


def test_no_method_takes_an_action_that_is_not_allowed():
    rows = [
        ("a", "x", 1, "b", -1),
        ("b", "y", 1, "c", -2),
        ("c", "z", 1, "end", -3),
        ("c", "x", 1, "end", -9),
    ]
    model = planning.Model.from_transitions(rows)
    learners = [
        kind(alpha=1, epsilon=1)
        for kind in (
            planning.QLearning,
            planning.DoubleQ,
            planning.DynaQ,
            planning.DynaQPlus,
            planning.PrioritizedSweeping,
        )
    ]
    for agent in learners:
        assert set(planning.run(agent, model, episodes=100).returns) == {-6, -12}
        assert (np.isfinite(agent.q) == model.allowed).all()
    for agent in planning.HeuristicSearch(), planning.Rollout(), planning.MCTS(simulations=20):
        assert planning.run(agent, model, episodes=1).returns == [-6]
    assert planning.rtdp(model, 10).start_value == -6
    for order in "uniform", "trajectory":
        assert list(planning.Sweeper(model, order).plan(100).q[0]) == [-6, -math.inf, -math.inf]


def test_values_that_never_settle_are_refused():
    with pytest.raises(UserError, match="lower gamma"):
        planning.value_iteration(planning.Model.from_transitions([(0, 0, 1, 0, 1)]))


@given(st.lists(st.none() | st.tuples(st.integers(0, 19), st.floats(0, 1)), max_size=100))
def test_the_queue_gives_the_highest_priority_and_holds_an_item_once(operations):
    queue, waiting = heap.new_queue(20), {}
    for operation in operations + [None] * 20:
        if operation:
            heap.push(queue, *operation)
            waiting[operation[0]] = max(waiting.get(operation[0], 0), operation[1])
        elif waiting:
            assert max(waiting.values()) == waiting.pop(heap.pop(queue))
        assert queue.length[0] == len(waiting)
