"""Whole runs, in this process."""

import csv
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import azero
import games
from azero import files
from azero.alphazero import learner
from azero.cli import main
from azero.network import checkpoint as checkpoints
from azero.network.inference import Inference
from azero.runs.folder import RunFolder
from azero.runs.worker import Report, Worker

ROOT = Path(__file__).parents[2]
GAMES = [
    path.stem
    for path in (ROOT / "configs" / "game").glob("*.yaml")
    if path.stem not in ("file", "go", "openspiel")
]


def state_of(folder):
    return RunFolder(folder).newest_state()


def newest(folder):
    return checkpoints.read(checkpoints.find(folder))


def same(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


def events(folder):
    return EventAccumulator(str(folder / "tensorboard")).Reload()


@pytest.mark.parametrize("game", sorted(GAMES))
def test_every_game_trains_and_plays(selfplay, game):
    folder = selfplay(f"game={game}", "run.games=6", "search.simulations=4", "train.reuse=8")
    agent = azero.load(folder)
    assert agent.checkpoint.progress["games"] == 6
    start = agent.game.start().rolled()
    assert agent.analyze(start, 8).move in start.legal_moves()


def test_a_run_fills_its_folder_and_nothing_else(selfplay, tmp_path, capsys):
    folder = selfplay("game=go", "game.size=4", "run.games=210", "train.reuse=1", folder="été (1)/a b")
    assert [path.name for path in tmp_path.iterdir()] == ["été (1)"]
    assert "azero play 'checkpoint=été (1)/a b'" in capsys.readouterr().out
    counters = state_of(folder)[0]["counters"]
    assert 0 <= counters["positions"] - counters["samples"] < 32
    rows = list(csv.DictReader((folder / "elo.csv").open()))
    assert [row["checkpoint"] for row in rows] == [path.stem for path in checkpoints.in_run(folder)]
    assert all(0 < float(row["margin"]) < 2000 for row in rows)
    assert "won by" in max((folder / "games").iterdir()).read_text()
    tags = events(folder).Tags()
    assert {"opening/policy", "opening/ownership"} <= set(tags["images"])
    wanted = (
        "loss/policy loss/value loss/score loss/ownership policy/entropy value/accuracy elo/estimate "
        "per_second/simulations replay/age_in_games replay/reuse games/length games/first_player_wins"
    )
    assert set(wanted.split()) <= set(tags["scalars"])


def test_a_seed_repeats_exactly(selfplay):
    first, again, other = (
        newest(selfplay(f"seed={s}", "run.games=60", folder=f)) for s, f in ("1a", "1b", "2c")
    )
    assert same(first.weights, again.weights)
    assert not same(first.weights, other.weights)


def test_a_resume_loses_nothing_and_a_larger_budget_continues(selfplay):
    folder = selfplay("run.games=15", "replay.capacity=50")
    header, arrays = state_of(folder)
    curve = [(each.step, each.value) for each in events(folder).Scalars("loss/policy")]
    selfplay("run.games=15")
    again, arrays_again = state_of(folder)
    assert (again["counters"]["games"], again["learner"], again["replay"]) == (
        15,
        header["learner"],
        header["replay"],
    )
    assert same(arrays, arrays_again)
    assert any(name.startswith("optimizer1/") for name in arrays)
    selfplay("run.games=30")
    assert newest(folder).progress["games"] == 30
    assert yaml.safe_load((folder / "settings.yaml").read_text())["replay"]["capacity"] == 50
    longer = [(each.step, each.value) for each in events(folder).Scalars("loss/policy")]
    assert longer[: len(curve)] == curve != longer


def test_a_resumed_run_plays_new_games(selfplay):
    selfplay("game=connect4", "run.games=8", "train.reuse=0.01")  # too little to take a step
    folder = selfplay("game=connect4", "run.games=16")
    first, second = (
        RunFolder(folder).read_replay(path.name) for path in sorted((folder / "replay").iterdir())
    )
    assert first.actions.tolist() != second.actions.tolist()


def test_automatic_choices_are_fixed_when_the_run_is_created(selfplay):
    folder = selfplay("net.blocks=null", "net.channels=null", "run.games=8")
    before = yaml.safe_load((folder / "settings.yaml").read_text())
    selfplay("net.blocks=null", "net.channels=null", "run.games=10000000", "run.minutes=0.002")
    after = yaml.safe_load((folder / "settings.yaml").read_text())
    assert (after["net"], after["play"]) == (before["net"], before["play"])


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("net.blocks=2", "net.blocks"),
        ("game=connect4", "game"),
        ("recipe=alphazero", "recipe"),
        ("search=puct", "search"),
    ],
)
def test_a_contradiction_is_refused_by_name(selfplay, refused, override, named):
    folder = selfplay()
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert refused(override).startswith(f"azero: {named}")
    assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("run.minute=3", "try run.minutes"),
        ("run.minutes=soon", "run.minutes"),
        ("run.minutes=-1", "run.minutes"),
        ("run.minutes=nan", "run.minutes"),
        ("game=chess", "game=chess"),
        ("game.komi=3", "game.komi"),
        ("search.simulations=0", "search.simulations"),
        ("workers=0", "workers"),
        ("device=tpu", "device"),
        ("runtime.address=nowhere", "runtime.address"),
        ("run.from=nowhere", "run.from"),
        ("net.path=nowhere.py", "net.path"),
        ("seed=1,2", "--multirun"),
        ("minutes", "setting=value"),
    ],
)
def test_a_bad_setting_is_named_before_anything_starts(refused, tmp_path, override, named):
    assert named in refused(override)
    assert not list(tmp_path.iterdir())


