"""Mazes, racetracks, tables and Gymnasium environments."""

import math

import numpy as np
import pytest

from azero import planning
from games.errors import UserError

TABLE = """\
state,action,probability,next_state,reward
home,walk,1,work,-5
home,bus,0.5,work,-1
home,bus,1/2,home,-1
"""
AS_SAVED = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blanks": lambda text: "\n" + text.replace("\n", " \t\n") + "\n\n",
    "capitals": lambda text: text.upper().rstrip(),
}


@pytest.mark.parametrize("saved", AS_SAVED)
@pytest.mark.parametrize(
    ("name", "text", "value"),
    [("a.txt", "s#g\n...\n", 0.95**3), ("a.track", "dim: 1 2\nsg\n", -1 / 0.9), ("a.csv", TABLE, -2)],
)
def test_files_read_the_same_however_they_are_saved(tmp_path, name, text, value, saved):
    (tmp_path / name).write_bytes(AS_SAVED[saved](text).encode())
    assert planning.value_iteration(planning.load(tmp_path / name)).start_value == pytest.approx(value)


@pytest.mark.parametrize("delimiter", [";", "\t", ", "])
def test_a_table_may_use_other_separators(tmp_path, delimiter):
    (tmp_path / "a.csv").write_text(TABLE.replace(",", delimiter).replace("next_state", "Next state"))
    model = planning.read_table(tmp_path / "a.csv")
    assert (model.state_names, model.action_names) == (["home", "work"], ["walk", "bus"])
    assert model.outcomes(0, 1) == [(0.5, None, -1), (0.5, 0, -1)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "", "no start"),
        ("a.txt", "S..\n", "no goal"),
        ("a.txt", "S.G\n..\n", "line 2 has 2 cells"),
        ("a.txt", "S?G\n", "line 1: '.' is not"),
        ("a.txt", "S#G\n", "no path"),
        ("a.txt", "S.G\nstep 5\nS#G\n", "after step 5"),
        ("a.txt", "S.G\nstep 5\nSG\n", "same size"),
        ("a.txt", "S.G\nstep 5\nS.G\nstep 5\nS.G\n", "must increase"),
        ("a.txt", "S.G\nstep 5\nstep 3\nS.G\n", "must increase"),
        ("a.track", "dim: 2 2\nsg\n", "does not fit"),
        ("a.track", "sxg\n", "no car can reach"),
        ("a.csv", TABLE.replace("1/2,home", "1/2,Home."), "'home' and 'Home.' look like one name"),
        ("a.csv", "a,b\n", "must name these columns"),
        ("a.csv", TABLE.splitlines()[0], "at least one transition"),
        ("a.csv", TABLE.replace("1/2", "0.4"), "state home, action bus: the probabilities sum to 0.9"),
        ("a.csv", TABLE.replace("1/2", "nan"), "not a number"),
        ("a.csv", TABLE.replace("-5", "inf"), "not a finite number"),
        ("a.csv", TABLE.replace("0.5", "0,5"), "line 3 has 6 cells"),
        ("a.csv", TABLE.replace(",", ";").replace("0.5", "0,5"), "line 3: write '0,5' as"),
    ],
)
def test_a_faulty_file_is_refused_by_name(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=f"{name}: .*{message}"):
        planning.load(tmp_path / name)


def test_the_books_mazes():
    dyna, blocking, shortcut = (planning.load(f"{name}_maze") for name in ("dyna", "blocking", "shortcut"))
    assert (dyna.states, dyna.steps_to_goal()) == (47, 14)
    assert [blocking.steps_to_goal(step) for step in (999, 1000)] == [10, 16]
    assert [shortcut.steps_to_goal(step) for step in (2999, 3000)] == [16, 10]
    assert (dyna.scaled(8, 16).states, len(dyna.scaled(8, 16).starts)) == (6016, 1)
    assert dyna.greedy_steps(planning.value_iteration(dyna).q) == 14
    assert dyna.greedy_steps(dyna.action_values()) == math.inf


