import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from azero.arena.rating import Rating, SequentialTest, expected_score, fit_ratings, score_interval

counts = st.integers(0, 10_000)
names = st.sampled_from("abcdef")
rows = st.lists(st.tuples(names, names, counts, counts, counts), max_size=12)


def test_three_to_one_is_191_elo():
    ratings = fit_ratings([("a", "b", 70_000, 10_000, 20_000)], "b")
    assert ratings["b"] == Rating(0, 0)
    assert ratings["a"].elo == pytest.approx(400 * math.log10(3), abs=0.01)


def test_a_perfect_score_is_finite():
    rating = fit_ratings([("a", "b", 100, 0, 0)], "b")["a"]
    assert rating.elo == pytest.approx(400 * math.log10(201))
    assert 0 < rating.margin < rating.elo


def test_players_with_no_link_to_the_anchor_are_left_out():
    assert set(fit_ratings([("a", "b", 1, 0, 1), ("c", "d", 1, 0, 1), ("a", "c", 0, 0, 0)], "a")) == {
        "a",
        "b",
    }
    assert fit_ratings([], "a") == {"a": Rating(0, 0)}


@given(rows)
def test_order_sides_and_anchor_change_no_difference(results):
    ratings = fit_ratings(results, "a")
    anchor = max(ratings)
    turned = fit_ratings([(b, a, lost, drawn, won) for a, b, won, drawn, lost in reversed(results)], anchor)
    for name, rating in ratings.items():
        assert math.isfinite(rating.margin)
        assert turned[name].elo == pytest.approx(rating.elo - ratings[anchor].elo, abs=0.01)
    assert turned["a"].margin == pytest.approx(ratings[anchor].margin, rel=1e-3)


def test_intervals_cover_the_truth():
    rng, truth, covered = np.random.default_rng(0), {"a": 0, "b": 100, "c": 250, "d": 300}, []
    for _ in range(300):
        wins = {
            (x, y): rng.binomial(60, expected_score(truth[x] - truth[y])) for x, y in ("ba", "cb", "dc", "db")
        }
        rating = fit_ratings([(x, y, won, 0, 60 - won) for (x, y), won in wins.items()], "a")["d"]
        covered.append(abs(rating.elo - truth["d"]) < rating.margin)
    assert 0.92 < np.mean(covered) < 0.99


def test_a_chain_of_500_perfect_scores():
    ratings = fit_ratings([(str(i + 1), str(i), 20, 0, 0) for i in range(500)], "0")
    assert ratings["251"].elo - ratings["250"].elo == pytest.approx(400 * math.log10(20.25 / 0.25), abs=0.01)


def test_wilsons_interval():
    assert score_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert score_interval(1, 10) == pytest.approx((0.7225, 1), abs=1e-4)


@pytest.mark.parametrize(("elo", "right"), [(0, "low"), (100, "high")])
def test_the_sequential_test_keeps_its_error_rate(elo, right):
    rng, test, wrong = np.random.default_rng(0), SequentialTest(0, 100), 0
    for _ in range(200):
        scores = []
        while not (verdict := test.verdict(scores)):
            scores.append(rng.binomial(2, expected_score(elo)) / 2)
        wrong += verdict != right
    assert wrong <= 16


def test_one_won_pair_decides_nothing():
    assert SequentialTest(0, 50).verdict([1.0]) is None
    assert SequentialTest(0, 50).verdict([1.0] * 20) == "high"
    assert SequentialTest(0, 50).verdict([0.5] * 50) == "low"
