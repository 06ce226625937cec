"""Runs that earlier releases stored. Never change these fixtures: add one for each new format."""

import json
import shutil
from pathlib import Path

import pytest

import azero
from azero.arena.match import play_match
from azero.cli import main
from azero.files import FORMAT
from azero.runs.folder import RunFolder

STORED = Path(__file__).with_name("stored")
FORMATS = range(1, FORMAT + 1)


@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_run_plays_and_resumes_whole(version, tmp_path, caplog):
    folder = shutil.copytree(STORED / str(version), tmp_path / "run")
    checkpoint = azero.load(folder).checkpoint
    agent = azero.Agent(checkpoint, checkpoint.matching_game(), inference="float")
    (opinion,) = agent.evaluate([agent.game.start().play("B2").play("C3")], symmetries=1)
    expected = float((folder / "value.txt").read_text())  # this would notice a change to the input planes
    assert opinion.value == pytest.approx(expected, abs=1e-4)
    before = RunFolder(folder).newest_state()[0]
    main(
        [
            "selfplay",
            "game=go",
            "game.size=4",
            "runtime=local",
            "workers=1",
            "run.games=50",
            f"run.dir={folder}",
        ]
    )
    after = RunFolder(folder).newest_state()[0]
    assert after["counters"]["games"] == 50
    assert after["learner"]["steps"] > before["learner"]["steps"] > 0
    assert after["replay"]["files"][: len(before["replay"]["files"])] == before["replay"]["files"]
    assert after["ladder"]["results"][: len(before["ladder"]["results"])] == before["ladder"]["results"]
    assert "without it" not in caplog.text
    assert azero.load(folder).checkpoint.net.inputs == checkpoint.net.inputs


@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_checkpoint_starts_a_new_run(version, tmp_path):
    source = STORED / str(version) / "checkpoints" / "000001.safetensors"
    settings = ["game=go", "game.size=4", "runtime=local", "workers=1", "run.games=8"]
    main(["selfplay", *settings, f"run.from={source}", f"run.dir={tmp_path}"])
    first = azero.load(tmp_path / "checkpoints" / "000000.safetensors").checkpoint.weights
    assert (first["stem.conv.weight"] == azero.load(source).checkpoint.weights["stem.conv.weight"]).all()


def test_a_stored_muzero_run_resumes_with_its_own_settings(tmp_path):
    folder = shutil.copytree(STORED / "2-muzero", tmp_path / "run")
    main(["muzero", "game=tictactoe", "runtime=local", "workers=1", "run.games=30", f"run.dir={folder}"])
    old, new = (azero.load(each).checkpoint for each in (STORED / "2-muzero", folder))
    assert (old.method, old.layers) == (new.method, new.layers) and old.layers[-1].name == "dynamics.blocks.1"
    assert (new.progress["games"], new.notes["settings"]["train"]["unroll"]) == (30, 2)


def test_a_stored_alphago_run_goes_on_from_its_stages(tmp_path):
    folder = shutil.copytree(STORED / "2-alphago", tmp_path / "run")
    before = json.loads((folder / "results.json").read_bytes())["supervised"]
    main(["alphago", "supervised", f"run.dir={folder}"])
    after = json.loads((folder / "results.json").read_bytes())["supervised"]
    assert [after[key] for key in ("steps", "epochs", "minutes")] == pytest.approx(
        [before[key] for key in ("steps", "epochs", "minutes")]
    )
    main(["alphago", "supervised", "epochs.supervised=2", f"run.dir={folder}"])
    assert azero.load(folder).checkpoint.progress["steps"] == 2 * before["steps"] - 1


@pytest.mark.parametrize("name", ["go9", "connect4", "othello", "gomoku", "hex", "breakthrough"])
def test_the_shipped_networks_open(name):
    agent = azero.load(name, search=azero.SearchSettings(simulations=0))
    assert play_match(agent, azero.Random(seed=0), agent.game, 4, seed=0).score == 1
