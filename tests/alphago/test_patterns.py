from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import games
from azero.search.playouts import playout_weights
from games.go import board, patterns
from games.rng import new_rng

WEIGHTS = np.random.default_rng(0).lognormal(0, 0.7, patterns.WEIGHTS).astype(np.float32)
WEIGHTS[patterns.SELF_ATARI : patterns.CAPTURE] = 0.3


def played_out(size, seed, moves, weights=WEIGHTS):
    game = games.make("go", size=size, komi=0.5)
    position = game.start()
    game.kernels.playout(position.state, position.params, weights, new_rng(seed), moves)
    return position.with_mover(position.to_play)


def surveyed(state, size):
    colours, ataris = np.zeros((2, board.MAX_POINTS), np.int64)
    empty = np.zeros(board.MAX_POINTS, np.uint16)
    return colours, ataris, empty, patterns.survey(state, size, colours, ataris, empty)


def described(state, size):
    features, playable = (
        np.empty(patterns.MOST_FEATURES, patterns.FEATURE),
        np.empty(board.MAX_POINTS, np.int8),
    )
    return features[: patterns.describe(state, size, features, playable)], playable


def features_of(position, move):
    size = position.game.rows
    features, playable = described(position.state, size)
    point = point_named(position, move)
    return set(features["weight"][features["point"] == point].tolist()), playable[point]


def point_named(position, move):
    row, col = divmod(position.game.names.index(move), position.game.rows)
    return (row + 1) * (position.game.rows + 1) + col + 1


@given(st.sampled_from([3, 5, 9, 19]), st.integers(0, 10**6))
def test_incremental_patterns_equal_fresh_ones(size, seed):
    state, rng = played_out(size, seed, size * size).state, np.random.default_rng(seed)
    colours, ataris, empty, count = surveyed(state, size)
    for _ in range(60):
        choices = np.flatnonzero(described(state, size)[1][empty[:count]] > 0)
        index = int(rng.choice(choices)) if len(choices) else -1
        count = patterns.advance(state, size, index, colours, ataris, empty, count)
        fresh_colours, fresh_ataris, fresh_empty, fresh_count = surveyed(state, size)
        points = fresh_empty[:fresh_count]
        assert sorted(empty[:count]) == list(points)
        assert ((colours + ataris)[points] == (fresh_colours + fresh_ataris)[points]).all()


@pytest.mark.parametrize("moves", [0, 14, 21])
def test_playouts_draw_from_the_softmax_that_training_sees(moves):
    position, rng, draws = played_out(5, 3, moves), new_rng(0), 20_000
    features, playable = described(position.state, 5)
    chances = np.exp(np.bincount(features["point"], np.log(WEIGHTS[features["weight"]]), len(playable)))
    chances = chances * (playable > 0) / chances[playable > 0].sum()
    drawn = Counter()
    for _ in range(draws):
        state = position.state.copy()
        position.game.kernels.playout(state, position.params, WEIGHTS, rng, 1)
        drawn[state[board.LAST]] += 1
    assert all(chances[point] > 0 for point in drawn)
    assert [drawn[point] / draws for point in range(len(chances))] == pytest.approx(chances, abs=0.012)


@given(st.sampled_from([1.0, 0.0, -1.0, np.inf, np.nan]), st.integers(0, 1000))
def test_no_weights_make_it_fill_an_eye_or_hang(weight, seed):
    white = [f"{col}{row}" for col in "ABCDE" for row in "2345" if f"{col}{row}" not in ("A5", "C4")]
    position = games.make("go", size=5).start().with_stones(white=white)
    weights = np.full(patterns.WEIGHTS, weight, np.float32)
    position.game.kernels.playout(position.state, position.params, weights, new_rng(seed), 500)
    cells = position.cells()
    assert cells[0, 0] == cells[1, 2] == 0 and (cells[:4] == 2).sum() == 18


def test_features_of_an_atari():
    position = games.make("go9").start().with_stones(["E5", "D4", "C5"], ["D5", "E6"]).replay(1, "F5")
    assert patterns.ESCAPE + 2 in features_of(position, "E4")[0]
    assert patterns.RESCUE in features_of(position, "D6")[0]
    corner = games.make("go9").start().with_stones(["A1"], ["A2", "B2", "J2", "H1"])
    assert patterns.SELF_ATARI + 2 in features_of(corner, "B1")[0]
    assert features_of(corner, "J1")[1] == features_of(corner.with_mover(1), "J1")[1] == -1  # suicide; an eye


def test_weights_of_another_size_are_refused():
    with pytest.raises(ValueError, match="rollout policy"):
        played_out(5, 0, 1, WEIGHTS[:100])


def test_the_shipped_policy_answers_an_atari_far_more_often_than_chance():
    game, rng, answers = games.make("go9"), new_rng(0), 0
    position = game.start().with_stones(["E5", "E4"], ["D5", "D4", "E6", "F4"]).replay(1, "F5")
    for _ in range(200):
        state = position.state.copy()
        game.kernels.playout(state, position.params, playout_weights(game), rng, 1)
        answers += state[board.LAST] == point_named(position, "E3")
    assert answers > 10 * 200 / 74 and not len(playout_weights(games.make("hex")))
