"""Runs that earlier releases stored. Never change these fixtures: add one for each new format."""

import shutil
from pathlib import Path

import pytest

import azero
from azero.cli import main
from azero.runs.folder import RunFolder

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("version", sorted(path.name for path in STORED.iterdir()))
def test_a_stored_run_plays_and_resumes_whole(version, tmp_path, caplog):
    folder = shutil.copytree(STORED / version, tmp_path / "run")
    checkpoint = azero.load(folder).checkpoint
    checkpoint.net.inference = "float"
    agent = azero.Agent(checkpoint, checkpoint.matching_game())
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


@pytest.mark.parametrize("version", sorted(path.name for path in STORED.iterdir()))
def test_a_stored_checkpoint_starts_a_new_run(version, tmp_path):
    source = STORED / version / "checkpoints" / "000001.safetensors"
    settings = ["game=go", "game.size=4", "runtime=local", "workers=1", "run.games=8"]
    main(["selfplay", *settings, f"run.from={source}", f"run.dir={tmp_path}"])
    first = azero.load(tmp_path / "checkpoints" / "000000.safetensors").checkpoint.weights
    assert (first["stem.conv.weight"] == azero.load(source).checkpoint.weights["stem.conv.weight"]).all()
