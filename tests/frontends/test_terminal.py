"""`azero play`, typed at."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import games
from azero.cli import main
from azero.frontends.playing import look_of
from azero.frontends.terminal import typed_move
from azero.frontends.terminal_board import draw
from games import sgf


@pytest.fixture(scope="module")
def networks(untrained):
    return {
        "go": untrained(games.make("go", size=5), extra_heads=False),
        "tictactoe": untrained(games.make("tictactoe")),
    }


@pytest.fixture
def play(networks, monkeypatch, capsys, tmp_path):
    """What the terminal shows after these lines are typed."""
    monkeypatch.chdir(tmp_path)

    def run(game, lines, *settings):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines) + "\n"))
        main(["play", str(networks[game]), "seed=0", "search.simulations=20", *settings])
        return capsys.readouterr().out

    return run


def test_a_typo_asks_again_and_loses_nothing(play):
    shown = play("go", ["c3", "z9", "[bold]C3", "C3", "hnit", "", "strength x", "save"])
    assert "'z9' is not a move" in shown and "'[bold]C3' is not a move" in shown
    assert "'C3' cannot be played here" in shown and "Did you mean hint?" in shown
    (record,) = sgf.read("results/go5-1.sgf")
    assert (record.moves[0], len(record.moves), record.names) == ((0, "C3"), 2, ("You", "azero"))


def test_undo_takes_back_your_move_and_the_reply(play):
    assert "no move of yours" in play("go", ["undo", "c3", "undo", "b2", "save"])
    assert [move for player, move in sgf.read("results/go5-1.sgf")[0].moves if player == 0] == ["B2"]


def test_the_network_opens_when_you_play_second(play):
    shown = play("go", ["resign", "save game.sgf", "hint", "undo", "save on.sgf"], "side=White")
    assert "Black plays" in shown and "Black wins by resignation" in shown and "The game is over" in shown
    assert [sgf.read(name)[0].result for name in ("game.sgf", "on.sgf")] == ["B+R", ""]


def test_saving_overwrites_nothing(play, tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    assert "exists already" in play("tictactoe", ["b2", "save mine.txt", "save", "save"])
    assert (tmp_path / "mine.txt").read_text() == "kept"
    assert [path.read_text()[:3] for path in (tmp_path / "results").iterdir()] == ["b2\n"] * 2


def test_a_game_is_played_to_its_end(play):
    shown = play("tictactoe", ["strength 2,000", "hint", *games.make("tictactoe").names, "quit", "help"])
    assert "visits" in shown and "Try " in shown and "O wins. Type new" in shown
    assert "take back" not in shown


def test_an_unknown_side_is_explained(play, capsys):
    with pytest.raises(SystemExit):
        play("tictactoe", [], "side=red")
    assert "side must be one of x, o, first, second" in capsys.readouterr().err


@pytest.mark.parametrize("typed", ["b2-b3", "B2B3", "b2 b3", "b2xb3", "b2, b3"])
def test_moves_are_typed_as_players_write_them(typed):
    assert typed_move(games.make("breakthrough").start(), typed) == "b2-b3"


LOOKS = {
    "go": "intersections",
    "hex": "hexagons",
    "connect4": "columns",
    "breakthrough": "chequers",
    "tictactoe": "felt",
}


@pytest.mark.parametrize(("name", "look"), LOOKS.items())
@given(choices=st.lists(st.integers(0, 999), max_size=8))
def test_the_board_shows_every_piece(name, look, choices):
    position = games.make(name).start()
    assert look_of(position.game) == look
    for choice in choices:
        if moves := position.legal_moves():
            position = position.play(moves[choice % len(moves)])
    counts = [int((position.cells() == content).sum()) for content in (1, 2)]
    plain, coloured = (draw(position, look, plain).plain for plain in (True, False))
    assert plain.isascii() and [plain.count(mark) for mark in "XO"] == counts
    assert sum(map(coloured.count, "●XO")) == sum(counts)


def test_input_that_a_library_would_refuse_is_explained(play):
    shown = play("tictactoe", ["save a\0b", "strength " + "9" * 5000])
    assert "cannot be the name of a file" in shown and "Give a number of simulations" in shown


def test_an_internal_error_is_not_shown_as_a_mistake(play, monkeypatch):
    monkeypatch.setattr("azero.frontends.terminal.typed_move", lambda position, typed: int(typed))
    with pytest.raises(ValueError, match="invalid literal"):
        play("tictactoe", ["b2"])


def test_a_handicap_brings_its_komi_and_white_moves_first(play):
    shown = play("go", ["new", "save"], "game.size=9", "handicap=3")
    (record,) = sgf.read("results/go9-1.sgf")
    assert "White plays" in shown and (len(record.setup), record.komi, record.moves[0][0]) == (3, 0.5, 1)


@pytest.mark.parametrize("player", ["uct:50", "random", "alphabeta:2"])
def test_any_player_is_an_opponent(player, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\nlevel 2\nb2\n"))
    main(["play", player, "game=tictactoe", "seed=0"])
    shown = capsys.readouterr().out
    assert "Try " in shown and "Levels need a network" in shown and "O plays" in shown


def test_the_level_can_change_during_a_game(play):
    shown = play("go", ["level 11", "level 1", "c3", "strength 5", "pass"])
    assert "from 1 to 10" in shown and "at level 1" in shown and shown.count("White plays") == 2
