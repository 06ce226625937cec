"""A user's own game, network, loss and optimiser."""

import shutil
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import azero
import games
from azero.cli import main

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "own_network.py"
OWN = [f"{setting}={EXAMPLE}" for setting in ("net.path", "train.loss_path", "train.optimizer_path")]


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
