"""Published counts, positions that a player can read, and the hints in the input planes."""

import pickle
import random
from collections import Counter
from dataclasses import replace
from functools import cache, reduce
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import games
from games.contract import rules
from games.contract.fingerprint import input_planes
from games.errors import UserError
from games.rng import new_rng

VARIANTS = [
    *((name, {}) for name in games.catalog.NAMES),
    ("connect4", {"rows": 8, "cols": 8}),
    ("othello", {"size": 6}),
    ("gomoku", {"size": 26, "line": 6}),
    ("gomoku", {"size": 3, "line": 3}),
    ("hex", {"size": 2, "swap": True}),
    ("hex", {"size": 26, "swap": True}),
    ("breakthrough", {"rows": 3, "cols": 26}),
    ("breakthrough", {"rows": 11, "cols": 2}),
]
NO_WEIGHTS = np.zeros(0, np.float32)


def after(name, moves, **options):
    return reduce(games.Position.play, moves.split(), games.make(name, **options).start())


def random_game(game, seed):
    rng, position = random.Random(seed), game.start()
    while not position.over:
        position = position.play(rng.choice(position.legal_actions()))
    return position.line()


def marked(position, plane):
    return {position.game.cell_name(cell) for cell in np.flatnonzero(input_planes(position)[:, :, plane])}


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_conformance(name, options):
    game = games.make(name, **options)
    games.check(game, moves=300)
    assert pickle.loads(pickle.dumps(game)) is game


def test_labels_tell_variants_apart():
    labels = [games.make(name, **options).label for name, options in VARIANTS]
    assert labels[1 : len(games.catalog.NAMES)] == list(games.catalog.NAMES[1:])
    assert len(set(labels)) == len(labels)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("connect4", {"rows": 9, "cols": 9}, "at most 64"),
        ("connect4", {"size": 5}, "game.size does not apply"),
        ("othello", {"size": 7}, "4, 6 or 8"),
        ("gomoku", {"size": 4}, "game.line .* 2 to 4"),
        ("hex", {"size": 27}, "game.size .* 2 to 26"),
        ("hex", {"swap": "no"}, "true or false"),
        ("breakthrough", {"cols": 2.5}, "game.cols must be a whole number"),
    ],
)
def test_impossible_options(name, options, message):
    with pytest.raises(UserError, match=message):
        games.make(name, **options)


@pytest.mark.parametrize(
    ("name", "options", "counts"),
    [
        ("othello", {}, [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288]),
        ("connect4", {}, [7, 49, 343, 2401, 16807, 117649, 823536, 5673234]),
        ("hex", {"size": 9}, [81, 6480, 511920]),
        ("tictactoe", {}, [9, 72, 504, 3024, 15120, 54720, 148176, 200448, 127872, 0]),
    ],
)
def test_published_perft(name, options, counts):
    game = games.make(name, **options)
    assert [games.perft(game, depth) for depth in range(len(counts) + 1)] == [1, *counts]


def test_perft_obeys_superko():
    def count(position, depth):
        return sum(count(position.play(a), depth - 1) for a in position.legal_actions()) if depth else 1

    game = games.make("go", size=3)
    assert games.perft(game, 4) == count(game.start(), 4)


def layers(game):
    """The distinct positions after each number of moves, with how many games reach each."""
    layer = [(game.start(), 1)]
    while layer:
        yield layer
        found, ways = {}, Counter()
        for position, count in layer:
            for child in map(position.play, position.legal_actions()):
                found[child.state.tobytes()] = child
                ways[child.state.tobytes()] += count
        layer = [(found[key], ways[key]) for key in found]


def test_distinct_connect_four_positions():
    published = [1, 7, 49, 238, 1120, 4263, 16422]
    assert [
        len(layer) for _, layer in zip(published, layers(games.make("connect4")), strict=False)
    ] == published


@pytest.mark.parametrize("game", [("tictactoe", {}), ("gomoku", {"size": 3, "line": 3})])
def test_all_of_tic_tac_toe(game):
    positions = [each for layer in layers(games.make(game[0], **game[1])) for each in layer]
    results = Counter()
    for position, ways in positions:
        results[position.outcome] += ways
    assert (len(positions), sum(position.over for position, _ in positions)) == (5478, 958)
    assert [results[result] for result in (1, -1, 0)] == [131_184, 77_904, 46_080]


