"""Random games, move by move, against OpenSpiel's rules."""

import random

import pytest

import games

pyspiel = pytest.importorskip("pyspiel")


def column(game, state, action):
    return str(action + 1)


def cell(game, state, action):
    return game.names[action]


def step(game, state, action):
    """OpenSpiel's first player starts at the top, and ours at the bottom."""
    origin, target = state.action_to_string(action)[:2], state.action_to_string(action)[2:4]
    return "-".join(f"{col}{game.rows + 1 - int(row)}" for col, row in (origin, target))


CASES = [
    ("tictactoe", {}, "tic_tac_toe", cell),
    ("connect4", {}, "connect_four", column),
    ("connect4", {"rows": 8, "cols": 8}, "connect_four(rows=8,columns=8)", column),
    ("connect4", {"rows": 4, "cols": 5}, "connect_four(rows=4,columns=5)", column),
    ("othello", {}, "othello", cell),
    ("gomoku", {}, "gomoku(size=9)", cell),
    ("gomoku", {"size": 4, "line": 4}, "gomoku(size=4,connect=4)", cell),
    ("gomoku", {"size": 26, "line": 4}, "gomoku(size=26,connect=4)", cell),
    ("hex", {}, "hex(board_size=7)", cell),
    ("hex", {"size": 3, "swap": True}, "hex(board_size=3,swap=True)", cell),
    ("hex", {"size": 13}, "hex(board_size=13)", cell),
    ("breakthrough", {}, "breakthrough(rows=6,columns=6)", step),
    ("breakthrough", {"rows": 9, "cols": 11}, "breakthrough(rows=9,columns=11)", step),
    ("breakthrough", {"rows": 5, "cols": 2}, "breakthrough(rows=5,columns=2)", step),
]


@pytest.mark.parametrize(("name", "options", "theirs", "name_of"), CASES, ids=[case[2] for case in CASES])
def test_random_games_agree(name, options, theirs, name_of):
    game, referee, rng = games.make(name, **options), pyspiel.load_game(theirs), random.Random(0)
    for _ in range(max(4, 2000 // game.area)):
        position, state = game.start(), referee.new_initial_state()
        while not state.is_terminal():
            moves = {name_of(game, state, action): action for action in state.legal_actions()}
            assert sorted(position.legal_moves()) == sorted(moves), position.moves
            assert position.to_play == state.current_player()
            move = rng.choice(list(moves))
            position = position.play(move)
            state.apply_action(moves[move])
        assert position.outcome == state.returns()[0], position.moves
