"""The book's findings, from the shipped settings, and the `azero plan` command."""

import io
import json
from importlib.resources import files

import numpy as np
import pytest

from azero.cli import main, plan
from azero.planning.experiments import EXPERIMENTS


def report(name, **overrides):
    arguments = [f"experiment={name}", *(f"experiment.{key}={value}" for key, value in overrides.items())]
    [(_, job)] = plan.jobs(arguments)
    return job.settings.experiment.run(job.settings.seed)


def test_each_experiment_has_a_file():
    entries = (files("azero.configs") / "experiment").iterdir()
    assert {entry.name for entry in entries} == {f"{name}.yaml" for name in EXPERIMENTS}


def test_planning_shortens_learning_in_the_dyna_maze():
    result = report("dyna_maze")
    none, few, many = result.findings["episodes until within 1.75 times the shortest path"].values()
    assert 20 <= none <= 32 and 4 <= few <= 7 and many <= 3
    assert all(14 <= mean[-10:].mean() < 19 for mean in result.curves["learning"].means.values())


def test_dyna_q_learns_faster_than_double_q():
    result = report("double_q")
    episodes = result.findings["episodes until within 1.75 times the shortest path"]
    assert 3 * episodes["Dyna-Q"] < episodes["Q-learning"] < episodes["Double Q"]
    assert {"Q-learning", "Double Q", "Dyna-Q"} <= {axes.get_title() for axes in result.figure.axes}


def test_both_recover_in_the_blocking_maze_and_dyna_q_plus_leads():
    plain, plus = report("blocking_maze").curves["learning"].means.values()
    assert (plus[400:] > plain[400:]).all()
    for reward in plain, plus:
        assert reward[1200] - reward[1010] < 1
        assert reward[-1] - reward[-500] > 8


def test_only_dyna_q_plus_finds_the_shortcut():
    pace = report("shortcut_maze").findings["reward in the last 1,000 steps"]
    assert pace["Dyna-Q"] < 1000 / 16 < 75 < pace["Dyna-Q+"]  # the long way takes 16 steps


def test_prioritized_sweeping_needs_five_to_ten_times_fewer_updates():
    findings = report("prioritized_sweeping", sizes=6).findings
    ratios = list(findings["times fewer updates"].values())
    assert min(ratios) > 3 and 5 < np.median(ratios) < 10
    assert not any(findings["runs that stopped at max_episodes"].values())


def test_sample_updates_follow_the_square_root_law():
    factors = [2, 10, 100]
    for b, curves in zip(
        factors, report("expected_vs_sample", runs=2000, branching=factors).curves.values(), strict=True
    ):
        assert curves.means["sample"] == pytest.approx([1, *np.sqrt((b - 1) / (b * curves.x[1:]))], rel=0.08)


@pytest.mark.parametrize(
    "size",
    [
        {"runs": 60, "states": 200, "large_states": 2000, "checkpoints": 20},
        pytest.param({}, marks=pytest.mark.slow),
    ],
)
def test_on_policy_updates_lead_at_first_and_trail_later(size):
    leads, lasts = [], []
    for curves in report("trajectory_sampling", **size).curves.values():
        lead = curves.means["on-policy"] - curves.means["uniform"]
        assert lead[-1] < 0 < lead[2]
        leads.append(lead.max())
        lasts.append(curves.x[2:][lead[2:] < 0][0])
    assert leads[0] > leads[1] > leads[2]  # by branching factor
    assert lasts[3] > 5 * lasts[0]  # by number of states


def test_rtdp_drives_as_well_on_half_the_updates():
    findings = report("rtdp", runs=5).findings
    assert 8500 < findings["value iteration"]["states"] < 9500
    assert 0.4 < findings["updates"]["RTDP"] / findings["updates"]["value iteration"] < 0.6
    assert findings["% of states updated at most 100 times"]["RTDP"] > 98
    assert 75 < findings["% of states updated at most 10 times"]["RTDP"] < 85
    assert findings["% of states never updated"]["RTDP"] > 3
    assert findings["% of greedy episodes cut short"]["RTDP"] < 1
    assert all(14 < steps < 15 for steps in findings["steps per greedy episode"].values())


def test_deeper_search_plays_better():
    result = report("heuristic_search", runs=100, depths=[1, 2, 4])
    loss = result.findings["for comparison"]["optimal"] - result.curves["returns"].means["heuristic search"]
    assert (np.diff(loss) < 0).all() and 0 <= loss[-1] < loss[0] / 4


def test_rollout_improves_on_its_base_policy():
    result = report("rollout", runs=8, rollouts=[3, 100])
    exact = result.findings["for comparison"]
    for few, many in result.curves["returns"].means.values():
        assert exact["base policy (random)"] < few < many < exact["optimal"]


def test_tree_search_improves_with_simulations_and_is_drawn():
    result = report("mcts", runs=8, simulations=[10, 300])
    ucb, greedy = result.curves["returns"].means.values()
    assert ucb[0] < ucb[1] and greedy[0] < greedy[1] < ucb[1]
    phases = {axes.get_title(): [text.get_text() for text in axes.texts] for axes in result.figure.axes}
    assert "new" in phases["2. Expansion"] and "new" not in phases["1. Selection"] + phases["4. Backup"]


def test_the_command_sweeps_and_takes_any_file_name(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mazé (1).txt").write_text("S.G\n")
    main(["plan", "-m", "experiment.problem=mazé (1).txt", "experiment.runs=2", "experiment.alpha=0.5,1"])
    written = sorted(path.name for path in (tmp_path / "results" / "plan").iterdir())
    assert written == [
        f"dyna_maze-alpha={alpha}.{kind}" for alpha in ("0.5", "1") for kind in ("json", "png")
    ]
    numbers = json.loads((tmp_path / "results" / "plan" / written[0]).read_text())
    assert numbers["settings"]["alpha"] == 0.5
    assert len(numbers["curves"]["learning"]["means"]["5 planning steps"]) == 50
    assert "steps per episode" in capsys.readouterr().out


def test_earlier_results_stay(tmp_path):
    (tmp_path / "dyna_maze.json").write_text("mine")
    for _ in range(2):
        main(["plan", "experiment.runs=1", "experiment.episodes=3", f"out={tmp_path}"])
    assert (tmp_path / "dyna_maze.json").read_text() == "mine"
    assert {path.stem for path in tmp_path.glob("*.png")} == {"dyna_maze-2", "dyna_maze-3"}


def test_the_summary_is_readable_in_a_windows_code_page(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(shown := io.BytesIO(), "cp1252"))
    main(["plan", "experiment=mcts", "experiment.runs=1", "experiment.simulations=[10]", f"out={tmp_path}"])
    assert b"epsilon-greedy" in shown.getvalue() and b"?" not in shown.getvalue()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("experiment=dyna", "not one of dyna_maze"),
        ("experiment=mcts,rollout", "--multirun"),
        ("experiment.run=1", "try experiment.runs"),
        ("experiment.runs=0", "runs must be"),
        ("experiment.alpha=fast", "experiment.alpha"),
        ("experiment.planning_steps=[]", "planning_steps must be a list"),
        ("experiment.problem=nowhere.txt", "not a file"),
        ("seed=-1", "seed must be"),
        ("experiment=prioritized_sweeping experiment.problem=branching", "needs a maze"),
    ],
)
def test_a_bad_setting_is_one_line_and_writes_nothing(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(["plan", *arguments.split()])
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())
