"""The Python API, and the examples that use it."""

import dataclasses
import os
import signal
from pathlib import Path

import hydra
import nbclient
import nbformat
import numpy as np
import pytest
import torch

import azero
import games
from azero.cli import main
from azero.network.backends.onnx_runtime import onnxruntime
from azero.runs.scheduler import Scheduler

EXAMPLES = Path(__file__).parents[1] / "examples"
SMALL = {
    "runtime": "local",
    "workers": 1,
    "net.blocks": 1,
    "net.channels": 16,
    "train.batch": 32,
    "run.games": 24,
}


@pytest.fixture(autouse=True)
def elsewhere(selfplay):
    """That fixture moves to a folder of the test's own."""


@pytest.mark.parametrize("recipe", ["fast", "alphazero", "muzero"])
def test_train_does_what_the_command_does(selfplay, recipe):
    run = azero.train("tictactoe", SMALL | {"recipe": recipe})
    ours, theirs = run.agent().checkpoint, azero.load(selfplay(f"recipe={recipe}")).checkpoint
    assert run.dir == Path("checkpoints", "tictactoe" + "-muzero" * (recipe == "muzero"))
    assert ours.notes["settings"]["search"]["name"] == ("puct" if recipe == "alphazero" else "gumbel")
    assert all(np.array_equal(weight, theirs.weights[name]) for name, weight in ours.weights.items())


@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        ("chess", {}, "game=chess is not one of"),
        ("tictactoe", {"run.minute": 1}, "try run.minutes"),
        ("tictactoe", {"run": {"minutes": "soon"}}, "run.minutes"),
        ("tictactoe", {"search.lam": 0.2}, "search.lam has no effect"),
        ("tictactoe", {"method": "alphago"}, "method"),
        (games.make("go9"), {"game.komi": 3}, "first argument"),
        (dataclasses.replace(games.make("tictactoe"), max_length=5), {}, "games.load"),
    ],
)
def test_mistakes_are_named_and_start_nothing(tmp_path, game, settings, message):
    with pytest.raises(azero.UserError, match=message):
        azero.train(game, settings)
    assert not list(tmp_path.iterdir())


def test_a_run_gives_its_ratings_and_its_data():
    game = games.make("go", size=4, komi=1.5)
    azero.train(
        game, SMALL | {"run.dir": Path("a, b"), "run.games": 120, "play.resign": False}, progress=False
    )
    run = azero.open_run("a, b")
    agent, batch, ratings = run.agent(), run.samples(50, seed=0), run.ratings()
    assert agent.game is game
    rows = (run.dir / "elo.csv").read_text().splitlines()[1:]
    assert [f"{row.games},{row.elo:.0f}" for row in ratings] == [
        ",".join(row.split(",")[2:4]) for row in rows
    ]
    assert ratings.games[-1] == 120
    assert batch.planes.shape == (50, 24, 4, 4) and batch.planes.max() == 1
    assert batch.policy.sum(1) == pytest.approx(1, abs=1e-4)
    assert not (batch.policy[:, :16] * batch.planes[:, :2].sum(1).reshape(50, 16)).any()  # never on a stone
    with pytest.raises(azero.UserError, match="not a run"):
        azero.open_run("nowhere")


def test_your_own_game_trains_inside_a_program_that_uses_hydra():
    game = games.load(EXAMPLES / "dots_and_boxes.py")
    with hydra.initialize(version_base=None):
        run = azero.train(game, SMALL | {"run.games": 4})
        assert hydra.compose(overrides=["+theirs=1"]).theirs == 1
    assert run.agent().game is game and len(run.samples(3).value) == 3


def test_an_interrupt_saves_and_is_raised(monkeypatch):
    def learn(self, progress, real=Scheduler.learn):
        real(self, progress)
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.getsignal(signal.SIGINT)
    monkeypatch.setattr(Scheduler, "learn", learn)
    with pytest.raises(KeyboardInterrupt):
        azero.train("tictactoe", SMALL | {"run.games": 1000})
    assert azero.open_run("checkpoints/tictactoe").agent().checkpoint.progress["steps"] == 1
    assert signal.getsignal(signal.SIGINT) == before


@pytest.mark.parametrize("source", ["go9", "hex", "2-muzero"])
def test_the_agent_its_module_and_its_export_agree(source, capsys):
    source = Path(__file__).parent / "training" / "stored" / source if "-" in source else source
    agent = azero.load(source, inference="float")
    main(["export", str(source), "out=network.onnx"])
    session, module = onnxruntime.InferenceSession("network.onnx"), agent.module()
    positions = [agent.game.start()]
    for _ in range(4):
        positions.append(positions[-1].play(positions[-1].legal_actions()[1]))
    planes = agent.planes(positions)
    expected = module(torch.from_numpy(planes))
    assert [each.name for each in session.get_outputs()] == agent.inference.shape.heads
    for count in (1, 5):
        for head in agent.inference.shape.heads:
            (found,) = session.run([head], {"planes": planes[:count]})
            assert found == pytest.approx(expected[head][:count].detach().numpy(), abs=1e-3)
    assert [each.value for each in agent.evaluate(positions)] == pytest.approx(
        expected["value"].tolist(), abs=1e-4
    )
    with pytest.raises(SystemExit):
        main(["export", str(source), "out=network.onnx"])
    assert "already exists" in capsys.readouterr().err


def test_inference_is_chosen_at_play_time(selfplay):
    folder = selfplay("net.inference=float")
    assert not hasattr(azero.load(folder).checkpoint.net, "inference")
    assert [azero.load(folder, inference=each).inference.name for each in ("int8", "float")] == [
        "int8",
        "float",
    ]


def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=600)
    assert "'c1'" in notebook.cells[6].outputs[-1].data["text/plain"]  # it blocks the top row
