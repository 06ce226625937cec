import csv
import json
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import games
from azero.arena.entrants import parse
from azero.cli import main
from azero.network import checkpoint
from games.errors import UserError

FAKE = f'"{sys.executable}" "{Path(__file__).with_name("fake_engine.py")}"'
QUICK = ["games=4", "search.simulations=8", "out=out"]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write_run(untrained):
    """Makes a run folder of untrained networks."""

    def write(folder, game="tictactoe", checkpoints=3, **settings):
        made = checkpoint.read(untrained(games.make(game), inference="float"))
        for step in range(checkpoints):
            made.progress = {
                "minutes": step / 2,
                "games": 10 * step,
                "steps": step,
                "evaluations": 1000 * step,
            }
            made.write(Path(folder, "checkpoints", f"{step:06}.safetensors"))
        stored = {"seed": 0, "run": {"dir": folder}} | settings
        Path(folder, "settings.yaml").write_text(yaml.safe_dump(stored))

    return write


def summary():
    return json.loads(Path("out/results.json").read_text())


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit, match="2"):
        main(list(arguments))
    (line,) = capsys.readouterr().err.splitlines()
    return line


@pytest.mark.parametrize(
    ("text", "kind", "target", "options"),
    [
        ("uct:10000", "uct", "", {"simulations": 10000}),
        ("uct:seconds=0.5,proofs=False", "uct", "", {"seconds": 0.5, "proofs": False}),
        ("alphabeta:3,value=go9", "alphabeta", "", {"depth": 3, "value": "go9"}),
        ("raw:go9@name=instinct", "raw", "go9", {"name": "instinct"}),
        (
            "runs/seed=0,x=1@800,search=gumbel",
            "network",
            "runs/seed=0,x=1",
            {"simulations": 800, "search": "gumbel"},
        ),
        (r"C:\runs\uct", "network", r"C:\runs\uct", {}),
        ("gtp:engine -c a=1,b@2:3", "gtp", "engine -c a=1,b@2:3", {}),
        ("gtp@seconds=2:engine", "gtp", "engine", {"seconds": 2}),
    ],
)
def test_player_specs(text, kind, target, options):
    spec = parse(text)
    assert (spec.kind, spec.target, spec.options) == (kind, target, options)


@given(st.sampled_from(["", "uct:", "gtp@", "raw:", "x@"]), st.text("ab1,=@:. ", max_size=12))
def test_any_text_is_parsed_or_refused(prefix, text):
    try:
        assert parse(prefix + text).text == prefix + text
    except UserError as error:
        assert (prefix + text) in str(error)


def test_a_match_leaves_a_table_json_games_and_a_plot(capsys):
    main(["evaluate", "alphabeta:9", "random", "game=tictactoe", "games=20", "opening=0"])
    (folder,) = Path("results/evaluate").iterdir()
    results = json.loads((folder / "results.json").read_text())
    (match,) = results["matches"]
    assert (match["games"], match["losses"], match["by_colour"]["X"]["games"]) == (20, 0, 10)
    assert results["ratings"]["alphabeta:9"]["elo"] > results["ratings"]["random"]["elo"] == 0
    assert f"{match['wins']}-{match['draws']}-0" in capsys.readouterr().out
    records = [json.loads(line) for line in (folder / "games.jsonl").read_text().splitlines()]
    winners = [each["players"][each["winner"]] for each in records if each["winner"] is not None]
    assert winners == ["alphabeta:9"] * match["wins"]
    assert (folder / "ratings.png").read_bytes().startswith(b"\x89PNG")


def test_a_round_robin_of_every_kind_takes_its_game_from_the_network(capsys, write_run):
    run = "my [red] run$^$ (é)@1"
    write_run(run, checkpoints=1)
    players = [run, f"{run}@2", f"raw:{run}", "random", "random", "uct:9,name=[b]$_$"]
    write_run("judge", checkpoints=1)
    main(["evaluate", *players, "rollout:3,policy=judge", "alphabeta:1,value=judge", *QUICK])
    assert summary()["game"] == {"name": "tictactoe"}
    assert [match["games"] for match in summary()["matches"]] == [4] * 28
    shown = capsys.readouterr().out
    assert all(name in shown for name in (run, "random #2", "[b]$_$"))


def test_a_game_from_a_file(untrained):
    path = Path(__file__).parents[2] / "examples" / "dots_and_boxes.py"
    network = str(untrained(games.load(path), inference="float"))
    main(["evaluate", "alphabeta:4", network, f"game.path={path}", "opening=0", *QUICK])
    assert summary()["matches"][0]["wins"] >= 2


def test_a_sequential_test_reports_its_verdict(capsys):
    main(["evaluate", "random", "uct:300", "game=tictactoe", "games=1000", "sprt=[0,50]", "out=out"])
    assert summary()["matches"][0]["sprt"] == "low"
    assert "puts random at +0 Elo rather than +50" in capsys.readouterr().out