def test_othello_forced_pass():
    position = after("othello", "d3 c3 b3 b2 f5 a3 a1 c1")
    assert (position.to_play, position.legal_moves()) == (0, ["pass"])
    assert (position.play("pass").to_play, position.play("pass").legal_moves()) == (1, ["e3", "f6"])


def test_othello_early_end():
    position = after("othello", "e6 f4 e3 f6 g5 d6 e7 f5 C5")
    assert (position.over, position.winner, position.score) == (True, 0, 13)


def othello_flips(board, player, row, col):
    if board[row, col]:
        return []
    flips = []
    for down, across in product((-1, 0, 1), repeat=2):
        run, cell = [], (row + down, col + across)
        while board.get(cell) == 2 - player:
            run, cell = [*run, cell], (cell[0] + down, cell[1] + across)
        flips += run if board.get(cell) == 1 + player else []
    return flips


@given(st.sampled_from([4, 6]), st.integers(0, 10**6))
def test_small_othello_against_plain_python(size, seed):
    board, middle = dict.fromkeys(product(range(size), repeat=2), 0), size // 2
    board |= {
        (middle - 1, middle - 1): 2,
        (middle, middle): 2,
        (middle - 1, middle): 1,
        (middle, middle - 1): 1,
    }
    for ply, position in enumerate(random_game(games.make("othello", size=size), seed)):
        if position.action not in (None, size * size):
            cell, player = divmod(position.action, size), (ply - 1) % 2
            board |= dict.fromkeys([cell, *othello_flips(board, player, *cell)], 1 + player)
        moves = [[r * size + c for r, c in board if othello_flips(board, player, r, c)] for player in (0, 1)]
        assert position.cells().ravel().tolist() == list(board.values())
        assert list(position.legal_actions()) == ((moves[ply % 2] or [size * size]) if any(moves) else [])
    assert position.outcome == np.sign(list(board.values()).count(1) - list(board.values()).count(2))


def test_full_column():
    position = after("connect4", "4 4 4 4 4 4")
    assert position.legal_moves() == ["1", "2", "3", "5", "6", "7"]
    with pytest.raises(games.IllegalMove):
        position.play("4")


def test_a_longer_line_wins_gomoku():
    assert after("gomoku", "a1 a9 b1 c9 c1 e9 e1 g9 f1 i9 d1").winner == 0


def test_hex_swap_mirrors_and_recolours():
    position = after("hex", "c1 swap", swap=True)
    assert (position.to_play, position.cells()[2, 0], position.cells().sum()) == (0, 2, 2)
    assert "swap" not in position.legal_moves() + after("hex", "c1").legal_moves()


def test_a_quarter_turn_is_no_symmetry_of_hex():

    with pytest.raises(UserError, match="does not commute with play"):
        games.check(replace(games.make("hex"), symmetries=(games.symmetry("quarter_turn", 7, 7),)))


def test_breakthrough_captures_only_diagonally():
    position = after("breakthrough", "a2-a3 a5-a4 b2-b3")
    assert {"a4-b3"} == {move for move in position.legal_moves() if move.startswith("a4")}
    assert position.game.clicks(position.action_of("A4-B3")) == (12, 19)


@pytest.mark.parametrize("name", ["hex", "breakthrough"])
@given(seed=st.integers(0, 10**6))
def test_second_view_exchanges_the_players(name, seed):
    """A game that player 1 begins looks, in the second view, like its image that player 0 begins."""
    game = games.make(name)
    view, line = game.second_view, random_game(game, seed)
    image = game.start()
    image.state[games.common.MOVER] = 1
    for position, following in pairwise(line):
        assert sorted(view.actions[list(position.legal_actions())]) == sorted(image.legal_actions())
        planes, theirs = (input_planes(each).reshape(game.area, -1) for each in (position, image))
        assert np.array_equal(planes, theirs[view.cells])
        image = image.play(view.actions[following.action])
    assert image.outcome == -line[-1].outcome


@pytest.mark.parametrize(("name", "plane"), [("connect4", 5), ("gomoku", 4), ("hex", 6)])
@given(seed=st.integers(0, 10**6))
def test_planes_mark_the_winning_moves(name, plane, seed):
    for position in random_game(games.make(name), seed)[-4:-1]:
        actions, wins = list(position.legal_actions()), input_planes(position)[:, :, plane].ravel()
        assert wins[actions].tolist() == [position.play(a).winner is not None for a in actions]