def test_a_folder_of_other_things_or_in_use_is_refused(selfplay, refused, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").write_text("keep")
    assert "is not a run" in refused(folder="mine")
    with RunFolder(selfplay()):
        assert "another run is using" in refused()
    (tmp_path / "run" / "settings.yaml").write_text("reinforce: {}")  # as `azero alphago` leaves it
    assert "is a run of azero alphago" in refused()


@pytest.mark.parametrize(
    ("flag", "shown"), [("--help", "train.reuse=4.0            how often"), ("--cfg job", "  from: null")]
)
def test_help_and_cfg_print_and_start_nothing(tmp_path, monkeypatch, capsys, flag, shown):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as exit:
        main(["selfplay", *flag.split()])
    assert (exit.value.code, list(tmp_path.iterdir())) == (0, [])
    assert shown in capsys.readouterr().out


def test_multirun_gives_each_job_a_folder(selfplay):
    assert sorted(path.name for path in selfplay("--multirun", "seed=1,2").iterdir()) == ["seed=1", "seed=2"]


def test_run_from_takes_the_replay_and_the_weights_that_fit(selfplay, refused):
    parent = selfplay("run.games=100")
    child = selfplay("run.from=run", folder="child")
    assert same(checkpoints.read(checkpoints.in_run(child)[0]).weights, newest(parent).weights)
    wider = selfplay("run.from=run", "net.channels=32", "recipe=alphazero", folder="wider")
    for folder in (child, wider):
        assert state_of(folder)[0]["replay"]["total"] > state_of(parent)[0]["replay"]["total"]
    assert newest(wider).progress["steps"] > newest(parent).progress["steps"]
    assert "tictactoe" in refused("run.from=run", "game=connect4", folder="other")


def test_old_checkpoints_are_thinned_evenly(untrained, tmp_path):
    checkpoint, folder = checkpoints.read(untrained(games.make("tictactoe"))), RunFolder(tmp_path)
    for _ in range(100):
        folder.add_checkpoint(checkpoint)
        folder.thin(12, ["000033"])
    kept = [int(name) for name in folder.checkpoint_names()]
    assert (len(kept), kept[0], kept[-5:]) == (12, 0, [95, 96, 97, 98, 99])
    assert 33 in kept
    assert max(np.diff(kept)) < 30


def test_workers_get_only_networks_that_have_passed_the_gate(selfplay, monkeypatch):
    given, scores = [], iter([20, 22, 23, 10, 40] + [0] * 20)  # wins in 40 games, of which 22 are 55%

    def load(self, checkpoint, real=Inference.load):
        if threading.current_thread().name == "worker":
            given.append(checkpoint.progress["steps"])
        real(self, checkpoint)

    def matches(self, task):
        wins = next(scores)
        return Report(results=[(task.name, name, wins, 0, 40 - wins) for name, *_ in task.opponents])

    monkeypatch.setattr(Inference, "load", load)
    monkeypatch.setattr(Worker, "_matches", matches)
    ladder = state_of(selfplay("eval.gate=true", "eval.games=40", "run.games=700"))[0]["ladder"]
    assert ladder["best"] == "000004"
    assert given == [ladder["places"][name]["steps"] for name in ("000000", "000002", "000004")]


def test_games_that_began_under_old_weights_are_dropped_however_promptly_they_are_reported(
    selfplay, monkeypatch
):
    def play(self, task, real=Worker._play):
        return real(self, replace(task, games=1))  # each report brings new weights, so that games span many

    monkeypatch.setattr(Worker, "_play", play)
    settings = ("game=connect4", "run.games=24", "play.parallel=16", "train.batch=8", "eval.games=0")
    settings += ("net.inference=float", "train.reuse=1")
    usual, strict = (selfplay(*settings, f"replay.max_age={age}", folder=f"age{age}") for age in (30, 2))
    assert state_of(usual)[0]["counters"]["dropped"] == 0 < state_of(strict)[0]["counters"]["dropped"]


@pytest.mark.parametrize(
    "overrides",
    [
        "search.lam=0.3",
        "search.noise=0.1",
        "play.temperature=2",
        "search=puct search.candidates=4",
        "recipe=alphazero train.muon_rate=0.1",
        "recipe=alphazero replay.lam=0.5",
        "replay.correction=0.5",
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(refused, overrides):
    assert f"{overrides.split()[-1].partition('=')[0]} has no effect" in refused(*overrides.split())


def test_a_setting_is_judged_by_the_stored_runs_search(selfplay):
    selfplay("search=puct", "search.noise=0.1")
    assert newest(selfplay("search.noise=0.1", "run.games=30")).progress["games"] == 30


def test_commands_that_play_refuse_ignored_settings_too(capsys):
    for command in (
        "play search.lam=0.3",
        "analyze E5 search.noise=0.1",
        "evaluate go9 random search.candidates=4",
    ):
        with pytest.raises(SystemExit):
            main(command.split())
        assert "has no effect" in capsys.readouterr().err


@pytest.mark.parametrize("part", ["state", "replay", "checkpoints"])
def test_a_truncated_file_is_named_and_set_aside(selfplay, caplog, part):
    folder = selfplay()
    victim = max((folder / part).iterdir())
    victim.write_bytes(victim.read_bytes()[:200])
    assert azero.load(folder).game.label == "tictactoe"
    selfplay("run.games=48")
    assert victim.name in caplog.text
    assert victim.with_name(victim.name + ".damaged").exists()
    assert newest(folder).progress["games"] == 48


def test_a_full_disk_leaves_the_last_state_whole(selfplay, refused, monkeypatch):
    folder = selfplay()
    with monkeypatch.context() as patch:
        calls = []

        def fills_up(descriptor):
            calls.append(descriptor)
            if len(calls) > 2:
                raise OSError(28, "No space left on device")

        patch.setattr(files.os, "fsync", fills_up)
        assert "No space left on device" in refused("run.games=48")
    assert state_of(folder)[0]["counters"]["games"] == 24
    assert not list(folder.rglob("*.partial"))
    assert newest(selfplay("run.games=48")).progress["games"] == 48


@pytest.mark.parametrize(
    "overrides", ["train.optimizer=sgd run.games=200", "train.muon_rate=1e30 run.games=60"]
)
def test_a_run_that_diverges_fails_and_its_weights_reach_no_checkpoint(refused, tmp_path, overrides):
    for _ in range(2):  # the same command again is no success either
        assert "train.rate" in refused("train.rate=1e30", *overrides.split())
    assert all(np.isfinite(array).all() for array in state_of(tmp_path / "run")[1].values())
    assert newest(tmp_path / "run").progress["steps"] == 0


def test_a_worker_that_always_fails_stops_the_run_with_its_own_error(refused, monkeypatch):
    def fail(*arguments):
        raise RuntimeError("the card is on fire")

    monkeypatch.setattr("azero.alphazero.selfplay.SelfPlay._finish", fail)
    assert "RuntimeError: the card is on fire" in refused()


def test_bench_reports_every_part(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["bench", "game=tictactoe", "seconds=0.01", "device=cpu"])
    rows = capsys.readouterr().out.splitlines()[1:]
    assert {row.split()[0] for row in rows} == {"rules", "search", "inference", "self-play", "training"}
    assert not list(tmp_path.iterdir())


def test_a_long_run_searches_wider_unless_its_search_was_chosen(selfplay, monkeypatch):
    def simulations(*overrides, folder):
        return RunFolder(selfplay(*overrides, folder=folder)).describe()[1]["search.simulations"]

    assert simulations(folder="short") == 24
    monkeypatch.setattr("azero.runs.sizing.WIDE_RUN", 0)
    assert simulations(folder="long") == 48
    assert simulations("run.games=30", folder="short") == 24
    assert simulations("search.simulations=24", folder="chosen") == 24
    assert simulations("recipe=alphazero", folder="paper") == 100


def test_a_run_ends_with_its_score_against_the_shipped_network(selfplay, capsys):
    selfplay("game=connect4", "run.games=100")
    assert "It scores 0% against the shipped network (0% to 39%)" in capsys.readouterr().out


def test_a_trained_network_waits_for_games_then_learns_gently_and_so_does_a_finished_run(
    selfplay, monkeypatch
):
    seen = []

    def rate_factor(*arguments, real=learner.rate_factor):
        seen.append(real(100, 0, 1, arguments[-1]))
        return real(*arguments)

    monkeypatch.setattr(learner, "rate_factor", rate_factor)
    monkeypatch.setattr("azero.runs.training.HEAD_START", 200)
    warm = selfplay(
        "game=connect4",
        "run.from=connect4",
        "net.blocks=null",
        "net.channels=null",
        "run.games=40",
        folder="warm",
    )
    counters = state_of(warm)[0]["counters"]
    assert 0 <= 4 * (counters["positions"] - 200) - counters["samples"] < 32
    assert 0.1 < min(seen) == max(seen) < 0.4
    assert (
        newest(warm).progress["samples"] == counters["samples"] + 256 * newest("connect4").progress["steps"]
    )
    first = newest(selfplay()).progress["samples"]
    assert seen[-1] == 1
    monkeypatch.setattr(learner, "NOVICE_SAMPLES", first / 4)
    selfplay("run.games=48")
    assert seen[-1] == 0.5


def test_run_from_crosses_sizes_in_go(selfplay):
    small = selfplay("game=go", "game.size=4", "run.games=8")
    large = selfplay("game=go", "game.size=5", "run.games=8", "run.from=run", folder="large")
    assert same(checkpoints.read(checkpoints.in_run(large)[0]).weights, newest(small).weights)
    assert newest(large).game["label"] == "go5"
