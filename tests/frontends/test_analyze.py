import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sgfmill import sgf as sgfmill

import games
from azero.cli import main
from azero.cli.network import NetworkSettings
from azero.frontends import analysis
from azero.frontends.move_lists import play_moves
from azero.frontends.review import MoveReview
from games import GameSettings, sgf
from games.errors import UserError

GAME = "(;SZ[5]KM[0.5]PB[<b>&é]DT[2020-01-01];B[cc]C[mine];W[bb];B[];W[])"


@pytest.fixture(scope="module")
def go5(untrained):
    return untrained(games.make("go", size=5))


@pytest.fixture
def analyze(go5, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("my game (1).sgf").write_bytes(GAME.encode())

    def run(*arguments):
        try:
            main(["analyze", f"checkpoint={go5}", "device=cpu", "search.simulations=20", *arguments])
        except SystemExit as stop:
            assert stop.code == 2
            return capsys.readouterr().err
        return capsys.readouterr().out

    return run


def test_an_sgf_file_gives_a_table_and_three_files(analyze):
    rows = [line.split() for line in analyze("my game (1).sgf").splitlines()]
    assert [row[:3] for row in rows[1:3]] == [["1", "Black", "C3"], ["2", "White", "B4"]]
    (folder,) = Path("results/analyze").iterdir()
    (record,) = sgf.read(folder / "review.sgf")
    assert record.moves == sgf.parse(GAME.encode())[0].moves and record.info == {"DT": "2020-01-01"}
    assert record.comments[1].startswith("mine\n\nBlack's win rate")
    assert "Black (<b>&é)" in "".join(ElementTree.parse(folder / "review.svg").getroot().itertext())
    assert json.loads((folder / "review.json").read_bytes())["game"]["komi"] == 0.5
    assert Path("my game (1).sgf").read_bytes() == GAME.encode()


def test_moves_as_json_with_nothing_saved(analyze):
    Path("moves.txt").write_bytes("1. c3,\r\n2. B4 \r\n".encode("utf-16"))
    for source in (["c3", "B4"], ["c3, b4"], ["moves=c3,b4"], ["moves.txt"]):
        result = json.loads(analyze(*source, "format=json", "save=false", "game.komi=3"))
        assert [move["move"] for move in result["moves"]] == ["C3", "B4"]
        assert result["game"] == {"name": "go", "size": 5, "komi": 3}
    assert not Path("results").exists()


def test_bad_input_is_one_line_and_nothing_is_overwritten(analyze):
    Path("big.sgf").write_text("(;SZ[19];B[aa])")
    Path("none.sgf").write_text("(;SZ[5])")
    analyze("c3", "out=kept")
    for arguments, complaint in {
        (): "name an SGF file",
        ("missing.sgf",): "there is no file",
        ("~nobody-here/game.sgf",): "there is no file ~nobody-here",
        ("big.sgf", "checkpoint=othello"): "is a game of Go, and the network plays othello",
        ("none.sgf",): "no moves",
        ("none.sgf", "number=2"): "has no game 2",
        ("c3", "c3"): "move 2: cannot play 'c3'",
        ("a10",): "move 1: cannot play 'a10'",
        ("c3", "game=othello"): "the network is for go5",
        ("kept/review.sgf", "out=kept"): "already holds",
    }.items():
        (line,) = analyze(*arguments).splitlines()
        assert complaint in line


@pytest.mark.parametrize(
    ("game", "text", "moves"),
    [
        ("connect4", "4453", "4 4 5 3"),
        ("connect4", "1. 4 4 2. 1", "4 4 1"),
        ("othello", "F5d6c3", "f5 d6 c3"),
        ("go9", "1.e5;2.PASS", "E5 pass"),
        ("go9", 'number,move\r\n"1","e5"\r\n"2","c3"\r\n,\r\n', "E5 C3"),
        ("connect4", "1.,4\n2.,4\n3.,5\n", "4 4 5"),
        ("connect4", "0\t4\n1\t4\n2\t5\n", "4 4 5"),
        ("connect4", "4 4\n5 3\n", "4 4 5 3"),
        ("connect4", "1 4 2 4 3 5", "1 4 2 4 3 5"),
        (
            "connect4",
            "".join(f"{n};{1 + n % 2}\n" for n in (1, 2, 3, 4, 5, 6)) + "7;3\n8;3",
            "2 1 2 1 2 1 3 3",
        ),
        ("othello", "d3c3b3b2f5a3a1c1e3", "d3 c3 b3 b2 f5 a3 a1 c1 pass e3"),
        ("othello", "d3c3b3b2f5a3a1c1 pass e3", "d3 c3 b3 b2 f5 a3 a1 c1 pass e3"),
    ],
)
def test_move_lists_as_players_write_them(game, text, moves):
    assert play_moves(games.make(game), text).moves == moves.split()


@pytest.mark.parametrize("row", ["{} {}", "{},{}", "{};{}", "{}\t{}", '"{}","{}"', "{},{},,", "{1},{0}"])
@pytest.mark.parametrize("heading", ["", "Red,Yellow\n"])
def test_numbers_that_could_be_moves_are_ambiguous(heading, row):
    text = heading + "\r\n".join(row.format(*pair) for pair in ((1, 4), (2, 4), (3, 5)))
    with pytest.raises(UserError, match="ambiguous"):
        play_moves(games.make("connect4"), text)


@pytest.mark.parametrize(("game", "text"), [("connect4", "1,4\n2,\n3,5"), ("othello", "1,f5\n2,\n3,c3")])
def test_an_empty_cell_is_refused(game, text):
    with pytest.raises(UserError, match=r"ambiguous|the line numbered 2 has no move"):
        play_moves(games.make(game), text)


def test_a_last_move_with_a_full_stop_is_not_dropped_as_a_number():
    with pytest.raises(UserError, match=r"move 4: cannot play '3\.'"):
        play_moves(games.make("connect4"), "4 4 5 3.\n")


def test_a_mistake_is_marked_and_drawn():
    played = analysis.open_game(["a1"], games.make("go9"))
    reviews = [MoveReview(1, 0, "A1", 0.1, "E5", 0.5, 0.4)]
    root = sgfmill.Sgf_game.from_bytes(sgf.dumps(analysis.annotated(played.record, reviews))).get_root()
    assert [node.get_move() for node in root] == [("b", (0, 0)), ("b", (4, 4))]
    assert root[0].get("TR") == {(4, 4)}
    assert "1. Black A1 loses 40%; best E5" in analysis.picture(played, reviews)
    assert analysis.as_table(played, reviews).splitlines()[1].endswith("40.0%  ??")


def test_the_network_and_the_game_choose_each_other(go5):
    assert NetworkSettings().source == "go9"
    assert NetworkSettings(game=GameSettings(name="hex")).source == "hex"
    assert NetworkSettings(checkpoint=str(go5), game=GameSettings(name="go")).make_game().label == "go5"
    with pytest.raises(UserError, match="add checkpoint="):
        NetworkSettings(game=GameSettings(name="file", path="my.py")).make_game()


def test_your_own_game(analyze, untrained):
    path = Path(__file__).parents[2] / "examples" / "dots_and_boxes.py"
    game = games.load(path)
    position = game.start()
    while not position.over:
        position = position.play(position.legal_actions()[0])
    checkpoint = f"checkpoint={untrained(game)}"
    assert "add game.path=FILE" in analyze(*position.moves, checkpoint)
    result = json.loads(analyze(*position.moves, checkpoint, "game=file", f"game.path={path}", "format=json"))
    assert [move["player"] for move in result["moves"]] == [each.to_play for each in position.line()[:-1]]
    assert {file.name for file in Path("results").glob("*/*/*")} == {"review.json", "review.svg"}
