"""Faults that show in a single position of a user's game, and planes that hide what matters."""

import pickle
import re
import sys
import threading
from dataclasses import replace

import pytest

import games
from azero.arena.match import play_match
from azero.search.uct import UCT
from games import UserError
from games.contract.checker import check_line, searching

# The template's board, with three faults after a1, and one that a parameter switches on in long games.
FAULTS = (
    (
        "    return count\n",
        "    if state[STONES] == 2 and state[0] == 1 and state[7] == 2:\n"
        "        moves[0] = 9999\n"
        "    return count\n",
    ),
    (
        "    mover = state[MOVER]\n",
        "    mover = state[MOVER]\n"
        "    if state[STONES] == 1 and state[0] == 1 and action == 8:\n"
        "        state[STATE_SIZE] = 1\n"
        "    if state[STONES] == 1 and state[0] == 1 and action == 9:\n"
        "        raise ValueError('no e2')\n"
        "    if state[STONES] == 12 and params[0]:\n"
        "        raise ValueError('a long game')\n",
    ),
    ("init=init,", "init=init, params=(deep,),"),
    ("def make()", "def make(deep=0)"),
)
LINES = {
    (0, 7): r"mine\.py: `legal` lists 9999, which is not an action from 0 to 24 \(after a1 c2\)",
    (0, 8): r"`play` fails: .*mine\.py, line 55: IndexError: .* \(after a1 d2\)",
    (0, 9): r"`play` fails: .*mine\.py, line 57: ValueError: no e2 \(after a1 e2\)",
}


@pytest.fixture
def faulty(game_file):
    return games.load(game_file(*FAULTS))


def test_the_checker_tries_every_opening(faulty):
    with pytest.raises(UserError, match=LINES[0, 7]):
        games.check(faulty, moves=20)


@pytest.mark.parametrize("line", LINES)
def test_a_line_and_a_position_name_the_file_and_the_moves(faulty, line):
    with pytest.raises(UserError, match=LINES[line]):
        check_line(faulty, line)
    with pytest.raises(UserError, match=LINES[line]):
        pickle.loads(pickle.dumps(faulty)).start().play(line[0]).play(line[1]).legal_moves()


def test_a_line_is_checked_one_move_further_and_under_its_own_params(faulty):
    with pytest.raises(UserError, match=LINES[0, 7]):
        check_line(faulty, [0])
    line = [1, 0, 2, 3, 5, 6, 8, 7, 10, 11, 14, 12]
    check_line(faulty, line)
    with pytest.raises(UserError, match="a long game"):
        check_line(faulty, line, params=[1])


def test_compiled_search_refuses_an_action_out_of_range(faulty):
    with pytest.raises(UserError, match=r"lists 9999.*after a1 c2"):
        UCT(5, 0).analyze(faulty.start().play("a1").play("c2"))


def test_a_match_names_the_line_of_a_fault_in_a_search(faulty):
    with pytest.raises(UserError, match="|".join(LINES.values())):
        play_match(UCT(5000, 0), UCT(5000, 0), faulty, 1, seed=0, opening=0)


def test_a_fault_too_deep_to_find_names_the_position_searched(faulty):
    start = replace(faulty, params=(1,)).start().play("c3")
    with pytest.raises(UserError, match=r"mine\.py.* a long game, in a search \(after c3\)"):
        with searching([start]):
            UCT(100, 0).analyze(start)


def test_an_error_outside_the_rules_is_not_blamed_on_them(faulty):
    with pytest.raises(KeyError), searching([replace(faulty).start()]):
        raise KeyError


def test_an_endless_loop_on_a_line(game_file, monkeypatch):
    plain, released = games.load(game_file(), compiled=False), threading.Event()

    def play(state, params, action):
        if action == 7:
            monkeypatch.setattr(sys.modules["games.contract.checker"], "PATIENCE", 1.0)
            released.wait()
        plain.play(state, params, action)

    with pytest.raises(UserError, match=r"mine\.py: `play` does not return.* \(after a1 c2\)"):
        check_line(replace(plain, play=play, debugging=False), [0, 7])
    released.set()


def race(planes=None, limit=1000):
    """Add 1 or 2 to a total, and whoever reaches 20 wins. After `limit` moves it is a draw."""
    total, mover, moves = range(3)

    def legal(state, params, out):
        out[:2] = 0, 1
        return 2

    def play(state, params, action):
        state += 1 + action, 1 - 2 * state[mover], 1

    def outcome(state, params):
        if state[total] >= 20:
            return games.FIRST_WINS if state[mover] else games.SECOND_WINS
        return games.DRAW if state[moves] == limit else games.ONGOING

    return games.Game(
        name="race",
        rows=1,
        cols=1,
        state_size=3,
        max_length=15,
        action_planes=0,
        extra_actions=2,
        init=lambda state, params: None,
        legal=legal,
        play=play,
        to_play=lambda state, params: state[mover],
        outcome=outcome,
        planes=planes,
        plane_max=(20,) * 4,
        debugging=True,
    )


def show_total(state, params, out):
    out.fill(state[0])


def test_planes_must_show_what_play_depends_on():
    with pytest.raises(UserError, match=r"same input .* but what follows . differs.*give a `planes` kernel"):
        games.check(race(), moves=100)
    with pytest.raises(UserError, match=re.escape("leave any limit on moves to max_length")):
        games.check(race(show_total, limit=12), moves=100)
    games.check(race(show_total), moves=100)  # a counter that decides nothing need not be shown
