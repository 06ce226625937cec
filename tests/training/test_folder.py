"""A run folder, as people and their programs treat it."""

import logging
import shutil
from pathlib import Path

import numpy as np
import pytest

import azero
from azero.cli import main
from azero.network import checkpoint as checkpoints
from azero.runs.folder import RunFolder


@pytest.fixture
def finished(selfplay, capsys):
    folder = selfplay("run.games=300")
    capsys.readouterr()
    return folder


def contents(folder, pattern):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


def cut_short(path):
    path.write_bytes(path.read_bytes()[:200])


def rated(folder):
    return [line.partition(",")[0] for line in (folder / "elo.csv").read_text().splitlines()[1:]]


def test_matches_that_a_stop_cut_off_are_played_on_a_resume(selfplay, finished):
    before = rated(finished)
    (finished / "ladder.json").unlink()
    cut_short(max((finished / "state").iterdir()))  # the one before it has no results for the last checkpoint
    assert before[-1] not in {row[0] for row in RunFolder(finished).newest_state()[0]["ladder"]["results"]}
    assert rated(selfplay("run.games=300")) == before


def test_a_run_that_has_lost_its_state_keeps_its_games_and_its_ratings(selfplay, finished):
    games, before = contents(finished, "replay/*"), rated(finished)
    shutil.rmtree(finished / "state")
    selfplay("run.games=320")
    header = RunFolder(finished).newest_state()[0]
    assert games.items() < contents(finished, "replay/*").items()
    assert set(games) < {name for name, _ in header["replay"]["files"]}
    assert (header["counters"]["games"], rated(finished)[:-1]) == (320, before)


def test_a_curve_that_cannot_be_drawn_again_is_kept(selfplay, finished):
    curve = (finished / "elo.csv").read_bytes()
    shutil.rmtree(finished / "state")
    (finished / "ladder.json").unlink()
    assert list(contents(selfplay("run.games=320"), "elo-*").values()) == [curve]


def test_a_users_copies_are_neither_read_nor_deleted(selfplay, finished):
    first, newest = checkpoints.in_run(finished)[0], checkpoints.find(finished)
    names = ("best", "._000000", "000000 copy", "000001 (1)", "20270104", "0")
    copies = [
        finished / part / f"{name}.safetensors"
        for part in ("checkpoints", "state", "replay")
        for name in names
    ]
    copies.append(finished / ".notes.partial")
    for copy in copies:
        copy.write_bytes(b"junk" if copy.name.startswith(".") else first.read_bytes())
    assert checkpoints.find(finished) == newest
    main(["evaluate", str(finished), "games=2", "search.simulations=2", "rounds=1"])
    assert azero.load(selfplay("run.games=1200")).checkpoint.progress["games"] == 1200
    assert all(copy.exists() for copy in copies)


@pytest.mark.parametrize("harm", [cut_short, Path.unlink])
def test_the_last_checkpoint_is_written_again_from_the_state(selfplay, finished, harm):
    last = checkpoints.find(finished)
    weights = checkpoints.read(last).weights
    harm(last)
    assert checkpoints.find(selfplay("run.games=300")) == last
    assert all(np.array_equal(each, weights[name]) for name, each in checkpoints.read(last).weights.items())


@pytest.mark.parametrize("name", ["elo.csv", "ladder.json", "settings.yaml", "run.json"])
def test_what_can_be_derived_is_rebuilt(selfplay, name, caplog):
    folder = selfplay("train.reuse=3")
    before = (folder / name).read_bytes()
    (folder / name).unlink()
    selfplay()
    assert (folder / name).read_bytes() == before
    assert (f"{name} is missing" in caplog.text) == (name in ("settings.yaml", "run.json"))


def test_each_budgets_last_checkpoint_is_never_thinned_away(selfplay, monkeypatch):
    first_budget = checkpoints.find(selfplay("run.games=130", "run.keep=8", "eval.games=0"))
    monkeypatch.setattr(
        "azero.runs.scheduler.Scheduler._checkpoint_is_due", lambda self: self.counters.steps % 3 == 0
    )
    kept = checkpoints.in_run(selfplay("run.games=400"))
    assert first_budget in kept and len(kept) == 8 and int(kept[-1].stem) > 30


def test_files_that_another_program_holds_open_do_not_end_a_run(selfplay, finished, monkeypatch, caplog):
    held = {path.resolve() for path in finished.rglob("*") if path.is_file()}

    def as_on_windows(real):
        def change(path, *target, **options):
            if held & {Path(each).resolve() for each in (path, *target)}:
                raise PermissionError(13, "Access is denied")
            return real(path, *target, **options)

        return change

    with monkeypatch.context() as patch, caplog.at_level(logging.WARNING):
        for method in ("replace", "unlink"):
            patch.setattr(Path, method, as_on_windows(getattr(Path, method)))
        assert azero.load(selfplay("run.games=600")).checkpoint.progress["games"] == 600
    assert caplog.text.count("elo.csv") == 1
    selfplay("run.games=600")
    assert rated(finished) == RunFolder(finished).checkpoint_names()
    assert len(list((finished / "state").iterdir())) == 2