def test_gomoku_planes_show_an_open_three():
    position = after("gomoku", "d5 a1 e5 a9 f5")
    assert marked(position, 9) == {"b5", "c5", "g5", "h5"}
    assert marked(position, 10) == {"c5", "g5"}


@given(st.integers(0, 10**6))
def test_stable_othello_discs_never_turn(seed):
    line = random_game(games.make("othello"), seed)
    for position in line[:-1]:
        stable = input_planes(position)[:, :, 6:8].any(axis=2)
        assert np.array_equal(position.cells()[stable], line[-1].cells()[stable])
        assert stable[0, 0] == bool(position.cells()[0, 0])


@pytest.mark.parametrize("name", ["connect4", "othello", "gomoku", "hex", "breakthrough"])
def test_greedy_play_by_the_heuristic_beats_random_play(name):
    game, rng, wins = games.make(name), random.Random(0), 0

    def worth(child):
        return child.outcome if child.over else game.kernels.heuristic(child.state, child.params)

    for number in range(20):
        position, side = game.start(), number % 2
        while not position.over:
            if position.to_play == side:
                position = (min if side else max)(map(position.play, position.legal_actions()), key=worth)
            else:
                position = position.play(rng.choice(position.legal_actions()))
        wins += position.winner == side
    assert wins >= 16


@cache
def playout_results(game, moves, uniform):
    """The mean and variance of the outcome, the score and the number of player 0's pieces."""
    start, rng, rows = reduce(games.Position.play, moves.split(), game.start()), new_rng(1), []
    buffer = np.empty(game.actions, np.int32)
    for _ in range(4000):
        end = games.Position(game, start.state.copy(), start.params)
        if uniform:
            length = rules.uniform_playout(game.rules, end.state, end.params, rng, game.max_length, buffer)
        else:
            length = game.kernels.playout(end.state, end.params, NO_WEIGHTS, rng, game.max_length)
        assert end.over
        rows.append((end.outcome, end.score or 0, 0 if game.name == "hex" else length))
    return np.mean(rows, axis=0), np.var(rows, axis=0) / len(rows)


@pytest.mark.parametrize(
    ("name", "options", "moves"),
    [
        ("tictactoe", {}, "b2"),
        ("connect4", {}, "4 4 4 4 4 4 3"),
        ("othello", {"size": 6}, "c2"),
        ("gomoku", {"size": 6, "line": 4}, "c3"),
        ("hex", {"size": 3, "swap": True}, "b2"),
        ("hex", {"size": 4}, "b3 a1 c2"),
        ("hex", {"size": 4}, "b3 c2"),
        ("breakthrough", {}, "a2-a3"),
        ("breakthrough", {"rows": 5, "cols": 2}, ""),
    ],
)
def test_fast_playouts_end_as_uniform_ones_do(name, options, moves):
    game = games.make(name, **options)
    (fast, fast_error), (slow, slow_error) = (playout_results(game, moves, each) for each in (False, True))
    assert (abs(fast - slow) <= 4 * np.sqrt(fast_error + slow_error)).all()


@pytest.mark.parametrize(
    "name", [name for name in games.catalog.NAMES[1:] if name not in ("einstein", "solitaire")]
)
def test_each_step_of_a_playout_is_a_legal_move(name):
    game, rng = games.make(name), new_rng(0)
    for _ in range(5):
        position = game.start()
        while not position.over:
            state = position.state.copy()
            assert game.kernels.playout(state, position.params, NO_WEIGHTS, rng, 1) == 1
            children = map(position.play, position.legal_actions())
            (position,) = (child for child in children if np.array_equal(child.state, state))


@given(st.integers(2, 26), st.integers(0, 10**6))
def test_the_winner_of_a_filled_hex_board_is_connected(size, seed):
    position = games.make("hex", size=size).start()
    position.game.kernels.playout(position.state, position.params, NO_WEIGHTS, new_rng(seed), size * size)
    black = set(zip(*np.nonzero(position.cells() == 1), strict=True))
    reached = [cell for cell in black if cell[0] == 0]
    for row, col in reached:
        steps = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, -1), (-1, 1))
        near = black & {(row + down, col + across) for down, across in steps}
        reached += near
        black -= near
    assert position.winner == (0 if any(row == size - 1 for row, _ in reached) else 1)
    assert (position.cells() == 1).sum() == (size * size + 1) // 2
