"""Models and agents in plain Python."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from azero import planning
from games.errors import UserError

DOCS = Path(__file__).parents[2] / "docs"


class Gamble(planning.SampleModel):
    """Action 0 takes 1 and stops. Action 1 is a fair toss between nothing and state 1, which pays 4."""

    states, actions = 2, 2

    def start(self, rng):
        return 0

    def sample(self, state, action, rng):
        if state == 1:
            return None, 4
        return (None, 1) if action == 0 else (1 if rng.random() < 0.5 else None, 0)


@pytest.mark.parametrize(
    "planner", [planning.Rollout(rollouts=1000), planning.MCTS(simulations=2000, exploration=4)]
)
def test_planners_search_a_python_sample_model(planner):
    assert planner.on(Gamble()).action_values(0) == pytest.approx([1, 2], abs=0.2)


def test_background_methods_work_on_a_python_sample_model():
    agent = planning.PrioritizedSweeping(alpha=1, epsilon=1, stochastic=True)
    planning.run(agent, Gamble(), episodes=2000)
    sweeper = planning.Sweeper(Gamble(), update="sample").plan(4000)
    for q in agent.q, sweeper.q, planning.value_iteration(Gamble().estimate(1000)).q:
        assert q[0] == pytest.approx([1, 2], abs=0.2)
    with pytest.raises(UserError, match="needs a distribution model"):
        planning.value_iteration(Gamble())


def test_an_overridden_agent_is_heard_and_acts_as_the_compiled_one_does():
    class Counting(planning.DynaQ):
        heard = 0

        def learn(self, *step):
            self.heard += 1
            super().learn(*step)

    maze, mine, built_in = planning.load("dyna_maze"), Counting(), planning.DynaQ()
    histories = [planning.run(agent, maze, steps=5000, seed=1) for agent in (mine, built_in)]
    assert mine.heard == 5000
    assert list(histories[0].ends) == list(histories[1].ends)
    assert (mine.q == built_in.q).all()


def test_a_trial_in_pieces_is_the_same_run_and_a_seed_repeats():
    task = planning.branching_task(20)
    trial = planning.Trial(planning.DynaQ(), task, seed=5)
    pieces = np.concatenate([trial.advance(steps=steps).rewards for steps in (1, 4999, 7)])
    assert (pieces == planning.run(planning.DynaQ(), task, steps=5007, seed=5).rewards).all()
    assert (pieces != planning.run(planning.DynaQ(), task, steps=5007, seed=6).rewards).any()


def test_a_history_by_episode():
    history = planning.History(np.array([1.0, 2, 4, 8, 16]), np.array([1, 4]), 0.5)
    assert [list(history.lengths), list(history.returns), list(history.discounted_returns)] == [
        [1, 3],
        [1, 14],
        [1, 6],
    ]


@pytest.mark.parametrize(
    ("step", "message"),
    [((2, 0), "next state"), ((-1, 0), "next state"), ((0.5, 0), "next state"), ((0, np.nan), "reward")],
)
@pytest.mark.parametrize("agent", [planning.DynaQ(), planning.MCTS()], ids=["learner", "planner"])
def test_a_faulty_model_never_reaches_a_kernel(agent, step, message):
    model = Gamble()
    model.sample = lambda *_: step
    with pytest.raises(UserError, match=message):
        planning.run(agent, model, steps=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda maze: planning.run(type("Bad", (planning.Agent,), {"act": lambda *_: 4})(), maze, 1),
            "an action",
        ),
        (lambda maze: planning.run(planning.DynaQ(), maze), "episodes or of steps"),
        (lambda maze: planning.compare({}, maze, steps=5, measure="lengths"), "measure by steps"),
        (lambda maze: planning.evaluate_policy(maze, np.ones((47, 4))), "not a distribution"),
        (lambda maze: planning.Rollout(policy=[0]).on(maze), "shape"),
        (lambda maze: planning.HeuristicSearch(values=[0, 1]).on(maze), "47 of them"),
        (lambda maze: planning.MCTS().on(maze).act(47), "a state"),
        (lambda maze: planning.MCTS(model=Gamble()).on(maze), "differ"),
        (lambda maze: planning.DynaQ(alpha=float("nan")), "alpha"),
        (lambda maze: planning.Model(2, 1, [0], [0], [1], [2], [0]), "next state"),
        (lambda maze: planning.branching_task(10**8), "outcomes"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(UserError, match=message):
        call(planning.load("dyna_maze"))


def test_any_name_can_be_plotted(tmp_path):
    curves = planning.compare({"_cost $\\oops$": planning.QLearning()}, Gamble(), runs=2, episodes=3)
    legend = curves.plot(tmp_path / "a.png").axes[0].get_legend()
    assert len(legend.get_texts()) == 1
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_examples_in_the_reference_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(
        r"```python\n(.*?)```", (DOCS / "planning-api.md").read_text("utf-8"), re.DOTALL
    ):
        exec(example, names)
    assert names["odds"] == pytest.approx(0.4)
    assert (tmp_path / "sarsa.png").is_file()


def test_the_library_loads_no_heavy_package():
    heavy = {"torch", "matplotlib", "gymnasium", "hydra"}
    check = f"import sys, azero.planning; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
