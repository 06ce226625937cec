"""Games with dice, puzzles, and games in plain Python."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from frontends.browser.tab import until
from frontends.test_web import serving

import games

EXAMPLES = Path(__file__).parents[3] / "examples"
SET_OUT = "a1 b1 c1 a2 b2 a3 e5 d5 c5 e4 d4 e3"
STRANDED = "d2-d4 d5-d3 b4-d4 e4-c4 g4-e4 d7-d5"  # the shortest way to fail at solitaire

STICKS = """
import games

class Sticks:
    actions, max_length, player_names = 3, 7, ("<i>A</i>", "B")

    def __init__(self):
        self.left, self.mover = 7, 0

    def to_play(self):
        return self.mover

    def legal(self):
        return list(range(min(3, self.left)))

    def play(self, action):
        self.left, self.mover = self.left - action - 1, 1 - self.mover

    def outcome(self):
        return games.ONGOING if self.left else 2 * self.mover - 1

    def score(self):
        return 0

    def planes(self):
        return [self.left == count for count in range(8)]

    def move_name(self, action):
        return f"take{action + 1}"

    def __str__(self):
        return "<b>" + "|" * self.left

def make():
    return games.from_class(Sticks)
"""


@pytest.fixture(scope="module")
def address(untrained):
    with serving(*(untrained(games.make(name)) for name in ("einstein", "solitaire"))) as address:
        yield address


@pytest.fixture
def own_game(visit, untrained):
    """`with own_game(path) as tab` has the page for an untrained network of the game in that file."""

    @contextmanager
    def enter(path, **options):
        settings = games.GameSettings("file", str(path), options=options)
        with serving(untrained(settings.make()), game=settings) as address:
            yield visit(address)

    return enter


def test_einstein_rolls_by_itself_shows_its_cubes_and_keeps_its_rolls(tab):
    assert sorted(tab.texts(".label.on1")) == sorted(tab.texts(".label.on2")) == list("123456")
    die = tab.moves[-1]
    assert (tab.status, tab.count(".movable")) == (f"Rolled {die}. Your move", 1)
    tab.cells("a1 b1 c1 d1 e1 a2 b2 c2 d2 e2 a3".split().index(tab.moves[int(die) - 1]))
    tab.click("#hint")
    assert tab.count(".arrow") > 0
    tab.click("#candidates button")
    played = tab.moves
    assert (len(played), tab.texts("#moves small"), tab.count(".latest")) == (17, ["1", "2"], 1)
    tab.reload()
    assert tab.moves == played
    _, text = tab.save()
    tab.click("#undo")
    assert (tab.moves, tab.status) == (played[:13], f"Rolled {die}. Your move")
    tab.open(text, "saved.txt")
    assert tab.moves == played
    assert tab.text("#record-note").startswith("reviewed: ")


def test_in_analyse_a_roll_is_chosen_or_made_and_is_no_move_of_a_review(tab):
    tab.open(f"{SET_OUT} 5 b2-c3", "einstein.txt")
    assert tab.text("#record-note").startswith("reviewed: ")
    tab.press("End")
    assert (tab.status, tab.texts("#choices button")) == ("A roll is due", list("123456"))
    tab.click("#choices [value='4']")
    assert tab.status == "Rolled 4. White to play"
    tab.click("#undo", "#roll")
    assert re.fullmatch(r"Rolled \d. White to play", tab.status)
    assert not tab.visible("#roll")


@pytest.mark.slow
def test_a_roll_outlasts_a_failed_request_and_alone_is_no_game_to_keep(tab):
    tab.click("#new", "#new-start", "#games")
    assert tab.count("#game-list li") == 0
    tab.press("Escape")
    tab.click("#hint")
    tab.fail(position="lost")
    tab.poke("#candidates button")
    tab.await_text("#alert", "Trying again")
    tab.fail()
    tab.reload()
    assert (len(tab.moves), tab.alert) == (17, None)


def test_pig_is_played_with_buttons_that_keep_the_focus_and_their_place(own_game):
    with own_game(EXAMPLES / "pig.py", goal=7) as tab:
        tab.choose("mode", "analyse")
        place = tab.box("#choices [value=roll]")
        tab.focus("#choices button")
        tab.press("Enter")
        tab.type("3")
        assert tab.text("#diagram") == "First 0, Second 0; this turn 3"
        assert tab.status == "First: roll. Rolled 3. First to play"
        assert tab.box("#choices [value=roll]") == place
        tab.choose("mode", "play")
        tab.focus("#choices [value=hold]")
        tab.press("Enter")
        assert tab.moves[2:4] == ["hold", "roll"]
        assert tab.run("() => document.activeElement.value") == ("" if tab.count(".verdict") else "roll")


@pytest.mark.slow
def test_a_game_with_dice_is_watched_to_its_end(tab):
    tab.choose("mode", "watch")
    tab.click("#run")
    assert re.fullmatch("(Black|White) wins", tab.status)


def test_a_puzzle_has_a_score_and_no_opponent(tab):
    tab.choose("human", 1)
    tab.set("#source", "solitaire")
    assert (tab.status, tab.moves, tab.count(".wall")) == ("Your move", [], 16)
    assert not any(map(tab.visible, ["#player1", "#side-label", "#strength"]))
    assert tab.text("#lead").startswith("Expected score ")
    tab.cells(10, 24)
    tab.click("#hint")
    assert (tab.moves, tab.text("#worth")) == (["d2-d4"], "Score")
    tab.click("#resign")
    assert (tab.status, tab.text("#player0 b")) == ("Given up", "0%")
    assert tab.save()[1] == "# game: solitaire\n# first: You\n# result: Given up\nd2-d4\n"
    tab.click("#new")
    tab.choose("mode", "watch")
    tab.poke("#run")
    until(lambda: tab.moves)
    assert not tab.visible("#seat1")


def test_a_puzzle_is_reviewed_by_its_score(tab):
    tab.open(STRANDED, "solitaire.txt")
    tab.press("End")
    assert tab.status == "Not solved, with a score of -25"
    assert (tab.text("#player0 b"), tab.text("#lead")) == ("0%", "Score -25.0")
    assert tab.texts("#moves .blunder")[-1] == "6d7-d5??"
    assert re.match(r"d7-d5 loses [\d.]+ of score", tab.text("#remark"))
    assert tab.texts("#graph text")[1] == "Score -25"


def test_a_plain_class_with_no_board_is_played_and_reviewed_and_its_words_stay_text(own_game, tmp_path):
    (path := tmp_path / "sticks.py").write_text(STICKS)
    with own_game(path) as tab:
        assert (tab.text("#diagram"), tab.visible("#board")) == ("<b>|||||||", False)
        tab.set("#strength", "400")
        tab.click("#choices [value=take1]")
        assert (tab.text("#diagram"), tab.status) == ("<b>||||", "B: take2. Your move")
        tab.click("#choices [value=take1]")
        assert (tab.status, tab.names[0]) == ("B wins", "<i>A</i> · You")
        assert not tab.visible("#count")  # no pieces, though their difference is the score
        tab.open("take3 take1 take1 take2", "sticks.txt")
        assert "3take1??" in tab.texts("#moves .blunder")


def test_openspiels_moves_go_by_their_meanings(visit, untrained):
    pytest.importorskip("pyspiel")
    with serving(untrained(games.make("openspiel", id="tic_tac_toe"))) as address:
        tab = visit(address)
        assert (tab.text("#diagram"), tab.text("#choices [value='4']")) == ("...\n...\n...", "4x(1,1)")
        tab.type("x(1,1)")
        assert re.fullmatch(r"White: o\(\d,\d\)\. Your move", tab.status)
        tab.browser.resize(720, 390)
        for selector in ("#diagram", "#choices", "#undo"):
            assert tab.box(selector)["bottom"] <= 390
        played = tab.moves
        tab.open(tab.save()[1], "saved.txt")
        assert (tab.moves, played[0]) == (played, "4")
        assert tab.text("#record-note").startswith("reviewed: ")


@pytest.mark.slow
def test_closing_a_box_earns_another_move(own_game):
    with own_game(EXAMPLES / "dots_and_boxes.py") as tab:
        tab.choose("mode", "analyse")
        tab.cells(1, 7, 9, 15)
        assert (tab.count(".p1 .box"), tab.status) == (1, "White to play")