def test_repeated_games_give_no_verdict_and_no_narrow_interval(capsys, untrained):
    network = untrained(games.make("tictactoe"), inference="float")
    main(["evaluate", f"raw:{network}", f"raw:{network}", "games=400", "opening=0", "sprt=[0,50]", "out=out"])
    (match,) = summary()["matches"]
    assert (match["games"], match["distinct"], match["sprt"]) == (400, 2, None)
    assert match["score_interval"] == pytest.approx([0.095, 0.905], abs=0.001)
    assert max(rating["margin"] for rating in summary()["ratings"].values()) > 300
    assert "Of 400 games, 2 are distinct" in capsys.readouterr().out


def test_a_crashed_engine_is_named_and_the_finished_games_are_written(capsys):
    line = refusal(capsys, "evaluate", "random", f"gtp:{FAKE} crash 1.0", "game.size=5", "workers=1", *QUICK)
    assert "Fake 1.0" in line
    assert "out of memory" in line
    assert summary()["matches"][0]["games"] == 2
    assert list(summary()["failures"]) == ["Fake 1.0"]
    records = games.sgf.read("out/games.sgf")
    lines = [json.loads(line) for line in Path("out/games.jsonl").read_text().splitlines()]
    assert [[move for _, move in record.moves] for record in records] == [each["moves"] for each in lines]
    assert [(record.size, record.winner) for record in records] == [(5, each["winner"]) for each in lines]


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_finished_games(number):
    command = ["evaluate", "random", f"gtp:{FAKE} hang", "game.size=5", "workers=1", *QUICK]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    with subprocess.Popen(
        [sys.executable, "-m", "azero", *command], stdout=subprocess.PIPE, preexec_fn=heed
    ) as process:
        while not (Path("out/games.jsonl").exists() and Path("out/games.jsonl").read_text().count("\n") == 2):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.1)
        process.send_signal(number)
        assert process.wait(50) == 128 + number
    assert (summary()["matches"][0]["games"], summary()["failures"]) == (2, {})


def test_a_run_alone_has_its_checkpoints_rated(write_run):
    write_run("run", checkpoints=5)
    main(["evaluate", "run", "checkpoints=3", "anchor=random", *QUICK])
    assert set(summary()["ratings"]) == {"random", "run/000000", "run/000002", "run/000004"}


def test_compare_groups_seeds_and_lists_what_differs(capsys, write_run):
    write_run("sweep/a", seed=0, net={"blocks": 1, "channels": 8}, workers=1)
    write_run("sweep/b", seed=1, net={"blocks": 1, "channels": 8}, workers=1)
    write_run("=other", seed=0, net={"blocks": 2, "channels": 9}, workers=1)
    main(["compare", "sweep", "sweep/a", "=other", "anchor=uct:5", *QUICK])
    assert summary()["groups"] == {"net.blocks=1": ["sweep/a", "sweep/b"], "net.blocks=2": ["=other"]}
    assert list(summary()["differences"]) == ["net.blocks", "net.channels"]
    rows = list(csv.DictReader(Path("out/ratings.csv").read_text().splitlines()))
    assert [row["run"] for row in rows] == ["sweep/a"] * 3 + ["sweep/b"] * 3 + ["./=other"] * 3
    assert (rows[2]["minutes"], rows[2]["evaluations"]) == ("1.0", "2000")
    assert float(rows[2]["elo"]) == pytest.approx(summary()["ratings"]["sweep/a/000002"]["elo"], abs=0.1)
    assert "mean of 2" in capsys.readouterr().out
    assert Path("out/ratings.png").is_file()


def test_networks_for_different_games_are_refused(capsys, write_run):
    write_run("a", checkpoints=1)
    write_run("b", "connect4", checkpoints=1)
    for command in ("evaluate", "compare"):
        line = refusal(capsys, command, "a", "b")
        assert all(word in line for word in ("b", "connect4", "tictactoe"))


def test_earlier_results_are_not_replaced(capsys):
    Path("out").mkdir()
    Path("out/games.sgf").write_text("mine")
    assert "already holds" in refusal(capsys, "evaluate", "random", "random", "game=tictactoe", "out=out")
    assert Path("out/games.sgf").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("evaluate", "players"),
        ("evaluate random", "needs an opponent"),
        ("evaluate random uct", "game=connect4"),
        ("evaluate random nowhere", "nowhere is not a checkpoint"),
        ("evaluate random uct:many game=tictactoe", "simulations cannot be 'many'"),
        ("evaluate random uct:10,000 game=tictactoe", "without commas"),
        ("evaluate random uct:-1 game=tictactoe", "uct:-1: simulations"),
        ("evaluate random:5 uct game=tictactoe", "does not apply"),
        ("evaluate random gtp:engine game=tictactoe", "plays Go"),
        ("evaluate random uct game=tictactoe games=0", "games must be"),
        ("evaluate random uct game=tictactoe opening=20", "opening=20"),
        ("evaluate random uct game=tictactoe sprt=[50,0]", "sprt"),
        ("evaluate random uct random game=tictactoe sprt=[0,50]", "two players"),
        ("compare", "run folders"),
        ("compare nowhere", "nowhere is not a run folder"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(capsys, arguments, said):
    assert said in refusal(capsys, *arguments.split())
    assert not list(Path().iterdir())
