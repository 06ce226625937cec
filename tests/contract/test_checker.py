"""Each message of games.check, on the template game with one thing broken."""

import sys
from dataclasses import replace

import numpy as np
import pytest

import games
from games.errors import UserError


@pytest.fixture
def plain(game_file):
    return games.load(game_file(), compiled=False)


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def fill(value):
    return lambda state, params, out: out.fill(value)


def first_moves(*actions, count=None):
    def legal(state, params, moves):
        moves[: len(actions)] = actions
        return len(actions) if count is None else count

    return legal


def lopsided(state, params, out):
    out[0, 0, 0] = state[:25].any()


def random_play(state, params, action):
    state[action], state[-1] = 1, np.random.default_rng().integers(2**60)


MIRROR, IDENTITY = games.symmetry("mirror", 5, 5), np.arange(25)
FAULTS = [
    ({"rows": 0}, "rows must be a whole number from 1 to 4,096, not 0"),
    ({"max_length": 10**9}, "max_length must be a whole number from 1 to 10,000"),
    ({"action_planes": 2000}, "actions must be a whole number from 1 to 32,767"),
    ({"params": (7.5,)}, "params must be a tuple of whole numbers"),
    ({"plane_max": (1, 1)}, "plane_max is given, but `planes` is not"),
    ({"plane_max": (1, 1, 1, 256)}, "each of plane_max"),
    ({"plain_planes": 5}, "plain_planes must be a whole number from 1 to 4"),
    ({"board": "round"}, "board must be one of"),
    ({"row_names": ("a",)}, "row_names must hold 5 names"),
    ({"repeat_key": lambda *_: 0}, "`repeat_key` and `drop_repeats` go together"),
    ({"play": None}, "`play` must be a function"),
    ({"symmetries": MIRROR}, "symmetries must be a tuple"),
    ({"symmetries": ("mirror",)}, "symmetries[0] must be a games.Symmetry"),
    ({"extra_actions": 1}, "symmetries[0] must rearrange all 26 actions"),
    ({"second_view": games.Symmetry(IDENTITY * 0, IDENTITY)}, "second_view must rearrange all 25 cells"),
    ({"second_view": games.Symmetry(MIRROR.cells, IDENTITY)}, "one way and its cells another"),
    ({"second_view": MIRROR, "cells": fill(1)}, "second_view must put player 1's pieces where"),
    ({"symmetries": (games.Symmetry(MIRROR.cells, IDENTITY),)}, "symmetries[0] does not commute with play"),
    ({"legal": first_moves(0)}, "symmetries[0] changes the first position: turning the board gives"),
    ({"planes": lopsided}, "turning the board gives different planes"),
    ({"planes": fill(2)}, "plane 0 holds 2, over its plane_max of 1"),
    ({"cells": fill(0)}, "the network would see the same input after"),
    ({"outcome": lambda *_: games.ONGOING}, "the game never ends"),
    ({"outcome": lambda *_: games.ONGOING, "max_length": 30}, "there is no legal move, but `outcome` says"),
    ({"outcome": lambda *_: 0}, "the game is over before it starts"),
    ({"outcome": lambda *_: 7}, "`outcome` returns 7, not ONGOING"),
    ({"to_play": lambda *_: 2}, "`to_play` returns 2, not 0 or 1 (in the first position)"),
    ({"to_play": lambda *_: -1}, "`to_play` returns CHANCE, so the game needs `chances`"),
    ({"to_play": lambda state, _: state.fill(1)}, "`to_play` changes the state"),
    ({"params": (1,), "init": lambda _, params: params.fill(0)}, "`init` changes params"),
    ({"init": lambda state, params: random_play(state, params, 0)}, "`init` differs from call to call"),
    ({"play": random_play}, "`play` differs from call to call"),
    ({"legal": lambda *_: None}, "`legal` must return how many moves it wrote"),
    ({"legal": first_moves(3, count=2)}, "`legal` returns 2, but wrote fewer"),
    ({"legal": first_moves(25)}, "`legal` lists 25, which is not an action from 0 to 24"),
    ({"legal": first_moves(3, 3)}, "`legal` lists a move twice"),
    ({"sensible": lambda *_: 0}, "`sensible` leaves no move"),
    ({"sensible": lambda *given: first_moves(12)(*given[:3])}, "`sensible` lists 12, which is not legal"),
    ({"key": lambda *_: 0}, "`key` is equal for two positions"),
    ({"score": lambda *_: np.nan}, "`score` returns nan"),
    ({"score": lambda *_: 1}, "`score` is 1 but `outcome` is -1"),
    ({"ownership": fill(2)}, "`ownership` must write -1, 0 or 1"),
    ({"heuristic": lambda *_: 3.0}, "`heuristic` returns 3.0"),
    ({"playout": lambda *_: 5}, "`playout` returns 5 where at most 0"),
    ({"playout": lambda *_: 0}, "`playout` stops before the end"),
    ({"playout": lambda *given: given[-1]}, "`playout` makes a move that `legal` and `play` do not"),
    ({"move_name": lambda action: action}, "`move_name` must return text"),
    ({"move_name": lambda action: "xX"[action % 2]}, "two legal moves are both named 'x'"),
    ({"move_name": lambda action: f"cell {action}"}, "must be one word"),
    ({"move_name": lambda action: "abc"[action]}, "test_checker.py, line"),
    ({"move_cells": lambda action: (25,)}, "`move_cells` puts a1 off the board"),
]


