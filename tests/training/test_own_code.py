"""A user's own game, network, loss and optimiser."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import azero
import games
from azero.arena.match import play_match
from azero.cli import main

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "own_network.py"
OWN = [f"{setting}={EXAMPLE}" for setting in ("net.path", "train.loss_path", "train.optimizer_path")]
# As if the checker's games had missed the fault. A process of its own can abandon an endless loop.
UNCHECKED = """
import games, azero.cli
from azero.runs import run, training, worker
from games.contract import checker
games.check = games.fingerprint = run.warm_up = lambda *arguments, **options: "sound"
training.sample_positions = lambda start: [start]
worker.STUCK_SECONDS, checker.PATIENCE = 0.5, 2
azero.cli.main()
"""


def test_network_loss_and_optimiser_train_resume_and_play(selfplay, refused, capsys):
    folder = selfplay("game=connect4", *OWN)
    selfplay("game=connect4", "run.games=32", *OWN)
    assert "loss/outcome" in EventAccumulator(str(folder / "tensorboard")).Reload().Tags()["scalars"]
    assert "net.path" in refused("game=connect4")
    with pytest.raises(ValueError, match=r"net\.path"):
        azero.load(folder)
    assert azero.load(folder, network=EXAMPLE).inference.name in ("int8", "float")
    main(["evaluate", str(folder), "random", "games=4", "search.simulations=8", OWN[0]])
    assert "random" in capsys.readouterr().out


def test_a_network_that_cannot_be_exported_runs_on_torch_and_says_so(selfplay, tmp_path, caplog):
    branching = "        if planes.sum().item() < 0:\n            planes = -planes\n        features ="
    (tmp_path / "net.py").write_text(EXAMPLE.read_text().replace("        features =", branching, 1))
    agent = azero.load(selfplay("net.path=net.py"), network="net.py")
    assert "runs on plain torch" in caplog.text
    assert agent.inference.name == "torch"
    assert agent.analyze(agent.game.start(), 8).simulations == 8


def test_a_network_with_wrong_outputs_is_told_so(refused, tmp_path):
    (tmp_path / "net.py").write_text(EXAMPLE.read_text().replace("shape.actions)", "shape.actions + 1)"))
    assert "'policy' for a batch of 3 has shape (3, 10), not (3, 9)" in refused("net.path=net.py")


@pytest.mark.slow
def test_a_game_with_thousands_of_actions_and_repeats_trains(selfplay):
    path = ROOT / "tests" / "wide_game.py"
    folder = selfplay("game=file", f"game.path={path}", "run.games=8", "search.simulations=4")
    game = games.load(path)
    assert azero.load(folder, game=game).analyze(game.start(), 50).move in game.start().legal_moves()
    with pytest.raises(ValueError, match=r"game\.path"):
        azero.load(folder)


def test_a_resume_notices_changed_rules_but_not_a_new_comment(selfplay, refused, tmp_path):
    path = Path(shutil.copy(ROOT / "examples" / "dots_and_boxes.py", tmp_path / "mine.py"))
    own = ["game=file", "game.path=mine.py"]
    selfplay(*own, "run.games=4")
    path.write_text(path.read_text() + "# a thought\n")
    selfplay(*own, "run.games=6")
    path.write_text(
        path.read_text().replace("= side * side // 2", "= side * side // 2 - 1")
    )  # one line is left
    assert "have changed" in refused(*own, "run.games=8")


def test_an_exporter_that_fails_says_one_line(selfplay, tmp_path, capfd):
    odd = "        planes = planes + 0 * torch.special.i0(planes)\n        features ="
    (tmp_path / "net.py").write_text(EXAMPLE.read_text().replace("        features =", odd, 1))
    assert azero.load(selfplay("net.path=net.py", "run.games=4"), network="net.py").inference.name == "torch"
    assert "graph" not in capfd.readouterr().out


def test_a_whole_loss_replaces_ours(selfplay):
    folder = selfplay(
        "game=connect4", f"train.loss_path={ROOT}/examples/own_loss.py", "run.games=300", "eval.games=0"
    )
    tags = EventAccumulator(str(folder / "tensorboard")).Reload().Tags()["scalars"]
    assert {tag for tag in tags if tag.startswith("loss/")} == {"loss/moves", "loss/result"}
    agent = azero.load(folder, search=azero.SearchSettings(simulations=0))
    assert play_match(agent, azero.Random(seed=0), agent.game, 100, seed=0).score > 0.7


def test_a_selection_rule_trains_and_plays(selfplay, refused):
    path = str(ROOT / "examples" / "own_selection.py")
    ours, theirs = (
        selfplay("search=puct", *own, folder=f"run{len(own)}") for own in ([], [f"search.path={path}"])
    )
    assert (ours / "games" / "000001.txt").read_text() != (theirs / "games" / "000001.txt").read_text()
    assert "search.path" in refused(folder="run1")
    agent = azero.load(ours, search=azero.SearchSettings(path=path, policy=False), seed=0)
    assert agent.analyze(agent.game.start().play("a1").play("b2").play("b1"), 300).move == "c1"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def select(Q, P, N): return 0", "needs @games.kernel"),
        ("@games.kernel\ndef select(Q, P): return 0", "cannot compile"),
        ("@games.kernel\ndef select(Q, P, N): return len(Q)", "must return an index"),
        ("", "must define select"),
    ],
)
def test_a_faulty_selection_rule_is_named(refused, tmp_path, body, message):
    (tmp_path / "rule.py").write_text(f"import games\n{body}\n")
    assert message in refused("search=puct", "search.path=rule.py")


@pytest.mark.parametrize(
    "fault", ["state[1000] = 1", "raise KeyError('oops')", "while state[0] >= 0: state[MOVER] ^= 1"]
)
def test_a_fault_that_only_training_meets_ends_with_the_file_and_the_moves(tmp_path, fault):
    text = (ROOT / "examples" / "four_in_a_row.py").read_text()
    deep = f"    if state[STONES] == 6 and action == 12:\n        {fault}\n    mover = state[MOVER]\n"
    (tmp_path / "mine.py").write_text(text.replace("    mover = state[MOVER]\n", deep))
    settings = "selfplay game=file game.path=mine.py runtime=local workers=1 eval.games=0".split()
    done = subprocess.run(
        [sys.executable, "-c", UNCHECKED, *settings],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 2
    assert re.search(r"mine\.py.*after( [a-e][1-5]){6}", done.stderr.splitlines()[-1]), done.stderr