def test_walls_move_at_their_step_and_an_agent_under_one_walks_out():
    maze = planning.Maze.parse("S..G\n....\nstep 5\nS.#G\n....")
    history = planning.run(planning.FixedPolicy([3] * maze.states), maze, steps=12)
    assert list(history.ends) == [3, 6]  # at step 5 it stands where the wall appears


def test_a_car_speeds_up_slips_crashes_and_finishes():
    track = planning.Racetrack.parse("s.....g\nsxxxxxx")
    state = {tuple(car): i for i, car in enumerate(track.cars.tolist())}
    right, down = track.action_names.index("+0,+1"), track.action_names.index("+1,+0")
    assert track.outcomes(state[0, 1, 0, 1], right) == [
        (0.9, state[0, 3, 0, 2], -1),
        (0.1, state[0, 2, 0, 1], -1),
    ]
    assert track.outcomes(state[0, 1, 0, 1], down)[:2] == [(0.45, 0, -1), (0.45, 1, -1)]
    assert track.outcomes(state[0, 5, 0, 2], right) == [(0.9, None, -1), (0.1, None, -1)]


@pytest.mark.parametrize(("name", "steps"), [("small", (13, 15)), ("big", (22, 25))])
def test_the_published_tracks(outside_data, name, steps):
    track = planning.load(outside_data / "racetrack" / f"barto-{name}.track")
    exact, found = planning.value_iteration(track, 1e-4), planning.rtdp(track, 4000)
    assert steps[0] < -exact.start_value < steps[1]
    assert found.start_value == pytest.approx(exact.start_value, rel=0.01)
    assert found.updates < 0.6 * exact.updates


@pytest.fixture
def gymnasium():
    return pytest.importorskip("gymnasium")


def latest(gymnasium, name):
    return max(key for key in gymnasium.registry if key.startswith(f"{name}-v"))


@pytest.mark.parametrize(("name", "value"), [("FrozenLake", 14 / 17), ("CliffWalking", -13), ("Taxi", 7.93)])
def test_gymnasium_tables_give_the_known_values_and_work_in_the_real_thing(gymnasium, name, value):
    model = planning.load(f"gym:{latest(gymnasium, name)}", gamma=1)
    assert planning.value_iteration(model).start_value == pytest.approx(value, abs=1e-3)
    model.gamma = 0.999
    live = planning.GymEnvironment(gymnasium.make(latest(gymnasium, name), max_episode_steps=1000))
    returns = planning.run(
        planning.FixedPolicy(planning.value_iteration(model).policy), live, episodes=200
    ).returns
    assert returns.mean() == pytest.approx(value, rel=0.1)


def test_a_wrapped_environment_is_stepped_live_and_learned(gymnasium):
    env = gymnasium.wrappers.TransformReward(
        gymnasium.make("FrozenLake-v1", is_slippery=False), lambda r: 7 * r
    )
    problem, agent = planning.from_gymnasium(env, gamma=0.9), planning.DynaQ(alpha=1, epsilon=0.5)
    planning.run(agent, problem, episodes=1000)
    assert planning.value_iteration(agent.learned_model()).start_value == pytest.approx(7 * 0.9**5)
    with pytest.raises(UserError, match="needs a model"):
        planning.run(planning.MCTS(), problem, episodes=1)


@pytest.mark.parametrize("make", [planning.from_gymnasium, planning.GymEnvironment])
def test_a_time_limit_cuts_an_episode_without_ending_its_value(gymnasium, make):
    problem = make(gymnasium.make(latest(gymnasium, "CliffWalking"), max_episode_steps=1), gamma=1)
    agent = planning.QLearning(alpha=1, initial=5)
    assert list(planning.run(agent, problem, episodes=2).lengths) == [1, 1]
    assert set(np.unique(agent.q)) <= {5, 4, -95}


@pytest.mark.parametrize(("name", "message"), [("CartPole-v1", "not Discrete"), ("Nothing-v0", "Nothing")])
def test_an_unsuitable_environment_is_refused(gymnasium, name, message):
    with pytest.raises(UserError, match=message):
        planning.from_gymnasium(name)