@pytest.mark.parametrize(("changes", "message"), FAULTS, ids=[message[:40] for _, message in FAULTS])
def test_fault(plain, changes, message):
    with pytest.raises(UserError) as caught:
        games.check(replace(plain, **changes), moves=600)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_index_out_of_bounds_in_a_helper(game_file):
    path = game_file(("0 <= row < ROWS and", "0 <= row and"))
    with pytest.raises(UserError) as caught:
        games.check(games.load(path))
    line = line_of(path, "while 0 <= row")
    assert caught.match(
        rf"`play` fails: .*mine.py, line {line}: IndexError: index \d+ is out of bounds.*\(after \w\d"
    )


def test_endless_loop(game_file, monkeypatch):
    """The test holds the loop's way out, so that the abandoned thread ends."""
    path = game_file(("    state[RESULT] = games.ONGOING\n", "    while SWITCH():\n        pass\n"))
    path.write_text(
        path.read_text() + "import ctypes\nwaiting = [1]\n"
        "SWITCH = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: len(waiting))\n"
    )
    monkeypatch.setattr(sys.modules["games.contract.checker"], "PATIENCE", 0.3)
    with (
        pytest.warns(Warning, match="Cannot cache"),
        pytest.raises(UserError, match="`init` does not return"),
    ):
        game = games.load(path)
        games.check(game)
    game.init.py_func.__globals__["waiting"].clear()


@pytest.mark.parametrize(("turn", "message"), [("spin", "no turn 'spin'"), ("transpose", "square board")])
def test_impossible_turns(turn, message):
    with pytest.raises(UserError, match=message):
        games.symmetry(turn, 2, 3)


def test_a_file_with_no_decorators_passes_only_for_debugging(game_file):
    path = game_file()
    path.write_text(path.read_text().replace("@games.kernel\n", ""))
    with pytest.raises(UserError, match=r"mine\.py: `init` needs @games\.kernel"):
        games.check(games.load(path))
    games.check(games.load(path, compiled=False), moves=10)


def test_a_missing_decorator():
    with pytest.raises(UserError, match=r"`to_play` needs @games\.kernel"):
        games.check(replace(games.make("tictactoe"), to_play=lambda state, params: 0))


@pytest.mark.parametrize(
    ("old", "new", "at", "message"),
    [
        ("state[RESULT] = games.ONGOING", "state[RESULT] = open('x')", "open(", "`init`: .*'open'"),
        ("state[RESULT] = games.ONGOING", "state[0.5] = 1", "0.5]", r"`init`: it has no setitem\("),
        (
            "state[RESULT] = games.ONGOING",
            "state[0] = make()",
            "= make()",
            "`init`: make is called from a kernel",
        ),
        (
            "def init(state: np.ndarray, params: np.ndarray)",
            "def init(state)",
            "def init",
            "2 arguments, not 1",
        ),
        ("    return count\n", "    count += 0\n", "count += 0", "`legal`: it must return int64"),
    ],
)
def test_code_that_numba_cannot_compile(game_file, old, new, at, message):
    path = game_file((old, new))
    with pytest.raises(UserError, match=message) as caught:
        games.load(path)
    line = int(str(caught.value).removeprefix(f"{path}, line ").split(":")[0])
    assert line_of(path, at) - line in (0, 1)  # a function starts at its decorator
    assert "\n" not in str(caught.value)
